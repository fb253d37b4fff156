"""Blinds, bosses, and how a round and a run end."""

import pytest

from balatro_engine import Game
from balatro_engine.catalogue import keys
from tests.engine.luck import Luck
from tests.engine.table import (
    Table,
    against,
    cards,
    choosing,
    covers,
    covers_each,
    deal,
    facing,
    item,
    won,
)

SIZES = {"bl_wall": 4, "bl_needle": 1, "bl_final_vessel": 6}


@covers("bl_small", "bl_big")
def test_the_first_two_blinds_pay_3_and_4_and_1_a_hand_left():
    assert choosing().select().target == 300
    assert choosing(blind="Big").select().target == 300 * 1.5
    assert won(hands_left=3).payout == 3 + 2
    assert won(blind="Big").payout == 4


@pytest.mark.parametrize("boss", keys("blind")[2:])
def test_a_boss_has_its_target_and_pays_even_when_disabled(boss):
    assert facing(boss, ante=3).target == 2000 * SIZES.get(boss, 2)
    table = won(blind="Boss", boss=boss, boss_disabled=True)
    assert (table.payout, table.ante) == (8 if boss.startswith("bl_final") else 5, 2)


@covers_each(
    "key, debuffed",
    [
        ("bl_goad", "S_K C_4"),
        ("bl_head", "H_Q C_4"),
        ("bl_club", "C_3 C_4"),
        ("bl_window", "D_A C_4"),
        ("bl_plant", "S_K H_Q"),
        ("bl_pillar", "C_3"),
        ("bl_final_leaf", "S_K H_Q C_3 D_A C_4 S_J"),
    ],
)
def test_a_boss_debuffs_cards_until_it_is_disabled(key, debuffed):
    table = facing(key, "j_luchador", unseen=cards("SK HQ C3:played DA C4:wild SJ:stone"))
    assert {held["key"] for held in table.hand if held.get("debuff")} == set(debuffed.split())
    assert not any(table.sell().flags("debuff"))


def test_the_pillar_remembers_all_cards_played_until_the_ante_ends():
    table = won(hand="SA S2 | S3", unseen=[], blind="Big", boss="bl_pillar")
    assert table.do("cash_out").do("next_round").select().flags("debuff") == [True, False, True]
    assert not any(won(blind="Boss", boss="bl_wall").flags("played_this_ante", "draw_pile"))
    assert against("bl_pillar", "S2:played", consumables=["c_empress"]).use(0).play() == (7, 1 + 4)


def test_dnas_copy_stays_live_under_the_pillar():
    assert against("bl_pillar", "S2", "j_dna", "j_smeared", hand_size=1).played().sell(1).hand == cards("S2")


def test_verdant_leaf_yields_to_a_jokers_sale_only():
    table = against("bl_final_leaf", "S2", "j_egg", consumables=["c_mars"])
    assert table.sell(0, "consumable").flags("debuff") == [True]
    assert table.sell().play() == (7, 1)


@covers("bl_house")
def test_the_house_hides_the_first_deal():
    table = facing("bl_house", "j_luchador")
    assert table.game.view()["hand"] == [{"face_down": True}] * 8
    assert sum(table.discard(0, 1).flags("face_down")) == 8 - 2
    assert not any(table.sell().flags("face_down"))


@covers("bl_fish")
def test_the_fish_hides_cards_drawn_after_a_play():
    table = facing("bl_fish")
    assert not any(table.discard(0, 1).flags("face_down"))
    assert sum(table.played(0, 1, 2).flags("face_down")) == 3


@covers("bl_mark")
def test_the_mark_hides_faces():
    assert facing("bl_mark", unseen=cards("SA SK SJ ST SQ:stone")).flags("face_down") == [0, 1, 1, 0, 0]


@covers("bl_wheel")
def test_the_wheel_hides_1_card_in_7():
    table, luck = facing("bl_wheel", hand_size=40), Luck()
    drawn = luck.shuffle("nr1", table.by_age("deck"))[::-1]
    hidden = {key for key, hit in zip(drawn, luck.hits("wheel", 7, 40), strict=False) if hit}
    assert {held["key"] for held in table.hand if held.get("face_down")} == hidden != set()


@covers("bl_hook")
def test_the_hook_discards_two_held_cards():
    table, luck = against("bl_hook", "S2 | S3 S4 S5 S6 S7", unseen=[]), Luck()
    held = [key for key in table.by_age() if key != "S_2"]
    for _ in range(2):
        held.remove(luck.pick("hook", held))
    assert table.played().keys("hand") == sorted(held)
    assert against("bl_hook", "S2 | S3:steel").play() == (7, 1)


