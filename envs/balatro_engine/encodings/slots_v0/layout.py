"""Where everything stands in `Balatro-v0`'s observation, and what each action number means."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, u8

from balatro_engine.actions import (
    CASH_OUT,
    DISCARD,
    NEXT_ROUND,
    PLAY,
    REROLL,
    REROLL_BOSS,
    RESTART_RUN,
    SELECT_BLIND,
    SKIP_BLIND,
    SKIP_PACK,
)

HAND_ROWS: Final = 24

# The item table holds six areas, one after another. Doubled Voucher Tags can put 16 vouchers on sale.
JOKER_AREA: Final = 0
CONSUMABLE_AREA: Final = 1
SHELF_AREA: Final = 2
VOUCHER_AREA: Final = 3
PACK_AREA: Final = 4
PACK_CARD_AREA: Final = 5
AREAS: Final = 6
AREA_NAMES: Final[tuple[str, ...]] = ("jokers", "consumables", "shop", "vouchers", "packs", "pack_cards")
AREA_ROWS: Final = vec[i64]([16, 16, 4, 16, 2, 5])
AREA_STARTS: Final = vec[i64]([0, 16, 32, 36, 52, 54])
ITEM_ROWS: Final = 59

# The first actions are these moves, and then the one that clears the selection.
VERBS: Final = vec[i64](
    [
        SELECT_BLIND,
        SKIP_BLIND,
        REROLL_BOSS,
        PLAY,
        DISCARD,
        CASH_OUT,
        REROLL,
        SKIP_PACK,
        NEXT_ROUND,
        RESTART_RUN,
    ]
)
PLAY_ACTION: Final = 3
DISCARD_ACTION: Final = 4
RESTART_ACTION: Final = 9
CLEAR_ACTION: Final = 10

# Then each row of the hand has two actions, and each row of items three.
FIRST_HAND_ACTION: Final = 11
SELECT: Final = 0
MOVE_CARD: Final = 1
HAND_ACTIONS: Final = 2
FIRST_ITEM_ACTION: Final = FIRST_HAND_ACTION + HAND_ROWS * HAND_ACTIONS
TAKE: Final = 0  # Buy, use or pick.
TRADE: Final = 1  # Sell, or buy and use.
MOVE_ITEM: Final = 2
ITEM_ACTIONS: Final = 3
ACTIONS: Final = FIRST_ITEM_ACTION + ITEM_ROWS * ITEM_ACTIONS

ON: Final = 255


def wipe(buffer: vec[u8], start: i64, count: i64) -> None:
    for place in range(start, start + count):
        buffer[place] = 0


def flag(condition: bool) -> u8:
    return ON if condition else 0


def share(part: i64, whole: i64) -> u8:
    return u8(min(part, whole) * ON // whole)


def squashed(count: i64, half: i64) -> u8:
    """For a count with no upper limit: half-way at `half`, and ever closer to the top."""
    if count <= 0:
        return 0
    return u8(count * ON // (count + half))
