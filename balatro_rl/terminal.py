"""Plain output in which users' text stays text."""

import os
import shlex
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager


def printable(text: str) -> str:
    """Spells out control codes, which the terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def say(text: object) -> None:
    print(printable(str(text)), flush=True)


def note(text: object) -> None:
    """On standard error, apart from a command's results."""
    print(printable(str(text)), file=sys.stderr, flush=True)


def command_line(*words: object) -> str:
    """A `balatro-rl` command as the user would type it."""
    return shlex.join([os.environ.get("BALATRO_RL_COMMAND", "balatro-rl"), *map(str, words)])


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]], left: Collection[str] = ()) -> None:
    """Never wraps or shortens a cell, so seeds and paths can be copied. Columns not in `left` align right."""
    lines = [[printable(str(cell)) for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(heading, line, widths, strict=True)
        padded = (cell.ljust(width) if name in left else cell.rjust(width) for name, cell, width in cells)
        print("  ".join(padded).rstrip())


@contextmanager
def progress_bar(doing: str, total: int) -> Iterator[Callable[[int, str], None]]:
    """On standard error, if that is a terminal. Call it with the count done and what is being done now."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=sys.stdout.isatty(),  # Output that goes to a file must still get there.
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda done, now: bar.update(task, completed=done, description=now)
