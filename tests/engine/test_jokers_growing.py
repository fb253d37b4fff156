"""Jokers that store a value."""

import pytest

from tests.engine.luck import Luck, seed_where, seed_with
from tests.engine.table import (
    against,
    cards,
    choosing,
    covers,
    covers_each,
    deal,
    facing,
    item,
    opened,
    shopping,
    won,
)

# A joker, its counter, a hand that makes it grow, the counter afterwards, and that hand's chips and mult.
GROWTH = [
    ("j_runner", {"chips": 15}, "SA H2 C3 D4 S5", 15 + 15, (55 + 30, 4)),
    ("j_square", {"chips": 8}, "S9 H4 C3 D2", 8 + 4, (14 + 12, 1)),
    ("j_wee", {"chips": 8}, "S2:Red H2", 8 + 3 * 8, (16 + 32, 2)),
    ("j_trousers", {"mult": 2}, "S3 H3 C3 D2 S2", 2 + 2, (53, 4 + 4)),
    ("j_green_joker", {"mult": 5}, "S2", 5 + 1, (7, 1 + 6)),
    ("j_ride_the_bus", {"mult": 5}, "S2 H2 SK", 5 + 1, (14, 2 + 6)),
    ("j_ride_the_bus", {"mult": 5}, "SK:debuff", 5 + 1, (5, 1 + 6)),
    ("j_ride_the_bus", {"mult": 5}, "SK", 0, (15, 1)),
    ("j_vampire", {"xmult": 1}, "S2:mult H2:glass C9:gold", 1 + 0.1 * 2, (14, 2 * 1.2)),
]


@covers_each("key, counter, hand, grown, scored", GROWTH)
def test_growth_counts_in_the_same_hand_and_a_copy_does_not_repeat_it(key, counter, hand, grown, scored):
    table = deal(hand, item(key, **counter))
    assert (table.play(), table.counter()) == (scored, grown)
    assert deal(hand, "j_blueprint", item(key, **counter)).played().counter(1) == grown


@pytest.mark.parametrize(
    "key, hand",
    [
        ("j_runner", "H2 H3 H4 H5 H7"),
        ("j_square", "S2 H2 C2 D2 S9"),
        ("j_wee", "S9 H2"),
        ("j_trousers", "S2 H2 C2 D2"),
    ],
)
def test_other_hands_bring_no_growth(key, hand):
    assert deal(hand, key).played().counter() == 0


@pytest.mark.parametrize(
    "counter, scored, keys",
    [
        ("chips", (14 + 3 + 3, 1), "j_runner j_square j_wee j_castle j_ice_cream"),
        ("mult", (14, 1 + 3 + 3), "j_ceremonial j_red_card j_flash j_popcorn j_trousers"),
        ("xmult", (14, 1 * 3 * 3), "j_constellation j_madness j_vampire j_hologram j_lucky_cat j_ramen"),
        ("xmult", (14, 1 * 3 * 3), "j_campfire j_glass j_hit_the_road j_caino j_yorick"),
    ],
)
def test_a_stored_value_scores_and_so_does_its_copy(counter, scored, keys):
    for key in keys.split():
        assert deal("S9", "j_blueprint", item(key, **{counter: 3})).play() == scored, key


def test_green_joker_loses_1_a_discard_down_to_0():
    table = deal("S2 S3 S4", item("j_green_joker", mult=2))
    assert [table.discard().counter() for _ in range(3)] == [1, 0, 0]


@covers("j_obelisk")
def test_obelisk_resets_when_the_hand_takes_the_lead():
    assert deal("S2", "j_obelisk", hand_plays={"Pair": 1}).play() == (7, 1 + 0.2)
    obelisk = item("j_obelisk", xmult=2)
    assert deal("S2", obelisk, hand_plays={"High Card": 2, "Pair": 3}).play() == (7, 2 + 0.2)
    assert deal("S2", obelisk, hand_plays={"High Card": 3, "Pair": 3}).play() == (7, 1)


