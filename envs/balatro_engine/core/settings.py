"""What is fixed when a run starts."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u8

from balatro_engine.core.kinds import DeckKind

STAKE_NAMES: Final[tuple[str, ...]] = ("White", "Red", "Green", "Black", "Blue", "Purple", "Orange", "Gold")
# The lowest stake at which each rule holds.
NO_SMALL_REWARD_STAKE: Final = 2
FASTER_TARGETS_STAKE: Final = 3
ETERNAL_STAKE: Final = 4
FEWER_DISCARDS_STAKE: Final = 5
FASTEST_TARGETS_STAKE: Final = 6
PERISHABLE_STAKE: Final = 7
RENTAL_STAKE: Final = 8

FINAL_ANTE: Final = 8


@final
class Settings:
    """`locked` has a flag for each item of the catalogue, or is empty when nothing is locked."""

    def __init__(
        self,
        deck: DeckKind,
        stake: i64,
        sort_by_suit: bool,
        ante_start: i64,
        ante_end: i64,
        endless: bool,
        hand_order: vec[i64],
        locked: vec[u8],
    ) -> None:
        self.deck = deck
        self.stake = stake
        self.sort_by_suit = sort_by_suit
        self.ante_start = ante_start
        self.ante_end = ante_end
        self.endless = endless
        self.hand_order = hand_order
        self.locked = locked
