"""Every env works with Gymnasium's own wrappers and with Stable-Baselines3."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import FlattenObservation, RecordEpisodeStatistics

from balatro_engine import Game
from balatro_envs import Curriculum, RewardTerm, make_batch, settings_class
from balatro_envs.design import DESIGNS
from balatro_envs.wrappers import ScaledObservation
from tests.envs.support import random_legal, same

pytestmark = pytest.mark.parametrize("env_id", DESIGNS)
COPIERS = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


class Chips(RewardTerm):
    def amount(self, before, after):
        return after["chips"] - before["chips"]


SHORT = {"goal": "first_blind", "max_retries": 2, "custom_reward": "tests.envs.test_ecosystem:Chips"}


def sloppy(observation, generator):
    """Random legal actions, and enough illegal ones that some episodes are truncated."""
    actions = random_legal(observation, generator)
    return np.where(
        generator.random(actions.shape) < 0.3, observation["action_mask"].argmin(axis=-1), actions
    )


def test_each_env_states_its_way_of_resetting(env_id):
    def mode(envs):
        return envs.metadata["autoreset_mode"]

    assert mode(gymnasium.make_vec(env_id)) is AutoresetMode.NEXT_STEP
    assert mode(make_batch(env_id, 1, settings_class(env_id)())) is AutoresetMode.SAME_STEP
    for asked in AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP:
        assert mode(gymnasium.make_vec(env_id, autoreset_mode=asked)) is asked
        assert mode(gymnasium.make_vec(env_id, autoreset_mode=asked.value)) is asked
    with pytest.raises(ValueError, match="NextStep or SameStep"):
        gymnasium.make_vec(env_id, autoreset_mode="Disabled")


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_with_a_list_of_seeds_plays_as_gymnasiums_own_does(env_id, mode):
    ours = gymnasium.make_vec(env_id, 3, autoreset_mode=mode, **SHORT)
    theirs = gymnasium.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, **SHORT)
    observation, _ = ours.reset(seed=[1, 2, 30])
    assert same(observation, theirs.reset(seed=[1, 2, 30])[0])
    generator, endings = np.random.default_rng(0), np.zeros(2, int)
    for _ in range(150):
        actions = sloppy(observation, generator)
        observation, rewards, *flags, info = ours.step(actions)
        their_observation, their_rewards, *their_flags, their_info = theirs.step(actions)
        assert same(observation, their_observation) and np.array_equal(flags, their_flags)
        assert np.array_equal(rewards, their_rewards.astype(np.float32))
        assert np.array_equal(ours.action_masks(), observation["action_mask"])
        if mode == "NextStep":
            assert all(
                np.array_equal(info[key], their_info[key]) for key in their_info if "summary" not in key
            )
        endings += np.sum(flags, axis=1)
    assert endings.all()


@pytest.mark.parametrize("seed", [[1], ["AAA", "BBB"]])
def test_a_wrong_list_of_seeds_is_refused(env_id, seed):
    with pytest.raises(ValueError, match="a list of 2"):
        gymnasium.make_vec(env_id, 2).reset(seed=seed)


def test_vector_wrappers_count_episodes_right(env_id):
    inner = gymnasium.make_vec(env_id, 2, goal="first_blind", strict=True)
    envs = RecordEpisodeStatistics(FlattenObservation(inner))
    flat, _ = envs.reset(seed=0)
    generator, episodes, over = np.random.default_rng(0), [], np.zeros(2, bool)
    while len(episodes) < 6:
        actions = random_legal({"action_mask": inner.action_masks()}, generator)
        flat, _, over, _, _ = envs.step(np.where(over, 10_000, actions))
        episodes += inner.finished_episodes()
    assert flat in envs.observation_space and flat.ndim == 2
    assert list(envs.length_queue) == [episode.steps for episode in episodes]
    assert list(envs.return_queue) == pytest.approx([sum(e.rewards.values()) for e in episodes], abs=1e-6)


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_of_an_env_plays_on_identically(env_id, copier):
    env, generator = copier(gymnasium.make(env_id, **SHORT)), np.random.default_rng(0)
    observation, _ = env.reset(seed=4)
    over = False
    for _ in range(40):
        twin, action = copier(env), sloppy(observation, generator)
        results = [each.reset() if over else each.step(action) for each in (env, twin)]
        assert same(results[0][0], results[1][0]) and results[0][1:] == results[1][1:]
        observation, over = results[0][0], not over and any(results[0][2:4])


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_copy_or_snapshot_of_a_batch_plays_on_identically(env_id, copier, mode):
    envs, restored = (gymnasium.make_vec(env_id, 2, autoreset_mode=mode, **SHORT) for _ in range(2))
    envs.set_curriculum(Curriculum(decks=["blue", "plasma"]))
    envs, generator, decks = copier(envs), np.random.default_rng(0), set()
    observation, _ = envs.reset(seed=[5, 6])
    for _ in range(30):
        twin, actions = copier(envs), sloppy(observation, generator)
        assert twin.finished_episodes() == envs.finished_episodes()
        assert same(restored.restore(envs.snapshot()), observation)
        result = envs.step(actions)
        assert all(data_equivalence(result, each.step(actions), exact=True) for each in (twin, restored))
        observation, decks = result[0], decks | {e.config["deck"] for e in envs.finished_episodes()}
    assert decks == {"b_blue", "b_plasma"}


def test_frames_are_pictures_of_one_size_that_follow_the_game(env_id):
    env, frames = gymnasium.make(env_id, render_mode="rgb_array"), []
    for view in {}, {"hand": ["S_A"]}, {"hand": ["H_A"], "jokers": [{"key": "j_joker"}] * 5}:
        env.reset(options={"game": Game.from_view({"hand": ["D_2"]} | view)})
        frames.append(env.render())
    assert {(frame.shape, frame.dtype.name) for frame in frames} == {((544, 960, 3), "uint8")}
    assert len({frame.tobytes() for frame in frames}) == 3


def test_maskable_ppo_trains_with_legal_actions_only(env_id):
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.env_util import make_vec_env

    wrapper = ScaledObservation if env_id == "Balatro-v0" else None
    settings = {"goal": "first_blind", "strict": True}
    envs = make_vec_env(f"balatro_envs:{env_id}", 2, seed=0, env_kwargs=settings, wrapper_class=wrapper)
    model = MaskablePPO("MultiInputPolicy", envs, n_steps=32, n_epochs=1, seed=0, device="cpu")
    before = model.policy.action_net.weight.clone()
    model.learn(128)
    assert model.ep_info_buffer and not torch.equal(before, model.policy.action_net.weight)


def test_scaled_observations_lose_nothing(env_id):
    plain, scaled = gymnasium.make(env_id), ScaledObservation(gymnasium.make(env_id))
    first, second = plain.reset(seed=0)[0], scaled.reset(seed=0)[0]
    assert second in scaled.observation_space and len(first) == len(second)
    key, scale = ("context", 255) if "context" in first else ("state", 1)
    assert first[key].any() and np.allclose(second[key] * scale, first[key], atol=1e-4)
