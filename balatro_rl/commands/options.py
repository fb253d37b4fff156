"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_OUT = Path("runs")

Out = Annotated[
    Path,
    typer.Option("--out", metavar="DIR", help="The root of all run folders and of the SQLite store."),
]
Redis = Annotated[
    str | None,
    typer.Option(
        "--redis",
        metavar="URL",
        envvar="BALATRO_RL_REDIS",
        help="Keep the leaderboard in this Redis, not in SQLite.",
    ),
]
KeysFolder = Annotated[
    Path | None,
    typer.Option("--keys", metavar="DIR", envvar="BALATRO_RL_KEYS", help="A folder from `balatro-rl keys`."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
