"""Writes the table of jokers, consumables and offers."""

import math
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, u8

from balatro_engine.core.cards import ACE, RANK_LETTERS, SUIT_NAMES, face_key
from balatro_engine.core.items import PERISHABLE_ROUNDS, CardOffer, Item, Joker
from balatro_engine.core.poker import HAND_NAMES, HAND_TYPES
from balatro_engine.core.state import State
from balatro_engine.encodings import listed_items
from balatro_engine.encodings.columns import Columns
from balatro_engine.encodings.slots_v0.layout import (
    AREAS,
    CONSUMABLE_AREA,
    JOKER_AREA,
    ON,
    PACK_AREA,
    PACK_CARD_AREA,
    SHELF_AREA,
    VOUCHER_AREA,
    flag,
    share,
    squashed,
)
from balatro_engine.encodings.vocabulary import Vocabulary
from balatro_engine.rules.prices import price, sell_value

COLUMNS: Final = Columns()
_PRESENT: Final = COLUMNS.add("present")
_AREA: Final = COLUMNS.add("area", AREAS)
_POSITION: Final = COLUMNS.add("position")
LIFTED: Final = COLUMNS.add("lifted")
_FACE_DOWN: Final = COLUMNS.add("face_down")
_DEBUFF: Final = COLUMNS.add("debuff")
_MONEY: Final = COLUMNS.add("price_or_sell_value")
_EDITION: Final = COLUMNS.add("edition", 4)
_ETERNAL: Final = COLUMNS.add("eternal")
_RENTAL: Final = COLUMNS.add("rental")
_PERISHABLE: Final = COLUMNS.add("perishable")
_VALUE: Final = COLUMNS.add("stored_value")
_COUNTER: Final = COLUMNS.add("counter")
# A playing card's face and seal, or what a joker's description names.
_HAND: Final = COLUMNS.add("hand_type")
_HEIGHT: Final = COLUMNS.add("rank_height")
_SUIT: Final = COLUMNS.add("suit", 4)
_SEAL: Final = COLUMNS.add("seal", 4)
WIDTH: Final[i64] = len(COLUMNS.names)

# Ids: 0 for nothing or a face-down joker, one for each enhanced playing card, then the items.
VOCABULARY: Final = Vocabulary(listed_items("items_v0"), 9)
_NONE: Final = -1


def _targets() -> dict[str, tuple[i64, i64, i64]]:
    """The hand type, rank and suit in each text that a joker can name."""
    named: dict[str, tuple[i64, i64, i64]] = {}
    for hand in range(i64(HAND_TYPES)):
        named[HAND_NAMES[hand]] = (hand, _NONE, _NONE)
    for suit in range(i64(4)):
        named[SUIT_NAMES[suit]] = (_NONE, _NONE, suit)
        for rank in range(i64(2), ACE + 1):
            named[RANK_LETTERS[rank]] = (_NONE, rank, _NONE)
            named[face_key(rank, suit)] = (_NONE, rank, suit)
    return named


_TARGETS: Final = _targets()


def area_size(state: State, area: i64) -> i64:
    return len(state.jokers) if area == JOKER_AREA else len(_items_in(state, area))


def item_at(state: State, area: i64, position: i64) -> Item:
    return state.jokers[position] if area == JOKER_AREA else _items_in(state, area)[position]


def _items_in(state: State, area: i64) -> vec[Item]:
    if area == CONSUMABLE_AREA:
        return state.consumables
    if area == SHELF_AREA:
        return state.shop
    if area == VOUCHER_AREA:
        return state.vouchers
    return state.packs if area == PACK_AREA else state.pack_cards


def write_item(buffer: vec[u8], row: i64, state: State, area: i64, position: i64) -> i64:
    """Fills a row that is empty, and returns the item's id."""
    item = item_at(state, area, position)
    buffer[row + _PRESENT] = ON
    buffer[row + _AREA + area] = ON
    buffer[row + _POSITION] = squashed(position, 4)
    if isinstance(item, Joker):
        if item.face_down:
            buffer[row + _FACE_DOWN] = ON
            return 0
        _write_joker(buffer, row, state, item)
    if area != PACK_CARD_AREA:
        buffer[row + _MONEY] = squashed(
            sell_value(state, item) if area < SHELF_AREA else price(state, item), 8
        )
    if item.edition:
        buffer[row + _EDITION + item.edition - 1] = ON
    if isinstance(item, CardOffer):
        card = item.card
        if card.rank_bit:
            _write_face(buffer, row, card.rank, card.suit)
        if card.seal:
            buffer[row + _SEAL + card.seal - 1] = ON
        if card.enhancement:
            return card.enhancement
    return VOCABULARY.id_of(item.kind)


def _write_joker(buffer: vec[u8], row: i64, state: State, joker: Joker) -> None:
    buffer[row + _DEBUFF] = flag(joker.debuff)
    buffer[row + _ETERNAL] = flag(joker.eternal)
    buffer[row + _RENTAL] = flag(joker.rental)
    buffer[row + _PERISHABLE] = share(joker.rounds_left + 1, PERISHABLE_ROUNDS + 1)
    rules = joker.rules
    if rules.stores and joker.value > 0.0:
        size = math.log1p(min(joker.value, 1e300))
        buffer[row + _VALUE] = u8(i64(float(ON) * size / (size + 2.0)))
    if rules.counts:
        buffer[row + _COUNTER] = squashed(rules.counter(joker, state), 5)
    target = rules.target(joker, state)
    if target:
        hand, rank, suit = _TARGETS[target]
        buffer[row + _HAND] = share(hand + 1, HAND_TYPES)
        _write_face(buffer, row, rank, suit)


def _write_face(buffer: vec[u8], row: i64, rank: i64, suit: i64) -> None:
    if rank != _NONE:
        buffer[row + _HEIGHT] = share(rank - 1, ACE - 1)
    if suit != _NONE:
        buffer[row + _SUIT + suit] = ON
