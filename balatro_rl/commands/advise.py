"""`advise`: the best moves in the player's own game, from its save."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
        str,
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
    from balatro_cluster.real.saves import newest_save, read_save, watch_saves
    from balatro_engine import Game, InvalidGame, catalogue
    from balatro_policies import coach

    named = profile in (catalogue.ALL_UNLOCKED, catalogue.NEW_PROFILE)
    locked = profile if named else profile.replace(",", " ").split()
    catalogue.make_settings(profile=locked)
    places = _places(file, watch)

    def advise_on(path: Path, data: bytes) -> None:
        try:
            game = Game.from_save(data, locked)
        except InvalidGame as error:
            raise InvalidGame(f"{path}: {error}") from None
        _print_advice(game, as_json)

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
    from balatro_policies import coach

    view, advice = game.view(), coach.advise(game)
    if as_json:
        print(json.dumps({"view": view, **asdict(advice)}), flush=True)
        return
    print(_position_in_words(view))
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


def _position_in_words(view: dict[str, Any]) -> str:
    """Enough to tell whether the save has caught up with the screen."""
    from balatro_engine.catalogue import name_of
    from balatro_envs.replays.words import blind_name, card_in_words, number, stake_name

    def listed(*fields: str) -> str:
        return ", ".join(card_in_words(card) for field in fields for card in view[field]) or "nothing"

    blind, target = blind_name(view), number(view["target"])
    score = f"{blind}, {number(view['chips'])} of {target}"
    left = f"hands {view['hands_left']}, discards {view['discards_left']}"
    situations = {
        "blind_select": f"Next: {blind}, {target} to beat.",
        "selecting_hand": f"{score}; {left}.\nHand: {listed('hand')}.",
        "round_eval": f"{score}; it pays ${view['payout']}.",
        "shop": f"Shop: {listed('shop', 'vouchers', 'packs')}.",
        "pack": f"{name_of(view.get('pack', ''))}: {listed('pack_cards')}. (Other cards? See --profile.)",
        "game_over": f"{score}. The run is over.",
    }
    run = f"{name_of(view['deck'])}, {stake_name(view['stake'])}, ante {view['ante']}, ${view['money']}"
    return f"{run}.\n{situations[view['phase']]}"
