"""Twenty-eight rules that implementations of the game tend to get wrong, one test each."""

import math

from balatro_engine import Game
from balatro_engine.catalogue import keys
from balatro_engine.core.rng import next_words, seeded_words, text_hash, uniform
from balatro_engine.game import state_of
from tests.engine.luck import FACES, SEED, VISIBLE_HANDS, Luck, seed_rolling, seed_where, seed_with
from tests.engine.table import (
    Table,
    against,
    cards,
    choosing,
    deal,
    facing,
    item,
    keys_of,
    new_shop,
    opened,
    shopping,
    won,
)

WALL = {"blind": "Boss", "boss": "bl_wall"}


def streams_used(table):
    return len(state_of(table.game).streams.keys)


def test_01_a_hash_that_divides_by_zero_gives_a_nan_stream_and_nothing_is_fused():
    assert math.isnan(text_hash("erraticXEQH7CP9"))
    assert keys_of(Table(Game("XEQH7CP9", "erratic")).select().owned_cards()) == ["S_T"] * 52
    assert uniform(next_words(seeded_words(0.0))) == 0.79420629243124097
    assert uniform(next_words(seeded_words(0.5))) == 0.09657393438653461


def test_02_shuffles_start_from_creation_order_and_deal_from_the_end():
    order = Luck().shuffle("nr1", FACES)
    table = Table(Game(SEED)).select()
    assert (table.keys("draw_pile"), sorted(table.keys("hand"))) == (order[:-8], sorted(order[-8:]))
    assert deal("S2", consumables=["c_cryptid"]).use(0).by_age("deck")[52:] == ["S_2", "S_2"]


def test_03_unavailable_items_keep_their_places_and_resampling_starts_at_2():
    first, second = Luck().pick("Tarotar11", keys("tarot")), Luck().pick("Tarotar11_resample2", keys("tarot"))
    assert opened("p_arcana_normal", consumables=[first]).keys("pack_cards")[0] == second
    assert opened("p_arcana_normal", consumables=["c_fool", "c_magician"]).keys("pack_cards")[0] == first


def test_04_a_card_is_excluded_from_its_creation_until_it_disappears():
    first = Luck().joker("buf")
    scene = {"packs": ["p_buffoon_normal"], "money": 30}
    assert first not in shopping(shop=[first], **scene).buy("pack").keys("pack_cards")
    assert first in shopping(shop=[first], **scene).do("reroll").buy("pack").keys("pack_cards")
    assert first in shopping(first, **scene).sell().buy("pack").keys("pack_cards")
    assert first not in shopping(first, first, **scene).sell().buy("pack").keys("pack_cards")


def test_05_streams_advance_even_when_nothing_needs_them():
    stream_values = set(state_of(new_shop(tags=["tag_rare"]).do("next_round").game).streams.values)
    luck = Luck()
    for name in ("idol1", "mail1", "anc1", "cas1", "orbital", "orbital", "orbital", "etperpoll1"):
        luck.roll(name)
    if luck.roll("cdt1") <= 20 / 28:
        luck.roll("etperpoll1")
    assert set(luck.streams.values()) <= stream_values


def test_06_soul_rolls_are_made_in_packs_only_twice_for_a_spectral_and_showman_reopens_them():
    seed = seed_rolling("soul_Tarot1", 0.997)
    assert opened("p_arcana_normal", seed=seed).keys("pack_cards")[:2] == [
        "c_soul",
        Luck(seed).consumable("tarot", "ar1"),
    ]
    assert "c_soul" not in shopping(consumables=["c_emperor"], seed=seed).use().keys("consumables")
    owning = {"consumables": ["c_soul"], "seed": seed}
    assert "c_soul" not in opened("p_arcana_normal", **owning).keys("pack_cards")
    assert "c_soul" in opened("p_arcana_normal", "j_ring_master", **owning).keys("pack_cards")
    second = seed_where(lambda luck: luck.roll("soul_Spectral1") < 0.997 < luck.roll("soul_Spectral1"))
    assert opened("p_spectral_normal", seed=second).keys("pack_cards")[0] == "c_black_hole"
    planet = seed_rolling("soul_Planet1", 0.997)
    assert opened("p_celestial_normal", seed=planet).keys("pack_cards")[0] == "c_black_hole"


def test_07_the_first_buffoon_pack_takes_no_roll_and_a_packs_hand_is_not_shuffled():
    assert new_shop(shop_seen=False).keys("packs") == ["p_buffoon_normal", new_shop().keys("packs")[0]]
    table = opened("p_arcana_normal", draw_pile=cards("S2 S3 S4 S5 S6"), hand_size=3)
    assert table.hand == cards("S6 S5 S4")
    assert table.do("skip_pack").draw_pile == cards("S4 S5 S6 S2 S3")


