"""The training runs under a folder, with their learning curves."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from balatro_cluster.training.runs.folder import RunState
from balatro_cluster.training.runs.summary import as_text, status_of

Json = dict[str, Any]
# One iteration may end only a few games, so a win rate pools iterations until it has this many.
POOLED_GAMES = 200
_CURVE_POINTS = 60


class _Iteration(BaseModel):
    """A line of metrics.jsonl."""

    steps: int
    seconds: float | None = Field(default=None, alias="throughput/seconds")
    games: int = Field(default=0, alias="episodes/count")
    win_rate: float | None = Field(default=None, alias="episodes/win_rate")
    real_games: int = Field(default=0, alias="real_episodes/count")
    real_win_rate: float | None = Field(default=None, alias="real_episodes/win_rate")


def run_summaries(out: Path) -> list[Json]:
    """The latest first."""
    found = []
    for file in out.glob("*/run.json"):
        with suppress(FileNotFoundError):
            found.append((file.stat().st_mtime, {"name": as_text(file.parent.name)} | _summary(file)))
    return [run for _, run in sorted(found, key=lambda pair: -pair[0])]


def _summary(file: Path) -> Json:
    try:
        state = RunState.model_validate_json(file.read_bytes())
    except (ValidationError, PermissionError, IsADirectoryError):
        return {"status": "unreadable"}
    best, metrics = state.strength, file.with_name("metrics.jsonl")
    return {
        "status": status_of(file.parent, state),
        "started": state.starts[0].get("time") if state.starts else None,
        "steps": state.steps,
        "seconds": state.seconds,
        "win_rate": None,
        "win_rate_games": 0,
        "curve": [],
        "best_win_rate": best and best.win_rate,
        "best_games": best and best.games,
        "best_validated": best and best.validated,
    } | (_progress(metrics, metrics.stat().st_mtime_ns, metrics.stat().st_size) if metrics.is_file() else {})


@lru_cache(maxsize=1024)
def _progress(metrics: Path, *_version: int) -> Json:
    """The pages ask every two seconds, so a file is read again only when it has changed."""
    iterations = []
    with metrics.open("rb") as lines:
        for line in lines:
            with suppress(ValidationError):  # The last line may be half written.
                iterations.append(_Iteration.model_validate_json(line))
    if not iterations:
        return {}
    progress = iterations[-1].model_dump(include={"steps", "seconds"}, exclude_none=True)
    if not any(each.games for each in iterations):  # A run may train on the real game alone.
        for each in iterations:
            each.games, each.win_rate = each.real_games, each.real_win_rate
    newest_first = [each for each in reversed(iterations) if each.games and each.win_rate is not None]
    if newest_first:
        latest = next(_pools(newest_first, POOLED_GAMES))
        games_a_point = sum(each.games for each in newest_first) / _CURVE_POINTS
        curve = list(_pools(newest_first, max(games_a_point, POOLED_GAMES / 10)))[::-1]
        progress |= {"win_rate": latest["win_rate"], "win_rate_games": latest["games"], "curve": curve}
    return progress


def _pools(newest_first: Iterable[_Iteration], least_games: float) -> Iterator[Json]:
    steps, games, wins = 0, 0, 0.0
    for each in newest_first:
        steps = max(steps, each.steps)
        games += each.games
        wins += each.games * (each.win_rate or 0)
        if games >= least_games:
            yield {"steps": steps, "games": games, "win_rate": wins / games}
            steps, games, wins = 0, 0, 0.0
    if games:
        yield {"steps": steps, "games": games, "win_rate": wins / games}
