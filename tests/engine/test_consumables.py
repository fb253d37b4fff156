"""Tarots, Planets and Spectrals."""

import pytest

from balatro_engine import Game
from balatro_engine.core.kinds import BY_KEY
from tests.engine.luck import ENHANCEMENTS, Luck, seed_where, seed_with
from tests.engine.playouts import CONSUMABLES
from tests.engine.table import against, cards, covers, covers_each, deal, item, opened, shopping

HAND = "SK:bonus:foil:Red HA C3 D4"


def using(key, *targets, hand=HAND, jokers=(), **view):
    return deal(hand, *jokers, consumables=[key], **view).use(*targets)


@covers_each(
    "key, most, result",
    [
        ("c_magician", 2, "SK:lucky:foil:Red HA:lucky C3 D4"),
        ("c_empress", 2, "SK:mult:foil:Red HA:mult C3 D4"),
        ("c_heirophant", 2, "SK:bonus:foil:Red HA:bonus C3 D4"),
        ("c_lovers", 1, "SK:wild:foil:Red HA C3 D4"),
        ("c_chariot", 1, "SK:steel:foil:Red HA C3 D4"),
        ("c_justice", 1, "SK:glass:foil:Red HA C3 D4"),
        ("c_devil", 1, "SK:gold:foil:Red HA C3 D4"),
        ("c_tower", 1, "SK:stone:foil:Red HA C3 D4"),
        ("c_strength", 2, "SA:bonus:foil:Red H2 C3 D4"),
        ("c_star", 3, "DK:bonus:foil:Red DA D3 D4"),
        ("c_moon", 3, "CK:bonus:foil:Red CA C3 D4"),
        ("c_sun", 3, "HK:bonus:foil:Red HA H3 D4"),
        ("c_world", 3, "SK:bonus:foil:Red SA S3 D4"),
        ("c_hanged_man", 2, "C3 D4"),
        ("c_death", 2, "HA HA C3 D4"),
        ("c_talisman", 1, "SK:bonus:foil:Gold HA C3 D4"),
        ("c_trance", 1, "SK:bonus:foil:Blue HA C3 D4"),
        ("c_medium", 1, "SK:bonus:foil:Purple HA C3 D4"),
        ("c_cryptid", 1, f"{HAND} SK:bonus:foil:Red SK:bonus:foil:Red"),
    ],
)
def test_a_consumable_changes_its_targets_for_good(key, most, result):
    table = deal(HAND, consumables=[key], unseen=[], target=1)
    table.refuses("too many", "use", index=0, cards=list(range(most + 1)))
    table.refuses("too few", "use", index=0, cards=[])
    assert table.use(*range(most)).hand == cards(result)
    kept = [{**card, "played_this_ante": None} for card in table.played(len(table.hand) - 1).owned_cards()]
    assert len(kept) == len(table.hand + cards(result))
    assert all({**card, "played_this_ante": None} in kept for card in cards(result))
    shopping(consumables=[key]).refuses("dealt hand", "use", index=0, cards=[0])


@covers("c_deja_vu")
def test_deja_vu_replaces_a_seal():
    assert using("c_deja_vu", 0, hand="S2:Blue").hand == cards("S2:Red")


def test_death_needs_two_cards_and_takes_everything_but_the_id():
    table = deal("S2 HK:glass:holo:Gold:played", consumables=["c_death"])
    table.refuses("too few", "use", index=0, cards=[0])
    age = table.by_age("deck").index("S_2")
    assert table.use(1, 0).hand == cards("HK:glass:holo:Gold:played") * 2
    assert table.by_age("deck")[age] == "H_K"


def test_a_changed_card_is_tested_against_the_boss_again():
    assert against("bl_goad", "S2 H2", consumables=["c_sun"]).use(0).flags("debuff") == [False, False]
    assert against("bl_goad", "S2 H2", consumables=["c_lovers"]).use(1).flags("debuff") == [True, True]
    assert against("bl_plant", "ST SK", consumables=["c_strength"]).use(0, 1).flags("debuff") == [True, False]


