"""`solve`: wins known seeds with foresight."""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from balatro_cluster.foresight.solutions import Kept, SolutionKeeper
from balatro_cluster.foresight.workers import Workers
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_envs.replays.words import number
from balatro_envs.seed_choice import chosen_seeds
from balatro_policies.foresight.attempts import Puzzle, Solution
from balatro_policies.foresight.solver import Schedule
from balatro_rl.commands.options import (
    DEFAULT_OUT,
    INTERRUPTED,
    ClusterAddress,
    Deck,
    Json,
    KeysFolder,
    Out,
    Processes,
    Redis,
    Stake,
)
from balatro_rl.commands.seeds import as_typed
from balatro_rl.terminal import command_line, note, progress_bar, say


def solve(
    seeds: Annotated[
        list[str],
        typer.Argument(metavar="SEED...", help="Seeds, files of seeds, or a fixed list such as evaluation."),
    ],
    deck: Deck = "red",
    stake: Stake = "white",
    goal: Annotated[
        str, typer.Option("--goal", metavar="GOAL", help="first_blind, ante:N, run or endless. Default: run.")
    ] = "run",
    seconds: Annotated[float, typer.Option(metavar="N", help="CPU time for each seed. Default: 60.")] = 60.0,
    games: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N seeds.")] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the replays go. Default: `solved` in --out.")
    ] = None,
    workers: Processes = None,
    address: ClusterAddress = None,
    keys: KeysFolder = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    chosen = [seed for source in seeds for seed in chosen_seeds(source, games if len(seeds) == 1 else None)]
    puzzles = [Puzzle.of(seed, deck, stake, goal) for seed in dict.fromkeys(map(as_typed, chosen))][:games]
    schedule, pool = Schedule(puzzles, seconds), Workers(workers, address)
    keeper = SolutionKeeper(save or out / "solved", Leaderboard.open(out, redis))

    def keep(solution: Solution) -> None:
        kept = keeper.keep(solution)
        del schedule.best[solution.puzzle]
        if not as_json:
            print(_in_words(kept), flush=True)

    status = 0
    try:
        with progress_bar("solving", len(puzzles)) as show, closing(pool.solve(schedule)) as attempts:
            for finished in attempts:
                if finished is not None:
                    keep(finished)
                so_far = next(iter(schedule.open_solutions()), None)
                show(len(keeper.kept), f"{so_far.puzzle.seed} at ante {so_far.ante}" if so_far else "solving")
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        raise  # As after `| head`, where Typer ends quietly.
    except OSError as error:
        note(f"error: {error}")
        status = 1
    for solution in list(schedule.best.values()):
        keep(solution)
    (_print_json if as_json else _print_summary)(keeper, puzzles, cut_short=status != 0)
    if keeper.store_failure is not None:
        note(f"error: the leaderboard is missing wins: {keeper.store_failure}")
    raise typer.Exit(status or int(keeper.store_failure is not None))


def _in_words(kept: Kept) -> str:
    result = kept.result
    end = f"ante {result.ante}, {number(result.score)} chips in the last round"
    outcome = f"solved in {result.moves} moves: {end}" if result.won else f"not solved; the best line: {end}"
    warning = "; it depends on the order of hand types" if result.won and kept.depends_on_hand_order else ""
    return f"{kept.seed:8}  {kept.cpu_seconds:6.1f} CPU-s  {outcome}{warning}"


def _print_summary(keeper: SolutionKeeper, puzzles: list[Puzzle], cut_short: bool) -> None:
    wins = [kept for kept in keeper.kept.values() if kept.result.won]
    print(f"\n{'Stopped early. ' if cut_short else ''}Solved {len(wins)} of {len(puzzles)}, with foresight.")
    if len(wins) < len(puzzles) and not cut_short:
        print("A seed that is not solved may still be winnable: give it more --seconds.")
    if keeper.kept:
        example = (wins or list(keeper.kept.values()))[0].path
        say(f"The replays are in {keeper.folder}. To follow one:")
        say(f"  {command_line('replays', 'show', example)}")


def _print_json(keeper: SolutionKeeper, puzzles: list[Puzzle], cut_short: bool) -> None:
    results = {
        kept.seed: kept.result.model_dump()
        | {
            "cpu_seconds": round(kept.cpu_seconds, 3),
            "depends_on_hand_order": kept.depends_on_hand_order,
            "file": str(kept.path),
        }
        for kept in (keeper.kept[puzzle] for puzzle in puzzles if puzzle in keeper.kept)
    }
    game = {"deck": puzzles[0].deck, "stake": puzzles[0].stake, "goal": puzzles[0].goal}
    report = {"version": 1, **game, "foresight": True, "stopped_early": cut_short, "results": results}
    print(json.dumps(report, indent=2))
