"""Hand types, sorting, enhancements, editions, seals and stickers."""

import pytest

from balatro_engine import Action, Game, IllegalAction
from tests.engine.luck import Luck, seed_rolling, seed_where, seed_with
from tests.engine.table import (
    against,
    cards,
    choosing,
    covers,
    covers_each,
    deal,
    item,
    keys_of,
    opened,
    shopping,
    won,
)


@pytest.mark.parametrize(
    "hand, name, chips, mult",
    [
        ("S2 HK CA D9", "High Card", 5 + 11, 1),
        ("SQ HK CA D2 S3", "High Card", 5 + 11, 1),
        ("S2 S3 S4 S5 S6:stone", "High Card", 5 + 5 + 50, 1),
        ("SK:stone HK:stone", "High Card", 5 + 50 + 50, 1),
        ("SK HK CA", "Pair", 10 + 20, 2),
        ("SK HK C2 D2 SA", "Two Pair", 20 + 24, 2),
        ("SK HK CK D2", "Three of a Kind", 30 + 30, 3),
        ("SA H2 C3 D4 S5", "Straight", 30 + 25, 4),
        ("SA HK CQ DJ ST", "Straight", 30 + 51, 4),
        ("S2 S3 S4 S5 H7:wild", "Flush", 35 + 21, 4),
        ("S2 S2 S3 S3 S7:debuff", "Flush", 35 + 10, 4),
        ("S2 S3 S4 S5 H7:wild:debuff", "High Card", 5, 1),
        ("SK HK CK D2 S2", "Full House", 40 + 34, 4),
        ("SK HK CK DK S2", "Four of a Kind", 60 + 40, 7),
        ("SA SK SQ SJ ST", "Straight Flush", 100 + 51, 8),
        ("SK HK CK DK SK", "Five of a Kind", 120 + 50, 12),
        ("SK SK SK S2 S2", "Flush House", 140 + 34, 14),
        ("SK SK SK SK SK", "Flush Five", 160 + 50, 16),
    ],
)
def test_the_best_hand_type_scores_its_own_cards(hand, name, chips, mult):
    table = deal(hand)
    assert (table.play(), table.last_hand["type"], table.hand_plays[name]) == ((chips, mult), name, 1)


@pytest.mark.parametrize(
    "order, expected", [("rank", "CA DK SQ HT S2 H2 C2 D2 DK SA"), ("suit", "SQ S2 HT H2 CA C2 DK D2 DK SA")]
)
def test_a_draw_sorts_the_hand_with_stones_last(order, expected):
    deck = cards("SA:stone H2 D2 SQ CA DK:stone C2 HT S2 DK")
    table = choosing(unseen=deck, hand_size=10, hand_sort=order).select()
    assert table.keys("hand") == keys_of(cards(expected))


def test_sorting_orders_the_hand_now_and_at_each_later_draw():
    table = deal("SA HK SQ H3", draw_pile=cards("H4 S2"), hand_size=4)
    untouched = table.game.clone()
    assert table.do("sort", by="suit").hand == cards("SA SQ HK H3")
    assert table.discard(0).hand == cards("SQ S2 HK H3")
    assert (table.hand_sort, table.game.config()["hand_sort"]) == ("suit", "rank")
    assert table.game.redeal(0).view() == table.game.view()
    assert table.do("sort", by="rank").discard(0).hand == cards("SQ H4 H3 S2")
    assert untouched.view()["hand"] == cards("SA HK SQ H3")


def test_a_sort_is_spelled_checked_and_left_out_of_the_listed_moves():
    game, move = Game("A", hand_sort="suit"), {"type": "sort", "by": "rank"}
    with pytest.raises(IllegalAction, match="no cards are held"):
        game.step(move)
    game.step({"type": "select_blind"})
    for wrong in {"type": "sort"}, move | {"by": "colour"}, move | {"by": ["rank"]}:
        with pytest.raises(IllegalAction, match="must be rank or suit"):
            game.step(wrong)
    assert Action.from_dict(move).to_dict() == move
    assert "sort" not in {action.type for action in game.legal_actions()}
    before = game.hash()
    game.step(move)
    assert game.hash() != before
    game.step(move | {"by": "suit"})
    assert game.hash() == before


def test_manual_order_lasts_until_the_next_draw():
    table = deal("SA SK SQ", draw_pile=cards("S2"), hand_size=3).do("move", area="hand", order=[2, 0, 1])
    assert table.hand == cards("SQ SA SK")
    assert table.discard(2).hand == cards("SA SQ S2")


@covers_each(
    "key, hand, chips, mult",
    [
        ("m_bonus", "S2:bonus", 5 + 2 + 30, 1),
        ("m_mult", "S2:mult | S3:mult", 7, 1 + 4),
        ("m_wild", "S2 S3 S4 S5 H7:wild", 35 + 21, 4),
        ("m_glass", "S2:glass H2:glass", 14, 2 * 2 * 2),
        ("m_steel", "S2:steel | S3:steel", 7, 1 * 1.5),
        ("m_stone", "S2 H2 C2:stone", 14 + 50, 2),
        ("foil", "S2:foil | S3:foil", 7 + 50, 1),
        ("holo", "S2:holo", 7, 1 + 10),
        ("polychrome", "S2:mult:polychrome", 7, (1 + 4) * 1.5),
        ("holo", "S2:glass:holo", 7, 1 * 2 + 10),
        ("Red", "S2:mult:polychrome:Red", 5 + 2 + 2, ((1 + 4) * 1.5 + 4) * 1.5),
        ("Red", "S2 | S3:steel:Red", 7, 1 * 1.5 * 1.5),
    ],
)
def test_what_a_card_carries_scores(key, hand, chips, mult):
    assert deal(hand).play() == (chips, mult)


