"""Decks and stakes."""

from collections import Counter

import pytest

from balatro_engine import Game
from tests.engine.luck import FACES, SEED, Luck, seed_where
from tests.engine.table import Table, choosing, covers_each, deal, keys_of, new_shop, opened, won

PLAIN_START = {
    "money": 4,
    "hands_left": 4,
    "discards_left": 3,
    "hand_size": 8,
    "joker_slots": 5,
    "consumable_slots": 2,
    "target": 300,
    "starting_deck_size": 52,
    "owned_vouchers": [],
    "consumables": [],
}


def started(deck, stake=1, seed=SEED):
    return Table(Game(seed, deck, stake)).select()


@covers_each(
    "key, changes",
    [
        ("b_red", {"discards_left": 3 + 1}),
        ("b_blue", {"hands_left": 4 + 1}),
        ("b_yellow", {"money": 4 + 10}),
        ("b_green", {}),
        ("b_black", {"joker_slots": 5 + 1, "hands_left": 4 - 1}),
        (
            "b_magic",
            {"owned_vouchers": ["v_crystal_ball"], "consumable_slots": 3, "consumables": ["c_fool"] * 2},
        ),
        ("b_nebula", {"owned_vouchers": ["v_telescope"], "consumable_slots": 2 - 1}),
        ("b_ghost", {"consumables": ["c_hex"]}),
        ("b_abandoned", {"starting_deck_size": 52 - 12}),
        ("b_checkered", {}),
        ("b_zodiac", {"owned_vouchers": ["v_overstock_norm", "v_planet_merchant", "v_tarot_merchant"]}),
        ("b_painted", {"hand_size": 8 + 2, "joker_slots": 5 - 1}),
        ("b_anaglyph", {}),
        ("b_plasma", {"target": 300 * 2}),
        ("b_erratic", {}),
    ],
)
def test_a_deck_changes_the_start(key, changes):
    table = started(key)
    start = {field: table.view[field] for field in PLAIN_START} | {"consumables": table.keys("consumables")}
    assert start == PLAIN_START | changes


def test_three_decks_have_other_cards():
    def faces(deck):
        return sorted(keys_of(started(deck).owned_cards()))

    luck = Luck()
    assert faces("b_abandoned") == [face for face in FACES if face[2] not in "JQK"]
    assert Counter(faces("b_checkered")) == {face: 2 for face in FACES if face[0] in "SH"}
    assert faces("b_erratic") == started("b_erratic").by_age("deck")
    assert faces("b_erratic") == sorted(luck.pick("erratic", FACES) for _ in range(52))


def test_the_checkered_deck_is_dealt_like_a_plain_one():
    recoloured = [key.replace("C_", "S_").replace("D_", "H_") for key in started("b_red").keys("draw_pile")]
    assert started("b_checkered").keys("draw_pile") == recoloured


def test_the_green_deck_pays_for_hands_and_discards_instead_of_interest():
    assert won(deck="b_green", money=50, hands_left=3, discards_left=2).payout == 3 + 2 * 2 + 2 * 1


def test_the_anaglyph_deck_gives_a_double_tag_for_each_boss():
    assert won(deck="b_anaglyph").tags == []
    assert won(deck="b_anaglyph", blind="Boss", boss="bl_wall").tags == ["tag_double"]


def test_the_plasma_deck_averages_after_the_jokers():
    assert deal("S3", "j_joker", deck="b_plasma").play() == ((8 + 5) // 2,) * 2


def test_the_zodiac_decks_shop_has_three_slots():
    assert len(new_shop(deck="b_zodiac").shop) == 3


@covers_each(
    "key, small_reward, ante_2_target, discards, stickers",
    [
        ("stake_1", 3, 800, 4, set()),
        ("stake_2", 0, 800, 4, set()),
        ("stake_3", 0, 900, 4, set()),
        ("stake_4", 0, 900, 4, {"eternal"}),
        ("stake_5", 0, 900, 3, {"eternal"}),
        ("stake_6", 0, 1000, 3, {"eternal"}),
        ("stake_7", 0, 1000, 3, {"eternal", "perishable"}),
        ("stake_8", 0, 1000, 3, {"eternal", "perishable", "rental"}),
    ],
)
def test_a_stake_includes_those_below(key, small_reward, ante_2_target, discards, stickers):
    stake = int(key[-1])
    assert won(stake=stake, hands_left=2).payout == small_reward + 1
    assert won(stake=stake, blind="Big").payout == 4
    assert choosing(stake=stake, ante=2).select().target == ante_2_target
    assert started("b_red", stake).discards_left == discards
    offers = [
        joker for seed in "ABCD" for joker in opened("p_buffoon_mega", stake=stake, seed=seed).pack_cards
    ]
    assert {name for joker in offers for name in joker} & {"eternal", "perishable", "rental"} == stickers


@pytest.mark.parametrize(
    "key, low, high, sticker",
    [
        ("j_joker", 0.7, 1, {"eternal": True}),
        ("j_joker", 0.4, 0.7, {"perishable": 5}),
        ("j_joker", 0, 0.4, {}),
        ("j_popcorn", 0.7, 1, {}),
        ("j_runner", 0.4, 0.7, {}),
    ],
)
def test_one_roll_gives_a_joker_the_sticker_that_it_can_take(key, low, high, sticker):
    seed = seed_where(lambda luck: low < luck.roll("packetper1") <= high and luck.joker("buf") == key)
    joker = opened("p_buffoon_normal", stake=7, seed=seed).pack_cards[0]
    assert {name: joker[name] for name in ("eternal", "perishable") if name in joker} == sticker


def test_shelf_jokers_roll_their_stickers_on_streams_of_their_own():
    seed = seed_where(
        lambda luck: luck.roll("etperpoll1") > 0.7 < luck.roll("ssjr1") and luck.joker("rta", 3) == "j_duo"
    )
    assert {"eternal", "rental"} <= set(new_shop(tags=["tag_rare"], stake=8, seed=seed).shop[0])
