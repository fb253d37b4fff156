"""The shop, vouchers and packs."""

import pytest

from balatro_engine.catalogue import keys
from tests.engine.luck import ENHANCEMENTS, FACES, SEED, Luck, seed_rolling, seed_where
from tests.engine.table import (
    cards,
    choosing,
    covers,
    covers_each,
    deal,
    item,
    new_shop,
    opened,
    shopping,
    won,
)


def bought(voucher, money=100, **view):
    """A shop in which the voucher has just been bought; the one that it needs was owned before."""
    place = keys("voucher").index(voucher)
    owned = keys("voucher")[place - place % 2 : place]
    return shopping(vouchers=[voucher], owned_vouchers=owned, money=money, **view).buy("voucher")


def shelf_keys(luck, slots, tarot=4, planet=4, card=0, spectral=0):
    shelf = []
    for _ in range(slots):
        x = luck.roll("cdt1") * (20 + tarot + planet + card + spectral)
        if x <= 20:
            shelf.append(luck.joker("sho"))
        elif x <= 20 + tarot + planet:
            shelf.append(luck.consumable("tarot" if x <= 20 + tarot else "planet", "sho"))
        elif x <= 20 + tarot + planet + card:
            shelf.append(luck.pick("frontsho1", FACES))
        else:
            shelf.append(luck.consumable("spectral", "sho"))
    return shelf


def check_rerolls(table, slots=2, taken=(), **weights):
    luck = Luck(taken=taken)
    for _ in range(12):
        shelf = shelf_keys(luck, slots, **weights)
        assert table.do("reroll").keys("shop") == shelf
        luck.unavailable -= set(shelf)


def test_rerolls_cost_1_more_each_and_leave_packs_and_vouchers():
    table = shopping(packs=["p_arcana_normal"], vouchers=["v_blank"], money=200)
    check_rerolls(table)
    assert (table.money, len(table.packs), len(table.vouchers)) == (200 - sum(range(5, 17)), 1, 1)
    assert table.do("next_round").select().reroll_cost == 5


def test_buying_needs_money_and_room():
    table = shopping(shop=["c_mars", "j_duo", "S_A"], consumables=["c_sun"] * 2, money=7)
    table.refuses("money", "buy", area="shop", index=1)
    table.refuses("no consumable slot", "buy", area="shop", index=0)
    table.refuses("only a consumable", "buy", area="shop", index=2, use=True)
    assert table.buy(use=True).hand_levels["Four of a Kind"] == 2
    assert (table.buy(index=1).money, table.draw_pile[0], len(table.draw_pile)) == (
        7 - 3 - 1,
        *cards("SA"),
        53,
    )
    assert shopping(shop=[item("j_duo", free=True)], money=-30).buy().jokers[0]["sell"] == 4


def test_the_antes_voucher_is_offered_until_bought():
    assert new_shop(ante_voucher="v_blank").keys("vouchers") == ["v_blank"]
    table = new_shop(ante_voucher="v_blank", money=10, hand_levels={"High Card": 99}).buy("voucher")
    assert table.do("next_round").select().played(0).do("cash_out").vouchers == []


def test_a_voucher_is_drawn_only_if_unowned_and_its_first_half_is_owned():
    owned = [key for key in keys("voucher") if key not in ("v_hone", "v_glow_up")]
    for owned_vouchers, offered in (
        (owned, "v_hone"),
        ([*owned, "v_hone"], "v_glow_up"),
        (keys("voucher"), "v_blank"),
    ):
        table = won(blind="Boss", boss="bl_wall", owned_vouchers=owned_vouchers).do("cash_out")
        assert table.keys("vouchers") == [offered]