@covers("bl_ox")
def test_the_ox_zeroes_money_and_debt_for_its_hand():
    assert [against("bl_ox", "S2", money=money).played().money for money in (30, -5)] == [0, 0]
    assert against("bl_ox", "S2 H2", money=30).played().money == 30


def test_the_oxs_tie_goes_to_the_last_in_the_hand_table():
    plays = {"Flush": 3, "Two Pair": 3, "Pair": 3}
    assert won(blind="Boss", boss="bl_wall", hand_plays=plays).ox_hand == "Two Pair"


@covers("bl_tooth")
def test_the_tooth_takes_1_a_card_before_scoring():
    table = against("bl_tooth", "S9 S3 S2", "j_bull", money=5)
    assert table.play() == (14 + 2 * (5 - 3), 1)
    assert table.played(0, 1, 2).money == 2 - 3


@covers("bl_arm")
def test_the_arm_takes_a_level_for_good():
    table = against("bl_arm", "S2", "j_luchador", hand_levels={"High Card": 3})
    assert (table.play(), table.sell().hand_levels["High Card"]) == ((5 + 10 + 2, 2), 2)
    assert against("bl_arm", "S2").played().hand_levels["High Card"] == 1


@covers("bl_flint")
def test_the_flint_halves_the_start_rounding_up():
    assert against("bl_flint", "S2").play() == (3 + 2, 1)
    assert against("bl_flint", "S2 H2 C2", "j_joker").play() == (15 + 6, 2 + 4)


@covers("bl_psychic")
def test_the_psychic_rejects_fewer_than_five_cards():
    assert against("bl_psychic", "S2 H2 C2 D2", "j_joker").play() == (0, 0)
    assert against("bl_psychic", "S2 H2 C3 D4 S9").play() == (14, 2)


@covers("bl_eye", "bl_mouth")
def test_the_eye_rejects_repeats_and_the_mouth_all_else():
    for boss, scores in (("bl_eye", [(16, 1), (30, 2), (0, 0)]), ("bl_mouth", [(16, 1), (0, 0), (7, 1)])):
        table = against(boss, "SA SK HK S2", unseen=[])
        assert [table.play(0), table.play(0, 1), table.play(0)] == scores


@covers_each(
    "key, field, taken, restored",
    [
        ("bl_water", "discards_left", 0, 4),
        ("bl_needle", "hands_left", 1, 4),
        ("bl_manacle", "hand_size", 7, 8),
        ("bl_wall", "target", 300 * 4, 300 * 2),
        ("bl_final_vessel", "target", 300 * 6, 300 * 2),
    ],
)
def test_an_opening_effect_is_undone_by_disabling(key, field, taken, restored):
    table = facing(key, "j_luchador")
    assert (table.view[field], table.sell().view[field]) == (taken, restored)


def test_the_manacle_gives_back_one_card_too_many():
    table = facing("bl_manacle", "j_luchador")
    assert (len(table.hand), len(table.sell().hand)) == (7, 7 + 2)
    assert facing("bl_manacle", hand_levels={"High Card": 99}).played(0).hand_size == 8


@covers("bl_serpent")
def test_the_serpent_always_draws_three():
    table = facing("bl_serpent", "j_luchador")
    assert [len(table.discard(0).hand), len(table.played(3, 4, 5, 6, 7).hand)] == [8 - 1 + 3, 10 - 5 + 3]
    assert len(table.sell().discard(0).hand) == 8
    assert len(against("bl_serpent", "S2", unseen=cards("S3 S4")).discard().hand) == 2


@covers("bl_final_acorn")
def test_amber_acorn_hides_the_jokers_and_its_third_shuffle_orders_them():
    jokers, luck = ["j_joker", "j_egg", "j_duo", "j_sly", "j_luchador"], Luck()
    order = [luck.shuffle("aajk", jokers) for _ in range(3)][2]
    table = facing("bl_final_acorn", *jokers, unseen=cards("S2 S3"))
    assert (table.keys("jokers"), table.game.view()["jokers"]) == (order, [{"face_down": True}] * 5)
    assert table.play(1) == (7, 1 + 4)
    assert not any(table.sell(order.index("j_luchador")).flags("face_down", "jokers"))
    with_chicot = facing("bl_final_acorn", *jokers[:4], "j_chicot").game.view()["jokers"]
    assert [joker["key"].replace("chicot", "luchador") for joker in with_chicot] == order


