"""What an item's definition holds, the hooks that it may override, and the registry of definitions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, TypeVar

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.core.cards import FACES, Card
from balatro_engine.core.poker import NO_HAND

if TYPE_CHECKING:
    from balatro_engine.core.items import Item, Joker
    from balatro_engine.core.state import State
    from balatro_engine.rules.play import Play

JOKER: Final = 0
TAROT: Final = 1
PLANET: Final = 2
SPECTRAL: Final = 3
VOUCHER: Final = 4
PACK: Final = 5
PLAYING_CARD: Final = 6
TAG: Final = 7
BLIND: Final = 8
DECK: Final = 9
GROUP_NAMES: Final[tuple[str, ...]] = (
    "joker", "tarot", "planet", "spectral", "voucher", "pack", "playing card", "tag", "blind", "deck",
)  # fmt: skip

# Where a consumable is used from.
FROM_TRAY: Final = 0
FROM_SHOP: Final = 1
FROM_PACK: Final = 2

# Why cards are drawn.
ON_DEAL: Final = 0
AFTER_PLAY: Final = 1
AFTER_DISCARD: Final = 2
ON_TOP: Final = 3

# When a tag fires.
AT_ONCE: Final = 0
AT_CHOICE: Final = 1
AT_ROUND_START: Final = 2
AT_BOSS_PAYOUT: Final = 3
AT_SHOP_START: Final = 4
AT_SLOT_FILL: Final = 5
AT_SHELF_JOKER: Final = 6
AT_VOUCHERS: Final = 7
AT_SHOP_END: Final = 8
AT_NEXT_TAG: Final = 9


class Kind:
    """One item of the catalogue. `order` is its place in its group, which the game's pools follow."""

    def __init__(
        self, group: i64, order: i64, key: str, name: str, cost: i64 = 0, locked: bool = False
    ) -> None:
        self.group = group
        self.order = order
        self.key = key
        self.name = name
        self.cost = cost
        self.locked = locked  # On a new profile.
        self.text = ""
        self.index: i64 = 0  # Its place in KINDS.

    def in_pool(self, state: State) -> bool:
        return True


class ConsumableKind(Kind):
    """`targets` is the most hand cards that it is aimed at, and `hand` the hand type that it levels."""

    def __init__(
        self,
        group: i64,
        order: i64,
        key: str,
        name: str,
        *,
        targets: i64 = 0,
        min_targets: i64 = 1,
        amount: i64 = 0,
        becomes: i64 = 0,
        hand: i64 = NO_HAND,
    ) -> None:
        super().__init__(group, order, key, name, 4 if group == SPECTRAL else 3)
        self.targets = targets
        self.min_targets: i64 = min(min_targets, targets)
        self.amount = amount
        self.becomes = becomes
        self.hand = hand

    def obstacle(self, state: State, targets: i64, origin: i64) -> str:
        """What stops its use, apart from the number of targets; empty if nothing does."""
        return ""

    def use(self, state: State, targets: i64) -> None:
        raise NotImplementedError


class VoucherKind(Kind):
    def __init__(self, order: i64, key: str, name: str, amount: float = 0.0, requires: str = "") -> None:
        super().__init__(VOUCHER, order, key, name, 10, bool(requires))
        self.amount = amount
        self.requires = requires
        self.bit: i64 = 1 << order

    def in_pool(self, state: State) -> bool:
        for offer in state.vouchers:
            if offer.kind is self:
                return False
        needed = 1 << BY_KEY[self.requires].order if self.requires else 0
        return state.owned_vouchers & (self.bit | needed) == needed

    def redeem(self, state: State) -> None:
        pass


class PackKind(Kind):
    def __init__(
        self, order: i64, key: str, name: str, cost: i64, holds: i64, size: i64, picks: i64, weight: float
    ) -> None:
        super().__init__(PACK, order, key, name, cost)
        self.holds = holds  # The group of the cards inside.
        self.size = size
        self.picks = picks
        self.weight = weight

    def make_card(self, state: State, position: i64) -> Item:
        raise NotImplementedError


