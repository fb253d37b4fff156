"""Jokers that earn, save or lend money."""

import pytest

from tests.engine.luck import VISIBLE_HANDS, Luck, seed_with
from tests.engine.table import against, cards, covers, covers_each, deal, item, shopping, won


@covers_each(
    "key, scene, dollars",
    [
        ("j_golden", {}, 4),
        ("j_rocket", {}, 1),
        ("j_delayed_grat", {"discards_left": 3}, 3 * 2),
        ("j_delayed_grat", {"discards_left": 3, "discards_used": 1}, 0),
        ("j_cloud_9", {}, 4),
        ("j_cloud_9", {"unseen": cards("S9 H9:stone S8")}, 1),
        ("j_satellite", {"planets_used": ["c_pluto", "c_mars"]}, 2),
    ],
)
def test_a_payout_is_paid_once_and_not_while_debuffed(key, scene, dollars):
    assert won("j_blueprint", key, **scene).do("cash_out").money == 3 + dollars
    assert won(item(key, debuff=True), **scene).payout == 3


def test_satellite_counts_each_planet_once():
    table = deal("S2", "j_satellite", consumables=["c_mars", "c_mars"], target=1, hands_left=1)
    assert table.use().use().played().payout == 3 + 1


def test_rocket_rises_before_the_boss_pays():
    assert won("j_rocket", blind="Boss", boss="bl_wall").payout == 5 + (1 + 2)


def test_the_hook_does_not_spoil_delayed_gratification():
    assert won("j_delayed_grat", hand="S2 | S3 S4", blind="Boss", boss="bl_hook").payout == 5 + 4 * 2


@covers("j_to_the_moon")
def test_to_the_moon_raises_each_step_of_interest_but_not_their_number():
    assert won("j_to_the_moon", money=14).payout == 3 + 2 * 2
    assert won("j_to_the_moon", "j_to_the_moon", "j_brainstorm", money=99).payout == 3 + 5 * 3


@covers("j_egg", "j_gift")
def test_egg_and_gift_card_raise_sell_values():
    table = won("j_egg", "j_gift", "j_brainstorm", consumables=["c_mars"])
    assert table.flags("sell", "jokers") == [2 + 3 + 1, 3 + 1, 5 + 1]
    assert table.sell().sell(0, "consumable").money == 6 + (1 + 1)


@covers_each(
    "key, hand, dollars",
    [("j_rough_gem", "D2 D2:Red S2", 3 * 1), ("j_ticket", "S2:gold H2:gold C2 | D2:gold", 2 * 4)],
)
def test_scored_cards_earn(key, hand, dollars):
    assert deal(hand, key).played().money == dollars
    assert deal(hand, "j_blueprint", key).played().money == 2 * dollars


def test_golden_ticket_ignores_gold_seals():
    assert deal("S2:Gold", "j_ticket").played().money == 3


@covers("j_business")
def test_business_card_rolls_for_faces_only():
    seed = seed_with("business", 2, True, False, False, False)
    assert deal("S2 H2 SK HK", "j_business", seed=seed).played().money == 2


@covers("j_reserved_parking")
def test_reserved_parking_is_repeated_only_after_a_hit():
    jokers = ("j_reserved_parking", "j_mime")
    assert deal("S2 | S3 SK", *jokers, seed=seed_with("parking", 2, True, True)).played().money == 2
    assert deal("S2 | S3 SK", *jokers, seed=seed_with("parking", 2, False, True)).played().money == 0


@covers("j_faceless")
def test_faceless_pays_once_for_three_faces():
    assert deal("SK SQ SJ HJ S2", "j_blueprint", "j_faceless").discard().money == 2 * 5
    assert deal("SK SQ SJ", "j_faceless").discard().money == 5
    assert deal("SK SQ SJ:debuff SA", "j_faceless").discard().money == 0


@covers("j_mail")
def test_mail_in_rebate_pays_for_live_cards_of_its_rank():
    table = deal("S7 H7 C7:debuff D7:stone S8", "j_blueprint", item("j_mail", target="7"))
    assert table.discard().money == 2 * 2 * 5


@covers("j_trading")
def test_trading_card_buys_a_lone_first_discard():
    table = deal("S7:Purple | S8", "j_blueprint", "j_trading", item("j_mail", target="7")).discard()
    assert (table.money, len(table.owned_cards()), len(table.consumables)) == (3 + 5, 51, 1)
    assert len(table.discard(0).owned_cards()) == 51
    assert deal("S7 S8", "j_trading").discard().money == 0


@covers("j_todo_list")
def test_to_do_list_pays_for_exactly_its_hand_and_then_picks_another():
    todo = item("j_todo_list", target="Pair")
    assert deal("S2 H2", "j_blueprint", todo).played().money == 2 * 4
    assert deal("S2 H2 C2", todo).played().money == 0
    luck = Luck()
    luck.roll("to_do")  # When it was made.
    others = [hand for hand in VISIBLE_HANDS if hand != "Pair"]
    assert won(todo).jokers[0]["target"] == luck.pick("to_do", others)


@pytest.mark.parametrize(
    "boss, scene, money",
    [
        ("bl_psychic", {}, 8),
        ("bl_goad", {}, 8),
        ("bl_flint", {}, 8),
        ("bl_arm", {"hand_levels": {"High Card": 2}}, 8),
        ("bl_ox", {"money": 30}, 0 + 8),
        ("bl_arm", {}, 0),
        ("bl_head", {}, 0),
        ("bl_hook", {}, 0),
        ("bl_tooth", {}, -1),
        ("bl_ox", {"ox_hand": "Pair"}, 0),
        ("bl_flint", {"boss_disabled": True}, 0),
    ],
)
@covers("j_matador")
def test_matador_pays_when_the_hand_sets_off_the_boss(boss, scene, money):
    assert against(boss, "S2 | H3 H4", "j_matador", **scene).played().money == money


def test_matador_is_copied_on_a_rejected_hand():
    assert against("bl_psychic", "S2", "j_blueprint", "j_matador").played().money == 2 * 8


@covers("j_credit_card")
def test_credit_cards_stack_and_the_debt_outlasts_them():
    shopping("j_credit_card", "j_brainstorm", money=-16).refuses("money", "reroll")
    assert shopping("j_credit_card", money=-15).do("reroll").money == -20
    table = shopping("j_credit_card", "j_credit_card", money=-35).do("reroll").sell()
    assert table.money == -40 + 1


@covers("j_chaos")
def test_chaos_gives_one_reroll_that_does_not_raise_the_price():
    table = shopping("j_chaos", money=20)
    assert [table.do("reroll").money for _ in range(3)] == [20, 20 - 5, 20 - 5 - 6]
    table = shopping(shop=["j_chaos"], money=4).buy()
    assert table.reroll_cost == 0
    assert table.sell().reroll_cost == 5
    assert won("j_chaos", free_rerolls=0).do("cash_out").do("next_round").select().free_rerolls == 1


@covers("j_astronomer")
def test_astronomer_reprices_on_arriving_and_leaving():
    packs = ["p_celestial_mega", "p_arcana_normal"]
    table = shopping(shop=["j_astronomer", "c_mars", "c_fool"], packs=packs, money=8).buy()
    assert table.flags("cost", "shop") + table.flags("cost", "packs") == [0, 3, 0, 4]
    table.sell()
    assert table.flags("cost", "shop") + table.flags("cost", "packs") == [3, 3, 8, 4]
