"""`balatrobot`: that project's API, for the bots that were written for it."""

from pathlib import Path
from typing import Annotated

import typer

from balatro_rl.commands.options import DEFAULT_OUT, KeysFolder, Out, Redis
from balatro_rl.web.balatrobot import serve


def balatrobot(
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, metavar="N", envvar="BALATROBOT_PORT", help="The first. 0 takes free ones."
        ),
    ] = 12346,
    games: Annotated[
        int, typer.Option(min=1, max=256, metavar="N", help="How many, each on its own port.")
    ] = 1,
    saves: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For `save` and `load`. Default: bots/saves in --out.")
    ] = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    keys: KeysFolder = None,
) -> None:
    if port + games > 65536:
        raise ValueError(f"{games} games do not fit between the ports {port} and 65535")
    ports = [port and port + game for game in range(games)]
    serve(ports, out, saves or out / "bots" / "saves", redis, lambda url: print(f"Serving {url}", flush=True))
