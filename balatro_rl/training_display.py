"""Training's progress: a live line for each run on a terminal, and a line now and then in a log."""

import sys
import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from balatro_cluster.training.launch.interruption import Interruption
from balatro_cluster.training.notices import warn
from balatro_cluster.training.runs.recorder import Progress
from balatro_cluster.training.runs.run import Run
from balatro_rl.terminal import printable

_LOG_SECONDS = 10


class TrainingDisplay:
    def __init__(self, interruption: Interruption, several: bool) -> None:
        self._interruption, self._several = interruption, several
        self._progress: dict[str, Progress] = {}
        self._logged_at: dict[str, float] = {}
        self._spinner = Spinner("dots")
        console = Console(stderr=True)
        self._live = Live(console=console, get_renderable=self._draw) if console.is_interactive else None

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def show(self, run: Run, progress: Progress) -> None:
        name = printable(run.folder.name) + "  " if self._several else ""
        if progress.warning and not (name in self._progress and self._progress[name].warning):
            warn(progress.warning)
        self._progress[name] = progress
        due = name not in self._logged_at or time.monotonic() - self._logged_at[name] >= _LOG_SECONDS
        if not self._live and (due or progress.seconds_left == 0):
            self._logged_at[name] = time.monotonic()
            print(name + describe(progress), file=sys.stderr, flush=True)

    def _draw(self) -> Table:
        lines = Table.grid(padding=(0, 1))
        if self._interruption.signal is not None:
            doing = "Writing a checkpoint and choosing the best policy."
            lines.add_row(self._spinner, f"{doing} Ctrl-C again stops at once.")
        elif not self._progress:
            lines.add_row(self._spinner, "Starting")
        else:
            for name, progress in list(self._progress.items()):
                total = None if progress.seconds_left is None else progress.seconds + progress.seconds_left
                lines.add_row(ProgressBar(total, progress.seconds, width=12), Text(name + describe(progress)))
        return lines


def describe(progress: Progress) -> str:
    parts = [] if progress.stage is None else [progress.stage]
    parts += [f"{progress.steps:,} steps", f"{progress.steps_per_s:,.0f} steps/s"]
    if (training := progress.training).games:
        parts.append(f"won {training.win_rate:.1%} of the last {training.games:,} training games")
        if training.mean_ante is not None:
            parts.append(f"mean ante {training.mean_ante:.2f}")
    if (validation := progress.validation) is not None:
        parts.append(f"validation {validation.win_rate:.1%} at step {validation.steps:,}")
    if progress.seconds_left is not None:
        parts.append(f"{timedelta(seconds=round(min(progress.seconds_left, 1e9)))} left")
    return "  ".join(parts)
