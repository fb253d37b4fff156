"""The definitions against the reference catalogue, and the sweep for items without a test."""

import importlib
import json
from collections import Counter
from pathlib import Path

import pytest

from balatro_engine import catalogue
from balatro_engine.core.cards import ENHANCEMENT_KEYS, SUIT_NAMES
from balatro_engine.core.kinds import BY_KEY
from tests.engine import table
from tests.engine.item_page import item_page
from tests.support import ROOT


@pytest.fixture(scope="module")
def reference(shared_game):
    return json.loads((shared_game / "catalogue.json").read_text(encoding="utf-8"))


def test_every_item_has_a_test_that_reaches_it_through_step():
    for path in Path(__file__).parent.glob("test_*.py"):
        if "@covers" in path.read_text(encoding="utf-8"):
            importlib.import_module(f"tests.engine.{path.stem}")
    items = {*BY_KEY, *catalogue.MODIFIERS, *(f"stake_{stake}" for stake in range(1, 9))} - {"c_base"}
    assert items - table.COVERED == set()
    assert table.COVERED - items == set()


def test_a_test_cannot_claim_an_item_that_it_never_meets(monkeypatch):
    monkeypatch.setattr(table, "COVERED", set())
    with pytest.raises(AssertionError, match="j_egg"):
        table.covers("j_egg")(lambda: table.deal("S2", "j_joker").play())()


@pytest.mark.parametrize("group", ["joker", "tarot", "planet", "spectral", "voucher", "tag", "blind", "deck"])
def test_a_group_has_the_games_order_names_and_prices(reference, group):
    ours = [(key, BY_KEY[key].name, BY_KEY[key].cost) for key in catalogue.keys(group)]
    assert ours == [(entry["key"], entry["name"], entry.get("cost", 0)) for entry in reference[f"{group}s"]]


def test_jokers_have_the_games_rarity_and_flags(reference):
    for entry in reference["jokers"]:
        kind = BY_KEY[entry["key"]]
        for flag in ("rarity", "copyable", "can_be_eternal", "can_perish"):
            assert getattr(kind, flag) == entry[flag], (kind.key, flag)
        assert ENHANCEMENT_KEYS[kind.needs] == entry.get("needs_enhancement", ""), kind.key
        # The Soul is how a legendary joker gets unlocked, so a new profile cannot keep one from it.
        assert kind.locked == (entry.get("locked_on_new_profile", False) and entry["rarity"] < 4), kind.key


def test_vouchers_and_tags_have_the_games_gates(reference):
    for entry in reference["vouchers"]:
        kind = BY_KEY[entry["key"]]
        assert [kind.requires] == entry.get("requires", [""]), kind.key
        assert kind.locked == entry.get("locked_on_new_profile", False), kind.key
    for entry in reference["tags"]:
        kind = BY_KEY[entry["key"]]
        assert (kind.min_ante, kind.locked) == (entry.get("min_ante", -99), "requires" in entry), kind.key


def test_odds_amounts_and_targets_are_the_games(reference):
    groups = ("jokers", "tarots", "spectrals", "vouchers", "tags")
    for entry in (entry for group in groups for entry in reference[group]):
        kind, numbers = BY_KEY[entry["key"]], entry.get("numbers", {})
        numbers = numbers | (numbers["extra"] if isinstance(numbers.get("extra"), dict) else {})
        if getattr(kind, "odds", 1) != 1:
            assert kind.odds == numbers.get("odds", numbers["extra"]), kind.key
        if getattr(kind, "amount", 0) and "edition" not in numbers:
            assert kind.amount in numbers.values(), kind.key
        if "max_highlighted" in numbers:
            assert kind.targets == numbers["max_highlighted"], kind.key


def test_a_pack_has_the_weight_of_all_its_artworks(reference):
    weights = Counter()
    for entry in reference["packs"]:
        kind = BY_KEY[entry["key"].rsplit("_", 1)[0]]
        weights[kind.key] += entry["weight"]
        ours = (kind.name, kind.cost, {"extra": kind.size, "choose": kind.picks})
        assert ours == (entry["name"], entry["cost"], entry["numbers"])
    assert [(key, BY_KEY[key].weight) for key in catalogue.keys("pack")] == list(weights.items())


def test_blinds_have_the_games_numbers(reference):
    for entry in reference["blinds"]:
        kind = BY_KEY[entry["key"]]
        assert (kind.size, kind.reward) == (entry["mult"], entry["dollars"]), kind.key
        assert (kind.min_ante, kind.showdown) == (entry.get("min_ante", 0), entry.get("boss") == "showdown")
        assert (SUIT_NAMES[kind.suit] if kind.suit >= 0 else None) == entry.get("debuff", {}).get("suit")


def test_targets_follow_the_games_table(reference):
    for stakes, bases in reference["blind_base_chips"].items():
        for stake in range(int(stakes[-3]), int(stakes[-1]) + 1):
            assert [table.choosing(stake=stake, ante=ante).target for ante in range(1, 9)] == bases


def test_enhancements_have_the_games_order_and_names(reference):
    ours = [(key, catalogue.name_of(key)) for key in ENHANCEMENT_KEYS[1:]]
    assert ours == [(entry["key"], entry["name"]) for entry in reference["enhancements"]]


def test_the_page_of_items_is_current():
    page = (ROOT / "docs/items.md").read_text(encoding="utf-8")
    assert page == item_page(), "the top of docs/items.md has the command that rewrites it"
    assert all(f"`{key}`" in page for key in {*BY_KEY, *catalogue.MODIFIERS} - {"c_base"})
