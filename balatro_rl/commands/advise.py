"""`advise`: the best moves in the player's own game, from its save."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from balatro_rl.commands.options import Json
from balatro_rl.terminal import print_table, printable

if TYPE_CHECKING:
    from balatro_engine import Game
    from balatro_policies.coach import Advice


def advise(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]", help="A save.jkr, or a folder with one. Default: the game's newest."
        ),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Advise again whenever the game saves.")] = False,
    profile: Annotated[
        str | None,
        typer.Option(
            "--profile",
            metavar="PROFILE",
            help="What you have yet to unlock, which decides an open pack's cards: all_unlocked, new, or "
            "the locked items' keys with commas.",
        ),
    ] = "all_unlocked",
    as_json: Json = False,
) -> None:
    """Read the real game's save, and print the best moves with the chance to win after each."""
    from balatro_cluster.real.saves import load_save, newest_save, read_save, watch_saves
    from balatro_engine import Game
    from balatro_policies import coach

    locked, places = _locked(profile), _places(file, watch)

    def advise_on(path: Path, data: bytes) -> None:
        _print_advice(load_save(path, data, locked), as_json)

    if not watch:
        path = newest_save(places)
        if path is None:
            raise ValueError(f"no run is saved in {', '.join(map(str, places))}; start one, or name a save")
        if path != file:
            _note(f"Reading {path}")
        advise_on(path, read_save(path))
        return
    coach.advise(Game("WARM"))  # It loads the network, so that the first advice is as quick as the rest.
    _note(f"Watching {', '.join(map(str, places))}. Ctrl-C stops.")
    for path, data in watch_saves(places):
        try:
            advise_on(path, data)
        except ValueError as error:
            _note(f"{error}. Waiting for the next save.")


def _locked(profile: str | None) -> str | list[str] | None:
    from balatro_engine import catalogue

    if profile is None or profile in (catalogue.ALL_UNLOCKED, catalogue.NEW_PROFILE):
        return profile
    keys = profile.replace(",", " ").split()
    catalogue.make_settings(profile=keys)  # An unknown key is refused before any save is read.
    return keys


def _places(file: Path | None, watch: bool) -> list[Path]:
    from balatro_cluster.real.saves import game_data_folders

    if file is not None:
        (file.parent if watch else file).stat()  # Between runs there is no save to watch yet.
        return [file]
    if folders := game_data_folders():
        return folders
    raise ValueError(
        "found no Balatro folder in %APPDATA%, in ~/Library/Application Support or under Proton; "
        "give the path of your save.jkr"
    )


def _note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _print_advice(game: "Game", as_json: bool) -> None:
    from balatro_envs.text import position_in_words
    from balatro_policies import coach

    view, advice = game.view(), coach.advise(game)
    if as_json:
        print(json.dumps({"view": view, **asdict(advice)}), flush=True)
        return
    print(position_in_words(view))
    if game.phase == "pack":
        print("Other cards in the pack? See --profile.")
    if game.won:
        print("This run is won." if game.over else "This run is won, so these moves are for endless mode.")
    if advice.options:
        _print_options(advice)
    print(flush=True)


def _print_options(advice: "Advice") -> None:
    heading = ["win", "beat blind", "move"]
    rows = [
        [f"{o.win_chance:.0%}", "" if o.clear_chance is None else f"{o.clear_chance:.0%}", o.words]
        for o in advice.options
    ]
    if not any(row[1] for row in rows):
        for row in (heading, *rows):
            del row[1]
    print_table(heading, rows, left=("move",))
