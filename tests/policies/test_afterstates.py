"""The afterstate network, and the targets that it learns from."""

import pytest
import torch

from balatro_engine import Game
from balatro_envs.assisted_v1 import ENCODING
from balatro_envs.local import LocalBatch
from balatro_policies import load
from balatro_policies.network import build_network
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.networks import v1_columns as columns
from balatro_policies.networks.pooled import consolations, reroll_last

SETTINGS = NetworkSettings(kind="afterstate")


def observed(*views):
    games = [Game.from_view(view) for view in views]
    seen, _ = LocalBatch(ENCODING.name, len(games), allow_restart=False).reset(options={"game": games})
    return {key: torch.from_numpy(array) for key, array in seen.items()}


def test_a_purchase_is_priced_as_the_position_that_it_leads_to():
    before = {"shop": ["j_cavendish"], "jokers": ["j_joker"], "money": 20}
    bought = Game.from_view(before)
    bought.step({"type": "buy", "area": "shop", "index": 0})
    _, prices = load("trained").network.judge(observed(before, bought.view()))
    assert torch.allclose(prices.settled[0, 1], prices.settled[1, 0], atol=1e-5)
    assert not torch.allclose(prices.settled[0, 0], prices.settled[1, 0], atol=0.05)


def test_untrained_it_follows_look_ahead_and_its_value_is_a_chance():
    seen = observed({"shop": ["j_joker"], "money": 4}, {"hand": ["S_A", "H_A", "D_2", "C_7"]})
    log_probabilities, values = build_network(ENCODING, SETTINGS)(seen)
    chosen = seen["candidates"][[0, 1], log_probabilities.argmax(dim=1) - 1]
    assert chosen[:, columns.REGRET].tolist() == [0, 0]
    assert ((values > 0) & (values < 1)).all()


def test_it_plays_no_other_env():
    with pytest.raises(ValueError, match="plays BalatroAssisted-v1, not Balatro-v0"):
        build_network(LocalBatch("Balatro-v0").encoding, SETTINGS)


def test_a_reroll_waits_for_a_smaller_gain_on_the_shelf():
    rows = torch.zeros(1, 3, len(columns.CANDIDATE))
    rows[0, 2, columns.REROLLS] = 1
    assert reroll_last(torch.tensor([[1.0, 1.1, 1.3]]), rows).argmax() == 1
    assert reroll_last(torch.tensor([[1.0, 0.9, 1.3]]), rows).argmax() == 2


@pytest.mark.parametrize(("ante", "blind", "unbeaten"), [(1, "Small", 8), (7, "Boss", 2), (8, "Small", 1)])
def test_a_loss_is_consoled_by_the_antes_left_unbeaten(ante, blind, unbeaten):
    rows = observed({"phase": "blind_select", "ante": ante, "blind": blind})["candidates"][:, 0].half()
    assert consolations(rows)[0].tolist() == pytest.approx([0.75**unbeaten, 0.45**unbeaten, 0])
