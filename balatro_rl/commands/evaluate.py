"""`eval`: how well agents play."""

import json
import sys
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from balatro_rl.commands.cluster import head_at
from balatro_rl.commands.options import DEFAULT_OUT, Json, KeysFolder, Out, Redis
from balatro_rl.terminal import print_table, printable

if TYPE_CHECKING:
    from balatro_cluster.evaluation.evaluate import Evaluation, Report
    from balatro_cluster.evaluation.jobs import Runner
    from balatro_envs.replays.format import Origin
    from balatro_policies.results import Summary

DEFAULT_GAMES = 1000
_JSON_VERSION = 1
_SHOWN_CAUSES = 8
_SHOWN_FAILURES = 5
_TRAINED = "Default: what a saved policy was trained for, else"


def evaluate(
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT...",
            help="Agents' names, saved policies or runs. All play the same seeds, and the first is compared "
            "with the second.",
        ),
    ],
    games: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"Default: {DEFAULT_GAMES}, or a whole seed file.")
    ] = None,
    goal: Annotated[
        str | None,
        typer.Option("--goal", metavar="GOAL", help=f"first_blind, ante:N, run or endless. {_TRAINED} run."),
    ] = None,
    deck: Annotated[
        str | None, typer.Option("--deck", metavar="DECK", help=f"A deck's name. {_TRAINED} red.")
    ] = None,
    stake: Annotated[
        str | None,
        typer.Option("--stake", metavar="STAKE", help=f"1 to 8, or a stake's name. {_TRAINED} white."),
    ] = None,
    seeds: Annotated[
        str,
        typer.Option(metavar="LIST|FILE", help="evaluation, validation, tuning, training, or your own file."),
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
    from balatro_cluster.evaluation.evaluate import Evaluation
    from balatro_cluster.evaluation.jobs import LocalRunner

    chosen = _chosen_seeds(seeds, games)
    agents = [_or_run(agent, out) for agent in agents]
    evaluation = Evaluation(agents, chosen, goal=goal, deck=deck, stake=stake, effort=effort, save=save)
    runner: Runner = LocalRunner(workers)
    if address is not None:
        from balatro_cluster.nodes.evaluating import ClusterRunner

        if workers is not None:
            raise ValueError("--workers counts this machine's processes, so it does not go with --address")
        runner = ClusterRunner(head_at(address, keys))
    run_and_print(evaluation, runner, out, redis, as_json, save)


def _chosen_seeds(source: str, games: int | None) -> list[str]:
    from balatro_envs.seed_files import read_seeds
    from balatro_envs.seeds import LIST_LENGTH, SeedList, TrainingSeeds, seed_list

    for name in get_args(SeedList):
        if source == name:
            return seed_list(name, games or DEFAULT_GAMES)
    if source == "training":
        if (games or 0) > LIST_LENGTH:
            raise ValueError(f"--games is {games:,}, but one evaluation takes at most {LIST_LENGTH:,} seeds")
        return list(islice(TrainingSeeds(0), games or DEFAULT_GAMES))
    listed = read_seeds(Path(source))
    if games is not None and games > len(listed):
        raise ValueError(f"--games is {games}, but {source} holds only {len(listed)} different seeds")
    return listed[:games]


def _or_run(agent: str, out: Path) -> str:
    """A run may go by its name under `out`, as it does for `train --resume`."""
    from balatro_policies.loading import AGENTS

    is_run = agent not in AGENTS and not Path(agent).exists() and (out / agent).is_dir()
    return str(out / agent) if is_run else agent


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

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("playing", total=evaluation.total_games)
        report = evaluation.run(
            runner, Leaderboard(open_store(out, redis)), lambda n: progress.advance(task, n), origin
        )
    if as_json:
        print(json.dumps(_as_json(report), indent=2))
    else:
        _print(report)
        if save is not None:
            print(printable(f"The replays are in {save}"))
    problems = [
        f"{summary.agent} on seed {seed}: {failure}"
        for summary in (*report.agents, *report.baselines)
        for seed, failure in list(summary.failures.items())[:_SHOWN_FAILURES]
    ]
    if report.store_failure:
        problems.append(f"some wins did not reach the leaderboard: {report.store_failure}")
    for problem in problems:
        print(printable(f"error: {problem}"), file=sys.stderr)
    if problems:
        raise typer.Exit(1)


def _as_json(report: "Report") -> dict[str, object]:
    from balatro_engine import ENGINE_VERSION

    result: dict[str, object] = {
        "version": _JSON_VERSION,
        "engine_version": ENGINE_VERSION,
        **report.settings.model_dump(include={"goal", "deck", "stake"}),
        "effort": report.effort,
        **asdict(report.agents[0]),
    }
    if report.comparison is not None:
        result |= {"rival": asdict(report.agents[1]), "comparison": asdict(report.comparison)}
    return result | {"baselines": [asdict(summary) for summary in (*report.agents[2:], *report.baselines)]}


def _print(report: "Report") -> None:
    from balatro_engine import catalogue
    from balatro_envs.replays.words import stake_name

    settings = report.settings
    effort = "" if report.effort is None else f", effort {report.effort}"
    print(f"{settings.goal}, {catalogue.name_of(settings.deck)}, {stake_name(settings.stake)}{effort}\n")
    print_table(
        ["agent", "games", "wins", "win rate", "95% interval", "mean ante", "CPU s/game"],
        [_row(summary) for summary in (*report.agents, *report.baselines)],
        left=("agent",),
    )
    for summary in report.agents:
        print(f"\n{printable(summary.agent)}")
        print("  ante reached ", ", ".join(f"{ante}: {count}" for ante, count in summary.antes.items()))
        causes = list(summary.losses.items())
        if rest := causes[_SHOWN_CAUSES:]:
            causes[_SHOWN_CAUSES:] = [("others", sum(count for _, count in rest))]
        if causes:
            print("  lost runs    ", ", ".join(f"{cause}: {count}" for cause, count in causes))
    if (comparison := report.comparison) is not None:
        low, high = (100 * end for end in comparison.interval)
        names = [printable(summary.agent) for summary in report.agents]
        print(f"\nSeeds won only by {names[0]}: {comparison.only_first}")
        print(f"Seeds won only by {names[1]}: {comparison.only_second}")
        print(
            f"Difference: {100 * comparison.difference:+.1f} points",
            f"(95% interval {low:+.1f} to {high:+.1f}), p = {comparison.p_value:.2g}",
        )


def _row(summary: "Summary") -> list[object]:
    low, high = summary.interval
    return [
        summary.agent,
        summary.games,
        summary.wins,
        f"{summary.win_rate:.1%}",
        f"{low:.1%} to {high:.1%}",
        f"{summary.mean_ante:.2f}",
        f"{summary.cpu_seconds_per_game:.3g}",
    ]