def test_a_hand_emptied_by_a_consumable_is_drawn_again():
    assert len(using("c_hanged_man", 0, 1, hand="S2 S3").hand) == 8
    assert using("c_hanged_man", 0, hand="S2", unseen=[]).phase == "game_over"


@covers("c_fool")
def test_the_fool_repeats_the_last_tarot_or_planet():
    table = shopping(consumables=["c_mars", "c_black_hole", "c_fool", "c_fool"], consumable_slots=4)
    table.refuses("no Tarot or Planet", "use", index=2)
    assert table.use().use().use().keys("consumables") == ["c_fool", "c_mars"]
    table.refuses("no Tarot or Planet", "use", index=0)
    owning = shopping(consumables=["c_fool", "c_mars"], last_consumable="c_mars")
    assert owning.use().keys("consumables") == ["c_mars", "c_mars"]


@covers_each("key, group, source", [("c_emperor", "tarot", "emp"), ("c_high_priestess", "planet", "pri")])
def test_a_tarot_creates_two_cards_as_room_allows(key, group, source):
    luck = Luck(taken=[key])
    made = [luck.consumable(group, source) for _ in range(2)]
    assert using(key).keys("consumables") == made
    assert shopping(consumables=[key, "c_aura"]).use().keys("consumables") == ["c_aura", made[0]]
    full = shopping(shop=[key], consumables=["c_aura"] * 2, money=3)
    full.refuses("no consumable slot", "buy", area="shop", index=0, use=True)


def test_the_emperor_makes_itself_only_with_showman():
    seed = seed_where(lambda luck: luck.consumable("tarot", "emp") == "c_emperor")
    assert "c_emperor" not in using("c_emperor", seed=seed).keys("consumables")
    assert "c_emperor" in using("c_emperor", jokers=["j_ring_master"], seed=seed).keys("consumables")


@covers("c_hermit")
def test_the_hermit_doubles_up_to_20_after_its_price_is_paid():
    assert [using("c_hermit", money=money).money for money in (-5, 7, 30)] == [-5, 7 + 7, 30 + 20]
    assert shopping(shop=["c_hermit"], money=10).buy(use=True).money == (10 - 3) * 2


@covers("c_temperance")
def test_temperance_pays_the_jokers_sell_value_up_to_50():
    assert using("c_temperance", jokers=["j_joker", "j_blueprint"]).money == 1 + 5
    assert using("c_temperance", jokers=[item("j_egg", sell=60)]).money == 50


@covers("c_wheel_of_fortune")
def test_the_wheel_of_fortune_rolls_then_picks_a_plain_joker_then_its_edition():
    jokers = [item("j_duo", edition="foil"), "j_joker", item("j_egg", debuff=True)]
    seed = seed_with("wheel_of_fortune", 4, True)
    luck, editions = Luck(seed), ["foil", False, False]
    luck.roll("wheel_of_fortune")
    slot = luck.pick("wheel_of_fortune", [1, 2])
    editions[slot] = luck.sure_edition("wheel_of_fortune")
    assert using("c_wheel_of_fortune", jokers=jokers, seed=seed).flags("edition", "jokers") == editions
    missed = using("c_wheel_of_fortune", jokers=jokers, seed=seed_with("wheel_of_fortune", 4, False))
    assert missed.flags("edition", "jokers") == ["foil", False, False]


@pytest.mark.parametrize("key", ["c_wheel_of_fortune", "c_hex", "c_ectoplasm"])
def test_giving_an_edition_needs_a_joker_without_one(key):
    shopping(item("j_duo", edition="foil"), consumables=[key]).refuses("without an edition", "use", index=0)


@covers_each(
    "key, source, rarity, money",
    [("c_judgement", "jud", None, -9), ("c_wraith", "wra", 3, 0), ("c_soul", "sou", 4, -9)],
)
def test_a_consumable_creates_a_joker_without_stickers(key, source, rarity, money):
    for seed in "ABCDEF":
        table = using(key, stake=8, money=-9, seed=seed)
        assert (table.keys("jokers"), table.money) == ([Luck(seed).joker(source, rarity)], money)
        assert not {"eternal", "perishable", "rental"} & set(table.jokers[0])
    shopping(*["j_joker"] * 5, consumables=[key]).refuses("no joker slot", "use", index=0)


