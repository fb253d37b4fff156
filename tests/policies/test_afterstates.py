"""The network of the kind `afterstate`, as a policy for its env."""

import pytest
import torch

from balatro_engine import Game
from balatro_envs.assisted_v1 import ENCODING, FEATURE_NAMES
from balatro_envs.local import LocalBatch
from balatro_policies import load
from balatro_policies.network import build_network
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.saved import SavedPolicy

SETTINGS = NetworkSettings(kind="afterstate")


def observed(*views):
    games = [Game.from_view(view) for view in views]
    seen, _ = LocalBatch(ENCODING.name, len(games), allow_restart=False).reset(options={"game": games})
    return {key: torch.from_numpy(array) for key, array in seen.items()}


def test_a_purchase_is_priced_as_the_position_that_it_leads_to():
    before = {"shop": ["j_cavendish"], "jokers": ["j_joker"], "money": 20}
    bought = Game.from_view(before)
    bought.step({"type": "buy", "area": "shop", "index": 0})
    evaluator = load("trained-v1").evaluator
    features = evaluator.features
    found = features.afterstates([Game.from_view(before), bought], [features.lookahead(0, 0)] * 2)
    stay, buy, after = evaluator(found).value[[0, 1, found.starts[1]]]
    assert abs(buy - after) < 1e-5 and abs(stay - after) > 0.05


def test_untrained_it_follows_look_ahead_and_its_value_is_a_chance():
    seen = observed({"shop": ["j_joker"], "money": 4}, {"hand": ["S_A", "H_A", "D_2", "C_7"]})
    log_probabilities, values = build_network(ENCODING, SETTINGS)(seen)
    chosen = seen["candidates"][[0, 1], log_probabilities.argmax(dim=1) - 1]
    assert chosen[:, FEATURE_NAMES["candidates"].index("value_below_best")].tolist() == [0, 0]
    assert ((values > 0) & (values < 1)).all()


def test_it_plays_no_other_env():
    with pytest.raises(ValueError, match="plays BalatroAssisted-v1, not Balatro-v0"):
        build_network(LocalBatch("Balatro-v0").encoding, SETTINGS)


def test_as_a_policy_for_the_env_it_makes_the_moves_that_search_makes_with_it():
    searching, game = load("trained-v1", effort=0), Game("7LB2WVPK")
    policy, made = SavedPolicy("env", searching.network, searching.settings), set()
    while not game.over:
        move = searching.act(game)
        assert policy.act(game) == move
        made.add(move.type)
        game.step(move)
    assert {"buy", "reroll", "pick"} <= made
