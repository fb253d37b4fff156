"""A run's curves against env steps, for TensorBoard and as JSON lines."""

import json
import math
from contextlib import suppress

from tensorboardX import SummaryWriter

from balatro_cluster.training.reports import Iteration
from balatro_cluster.training.run_folder import RunFolder
from balatro_engine import HAND_NAMES
from balatro_envs.files import write_atomically


def figures_of(iteration: Iteration) -> dict[str, float]:
    """Every finite figure by its name. An iteration in which no episode ended has none about episodes."""
    tally = iteration.tally
    figures = iteration.scalars | {"throughput/seconds": iteration.seconds, "episodes/count": tally.episodes}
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
    if plays := tally.hand_types.total():
        for name in HAND_NAMES:
            figures[f"hand_types/{name.lower().replace(' ', '_')}"] = tally.hand_types[name] / plays
    return {name: value for name, value in figures.items() if math.isfinite(value)}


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
        # Event files are named by the second, and one of the same name would be overwritten.
        suffix = f".{len(list(folder.path.glob('events.*'))):04}"
        self._events = SummaryWriter(
            str(folder.path.absolute()), purge_step=steps + 1, filename_suffix=suffix
        )

    def add(self, iteration: Iteration) -> None:
        figures = figures_of(iteration)
        print(json.dumps({"steps": iteration.steps, **figures}), file=self._lines, flush=True)
        for name, value in figures.items():
            self._events.add_scalar(name, value, iteration.steps)
        self._events.flush()

    def close(self) -> None:
        self._lines.close()
        self._events.close()
