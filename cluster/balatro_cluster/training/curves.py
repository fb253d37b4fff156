"""A run's curves against env steps, for TensorBoard and as JSON lines."""

import json
import math
import time
from contextlib import suppress

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from balatro_cluster.training.reports import Iteration, Tally
from balatro_cluster.training.runs.folder import RunFolder
from balatro_engine import HAND_NAMES
from balatro_envs.files import write_atomically


def figures_of(iteration: Iteration) -> dict[str, float]:
    """Every finite figure by its name. An iteration in which no episode ended has none about episodes."""
    figures = iteration.scalars | {"throughput/seconds": iteration.position.seconds}
    figures |= _episode_figures(iteration.tally)
    if iteration.validation is not None:
        for name, value in _episode_figures(iteration.validation).items():
            if name.startswith("episodes/"):
                figures[name.replace("episodes/", "validation/")] = value
    if (real := iteration.tally.real) is not None:
        figures |= {f"real_{name}": value for name, value in _episode_figures(real.tally).items()}
        figures |= {
            "real_games/trained_steps": real.trained_steps,
            "real_games/stale_steps": real.stale_steps,
            "real_games/diverged_runs": real.diverged,
        }
    return {name: value for name, value in figures.items() if math.isfinite(value)}


def _episode_figures(tally: Tally) -> dict[str, float]:
    figures: dict[str, float] = {"episodes/count": tally.episodes}
    if tally.episodes:
        sums = {
            "episodes/win_rate": tally.wins,
            "episodes/ante": tally.antes,
            "episodes/score": tally.score,
            "episodes/steps": tally.steps,
            "episodes/return": sum(tally.rewards.values()),
            "episodes/truncated": tally.truncated,
            "episodes/illegal_actions": tally.illegal_actions,
            **{f"reward/{term}": total for term, total in tally.rewards.items()},
        }
        figures |= {name: total / tally.episodes for name, total in sums.items()}
    if tally.restarts:
        figures["episodes/restarts"] = tally.restarts
    if len(tally.episodes_by_stake) > 1:
        for stake, episodes in sorted(tally.episodes_by_stake.items()):
            figures[f"win_rate_by_stake/{stake}"] = tally.wins_by_stake[stake] / episodes
    if plays := tally.hand_types.total():
        for name in HAND_NAMES:
            figures[f"hand_types/{name.lower().replace(' ', '_')}"] = tally.hand_types[name] / plays
    return figures


class Curves:
    """Continues the run's curves from `steps`, dropping whatever a killed process logged after that."""

    def __init__(self, folder: RunFolder, steps: int) -> None:
        kept = []
        for line in folder.metrics.read_text().splitlines() if folder.metrics.exists() else ():
            with suppress(json.JSONDecodeError):  # A kill can cut the last line short.
                if json.loads(line)["steps"] <= steps:
                    kept.append(line + "\n")
        write_atomically(folder.metrics, "".join(kept))
        self._lines = folder.metrics.open("a")
        # Readers take event files in the order of their names.
        name = f"events.out.tfevents.{int(time.time())}.{len(list(folder.path.glob('events.*'))):04}"
        # The usual SummaryWriters import torch, which the driver has no other use for.
        self._events = RecordWriter((folder.path / name).open("xb"))
        self._write(file_version="brain.Event:2")
        # This tells TensorBoard to forget the points from that step on.
        self._write(step=steps + 1, session_log=SessionLog(status=SessionLog.START))

    def add(self, iteration: Iteration) -> None:
        steps, figures = iteration.position.steps, figures_of(iteration)
        print(json.dumps({"steps": steps, **figures}), file=self._lines, flush=True)
        values = [Summary.Value(tag=name, simple_value=value) for name, value in figures.items()]
        self._write(step=steps, summary=Summary(value=values))

    def close(self) -> None:
        self._lines.close()
        self._events.close()

    def _write(self, **fields: object) -> None:
        self._events.write(Event(wall_time=time.time(), **fields).SerializeToString())
        self._events.flush()