def test_a_debuffed_card_does_nothing():
    table = against("bl_goad", "S2:glass:foil:Gold | S3:steel S4:gold:Blue", "j_oops", "j_oops", target=1)
    assert (table.play(), table.money, table.consumables, len(table.owned_cards())) == ((5, 1), 0, [], 52)
    assert against("bl_goad", "S2:Purple").discard().consumables == []


def test_glass_breaks_1_time_in_4_if_it_scored():
    table = deal("S9:glass S2:glass H2:glass", seed=seed_with("glass", 4, False, True)).played()
    assert sorted(table.keys("discard_pile")) == ["S_2", "S_9"]


@covers("m_lucky")
def test_a_lucky_card_makes_both_rolls_on_each_trigger():
    seed = seed_where(
        lambda luck: luck.hits("lucky_money", 15, 2) + luck.hits("lucky_mult", 5, 2) == [0, 1, 1, 0]
    )
    table = deal("S2:lucky:Red", seed=seed)
    assert (table.play(), table.money) == ((5 + 2 * 2, 1 + 20), 20)


@covers("m_gold")
def test_held_gold_cards_pay_before_interest_and_are_repeated():
    table = won(hand="S2 | S3:gold S4:gold")
    assert (table.money, table.payout) == (2 * 3, 3 + 1)
    assert won("j_blueprint", "j_mime", hand="S2 | S3:gold:Red").money == (1 + 1 + 2) * 3


@covers("Gold")
def test_a_gold_seal_pays_on_each_trigger():
    assert deal("S2:Gold", "j_hack").played().money == 2 * 3


@covers("Blue")
def test_a_held_blue_seal_makes_the_last_hands_planet():
    assert won(hand="S2:Blue H2 | S3:Blue").keys("consumables") == ["c_mercury"]
    assert won("j_mime", "j_mime", hand="S2 | S3:Blue").keys("consumables") == ["c_pluto"] * 2


@covers("Purple")
def test_a_discarded_purple_seal_makes_a_tarot():
    luck = Luck()
    made = [luck.consumable("tarot", "8ba") for _ in range(2)]
    assert deal("S2:Purple S3:Purple S4:Purple").discard().keys("consumables") == made
    assert deal("S2:Purple").played().consumables == []


@pytest.mark.parametrize(
    "edition, scored, cost",
    [
        ("foil", (7 + 50, 1 * 3), 4 + 2),
        ("holo", (7, (1 + 10) * 3), 4 + 3),
        ("polychrome", (7, 1 * 3 * 1.5), 4 + 5),
        ("negative", (7, 1 * 3), 4 + 5),
    ],
)
def test_a_jokers_edition_scores_and_costs_more(edition, scored, cost):
    joker = item("j_cavendish", edition=edition)
    assert deal("S2", joker).play() == scored
    assert deal("S2", joker | {"debuff": True}).play() == (7, 1)
    table = shopping(shop=[joker], money=20).buy()
    assert (table.money, table.jokers[0]["sell"]) == (20 - cost, cost // 2)


@covers("negative")
def test_a_negative_card_brings_its_own_slot():
    table = shopping(*["j_egg"] * 5, shop=["j_joker", item("j_joker", edition="negative")], money=9)
    table.refuses("no joker slot", "buy", area="shop", index=0)
    assert (table.buy(index=1).joker_slots, table.sell(5).joker_slots) == (6, 5)
    assert won(item("j_egg", edition="negative", perishable=1)).joker_slots == 6
    emperor = item("c_emperor", edition="negative")
    table = shopping(consumables=[emperor, "c_mars", "c_venus"]).use()
    assert (len(table.consumables), table.consumable_slots) == (3, 2)


@pytest.mark.parametrize(
    "low, high, vouchers, edition",
    [
        (0.95, 0.96, [], False),
        (0.96, 0.98, [], "foil"),
        (0.98, 0.994, [], "holo"),
        (0.994, 0.997, [], "polychrome"),
        (0.997, 1, [], "negative"),
        (0.994, 0.997, ["v_hone", "v_glow_up"], "polychrome"),
    ],
)
def test_one_roll_decides_a_new_jokers_edition(low, high, vouchers, edition):
    table = opened(
        "p_buffoon_normal", "j_oops", owned_vouchers=vouchers, seed=seed_rolling("edibuf1", low, high)
    )
    assert table.flags("edition", "pack_cards")[0] == edition


@covers("eternal")
def test_an_eternal_joker_cannot_be_sold():
    table = shopping(item("j_joker", eternal=True), "j_egg")
    table.refuses("Eternal", "sell", area="joker", index=0)
    assert table.sell(1).keys("jokers") == ["j_joker"]


@covers("perishable")
def test_a_perishable_joker_counts_down_to_a_debuff():
    assert won(item("j_joker", perishable=5)).jokers == [item("j_joker", perishable=4, sell=1)]
    table = won(item("j_golden", perishable=1))
    assert (table.jokers, table.payout) == ([item("j_golden", perishable=0, debuff=True, sell=3)], 3)


@covers("rental")
def test_a_rental_joker_costs_1_and_then_3_a_round_even_when_debuffed():
    assert shopping(shop=[item("j_duo", rental=True, edition="holo")], money=1).buy().sell().money == 0 + 1
    assert won(item("j_joker", rental=True, perishable=0), money=1).money == 1 - 3
    assert won(item("j_joker", rental=True), money=1, target=999).money == 1
