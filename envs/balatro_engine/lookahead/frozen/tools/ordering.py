"""The best order for the jokers, and for the cards in hand."""

from typing import Final

from librt.vecs import append, vec
from mypy_extensions import i64

from balatro_engine.actions import JOKERS, MOVE, Action
from balatro_engine.content.blinds import Psychic
from balatro_engine.content.jokers_cards import HangingChad, Photograph
from balatro_engine.content.jokers_counting import Counting
from balatro_engine.content.jokers_growing import Dagger
from balatro_engine.core.cards import GLASS, HOLO, LUCKY, MAX_PLAYED, MULT, POLYCHROME, Card, count_bits
from balatro_engine.core.items import Joker
from balatro_engine.core.row import Row
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.fair import rising_order
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_engine.lookahead.frozen.tools.samples import Samples
from balatro_engine.lookahead.frozen.tools.shapes import Shapes
from balatro_engine.rules.table import is_face

# Trying everything takes the cube of the row's length. No released env shows a longer row than this.
LARGE_ROW: Final = 32
_ORDERS_OF_A_LARGE_ROW: Final = 2


def is_copier(joker: Joker) -> bool:
    return joker.rules.copies(1) != 1


def _lateness(joker: Joker) -> i64:
    """Whatever adds mult goes before whatever multiplies it. A Dagger at the end has nobody to kill."""
    rules = joker.rules
    if isinstance(rules, Dagger):
        return 9
    multiplies = (
        rules.xmult != 1.0 or rules.stores_xmult or (rules.step > 0.0 and isinstance(rules, Counting))
    )
    return (4 if multiplies else 0) + (
        2 if joker.edition == POLYCHROME else 0 if joker.edition == HOLO else 1
    )


def joker_orders(jokers: vec[Joker]) -> list[vec[i64]]:
    """The orders worth trying: one, or with copiers one for each joker that they could copy."""
    keys = vec[i64](capacity=len(jokers))
    copiers = vec[i64]()
    slot: i64 = 0
    for joker in jokers:
        keys = append(keys, _lateness(joker) * 1024 + joker.kind.index)
        if is_copier(joker):
            copiers = append(copiers, slot)
        slot += 1
    plain = rising_order(keys)
    orders: list[vec[i64]] = []
    if len(copiers):
        for model in plain:
            rules = jokers[model].rules
            if rules.copyable and (rules.copied_hooks or rules.held_repeats) and not jokers[model].debuff:
                orders.append(_order_copying(jokers, keys, copiers, model))
    if len(jokers) > LARGE_ROW:
        del orders[:-_ORDERS_OF_A_LARGE_ROW]  # The last ones copy jokers that multiply.
    return orders or [plain]


def _order_copying(jokers: vec[Joker], keys: vec[i64], copiers: vec[i64], model: i64) -> vec[i64]:
    placed = vec[i64]([2 * key for key in keys])
    for copier in copiers:
        if jokers[copier].rules.copies(1) == 0:
            placed[model] = -2
    for copier in copiers:
        if jokers[copier].rules.copies(1) == 0:
            placed[copier] = 2 * keys[model]
        else:
            placed[copier] = placed[model] - 1
    return rising_order(placed)


def in_order(jokers: vec[Joker], order: vec[i64]) -> vec[Joker]:
    row = vec[Joker](capacity=len(order))
    for slot in order:
        row = append(row, jokers[slot])
    return row


def arrange(trial: State, samples: Samples, goal: i64) -> None:
    """Puts the jokers in the order that scores most in sample rounds."""
    jokers = trial.jokers
    orders = joker_orders(jokers)
    best, best_score = orders[0], -1.0
    if len(orders) > 1:
        for order in orders:
            trial.jokers = in_order(jokers, order)
            trial.row = Row(trial.jokers)
            points = samples.glance(trial, goal, samples.discards)
            if points > best_score:
                best, best_score = order, points
    elif is_unchanged(best):
        return
    trial.jokers = in_order(jokers, best)
    trial.row = Row(trial.jokers)


def is_unchanged(order: vec[i64]) -> bool:
    place: i64 = 0
    for position in order:
        if position != place:
            return False
        place += 1
    return True


def hand_order(state: State) -> vec[i64]:
    """Cards that add mult before those that multiply it; with Hanging Chad, the strongest first."""
    chad = photograph = False
    for joker in state.jokers:
        chad = chad or isinstance(joker.rules, HangingChad)
        photograph = photograph or isinstance(joker.rules, Photograph)
    keys = vec[i64](capacity=len(state.hand))
    for card in state.hand:
        key: i64 = 0
        if not card.debuff:
            multiplies = card.enhancement == GLASS or card.edition == POLYCHROME
            adds = card.enhancement == MULT or card.enhancement == LUCKY or card.edition == HOLO
            if chad:
                key -= 4 if photograph and is_face(state, card) else 0
                key -= 3 if multiplies else 2 if adds else 1 if card.chips > 20.0 or card.edition else 0
            else:
                key = 1 if multiplies else 0
        keys = append(keys, key)
    return rising_order(keys)


def as_dealt(mask: i64, order: vec[i64]) -> i64:
    """The positions that these cards had before the hand was put in `order`."""
    dealt: i64 = 0
    for position in order:
        dealt |= (mask & 1) << position
        mask >>= 1
    return dealt


def order_jokers(state: State) -> list[Action]:
    """Puts the jokers in the best order for this hand. Returns the move for that, if it gains anything."""
    jokers, row = state.jokers, state.row
    for joker in jokers:
        if joker.face_down:
            return []
    orders = joker_orders(jokers)
    if len(orders) == 1 and is_unchanged(orders[0]):
        return []
    best, best_total = orders[0], _spread_score(state) * 1.0001
    improves = False
    for order in orders:
        state.jokers = in_order(jokers, order)
        state.row = Row(state.jokers)
        total = _spread_score(state)
        if total > best_total:
            best, best_total, improves = order, total, True
    if not improves:
        state.jokers, state.row = jokers, row
        return []
    state.jokers = in_order(jokers, best)
    state.row = Row(state.jokers)
    return [Action(MOVE, JOKERS, order=tuple(best))]


def _spread_score(state: State) -> float:
    """The summed score of the plays that the hand makes."""
    size: i64 = len(state.deck) + 1
    liking = vec[float]([0.0] * size)
    for card in state.hand:
        liking[card.id] = card.chips + 1e-3 * float(card.id)
    shapes = Shapes(state.row.bent, liking, liking, vec[Card]())
    shapes.read(state.hand)
    previewer = Previewer(state)
    total = 0.0
    for index in range(shapes.made.count):
        played = shapes.made.masks[index]
        if isinstance(state.active_boss, Psychic):
            played |= shapes.junk(shapes.everything & ~played, MAX_PLAYED - count_bits(played))
        total += previewer.score(state.hand, played)
    return total
