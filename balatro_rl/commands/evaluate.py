"""`eval`: how well agents play."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from balatro_rl.commands.options import DEFAULT_OUT, Json, KeysFolder, Out, Redis
from balatro_rl.terminal import printable

if TYPE_CHECKING:
    from balatro_cluster.evaluation.evaluation import Evaluation
    from balatro_cluster.evaluation.jobs import Runner
    from balatro_envs.replays.format import Origin

_TRAINED = "Default: what a saved policy was trained for, else"
_SEVERAL = "Repeat it, use commas or say `all` for a table."
Decks = Annotated[
    list[str] | None,
    typer.Option("--deck", metavar="DECK", help=f"A deck's name. {_SEVERAL} {_TRAINED} red."),
]
Stakes = Annotated[
    list[str] | None,
    typer.Option("--stake", metavar="STAKE", help=f"1 to 8, or a stake's name. {_SEVERAL} {_TRAINED} white."),
]


def evaluate(
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT...",
            help="Agents' names, saved policies, runs, or your own as module:Class. All play the same seeds, "
            "and the first is compared with the second.",
        ),
    ],
    games: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="For each deck and stake. Default: 1000, or all of your own seeds."
        ),
    ] = None,
    goal: Annotated[
        str | None,
        typer.Option("--goal", metavar="GOAL", help=f"first_blind, ante:N, run or endless. {_TRAINED} run."),
    ] = None,
    deck: Decks = None,
    stake: Stakes = None,
    seeds: Annotated[
        str,
        typer.Option(
            metavar="LIST|FILE|SEEDS",
            help="evaluation, validation, tuning, training, your own file, or seeds such as A,B.",
        ),
    ] = "evaluation",
    effort: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="How hard look-ahead works. Default: each agent's own."),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep a replay of every game, won or lost.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, metavar="N", help="Processes. Default: one per core.")
    ] = None,
    address: Annotated[
        str | None, typer.Option(metavar="HOST[:PORT]", help="Play the games on this cluster.")
    ] = None,
    keys: KeysFolder = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """Measure an agent's win rate on seeds that training never sees."""
    from balatro_cluster.evaluation.evaluation import Evaluation
    from balatro_cluster.evaluation.runners import agent_at, runner_for
    from balatro_envs.seed_choice import chosen_seeds

    chosen, named = chosen_seeds(seeds, games), [agent_at(agent, out, address) for agent in agents]
    with redirect_stdout(sys.stderr):  # What a user's agent prints must not spoil --json.
        evaluation = Evaluation(named, chosen, goal=goal, deck=deck, stake=stake, effort=effort, save=save)
    run_and_print(evaluation, runner_for(evaluation, workers, address), out, redis, as_json, save)


def run_and_print(
    evaluation: "Evaluation",
    runner: "Runner",
    out: Path,
    redis: str | None,
    as_json: bool,
    save: Path | None = None,
    origin: "Origin" = "engine",
) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from balatro_cluster.store import open_store
    from balatro_cluster.store.leaderboard import Leaderboard
    from balatro_rl.evaluation_display import print_report

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with redirect_stdout(sys.stderr), progress:
        task = progress.add_task("playing", total=evaluation.total_games)
        report = evaluation.run(
            runner, Leaderboard(open_store(out, redis)), lambda n: progress.advance(task, n), origin
        )
    if as_json:
        print(json.dumps(report.as_dict(), indent=2))
    else:
        print_report(report)
        if save is not None:
            print(printable(f"The replays are in {save}"))
    problems = report.problems()
    for problem in problems:
        print(printable(f"error: {problem}"), file=sys.stderr)
    if problems:
        raise typer.Exit(1)
