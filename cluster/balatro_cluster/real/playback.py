"""Plays a run file's moves in a real game."""

from collections.abc import Iterator
from typing import Any

from balatro_cluster.real.client import RealGame
from balatro_engine import Action, IllegalAction
from balatro_envs.replays.format import Run
from balatro_envs.replays.verify import game_of
from balatro_envs.replays.words import move_in_words

_NUMBERS = ("phase", "ante", "round", "money")
_ROWS = ("hand", "jokers", "consumables", "shop", "pack_cards")


class WentAstray(Exception):
    """The real game has stopped following the file."""


def play_back(run: Run, game: RealGame) -> Iterator[str]:
    """Yields each move in words, once it is made."""
    for number, step in enumerate(run.steps):
        place = f"line {run.line_of(number)} (move {number})"
        if step.action is None:
            game.start(game_of(run).config())
        else:
            before = game.state
            try:
                game.step(Action.from_dict(step.action))
            except IllegalAction as error:
                raise WentAstray(f"{place}: the real game refuses the move: {error}") from None
            yield f"{number:>4}. {move_in_words(Action.from_dict(step.action).to_dict(), before)}"
        trusted = {field: value for field, value in step.after.items() if field not in step.resync}
        if difference := next(_visible_differences(trusted, game.state), None):
            raise WentAstray(f"{place}: {difference}")


def _visible_differences(recorded: dict[str, Any], seen: dict[str, Any]) -> Iterator[str]:
    for field in (*_NUMBERS, "chips") if seen["phase"] == "selecting_hand" else _NUMBERS:
        if recorded.get(field, seen[field]) != seen[field]:
            yield f"{field} is {recorded[field]} in the file but {seen[field]} in the real game"
    for row in _ROWS if seen["phase"] != "game_over" else ():
        filed = [card.get("key") for card in recorded.get(row, seen[row])]
        shown = [card.get("key") for card in seen[row]]
        # A face-down card or a Stone has no key.
        if len(filed) != len(shown) or any(a and b and a != b for a, b in zip(filed, shown, strict=True)):
            yield f"{row} is {filed} in the file but {shown} in the real game"
