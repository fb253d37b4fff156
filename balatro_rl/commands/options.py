"""What several commands share."""

import os
from pathlib import Path
from typing import Annotated
from unittest.mock import patch

import typer

from balatro_cluster.keys import KEYS_VARIABLE
from balatro_cluster.store.redis import REDIS_VARIABLE
from balatro_rl.terminal import note

DEFAULT_OUT = Path("runs")
INTERRUPTED = 130  # The exit status after Ctrl-C.


def _export_keys(context: typer.Context, folder: Path | None) -> Path | None:
    """The store, and the processes that a command starts, look for the keys in the environment."""
    if folder is not None:
        absolute = Path(folder).expanduser().absolute()
        context.with_resource(patch.dict(os.environ, {KEYS_VARIABLE: str(absolute)}))
    return folder


Out = Annotated[Path, typer.Option(metavar="DIR", help="Holds the runs and the SQLite store.")]
Redis = Annotated[
    str | None,
    typer.Option(
        metavar="URL", envvar=REDIS_VARIABLE, help="Keep the leaderboard in this Redis, not in SQLite."
    ),
]
KeysFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", envvar=KEYS_VARIABLE, callback=_export_keys, help="From `balatro-rl keys`."),
]
Deck = Annotated[str, typer.Option("--deck", metavar="DECK", help="A deck's name. Default: red.")]
Stake = Annotated[
    str, typer.Option("--stake", metavar="STAKE", help="1 to 8, or a stake's name. Default: white.")
]
Processes = Annotated[
    int | None, typer.Option(min=1, max=1024, metavar="N", help="Processes. Default: one per core.")
]
ClusterAddress = Annotated[
    str | None, typer.Option(metavar="HOST[:PORT]", help="Use this cluster, not this machine.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def typed_redis(redis: str | None) -> str | None:
    """`--redis`, unless it came from the environment, which only says how this machine reaches a Redis."""
    return None if redis == os.environ.get(REDIS_VARIABLE) else redis


def fail_with(*problems: object) -> None:
    """For what went wrong in a command that still has results. Without any, it does nothing."""
    for problem in problems:
        note(f"error: {problem}")
    if problems:
        raise typer.Exit(1)
