"""`advise`: the best moves in the player's own game, from its save."""

import json
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from balatro_cluster.evaluation.runners import agent_at
from balatro_cluster.real.saves import game_data_folders, load_save, newest_save, read_save, watch_saves
from balatro_engine import Game, catalogue
from balatro_envs.text import position_in_words
from balatro_policies.agent import Agent
from balatro_rl.commands.options import DEFAULT_OUT, Json, Out
from balatro_rl.terminal import note, print_table

if TYPE_CHECKING:
    from balatro_policies.coach import Advice

CoachingAgent = Annotated[
    str, typer.Option("--agent", metavar="AGENT", help="`trained`, a run of self-play, or NAME+search.")
]

_WHY_WIDTH = 80
_RANKINGS = {
    "win_chance": "the chance to win",
    "clear_chance": "the chance to beat the blind",
    "furthest_ante": "the ante that the run is expected to reach",
    "worth": "the agent's own score (worth)",
}


def advise(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A save.jkr or its folder. Default: the newest.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Advise again whenever the game saves.")] = False,
    profile: Annotated[
        str | None,
        typer.Option(
            "--profile",
            metavar="PROFILE",
            help="What you have yet to unlock, which decides an open pack's cards: all_unlocked, new, or "
            "the locked items' keys with commas. Default: read from the meta.jkr beside the save.",
        ),
    ] = None,
    agent: CoachingAgent = "trained",
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    from balatro_policies.coach import coaching_agent

    locked, places, coach = _locked(profile), _places(file, watch), coaching_agent(agent_at(agent, out, None))

    def advise_on(path: Path, data: bytes) -> None:
        _print_advice(load_save(path, data, locked), coach, as_json)

    if not watch:
        path = newest_save(places)
        if path is None:
            raise ValueError(f"no run is saved in {', '.join(map(str, places))}; start one, or name a save")
        if path != file:
            note(f"Reading {path}")
        advise_on(path, read_save(path))
        return
    note(f"Watching {', '.join(map(str, places))}. Ctrl-C stops.")
    for path, data in watch_saves(places):
        try:
            advise_on(path, data)
        except ValueError as error:
            note(f"{error}. Waiting for the next save.")


def _locked(profile: str | None) -> str | list[str] | None:
    if profile is None or profile in (catalogue.ALL_UNLOCKED, catalogue.NEW_PROFILE):
        return profile
    keys = profile.replace(",", " ").split()
    catalogue.make_settings(profile=keys)  # An unknown key is refused before any save is read.
    return keys


def _places(file: Path | None, watch: bool) -> list[Path]:
    if file is not None:
        (file.parent if watch else file).stat()  # Between runs there is no save to watch yet.
        return [file]
    if folders := game_data_folders():
        return folders
    raise ValueError(
        "found no Balatro folder in %APPDATA%, in ~/Library/Application Support or under Proton; "
        "give the path of your save.jkr"
    )


def _print_advice(game: Game, agent: Agent, as_json: bool) -> None:
    from balatro_policies import coach

    view, advice = game.view(), coach.advise(game, agent)
    if as_json:
        print(json.dumps({"view": view, **asdict(advice)}), flush=True)
        return
    print(position_in_words(view))
    if game.phase == "pack":
        print("Other cards in the pack? See --profile.")
    if game.won:
        print("This run is won." if game.over else "This run is won, so these moves are for endless mode.")
    if advice.options:
        _print_options(advice, game.won)
    print(flush=True)


def _print_options(advice: "Advice", won: bool) -> None:
    options = advice.options
    columns = {
        "win": ["" if won else chance_in_words(option.win_chance) for option in options],
        "beat blind": [chance_in_words(option.clear_chance) for option in options],
        "ante": [
            f"{option.furthest_ante:.2f}"
            if option.furthest_ante and advice.ranked_by == "furthest_ante"
            else ""
            for option in options
        ],
        "worth": [f"{option.worth:+.2f}" if len(options) > 1 else "" for option in options],
    }
    shown = {heading: cells for heading, cells in columns.items() if any(cells)}
    rows: list[list[str]] = []
    for place, option in enumerate(options):
        move = option.words + ("  (too close to call)" if option.too_close_to_call else "")
        rows.append([*(cells[place] for cells in shown.values()), move])
        rows += ([*[""] * len(shown), f"  {line}"] for line in textwrap.wrap(option.why, _WHY_WIDTH))
    print()
    print_table([*shown, "move"], rows, left=("move",))
    if advice.win_chance is None:
        print("No chance to win is given, since this position is unlike those that the network learned from.")
    if len(options) > 1:
        print(f"Ranked by {_RANKINGS[advice.ranked_by]}.")


def chance_in_words(chance: float | None) -> str:
    """A chance that is nearly sure is not rounded up to 100%."""
    return "" if chance is None else f"{chance:.1%}" if 0.99 < chance < 1 else f"{chance:.0%}"
