"""Endless games collect more cards than an observation has rows for."""

import pytest

from balatro_engine import Game, catalogue
from balatro_engine.game import state_of
from balatro_engine.lookahead.frozen.tools.ordering import LARGE_ROW, joker_orders
from balatro_policies import load
from tests.lookahead.support import lookahead
from tests.support import ROOT


@pytest.mark.parametrize(
    "agent",
    ["trained", "trained-v1", "trained+search", "search", ROOT / "tests/samples/policy-1.safetensors"],
)
@pytest.mark.parametrize("phase", ["blind_select", "shop"])
def test_an_agent_plays_on_with_perkeo_and_many_negative_consumables(agent, phase):
    consumables = [{"key": key, "edition": "negative"} for key in catalogue.keys("tarot") * 2]
    game = Game.from_view({"phase": phase, "jokers": ["j_perkeo"], "consumables": consumables})
    before = game.hash()
    game.step(load(agent).act(game))
    assert game.hash() != before


def test_look_ahead_tries_a_bounded_number_of_things_in_a_huge_row():
    game = Game.from_view({"phase": "shop", "jokers": catalogue.keys("joker"), "joker_slots": 150})
    assert len(joker_orders(state_of(game).jokers)) == 2
    assert len(lookahead().candidates(game)) <= LARGE_ROW + 2
