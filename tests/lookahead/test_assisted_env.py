"""`BalatroAssisted-v0`, single and batched."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from balatro_engine import Game
from balatro_envs import Decider, make_batch
from balatro_envs.assisted import FEATURE_NAMES, AssistedSettings
from tests.lookahead.support import best_move, lookahead, rich_game

ENV = "balatro_envs:BalatroAssisted-v0"
COLUMNS = FEATURE_NAMES["candidates"]


def favourite(observation):
    regret = observation["candidates"][..., COLUMNS.index("value_below_best_magnified")]
    return np.where(observation["action_mask"][..., 1:], regret, np.inf).argmin(axis=-1) + 1


def same(a, b):
    return all(np.array_equal(a[key], b[key]) for key in a)


def test_gymnasium_accepts_it():
    check_env(gymnasium.make(ENV).unwrapped)


@pytest.mark.parametrize("autoplay", ["none", "cards"])
def test_episodes_record_plain_moves_that_play_again(autoplay):
    env = make_batch(ENV, 3, AssistedSettings(goal="ante:2", autoplay=autoplay, strict=True))
    observation, _ = env.reset(seed=1)
    episodes, round_decisions = [], 0
    while len(episodes) < 4:
        assert env.observation_space.contains(observation)
        round_decisions += observation["context"][:, FEATURE_NAMES["context"].index("phase[1]")].any()
        observation, *_ = env.step(favourite(observation))
        episodes += env.finished_episodes()
    assert bool(round_decisions) == (autoplay == "none")
    assert any(episode.won for episode in episodes)
    for episode in episodes:
        game = Game(**episode.config)
        for move in episode.moves:
            game.step(move)
        assert (game.over, game.won) == (True, episode.won)


def test_a_swap_is_one_action_and_two_moves():
    jokers = ["j_joker", "j_sly", "j_credit_card", "j_abstract", "j_blue_joker"]
    env = gymnasium.make(ENV)
    start = Game.from_view({"shop": ["j_cavendish"], "jokers": jokers, "money": 4, "ante": 3})
    observation, _ = env.reset(options={"game": start})
    (row,) = np.flatnonzero(observation["candidates"][:, COLUMNS.index("sells_a_joker")])
    env.step(row + 1)
    owned = [joker["key"] for joker in env.unwrapped.game.view()["jokers"]]
    assert owned == [key for key in jokers if key != "j_credit_card"] + ["j_cavendish"]


def test_random_picks_stay_in_the_space_and_show_nothing_hidden():
    luck, env, twin = np.random.default_rng(0), gymnasium.make(ENV, strict=True), gymnasium.make(ENV)
    for number in range(28):
        observation, _ = env.reset(options={"game": rich_game(number)})
        for step in range(12):
            assert env.observation_space.contains(observation)
            assert same(observation, twin.reset(options={"game": env.unwrapped.game.redeal(step)})[0])
            observation, _, over, cut, _ = env.step(
                luck.choice(np.flatnonzero(observation["action_mask"])[1:])
            )
            if over or cut:
                break


def test_a_restored_batch_goes_on_the_same():
    env, twin = (make_batch(ENV, 2, AssistedSettings()) for _ in range(2))
    observation, _ = env.reset(seed=3)
    for _ in range(25):
        observation, *_ = env.step(favourite(observation))
    assert same(observation, twin.restore(env.snapshot()))
    for _ in range(25):
        actions = favourite(observation)
        observation, *_ = env.step(actions)
        assert same(observation, twin.step(actions)[0])


def test_an_empty_row_is_illegal_and_changes_nothing():
    env = gymnasium.make(ENV)
    before, _ = env.reset(seed=0)
    after, reward, _, _, info = env.step(32)
    assert same(before, after)
    assert (info["retry_count"], reward) == (1, pytest.approx(-0.01))


def test_restart_is_a_loss_and_can_be_masked():
    env = gymnasium.make(ENV, reward={"loss": -1})
    env.reset(seed=0)
    assert env.step(0)[1:3] == (-1, True)
    assert gymnasium.make(ENV, allow_restart=False).reset(seed=0)[0]["action_mask"][0] == 0


def test_a_start_that_autoplay_finishes_ends_on_the_first_step():
    env = make_batch(ENV, 1, AssistedSettings(goal="first_blind", autoplay="cards"))
    observation, _ = env.reset(options={"game": Game.from_view({"hand": ["S_A"], "chips": 299})})
    _, _, over, _, _ = env.step(observation["action_mask"].argmax(axis=1))
    assert over[0]
    assert env.finished_episodes()[0].won


def test_a_build_too_large_to_show_truncates_and_says_so():
    view = {"jokers": ["j_joker"] * 32, "joker_slots": 40, "shop": ["j_duo"], "money": 8}
    env = gymnasium.make(ENV)
    observation, _ = env.reset(options={"game": Game.from_view(view)})
    row = np.flatnonzero(observation["candidates"][:, COLUMNS.index("move[6]")])[0]
    *_, cut, info = env.step(row + 1)
    assert cut
    assert "the build has 33 cards" in str(info)


def test_a_policy_plays_any_game_through_the_same_encoding():
    game, decider = rich_game(0), Decider("BalatroAssisted-v0", AssistedSettings())
    assert decider.decide(game, lambda observation: favourite(observation)[0]) == best_move(
        lookahead(0), game
    )


@pytest.mark.parametrize(("setting", "value"), [("effort", -1), ("effort", 65), ("autoplay", "shop")])
def test_a_bad_setting_is_named(setting, value):
    with pytest.raises(ValueError, match=setting):
        gymnasium.make(ENV, **{setting: value})
