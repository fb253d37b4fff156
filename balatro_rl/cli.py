"""The `balatro-rl` command. Each command lives in `balatro_rl.commands` and is listed here."""

import os
import pkgutil
import sys
from collections.abc import Collection, Sequence
from importlib import metadata
from typing import Annotated, NoReturn

import typer

from balatro_rl.terminal import note

DEBUG_SWITCH = "BALATRO_RL_DEBUG"
BAD_INPUT = 2

# The function or the group of each command, and what it does.
COMMANDS = {
    "train": ("train:train", "Train a policy."),
    "runs": ("runs:app", "See what has been trained."),
    "eval": ("evaluate:evaluate", "Measure an agent's win rate on seeds that training never sees."),
    "compare": ("evaluate:compare", "Play two agents on the same seeds until it is clear which is stronger."),
    "insights": ("insights:insights", "Show what an agent finds each item worth, and what ends its runs."),
    "worker": ("worker:worker", "Host game sessions for clients and rollout workers, over ZeroMQ."),
    "keys": ("worker:keys", "Make CURVE keys for engine workers, a token for Ray and a password for Redis."),
    "cluster": ("cluster:app", "Run Ray, Redis and engine workers."),
    "replays": ("replays:app", "List, pull, show, export, import, verify and play replays."),
    "web": ("web:web", "Serve the leaderboards, the replay viewer, play by hand and the REST API."),
    "balatrobot": ("balatrobot:balatrobot", "Serve balatrobot's API from the engine, on loopback."),
    "mcp": ("mcp:mcp", "Let a language model play: a Model Context Protocol server on standard I/O."),
    "advise": ("advise:advise", "Read the real game's save, and print the best moves with their reasons."),
    "review": ("review:review", "Judge each move of a run: the chance to win, its cost, and what was luck."),
    "solve": ("solve:solve", "Find a winning line for each seed, knowing every draw and shop to come."),
    "seeds": ("seeds:app", "Show what a seed offers, and find seeds that offer what you want."),
    "bench": ("bench:bench", "Measure speed on this machine."),
    "doctor": ("doctor:doctor", "Say what is missing on this machine, and how to get it."),
    "game": ("game:app", "Install the mod, and run the real game."),
}


def build_app(loaded: Collection[str] = COMMANDS) -> typer.Typer:
    """The other commands are only listed, so that `--help` is quick, and a command imports only its own."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(_root)
    for name, (target, summary) in COMMANDS.items():
        found = pkgutil.resolve_name(f"balatro_rl.commands.{target}") if name in loaded else lambda: None
        if isinstance(found, typer.Typer):
            app.add_typer(found, name=name, help=summary, invoke_without_command=True, callback=_or_help)
        else:
            app.command(name, help=summary)(found)
    return app


def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version and exit.")] = False,
) -> None:
    """Reinforcement learning on Balatro."""
    if version:
        print(metadata.version("balatro-rl"))
        raise typer.Exit
    _or_help(context)


def _or_help(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Runs a command. A ValueError or OSError from it is the user's to fix, so it becomes one line."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        status = build_app(arguments[:2])(args=arguments, prog_name="balatro-rl", standalone_mode=False)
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
    note("error: " + " ".join(part.strip() for part in message.splitlines()))
    sys.exit(status)