@covers_each(
    "key, field, value",
    [
        ("v_crystal_ball", "consumable_slots", 2 + 1),
        ("v_antimatter", "joker_slots", 5 + 1),
        ("v_grabber", "hands_left", 4 + 1),
        ("v_nacho_tong", "hands_left", 4 + 2),
        ("v_wasteful", "discards_left", 4 + 1),
        ("v_recyclomancy", "discards_left", 4 + 2),
        ("v_paint_brush", "hand_size", 8 + 1),
        ("v_palette", "hand_size", 8 + 2),
        ("v_reroll_surplus", "reroll_cost", 5 - 2),
        ("v_reroll_glut", "reroll_cost", 5 - 4),
        ("v_hieroglyph", "hands_left", 4 - 1),
        ("v_petroglyph", "discards_left", 4 - 1),
        ("v_blank", "money", 100 - 10),
    ],
)
def test_a_voucher_changes_a_number_now_and_for_good(key, field, value):
    table = bought(key)
    assert table.view[field] == value
    assert table.do("next_round").select().view[field] == value


@pytest.mark.parametrize("key", ["v_hieroglyph", "v_petroglyph"])
def test_going_back_an_ante_keeps_the_boss_tags_and_place(key):
    table = bought(key, boss="bl_ox", skip_tags=["tag_skip", "tag_boss"]).do("next_round")
    assert (table.ante, table.blind, table.boss, table.skip_tags[1]) == (0, "Big", "bl_ox", "tag_boss")
    assert table.select().target == 100 * 1.5
    assert table.keys("draw_pile") == Luck().shuffle("nr0", table.by_age("deck"))[:-8]


@covers_each("key, slots", [("v_overstock_norm", 3), ("v_overstock_plus", 4)])
def test_overstock_fills_every_empty_slot(key, slots):
    assert bought(key).keys("shop") == shelf_keys(Luck(), slots)


