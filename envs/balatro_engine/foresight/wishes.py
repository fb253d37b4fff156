"""What a seed should offer: an item by some ante, or certain cards in its starting deck."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.actions import SELECT_BLIND, SKIP_BLIND, Action
from balatro_engine.core.cards import Card
from balatro_engine.core.items import NOT_PERISHABLE, Item, Joker
from balatro_engine.core.kinds import JOKER, SPECTRAL, TAG, Kind, VoucherKind
from balatro_engine.core.state import BOSS, State

ETERNAL: Final = 1
PERISHABLE: Final = 2
RENTAL: Final = 4


def _stickers_on(item: Item) -> i64:
    stickers: i64 = 0
    if isinstance(item, Joker):
        stickers |= ETERNAL if item.eternal else 0
        stickers |= PERISHABLE if item.rounds_left != NOT_PERISHABLE else 0
        stickers |= RENTAL if item.rental else 0
    return stickers


@final
class Wish:
    """A joker, consumable, voucher, tag or boss. With `edition` 0 any will do, as will further stickers."""

    def __init__(self, kind: Kind, edition: i64, stickers: i64, ante: i64) -> None:
        self.kind = kind
        self.edition = edition
        self.stickers = stickers
        self.ante = ante

    def fits(self, item: Item) -> bool:
        has_edition = self.edition == 0 or item.edition == self.edition
        return item.kind is self.kind and has_edition and self.stickers & ~_stickers_on(item) == 0

    def is_met(self, state: State, move: Action, taken: Item | None, was_met: bool) -> bool:
        """After `move`, which bought or picked `taken`.

        A joker or a voucher must be owned, a consumable or a tag taken, and a boss faced.
        """
        kind = self.kind
        if not was_met and state.ante > self.ante:
            return False
        if kind.group == JOKER:
            return any(self.fits(joker) for joker in state.jokers)
        if kind.group <= SPECTRAL:
            return was_met or (taken is not None and self.fits(taken))
        if isinstance(kind, VoucherKind):
            return state.owned_vouchers & kind.bit != 0
        if kind.group == TAG:
            return was_met or (move.code == SKIP_BLIND and state.skip_tags[state.blind - 1] is kind)
        return was_met or (move.code == SELECT_BLIND and state.blind == BOSS and state.boss is kind)


@final
class DeckWish:
    """At least `count` starting cards that have one of `ranks` and one of `suits`, which are sets of bits."""

    def __init__(self, count: i64, ranks: i64, suits: i64) -> None:
        self.count = count
        self.ranks = ranks
        self.suits = suits

    def is_met(self, deck: vec[Card]) -> bool:
        found: i64 = 0
        for card in deck:
            if card.rank_bit & self.ranks and card.suits & self.suits:
                found += 1
        return found >= self.count