def test_08_everything_drawn_after_a_boss_uses_the_new_ante():
    table, luck = won("j_idol", **WALL, tags=["tag_rare"]).do("cash_out"), Luck(taken=["j_idol"])
    deck = table.by_age("deck")
    assert table.keys("vouchers") == [luck.voucher("Voucher2")]
    assert table.jokers[0]["target"] == luck.pick("idol2", deck)
    assert table.keys("draw_pile") == luck.shuffle("cashout2", deck)
    assert table.skip_tags == [luck.pick("Tag2", keys("tag")) for _ in range(2)]
    assert table.keys("shop")[0] == luck.joker("rta", 3, ante=2)


def test_09_cards_score_in_hand_order_and_none_is_named_twice():
    assert deal("S2:mult H2:glass").play(1, 0) == (14, (2 + 4) * 2)
    assert deal("S2:mult H2:glass").do("move", area="hand", order=[1, 0]).play() == (14, 2 * 2 + 4)
    deal("S2 H2").refuses("twice", "play", cards=[0, 0])


def test_10_four_fingers_makes_a_straight_flush_of_different_cards():
    assert deal("S5 S6 S7 H8 SK", "j_four_fingers").play() == (100 + 5 + 6 + 7 + 8 + 10, 8)


def test_11_a_full_house_contains_two_pair_and_four_of_a_kind_does_not():
    assert deal("S2 H2 C2 S3 H3", "j_mad").play() == (52, 4 + 10)
    assert deal("S2 H2 C2 D2", "j_mad").play() == (68, 7)


def test_12_a_cards_edition_comes_before_jokers_and_a_jokers_polychrome_after_itself():
    assert deal("S2:polychrome", "j_wrathful_joker").play() == (7, 1 * 1.5 + 3)
    assert deal("S2", item("j_joker", edition="polychrome")).play() == (7, (1 + 4) * 1.5)


def test_13_stored_values_stay_doubles_and_multiply_directly():
    table = deal("S5", "j_constellation", consumables=["c_mars"] * 10)
    for _ in range(10):
        table.use()
    assert table.play() == (10, 1 + 0.1 + 0.1 + 0.1 + 0.1 + 0.1 + 0.1 + 0.1 + 0.1 + 0.1 + 0.1) != (10, 2)
    # 45 × 1.4 is 62.99999999999999 in doubles.
    assert deal("ST:bonus", item("j_ramen", xmult=1.4)).played().chips == 62


def test_14_glass_rolls_once_however_often_it_triggered():
    table = deal("S2:glass:Red", "j_hack", seed=seed_with("glass", 4, False, True, True))
    assert (table.play(), len(table.owned_cards())) == ((5 + 3 * 2, 2 * 2 * 2), 52)


def test_15_a_rejected_hand_counts_as_played_and_wears_down_food():
    table = against("bl_psychic", "S2", "j_ice_cream", "j_selzer", "j_green_joker").played()
    assert [table.counter(slot) for slot in range(3)] == [95, 9, 0]
    assert (table.chips, table.hands_left, table.hand_plays["High Card"]) == (0, 3, 1)


def test_16_the_hook_takes_held_cards_before_scoring_and_uses_no_discard():
    table = against("bl_hook", "S2 | SK:steel SK:Purple", item("j_green_joker", mult=5), "j_baron")
    assert table.play() == (7, 1 + (5 - 1 + 1))
    assert (len(table.consumables), table.discards_left, table.discards_used, len(table.hand)) == (1, 4, 0, 8)


def test_17_the_ox_uses_the_hand_frozen_at_the_last_boss_and_takes_before_scoring():
    table = against("bl_ox", "S2:Gold", "j_bull", money=50, hand_plays={"Pair": 9})
    assert (table.play(), table.money) == ((7 + 2 * 3, 1), 3)
    assert won(hand_plays={"Pair": 9}).ox_hand == "High Card"
    assert won(hand_plays={"Pair": 9}, **WALL).ox_hand == "Pair"


def test_18_payouts_earn_no_interest_and_rent_comes_before_it():
    assert won("j_golden", money=4).do("cash_out").money == 4 + 3 + 4
    assert won(item("j_joker", rental=True), money=12).do("cash_out").money == (12 - 3) + 3 + 1


def test_19_a_gold_card_pays_when_held_and_a_gold_seal_when_scored():
    assert won(hand="S2:gold | S3:Gold").money == 0
    assert won(hand="S2:Gold | S3:gold").money == 3 + 3
    assert deal("S2 | S3:gold").played().money == 0


def test_20_disabling_undoes_a_boss_fully_and_a_beaten_one_is_past_it():
    table = against("bl_wall", "S2", "j_luchador", target=1200, chips=600).sell()
    assert (table.phase, table.target) == ("round_eval", 600)
    table = facing("bl_manacle", "j_luchador", "j_luchador", hand_levels={"High Card": 99}).played(0)
    assert (table.sell().hand_size, table.do("cash_out").sell().hand_size, table.hand) == (8, 8, [])


