from dataclasses import replace

import numpy as np
import pytest
import torch

from balatro_cluster.experiments.files import load_experiment, shipped_experiments
from balatro_cluster.experiments.schema import Ppo
from balatro_cluster.training.reports import Tally
from balatro_cluster.training.rollout import (
    Collector,
    brought_up_to_date,
    estimate_advantages,
    make_env,
    training_batch,
)
from balatro_policies.network import Network
from tests.envs.support import first_blinds


def collector(*overrides, stream=0):
    small = ["rollout.envs=16", "ppo.minibatch=16", *overrides]
    experiment = load_experiment(shipped_experiments()["first-blind"], small)
    env = make_env(experiment)
    torch.manual_seed(0)
    network = Network(env.encoding, experiment.network)
    return Collector(env, network, experiment, stream), env, network


def test_advantages_are_discounted_within_an_episode_and_not_across_its_end():
    rewards = np.array([[1], [2], [4]], np.float32)
    values = np.array([[1], [2], [3], [8]], np.float32)
    ended = np.array([[False], [True], [False]])
    # Errors: 1 + 2/2 - 1 = 1; 2 - 2 = 0 at the end; 4 + 8/2 - 3 = 5.
    assert estimate_advantages(rewards, values, ended, 0.5, 0.5).ravel().tolist() == [1, 0, 5]
    # With no end, the middle error is 2 + 3/2 - 2 = 1.5, and each step adds a quarter of the next.
    assert estimate_advantages(rewards, values, ended & False, 0.5, 0.5).ravel().tolist() == [1.6875, 2.75, 5]


@pytest.mark.parametrize("goal", ["first_blind", "run"])
def test_a_batch_keeps_each_legal_action_with_its_observation_and_probability(goal):
    playing, _, network = collector(f"env.goal={goal}", "env.strict=true", "env.max_free_moves=5")
    batch = training_batch([playing.collect(60)[0], playing.collect(20)[0]])
    log_probabilities, _ = network(batch["obs"])
    chosen = batch["actions"][:, None]
    assert batch["obs"]["action_mask"].gather(1, chosen).all()
    torch.testing.assert_close(log_probabilities.gather(1, chosen)[:, 0], batch["action_logp"])
    assert (batch["advantages"].mean(), batch["advantages"].std()) == pytest.approx((0, 1), abs=1e-4)


def test_a_game_cut_short_is_worth_its_last_position_and_not_the_next_games(monkeypatch):
    playing, env, network = collector("env.max_retries=1", "env.reward.retries=-1", "ppo.gamma=0.5")
    network.value_head.bias.data[0] = 6
    network.value_head.weight.data[0] = 0
    real_step = env.step
    monkeypatch.setattr(
        env, "step", lambda actions: real_step(np.full_like(actions, env.single_action_space.n - 1))
    )
    fragment, tally = playing.collect(2)
    assert (tally.truncated, tally.illegal_actions) == (32, 32)
    assert set(fragment.columns["value_targets"]) == {-1 + 0.5 * 6}


def test_a_stream_repeats_and_shares_no_game_with_another():
    def seeds(*overrides, stream):
        playing, env, _ = collector(*overrides, stream=stream)
        played = []
        for _ in range(100):
            playing.collect(1)
            played += [episode.config["seed"] for episode in env.finished_episodes()]
        return played

    first = seeds(stream=0)
    assert first and first == seeds(stream=0)
    others = [*seeds(stream=1), *seeds("seed=01", stream=0), *seeds(stream=None), *seeds(stream=None)]
    assert len({*first, *others}) == len(first) + len(others)


def test_the_order_in_which_runners_answer_does_not_change_the_batch():
    playing, _, _ = collector()
    fragments = [playing.collect(2)[0], playing.collect(2)[0]]
    fragments[1].source = 1
    batches = []
    for order in (fragments, fragments[::-1]):
        np.random.seed(0)
        batches.append(training_batch(order))
    torch.testing.assert_close(*batches, rtol=0, atol=0)


def test_merged_tallies_equal_one_tally_of_all_episodes():
    playing, env, _ = collector()
    merged, episodes = Tally(), []
    for _ in range(80):
        merged.merge(playing.collect(1)[1])
        episodes += env.finished_episodes()
    whole = Tally()
    whole.count(episodes)
    assert merged.episodes == len(episodes) > 0
    assert merged.rewards == pytest.approx(whole.rewards)
    merged.rewards = whole.rewards
    assert merged == whole


def test_v_trace_discounts_a_step_by_how_unlikely_it_has_become():
    rewards, values = np.array([[1], [2]], np.float32), np.zeros((3, 1), np.float32)
    weights = np.array([[0.5], [0.25]], np.float32)
    found = estimate_advantages(rewards, values, np.zeros((2, 1), bool), 1, 1, weights)
    assert found.ravel().tolist() == [0.5 * (1 + 0.25 * 2), 0.25 * 2]


def test_appo_leaves_fresh_steps_alone_and_brings_stale_ones_to_the_present_policy():
    playing, _, network = collector("algorithm=appo", "rollout.runners=1")
    fragment, _ = playing.collect(40)
    torch.testing.assert_close(
        brought_up_to_date(fragment, network, Ppo(gamma=0.99)).columns, fragment.columns
    )
    network.head.bias.data += torch.arange(len(network.head.bias))
    updated = brought_up_to_date(fragment, network, Ppo(gae_lambda=0)).columns
    now = network.predict(fragment.observations)[0].numpy()[np.arange(len(fragment)), updated["actions"]]
    torch.testing.assert_close(updated["action_logp"], now)
    unweighted = replace(fragment, columns=fragment.columns | {"action_logp": now})
    whole = brought_up_to_date(unweighted, network, Ppo(gae_lambda=0)).columns["advantages"]
    weights = np.exp(now - fragment.columns["action_logp"])
    assert weights.min() < 0.5 < 1 < weights.max()
    torch.testing.assert_close(updated["advantages"], whole * weights.clip(max=1))


def test_value_targets_may_have_their_own_lambda():
    def columns(*overrides):
        return collector(*overrides)[0].collect(20)[0].columns

    mixed = columns("ppo.gae_lambda=0.5", "ppo.value_lambda=1")
    assert (mixed["advantages"] == columns("ppo.gae_lambda=0.5")["advantages"]).all()
    assert (mixed["value_targets"] == columns("ppo.gae_lambda=1")["value_targets"]).all()


def test_restarts_count_toward_no_win_rate_and_each_stake_keeps_its_own_top_wins():
    wins = [episode for episode in first_blinds(40) if episode.won]
    gold = replace(min(wins, key=lambda win: win.score), config=wins[0].config | {"stake": 8})
    tally = Tally()
    tally.count([*wins, gold, replace(wins[0], restart=True, score=1e9)])
    assert (tally.episodes, tally.wins, tally.restarts) == (len(wins) + 1, len(wins) + 1, 1)
    assert [(win.config["stake"], win.restart) for win in tally.top_wins] == [*5 * [(1, False)], (8, False)]
