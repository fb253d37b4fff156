"""Vouchers. The second of each pair needs the first."""

from mypy_extensions import i64

from balatro_engine.core.kinds import (
    VoucherKind,
    define,
)
from balatro_engine.core.state import SHOP, State
from balatro_engine.rules.shop import fill_shelf


class Overstock(VoucherKind):
    def redeem(self, state: State) -> None:
        state.shop_slots += 1
        if state.phase == SHOP:
            fill_shelf(state)


define(Overstock(1, "v_overstock_norm", "Overstock"), "One more card on the shop's shelf.")
define(
    Overstock(2, "v_overstock_plus", "Overstock Plus", requires="v_overstock_norm"),
    "One more card on the shop's shelf.",
)


class Discount(VoucherKind):
    def redeem(self, state: State) -> None:
        state.discount = i64(self.amount)


define(Discount(3, "v_clearance_sale", "Clearance Sale", 25.0), "Everything but rerolls costs 25% less.")
define(
    Discount(4, "v_liquidation", "Liquidation", 50.0, "v_clearance_sale"),
    "Everything but rerolls costs 50% less.",
)


class EditionRate(VoucherKind):
    def redeem(self, state: State) -> None:
        state.edition_rate = self.amount


define(EditionRate(5, "v_hone", "Hone", 2.0), "Foil, Holographic and Polychrome are twice as common.")
define(
    EditionRate(6, "v_glow_up", "Glow Up", 4.0, "v_hone"),
    "Foil, Holographic and Polychrome are four times as common.",
)


class CheapRerolls(VoucherKind):
    def redeem(self, state: State) -> None:
        state.base_reroll_cost -= 2
        state.reroll_cost = max(0, state.reroll_cost - 2)


define(CheapRerolls(7, "v_reroll_surplus", "Reroll Surplus"), "Takes $2 off each reroll.")
define(
    CheapRerolls(8, "v_reroll_glut", "Reroll Glut", requires="v_reroll_surplus"),
    "Takes another $2 off each reroll.",
)


class CrystalBall(VoucherKind):
    def redeem(self, state: State) -> None:
        state.consumable_slots += 1


define(CrystalBall(9, "v_crystal_ball", "Crystal Ball"), "One more consumable slot.")
define(
    VoucherKind(10, "v_omen_globe", "Omen Globe", requires="v_crystal_ball"),
    "One card in five of an Arcana Pack is a Spectral.",
)
define(
    VoucherKind(11, "v_telescope", "Telescope"),
    "Each Celestial Pack has the Planet of your most played hand.",
)


class Observatory(VoucherKind):
    def redeem(self, state: State) -> None:
        state.planet_xmult = self.amount


define(
    Observatory(12, "v_observatory", "Observatory", 1.5, "v_telescope"),
    "×1.5 Mult for each Planet held that matches the hand played.",
)


def _change_hands(state: State, change: i64) -> None:
    state.base_hands += change
    state.hands_left = max(0, state.hands_left + change)


def _change_discards(state: State, change: i64) -> None:
    state.base_discards += change
    state.discards_left = max(0, state.discards_left + change)


class MoreHands(VoucherKind):
    def redeem(self, state: State) -> None:
        _change_hands(state, 1)


define(MoreHands(13, "v_grabber", "Grabber"), "One more hand a round.")
define(MoreHands(14, "v_nacho_tong", "Nacho Tong", requires="v_grabber"), "One more hand a round.")


class MoreDiscards(VoucherKind):
    def redeem(self, state: State) -> None:
        _change_discards(state, 1)


define(MoreDiscards(15, "v_wasteful", "Wasteful"), "One more discard a round.")
define(MoreDiscards(16, "v_recyclomancy", "Recyclomancy", requires="v_wasteful"), "One more discard a round.")


class MoreTarots(VoucherKind):
    def redeem(self, state: State) -> None:
        state.tarot_weight = 4.0 * self.amount


define(
    MoreTarots(17, "v_tarot_merchant", "Tarot Merchant", 2.4), "The shop stocks Tarots about twice as often."
)
define(
    MoreTarots(18, "v_tarot_tycoon", "Tarot Tycoon", 8.0, "v_tarot_merchant"),
    "The shop stocks Tarots about four times as often.",
)


class MorePlanets(VoucherKind):
    def redeem(self, state: State) -> None:
        state.planet_weight = 4.0 * self.amount


define(
    MorePlanets(19, "v_planet_merchant", "Planet Merchant", 2.4),
    "The shop stocks Planets about twice as often.",
)
define(
    MorePlanets(20, "v_planet_tycoon", "Planet Tycoon", 8.0, "v_planet_merchant"),
    "The shop stocks Planets about four times as often.",
)


class InterestCap(VoucherKind):
    def redeem(self, state: State) -> None:
        state.interest_cap = i64(self.amount)


define(InterestCap(21, "v_seed_money", "Seed Money", 50.0), "Money earns interest up to $50.")
define(
    InterestCap(22, "v_money_tree", "Money Tree", 100.0, "v_seed_money"), "Money earns interest up to $100."
)


class Antimatter(VoucherKind):
    def redeem(self, state: State) -> None:
        state.joker_slots += 1


define(VoucherKind(23, "v_blank", "Blank"), "Has no effect, but opens the way to Antimatter.")
define(Antimatter(24, "v_antimatter", "Antimatter", requires="v_blank"), "One more joker slot.")


class SellsCards(VoucherKind):
    def redeem(self, state: State) -> None:
        state.card_weight = self.amount


define(SellsCards(25, "v_magic_trick", "Magic Trick", 4.0), "The shop stocks playing cards.")
define(
    SellsCards(26, "v_illusion", "Illusion", 4.0, "v_magic_trick"),
    "The shop's playing cards can have enhancements and editions.",
)


class Hieroglyph(VoucherKind):
    def redeem(self, state: State) -> None:
        state.ante -= 1
        _change_hands(state, -1)


define(Hieroglyph(27, "v_hieroglyph", "Hieroglyph"), "Go back one ante, for one hand fewer a round.")


class Petroglyph(VoucherKind):
    def redeem(self, state: State) -> None:
        state.ante -= 1
        _change_discards(state, -1)


define(
    Petroglyph(28, "v_petroglyph", "Petroglyph", requires="v_hieroglyph"),
    "Go back one ante, for one discard fewer a round.",
)
define(VoucherKind(29, "v_directors_cut", "Director's Cut"), "Once an ante, $10 draws another boss.")
define(
    VoucherKind(30, "v_retcon", "Retcon", requires="v_directors_cut"),
    "$10 draws another boss, as often as you like.",
)


class BiggerHand(VoucherKind):
    def redeem(self, state: State) -> None:
        state.base_hand_size += 1


define(BiggerHand(31, "v_paint_brush", "Paint Brush"), "+1 hand size.")
define(BiggerHand(32, "v_palette", "Palette", requires="v_paint_brush"), "+1 hand size.")
