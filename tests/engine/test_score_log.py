"""The log says how each step changed the mult, so that nobody has to guess it from the totals."""

import re

import pytest

from balatro_engine import Game, catalogue
from balatro_engine.core.kinds import BY_KEY
from balatro_engine.rules.play import multiplies


def steps(card=None, **view):
    """Of a lone King: each one's source, edition, factor and mult."""
    log = []
    Game.from_view({"hand": [{"key": "S_K", **(card or {})}]} | view).step(
        {"type": "play", "cards": [0]}, log
    )
    return [(event["source"], event.get("edition"), event.get("xmult"), event["mult"]) for event in log[1:]]


@pytest.mark.parametrize(
    ("enhancement", "edition", "expected"),
    [
        ("m_glass", "holo", [("S_K", None, 2, 2), ("S_K", "holo", None, 12)]),
        ("m_mult", "polychrome", [("S_K", None, None, 5), ("S_K", "polychrome", 1.5, 7.5)]),
        ("m_glass", "foil", [("S_K", None, 2, 2), ("S_K", "foil", None, 2)]),
    ],
)
def test_a_cards_edition_is_a_step_of_its_own(enhancement, edition, expected):
    assert steps({"enhancement": enhancement, "edition": edition}) == expected


def test_a_jokers_edition_is_a_step_of_its_own_and_a_copier_multiplies_as_its_model_does():
    jokers = [
        "j_blueprint",
        {"key": "j_cavendish", "edition": "holo"},
        {"key": "j_joker", "edition": "polychrome"},
    ]
    assert steps(jokers=jokers)[1:] == [
        ("j_blueprint", None, 3, 3),
        ("j_cavendish", "holo", None, 13),
        ("j_cavendish", None, 3, 39),
        ("j_joker", None, None, 43),
        ("j_joker", "polychrome", 1.5, 64.5),
    ]


def test_the_jokers_that_multiply_are_those_whose_rules_say_so():
    keys = catalogue.keys("joker")
    said = [key for key in keys if re.search("×|Multiplies", catalogue.describe(key))]
    assert [key for key in keys if multiplies(BY_KEY[key])] == said