@covers_each(
    "key, hand, chips, mult",
    [
        ("c_pluto", "S2", 5 + 10 + 2, 1 + 1),
        ("c_mercury", "S2 H2", 10 + 15 + 4, 2 + 1),
        ("c_uranus", "S2 H2 S3 H3", 20 + 20 + 10, 2 + 1),
        ("c_venus", "S2 H2 C2", 30 + 20 + 6, 3 + 2),
        ("c_saturn", "S2 H3 S4 S5 S6", 30 + 30 + 20, 4 + 3),
        ("c_jupiter", "S2 S3 S4 S5 S7", 35 + 15 + 21, 4 + 2),
        ("c_earth", "S2 H2 C2 S3 H3", 40 + 25 + 12, 4 + 2),
        ("c_mars", "S2 H2 C2 D2", 60 + 30 + 8, 7 + 3),
        ("c_neptune", "S2 S3 S4 S5 S6", 100 + 40 + 20, 8 + 4),
        ("c_planet_x", "S2 H2 C2 D2 S2", 120 + 35 + 10, 12 + 3),
        ("c_ceres", "S2 S2 S2 S3 S3", 140 + 40 + 12, 14 + 4),
        ("c_eris", "S2 S2 S2 S2 S2", 160 + 50 + 10, 16 + 3),
    ],
)
def test_a_planet_adds_a_level(key, hand, chips, mult):
    table = using(key, hand=hand)
    assert (table.play(), sum(table.hand_levels.values())) == ((chips, mult), 12 + 1)


@covers("c_black_hole")
def test_black_hole_levels_all_twelve_hands():
    assert list(using("c_black_hole").hand_levels.values()) == [2] * 12


@covers_each(
    "key, count, ranks", [("c_familiar", 3, "JQK"), ("c_grim", 2, "A"), ("c_incantation", 4, "23456789T")]
)
def test_a_spectral_trades_one_card_for_enhanced_ones(key, count, ranks):
    table, luck = deal("SK HA C3 D4", "j_hologram", consumables=[key]), Luck()
    victim = luck.pick("random_destroy", table.by_age())
    expected = [held for held in table.hand if held["key"] != victim]
    stream, enhancements = f"{key[2:]}_create", [name for name in ENHANCEMENTS if name != "m_stone"]
    for _ in range(count):
        rank = luck.pick(stream, ranks) if len(ranks) > 1 else ranks
        face = f"{luck.pick(stream, 'SHDC')}_{rank}"
        expected.append({"key": face, "enhancement": luck.pick("spe_card", enhancements)})
    assert table.use().hand == expected
    assert (len(table.owned_cards()), table.counter()) == (52 - 1 + count, 1 + 0.25 * count)


@pytest.mark.parametrize("key", ["c_familiar", "c_grim", "c_incantation", "c_sigil", "c_ouija", "c_immolate"])
def test_a_spectral_for_the_whole_hand_needs_two_cards(key):
    deal("S2", consumables=[key]).refuses("at least 2", "use", index=0)


@covers("c_sigil", "c_ouija")
def test_sigil_and_ouija_give_the_hand_one_suit_or_rank():
    for seed in "ABCDEF":
        suit, rank = Luck(seed).pick("sigil", "SHDC"), Luck(seed).pick("ouija", "23456789TJQKA")
        assert using("c_sigil", hand="S2:glass H3", seed=seed).hand == cards(f"{suit}2:glass {suit}3")
        table = using("c_ouija", hand="S2:glass H3", seed=seed)
        assert (table.hand, table.hand_size) == (cards(f"S{rank}:glass H{rank}"), 8 - 1)


@covers("c_aura")
def test_aura_gives_a_plain_card_an_edition():
    for seed in "ABCDEFGH":
        assert using("c_aura", 1, seed=seed).hand[1]["edition"] == Luck(seed).sure_edition("aura")
    deal(HAND, consumables=["c_aura"]).refuses("has an edition", "use", index=0, cards=[0])
    deal(HAND, consumables=["c_aura"]).refuses("too many", "use", index=0, cards=[1, 2])