def test_vampire_strips_live_scoring_cards_and_a_stone_scores_by_its_face():
    table = deal("S9:stone H2:bonus:debuff", "j_vampire")
    assert table.play() == (5 + 9, 1.1)
    assert sorted(table.flags("enhancement", "discard_pile"), key=bool) == [False, "m_bonus"]


@covers("j_midas_mask")
def test_midas_mask_gilds_scoring_faces_and_its_order_against_vampire_matters():
    table = deal("SK:glass HK SQ", "j_midas_mask")
    assert table.play() == (30, 2)
    assert table.flags("enhancement", "discard_pile").count("m_gold") == 2
    assert deal("SK", "j_midas_mask", "j_vampire").play() == (15, 1.1)
    assert deal("SK", "j_vampire", "j_midas_mask").play() == (15, 1)
    assert deal("SK", "j_midas_mask", "j_vampire", "j_brainstorm").played().discard_pile == cards("SK:played")


@covers("j_lucky_cat")
def test_lucky_cat_grows_once_a_trigger_even_if_both_rolls_hit():
    seed = seed_where(
        lambda luck: luck.hits("lucky_money", 15, 2) == luck.hits("lucky_mult", 5, 2) == [True, False]
    )
    table = deal("S2:lucky H2:lucky", "j_lucky_cat", seed=seed)
    assert table.play() == (14, (2 + 20) * 1.25)
    assert table.money == 20


@covers("j_castle", "j_hit_the_road")
def test_castle_and_hit_the_road_grow_with_live_discards():
    jokers = (item("j_castle", target="Hearts"), "j_hit_the_road", "j_brainstorm")
    table = deal("HJ SJ S2:wild HJ:debuff HJ:stone", *jokers).discard()
    assert (table.counter(0), table.counter(1)) == (2 * 3, 1 + 2 * 0.5)
    assert won(item("j_hit_the_road", xmult=3)).counter() == 1


@covers("j_yorick")
def test_yorick_grows_with_every_23rd_card():
    assert deal("S2 S3", "j_yorick").discard().jokers[0]["counters"] == {"xmult": 1, "remaining": 23 - 2}
    table = deal("S2 S3 S4", item("j_yorick", remaining=2)).discard()
    assert table.jokers[0]["counters"] == {"xmult": 2, "remaining": 23 - 1}
    assert won(item("j_yorick", remaining=2)).jokers[0]["counters"]["remaining"] == 2


