import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch

import balatro_envs
from balatro_cluster.experiments.files import load_experiment, shipped_experiments
from balatro_cluster.training.ppo.rollout import (
    Collector,
    Fragment,
    PackedFragment,
    estimate_advantages,
    joined,
    make_env,
)
from balatro_cluster.training.ppo.stages import stage_kind
from balatro_cluster.training.stats import EpisodeStats, LossExplainer
from balatro_policies.network import Network
from tests.envs.support import first_blinds


def collector(*overrides, stream=0):
    small = ["rollout.envs=16", "ppo.minibatch=16", *overrides]
    experiment = load_experiment(shipped_experiments()["first-blind"], small)
    env = make_env(experiment)
    torch.manual_seed(0)
    network = Network(env.encoding, experiment.network)
    playing, stage = Collector(env, network, experiment, stream), stage_kind(experiment, None)
    return lambda steps: (stage.sample(playing, steps), playing.take_stats()), env, network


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
    collect, _, network = collector(f"env.goal={goal}", "env.strict=true", "env.max_free_moves=5")
    rows = joined([collect(60)[0], collect(20)[0]])
    chosen = np.arange(16 * 80), rows.columns["actions"]
    assert rows.observations["action_mask"][chosen].all()
    torch.testing.assert_close(
        network.predict(rows.observations)[0].numpy()[chosen], rows.columns["action_logp"]
    )


def test_a_game_cut_short_is_worth_its_last_position_and_not_the_next_games(monkeypatch):
    collect, env, network = collector("env.max_retries=1", "env.reward.retries=-1", "ppo.gamma=0.5")
    network.value_head.bias.data[0] = 6
    network.value_head.weight.data[0] = 0
    real_step = env.step
    monkeypatch.setattr(
        env, "step", lambda actions: real_step(np.full_like(actions, env.single_action_space.n - 1))
    )
    fragment, stats = collect(2)
    assert stats.figures()["episodes/truncated"] == stats.figures()["episodes/illegal_actions"] == 1
    assert set(fragment.columns["value_targets"]) == {-1 + 0.5 * 6}


def test_a_stream_repeats_and_shares_no_game_with_another():
    def seeds(*overrides, stream):
        collect, env, _ = collector(*overrides, stream=stream)
        played = []
        for _ in range(100):
            collect(1)
            played += [episode.config["seed"] for episode in env.finished_episodes()]
        return played

    first = seeds(stream=0)
    assert first and first == seeds(stream=0)
    others = [*seeds(stream=1), *seeds("seed=01", stream=0), *seeds(stream=None), *seeds(stream=None)]
    assert len({*first, *others}) == len(first) + len(others)


def test_the_order_in_which_runners_answer_does_not_change_the_batch():
    collect, _, _ = collector()
    fragments = [collect(2)[0], collect(2)[0]]
    fragments[1].runner = 1
    torch.testing.assert_close(joined(fragments).columns, joined(fragments[::-1]).columns, rtol=0, atol=0)


def test_two_learners_minibatches_are_together_those_of_one():
    collect, _, _ = collector()
    fragments = [collect(4)[0], collect(4)[0]]
    whole = joined(fragments).columns["advantages"].reshape(-1, 32)
    halves = [
        joined([each[half::2] for each in fragments]).columns["advantages"].reshape(-1, 16) for half in (0, 1)
    ]
    assert (np.sort(np.hstack(halves)) == np.sort(whole)).all()


def test_merged_stats_equal_those_of_all_episodes():
    collect, env, _ = collector()
    merged, episodes = EpisodeStats(), []
    for _ in range(80):
        merged.merge(collect(1)[1])
        episodes += env.finished_episodes()
    whole = EpisodeStats()
    whole.count(episodes)
    assert merged.episodes == len(episodes) > 0
    assert merged.figures() == pytest.approx(whole.figures())
    assert merged.top_wins == whole.top_wins


def test_shares_of_losses_wait_for_enough_games_and_fall_back_to_zero():
    def games(*kinds):
        stats = EpisodeStats()
        for count, won, ante, blind, jokers, deck in kinds:
            changes = {"won": won, "ante": ante, "blind": blind, "jokers": jokers}
            stats.count([replace(game, **changes, config=game.config | {"deck": deck})] * count)
        return stats

    (game,), explainer = first_blinds(1)[:1], LossExplainer()
    assert explainer.figures(games((120, False, 2, "bl_hook", ["j_egg", "j_egg"], "b_red")), False) == {}
    later = games((40, False, 3, "bl_wall", [], "b_red"), (40, True, 8, "bl_final_leaf", ["j_duo"], "b_blue"))
    assert explainer.figures(later, False) == {
        "losses_by_ante/2": 0.75,
        "losses_by_ante/3": 0.25,
        "losses_by_blind/bl_hook": 0.75,
        "losses_by_blind/bl_wall": 0.25,
        "jokers_in_losses/j_egg": 0.75,
        "jokers_in_wins/j_duo": 1,
    }
    assert [later.figures()[f"win_rate_by_deck/{deck}"] for deck in ("b_red", "b_blue")] == [0, 1]
    assert explainer.figures(later, True)["losses_by_blind/bl_hook"] == 0


def test_value_targets_may_have_their_own_lambda():
    def columns(*overrides):
        return collector(*overrides)[0](20)[0].columns

    mixed = columns("ppo.gae_lambda=0.5", "ppo.value_lambda=1")
    assert (mixed["advantages"] == columns("ppo.gae_lambda=0.5")["advantages"]).all()
    assert (mixed["value_targets"] == columns("ppo.gae_lambda=1")["value_targets"]).all()


def test_restarts_count_toward_no_win_rate_and_each_stake_keeps_its_own_top_wins():
    wins = [episode for episode in first_blinds(40) if episode.won]
    gold = replace(min(wins, key=lambda win: win.score), config=wins[0].config | {"stake": 8})
    stats = EpisodeStats()
    stats.count([*wins, gold, replace(wins[0], restart=True, score=1e9)])
    assert (stats.episodes, stats.wins, stats.restarts) == (len(wins) + 1, len(wins) + 1, 1)
    assert [(win.config["stake"], win.restart) for win in stats.top_wins] == [*5 * [(1, False)], (8, False)]


def test_packed_fragments_are_small_and_are_shared_out_as_plain_ones_are():
    from ray.rllib.utils.minibatch_utils import ShardEpisodesIterator

    observation, _ = balatro_envs.make_batch("Balatro-v0", 30, balatro_envs.EnvSettings()).reset(seed=0)
    whole = Fragment(observation, {"actions": np.arange(30)}, stage="clone")
    plain = [whole[:7], whole[7:]]
    packed = pickle.loads(sent := pickle.dumps([PackedFragment(each) for each in plain]))
    assert len(sent) < len(pickle.dumps(plain)) / 4
    shares = (ShardEpisodesIterator(each, 2) for each in (plain, packed))
    for expected, found in zip(*shares, strict=True):
        expected, found = (joined([each.unpacked() for each in share]) for share in (expected, found))
        np.testing.assert_equal(vars(found), vars(expected))
        assert len(found) == 15
