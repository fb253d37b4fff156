"""Walks through a seed's antes to see what they offer. It runs the engine's own rules, but is given every
blind and pays for nothing."""

from typing import final

from mypy_extensions import i64, mypyc_attr

from balatro_engine.actions import CASH_OUT, NO_AREA, PICK, Action
from balatro_engine.content.spectrals import Soul
from balatro_engine.core.items import Item
from balatro_engine.core.kinds import (
    AT_CHOICE,
    AT_SHELF_JOKER,
    AT_SLOT_FILL,
    Kind,
    PackKind,
)
from balatro_engine.core.state import BOSS, IN_PACK, SHOP, State
from balatro_engine.rules.moves import apply
from balatro_engine.rules.packs import open_pack, skip_pack
from balatro_engine.rules.rounds import end_round, skip_blind
from balatro_engine.rules.shop import leave_shop, reroll


class Tour:
    """Plays every blind and buys nothing. Subclasses note what it sees, and may take more."""

    def __init__(self, state: State) -> None:
        self.state = state

    def rerolls(self) -> i64:
        """In the present shop."""
        raise NotImplementedError

    def opens(self, pack: PackKind) -> bool:
        return True

    def see(self, item: Item, ante: i64, on_shelf: bool) -> None:
        raise NotImplementedError

    def see_source(self, source: Kind) -> None:
        """What a pack or a tag brings comes next."""

    def buy_from_shop(self, state: State) -> None:
        pass

    def pick_from_pack(self, state: State) -> None:
        pass

    def walk_to_boss(self) -> None:
        state = self.state
        while True:
            if state.phase == SHOP:
                self._visit_shop()
            self._look_in_packs(state)
            if state.blind == BOSS:
                return
            self._try_skipping()
            beat_blind(state)

    def _visit_shop(self) -> None:
        state = self.state
        self._look_at_shelf()
        for offer in state.packs:
            pack = offer.kind
            if isinstance(pack, PackKind) and self.opens(pack):
                self.see_source(pack)
                open_pack(state, pack)
                self._look_in_packs(state)
        for _ in range(self.rerolls()):
            reroll(state)
            self._look_at_shelf()
        leave_shop(state)

    def _look_at_shelf(self) -> None:
        for item in self.state.shop:
            self.see(item, self.state.ante, True)
        self.buy_from_shop(self.state)

    def _look_in_packs(self, state: State) -> None:
        while state.phase == IN_PACK:
            soul: Action | None = None
            index: i64 = 0
            for item in state.pack_cards:
                self.see(item, state.ante, False)
                if isinstance(item.kind, Soul):
                    soul = Action(PICK, NO_AREA, index)
                index += 1
            if soul is None:
                self.pick_from_pack(state)
            else:
                state.joker_slots += 1
                apply(state, soul)
                self.see(state.jokers[len(state.jokers) - 1], state.ante, False)
            if state.phase == IN_PACK:
                skip_pack(state)

    def _try_skipping(self) -> None:
        """A detour to see what the blind's tag gives."""
        tag = self.state.skip_tags[self.state.blind]
        self.see_source(tag)
        stocks_shelf = tag.moment == AT_SLOT_FILL or tag.moment == AT_SHELF_JOKER
        if stocks_shelf or tag.moment == AT_CHOICE:
            detour = self.state.clone()
            skip_blind(detour)
            self._look_in_packs(detour)
            if stocks_shelf:
                beat_blind(detour)
                for item in detour.shop:
                    if item.free:
                        self.see(item, detour.ante, False)


def beat_blind(state: State) -> None:
    """From the choice of blind to the next shop."""
    state.chips = state.target = 0.0
    state.hands_played += 1  # Telescope acts only once a hand has been played.
    end_round(state)
    apply(state, Action(CASH_OUT))


@final
@mypyc_attr(acyclic=True)
class Offer:
    """A pack or a tag, with what it brings; a Soul is followed by its Legendary."""

    def __init__(self, kind: Kind, blind: i64) -> None:
        self.kind = kind
        self.blind = blind  # The one on deck.
        self.items: list[Item] = []


@final
class Survey(Tour):
    """Notes all that one ante offers."""

    def __init__(self, state: State, shop_rerolls: i64) -> None:
        super().__init__(state)
        self.shop_rerolls = shop_rerolls
        self.queue: list[Item] = []
        self.offers: list[Offer] = []

    def rerolls(self) -> i64:
        return self.shop_rerolls

    def see(self, item: Item, ante: i64, on_shelf: bool) -> None:
        (self.queue if on_shelf else self.offers[-1].items).append(item)

    def see_source(self, source: Kind) -> None:
        self.offers.append(Offer(source, self.state.blind))
