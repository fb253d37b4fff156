"""`replays`: the leaderboard and replay files."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from balatro_rl.commands.options import DEFAULT_OUT, Json, Out, Redis
from balatro_rl.terminal import print_table, printable

if TYPE_CHECKING:
    from balatro_cluster.leaderboard import Leaderboard

app = typer.Typer(help="List, pull, show, verify and play replays.", rich_markup_mode=None)

GoalFilter = Annotated[str | None, typer.Option("--goal", metavar="GOAL", help="Only this goal's boards.")]
DeckFilter = Annotated[str | None, typer.Option("--deck", metavar="DECK", help="Only this deck's boards.")]
StakeFilter = Annotated[
    str | None, typer.Option("--stake", metavar="STAKE", help="Only this stake's boards.")
]


@app.callback(invoke_without_command=True)
def _help_without_a_command(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


@app.command("list")
def list_entries(
    goal: GoalFilter = None,
    deck: DeckFilter = None,
    stake: StakeFilter = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    as_json: Json = False,
) -> None:
    """List the five best wins of each goal, deck and stake."""
    from itertools import groupby

    from balatro_engine import catalogue
    from balatro_envs.replays.words import number, stake_name

    leaderboard = _leaderboard(out, redis)
    entries = leaderboard.entries(goal, deck, stake)
    if as_json:
        print(json.dumps([entry.model_dump() for entry in entries], indent=2))
        return
    if not entries:
        print(_nothing_in(leaderboard))
    for board, members in groupby(entries, key=lambda entry: entry.board):
        origin = ", in the real game" if board.origin == "real" else ""
        print(f"{board.goal}, {catalogue.name_of(board.deck)}, {stake_name(board.stake)}{origin}")
        print_table(
            ["#", "seed", "ante", "chips", "moves", "agent"],
            [[e.place, e.seed, e.ante, number(e.score), e.moves, e.agent] for e in members],
            left=("seed", "agent"),
        )
        print()


@app.command()
def pull(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the files.")],
    goal: GoalFilter = None,
    deck: DeckFilter = None,
    stake: StakeFilter = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
) -> None:
    """Write the leaderboard's replays to a folder."""
    leaderboard = _leaderboard(out, redis)
    paths = leaderboard.pull(folder, goal, deck, stake)
    print("\n".join(printable(str(path)) for path in paths) or _nothing_in(leaderboard))


@app.command()
def show(
    replay: Annotated[
        str | None,
        typer.Argument(
            metavar="[FILE|SEED]",
            help="A run file, a folder of them, or a seed on the leaderboard. Default: each board's best.",
        ),
    ] = None,
    goal: GoalFilter = None,
    deck: DeckFilter = None,
    stake: StakeFilter = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
) -> None:
    """Print the seed and each move in words, to follow in the real game."""
    from balatro_envs.replays.format import find_runs, read_run
    from balatro_envs.replays.words import tell

    if replay is not None and (Path(replay).exists() or not replay.isalnum()):
        runs = ((str(path), read_run(path)) for path in find_runs([Path(replay)]))
    else:
        leaderboard = _leaderboard(out, redis)
        entries = leaderboard.entries(goal, deck, stake)
        chosen = [e for e in entries if (e.place == 1 if replay is None else e.seed == replay.upper())]
        if not chosen:
            missing = f"{replay!r} is neither a file nor a seed in {leaderboard.store.location}"
            raise ValueError(_nothing_in(leaderboard) if replay is None else missing)
        runs = ((entry.file_name, leaderboard.replay(entry)) for entry in chosen)
    for index, (name, run) in enumerate(runs):
        try:
            story = "\n".join(map(printable, tell(run)))
        except ValueError as error:
            raise ValueError(f"{name}, {error}") from None
        print(f"\n{story}" if index else story)


@app.command()
def verify(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Run files, or folders of them.")],
    hand_order: Annotated[
        str | None,
        typer.Option(
            metavar="HANDS",
            help="For recordings that lack it: the game's hand-table order, as 12 names with commas, or as "
            "the one name that the best-to-worst cycle starts from.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option("--out", hidden=True)] = DEFAULT_OUT,
    redis: Annotated[str | None, typer.Option("--redis", hidden=True)] = None,
) -> None:
    """Play each file in the engine and name the first step that differs."""
    from balatro_envs.replays import verify as verification
    from balatro_envs.replays.format import BadRunFile, find_runs, read_run

    supplied = {} if hand_order is None else {"hand_order": verification.parse_hand_order(hand_order)}
    paths = find_runs(files)
    passed = 0
    unreadable = []
    for path in paths:
        try:
            run = read_run(path)
        except BadRunFile as error:
            unreadable.append(error)
            if len(paths) > 1:
                print(printable(f"BAD   {error}"))
            continue
        mismatch = verification.verify(run, **supplied)
        passed += mismatch is None
        print(
            printable(
                f"FAIL  {path}, {mismatch}" if mismatch else f"ok    {path}: {len(run.steps) - 1} moves"
            )
        )
    if len(paths) > 1:
        print(f"{passed} of {len(paths)} files verified")
    if unreadable:
        raise unreadable[0]
    if passed < len(paths):
        raise typer.Exit(1)


def _leaderboard(out: Path, redis: str | None) -> "Leaderboard":
    from balatro_cluster.leaderboard import Leaderboard
    from balatro_cluster.store import open_store

    return Leaderboard(open_store(out, redis))


def _nothing_in(leaderboard: "Leaderboard") -> str:
    return printable(f"No wins found in {leaderboard.store.location}. `train` and `eval` put theirs there.")
