"""Jokers that create cards or bend the rules."""

from tests.engine.luck import FACES, Luck, seed_where, seed_with
from tests.engine.table import (
    against,
    card,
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

FULL_TRAY = ["c_mars", "c_venus"]


@covers_each(
    "key, hand, idle_hand, group, source",
    [
        ("j_superposition", "SA:debuff H2 C3 D4 S5", "S6 H2 C3 D4 S5", "tarot", "sup"),
        ("j_seance", "S6 S2 S3 S4 S5", "S6 H2 C3 D4 S5", "spectral", "sea"),
    ],
)
def test_a_hand_creates_a_consumable(key, hand, idle_hand, group, source):
    luck = Luck()
    made = [luck.consumable(group, source), luck.consumable(group, source)]
    assert deal(hand, "j_blueprint", key).played().keys("consumables") == made
    assert deal(hand, key, consumables=FULL_TRAY).played().keys("consumables") == FULL_TRAY
    assert deal(idle_hand, key).played().consumables == []


def test_superpositions_ace_must_score():
    assert deal("SA H6 C7 D8 S9", "j_superposition", "j_four_fingers").played().consumables == []


@covers("j_vagabond")
def test_vagabond_sees_the_bosss_cut_but_not_pending_money():
    made = [Luck().consumable("tarot", "vag")]
    assert deal("S2:Gold", "j_vagabond", money=4).played().keys("consumables") == made
    assert deal("S2", "j_vagabond", money=5).played().consumables == []
    assert against("bl_tooth", "S2", "j_vagabond", money=5).played().keys("consumables") == made
    assert against("bl_ox", "S2", "j_vagabond", money=50).played().keys("consumables") == made


@covers("j_8_ball")
def test_8_ball_rolls_for_each_8():
    seed = seed_with("8ball", 4, True, False, False)
    table = deal("S9 H9 S8 H8", "j_8_ball", seed=seed).played()
    assert table.keys("consumables") == [Luck(seed).consumable("tarot", "8ba")]


@covers("j_sixth_sense")
def test_sixth_sense_trades_a_lone_first_6_for_one_spectral():
    table = deal("S6", "j_sixth_sense", "j_sixth_sense", "j_brainstorm")
    assert table.play() == (5 + 6, 1)
    assert table.keys("consumables") == [Luck().consumable("spectral", "sixth")]
    assert len(table.owned_cards()) == 51
    assert len(deal("S6:debuff", "j_sixth_sense", consumables=FULL_TRAY).played().owned_cards()) == 51
    for hand, used in (("S6 H6", 0), ("S7", 0), ("S6:stone", 0), ("S6", 1)):
        assert len(deal(hand, "j_sixth_sense", hands_used=used).played().owned_cards()) == 52


@covers("j_dna")
def test_dnas_copy_is_held_in_the_same_hand():
    table = deal("SK:steel:Red", "j_dna", hand_size=1)
    assert table.play() == (5 + 2 * 10, 1 * 1.5 * 1.5)
    assert (table.hand, len(table.owned_cards())) == (cards("SK:steel:Red:played"), 53)
    assert len(table.played(0).owned_cards()) == 53
    assert len(deal("SK HK", "j_dna").played().owned_cards()) == 52


def test_dna_copies_what_jokers_to_its_left_did():
    assert deal("SK", "j_midas_mask", "j_dna", hand_size=1).played().flags("enhancement") == ["m_gold"]
    assert deal("SK", "j_dna", "j_midas_mask", hand_size=1).played().flags("enhancement") == [False]


@covers("j_marble")
def test_marble_and_its_copy_add_stones():
    luck = Luck()
    made = sorted(luck.pick("marb_fr", FACES) for _ in range(2))
    owned = choosing("j_blueprint", "j_marble").select().owned_cards()
    assert sorted(stone["key"] for stone in owned if stone.get("enhancement") == "m_stone") == made


@covers("j_certificate")
def test_certificate_adds_a_sealed_card_beyond_the_hand_size():
    luck = Luck()
    made = {"key": luck.pick("cert_fr", FACES), "seal": luck.seal("certsl")}
    table = facing("bl_house", "j_certificate")
    assert [held for held in table.hand if "face_down" not in held] == [made]
    ranks = ["23456789TJQKA".index(key[2]) for key in table.keys("hand")]
    assert (len(ranks), ranks) == (9, sorted(ranks, reverse=True))
    assert len(table.discard(0).owned_cards()) == 53
    assert facing("bl_final_leaf", "j_blueprint", "j_certificate").flags("debuff") == [True] * 10


@covers("j_cartomancer")
def test_cartomancer_creates_a_tarot_with_room():
    luck = Luck()
    made = [luck.consumable("tarot", "car") for _ in range(2)]
    assert choosing("j_blueprint", "j_blueprint", "j_cartomancer").select().keys("consumables") == made


@covers("j_riff_raff")
def test_riff_raff_creates_common_jokers_as_room_allows():
    luck = Luck(taken=["j_riff_raff"])
    made = [luck.joker("rif", rarity=1) for _ in range(3)]
    assert choosing("j_riff_raff").select().keys("jokers")[1:] == made[:2]
    assert choosing("j_blueprint", "j_riff_raff").select().keys("jokers")[2:] == made
    full = choosing("j_ceremonial", "j_duo", "j_riff_raff", "j_duo", "j_duo").select()
    assert full.keys("jokers") == ["j_ceremonial", "j_riff_raff", "j_duo", "j_duo", made[0]]


@covers("j_hallucination")
def test_hallucination_makes_its_tarot_after_the_packs_cards():
    seed = seed_with("halu1", 2, False, True)
    luck = Luck(seed)
    pack = [luck.consumable("tarot", "ar1") for _ in range(5)]
    table = opened("p_arcana_jumbo", "j_blueprint", "j_hallucination", seed=seed)
    assert (table.keys("pack_cards"), table.keys("consumables")) == (pack, [luck.consumable("tarot", "hal")])
    skipped = choosing("j_hallucination", "j_oops", skip_tags=["tag_meteor"] * 2).do("skip_blind")
    assert len(skipped.consumables) == 1


@covers("j_perkeo")
def test_perkeo_needs_no_room_and_its_copy_sees_the_first_duplicate():
    seed = seed_where(lambda luck: luck.roll("perkeo") < 1 / 2 and luck.roll("perkeo") > 2 / 3)
    table = shopping("j_blueprint", "j_perkeo", consumables=FULL_TRAY, seed=seed).do("next_round")
    assert table.keys("consumables") == [*FULL_TRAY, "c_mars", "c_mars"]
    assert table.flags("edition", "consumables") == [False, False, "negative", "negative"]
    assert table.consumable_slots == 4
    assert shopping("j_perkeo").do("next_round").consumables == []


@covers("j_invisible")
def test_invisible_joker_duplicates_another_after_two_rounds():
    ripe = item("j_invisible", rounds=2)
    runner = item("j_runner", chips=45, edition="negative", rental=True, eternal=True)
    table = won(item("j_invisible", rounds=1), runner).sell()
    assert table.jokers[1] == item("j_runner", chips=45, rental=True, eternal=True, sell=1)
    assert won("j_invisible", "j_joker").sell().keys("jokers") == ["j_joker"]
    assert shopping(ripe, ripe).sell().counter(1) == 0
    assert shopping("j_blueprint", ripe).sell().keys("jokers") == ["j_invisible"]
    assert len(shopping(ripe, *["j_joker"] * 4).sell().jokers) == 5
    assert len(shopping(ripe, *["j_joker"] * 5).sell().jokers) == 5
    others = ["j_joker", "j_egg", "j_duo"]
    assert shopping(ripe, *others).sell().keys("jokers")[3] == Luck().pick("invisible", others)


def test_a_duplicated_to_do_list_keeps_its_hand():
    table = shopping(item("j_invisible", rounds=2), item("j_todo_list", target="Flush")).sell()
    assert table.flags("target", "jokers") == ["Flush", "Flush"]


@covers("j_diet_cola")
def test_selling_diet_cola_or_its_copier_gives_a_double_tag():
    table = shopping("j_blueprint", "j_diet_cola")
    assert table.sell().tags == ["tag_double"]
    assert table.sell().tags == ["tag_double"] * 2


@covers("j_luchador")
def test_selling_luchador_or_its_copier_disables_the_boss():
    assert against("bl_goad", "S2", "j_luchador").sell().play() == (7, 1)
    assert against("bl_goad", "S2", "j_blueprint", "j_luchador").sell().play() == (7, 1)
    assert against("bl_goad", "S2", item("j_luchador", debuff=True)).sell().play() == (5, 1)
    assert choosing("j_luchador", blind="Boss", boss="bl_needle").sell().select().hands_left == 1


@covers("j_chicot")
def test_chicot_undoes_the_boss_at_the_start_or_on_arrival():
    assert facing("bl_wall", "j_chicot").target == 300 * 4 / 2
    assert facing("bl_wall", "j_chicot", "j_chicot").target == 300 * 4 / 2 / 2
    assert facing("bl_wall", "j_chicot", "j_brainstorm").target == 300 * 4 / 2
    assert facing("bl_needle", "j_chicot").hands_left == 4
    assert len(facing("bl_manacle", "j_chicot").hand) == 8
    seed = seed_where(lambda luck: luck.joker("sou", rarity=4) == "j_chicot")
    assert against("bl_goad", "S2", consumables=["c_soul"], seed=seed).use().play() == (7, 1)


@covers("j_burglar")
def test_burglar_trades_discards_for_hands_after_the_needle():
    table = choosing("j_burglar").select()
    assert (table.hands_left, table.discards_left) == (4 + 3, 0)
    assert facing("bl_needle", "j_blueprint", "j_burglar").hands_left == 1 + 3 + 3


@covers("j_burnt")
def test_burnt_joker_levels_the_first_discards_hand():
    table = deal("S2 H2 S9", "j_burnt").discard()
    assert table.hand_levels["Pair"] == 2
    assert table.discard(0).hand_levels["High Card"] == 1
    assert against("bl_hook", "S9 | S2 H2", "j_burnt").played().hand_levels["Pair"] == 1


@covers("j_mr_bones")
def test_the_leftmost_mr_bones_saves_a_quarter_of_the_target_and_pays_his_rent():
    table = won(item("j_mr_bones", rental=True), "j_mr_bones", target=7 * 4)
    assert (table.phase, table.flags("rental", "jokers"), table.money) == ("round_eval", [False], -3)
    assert won("j_mr_bones", target=7 * 4 + 1).phase == "game_over"
    assert len(won("j_mr_bones", target=7).jokers) == 1


@covers_each(
    "key, hand_size, hands, discards",
    [
        ("j_juggler", 8 + 1, 4, 4),
        ("j_drunkard", 8, 4, 4 + 1),
        ("j_troubadour", 8 + 2, 4 - 1, 4),
        ("j_merry_andy", 8 - 1, 4, 4 + 3),
        ("j_stuntman", 8 - 2, 4, 4),
        ("j_turtle_bean", 8 + 5, 4, 4),
    ],
)
def test_a_passive_effect_is_not_copied_and_ends_with_a_debuff(key, hand_size, hands, discards):
    for joker, expected in ((key, (hand_size, hands, discards)), (item(key, debuff=True), (8, 4, 4))):
        table = choosing("j_blueprint", joker).select()
        assert (len(table.hand), table.hands_left, table.discards_left) == expected


def test_a_passive_effect_changes_the_round_under_way():
    assert len(choosing("j_stuntman").select().sell().hand) == 6 + 2
    assert len(choosing("j_juggler").select().sell().hand) == 9
    assert choosing("j_troubadour").select().sell().hands_left == 3
    assert deal("S2", "j_merry_andy", discards_left=2).sell().discards_left == 0
    assert shopping(shop=["j_drunkard"], money=4).buy().discards_left == 4 + 1


def test_hand_size_gained_by_a_consumable_draws_nothing():
    seed = seed_where(lambda luck: luck.joker("jud") == "j_juggler")
    table = deal("S2", consumables=["c_judgement"], seed=seed).use()
    assert (table.hand, table.hand_size) == ([card("S2")], 9)


@covers("j_ring_master")
def test_showman_lets_owned_cards_appear_again():
    owned = Luck().joker("buf")
    assert opened("p_buffoon_normal", owned).keys("pack_cards")[0] != owned
    assert opened("p_buffoon_normal", owned, "j_ring_master").keys("pack_cards")[0] == owned
    dead = item("j_ring_master", debuff=True)
    assert opened("p_buffoon_normal", owned, dead).keys("pack_cards")[0] != owned
    planet = Luck().consumable("planet", "pl1")
    assert opened("p_celestial_normal", "j_ring_master", consumables=[planet]).keys("pack_cards")[0] == planet
