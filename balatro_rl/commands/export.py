"""`replays export`: replays as web pages, or games as a table."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from balatro_rl.commands.options import DEFAULT_OUT, KeysFolder, Out, Redis
from balatro_rl.commands.replays import Cluster, DeckFilter, GoalFilter, StakeFilter, chosen_runs
from balatro_rl.terminal import printable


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
        Path | None, typer.Option("--html", metavar="OUT", help="The page to write, or a folder for several.")
    ] = None,
    parquet: Annotated[
        Path | None,
        typer.Option("--parquet", metavar="FILE", help="The table to write, with a row for each move."),
    ] = None,
    goal: GoalFilter = None,
    deck: DeckFilter = None,
    stake: StakeFilter = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    address: Cluster = None,
    keys: KeysFolder = None,
) -> None:
    """Write a replay as a web page that works offline, or many games as one table."""
    if (html is None) == (parquet is None):
        raise ValueError("give either --html, for pages, or --parquet, for a table")
    paths = [Path(each) for each in files or () if parquet is not None and Path(each).exists()]
    others = [each for each in files if Path(each) not in paths] if files else [None]
    runs = (
        (name, run.whole())
        for each in others
        for name, run in chosen_runs(each, goal, deck, stake, out, redis, address)
    )
    if parquet is not None:
        from balatro_policies.move_table import games_in, write_moves

        games, moves = write_moves(chain(runs, games_in(paths)), parquet)
        print(printable(f"{parquet}: {moves:,} moves of {games:,} games"))
    elif html is not None:
        from balatro_rl.web.pages import export_pages

        for path in export_pages(runs, html):
            print(printable(str(path)))
