"""Tags, gained by skipping a blind. A locked one awaits a discovery on a new profile."""

from typing import Final, cast

from librt.vecs import vec

from balatro_engine.core.cards import (
    FOIL,
    HOLO,
    NEGATIVE,
    POLYCHROME,
)
from balatro_engine.core.items import Item, Joker, items_with
from balatro_engine.core.joker_kind import COMMON, RARE, UNCOMMON
from balatro_engine.core.kinds import (
    AT_BOSS_PAYOUT,
    AT_CHOICE,
    AT_NEXT_TAG,
    AT_ONCE,
    AT_ROUND_START,
    AT_SHELF_JOKER,
    AT_SHOP_END,
    AT_SHOP_START,
    AT_SLOT_FILL,
    AT_VOUCHERS,
    BY_KEY,
    PackKind,
    TagKind,
    define,
)
from balatro_engine.core.rng import Stream
from balatro_engine.core.state import State
from balatro_engine.rules.antes import orbital_hand
from balatro_engine.rules.inventory import (
    gain_joker,
    has_joker_room,
)
from balatro_engine.rules.packs import open_pack
from balatro_engine.rules.pools import (
    JOKERS_BY_RARITY,
    Source,
    draw_joker,
    draw_voucher,
    shelf_source,
)
from balatro_engine.rules.prices import reprice_reroll
from balatro_engine.rules.rounds import reroll_boss

_UNCOMMON: Final = shelf_source("uta")
_RARE: Final = shelf_source("rta")
_TOP_UP: Final = Source("top")
_EXTRA_VOUCHER: Final = Stream("Voucher_fromtag")


class UncommonTag(TagKind):
    def make_joker(self, state: State) -> Joker | None:
        return draw_joker(state, _UNCOMMON, UNCOMMON)


define(
    UncommonTag(1, "tag_uncommon", "Uncommon Tag", AT_SLOT_FILL), "The next shop has a free uncommon joker."
)


class RareTag(TagKind):
    def make_joker(self, state: State) -> Joker | None:
        owned = {joker.kind.key for joker in state.jokers if joker.rules.rarity == RARE}
        return draw_joker(state, _RARE, RARE) if len(owned) < len(JOKERS_BY_RARITY[RARE]) else None


define(RareTag(2, "tag_rare", "Rare Tag", AT_SLOT_FILL, locked=True), "The next shop has a free rare joker.")
define(
    TagKind(3, "tag_negative", "Negative Tag", AT_SHELF_JOKER, amount=NEGATIVE, min_ante=2, locked=True),
    "The next plain joker on the shelf is Negative and free.",
)
define(
    TagKind(4, "tag_foil", "Foil Tag", AT_SHELF_JOKER, amount=FOIL, locked=True),
    "The next plain joker on the shelf is Foil and free.",
)
define(
    TagKind(5, "tag_holo", "Holographic Tag", AT_SHELF_JOKER, amount=HOLO, locked=True),
    "The next plain joker on the shelf is Holographic and free.",
)
define(
    TagKind(6, "tag_polychrome", "Polychrome Tag", AT_SHELF_JOKER, amount=POLYCHROME, locked=True),
    "The next plain joker on the shelf is Polychrome and free.",
)
define(TagKind(18, "tag_double", "Double Tag", AT_NEXT_TAG), "Becomes a copy of the next other tag gained.")


class Investment(TagKind):
    def fire(self, state: State) -> None:
        state.payout += self.amount


define(
    Investment(7, "tag_investment", "Investment Tag", AT_BOSS_PAYOUT, amount=25),
    "The next boss pays $25 more.",
)


class VoucherTag(TagKind):
    def fire(self, state: State) -> None:
        state.vouchers = items_with(state.vouchers, Item(draw_voucher(state, _EXTRA_VOUCHER), state.new_id()))


define(VoucherTag(8, "tag_voucher", "Voucher Tag", AT_VOUCHERS), "The next shop has one more voucher.")


class BossTag(TagKind):
    def fire(self, state: State) -> None:
        reroll_boss(state)