@covers_each(
    "key, costs, sell",
    [
        ("v_clearance_sale", [int(10.5 * 0.75), int(3.5 * 0.75), 1, int(8.5 * 0.75)], 6 // 2),
        ("v_liquidation", [int(10.5 * 0.5), int(3.5 * 0.5), 1, int(8.5 * 0.5)], 4 // 2),
    ],
)
def test_a_discount_reprices_everything_but_rerolls(key, costs, sell):
    table = bought(key, shop=["j_blueprint", "c_mars", "S_A"], packs=["p_arcana_mega"])
    assert (table.flags("cost", "shop") + table.flags("cost", "packs"), table.reroll_cost) == (costs, 5)
    assert bought(key, shop=["j_duo"]).buy().jokers[0]["sell"] == sell


@covers_each(
    "key, low, high, edition",
    [
        ("v_hone", 0.91, 0.92, False),
        ("v_hone", 0.92, 0.96, "foil"),
        ("v_hone", 0.96, 0.98, "holo"),
        ("v_hone", 0.988, 0.994, "polychrome"),
        ("v_glow_up", 0.83, 0.84, False),
        ("v_glow_up", 0.84, 0.92, "foil"),
        ("v_glow_up", 0.92, 0.96, "holo"),
        ("v_glow_up", 0.976, 0.988, "polychrome"),
    ],
)
def test_editions_grow_commoner(key, low, high, edition):
    table = bought(key, consumables=["c_judgement"], seed=seed_rolling("edijud1", low, high))
    assert table.use().flags("edition", "jokers") == [edition]


@covers_each(
    "key, weights",
    [
        ("v_tarot_merchant", {"tarot": 4 * 2.4}),
        ("v_tarot_tycoon", {"tarot": 4 * 8}),
        ("v_planet_merchant", {"planet": 4 * 2.4}),
        ("v_planet_tycoon", {"planet": 4 * 8}),
        ("v_magic_trick", {"card": 4}),
    ],
)
def test_a_voucher_changes_what_the_shelf_holds(key, weights):
    check_rerolls(bought(key, money=200), **weights)


@covers("b_ghost")
def test_the_ghost_deck_starts_with_hex_and_its_shops_stock_spectrals():
    check_rerolls(shopping(deck="b_ghost", money=200), taken=["c_hex"], spectral=2)


@covers("v_illusion")
def test_illusion_rolls_for_every_slot_and_again_for_a_cards_edition():
    def second_slot_is_a_fancy_card(luck):
        kinds = [luck.roll("cdt1") > 28 / 32 for _ in range(2)]
        rolls = [luck.roll("illusion") for _ in range(3)] if kinds == [False, True] else [0] * 3
        return rolls[0] < 0.6 < rolls[1] and rolls[2] > 0.8

    luck = Luck(seed_where(second_slot_is_a_fancy_card))
    assert second_slot_is_a_fancy_card(luck)
    offer = bought("v_illusion", seed=luck.seed).do("reroll").shop[1]
    edition = luck.sure_edition("illusion")
    assert offer == {
        "key": luck.pick("frontsho1", FACES),
        "enhancement": luck.pick("Enhancedsho1", ENHANCEMENTS),
        "edition": edition,
        "cost": 1 + {"foil": 2, "holo": 3, "polychrome": 5}[edition],
    }


@covers_each("key, interest", [("v_seed_money", 50 // 5), ("v_money_tree", 100 // 5)])
def test_more_money_earns_interest(key, interest):
    table = bought(key, money=500, hand_levels={"High Card": 99}).do("next_round").select().played(0)
    assert table.payout == 4 + 3 + interest


@covers("v_omen_globe")
def test_omen_globe_puts_spectrals_in_arcana_packs():
    seed = seed_where(lambda luck: [luck.roll("omen_globe") > 0.8 for _ in range(3)] == [False, True, False])
    luck = Luck(seed)
    expected = [luck.consumable(*kind) for kind in (("tarot", "ar1"), ("spectral", "ar2"), ("tarot", "ar1"))]
    assert (
        bought("v_omen_globe", packs=["p_arcana_normal"], seed=seed).buy("pack").keys("pack_cards")
        == expected
    )


@covers("v_telescope")
def test_telescope_starts_a_pack_with_the_most_played_hands_planet():
    scene = {"packs": ["p_celestial_normal"], "consumables": ["c_jupiter"]}
    luck = Luck(taken=["c_jupiter"])
    drawn = [luck.consumable("planet", "pl1") for _ in range(3)]
    table = bought("v_telescope", hand_plays={"Pair": 3, "Flush": 3, "Full House": 2}, **scene)
    assert table.buy("pack").keys("pack_cards") == ["c_jupiter", *drawn[:2]]
    assert bought("v_telescope", **scene).buy("pack").keys("pack_cards") == drawn


@covers("v_observatory")
def test_observatory_multiplies_after_the_jokers_for_matching_planets():
    tray = ["c_pluto", "c_mars", "c_pluto"]
    assert deal("S2", "j_joker", owned_vouchers=["v_observatory"], consumables=tray).play() == (
        7,
        5 * 1.5 * 1.5,
    )


@covers("v_directors_cut", "v_retcon")
def test_the_boss_is_rerolled_for_10_once_an_ante_or_with_retcon_at_will():
    choosing(money=50).refuses("Director's Cut", "reroll_boss")
    table = bought("v_directors_cut", boss="bl_ox").do("next_round").do("reroll_boss")
    assert (table.money, table.boss != "bl_ox") == (100 - 10 - 10, True)
    table.refuses("already", "reroll_boss")
    assert not won(blind="Boss", boss="bl_wall", boss_rerolled=True).do("cash_out").boss_rerolled
    table = bought("v_retcon", money=39).do("next_round").do("reroll_boss").do("reroll_boss")
    table.refuses("money", "reroll_boss")


def standard_card(luck):
    made = {"enhancement": luck.pick("Enhancedsta1", ENHANCEMENTS)} if luck.roll("stdset1") > 0.6 else {}
    made["key"] = luck.pick("frontsta1", FACES)
    if (u := luck.roll("standard_edition1")) > 1 - 0.04 * 2:
        made["edition"] = "polychrome" if u > 1 - 0.006 * 2 else "holo" if u > 1 - 0.02 * 2 else "foil"
    if luck.roll("stdseal1") > 0.8:
        made["seal"] = luck.seal("stdsealtype1")
    return made


CONTENTS = {
    "arcana": lambda luck: luck.consumable("tarot", "ar1"),
    "celestial": lambda luck: luck.consumable("planet", "pl1"),
    "spectral": lambda luck: luck.consumable("spectral", "spe"),
    "buffoon": lambda luck: luck.joker("buf"),
    "standard": lambda luck: standard_card(luck)["key"],
}


@covers_each(
    "key, cost, size, picks",
    [
        (f"p_{kind}_{name}", cost, size - (kind in ("spectral", "buffoon")), picks)
        for kind in CONTENTS
        for name, cost, size, picks in (("normal", 4, 3, 1), ("jumbo", 6, 5, 1), ("mega", 8, 5, 2))
    ],
)
def test_a_pack_offers_its_cards(key, cost, size, picks):
    kind, luck = key.split("_")[1], Luck()
    table = shopping("j_caino", packs=[key], money=10).buy("pack")
    assert table.keys("pack_cards") == [CONTENTS[kind](luck) for _ in range(size)]
    assert (table.money, len(table.hand)) == (10 - cost, 8 if kind in ("arcana", "spectral") else 0)
    for _ in range(picks):
        pick = next(action for action in table.game.legal_actions() if action.type == "pick")
        table.pick(pick.index, *pick.cards)
    assert (table.phase, table.hand, table.pack_cards) == ("shop", [], [])


@pytest.mark.parametrize("seed", [SEED, "A", "B", seed_rolling("standard_edition1", 0.997)])
def test_standard_packs_roll_enhancement_edition_and_seal(seed):
    luck = Luck(seed)
    made = [standard_card(luck) for _ in range(5)]
    table = opened("p_standard_jumbo", seed=seed)
    assert table.pack_cards == made
    assert table.pick(2).draw_pile[0] == made[2]


def test_a_pick_must_be_usable_or_have_room():
    table = opened("p_buffoon_normal", *["j_caino"] * 5)
    table.refuses("no joker slot", "pick", index=0)
    assert len(table.sell().pick().jokers) == 5
    table = shopping(phase="pack", pack_cards=["c_fool", "c_sun"], hand=cards("S2 S3"), picks_left=2)
    table.refuses("no Tarot or Planet", "pick", index=0)
    assert table.pick(1, 0).pick(0).keys("consumables") == ["c_sun"]


@pytest.mark.parametrize(
    "key, open_gate, shut_gate",
    [
        ("j_steel_joker", {"unseen": cards("S2:steel")}, {}),
        ("j_stone", {"unseen": cards("S2:stone")}, {}),
        ("j_lucky_cat", {"unseen": cards("S2:lucky")}, {}),
        ("j_glass", {"unseen": cards("S2:glass")}, {}),
        ("j_ticket", {"unseen": cards("S2:gold")}, {}),
        ("j_cavendish", {"gros_michel_extinct": True}, {}),
        ("j_gros_michel", {}, {"gros_michel_extinct": True}),
        ("j_hanging_chad", {}, {"profile": "new"}),
    ],
)
def test_a_gated_joker_is_offered_only_while_its_gate_is_open(key, open_gate, shut_gate):
    def would_draw_it(luck):
        luck.unavailable = set()
        return luck.joker("jud") == key

    scene = {"consumables": ["c_judgement"], "seed": seed_where(would_draw_it)}
    assert shopping(**scene, **open_gate).use().keys("jokers") == [key]
    assert shopping("j_ring_master", **scene, **shut_gate).use().keys("jokers")[1] != key


def test_an_empty_pool_gives_its_fallback():
    for pack, group, fallback in (
        ("p_buffoon_normal", "joker", "j_joker"),
        ("p_arcana_normal", "tarot", "c_strength"),
        ("p_celestial_normal", "planet", "c_pluto"),
        ("p_spectral_normal", "spectral", "c_incantation"),
    ):
        assert set(opened(pack, profile=keys(group)).keys("pack_cards")) == {fallback}
    assert (
        won(blind="Boss", boss="bl_wall", profile=keys("tag")).do("cash_out").skip_tags == ["tag_handy"] * 2
    )
