"""A joker's definition: its numbers, and a hook for each moment at which it can act."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from mypy_extensions import i64

from balatro_engine.core.cards import Card
from balatro_engine.core.kinds import JOKER, Kind
from balatro_engine.core.poker import NO_HAND

if TYPE_CHECKING:
    from balatro_engine.core.items import Joker
    from balatro_engine.core.state import State
    from balatro_engine.rules.discarding import Discard
    from balatro_engine.rules.play import Play
    from balatro_engine.rules.rounds import Selection

COMMON: Final = 1
UNCOMMON: Final = 2
RARE: Final = 3
LEGENDARY: Final = 4

# The hooks that run many times a hand. A row keeps a list of the jokers that override each.
BEFORE: Final = 1
RETRIGGERS: Final = 2
SCORED: Final = 4
HELD: Final = 8
MAIN: Final = 16
BESIDE: Final = 32
DISCARDED: Final = 64
_HOT_HOOKS: Final = ("before", "retriggers", "scored", "held", "main", "beside", "discarded")


class JokerKind(Kind):
    """The keyword arguments are the numbers that hooks read, and the effects of merely owning it.

    `stores` names the joker's stored value, which begins at `start`; `counts` names a second counter.
    A copier repeats only `main` and `retriggers` of a joker with a stored value, and so never its growth.
    """

    def __init__(
        self,
        order: i64,
        key: str,
        name: str,
        rarity: i64,
        cost: i64,
        *,
        chips: float = 0.0,
        mult: float = 0.0,
        xmult: float = 1.0,
        dollars: i64 = 0,
        step: float = 0.0,
        odds: float = 1.0,
        suit: i64 = -1,
        ranks: i64 = 0,
        hand: i64 = NO_HAND,
        stores: str = "",
        start: float = 0.0,
        counts: str = "",
        bends: i64 = 0,
        hand_size: i64 = 0,
        hands: i64 = 0,
        discards: i64 = 0,
        credit: i64 = 0,
        free_rerolls: i64 = 0,
        interest: i64 = 0,
        held_repeats: i64 = 0,
        luck: float = 1.0,
        needs: i64 = 0,
        copyable: bool = True,
        eternal: bool = True,
        perishable: bool = True,
        locked: bool = False,
    ) -> None:
        super().__init__(JOKER, order, key, name, cost, locked)
        self.rarity = rarity
        self.chips = chips
        self.mult = mult
        self.xmult = xmult
        self.dollars = dollars
        self.step = step
        self.odds = odds
        self.suit = suit
        self.ranks = ranks
        self.hand = hand
        self.stores = stores
        self.start = 1.0 if stores == "xmult" and start == 0.0 else start
        self.counts = counts
        self.bends = bends
        self.hand_size = hand_size
        self.hands = hands
        self.discards = discards
        self.credit = credit
        self.free_rerolls = free_rerolls
        self.interest = interest
        self.held_repeats = held_repeats
        self.luck = luck
        self.needs = needs  # An enhancement that the deck must hold for it to be offered.
        self.copyable = copyable
        self.can_be_eternal = eternal
        self.can_perish = perishable
        self.grows = bool(stores)
        self.stores_chips = stores == "chips"
        self.stores_xmult = stores == "xmult"
        self.hooks: i64 = 0
        self.copied_hooks: i64 = 0

    def find_hooks(self) -> None:
        for bit, hook in enumerate(_HOT_HOOKS):
            if getattr(type(self), hook) is not getattr(JokerKind, hook):
                self.hooks |= 1 << bit
        self.copied_hooks = self.hooks & (MAIN | RETRIGGERS) if self.grows else self.hooks

    def in_pool(self, state: State) -> bool:
        return not self.needs or state.census.enhanced[self.needs] > 0

    # What it is and shows.

    def created(self, joker: Joker, state: State) -> None:
        pass

    def arrived(self, state: State) -> None:
        pass

    def copies(self, slot: i64) -> i64:
        """The slot of the joker that it acts as when it stands in `slot`."""
        return slot

    def extra_hand_size(self, joker: Joker) -> i64:
        return self.hand_size

    def counter(self, joker: Joker, state: State) -> i64:
        return joker.count

    def set_counter(self, joker: Joker, state: State, count: i64) -> None:
        joker.count = count

    def target(self, joker: Joker, state: State) -> str:
        """The hand, card, rank or suit that its description names at present."""
        return ""

    def set_target(self, joker: Joker, state: State, target: str) -> None:
        raise ValueError(f"{self.name} has no target")

    # A played hand, in order. Up to `beside` these also run in previews, so they may change only the
    # play and `joker.value`.

    def rejected(self, play: Play) -> None:
        pass

    def before(self, joker: Joker, play: Play) -> None:
        pass

    def retriggers(self, play: Play, card: Card) -> i64:
        return 0

    def scored(self, joker: Joker, play: Play, card: Card) -> None:
        pass

    def held(self, play: Play, card: Card) -> bool:
        """Returns whether it did anything, since only then is the card repeated."""
        return False

    def main(self, joker: Joker, play: Play) -> None:
        pass

    def beside(self, play: Play, other: Joker) -> None:
        """Follows each joker's own effect."""

    def depends_on_other_cards(self) -> bool:
        """Whether what a card gives with this joker depends on the rest of the play."""
        return False

    def consumes(self, play: Play, card: Card) -> bool:
        return False

    def after(self, joker: Joker) -> None:
        pass

    # The round.

    def selected(self, joker: Joker, state: State, selection: Selection) -> None:
        pass

    def dealt(self, state: State) -> None:
        pass

    def discarding(self, state: State, discard: Discard) -> None:
        pass

    def discarded(self, joker: Joker, state: State, card: Card, discard: Discard) -> None:
        pass

    def round_ended(self, joker: Joker, state: State) -> None:
        pass

    def payout(self, joker: Joker, state: State) -> i64:
        return 0

    # Anywhere. `after`, and those of these that take only the joker or a card, reach only a joker with a
    # stored value.

    def card_added(self, joker: Joker) -> None:
        pass

    def card_destroyed(self, joker: Joker, state: State, card: Card, shattered: bool) -> None:
        pass

    def planet_used(self, joker: Joker) -> None:
        pass

    def sold(self, joker: Joker, state: State) -> None:
        pass

    def other_sold(self, joker: Joker) -> None:
        pass

    def rerolled(self, joker: Joker) -> None:
        pass

    def pack_opened(self, state: State) -> None:
        pass

    def pack_skipped(self, joker: Joker) -> None:
        pass

    def shop_left(self, state: State) -> None:
        pass
