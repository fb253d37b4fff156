"""Jokers that change what one hand scores. Each sum starts from the hand type's chips and mult."""

import pytest

from balatro_engine.core.kinds import BY_KEY
from tests.engine.luck import Luck, seed_rolling, seed_with
from tests.engine.table import against, cards, covers, covers_each, deal, facing, item, won

FOUR_SUITS = "S2 H2 C2 D2"  # Four of a Kind: 60 + 8 chips, 7 mult.
LOW = "SA H2 C3 D4 S5"  # Straight: 30 + 25, 4.
MIDDLE = "S6 H7 C8 D9 ST"  # Straight: 30 + 40, 4.
HIGH = "ST HJ CQ DK SA"  # Straight: 30 + 51, 4.
HOUSE = "S3 H3 C3 D2 S2"  # Full House: 40 + 13, 4.
FLUSH = "H2 H3 H4 H5 H7"  # Flush: 35 + 21, 4.

# A joker, a hand, the rest of the scene, and the chips and mult that result.
SCORES = [
    ("j_joker", "S2", {}, 5 + 2, 1 + 4),
    ("j_greedy_joker", "D2 D2 S2", {}, 30 + 6, 3 + 2 * 3),
    ("j_lusty_joker", "H2 S2:wild D2", {}, 30 + 6, 3 + 2 * 3),
    ("j_wrathful_joker", "S2 H2 S9 | S3", {}, 10 + 4, 2 + 3),
    ("j_gluttenous_joker", "C2 S2 C9:stone", {}, 10 + 4 + 50, 2 + 3),
    ("j_arrowhead", "S2 S2 C2", {}, 30 + 6 + 2 * 50, 3),
    ("j_onyx_agate", "C2 C2 S2", {}, 30 + 6, 3 + 2 * 7),
    ("j_jolly", HOUSE, {}, 53, 4 + 8),
    ("j_zany", FOUR_SUITS, {}, 68, 7 + 12),
    ("j_mad", HOUSE, {}, 53, 4 + 10),
    ("j_crazy", LOW, {}, 55, 4 + 12),
    ("j_droll", FLUSH, {}, 56, 4 + 10),
    ("j_sly", "H2 H2 H4 H5 H7", {}, 35 + 20 + 50, 4),
    ("j_wily", HOUSE, {}, 53 + 100, 4),
    ("j_clever", HOUSE, {}, 53 + 80, 4),
    ("j_devious", HIGH, {}, 81 + 100, 4),
    ("j_crafty", FLUSH, {}, 56 + 80, 4),
    ("j_duo", FOUR_SUITS, {}, 68, 7 * 2),
    ("j_trio", HOUSE, {}, 53, 4 * 3),
    ("j_family", "S2 H2 C2 D2 S2", {}, 120 + 10, 12 * 4),
    ("j_order", "H2 H3 H4 H5 H6", {}, 100 + 20, 8 * 3),
    ("j_tribe", FLUSH, {}, 56, 4 * 2),
    ("j_half", "S9 H3 C2", {}, 5 + 9, 1 + 20),
    ("j_banner", "S2", {"discards_left": 3}, 7 + 3 * 30, 1),
    ("j_mystic_summit", "S2", {"discards_left": 0}, 7, 1 + 15),
    ("j_acrobat", "S2", {"hands_left": 1}, 7, 1 * 3),
    ("j_dusk", "S2 H2", {"hands_left": 1}, 10 + 2 * 4, 2),
    ("j_fibonacci", LOW, {}, 55, 4 + 4 * 8),
    ("j_fibonacci", MIDDLE, {}, 70, 4 + 8),
    ("j_even_steven", LOW, {}, 55, 4 + 2 * 4),
    ("j_even_steven", MIDDLE, {}, 70, 4 + 3 * 4),
    ("j_even_steven", HIGH, {}, 81, 4 + 4),
    ("j_odd_todd", LOW, {}, 55 + 3 * 31, 4),
    ("j_odd_todd", MIDDLE, {}, 70 + 2 * 31, 4),
    ("j_odd_todd", HIGH, {}, 81 + 31, 4),
    ("j_scholar", HIGH, {}, 81 + 20, 4 + 4),
    ("j_walkie_talkie", "ST HT S4 H4", {}, 20 + 28 + 4 * 10, 2 + 4 * 4),
    ("j_scary_face", HIGH, {}, 81 + 3 * 30, 4),
    ("j_smiley", HIGH, {}, 81, 4 + 3 * 5),
    ("j_triboulet", HIGH, {}, 81, 4 * 2 * 2),
    ("j_photograph", HIGH, {}, 81, 4 * 2),
    ("j_photograph", "SQ SK:Red HK", {}, 10 + 30, 2 * 2 * 2),
    ("j_hack", LOW, {}, 55 + 2 + 3 + 4 + 5, 4),
    ("j_sock_and_buskin", HIGH, {}, 81 + 30, 4),
    ("j_hanging_chad", "SA S9:mult H9", {}, 10 + 3 * 9 + 9, 2 + 3 * 4),
    ("j_selzer", "S2 H2", {}, 10 + 2 * 4, 2),
    ("j_baron", "SK | HK DK SQ CK:stone", {}, 15, 1 * 1.5 * 1.5),
    ("j_shoot_the_moon", "SQ | HQ DQ SK", {}, 15, 1 + 2 * 13),
    ("j_raised_fist", "S2 | SK H7 C3:stone", {}, 7, 1 + 2 * 7),
    ("j_raised_fist", "S2 | SA", {}, 7, 1 + 2 * 11),
    ("j_raised_fist", "S2 | SA HJ", {}, 7, 1 + 2 * 10),
    ("j_raised_fist", "S2 | H7 S7:steel", {}, 7, 1 * 1.5 + 2 * 7),
    ("j_mime", "S2 | H7:steel S9", {}, 7, 1 * 1.5 * 1.5),
    ("j_blackboard", "H2 | S3 C4 H5:wild", {}, 7, 1 * 3),
    ("j_blackboard", "H2", {}, 7, 1 * 3),
    ("j_blue_joker", "S2 | S3", {}, 7 + 2 * 50, 1),
    ("j_steel_joker", "S2", {"unseen": cards("S3:steel S4:steel S5")}, 7, 1 + 0.2 * 2),
    ("j_stone", "S2 | H2:stone", {"unseen": cards("S3:stone S5")}, 7 + 2 * 25, 1),
    ("j_drivers_license", "S2 | H2:wild", {"unseen": cards("S3:gold " * 15)}, 7, 1 * 3),
    ("j_erosion", "S2", {"unseen": cards("S3 " * 48)}, 7, 1 + 3 * 4),
    ("j_erosion", "S2", {"deck": "b_abandoned", "unseen": cards("S3 " * 38)}, 7, 1 + 4),
    ("j_supernova", "S2 H2", {"hand_plays": {"Pair": 6, "Flush": 9}}, 14, 2 + 6 + 1),
    ("j_card_sharp", "S2 H2", {"round_hands": ["Flush", "Pair"]}, 14, 2 * 3),
    ("j_fortune_teller", "S2", {"tarots_used": 7}, 7, 1 + 7),
    ("j_throwback", "S2", {"skips": 3}, 7, 1 + 3 * 0.25),
    ("j_bull", "S2:Gold", {"money": 10}, 7 + 2 * (10 + 3), 1),
    ("j_bootstraps", "S2:Gold", {"money": 13}, 7, 1 + 2 * ((13 + 3) // 5)),
    ("j_flower_pot", FOUR_SUITS, {}, 68, 7 * 3),
    ("j_flower_pot", "H2:wild H2 C2 D2", {}, 68, 7 * 3),
    ("j_flower_pot", "S2:debuff H2 C2 D2", {}, 60 + 6, 7 * 3),
    ("j_seeing_double", "C2 H2", {}, 14, 2 * 2),
    ("j_seeing_double", "H2:wild H2", {}, 14, 2 * 2),
    ("j_seeing_double", "H2:wild H2:wild", {}, 14, 2 * 2),
    ("j_stuntman", "S2", {}, 7 + 250, 1),
    ("j_gros_michel", "S2", {}, 7, 1 + 15),
    ("j_cavendish", "S2", {}, 7, 1 * 3),
    ("j_ice_cream", "S2", {}, 7 + 100, 1),
    ("j_popcorn", "S2", {}, 7, 1 + 20),
    ("j_ramen", "S2", {}, 7, 1 * 2),
]
IDLE = [
    *((key, "S9 H3", {}) for key in ("j_jolly", "j_sly", "j_duo")),
    *((key, "S2 H2 S3 H3", {}) for key in ("j_zany", "j_wily", "j_trio")),
    *((key, FOUR_SUITS, {}) for key in ("j_mad", "j_clever")),
    *((key, FLUSH, {}) for key in ("j_crazy", "j_devious", "j_order")),
    *((key, LOW, {}) for key in ("j_droll", "j_crafty", "j_tribe")),
    *((key, "SA:stone", {}) for key in ("j_fibonacci", "j_odd_todd", "j_scholar", "j_arrowhead")),
    *((key, "SK:stone", {}) for key in ("j_smiley", "j_triboulet", "j_photograph", "j_sock_and_buskin")),
    *((key, "S2", {"money": -7}) for key in ("j_bull", "j_bootstraps")),
    *((key, "S2", {"hands_left": 2}) for key in ("j_acrobat", "j_dusk")),
    ("j_family", HOUSE, {}),
    ("j_half", "S9 H4 C3 D2", {}),
    ("j_mystic_summit", "S2", {"discards_left": 1}),
    ("j_hack", MIDDLE, {}),
    ("j_wrathful_joker", "S2:debuff", {}),
    ("j_hanging_chad", "S9:debuff H9", {}),
    ("j_baron", "S2 | SK:debuff", {}),
    ("j_shoot_the_moon", "S2 | SQ:debuff", {}),
    ("j_raised_fist", "S2 | S9 S3:debuff", {}),
    ("j_blackboard", "S2 | S3 H4", {}),
    ("j_blackboard", "S2 | S3:stone", {}),
    ("j_blackboard", "S2 | H3:wild:debuff", {}),
    ("j_drivers_license", "S2:foil:Blue", {"unseen": cards("S3:gold " * 15)}),
    ("j_erosion", "S2", {"unseen": cards("S3 " * 60)}),
    ("j_card_sharp", "S2 H2", {"round_hands": ["Flush"], "hand_plays": {"Pair": 3}}),
    ("j_flower_pot", "S2 H2 C2 D9", {}),
    ("j_flower_pot", "S2:wild:debuff H2 C2 D2", {}),
    ("j_seeing_double", "S2 H2", {}),
    ("j_seeing_double", "C2 C2", {}),
    ("j_seeing_double", "C2:wild", {}),
    ("j_seeing_double", "C2:debuff H2", {}),
]


@covers_each("key, hand, scene, chips, mult", SCORES)
def test_a_joker_scores(key, hand, scene, chips, mult):
    assert deal(hand, key, **scene).play() == (chips, mult)


@pytest.mark.parametrize("key, hand, scene", IDLE)
def test_a_joker_whose_condition_fails_adds_nothing(key, hand, scene):
    assert deal(hand, key, **scene).play() == deal(hand, **scene).play()


@pytest.mark.parametrize("key, hand, scene", [row[:3] for row in SCORES])
def test_a_copier_scores_like_a_second_joker_and_a_debuffed_joker_like_none(key, hand, scene):
    assert BY_KEY[key].copyable
    twice = deal(hand, key, key, **scene).play()
    assert deal(hand, "j_blueprint", key, **scene).play() == twice
    assert deal(hand, key, "j_brainstorm", **scene).play() == twice
    assert deal(hand, "j_blueprint", item(key, debuff=True), **scene).play() == deal(hand, **scene).play()


@covers("j_blueprint", "j_brainstorm")
def test_copiers_follow_chains_and_do_nothing_on_a_loop_or_at_an_end():
    assert deal("S2", "j_blueprint", "j_blueprint", "j_joker", "j_brainstorm").play() == (7, 1 + 4 * 4)
    assert deal("S2", "j_blueprint", "j_brainstorm", "j_joker").play() == (7, 1 + 4)
    assert deal("S2", "j_brainstorm", "j_joker", "j_blueprint").play() == (7, 1 + 4)
    assert deal("S2", "j_blueprint", item("j_blueprint", debuff=True), "j_joker").play() == (7, 1 + 4)


def test_a_copy_acts_at_the_copiers_place_and_leaves_out_the_edition():
    assert deal("S2", "j_cavendish", "j_joker", "j_brainstorm").play() == (7, (1 * 3 + 4) * 3)
    assert deal("S2", "j_blueprint", item("j_joker", edition="foil")).play() == (7 + 50, 1 + 4 + 4)


def test_moving_jokers_changes_whom_blueprint_copies():
    table = deal("S2", "j_joker", "j_blueprint").do("move", area="joker", order=[1, 0])
    assert table.play() == (7, 1 + 4 + 4)


@covers("j_stencil")
def test_stencil_counts_empty_slots_and_stencils():
    assert deal("S2", "j_stencil", "j_egg").play() == (7, 3 + 1)
    assert deal("S2", "j_stencil", item("j_stencil", debuff=True), *["j_egg"] * 3).play() == (7, 0 + 2)
    assert deal("S2", "j_stencil", *["j_egg"] * 5).play() == (7, 1)
    assert deal("S2", "j_blueprint", "j_stencil").play() == (7, 4 * 4)


@covers("j_abstract", "j_swashbuckler", "j_baseball")
def test_jokers_that_count_others_count_debuffed_ones():
    dead = item("j_fibonacci", debuff=True)  # Uncommon, and sells for $4.
    assert deal("S2", "j_abstract", dead).play() == (7, 1 + 2 * 3)
    assert deal("S2", "j_swashbuckler", dead, item("j_egg", sell=11)).play() == (7, 1 + 4 + 11)
    assert deal("S2", "j_blueprint", "j_swashbuckler", dead).play() == (7, 1 + 2 * (5 + 4))
    assert deal("S2", dead, "j_joker", "j_baseball", "j_mime").play() == (7, (1 * 1.5 + 4) * 1.5)
    assert deal("S2", dead, "j_blueprint", "j_baseball").play() == (7, 1 * 1.5 * 1.5)


@covers("j_ancient", "j_idol")
def test_ancient_joker_and_the_idol_multiply_for_their_targets():
    assert deal("H2 S2:wild D2", item("j_ancient", target="Hearts")).play() == (36, 3 * 1.5 * 1.5)
    idol = item("j_idol", target="H_3")
    assert deal("H3 S3:wild D3 H2 H2", idol).play() == (53, 4 * 2 * 2)
    assert deal("D3 S3", idol, "j_smeared").play() == (16, 2 * 2)


def test_round_targets_are_drawn_again_as_a_round_ends():
    table = won("j_idol", "j_mail", "j_castle", item("j_ancient", target="Hearts"))
    luck, deck = Luck(), table.by_age("deck")
    for stream in ("idol1", "mail1", "cas1", "anc1"):
        luck.roll(stream)  # Setting out the scene drew each once.
    suits = {"S": "Spades", "H": "Hearts", "C": "Clubs", "D": "Diamonds"}
    assert table.flags("target", "jokers") == [
        luck.pick("idol1", deck),
        luck.pick("mail1", deck)[2],
        suits[luck.pick("cas1", deck)[0]],
        luck.pick("anc1", ["Spades", "Clubs", "Diamonds"]),
    ]


def test_a_deck_of_stones_makes_the_ace_of_spades_the_target():
    table = won("j_idol", "j_mail", "j_castle", hand="H5:stone", unseen=[])
    assert table.flags("target", "jokers") == ["S_A", "A", "Spades"]


@covers("j_loyalty_card")
def test_loyalty_card_fires_on_every_sixth_hand():
    table = deal("S2 | S3", "j_loyalty_card", hands_left=20, hand_plays={"Flush": 2})
    assert [table.play(0)[1] for _ in range(12)] == [1, 1, 1, 1, 1, 4] * 2


def test_loyalty_card_counts_rejected_hands_and_while_debuffed():
    assert (
        against("bl_psychic", "S2", item("j_loyalty_card", remaining=3, debuff=True)).played().counter() == 2
    )


@covers("j_misprint")
def test_misprint_and_its_copy_each_roll_from_0_to_23():
    luck = Luck()
    first, second = luck.pick("misprint", range(24)), luck.pick("misprint", range(24))
    assert deal("S2", "j_blueprint", "j_misprint").play() == (7, 1 + first + second)


@covers("j_bloodstone")
def test_bloodstone_rolls_for_hearts_only():
    seed = seed_with("bloodstone", 2, True, False, False)
    assert deal("S2 H2 H2", "j_bloodstone", seed=seed).play() == (36, 3 * 1.5)


@covers("j_space")
def test_space_jokers_level_scores_at_once_and_stays():
    table = deal("S2 H2", "j_blueprint", "j_space", seed=seed_with("space", 4, False, True))
    assert table.play() == (10 + 15 + 4, 2 + 1)
    assert table.hand_levels["Pair"] == 2


@covers("j_oops")
def test_each_oops_doubles_chances_good_and_bad():
    assert deal("S2", "j_space", "j_oops", seed=seed_rolling("space", 0.45, 0.5)).play() == (5 + 10 + 2, 2)
    seed = seed_rolling("space", 0.5, 0.55)
    assert deal("S2", "j_space", "j_oops", seed=seed).play() == (7, 1)
    assert deal("S2", "j_space", "j_oops", "j_oops", seed=seed).play() == (5 + 10 + 2, 2)
    assert deal("S2", "j_space", "j_blueprint", "j_oops", seed=seed).play() == (7, 1)
    assert len(deal("S2:glass H2:glass", "j_oops", "j_oops").played().owned_cards()) == 52 - 2


@covers("j_hiker")
def test_hikers_chips_count_from_the_next_trigger_and_stay():
    table = deal("S2:Red", "j_hiker")
    assert table.play() == (5 + 2 + (2 + 5), 1)
    assert table.discard_pile[0]["bonus_chips"] == 2 * 5


@covers("j_four_fingers")
def test_four_fingers_makes_flushes_and_straights_of_four():
    assert deal("H2 H4 H7 H9 SK", "j_four_fingers").play() == (35 + 22, 4)
    assert deal("SA H2 C3 D4 S9", "j_four_fingers").play() == (30 + 20, 4)
    assert deal("S5 H6 C7 D8 S8", "j_four_fingers").play() == (30 + 34, 4)
    assert deal("H3 H3 H3 H2 S2", "j_four_fingers").play() == (140 + 13, 14)
    assert deal("H3 H3 H3 H3 H9", "j_four_fingers").play() == (60 + 12, 7)


@covers("j_shortcut")
def test_shortcut_skips_one_rank_at_each_step():
    assert deal("S2 H4 C6 D8 ST", "j_shortcut").play() == (30 + 30, 4)
    assert deal("SA H3 C4 D6 S7", "j_shortcut").play() == (30 + 31, 4)
    assert deal("S2 H5 C6 D7 S8", "j_shortcut").play() == (5 + 8, 1)
    assert deal("SQ HK CA D2 S3", "j_shortcut").play() == (5 + 11, 1)
    assert deal("S2 H4 C6 D8 SK", "j_shortcut", "j_four_fingers").play() == (30 + 20, 4)


@covers("j_smeared")
def test_smeared_merges_the_suits_of_a_colour():
    assert deal("H2 D3 H4 D5 H7", "j_smeared", "j_greedy_joker").play() == (56, 4 + 5 * 3)
    assert deal("S2", "j_smeared", "j_seeing_double").play() == (7, 2)
    assert deal("S2 S2 H2 H2", "j_smeared", "j_flower_pot").play() == (68, 7 * 3)
    assert against("bl_head", "D2 H2 S2", "j_smeared").play() == (30 + 2, 3)


@covers("j_splash")
def test_splash_scores_every_card_of_the_same_hand_type():
    assert deal("S2 H2 C9 DK", "j_splash").play() == (10 + 23, 2)


@covers("j_pareidolia")
def test_pareidolia_makes_faces_of_all_cards_for_jokers_and_bosses():
    assert deal("S2 H9:stone", "j_pareidolia", "j_smiley").play() == (5 + 2 + 50, 1 + 2 * 5)
    assert all(facing("bl_plant", "j_pareidolia").flags("debuff"))
    assert all(facing("bl_mark", "j_pareidolia").flags("face_down"))
    assert against("bl_plant", "S2 SK", "j_pareidolia").sell().flags("debuff") == [False, True]


def test_retriggers_add_up():
    jokers = ("j_hack", "j_hanging_chad", "j_dusk", "j_selzer")
    assert deal("S2:Red", *jokers, hands_left=1).play() == (5 + 2 * (1 + 1 + 1 + 2 + 1 + 1), 1)
