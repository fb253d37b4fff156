"""Tags."""

from balatro_engine.catalogue import keys
from balatro_engine.core.kinds import BY_KEY
from tests.engine.luck import VISIBLE_HANDS, Luck, seed_where
from tests.engine.table import choosing, covers, covers_each, new_shop, won


def skipped(tag, *jokers, **view):
    return choosing(*jokers, skip_tags=[tag, tag], **view).do("skip_blind")


def two_plain_jokers(luck):
    return all(luck.roll("cdt1") < 20 / 28 and luck.roll("edisho1") < 0.96 for _ in range(4))


@covers_each(
    "key, scene, money",
    [
        ("tag_handy", {"hand_plays": {"Pair": 4, "Flush": 3}}, 7),
        ("tag_garbage", {"unused_discards": 9}, 9),
        ("tag_skip", {"skips": 2}, (2 + 1) * 5),
        ("tag_economy", {"money": 15}, 15 + 15),
        ("tag_economy", {"money": 70}, 70 + 40),
        ("tag_economy", {"money": -5}, -5),
    ],
)
def test_an_instant_tag_pays(key, scene, money):
    table = skipped(key, **scene)
    assert (table.money, table.tags, table.blind, table.round) == (money, [], "Big", 0)


def test_discards_left_over_add_up_for_the_garbage_tag():
    assert won(discards_left=3, unused_discards=2).unused_discards == 2 + 3


@covers_each("key, source, rarity", [("tag_uncommon", "uta", 2), ("tag_rare", "rta", 3)])
def test_a_tag_fills_a_slot_with_a_free_joker_and_no_type_roll(key, source, rarity):
    table = new_shop(tags=skipped(key).tags)
    assert (table.shop[0]["key"], table.shop[0]["cost"], table.tags) == (Luck().joker(source, rarity), 0, [])
    assert table.keys("shop")[1] == new_shop().keys("shop")[0]
    assert new_shop(tags=[key] * 3, money=5).do("reroll").flags("free", "shop") == [True, False]


def test_a_rare_tag_is_wasted_when_every_rare_is_owned():
    table = new_shop(*[key for key in keys("joker") if BY_KEY[key].rarity == 3], tags=["tag_rare"])
    assert (table.tags, table.flags("free", "shop")) == ([], [False, False])


@covers_each("key", ["tag_negative", "tag_foil", "tag_holo", "tag_polychrome"])
def test_an_edition_tag_takes_the_next_plain_shelf_joker(key):
    table = new_shop(tags=skipped(key).tags, seed=seed_where(two_plain_jokers))
    assert (table.flags("edition", "shop"), table.flags("free", "shop")) == ([key[4:], False], [True, False])


def test_edition_tags_go_oldest_first_and_wait_for_a_plain_joker():
    table = new_shop(
        tags=["tag_holo", "tag_foil", "tag_negative"], money=5, seed=seed_where(two_plain_jokers)
    )
    assert table.flags("edition", "shop") == ["holo", "foil"]
    assert table.do("reroll").flags("edition", "shop") == ["negative", False]
    seed = seed_where(
        lambda luck: luck.roll("cdt1") < 20 / 28 < luck.roll("cdt1") and luck.roll("edisho1") > 0.96
    )
    assert new_shop(tags=["tag_holo"], seed=seed).tags == ["tag_holo"]


@covers("tag_investment")
def test_investment_tags_wait_for_the_boss_and_all_pay():
    tags = ["tag_investment"] * 2
    assert (won(tags=tags).payout, won(tags=tags).tags) == (3, tags)
    assert won(tags=tags, blind="Boss", boss="bl_wall").payout == 5 + 2 * 25


@covers("tag_voucher")
def test_each_voucher_tag_adds_a_voucher_and_buying_one_withdraws_the_antes():
    luck = Luck(taken=["v_blank"])
    extra = [luck.voucher("Voucher_fromtag") for _ in range(2)]
    table = new_shop(tags=["tag_voucher"] * 2, ante_voucher="v_blank", money=10)
    assert table.keys("vouchers") == ["v_blank", *extra]
    assert (table.buy("voucher", 1).ante_voucher, table.keys("vouchers")) == (None, ["v_blank", extra[1]])


@covers("tag_boss")
def test_the_boss_tag_is_free_and_uses_up_directors_cut():
    table = skipped("tag_boss", boss="bl_club", money=20, owned_vouchers=["v_directors_cut"])
    others = ["bl_goad", "bl_head", "bl_hook", "bl_manacle", "bl_pillar", "bl_psychic", "bl_window"]
    assert (table.boss, table.money) == (Luck().pick("boss", others), 20)
    table.refuses("already", "reroll_boss")


@covers_each(
    "key, pack",
    [
        ("tag_standard", "p_standard_mega"),
        ("tag_charm", "p_arcana_mega"),
        ("tag_meteor", "p_celestial_mega"),
        ("tag_buffoon", "p_buffoon_mega"),
        ("tag_ethereal", "p_spectral_normal"),
    ],
)
def test_a_pack_tag_opens_its_pack_and_the_next_waits_for_it_to_close(key, pack):
    table = skipped(key, tags=["tag_double"])
    assert (table.pack, table.tags, table.money) == (pack, [key], 0)
    assert (table.do("skip_pack").pack, table.tags) == (pack, [])
    assert table.do("skip_pack").phase == "blind_select"


@covers("tag_coupon")
def test_a_coupon_frees_the_opening_cards_and_packs_of_one_shop():
    table = new_shop(tags=["tag_coupon"] * 2, money=5)
    costs = [table.flags("cost", field) for field in ("shop", "packs", "vouchers")]
    assert (costs, table.tags) == ([[0, 0], [0, 0], [10]], ["tag_coupon"])
    assert all(table.do("reroll").flags("cost", "shop"))


@covers("tag_double")
def test_all_double_tags_copy_the_next_other_tag():
    assert skipped("tag_double", tags=["tag_double"]).tags == ["tag_double"] * 2
    assert skipped("tag_juggle", tags=["tag_double"] * 2).tags == ["tag_juggle"] * 3
    assert skipped("tag_economy", tags=["tag_double"], money=5).money == 5 * 2 * 2


@covers("tag_juggle")
def test_juggle_tags_stack_for_one_round():
    table = choosing(tags=["tag_juggle"] * 2, hand_levels={"High Card": 99}).select()
    assert (len(table.hand), table.played(0).hand_size) == (8 + 2 * 3, 8)


@covers("tag_d_six")
def test_a_d6_tag_starts_one_shops_rerolls_at_0():
    table = new_shop(tags=["tag_d_six"] * 2, money=10)
    assert [table.do("reroll").money for _ in range(3)] == [10 - 0, 10 - 1, 10 - 1 - 2]
    assert (table.tags, table.do("next_round").select().reroll_cost) == (["tag_d_six"], 5)


@covers("tag_top_up")
def test_the_top_up_tag_creates_two_commons_as_room_allows():
    luck = Luck()
    made = [luck.joker("top", rarity=1) for _ in range(2)]
    assert skipped("tag_top_up").keys("jokers") == made
    assert skipped("tag_top_up", *["j_duo"] * 4).keys("jokers")[4:] == made[:1]


@covers("tag_orbital")
def test_an_orbital_tag_and_its_double_level_the_hand_of_their_blind():
    luck = Luck()
    small, big = (luck.pick("orbital", VISIBLE_HANDS) for _ in range(2))
    table = skipped("tag_orbital", tags=["tag_double"])
    assert small != big
    assert (table.hand_levels[small], table.do("skip_blind").hand_levels[big]) == (1 + 2 * 3, 1 + 3)
