"""`replays`: the leaderboard and replay files."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Annotated

import typer

from balatro_cluster.nodes.finding import head_at
from balatro_cluster.nodes.head_store import HeadStore
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_envs.replays import verify as verification
from balatro_envs.replays.foreign import read_entries, replay_of
from balatro_envs.replays.format import AnyRun, BadRunFile, find_runs, open_run, write_run
from balatro_envs.replays.telling import position_after, tell
from balatro_envs.replays.words import number, setting_in_words
from balatro_rl.commands.game import play_replay
from balatro_rl.commands.options import (
    DEFAULT_OUT,
    ClusterAddress,
    Json,
    KeysFolder,
    Out,
    Redis,
    typed_redis,
)
from balatro_rl.terminal import print_table, printable, say
from balatro_rl.web.pages import export_pages

app = typer.Typer()

GoalFilter = Annotated[str | None, typer.Option("--goal", metavar="GOAL", help="Only this goal's boards.")]
DeckFilter = Annotated[str | None, typer.Option("--deck", metavar="DECK", help="Only this deck's boards.")]
StakeFilter = Annotated[
    str | None, typer.Option("--stake", metavar="STAKE", help="Only this stake's boards.")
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
    address: ClusterAddress = None,
    keys: KeysFolder = None,
    as_json: Json = False,
) -> None:
    """List the five best wins of each goal, deck and stake."""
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
    address: ClusterAddress = None,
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
    address: ClusterAddress = None,
    keys: KeysFolder = None,
) -> None:
    """Print the seed and each move in words, to follow in the real game."""
    store = partial(_leaderboard, out, redis, address)
    for index, (name, run) in enumerate(_chosen_runs(replay, store, goal, deck, stake)):
        try:
            lines = tell(run) if move is None else position_after(run.whole(), move).splitlines()
            story = "\n".join(map(printable, lines))
        except BadRunFile:
            raise
        except ValueError as error:
            raise ValueError(f"{name}, {error}") from None
        print(f"\n{story}" if index else story)


@app.command()
def export(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE|SEED]...",
            help="Run files, folders of them, or seeds on the leaderboard. Default: each board's best. "
            "--parquet also takes a run's stored games.",
        ),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="OUT", help="The page to write, or a folder for several.")
    ] = None,
    parquet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The table to write, with a row for each move.")
    ] = None,
    goal: GoalFilter = None,
    deck: DeckFilter = None,
    stake: StakeFilter = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    address: ClusterAddress = None,
    keys: KeysFolder = None,
) -> None:
    """Write a replay as a web page that works offline, or many games as one table."""
    if (html is None) == (parquet is None):
        raise ValueError("give either --html, for pages, or --parquet, for a table")
    paths = [Path(each) for each in files or () if parquet is not None and Path(each).exists()]
    others = [each for each in files if Path(each) not in paths] if files else [None]
    store = partial(_leaderboard, out, redis, address)
    chosen = chain.from_iterable(_chosen_runs(each, store, goal, deck, stake) for each in others)
    runs = ((name, run.whole()) for name, run in chosen)
    if parquet is not None:
        from balatro_policies.move_table import games_in, write_moves

        games, moves = write_moves(chain(runs, games_in(paths)), parquet)
        say(f"{parquet}: {moves:,} moves of {games:,} games")
    elif html is not None:
        for path in export_pages(runs, html):
            say(path)


@app.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A replays.json.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the replays.")],
) -> None:
    """Turn the replays.json of angelvalentin80/balatro-rl into replay files."""
    status = 0
    for place, entry in enumerate(read_entries(file), 1):
        try:
            run = replay_of(entry)
        except ValueError as error:
            say(f"FAIL  entry {place}, seed {entry.seed:.20}: {error}")
            status = 1
        else:
            write_run(run, path := folder / f"{place:02}-{run.header.seed}.jsonl.gz")
            say(f"ok    {path}")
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
                say(f"BAD   {error}")
            continue
        passed += mismatch is None
        say(f"FAIL  {path}, {mismatch}" if mismatch else f"ok    {path}: {len(run.lines) - 1} moves")
    if len(paths) > 1:
        print(f"{passed} of {len(paths)} files verified")
    if unreadable:
        raise unreadable[0]
    if passed < len(paths):
        raise typer.Exit(1)


app.command("play")(play_replay)


def _chosen_runs(
    replay: str | None,
    store: Callable[[], Leaderboard],
    goal: str | None,
    deck: str | None,
    stake: str | None,
) -> Iterator[tuple[str, AnyRun]]:
    if replay is not None and (Path(replay).exists() or not replay.isalnum()):
        for path in find_runs([Path(replay)]):
            with open_run(path) as run:
                yield str(path), run
        return
    leaderboard = store()
    entries = leaderboard.entries(goal, deck, stake)
    chosen = [e for e in entries if (e.place == 1 if replay is None else e.seed == replay.upper())]
    if not chosen:
        missing = f"{replay!r} is neither a file nor a seed in {leaderboard.store.location}"
        raise ValueError(_nothing_in(leaderboard) if replay is None else missing)
    yield from ((entry.file_name, leaderboard.replay(entry)) for entry in chosen)


def _leaderboard(out: Path, redis: str | None, address: str | None) -> Leaderboard:
    if address is None:
        return Leaderboard.open(out, redis)
    if typed_redis(redis):
        raise ValueError("--address and --redis each name a leaderboard; give one of them")
    return Leaderboard(HeadStore(head_at(address)))


def _nothing_in(leaderboard: Leaderboard) -> str:
    location = printable(leaderboard.store.location)
    return f"No wins found in {location}. `train`, `eval` and `solve` put theirs there."
