"""The ids and the features of what a run holds: its deck, stake and boss, and the player's items."""

import math
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.core.cards import NEGATIVE
from balatro_engine.core.items import NOT_PERISHABLE, PERISHABLE_ROUNDS, Item, Joker
from balatro_engine.encodings import listed_items
from balatro_engine.encodings.columns import Columns, bounded
from balatro_engine.encodings.vocabulary import Vocabulary

# Id 0 is nothing, and 1 to 8 are the stakes.
REROLL_ID: Final = 9
BOSS_REROLL_ID: Final = 10
IDLE_JOKER_ID: Final = 11  # One that is debuffed or face down.
VOCABULARY: Final = Vocabulary(listed_items("items_v0"), 12)

ITEM: Final = Columns()
PRESENT: Final = ITEM.add("present")
_ETERNAL: Final = ITEM.add("eternal")
_RENTAL: Final = ITEM.add("rental")
_PERISHABLE: Final = ITEM.add("perishable")
_AGE: Final = ITEM.add("share_of_life_spent")
_NEGATIVE: Final = ITEM.add("negative")
_EDITION: Final = ITEM.add("other_edition")
_VALUE: Final = ITEM.add("log_stored_value")
ITEM_WIDTH: Final[i64] = len(ITEM.names)


def write_item(buffer: vec[float], at: i64, item: Item) -> i64:
    """Fills columns that are empty, and returns the item's id."""
    buffer[at + PRESENT] = 1.0
    if isinstance(item, Joker) and item.face_down:
        return IDLE_JOKER_ID
    if item.edition:
        buffer[at + (_NEGATIVE if item.edition == NEGATIVE else _EDITION)] = 1.0
    if isinstance(item, Joker):
        buffer[at + _ETERNAL] = float(item.eternal)
        buffer[at + _RENTAL] = float(item.rental)
        if item.rounds_left != NOT_PERISHABLE:
            buffer[at + _PERISHABLE] = 1.0
            buffer[at + _AGE] = bounded(1.0 - float(item.rounds_left) / float(PERISHABLE_ROUNDS))
        if item.debuff:
            return IDLE_JOKER_ID
        if item.rules.grows and item.value > 0.0:
            buffer[at + _VALUE] = bounded(math.log(1.0 + min(item.value, 1e300)) / 3.0)
    return VOCABULARY.id_of(item.kind)
