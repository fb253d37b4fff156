"""The `balatro-rl` command. Each command lives in `balatro_rl.commands` and is listed here."""

import os
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import Annotated, NoReturn

import typer

from balatro_rl.commands import (
    advise,
    balatrobot,
    bench,
    cluster,
    doctor,
    evaluate,
    export,
    game,
    insights,
    mcp,
    replays,
    review,
    runs,
    seeds,
    solve,
    train,
    web,
    worker,
)
from balatro_rl.terminal import printable

DEBUG_SWITCH = "BALATRO_RL_DEBUG"
BAD_INPUT = 2

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("train")(train.train)
app.add_typer(runs.app, name="runs")
app.command("eval")(evaluate.evaluate)
app.command("compare")(evaluate.compare)
app.command("insights")(insights.insights)
app.command("worker")(worker.worker)
app.command("keys")(worker.keys)
app.add_typer(cluster.app, name="cluster")
app.add_typer(replays.app, name="replays")
app.command("web")(web.web)
app.command("balatrobot")(balatrobot.balatrobot)
app.command("mcp")(mcp.mcp)
app.command("advise")(advise.advise)
app.command("review")(review.review)
app.command("solve")(solve.solve)
app.add_typer(seeds.app, name="seeds")
app.command("bench")(bench.bench)
app.command("doctor")(doctor.doctor)
app.add_typer(game.app, name="game")
replays.app.command("export")(export.export)
replays.app.command("play")(game.play_replay)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version and exit.")] = False,
) -> None:
    """Reinforcement learning on Balatro."""
    if version:
        print(metadata.version("balatro-rl"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Runs a command. A ValueError or OSError from it is the user's to fix, so it becomes one line."""
    try:
        status = app(args=arguments, prog_name="balatro-rl", standalone_mode=False)
    except typer.TyperException as error:
        _refuse(error.format_message(), error.exit_code)
    except (ValueError, OSError) as error:
        if os.environ.get(DEBUG_SWITCH):
            raise
        if isinstance(error, OSError) and error.filename is not None:
            _refuse(f"{error.filename}: {error.strerror}", BAD_INPUT)
        _refuse(str(error), BAD_INPUT)
    except RuntimeError as error:
        if "home directory" not in str(error):  # pathlib has no error of its own for this.
            raise
        _refuse("a path starts with ~NAME, and there is no such user; your own home is ~/", BAD_INPUT)
    except typer.Abort:
        sys.exit(1)
    sys.exit(status if isinstance(status, int) else 0)


def _refuse(message: str, status: int) -> NoReturn:
    line = " ".join(part.strip() for part in message.splitlines())
    print("error:", printable(line), file=sys.stderr)
    sys.exit(status)
