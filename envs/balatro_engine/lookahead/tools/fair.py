"""The copy of a state that look-ahead works on. It is the only way in, and keeps only what a player sees."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import DIAMONDS, STONE, Card, position_of
from balatro_engine.core.items import CardOffer, Item, Joker
from balatro_engine.core.rng import fresh_streams
from balatro_engine.core.row import Row
from balatro_engine.core.state import NO_CARD, State
from balatro_engine.lookahead.tools.dice import Dice
from balatro_engine.lookahead.tools.routine import sample_order

_UNSEEN: Final = 0
_SPENT: Final = 1
_IN_HAND: Final = 2  # Plus the position.
_ZONES: Final = 64


def blank_card(id: i64) -> Card:
    """Stands for a face-down card: it makes no hand and scores nothing."""
    return Card(id, 2, DIAMONDS, DIAMONDS, STONE, 0, 0, 0, True, True)


def _as_seen(card: Card, id: i64) -> Card:
    rank, suit = card.rank, card.suit
    if card.enhancement == STONE:
        rank, suit = 2, DIAMONDS
    return Card(id, rank, suit, suit, card.enhancement, card.edition, card.seal, card.bonus_chips)


def _place_by_id(deck: vec[Card], id: i64) -> i64:
    """Ids rise from 0, so a card stands at its id, less one for each gap before it."""
    place = max(0, min(id, i64(len(deck)) - 1))
    while place > 0 and deck[place].id > id:
        place -= 1
    return place


def _seen_keys(state: State) -> vec[i64]:
    """For each card of the deck: its appearance, then The Pillar's mark, then where it is."""
    deck = state.deck
    keys = vec[i64](capacity=len(deck))
    for card in deck:
        keys = append(keys, card.appearance() * 2 * _ZONES + _SPENT)
    for id in state.played_ids:
        place = _place_by_id(deck, id)
        if len(deck) and deck[place].id == id:
            keys[place] |= _ZONES
    for index in range(state.pile_size):
        keys[_place_by_id(deck, state.pile[index].id)] += _UNSEEN - _SPENT
    position: i64 = 0
    for card in state.hand:
        keys[_place_by_id(deck, card.id)] += (_UNSEEN if card.face_down else _IN_HAND + position) - _SPENT
        position += 1
    return keys


def rising_order(keys: vec[i64]) -> vec[i64]:
    """The positions of `keys` from the lowest key up; equal keys keep their order."""
    order = vec[i64](capacity=len(keys))
    end: i64 = 0
    for key in keys:
        order = append(order, end)
        place = end
        while place > 0 and keys[order[place - 1]] > key:
            order[place] = order[place - 1]
            place -= 1
        order[place] = end
        end += 1
    return order


@final
@mypyc_attr(acyclic=True)
class LastDeck:
    """The latest fair copy's cards and their order. A deck seldom changes, so they save the next one work."""

    def __init__(self) -> None:
        self.cards = vec[Card]()
        self.order = vec[i64]()

    def sorted_order(self, keys: vec[i64]) -> vec[i64]:
        last = self.order
        if len(last) != len(keys):
            self.order = rising_order(keys)
        else:
            nearly_sorted = vec[i64]([keys[place] for place in last])
            self.order = vec[i64]([last[place] for place in rising_order(nearly_sorted)])
        return self.order

    def seen(self, card: Card, id: i64) -> Card:
        if id < len(self.cards) and self.cards[id].appearance() == card.appearance():
            return self.cards[id]
        return _as_seen(card, id)


def _copy_cards(state: State, twin: State, last: LastDeck) -> None:
    keys = _seen_keys(state)
    blank = blank_card(len(keys))
    deck = vec[Card](capacity=len(keys))
    unseen = vec[Card](capacity=len(keys))
    hand = vec[Card]([blank for _ in state.hand])
    marks = vec[i64]()
    id: i64 = 0
    for place in last.sorted_order(keys):
        card = last.seen(state.deck[place], id)
        deck = append(deck, card)
        zone = keys[place] & (_ZONES - 1)
        if zone == _UNSEEN:
            unseen = append(unseen, card)
        elif zone >= _IN_HAND:
            hand[zone - _IN_HAND] = card.flagged(state.hand[zone - _IN_HAND].debuff, False)
        if keys[place] & _ZONES:
            marks = append(marks, id)
        id += 1
    forced = position_of(state.hand, state.forced_id)
    twin.deck, twin.pile, twin.hand, twin.played_ids = deck, unseen, hand, marks
    twin.forced_id = NO_CARD if forced < 0 else hand[forced].id
    twin.next_id = id + 1
    last.cards = deck


def _joker_looks(joker: Joker) -> tuple[int, int, float, int, int, int, bool, bool, bool]:
    return (
        joker.kind.index, joker.edition, joker.value, joker.count, joker.extra_sell, joker.rounds_left,
        joker.eternal, joker.rental, joker.debuff,
    )  # fmt: skip


def _copy_jokers(twin: State) -> None:
    flipped = [joker for joker in twin.jokers if joker.face_down]
    if flipped:
        flipped.sort(key=_joker_looks)
        twin.jokers = vec[Joker]([flipped.pop() if joker.face_down else joker for joker in twin.jokers])
        twin.row = Row(twin.jokers)
    for joker in twin.jokers:
        joker.id = twin.new_id()


def _seen_offers(twin: State, items: vec[Item]) -> vec[Item]:
    seen = vec[Item](capacity=len(items))
    for item in items:
        copy = CardOffer(_as_seen(item.card, twin.new_id())) if isinstance(item, CardOffer) else item.copy()
        copy.id, copy.free = twin.new_id(), item.free
        seen = append(seen, copy)
    return seen


def fair_copy(state: State, last: LastDeck | None = None) -> State:
    """Cards are renumbered from 0 in order of appearance, and `pile` holds all the unseen ones in that order.

    Round targets are kept, since only a joker on show reads its own.
    """
    twin = state.clone_with(fresh_streams("FAIR"))
    _copy_cards(state, twin, last or LastDeck())
    _copy_jokers(twin)
    twin.consumables = _seen_offers(twin, state.consumables)
    twin.shop = _seen_offers(twin, state.shop)
    twin.pack_cards = _seen_offers(twin, state.pack_cards)
    if not twin.voucher_seen:
        twin.voucher = None
    return twin


def trial_copy(fair: State) -> State:
    """A copy to try something on. Trials draw no luck that matters, so they share their streams."""
    return fair.clone_with(fair.streams)


def fair_future(state: State, luck: i64) -> State:
    """A fair copy that can be played on, with a draw order and random streams from `luck`."""
    future = fair_copy(state)
    future.streams = fresh_streams(str(luck))
    future.set_pile(sample_order(future.pile, Dice(luck), len(future.pile)))
    return future