def test_21_a_debuff_removes_a_passive_effect_and_an_expired_perishable_never_recovers():
    table = won(item("j_juggler", perishable=1), blind="Boss", boss="bl_final_heart")
    assert (table.hand_size, table.flags("debuff", "jokers")) == (8, [True])
    table = facing("bl_final_heart", item("j_joker", perishable=0), "j_drunkard")
    assert (table.discards_left, table.played(0).flags("debuff", "jokers")) == (4, [True, False])


def test_22_sold_effects_fire_before_the_joker_is_removed():
    assert against("bl_goad", "S2", "j_luchador").sell().boss_disabled
    assert shopping("j_diet_cola").sell().tags == ["tag_double"]
    ripe = item("j_invisible", rounds=2, edition="negative")
    table = shopping(ripe, *["j_joker"] * 5).sell()
    assert (len(table.jokers), table.joker_slots) == (6, 5)


def test_23_creators_respect_reserved_slots_and_make_no_roll_without_room():
    assert (
        len(deal("SA H2 C3 D4 S5", "j_vagabond", "j_superposition", "j_vagabond").played().consumables) == 2
    )
    full = {"consumables": ["c_mars", "c_venus"]}
    assert streams_used(deal("S8", "j_8_ball", **full).played()) == streams_used(deal("S8").played())
    with_and_without = [opened("p_standard_normal", key, **full) for key in ("j_hallucination", "j_joker")]
    assert len(set(map(streams_used, with_and_without))) == 1


def test_24_blueprint_repeats_hiker_dna_perkeo_and_burnt_but_no_growth_payout_or_passive():
    assert deal("S2", "j_blueprint", "j_hiker").played().discard_pile[0]["bonus_chips"] == 2 * 5
    assert len(deal("S2", "j_blueprint", "j_dna").played().owned_cards()) == 52 + 2
    assert len(shopping("j_blueprint", "j_perkeo", consumables=["c_mars"]).do("next_round").consumables) == 3
    assert deal("S2", "j_blueprint", "j_burnt").discard().hand_levels["High Card"] == 1 + 2
    assert deal("S2", "j_blueprint", "j_green_joker").play() == (7, 1 + 1 + 1)
    assert won("j_blueprint", "j_golden").payout == 3 + 4
    assert len(choosing("j_blueprint", "j_juggler").select().hand) == 8 + 1


def test_25_marbles_stone_is_shuffled_in_at_once_and_feeds_hologram():
    table = choosing("j_hologram", "j_marble", "j_certificate", hand_size=1).select()
    deck = table.by_age("deck")[:-1]  # Certificate's card came after the shuffle.
    assert (len(deck), deck[-1]) == (53, Luck().pick("marb_fr", FACES))
    assert (table.keys("draw_pile"), table.counter()) == (Luck().shuffle("nr1", deck)[:-1], 1 + 2 * 0.25)


def test_26_secret_hands_unlock_by_being_played_not_levelled():
    seed = seed_where(lambda luck: luck.pick("Planetpri1", keys("planet")) == "c_eris")
    scene = {"consumables": ["c_black_hole", "c_high_priestess"], "seed": seed}
    assert "c_eris" not in deal("S2 " * 5, **scene).use().use().keys("consumables")
    assert "c_eris" in deal("S2 " * 5, **scene).played().use(index=1).keys("consumables")
    seed = seed_rolling("orbital", 0, 0.1)
    scene = {"skip_tags": ["tag_orbital"] * 2, "seed": seed}
    assert (
        choosing(hand_levels={"Flush House": 5}, **scene).do("skip_blind").orbital_hands[0]
        == VISIBLE_HANDS[0]
    )
    assert choosing(hand_plays={"Flush House": 1}, **scene).do("skip_blind").orbital_hands[0] == "Flush House"


def test_27_mr_bones_forfeits_the_reward_and_losing_to_the_last_boss_is_a_loss():
    assert won("j_mr_bones", target=20, money=10).payout == 0 + 2
    lost = won(target=20, ante=8, **WALL).game
    assert (lost.over, lost.won) == (True, False)
    assert won("j_mr_bones", target=20, ante=8, **WALL).won


def test_28_where_steamodded_differs_the_plain_game_is_followed():
    early = ["bl_club", "bl_goad", "bl_head", "bl_hook", "bl_manacle", "bl_pillar", "bl_psychic", "bl_window"]
    assert Table(Game(SEED)).boss == Luck().pick("boss", early)
    assert choosing("j_certificate", unseen=[]).select().keys("hand") == [Luck().pick("cert_fr", FACES)]
    assert choosing("j_marble", unseen=[]).select().keys("hand") == [Luck().pick("marb_fr", FACES)]
    third_suit = seed_rolling("sigil", 0.5, 0.75)
    assert deal("S2 S3", consumables=["c_sigil"], seed=third_suit).use().hand == cards("D2 D3")
    assert deal("S2", "j_smeared", "j_seeing_double").play() == (7, 2)
    assert len(deal("S2", "j_stuntman").sell().hand) == 1 + 2
