"""What a save's owner has unlocked, rules that a mod has changed, and very large saves."""

import copy
import json
import shutil

import pytest

from balatro_cluster.real.saves import load_save
from balatro_engine import Game, InvalidGame
from balatro_engine.storage.lua_table import read_table, value_at
from tests.saves.writer import packed, real_save, table_of


def put(table, path, value):
    *parents, last = (int(name) if name.isdigit() else name for name in path.split("."))
    for name in parents:
        table = table.setdefault(name, {})
    table[last] = value


def test_the_meta_file_beside_a_save_decides_what_is_locked(shared_game, tmp_path):
    save, meta = tmp_path / "save.jkr", tmp_path / "meta.jkr"
    data = (shared_game / "more-saves/partly-unlocked-save.jkr").read_bytes()
    assert load_save(save, data).view()["profile"] == "all_unlocked"
    shutil.copyfile(shared_game / "more-saves/partly-unlocked-meta.jkr", meta)
    game = load_save(save, data)
    locked = set(game.view()["profile"])
    assert {"j_blueprint", "v_glow_up", "tag_rare", "tag_foil"} <= locked
    assert not locked & {"j_oops", "j_joker", "j_perkeo", "tag_holo", "tag_negative"}

    # The real game dealt the save's tags, and the seed deals them only with these locks.
    def tags(config):
        dealt = Game(**config | {"ante_start": game.view()["ante"]})
        return dealt.view()["skip_tags"]

    assert (
        game.view()["skip_tags"] == tags(game.config()) != tags(game.config() | {"profile": "all_unlocked"})
    )
    for damaged in meta.read_bytes()[:100], data:
        meta.write_bytes(damaged)
        with pytest.raises(InvalidGame, match=r"meta\.jkr: .*--profile"):
            load_save(save, data)
    assert load_save(save, data, "new").view()["profile"] == "new"


def test_a_gold_stake_saves_stickers_are_read(shared_game):
    view = Game.from_save((shared_game / "more-saves/gold-stake-perishable-shelf.jkr").read_bytes()).view()
    assert view["stake"] == 8 and sum("perishable" in card for card in view["shop"]) == 2


@pytest.fixture(scope="module")
def plain_shop():
    return read_table(real_save("plain/shop-ante-7"))


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        ("selected_sleeve", "sleeve_casl_plasma", "the sleeve 'sleeve_casl_plasma'"),
        ("starting_params.ante_scaling", 1.5, "ante_scaling is 1.5, not 1"),
        ("starting_params.play_limit", 6, "play_limit is 6, not 5"),
        ("modifiers.scaling", 4, "modifiers.scaling is 4, not unset"),
        ("modifiers.no_interest", True, "modifiers.no_interest"),
        ("probabilities.normal", 3, "probabilities.normal is 3, not"),
        ("banned_keys.j_joker", True, "bans .*j_joker"),
        ("discount_percent", 10, "discount_percent is 10, not 25"),
        ("inflation", 2, "inflation"),
        ("interest_amount", 2, "interest_amount"),
        ("interest_cap", 500, "interest_cap"),
        ("spectral_rate", 2, "spectral_rate"),
        ("edition_rate", 25, "edition_rate"),
        ("shop.joker_max", 9, "joker_max"),
        ("round_resets.reroll_cost", 0, "reroll_cost"),
        ("hands.Pair.l_mult", 5, "Pair's l_mult is 5, not 1"),
        ("/cardAreas.hand.config.highlighted_limit", 6, "highlighted_limit"),
        ("/cardAreas.shop_jokers.cards.1.base_cost", 99, "base_cost is 99"),
        ("/cardAreas.shop_booster.cards.1.cost", 99, "Pack's cost is 99"),
        ("/cardAreas.deck.cards.1.edition", {"type": "holo", "mult": 50}, "Holographic's mult is 50, not 10"),
    ],
)
def test_a_changed_rule_is_refused_by_name(plain_shop, path, value, named):
    table = copy.deepcopy(plain_shop)
    put(table, path[1:] if path[0] == "/" else f"GAME.{path}", value)
    with pytest.raises(InvalidGame, match=f"a mod has changed.*{named}"):
        Game.from_save(packed(table))


def test_a_mod_that_changes_no_rule_is_no_obstacle(plain_shop):
    table = copy.deepcopy(plain_shop)
    table["GAME"] |= {"selected_sleeve": "sleeve_casl_none", "a_mods_counter": 7}
    table["GAME"]["modifiers"]["extra_boosters"] = 0
    assert Game.from_save(packed(table)).hash() == Game.from_save(real_save("plain/shop-ante-7")).hash()


def numbers_in(table, prefix=""):
    for name, value in table.items():
        if isinstance(value, dict):
            yield from numbers_in(value, f"{prefix}{name}.")
        elif isinstance(value, int | float):
            yield prefix + name


def test_each_number_of_each_joker_loads_as_the_game_has_it_and_is_refused_once_changed(shared_game):
    unnoticed = set()
    for joker in json.loads((shared_game / "catalogue.json").read_text())["jokers"]:
        game = Game.from_view({"jokers": [joker["key"]], "unseen": ["S_A"]})
        table = table_of(game)
        (card,) = table["cardAreas"]["jokers"]["cards"]
        numbers = {name.replace("Xmult", "x_mult"): value for name, value in joker.get("numbers", {}).items()}
        blank = dict.fromkeys(("mult", "t_mult", "t_chips", "h_size", "d_size"), 0) | {"x_mult": 1}
        card["ability"] = blank | card["ability"] | numbers
        card["base_cost"] = joker["cost"]
        loaded = Game.from_save(packed(table)).view()["jokers"]
        assert loaded == game.view()["jokers"]
        for path in numbers_in(numbers):
            plain = value_at(card["ability"], path)
            put(card["ability"], path, plain + 1)
            try:
                if Game.from_save(packed(table)).view()["jokers"] == loaded:  # A counter is read instead.
                    unnoticed.add((joker["key"], path))
            except InvalidGame as refusal:
                assert f"{joker['name']}'s {path} is" in str(refusal)
            put(card["ability"], path, plain)
    # The game never reads the first three, and keeps Swashbuckler's present Mult in the last.
    assert unnoticed == {
        ("j_marble", "extra"),
        ("j_burnt", "extra"),
        ("j_burnt", "h_size"),
        ("j_swashbuckler", "mult"),
    }


@pytest.mark.parametrize("count", [504, 2000])
def test_an_endless_save_with_hundreds_of_jokers_loads(plain_shop, count):
    table = copy.deepcopy(plain_shop)
    row = table["cardAreas"]["jokers"]
    bull = next(c for c in table["cardAreas"]["shop_jokers"]["cards"].values() if c["label"] == "Bull")
    negative = bull | {"edition": {"negative": True, "type": "negative"}}
    row["cards"] |= {n: negative | {"sort_id": 5000 + n} for n in range(len(row["cards"]) + 1, count + 1)}
    row["config"]["card_limit"] = count
    game = Game.from_save(packed(table))
    assert len(game.view()["jokers"]) == count
    assert Game.from_bytes(game.to_bytes()).redeal(0).view() == game.view()