@covers("c_immolate")
def test_immolate_burns_five_cards_for_20():
    table = deal("S2 S9 S4 SK S6 S7 S8 S3", consumables=["c_immolate"])
    burnt = Luck().shuffle("immolate", table.by_age())[:5]
    survivors = [key for key in table.keys("hand") if key not in burnt]
    assert (table.use().keys("hand"), table.money, len(table.owned_cards())) == (survivors, 20, 52 - 5)


@covers("c_ectoplasm")
def test_ectoplasm_costs_more_hand_size_each_time():
    table = shopping("j_joker", "j_egg", "j_duo", consumables=["c_ectoplasm"] * 2).use()
    assert table.flags("edition", "jokers").index("negative") == Luck().pick("ectoplasm", range(3))
    assert (table.use().hand_size, table.joker_slots) == (8 - 1 - 2, 5 + 2)
    table = using("c_ectoplasm", jokers=[item("j_joker", perishable=0)])
    assert (table.joker_slots, table.sell().joker_slots) == (5, 5)


@covers("c_hex")
def test_hex_leaves_one_polychrome_joker_and_the_eternal_ones():
    plain = ["j_joker", "j_egg", "j_duo"]
    table = using("c_hex", jokers=[*plain, item("j_sly", eternal=True, edition="foil")])
    assert table.keys("jokers") == [Luck().pick("hex", plain), "j_sly"]
    assert table.flags("edition", "jokers") == ["polychrome", "foil"]


@covers("c_ankh")
def test_ankh_leaves_two_of_one_joker_and_the_eternal_ones():
    seed = seed_where(lambda luck: luck.pick("ankh_choice", range(3)) == 1)
    jokers = ["j_joker", item("j_runner", chips=30, edition="negative"), item("j_sly", eternal=True)]
    table = using("c_ankh", jokers=jokers, seed=seed)
    assert (table.keys("jokers"), table.counter(2)) == (["j_runner", "j_sly", "j_runner"], 30)
    assert table.flags("edition", "jokers") == ["negative", False, False]


def test_ankh_needs_room_except_that_the_shop_takes_the_money_anyway():
    shopping(consumables=["c_ankh"]).refuses("needs a joker", "use", index=0)
    table = shopping(*["j_joker"] * 5, consumables=["c_ankh"], shop=["c_ankh"], money=4)
    table.refuses("no joker slot", "use", index=0)
    assert (table.buy(use=True).money, len(table.jokers), table.shop) == (0, 5, [])


def test_a_tarot_from_the_tray_works_on_a_packs_hand_and_is_counted():
    table = opened("p_arcana_normal", consumables=["c_chariot"]).use(0)
    assert (table.hand[0]["enhancement"], table.tarots_used, table.phase) == ("m_steel", 1, "pack")
    assert table.do("skip_pack").flags("enhancement", "draw_pile").count("m_steel") == 1


@pytest.mark.parametrize("key", [key for key in CONSUMABLES if not BY_KEY[key].targets])
@pytest.mark.parametrize("kind, field", [("use", "consumables"), ("pick", "pack_cards")])
def test_a_consumable_that_takes_no_cards_ignores_the_selected_ones(key, kind, field):
    view = {"hand": ["S_A", "H_2", "C_9"], "jokers": ["j_joker"], "last_consumable": "c_pluto", field: [key]}
    plain, *others = (Game.from_view(view) for _ in range(3))
    plain.step({"type": kind, "index": 0})
    for game, selected in zip(others, ([0, 1], [0, 1, 2, 3, 4, 5]), strict=True):
        game.step({"type": kind, "index": 0, "cards": selected})
        assert game.hash() == plain.hash()
    assert [action.cards for action in Game.from_view(view).legal_actions() if action.type == kind] == [[]]


def test_selected_cards_do_not_make_an_unusable_consumable_usable():
    deal("SA H2", consumables=["c_fool"]).refuses("Tarot or Planet", "use", index=0, cards=[0, 1])