@covers("bl_final_heart")
def test_crimson_heart_moves_on_after_each_play_but_not_a_discard():
    table, luck = facing("bl_final_heart", "j_joker", "j_egg", "j_duo"), Luck()
    victim = None
    for _ in range(3):
        victim = luck.pick("crimson_heart", [slot for slot in range(3) if slot != victim])
        assert table.discard(0).flags("debuff", "jokers") == [slot == victim for slot in range(3)]
        table.play(0)
    assert facing("bl_final_heart", "j_joker").played(0).flags("debuff", "jokers") == [True]


def test_crimson_heart_stays_put_when_a_consumable_empties_the_hand():
    jokers = (item("j_joker", debuff=True), "j_egg")
    table = against("bl_final_heart", "S2", *jokers, consumables=["c_hanged_man"]).use(0)
    assert (len(table.hand), table.flags("debuff", "jokers")) == (8, [True, False])


def test_crimson_hearts_victim_misses_the_payout_and_then_recovers():
    table = won(item("j_golden", debuff=True), blind="Boss", boss="bl_final_heart")
    assert (table.payout, table.flags("debuff", "jokers")) == (8, [False])


@covers("bl_final_bell")
def test_cerulean_bells_card_is_in_every_selection():
    table, luck = facing("bl_final_bell", "j_luchador", consumables=["c_sun"]), Luck()
    for _ in range(2):
        forced = table.forced_card
        assert table.hand[forced]["key"] == luck.pick("cerulean_bell", table.by_age())
        for kind, arguments in (("play", {}), ("discard", {}), ("use", {"index": 0})):
            table.refuses("Cerulean Bell", kind, cards=[(forced + 1) % 8], **arguments)
        table.discard(forced)
    assert "forced_card" not in table.sell().view


def test_a_round_is_lost_without_hands_cards_or_hand_size():
    assert won(target=8).phase == "game_over"
    assert won(target=7).phase == "round_eval"
    assert deal("S2", unseen=[]).discard().phase == "game_over"
    assert choosing(hand_size=0).select().phase == "game_over"


def test_interest_is_1_for_each_5_held_up_to_5():
    assert [won(money=money).payout - 3 for money in (-10, 4, 5, 24, 25, 99)] == [0, 0, 1, 4, 5, 5]


def test_the_boss_cannot_be_skipped():
    choosing(blind="Boss").refuses("cannot be skipped", "skip_blind")


def test_bosses_fit_the_ante_and_do_not_repeat_while_others_wait():
    early = ["bl_club", "bl_goad", "bl_head", "bl_hook", "bl_manacle", "bl_pillar", "bl_psychic", "bl_window"]
    showdown = sorted(key for key in keys("blind") if key.startswith("bl_final"))
    for ante, bosses in ((1, early), (8, showdown), (16, showdown)):
        table = choosing(ante=ante, boss=bosses[0], owned_vouchers=["v_retcon"], money=100)
        luck, waiting = Luck(), bosses[1:]
        while waiting:
            assert table.do("reroll_boss").boss == waiting.pop(luck.pick("boss", range(len(waiting))))
        assert table.do("reroll_boss").boss == luck.pick("boss", bosses)


def test_the_run_is_won_at_ante_end_and_endless_play_goes_on():
    final = {"blind": "Boss", "boss": "bl_wall", "ante": 3, "ante_end": 3}
    game = won(**final).game
    assert (game.over, game.won) == (True, True)
    table = won(**final, endless=True, unseen=[]).do("cash_out").do("next_round").select().played(0)
    assert (table.ante, table.phase, table.won) == (4, "game_over", True)
    assert not won(**final | {"ante": 2}).won


def test_ante_start_sets_the_first_target_and_is_no_standard_start():
    game = Game("A", ante_start=5)
    assert (Table(game).select().target, game.standard_start, Game("A").standard_start) == (
        11000,
        False,
        True,
    )


@pytest.mark.parametrize(
    "ante, base",
    [
        (0, 100),
        (9, 110_000),  # 50,000 × (1.6 + 0.75^1.2) ≈ 115,400
        (10, 560_000),  # 50,000 × (1.6 + 1.5^1.4)^2 ≈ 566,000
        (11, 7_200_000),  # 50,000 × (1.6 + 2.25^1.6)^3 ≈ 7.28 million
        (12, 300_000_000),  # 50,000 × (1.6 + 3^1.8)^4 ≈ 303 million
    ],
)
def test_targets_outside_the_table_keep_two_digits(ante, base):
    assert choosing(ante=ante).select().target == base
