"""`web`: the leaderboards, the viewer and the REST API."""

from typing import Annotated

import typer

from balatro_rl.commands.options import DEFAULT_OUT, KeysFolder, Out, Redis
from balatro_rl.terminal import say
from balatro_rl.web.server import serve


def web(
    host: Annotated[
        str, typer.Option("--host", metavar="HOST", help="Any address but loopback needs --token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(metavar="TEXT", envvar="BALATRO_RL_TOKEN", help="A secret that every request needs."),
    ] = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    keys: KeysFolder = None,
) -> None:

    query = "?token=YOUR_TOKEN" if token else ""
    serve(host, port, token, out, redis, lambda url: say(f"Serving {url}{query}"))
