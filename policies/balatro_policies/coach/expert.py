"""All that the coach asks of the `trained` agent: its chance to win, and the moves that it likes."""

import threading
from functools import cache
from typing import Any

from balatro_engine import Action, Game
from balatro_policies.agent import Agent, notes_of
from balatro_policies.loading import load

Move = dict[str, Any]

_ONE_AT_A_TIME = threading.Lock()


def win_chance_between_rounds(game: Game) -> float:
    """In a shop, in a pack or at the choice of a blind. It depends on the view alone."""
    _, notes = _ask("trained", game)
    return float(notes["value"])


def leading_options(game: Game) -> list[list[Move]]:
    """The agent's own choice, then its nearest rivals. Each is a move, after any reordering or sale."""
    move, notes = _ask("trained", game)
    return [option["moves"] for option in notes.get("options", [{"moves": [move.to_dict()]}])]


def _ask(name: str, game: Game) -> tuple[Action, dict[str, Any]]:
    with _ONE_AT_A_TIME:
        agent = _agent(name)
        agent.reset(0)
        return agent.act(game), notes_of(agent)


@cache
def _agent(name: str) -> Agent:
    return load(name)
