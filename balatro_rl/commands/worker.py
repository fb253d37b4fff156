"""`worker` and `keys`: an engine worker, and the secrets that let it leave loopback."""

from pathlib import Path
from typing import Annotated

import typer

from balatro_cluster.keys import Keys
from balatro_cluster.store.redis import REDIS_VARIABLE
from balatro_cluster.workers.server import Worker, WorkerSettings, stop_on_signals
from balatro_rl.commands.options import KeysFolder
from balatro_rl.terminal import say


def worker(
    bind: Annotated[
        str,
        typer.Option(metavar="URL", help="Any address but loopback needs --keys. Port * takes a free one."),
    ] = "tcp://127.0.0.1:5555",
    redis: Annotated[
        str | None,
        typer.Option(metavar="URL", envvar=REDIS_VARIABLE, help="Keep sessions here, for other workers."),
    ] = None,
    keys: KeysFolder = None,
    advertise: Annotated[
        str | None, typer.Option(metavar="HOST", help="The host to announce in Redis, if not that of --bind.")
    ] = None,
    metrics: Annotated[
        str | None,
        typer.Option(metavar="[HOST:]PORT", help="Serve Prometheus metrics, by default on loopback."),
    ] = None,
    max_sessions: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most sessions to hold, and the most batched games.")
    ] = 20_000,
    idle_seconds: Annotated[
        float, typer.Option(min=0.01, max=1e9, metavar="S", help="A session unused for this long expires.")
    ] = 3600,
) -> None:

    def ready(addresses: dict[str, str]) -> None:
        say(f"Listening on {addresses['address']}")
        if "metrics" in addresses:
            say(f"Metrics at {addresses['metrics']}")

    settings = WorkerSettings(bind, redis, Keys.given(keys), advertise, metrics, max_sessions, idle_seconds)
    Worker(settings).serve(stop_on_signals(), ready)


def keys(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Keys already there are kept.")]) -> None:
    made = Keys(folder.expanduser()).generate()
    say(f"{'Made keys in' if made else 'Kept the keys in'} {folder}")
    print("Whoever has this folder can run code on the cluster. A client of the workers needs only")
    print("server.key and client.key_secret.")
