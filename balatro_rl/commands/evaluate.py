"""`eval` and `compare`: how well agents play."""

import json
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from balatro_cluster.evaluation.contest import Terms
from balatro_cluster.evaluation.evaluation import Evaluation
from balatro_cluster.evaluation.jobs import Runner
from balatro_cluster.evaluation.match import Match
from balatro_cluster.evaluation.runners import agent_at, runner_for
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_envs.replays.format import Origin
from balatro_envs.seed_choice import LIST_NAMES, chosen_seeds
from balatro_rl.commands.options import (
    DEFAULT_OUT,
    ClusterAddress,
    Json,
    KeysFolder,
    Out,
    Processes,
    Redis,
    fail_with,
)
from balatro_rl.commands.seeds import as_typed
from balatro_rl.evaluation_display import difference_in_words, print_results
from balatro_rl.terminal import note, progress_bar

_TRAINED = "Default: what a saved policy was trained for, else"
_SEVERAL = "Repeat it, use commas or say `all`."
Decks = Annotated[
    list[str] | None,
    typer.Option("--deck", metavar="DECK", help=f"A deck's name. {_SEVERAL} {_TRAINED} red."),
]
Stakes = Annotated[
    list[str] | None,
    typer.Option("--stake", metavar="STAKE", help=f"1 to 8, or a stake's name. {_SEVERAL} {_TRAINED} white."),
]
Goal = Annotated[
    str | None,
    typer.Option("--goal", metavar="GOAL", help=f"first_blind, ante:N, run or endless. {_TRAINED} run."),
]
Seeds = Annotated[
    str, typer.Option(metavar="LIST|FILE|SEEDS", help=f"{', '.join(LIST_NAMES)}, a file, or seeds as A,B.")
]
Effort = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Look-ahead's effort. Default: the agents' highest.")
]
Save = Annotated[Path | None, typer.Option(metavar="DIR", help="Keep a replay of every game, won or lost.")]
_AN_AGENT = "An agent's name, a saved policy, a run, or your own as module:Class."
_SECONDS_BETWEEN_LINES = 10


def evaluate(
    agents: Annotated[
        list[str], typer.Argument(metavar="AGENT...", help=f"{_AN_AGENT} All play the same seeds.")
    ],
    games: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="For each deck and stake. Default: 1000, or all of your seeds."
        ),
    ] = None,
    goal: Goal = None,
    deck: Decks = None,
    stake: Stakes = None,
    seeds: Seeds = "evaluation",
    split_seeds: Annotated[
        bool, typer.Option("--split-seeds", help="Give each deck and stake seeds of its own.")
    ] = False,
    effort: Effort = None,
    save: Save = None,
    workers: Processes = None,
    address: ClusterAddress = None,
    keys: KeysFolder = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    with redirect_stdout(sys.stderr):  # What a user's agent prints must not spoil --json.
        players = [agent_at(agent, out, address) for agent in agents]
        terms = Terms(goal, deck, stake, effort, save)
        evaluation = Evaluation(players, typed_seeds(seeds), terms, games=games, split_seeds=split_seeds)
    run_and_print(evaluation, runner_for(evaluation, workers, address), out, redis, as_json)


def compare(
    first: Annotated[str, typer.Argument(metavar="FIRST", help=_AN_AGENT)],
    second: Annotated[str, typer.Argument(metavar="SECOND", help="The agent to compare it with.")],
    margin: Annotated[
        float, typer.Option(metavar="POINTS", help="Win rates that are closer than this count as equal.")
    ] = 2,
    games: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="The most for each agent, on all decks and stakes. Default: 20000."
        ),
    ] = None,
    goal: Goal = None,
    deck: Decks = None,
    stake: Stakes = None,
    seeds: Seeds = "evaluation",
    effort: Effort = None,
    save: Save = None,
    workers: Processes = None,
    address: ClusterAddress = None,
    keys: KeysFolder = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    printed = time.monotonic()

    def show() -> None:
        nonlocal printed
        estimate = difference_in_words(match.test.difference, match.test.interval)
        update(match.test.games, estimate)
        if not sys.stderr.isatty() and time.monotonic() > printed + _SECONDS_BETWEEN_LINES:
            note(f"{match.test.games:,} games: {estimate}")
            printed = time.monotonic()

    with redirect_stdout(sys.stderr):
        one, other = agent_at(first, out, address), agent_at(second, out, address)
        terms = Terms(goal, deck, stake, effort, save)
        match = Match(one, other, typed_seeds(seeds), terms, games=games, margin=margin)
        with progress_bar("playing", len(match.deals)) as update:
            match.run(runner_for(match, workers, address), Leaderboard.open(out, redis), show)
    _conclude(match, as_json)


def typed_seeds(seeds: str) -> str | list[str]:
    """A person's own seeds are read as the game's seed box would read them."""
    return seeds if seeds in LIST_NAMES else list(map(as_typed, chosen_seeds(seeds)))


def run_and_print(
    evaluation: Evaluation,
    runner: Runner,
    out: Path,
    redis: str | None,
    as_json: bool,
    origin: Origin = "engine",
) -> None:
    with redirect_stdout(sys.stderr), progress_bar("playing", evaluation.total_games) as update:
        evaluation.run(runner, Leaderboard.open(out, redis), lambda games: update(games, "playing"), origin)
    _conclude(evaluation, as_json)


def _conclude(contest: Evaluation | Match, as_json: bool) -> None:
    if as_json:
        print(json.dumps(contest.as_dict(), indent=2))
    else:
        print_results(contest)
    fail_with(*contest.problems())
