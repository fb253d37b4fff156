import gymnasium
import numpy as np
import pytest

from balatro_engine import Game, IllegalAction
from balatro_envs import EnvSettings, make_batch
from balatro_envs.benchmark import measure
from balatro_envs.seeds import list_of
from tests.envs.support import ACTION, best_play_policy, first_blinds, make, random_legal, same


def batch(count, **settings):
    return gymnasium.make_vec("balatro_envs:Balatro-v0", count, autoreset_mode="SameStep", **settings)


def row(observation, index):
    return {key: values[index] for key, values in observation.items()}


def mixed_actions(observation, generator):
    """Mostly good play, so that shops are reached; some random actions, and a few illegal ones."""
    luck = generator.random(len(observation["state"]))
    actions = np.where(luck < 0.7, best_play_policy(observation), random_legal(observation, generator))
    return np.where(luck > 0.95, ACTION["pick pack_cards[4]"], actions)


def test_a_batch_plays_as_single_envs_do_and_resets_within_the_step():
    settings = {"max_retries": 2, "deck": "magic"}
    envs, singles = batch(4, **settings), [make(**settings) for _ in range(4)]
    assert envs.metadata["autoreset_mode"] is gymnasium.vector.AutoresetMode.SAME_STEP
    observation, _ = envs.reset(seed=3)
    generator = np.random.default_rng(0)
    fresh, endings = range(4), set()
    for _ in range(400):
        for index in fresh:
            first, _ = singles[index].reset(options={"seed": envs.games[index].config()["seed"]})
            assert same(first, row(observation, index))
        actions = mixed_actions(observation, generator)
        observation, rewards, terminated, truncated, info = envs.step(actions)
        finished = {episode.env_index: episode for episode in envs.finished_episodes()}
        fresh = np.flatnonzero(terminated | truncated).tolist()
        assert list(finished) == fresh and observation in envs.observation_space
        for index, single in enumerate(singles):
            seen, reward, *flags, notes = single.step(actions[index])
            assert same(seen, info["final_obs"][index] if index in fresh else row(observation, index))
            assert (np.float32(reward), *flags) == (rewards[index], terminated[index], truncated[index])
            assert notes["retry_count"] == info["retry_count"][index]
            if index in fresh:
                notes["summary"].env_index = index
                assert notes["summary"] == finished[index]
                endings.add(tuple(flags))
    assert endings == {(True, False), (False, True)}


def test_returned_arrays_are_not_overwritten():
    envs = batch(2)
    first, _ = envs.reset(seed=0)
    kept = {key: values.copy() for key, values in first.items()}
    second, *_ = envs.step(np.full(2, ACTION["select_blind"]))
    assert same(first, kept) and not same(first, second)


def test_an_episodes_config_and_moves_play_it_again():
    episodes = first_blinds(30)
    assert {episode.won for episode in episodes} == {True, False}
    for episode in episodes:
        game = Game(**episode.config)
        for move in episode.moves:
            game.step(move)
        view = game.view()
        assert (view["phase"] == "round_eval", view["chips"]) == (episode.won, episode.score)
        assert {hand: n for hand, n in view["hand_plays"].items() if n} == episode.hand_types


def seeds_drawn(**reset):
    envs = batch(8)
    envs.reset(**reset)
    seeds = []
    for _ in range(5):
        envs.step(np.full(8, ACTION["restart_run"]))
        seeds += [episode.config["seed"] for episode in envs.finished_episodes()]
    return seeds


def test_seeds_are_fresh_across_envs_streams_and_unseeded_starts():
    assert seeds_drawn(seed=1) == seeds_drawn(seed=1, options={"stream": 0})
    drawn = seeds_drawn(seed=1) + seeds_drawn(seed=1, options={"stream": 1}) + seeds_drawn() + seeds_drawn()
    assert len(set(drawn)) == 160
    assert {list_of(seed) for seed in drawn} == {None}


def test_a_restored_batch_goes_on_exactly():
    original, copy = batch(8), batch(8)
    observation, _ = original.reset(seed=5)
    generator = np.random.default_rng(1)
    for step in range(240):
        if step % 30 == 0:
            assert same(copy.restore(original.snapshot()), observation)
        actions = mixed_actions(observation, generator)
        observation, *rest, info = original.step(actions)
        other_observation, *other_rest, other_info = copy.step(actions)
        assert same(observation, other_observation)
        assert np.array_equal([*rest, info["retry_count"]], [*other_rest, other_info["retry_count"]])
        assert original.finished_episodes() == copy.finished_episodes()


def test_a_snapshot_of_something_else_is_refused():
    envs = batch(2)
    envs.reset(seed=0)
    snapshot = envs.snapshot()
    for other, message in ((batch(3), "another size"), (batch(2, stake=2), "another stake")):
        with pytest.raises(ValueError, match=message):
            other.restore(snapshot)
    with pytest.raises(ValueError, match="damaged"):
        envs.restore(snapshot[:-20])


def test_a_strict_batch_refuses_the_whole_step():
    envs = make_batch("Balatro-v0", 2, EnvSettings(strict=True))
    envs.reset(options={"seed": ["A", "B"]})
    with pytest.raises(IllegalAction, match="in env 1"):
        envs.step(np.array([ACTION["select_blind"], ACTION["play"]]))
    assert [game.hash() for game in envs.games] == [Game("A").hash(), Game("B").hash()]


@pytest.mark.parametrize("actions", [[0], [0.0, 1.0], [[0, 1]]])
def test_actions_of_the_wrong_shape_are_refused(actions):
    envs = batch(2)
    envs.reset()
    with pytest.raises(ValueError, match="expected 2 whole numbers"):
        envs.step(actions)


def test_the_benchmark_counts_fewer_moves_than_steps():
    figures = measure(0.05)
    assert 0 < figures["env_moves_per_s"] < figures["env_steps_per_s"]