define(BossTag(9, "tag_boss", "Boss Tag", AT_CHOICE), "Draws another boss.")


class PackTag(TagKind):
    def fire(self, state: State) -> None:
        open_pack(state, cast(PackKind, BY_KEY[self.gives]))


define(
    PackTag(10, "tag_standard", "Standard Tag", AT_CHOICE, gives="p_standard_mega", min_ante=2),
    "Opens a Mega Standard Pack.",
)
define(PackTag(11, "tag_charm", "Charm Tag", AT_CHOICE, gives="p_arcana_mega"), "Opens a Mega Arcana Pack.")
define(
    PackTag(12, "tag_meteor", "Meteor Tag", AT_CHOICE, gives="p_celestial_mega", min_ante=2),
    "Opens a Mega Celestial Pack.",
)
define(
    PackTag(13, "tag_buffoon", "Buffoon Tag", AT_CHOICE, gives="p_buffoon_mega", min_ante=2),
    "Opens a Mega Buffoon Pack.",
)
define(
    PackTag(16, "tag_ethereal", "Ethereal Tag", AT_CHOICE, gives="p_spectral_normal", min_ante=2),
    "Opens a Spectral Pack.",
)


class Handy(TagKind):
    def fire(self, state: State) -> None:
        state.money += self.amount * state.hands_played


define(
    Handy(14, "tag_handy", "Handy Tag", AT_ONCE, amount=1, min_ante=2), "$1 for each hand played in the run."
)


class Garbage(TagKind):
    def fire(self, state: State) -> None:
        state.money += self.amount * state.unused_discards


define(
    Garbage(15, "tag_garbage", "Garbage Tag", AT_ONCE, amount=1, min_ante=2),
    "$1 for each discard left over in the run.",
)


class SkipTag(TagKind):
    def fire(self, state: State) -> None:
        state.money += self.amount * state.skips


define(SkipTag(22, "tag_skip", "Skip Tag", AT_ONCE, amount=5), "$5 for each blind skipped in the run.")


class Economy(TagKind):
    def fire(self, state: State) -> None:
        state.money += max(0, min(state.money, self.amount))


define(Economy(24, "tag_economy", "Economy Tag", AT_ONCE, amount=40), "Pays as much as you hold, up to $40.")


def _given_away(items: vec[Item]) -> vec[Item]:
    gifts = vec[Item]([item.copy() for item in items])
    for gift in gifts:
        gift.free = True
    return gifts


class Coupon(TagKind):
    def fire(self, state: State) -> None:
        state.shop = _given_away(state.shop)
        state.packs = _given_away(state.packs)


define(
    Coupon(17, "tag_coupon", "Coupon Tag", AT_SHOP_END), "The next shop's opening cards and packs are free."
)


class Juggle(TagKind):
    def fire(self, state: State) -> None:
        state.round_hand_size += self.amount


define(Juggle(19, "tag_juggle", "Juggle Tag", AT_ROUND_START, amount=3), "+3 hand size for the next round.")


class DSix(TagKind):
    def fire(self, state: State) -> None:
        state.rerolls_from_zero = True
        reprice_reroll(state)


define(DSix(20, "tag_d_six", "D6 Tag", AT_SHOP_START), "The next shop's rerolls start at $0.")


class TopUp(TagKind):
    def fire(self, state: State) -> None:
        for _ in range(self.amount):
            if has_joker_room(state):
                gain_joker(state, draw_joker(state, _TOP_UP, COMMON))


define(TopUp(21, "tag_top_up", "Top-up Tag", AT_ONCE, amount=2, min_ante=2), "Creates two common jokers.")


class Orbital(TagKind):
    def fire(self, state: State) -> None:
        state.level_up(orbital_hand(state, max(0, state.blind - 1)), self.amount)  # The blind just skipped.


define(
    Orbital(23, "tag_orbital", "Orbital Tag", AT_ONCE, amount=3, min_ante=2),
    "The hand type that it names gains 3 levels.",
)