@covers("j_ceremonial")
def test_the_dagger_eats_its_right_neighbour():
    table = choosing("j_egg", "j_ceremonial", "j_fibonacci", "j_joker").select()
    assert table.keys("jokers") == ["j_egg", "j_ceremonial", "j_joker"]
    assert table.counter(1) == 2 * (8 // 2)
    assert choosing("j_ceremonial", item("j_joker", eternal=True)).select().counter() == 0
    assert len(choosing("j_blueprint", "j_ceremonial").select().jokers) == 2


def test_a_doomed_joker_does_nothing_more_but_its_hand_size_lasts_for_the_deal():
    assert choosing("j_ceremonial", "j_ceremonial", "j_joker").select().keys("jokers")[1] == "j_joker"
    assert choosing("j_ceremonial", "j_burglar").select().hands_left == 4
    table = choosing("j_ceremonial", "j_juggler").select()
    assert (len(table.hand), table.hand_size) == (9, 8)


@covers("j_madness")
def test_madness_grows_and_kills_on_small_and_big_blinds():
    others = ["j_joker", "j_egg", "j_sly"]
    table = choosing("j_madness", item("j_duo", eternal=True), *others).select()
    others.remove(Luck().pick("madness", others))
    assert (table.counter(), table.keys("jokers")[2:]) == (1.5, others)
    assert choosing("j_madness", blind="Big").select().counter() == 1.5
    table = facing("bl_wall", "j_madness", "j_joker")
    assert (table.counter(), len(table.jokers)) == (1, 2)


@covers("j_constellation")
def test_constellation_grows_with_planets_but_not_black_hole():
    table = shopping("j_constellation", "j_brainstorm", consumables=["c_pluto", "c_black_hole"])
    assert table.use().use().counter() == 1 + 0.1


@covers("j_red_card")
def test_red_card_grows_when_any_pick_is_skipped():
    assert opened("p_celestial_mega", "j_red_card").pick().do("skip_pack").counter() == 3
    assert opened("p_celestial_normal", "j_red_card").pick().counter() == 0


@covers("j_flash")
def test_flash_card_grows_with_free_and_paid_rerolls():
    assert shopping("j_flash", "j_chaos", money=5).do("reroll").do("reroll").counter() == 2 * 2


@covers("j_campfire")
def test_campfire_grows_with_sales_until_a_boss_is_beaten():
    table = shopping("j_campfire", "j_joker", consumables=["c_pluto"]).sell(1).sell(0, "consumable")
    assert table.counter() == 1 + 2 * 0.25
    assert won(item("j_campfire", xmult=2)).counter() == 2
    assert won(item("j_campfire", xmult=2), blind="Boss", boss="bl_wall").counter() == 1


@covers("j_hologram")
def test_hologram_grows_with_each_card_added():
    assert shopping("j_hologram", shop=["S_A"], money=1).buy().counter() == 1.25
    assert opened("p_standard_mega", "j_hologram").pick().pick().counter() == 1.5
    assert deal("S2", "j_hologram", "j_dna").play() == (7, 1.25)
    assert deal("S2 S3", "j_hologram", consumables=["c_death"]).use(0, 1).counter() == 1


@pytest.mark.parametrize(
    "joker, consumable, act, glass",
    [
        ("j_oops", "c_pluto", lambda table: table.played(0), 1.75),
        ("j_trading", "c_pluto", lambda table: table.discard(0), 1.75),
        ("j_egg", "c_hanged_man", lambda table: table.use(0), 1.75),
        ("j_egg", "c_immolate", lambda table: table.use(), 1),
    ],
)
@covers("j_glass", "j_caino")
def test_glass_joker_and_caino_see_cards_destroyed(joker, consumable, act, glass):
    table = act(deal("SK:glass S2", "j_glass", "j_caino", joker, joker, consumables=[consumable]))
    assert (table.counter(0), table.counter(1)) == (glass, 1 + 1)


def test_a_debuffed_card_is_no_face_to_caino():
    assert against("bl_plant", "SK S2", "j_caino", consumables=["c_hanged_man"]).use(0).counter() == 1


@covers("j_ice_cream", "j_selzer", "j_popcorn", "j_ramen", "j_turtle_bean")
def test_food_wears_away():
    table = won("j_ice_cream", "j_selzer", "j_popcorn", "j_turtle_bean", "j_brainstorm")
    assert [table.counter(slot) for slot in range(4)] == [100 - 5, 10 - 1, 20 - 4, 5 - 1]
    assert table.hand_size == 8 + 4
    assert deal("S2 S3 S4", "j_ramen").discard().counter() == 2 - 0.01 - 0.01 - 0.01


def test_food_is_destroyed_instead_of_running_out():
    last = [item("j_ice_cream", chips=5), item("j_selzer", hands=1), item("j_popcorn", mult=4)]
    table = won(*last, item("j_turtle_bean", hand_size=1))
    assert table.last_hand["score"] == (5 + 2 * 2 + 5) * (1 + 4)
    assert (table.jokers, table.hand_size) == ([], 8)
    assert deal("S2", item("j_ramen", xmult=1.01)).discard().jokers == []


@covers("j_gros_michel", "j_cavendish")
def test_bananas_die_by_their_own_rolls():
    table = won("j_gros_michel", seed=seed_with("gros_michel", 6, True))
    assert (table.jokers, table.gros_michel_extinct) == ([], True)
    safe = seed_where(lambda luck: 1 / 6 < luck.roll("gros_michel") < 1 / 5)
    assert not won("j_gros_michel", seed=safe).sell().gros_michel_extinct
    assert won("j_cavendish", seed=seed_with("cavendish", 1000, True)).jokers == []
    assert won("j_cavendish", seed=seed_where(lambda luck: 0.001 < luck.roll("cavendish") < 0.01)).jokers
