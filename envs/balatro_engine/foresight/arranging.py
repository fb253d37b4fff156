"""Makes a play with the cards and the jokers in their best order for it."""

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.actions import HAND, JOKERS, MOVE, NO_AREA, PLAY, Action
from balatro_engine.core.cards import Card
from balatro_engine.core.row import Row
from balatro_engine.foresight.guide import scratch_copy
from balatro_engine.foresight.line import Line
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_engine.lookahead.frozen.tools.ordering import hand_order, in_order, is_unchanged, joker_orders


def play_arranged(line: Line, played: i64) -> None:
    played = _arrange_hand(line, played)
    _arrange_jokers(line, played)
    line.make(Action(PLAY, NO_AREA, 0, played))


def _arrange_hand(line: Line, played: i64) -> i64:
    """Returns where the played cards then stand."""
    hand, order = line.state.hand, hand_order(line.state)
    if is_unchanged(order):
        return played
    moved: i64 = 0
    for place in range(len(order)):
        moved |= (played >> order[place] & 1) << place
    previewer = Previewer(scratch_copy(line.state))
    if previewer.score(vec[Card]([hand[position] for position in order]), moved) <= previewer.score(
        hand, played
    ):
        return played
    line.make(Action(MOVE, HAND, order=tuple(order)))
    return moved


def _arrange_jokers(line: Line, played: i64) -> None:
    orders = joker_orders(line.state.jokers)
    if len(orders) == 1 and is_unchanged(orders[0]):
        return
    state = scratch_copy(line.state)
    jokers = state.jokers
    best: Action | None = None
    best_points = Previewer(state).score(state.hand, played)
    for order in orders:
        state.jokers = in_order(jokers, order)
        state.row = Row(state.jokers)
        points = Previewer(state).score(state.hand, played)
        if points > best_points:
            best, best_points = Action(MOVE, JOKERS, order=tuple(order)), points
    if best is not None:
        line.make(best)