class TagKind(Kind):
    def __init__(
        self,
        order: i64,
        key: str,
        name: str,
        moment: i64,
        *,
        amount: i64 = 0,
        gives: str = "",
        min_ante: i64 = -99,
        locked: bool = False,
    ) -> None:
        super().__init__(TAG, order, key, name, 0, locked)
        self.moment = moment
        self.amount = amount
        self.gives = gives
        self.min_ante = min_ante

    def in_pool(self, state: State) -> bool:
        return self.min_ante <= state.ante

    def fire(self, state: State) -> None:
        pass

    def make_joker(self, state: State) -> Joker | None:
        return None


class BlindKind(Kind):
    """`min_ante` is 0 for the Small and Big Blinds and for the showdown bosses."""

    def __init__(
        self,
        order: i64,
        key: str,
        name: str,
        *,
        min_ante: i64 = 0,
        showdown: bool = False,
        size: float = 2.0,
        reward: i64 = 5,
        suit: i64 = -1,
    ) -> None:
        super().__init__(BLIND, order, key, name)
        self.min_ante = min_ante
        self.showdown = showdown
        self.size = size
        self.reward: i64 = 8 if showdown else reward
        self.suit = suit

    def begin(self, state: State) -> None:
        pass

    def jokers_selected(self, state: State) -> None:
        pass

    def undo(self, state: State) -> None:
        """The boss has just been disabled."""

    def draw_count(self, usual: i64, cause: i64) -> i64:
        return usual

    def debuffs(self, state: State, card: Card) -> bool:
        return False

    def hides(self, state: State, card: Card, cause: i64) -> bool:
        return False

    def could_hide(self, state: State, card: Card) -> bool:
        """What a player can tell about a face-down card."""
        return True

    def drawn(self, state: State, cause: i64) -> None:
        pass

    def takes_from_hand(self, state: State, held: i64) -> i64:
        """The positions of the held cards that it discards as a hand is played."""
        return 0

    def allows(self, play: Play) -> bool:
        """Sees each play before the jokers do, and may tax it or reject it."""
        return True

    def weaken(self, play: Play) -> None:
        """May lower the chips and mult that a hand starts with."""

    def joker_sold(self, state: State) -> None:
        pass


class DeckKind(Kind):
    def __init__(
        self,
        order: i64,
        key: str,
        name: str,
        *,
        hands: i64 = 0,
        discards: i64 = 0,
        dollars: i64 = 0,
        hand_size: i64 = 0,
        joker_slots: i64 = 0,
        consumable_slots: i64 = 0,
        spectral_weight: float = 0.0,
        target_scale: float = 1.0,
        starts_with: tuple[str, ...] = (),
    ) -> None:
        super().__init__(DECK, order, key, name)
        self.hands = hands
        self.discards = discards
        self.dollars = dollars
        self.hand_size = hand_size
        self.joker_slots = joker_slots
        self.consumable_slots = consumable_slots
        self.spectral_weight = spectral_weight
        self.target_scale = target_scale
        self.starts_with = starts_with

    def starting_cards(self, state: State) -> vec[Card]:
        """Cards with rising ids below 52."""
        return FACES

    def finish_start(self, state: State) -> None:
        pass

    def balance(self, play: Play) -> None:
        pass

    def round_bonus(self, state: State, interest: i64) -> i64:
        """What a round pays for unused hands and discards, and in interest."""
        return state.hands_left + interest

    def boss_beaten(self, state: State) -> None:
        pass


KINDS: Final[list[Kind]] = []
BY_KEY: Final[dict[str, Kind]] = {}
GROUPS: Final[list[list[Kind]]] = [[] for _ in GROUP_NAMES]

K = TypeVar("K", bound=Kind)


def define(kind: K, text: str) -> K:
    """Adds an item to the catalogue."""
    if kind.key in BY_KEY:
        raise ValueError(f"{kind.key} is defined twice")
    kind.text = text
    BY_KEY[kind.key] = kind
    return kind


def number_kinds() -> None:
    """Puts the catalogue in the game's order, once every item is defined."""
    for kind in sorted(BY_KEY.values(), key=lambda kind: (kind.group, kind.order)):
        kind.index = len(KINDS)
        KINDS.append(kind)
        GROUPS[kind.group].append(kind)


A_PLAYING_CARD: Final = define(Kind(PLAYING_CARD, 1, "c_base", "Playing Card", 1), "Joins your deck.")
# Stands for the boss whenever none is in force.
NO_BOSS: Final = BlindKind(0, "", "")
