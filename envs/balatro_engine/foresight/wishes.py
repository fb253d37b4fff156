"""An item that a seed should offer by some ante."""

from typing import final

from mypy_extensions import i64

from balatro_engine.actions import SELECT_BLIND, SKIP_BLIND, Action
from balatro_engine.core.kinds import JOKER, TAG, Kind, VoucherKind
from balatro_engine.core.state import BOSS, State


@final
class Wish:
    """A joker, voucher, tag or boss. With `edition` 0, any edition will do."""

    def __init__(self, kind: Kind, edition: i64, ante: i64) -> None:
        self.kind = kind
        self.edition = edition
        self.ante = ante

    def fits(self, kind: Kind, edition: i64) -> bool:
        return kind is self.kind and (self.edition == 0 or edition == self.edition)

    def is_met(self, state: State, move: Action, was_met: bool) -> bool:
        """After `move`. A joker or a voucher must be owned, a tag taken and a boss faced."""
        kind = self.kind
        if not was_met and state.ante > self.ante:
            return False
        if kind.group == JOKER:
            return any(self.fits(joker.kind, joker.edition) for joker in state.jokers)
        if isinstance(kind, VoucherKind):
            return state.owned_vouchers & kind.bit != 0
        if kind.group == TAG:
            return was_met or (move.code == SKIP_BLIND and state.skip_tags[state.blind - 1] is kind)
        return was_met or (move.code == SELECT_BLIND and state.blind == BOSS and state.boss is kind)
