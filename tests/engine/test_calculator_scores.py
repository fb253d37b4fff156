"""Scores from the Balatrolator calculator. It is not the game, so each difference is explained."""

import copy
import json
import math

import pytest

from balatro_engine import InvalidGame
from balatro_engine.core.kinds import BY_KEY, GROUPS, KINDS, PLANET
from balatro_engine.core.poker import HAND_NAMES
from tests.engine.table import deal, item
from tests.support import shared_game_folder

CASES = {
    case["id"]: case
    for case in json.loads((shared_game_folder() / "vectors/scores_balatrolator.json").read_text())["cases"]
}
BLOODSTONE, GROWN, DEBUFFED_WILD, TOO_MANY_CARDS = ["028", "029", "033"], ["039", "043"], "023", "035"
KEYS = {kind.name.lower(): kind.key for kind in KINDS}
PLANETS = {HAND_NAMES[kind.hand]: kind.key for kind in GROUPS[PLANET]}
EDITIONS = {"Foil": "foil", "Holographic": "holo", "Polychrome": "polychrome", "Negative": "negative"}
VALUES = {"chips": "plusChips", "mult": "plusMultiplier", "xmult": "timesMultiplier"}


def face(given):
    return given["suit"][0] + ("T" if given["rank"] == "10" else given["rank"][0])


def spelled_cards(scene, played):
    words = []
    for given in scene["cards"]:
        extras = [given.get("enhancement", "").lower(), EDITIONS.get(given.get("edition")), given.get("seal")]
        word = ":".join(filter(None, [face(given), *extras, given.get("debuffed") and "debuff"]))
        words += [word] * given.get("count", 1) * (given.get("played", False) == played)
    return " ".join(words)


def spelled_joker(given):
    kind = BY_KEY[KEYS[given["name"].lower()]]
    fields = {"edition": EDITIONS.get(given.get("edition"))}
    if VALUES.get(kind.stores) in given:
        fields[kind.stores] = given[VALUES[kind.stores]]
    if kind.key in ("j_idol", "j_ancient"):
        fields["target"] = "_".join(face(given)) if "rank" in given else given["suit"]
    return item(kind.key, **fields)


def table_for(case):
    """The calculator is told some values that the game works out, so the scene must bring them about."""
    scene = case["initialState"]
    given = {joker["name"]: joker.get("plusMultiplier", 0) for joker in scene.get("jokers", [])}
    levels = scene.get("handLevels", {})
    view = {
        "deck": scene.get("deck", "red"),
        "money": scene.get("money", 0),
        "hands_left": scene.get("hands", 4),
        "hand_levels": {hand: entry["level"] for hand, entry in levels.items()},
        "hand_plays": {hand: entry["plays"] for hand, entry in levels.items()},
        "tarots_used": given.get("Fortune Teller", 0),
        "owned_vouchers": ["v_observatory"],
        "consumables": [PLANETS[hand] for hand, n in scene.get("observatory", {}).items() for _ in range(n)],
    }
    if (blind := scene.get("blind", {"name": "Big Blind"}))["name"] != "Big Blind":
        view |= {
            "blind": "Boss",
            "boss": KEYS[blind["name"].lower()],
            "boss_disabled": not blind.get("active", 1),
        }
    jokers = [spelled_joker(joker) for joker in scene.get("jokers", [])]
    if "Swashbuckler" in given:
        for joker in jokers:
            joker["sell"] = given["Swashbuckler"] if joker is jokers[0] else 0
    return deal(f"{spelled_cards(scene, True)} | {spelled_cards(scene, False)}", *jokers, **view)


def agrees(case):
    """Where luck counts, it is made certain and set against the calculator's luckiest result."""
    results = case["expected"]["results"]
    if results[0]["score"] != results[-1]["score"]:
        case = amended(case, lambda scene: scene["jokers"].extend([{"name": "Oops! All 6s"}] * 4))
    table = table_for(case)
    chips, mult = table.play()
    # The calculator works in decimals, and does not always round the score down.
    theirs = pytest.approx([float(results[-1][name]) for name in ("chips", "multiplier")], rel=1e-12)
    return (table.last_hand["type"], [chips, mult]) == (case["expected"]["hand"], theirs)


def amended(case, change):
    case = copy.deepcopy(case)
    change(case["initialState"])
    return case


@pytest.mark.parametrize("name", sorted(CASES.keys() - {*BLOODSTONE, *GROWN, DEBUFFED_WILD, TOO_MANY_CARDS}))
def test_the_calculator_agrees(name):
    assert agrees(CASES[name])


@pytest.mark.parametrize("name", BLOODSTONE)
def test_the_calculator_has_bloodstone_at_2_where_this_version_has_1_5(name, monkeypatch):
    assert not agrees(CASES[name])
    monkeypatch.setattr(BY_KEY["j_bloodstone"], "xmult", 2.0)
    assert agrees(CASES[name])


@pytest.mark.parametrize("name", GROWN)
def test_the_calculator_is_told_values_that_have_grown_already(name):
    def before_this_hand(scene):
        for joker in scene["jokers"]:
            if joker["name"] == "Spare Trousers":
                joker["plusMultiplier"] -= 2
            if joker["name"] == "Square Joker":
                joker["plusChips"] -= 4

    assert not agrees(CASES[name])
    assert agrees(amended(CASES[name], before_this_hand))


def test_the_calculator_lets_a_debuffed_wild_fill_flower_pot():
    [theirs, *_] = CASES[DEBUFFED_WILD]["expected"]["results"]
    assert (theirs["chips"], theirs["multiplier"]) == (str(60 + 7 + 7), str(7 * 3))
    assert table_for(CASES[DEBUFFED_WILD]).play() == (60 + 7 + 7, 7)


def test_the_calculator_goes_past_our_largest_hand_and_the_games_largest_number():
    case = CASES[TOO_MANY_CARDS]
    assert float(case["expected"]["results"][0]["score"]) == math.inf
    with pytest.raises(InvalidGame, match="at most 62"):
        table_for(case)
    table = table_for(amended(case, lambda scene: scene["cards"][1].update(count=61)))
    assert table.do("play", cards=[0]).chips == "inf"
