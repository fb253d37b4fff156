"""The afterstate network, and the targets that it learns from."""

import pytest
import torch

from balatro_engine import Game
from balatro_envs.assisted_v1 import ENCODING
from balatro_envs.local import LocalBatch
from balatro_policies.afterstates import columns
from balatro_policies.afterstates.explorer import CUT_SHORT, LOST, WENT_ON, WON
from balatro_policies.afterstates.network import reroll_last
from balatro_policies.afterstates.replay import losing_returns, split_steps
from balatro_policies.network import build_network
from balatro_policies.network_settings import NetworkSettings

SETTINGS = NetworkSettings(kind="afterstate")


def observed(*views):
    games = [Game.from_view(view) for view in views]
    seen, _ = LocalBatch(ENCODING.name, len(games), allow_restart=False).reset(options={"game": games})
    return {key: torch.from_numpy(array) for key, array in seen.items()}


def test_a_purchase_is_priced_as_the_position_that_it_leads_to():
    before = {"shop": ["j_cavendish"], "jokers": ["j_joker"], "money": 20}
    bought = Game.from_view(before)
    bought.step({"type": "buy", "area": "shop", "index": 0})
    _, prices = build_network(ENCODING, SETTINGS).judge(observed(before, bought.view()))
    assert torch.allclose(prices.settled[0, 1], prices.settled[1, 0], atol=1e-5)
    assert not torch.allclose(prices.settled[0, 0], prices.settled[1, 0], atol=1e-3)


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


def test_the_returns_are_those_worked_out_by_hand():
    outcomes = torch.tensor([WENT_ON, WENT_ON, LOST, WENT_ON, WON, WENT_ON, CUT_SHORT])
    predicted = torch.tensor([0.1, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8])[:, None].expand(-1, 5)
    returns = losing_returns(predicted, outcomes, torch.tensor([3, 2, 2, 1, 1, 8, 8]), 0.5)
    assert returns[:, -1].tolist() == pytest.approx([0.45, 0.7, 1, 0.3, 0, 0.8, 0.8])
    assert returns[:3, 0].tolist() == pytest.approx([0.5 * (0.1 + 0.175), 0.35, 1])
    assert returns[1:3, 2].tolist() == pytest.approx([(0.4 + 0.4375) / 2, 1 - 0.75**2])


def test_a_pack_is_worth_what_was_picked_and_a_reroll_the_best_that_it_showed():
    """The steps: open a pack, pick twice, reroll, leave, start a round, and start one that is lost."""
    row, state = torch.zeros(1, 7, len(columns.CANDIDATE)), torch.zeros(1, 7, len(columns.STATE))
    row[0, 0, columns.OPENS_PACK] = row[0, 3, columns.REROLLS] = row[0, 5:, columns.STARTS_ROUND] = 1
    state[0, 1:3, columns.IN_PACK] = 1
    log_odds = torch.arange(7.0)[None, :, None] / 10
    unread = dict.fromkeys(("ids", "holdings", "holding_ids"), torch.zeros(1, 7))
    steps = unread | {"row": row, "state": state, "outcome": torch.tensor([[WENT_ON] * 6 + [LOST]])}
    rounds, visits = split_steps(
        steps | {"chosen": log_odds, "moving_on": 2 * log_odds, "favourite": 3 * log_odds}
    )
    assert rounds["outcome"].tolist() == [WENT_ON, LOST]
    assert visits["opened"][:, 0].tolist() == pytest.approx([0.6, 1.2 - 0.3])
    assert visits["gained"][:, 0].tolist() == pytest.approx([0.5, 0.2])
