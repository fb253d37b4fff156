"""Plain output in which users' text stays text."""

import os
import shlex
from collections.abc import Collection, Sequence


def printable(text: str) -> str:
    """Spells out control codes, which the terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def command_line(*words: object) -> str:
    """A `balatro-rl` command as the user would type it."""
    return shlex.join([os.environ.get("BALATRO_RL_COMMAND", "balatro-rl"), *map(str, words)])


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]], left: Collection[str] = ()) -> None:
    """Never wraps or shortens a cell, so seeds and paths can be copied. Columns not in `left` align right."""
    lines = [[printable(str(cell)) for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(heading, line, widths, strict=True)
        print(
            "  ".join(c.ljust(width) if name in left else c.rjust(width) for name, c, width in cells).rstrip()
        )
