"""`replays`: the leaderboard and replay files."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from balatro_rl.commands.cluster import head_at
from balatro_rl.commands.options import DEFAULT_OUT, Json, KeysFolder, Out, Redis, command_group, typed_redis
from balatro_rl.terminal import print_table, printable

if TYPE_CHECKING:
    from balatro_cluster.store.leaderboard import Leaderboard
    from balatro_envs.replays.format import AnyRun

app = command_group("List, pull, show, export, import, verify and play replays.")

GoalFilter = Annotated[str | None, typer.Option("--goal", metavar="GOAL", help="Only this goal's boards.")]
DeckFilter = Annotated[str | None, typer.Option("--deck", metavar="DECK", help="Only this deck's boards.")]
StakeFilter = Annotated[
    str | None, typer.Option("--stake", metavar="STAKE", help="Only this stake's boards.")
]
Cluster = Annotated[
    str | None, typer.Option("--address", metavar="HOST[:PORT]", help="Read this cluster's leaderboard.")
]
Choice = Annotated[
    str | None,
    typer.Argument(
        metavar="[FILE|SEED]",
        help="A run file, a folder of them, or a seed on the leaderboard. Default: each board's best.",
    ),
]


@app.command("list")
def list_entries(
    goal: GoalFilter = None,
    deck: DeckFilter = None,
    stake: StakeFilter = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    address: Cluster = None,
    keys: KeysFolder = None,
    as_json: Json = False,
) -> None:
    """List the five best wins of each goal, deck and stake."""
    from itertools import groupby

    from balatro_envs.replays.words import number, setting_in_words

    leaderboard = _leaderboard(out, redis, address)
    entries = leaderboard.entries(goal, deck, stake)
    if as_json:
        print(json.dumps([entry.model_dump() for entry in entries], indent=2))
        return
    if not entries:
        print(_nothing_in(leaderboard))
    for board, members in groupby(entries, key=lambda entry: entry.board):
        origin = ", in the real game" if board.origin == "real" else ""
        solved = ", solved with foresight" if board.foresight else ""
        print(f"{board.goal}, {setting_in_words(board.deck, board.stake)}{origin}{solved}")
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
    address: Cluster = None,
    keys: KeysFolder = None,
) -> None:
    """Write the leaderboard's replays to a folder."""
    leaderboard = _leaderboard(out, redis, address)
    paths = leaderboard.pull(folder, goal, deck, stake)
    print("\n".join(printable(str(path)) for path in paths) or _nothing_in(leaderboard))


@app.command()
def show(
    replay: Choice = None,
    move: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Print the whole position after this move instead.")
    ] = None,
    goal: GoalFilter = None,
    deck: DeckFilter = None,
    stake: StakeFilter = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    address: Cluster = None,
    keys: KeysFolder = None,
) -> None:
    """Print the seed and each move in words, to follow in the real game."""
    from balatro_envs.replays.format import BadRunFile
    from balatro_envs.replays.telling import position_after, tell

    for index, (name, run) in enumerate(chosen_runs(replay, goal, deck, stake, out, redis, address)):
        try:
            lines = tell(run) if move is None else position_after(run.whole(), move).splitlines()
            story = "\n".join(map(printable, lines))
        except BadRunFile:
            raise
        except ValueError as error:
            raise ValueError(f"{name}, {error}") from None
        print(f"\n{story}" if index else story)


@app.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A replays.json.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the replays.")],
) -> None:
    """Turn the replays.json of angelvalentin80/balatro-rl into replay files."""
    from balatro_envs.replays.foreign import read_entries, replay_of
    from balatro_envs.replays.format import write_run

    status = 0
    for number, entry in enumerate(read_entries(file), 1):
        try:
            run = replay_of(entry)
        except ValueError as error:
            print(printable(f"FAIL  entry {number}, seed {entry.seed:.20}: {error}"))
            status = 1
        else:
            write_run(run, path := folder / f"{number:02}-{run.header.seed}.jsonl.gz")
            print(printable(f"ok    {path}"))
    raise typer.Exit(status)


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
) -> None:
    """Play each file in the engine and name the first step that differs."""
    from balatro_envs.replays import verify as verification
    from balatro_envs.replays.format import BadRunFile, find_runs, open_run

    supplied = {} if hand_order is None else {"hand_order": verification.parse_hand_order(hand_order)}
    paths = find_runs(files)
    passed = 0
    unreadable = []
    for path in paths:
        try:
            with open_run(path) as run:
                mismatch = verification.verify(run, **supplied)
        except BadRunFile as error:
            unreadable.append(error)
            if len(paths) > 1:
                print(printable(f"BAD   {error}"))
            continue
        passed += mismatch is None
        print(
            printable(
                f"FAIL  {path}, {mismatch}" if mismatch else f"ok    {path}: {len(run.lines) - 1} moves"
            )
        )
    if len(paths) > 1:
        print(f"{passed} of {len(paths)} files verified")
    if unreadable:
        raise unreadable[0]
    if passed < len(paths):
        raise typer.Exit(1)


def chosen_runs(
    replay: str | None,
    goal: str | None,
    deck: str | None,
    stake: str | None,
    out: Path,
    redis: str | None,
    address: str | None,
) -> "Iterator[tuple[str, AnyRun]]":
    from balatro_envs.replays.format import find_runs, open_run

    if replay is not None and (Path(replay).exists() or not replay.isalnum()):
        for path in find_runs([Path(replay)]):
            with open_run(path) as run:
                yield str(path), run
        return
    leaderboard = _leaderboard(out, redis, address)
    entries = leaderboard.entries(goal, deck, stake)
    chosen = [e for e in entries if (e.place == 1 if replay is None else e.seed == replay.upper())]
    if not chosen:
        missing = f"{replay!r} is neither a file nor a seed in {leaderboard.store.location}"
        raise ValueError(_nothing_in(leaderboard) if replay is None else missing)
    yield from ((entry.file_name, leaderboard.replay(entry)) for entry in chosen)


def _leaderboard(out: Path, redis: str | None, address: str | None) -> "Leaderboard":
    from balatro_cluster.store.leaderboard import Leaderboard

    if address is None:
        return Leaderboard.open(out, redis)
    if typed_redis(redis):
        raise ValueError("--address and --redis each name a leaderboard; give one of them")
    from balatro_cluster.nodes.head_store import HeadStore

    return Leaderboard(HeadStore(head_at(address, None)))


def _nothing_in(leaderboard: "Leaderboard") -> str:
    return printable(
        f"No wins found in {leaderboard.store.location}. `train`, `eval` and `solve` put theirs there."
    )
