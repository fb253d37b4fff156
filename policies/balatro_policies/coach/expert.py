"""All that the coach asks of the `trained` agent: its chance to win, and the moves that it likes."""

import math
import threading
from functools import cache
from typing import Any

from balatro_engine import Action, Game
from balatro_policies.agent import Agent, notes_of
from balatro_policies.loading import load

Move = dict[str, Any]

# From the network's value to log-odds. benchmarks/calibrate_coach.py fits them, for one set of weights.
_SLOPE, _INTERCEPT = 5.88, -2.53
_ONE_AT_A_TIME = threading.Lock()


def win_chance_between_rounds(game: Game) -> float:
    """In a shop, in a pack or at the choice of a blind. It depends on the view alone."""
    _, notes = _ask("trained", game)
    log_odds: float = _SLOPE * notes["value"] + _INTERCEPT
    return 0.5 + 0.5 * math.tanh(log_odds / 2)  # The logistic function, in a form that cannot overflow.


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
