"""Training's progress: one live line on a terminal, and a line now and then in a log."""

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

from balatro_cluster.training.interruption import Interruption
from balatro_cluster.training.recorder import Progress

_LOG_SECONDS = 10


class TrainingDisplay:
    def __init__(self, interruption: Interruption) -> None:
        self._interruption = interruption
        self._progress: Progress | None = None
        self._logged_at = float("-inf")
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

    def show(self, progress: Progress) -> None:
        if progress.warning and not (self._progress and self._progress.warning):
            print(f"warning: {progress.warning}", file=sys.stderr)
        self._progress = progress
        if not self._live and (
            time.monotonic() - self._logged_at >= _LOG_SECONDS or progress.seconds_left == 0
        ):
            self._logged_at = time.monotonic()
            print(describe(progress), file=sys.stderr, flush=True)

    def _draw(self) -> Table:
        line = Table.grid(padding=(0, 1))
        progress = self._progress
        if self._interruption.signal is not None:
            line.add_row(self._spinner, "Writing a checkpoint. Ctrl-C again stops without it.")
        elif progress is None:
            line.add_row(self._spinner, "Starting")
        else:
            total = None if progress.seconds_left is None else progress.seconds + progress.seconds_left
            line.add_row(ProgressBar(total, progress.seconds, width=12), Text(describe(progress)))
        return line


def describe(progress: Progress) -> str:
    parts = [f"{progress.steps:,} steps", f"{progress.steps_per_s:,.0f} steps/s"]
    parts.append("win rate -" if progress.win_rate is None else f"win rate {progress.win_rate:.1%}")
    if progress.seconds_left is not None:
        parts.append(f"{timedelta(seconds=round(min(progress.seconds_left, 1e9)))} left")
    return "  ".join(parts)
