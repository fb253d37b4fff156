"""What is going on: the leaderboards, runs, workers and sessions, as the web pages list them."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import ValidationError

from balatro_cluster.keys import Keys
from balatro_cluster.nodes.status import worker_statuses
from balatro_cluster.sessions.cache import REDIS_SECONDS, redis_or_unavailable
from balatro_cluster.sessions.service import SessionService
from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_cluster.store.redis import connect
from balatro_cluster.training.runs.folder import RunState
from balatro_cluster.workers.registry import live_workers
from balatro_envs.replays.format import Run
from balatro_envs.replays.scenes import setting

Json = dict[str, Any]
_METRICS_TAIL_BYTES = 2**15


class Overview:
    def __init__(self, out: Path, redis_url: str | None = None) -> None:
        self.out = out
        self._leaderboard = Leaderboard(open_store(out, redis_url))
        self._leaderboard.store.boards()  # A wrong store is refused at once.
        self._redis = connect(redis_url, REDIS_SECONDS) if redis_url else None
        self.sessions = SessionService(self._redis)

    def wins(self) -> list[Json]:
        return [
            entry.model_dump()
            | {"file": entry.file_name, "stake_name": setting(entry.deck, entry.stake)["stake"]}
            for entry in self._leaderboard.entries()
        ]

    def replay(self, file_name: str) -> Run:
        for entry in self._leaderboard.entries():
            if entry.file_name == file_name:
                return self._leaderboard.replay(entry)
        raise FileNotFoundError(f"{file_name} is not on the leaderboard; a better win may have replaced it")

    def runs(self) -> list[Json]:
        """The latest first."""
        found = []
        for file in self.out.glob("*/run.json"):
            with suppress(FileNotFoundError):
                found.append((file.stat().st_mtime, _run(file)))
        return [run for _, run in sorted(found, key=lambda pair: -pair[0])]

    def workers(self) -> list[Json]:
        """Workers are known only through Redis."""
        if self._redis is None:
            return []
        with redis_or_unavailable():
            return worker_statuses(live_workers(self._redis), Keys.given())


def _run(file: Path) -> Json:
    folder = file.parent
    try:
        state = RunState.model_validate_json(file.read_bytes())
    except ValidationError:
        return {"name": folder.name, "status": "unreadable"}
    latest = _latest_figures(folder / "metrics.jsonl")
    return {
        "name": folder.name,
        "status": "killed" if state.status == "running" and not _is_held(folder) else state.status,
        "started": state.starts[0].get("time") if state.starts else None,
        "steps": latest.get("steps", state.steps),
        "seconds": latest.get("throughput/seconds", state.seconds),
        "win_rate": latest.get("episodes/win_rate"),
        "best_win_rate": state.best.win_rate if state.best and state.best.games else None,
    }


def _is_held(folder: Path) -> bool:
    """A killed trainer leaves its status at `running`, but its lock is free."""
    try:
        with FileLock(folder / ".lock", blocking=False):
            return False
    except (Timeout, OSError):
        return True


def _latest_figures(metrics: Path) -> Json:
    with suppress(FileNotFoundError), metrics.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _METRICS_TAIL_BYTES))
        for line in reversed(file.read().splitlines()):
            with suppress(ValueError):  # The last line may be half written.
                if isinstance(figures := json.loads(line), dict):
                    return figures
    return {}
