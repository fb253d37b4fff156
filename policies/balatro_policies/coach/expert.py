"""The agent that coaches, and all that the coach asks of its search."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

import numpy as np

from balatro_engine import Game
from balatro_engine.game import state_of
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_policies.afterstate_policy import AfterstatePolicy
from balatro_policies.agent import LEADING_OPTIONS, Agent
from balatro_policies.loading import load
from balatro_policies.search import Context, SearchResult, forced_moves, search

DEFAULT_AGENT = "trained"
AgentOrName = Agent | str | PathLike[str]
SURE = 0.99  # From this chance on, a win tells options apart no more.
LEAST_WORTH = 0.05  # The agent's own scores are good to about this.
_CLEARLY_BEHIND = 3 * LEAST_WORTH

# Training games hardly ever hold more, and beyond these a network's figures drift far from the truth.
MOST_JOKERS, MOST_CONSUMABLES = 12, 6

# Of CPU time. Thought is limited by counting, so that every machine gives the same figures, and these only
# end the wait where a single position takes far longer than usual.
_MOST_SECONDS, _MOST_SECONDS_IF_UNFAMILIAR = 30.0, 2.0

_ONE_AT_A_TIME = threading.Lock()  # Features keep buffers, and torch's thread count is the whole process's.


def coaching_agent(agent: AgentOrName) -> AfterstatePolicy:
    """It takes whatever `load` does, or a loaded agent."""
    loaded = load(agent) if isinstance(agent, str | PathLike) else agent
    if not isinstance(loaded, AfterstatePolicy):
        raise ValueError(
            f"{loaded.name} cannot coach, since it has no network that values afterstates; "
            f"name {DEFAULT_AGENT} or a run of self-play, with or without +search"
        )
    return loaded


def is_familiar(game: Game) -> bool:
    """Whether a network's estimates can be trusted there."""
    state = state_of(game)
    return len(state.jokers) <= MOST_JOKERS and len(state.consumables) <= MOST_CONSUMABLES


def most_seconds(game: Game) -> float:
    return _MOST_SECONDS if is_familiar(game) else _MOST_SECONDS_IF_UNFAMILIAR


def searched(
    agent: AfterstatePolicy, games: Sequence[Game], contexts: Sequence[Context], simulations: int = 0
) -> SearchResult:
    with _ONE_AT_A_TIME:
        return search(agent.evaluator, games, contexts, simulations, seconds=_MOST_SECONDS)


def predicts_antes(agent: AfterstatePolicy) -> bool:
    """It is asked about a new game, since a position in a round may have nothing for it to value."""
    values = searched(agent, [Game("A")], [Context(agent.evaluator, 0, 0)]).values
    return bool(np.isfinite(values.furthest_ante).all())


@dataclass(frozen=True)
class Shortlist:
    """The agent's own choice, its nearest rivals, and the best move that is clearly behind, or the worst."""

    candidates: list[Candidate]
    worths: list[float]  # The agent's score of each, against its choice.


def shortlist(agent: AfterstatePolicy, game: Game, effort: int, simulations: int) -> Shortlist:
    if forced := forced_moves(game):
        return Shortlist([Candidate(forced[0])], [0.0])
    context = Context(agent.evaluator, effort, 0)
    result = searched(agent, [game], [context], simulations if is_familiar(game) else 0)
    (decision,), antes = result.decisions, result.values.furthest_ante
    scores = decision.final_scores()
    order = [decision.choice, *(-scores).argsort(kind="stable").tolist()]
    if decision.rows is not None and np.isfinite(antes).all():
        win = result.values.win[decision.choice] + result.values.visit_gain[decision.choice]
        if game.won or agent.evaluator.calibration.chances(win) >= SURE:
            order.insert(1, int(antes.argmax()))  # An agent that plays to win may pass this one over.
    distinct: dict[object, int] = {}
    for at in order:  # Copies of one card make one option.
        each = decision.candidates[at]
        alike = each.item, each.sold, each.move().code, each.move().mask, round(float(decision.scores[at]), 4)
        distinct.setdefault(at if each.item is None else alike, at)
    leading = list(distinct.values())[:LEADING_OPTIONS]
    behind = [at for at in distinct.values() if scores[at] <= scores[decision.choice] - _CLEARLY_BEHIND]
    contrast = behind[0] if behind else list(distinct.values())[-1]
    if contrast not in leading:  # Else near twins would hide that the choice matters.
        leading[-1] = contrast
    worths = (scores[leading] - scores[decision.choice]).tolist()
    return Shortlist([decision.candidates[at] for at in leading], worths)
