import numpy as np
import pytest

from balatro_engine import Game
from balatro_policies.features import Features
from balatro_policies.selfplay.exploration import Exploration
from balatro_policies.selfplay.settings import SelfPlay

SHOP = {"shop": ["j_campfire", "c_pluto"], "vouchers": ["v_hone"], "jokers": ["j_joker"], "money": 30}


def biases_in_many_games(**settings):
    features, exploration = Features(), Exploration(SelfPlay(**settings), 1, np.random.default_rng(0))
    found, games = features.afterstates([Game.from_view(SHOP)], [features.lookahead(0, 0)]), []
    for _ in range(2000):
        exploration.renew(0)
        games.append(exploration.biases(np.array([0]), found))
    return dict(
        zip((each.item and each.item.key for each in found.candidates[0]), np.array(games).T, strict=True)
    )


def test_optimism_favours_buying_and_keeping_jokers_and_vouchers_and_nothing_else():
    biases = biases_in_many_games(exploration=0, optimism=0.1)
    for favour in biases["j_campfire"], biases["v_hone"], -biases["j_joker"]:
        assert favour.min() == 0 and (favour > 0).mean() == pytest.approx(0.1, abs=0.02)
    assert not biases["c_pluto"].any() and not biases[None].any()


def test_with_it_an_item_that_is_written_off_is_tried_far_more_often():
    plain, hopeful = (biases_in_many_games(exploration=0.02, optimism=each)["v_hone"] for each in (0, 0.05))
    assert 2 * (plain > 0.2).mean() < (hopeful > 0.2).mean()
