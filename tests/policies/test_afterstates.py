"""The afterstate network, and the targets that it learns from."""

import pytest
import torch

from balatro_engine import Game
from balatro_envs.assisted_v1 import ENCODING
from balatro_envs.local import LocalBatch
from balatro_policies import load
from balatro_policies.afterstates.explorer import CUT_SHORT, LOST, WENT_ON, WON, tray_gains
from balatro_policies.afterstates.replay import Replay, returns, split_steps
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


@pytest.mark.parametrize(
    ("trace_decay", "expected"),
    [(0, [0.2, 0.3, 0.4, 0.4, 1, 0.5, 0.8]), (0.5, [0.225, 0.3, 0.4, 0.5, 1, 0.5, 0.8])],
)
def test_the_returns_are_those_worked_out_by_hand(trace_decay, expected):
    """Every round is a toss-up and a loss pays 0.2, so a round is worth 0.1 and half of what lies beyond."""
    outcomes = torch.tensor([WENT_ON, WENT_ON, LOST, WENT_ON, WON, WENT_ON, CUT_SHORT])
    beyond = torch.tensor([0.1, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8])[:, None]
    targets = returns(torch.full((7, 1), 0.5), beyond, torch.full((7, 1), 0.2), outcomes, trace_decay)
    assert targets[:, 0].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("ante", "blind", "unbeaten"), [(1, "Small", 8), (7, "Boss", 2), (8, "Small", 1)])
def test_a_loss_is_consoled_by_the_antes_left_unbeaten(ante, blind, unbeaten):
    rows = observed({"phase": "blind_select", "ante": ante, "blind": blind})["candidates"][:, 0].half()
    assert consolations(rows)[0].tolist() == pytest.approx([0.75**unbeaten, 0.45**unbeaten, 0])


def test_a_full_replay_drops_its_oldest_rounds():
    network, replay = build_network(ENCODING, SETTINGS), Replay(5, 0)
    seen = observed({"phase": "blind_select"})
    step = {key: seen[key] for key in ("holdings", "holding_ids", "state")}
    step |= {"row": seen["candidates"][:, 0], "ids": seen["candidate_ids"][:, 0]}
    step |= dict.fromkeys(("chosen", "moving_on", "favourite", "win", "outcome"), torch.zeros(1))
    step |= dict.fromkeys(("in_tray", "left_in_tray"), torch.zeros(1))
    for batch in range(4):
        steps = {key: torch.stack([column, column], dim=1) for key, column in step.items()}
        steps["row"][0, :, columns.SAVINGS] = torch.tensor([2 * batch, 2 * batch + 1])
        replay.add(network, steps)
    assert replay.rounds["row"][:, columns.SAVINGS].tolist() == [5, 6, 7, 3, 4]
    assert replay.rounds["outcome"].tolist() == [CUT_SHORT, WENT_ON, CUT_SHORT, CUT_SHORT, WENT_ON]


def test_a_pack_is_worth_what_was_picked_and_a_reroll_the_best_that_it_showed():
    """The steps: open a pack, pick twice, reroll, leave, start a round, and start one that is lost."""
    row, state = torch.zeros(1, 7, len(columns.CANDIDATE)), torch.zeros(1, 7, len(columns.STATE))
    row[0, 0, columns.OPENS_PACK] = row[0, 3, columns.REROLLS] = row[0, 5:, columns.STARTS_ROUND] = 1
    state[0, 1:3, columns.IN_PACK] = 1
    log_odds = torch.arange(7.0)[None] / 10
    unread = dict.fromkeys(("ids", "holdings", "holding_ids"), torch.zeros(1, 7))
    steps = unread | {"row": row, "state": state, "outcome": torch.tensor([[WENT_ON] * 6 + [LOST]])}
    steps |= {"in_tray": torch.full((1, 7), 0.25), "left_in_tray": torch.full((1, 7), 0.05)}
    rounds, visits = split_steps(
        steps | {"chosen": log_odds, "win": -log_odds, "moving_on": 2 * log_odds, "favourite": 3 * log_odds}
    )
    assert rounds["outcome"].tolist() == [WENT_ON, LOST]
    assert visits["opened"].tolist() == pytest.approx([0.6 + 0.25 - 0.05, 1.2 - 0.3])
    assert visits["onward"].tolist() == pytest.approx([-0.5, -0.2])


def test_a_held_planet_counts_at_the_better_of_its_use_and_its_sale():
    """Every row gains its own number, and a joker's sale or a Tarot that is left to luck is no sure gain."""
    held = {"consumables": ["c_mercury", "c_wheel_of_fortune"], "jokers": ["j_joker"]}
    seen = {key: array.numpy() for key, array in observed({"phase": "shop", "money": 0} | held).items()}
    ids = seen["candidate_ids"]
    gains = tray_gains(seen["candidates"], ids, torch.arange(float(ids.shape[1]))[None].numpy())
    moves_on, joker_sale, mercury, mercury_sale, wheel, wheel_sale = ids[0, :6, 1]
    assert (moves_on, mercury, wheel) == (0, mercury_sale, wheel_sale)
    assert (gains[0, joker_sale], gains[0, mercury], gains[0, wheel], gains.sum()) == (0, 3, 5, 8)
