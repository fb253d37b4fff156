"""What several commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_OUT = Path("runs")
INTERRUPTED = 130  # The exit status after Ctrl-C.
_KEYS_VARIABLE, _REDIS_VARIABLE = "BALATRO_RL_KEYS", "BALATRO_RL_REDIS"


def _export_keys(context: typer.Context, folder: Path | None) -> Path | None:
    """The store, and the processes that a command starts, look for the keys in the environment."""
    if folder is not None:
        from unittest.mock import patch

        context.with_resource(
            patch.dict(os.environ, {_KEYS_VARIABLE: str(Path(folder).expanduser().absolute())})
        )
    return folder


Out = Annotated[
    Path,
    typer.Option("--out", metavar="DIR", help="The root of all run folders and of the SQLite store."),
]
Redis = Annotated[
    str | None,
    typer.Option(
        "--redis",
        metavar="URL",
        envvar=_REDIS_VARIABLE,
        help="Keep the leaderboard in this Redis (a single server, not Redis Cluster), not in SQLite.",
    ),
]
KeysFolder = Annotated[
    Path | None,
    typer.Option(
        "--keys",
        metavar="DIR",
        envvar=_KEYS_VARIABLE,
        callback=_export_keys,
        help="A folder from `balatro-rl keys`.",
    ),
]
Deck = Annotated[str, typer.Option("--deck", metavar="DECK", help="A deck's name. Default: red.")]
Stake = Annotated[
    str, typer.Option("--stake", metavar="STAKE", help="1 to 8, or a stake's name. Default: white.")
]
Processes = Annotated[
    int | None,
    typer.Option("--workers", min=1, max=1024, metavar="N", help="Processes. Default: one per core."),
]
ClusterAddress = Annotated[
    str | None, typer.Option("--address", metavar="HOST[:PORT]", help="Do the work on this cluster.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def typed_redis(redis: str | None) -> str | None:
    """`--redis`, unless it came from the environment, which only says how this machine reaches a Redis."""
    return None if redis == os.environ.get(_REDIS_VARIABLE) else redis


def command_group(summary: str) -> typer.Typer:
    """Prints its help when it is given no command."""
    group = typer.Typer(help=summary, rich_markup_mode=None)

    @group.callback(invoke_without_command=True)
    def help_without_a_command(context: typer.Context) -> None:
        if context.invoked_subcommand is None:
            print(context.get_help())

    return group
