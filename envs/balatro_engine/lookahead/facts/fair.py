"""The copy of a state that look-ahead works on. It is the only way in, and keeps only what a player sees."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import DIAMONDS, STONE, Card, position_of
from balatro_engine.core.items import CardOffer, Item, Joker
from balatro_engine.core.rng import fresh_streams
from balatro_engine.core.row import Row
from balatro_engine.core.state import EMPTY_CENSUS, NO_CARD, Census, State
from balatro_engine.lookahead.facts.dice import Dice, sample_order

_UNSEEN: Final = 0
_SPENT: Final = 1
_IN_HAND: Final = 2  # Plus the position.
_ZONES: Final = 64
_SHARED_IDS: Final = 64
_FAIR_STREAMS: Final = fresh_streams("FAIR")


def blank_card(id: i64) -> Card:
    """Stands for a face-down card: it makes no hand and scores nothing."""
    return Card(id, 2, DIAMONDS, DIAMONDS, STONE, 0, 0, 0, True, True)


# Games share these, so a batch of them keeps far less in the CPU's cache.
_PLAIN_CARDS: Final = vec[Card](
    [Card(id, 2 + face // 4, face % 4, face % 4) for id in range(_SHARED_IDS) for face in range(52)]
)


def _as_seen(card: Card, id: i64) -> Card:
    rank, suit = card.rank, card.suit
    if id < _SHARED_IDS and not (card.enhancement or card.edition or card.seal or card.bonus_chips):
        return _PLAIN_CARDS[52 * id + 4 * (rank - 2) + suit]
    if card.enhancement == STONE:
        rank, suit = 2, DIAMONDS
    return Card(id, rank, suit, suit, card.enhancement, card.edition, card.seal, card.bonus_chips)


def _place_by_id(deck: vec[Card], id: i64) -> i64:
    """Ids rise from 0, so a card stands at its id, less one for each gap before it."""
    place = max(0, min(id, i64(len(deck)) - 1))
    while place > 0 and deck[place].id > id:
        place -= 1
    return place


def rising_order(keys: vec[i64]) -> vec[i64]:
    """The positions of `keys` from the lowest key up; equal keys keep their order."""
    order = vec[i64](capacity=len(keys))
    for position in range(len(keys)):
        order = append(order, position)
    _sort_by(order, keys)
    return order


def _sort_by(order: vec[i64], keys: vec[i64]) -> None:
    """In place, and quickly if `order` is nearly sorted."""
    for end in range(1, len(order)):
        position = order[end]
        place: i64 = end
        while place > 0 and keys[order[place - 1]] > keys[position]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = position


@final
@mypyc_attr(acyclic=True)
class SeenDeck:
    """A deck as a player sees it. A deck seldom changes, so one fair copy leaves this for the next."""

    def __init__(self) -> None:
        self.source = EMPTY_CENSUS  # The true deck's. Every change to a deck makes a new one.
        self.keys = vec[i64]()  # For each of the true cards, were it spent and unmarked.
        self.order = vec[i64]()  # The true cards' places, by rising key.
        self.cards = vec[Card]()  # In that order.
        self.census = EMPTY_CENSUS

    def follow(self, state: State) -> None:
        if state.census is self.source:
            return
        deck = state.deck
        self.source = state.census
        self.keys = vec[i64]([card.appearance() * 2 * _ZONES + _SPENT for card in deck])
        if len(self.order) == len(deck):
            _sort_by(self.order, self.keys)
        else:
            self.order = rising_order(self.keys)
        self.cards = vec[Card]([_as_seen(deck[self.order[id]], id) for id in range(len(deck))])
        self.census = Census(self.cards)


def _placed_keys(state: State, seen: SeenDeck) -> vec[i64]:
    """For each card of the deck: its appearance, then The Pillar's mark, then where it is."""
    deck, keys = state.deck, seen.keys[:]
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


def _copy_cards(state: State, twin: State, seen: SeenDeck) -> None:
    seen.follow(state)
    keys, deck = _placed_keys(state, seen), seen.cards
    _sort_by(seen.order, keys)  # Only cards that look alike change places.
    blank = blank_card(len(keys))
    unseen = vec[Card](capacity=len(keys))
    hand = vec[Card]([blank for _ in state.hand])
    marks = vec[i64](capacity=len(state.played_ids))
    id: i64 = 0
    for place in seen.order:
        zone = keys[place] & (_ZONES - 1)
        if zone == _UNSEEN:
            unseen = append(unseen, deck[id])
        elif zone >= _IN_HAND:
            hand[zone - _IN_HAND] = deck[id].flagged(state.hand[zone - _IN_HAND].debuff, False)
        if keys[place] & _ZONES:
            marks = append(marks, id)
        id += 1
    forced = position_of(state.hand, state.forced_id)
    twin.deck, twin.census = deck, seen.census
    twin.pile, twin.hand, twin.played_ids = unseen, hand, marks
    twin.forced_id = NO_CARD if forced < 0 else hand[forced].id
    twin.next_id = id + 1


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


def fair_copy(state: State, seen: SeenDeck | None = None) -> State:
    """Cards are renumbered from 0 in order of appearance, and `pile` holds all the unseen ones in that order.

    Round targets are kept, since only a joker on show reads its own.
    """
    twin = state.clone_with(_FAIR_STREAMS.copy())
    _copy_cards(state, twin, seen or SeenDeck())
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
