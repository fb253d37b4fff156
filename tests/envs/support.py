"""Ways to drive `Balatro-v0` in tests."""

import gymnasium
import numpy as np

from balatro_engine import Game
from balatro_envs import Decider, EnvSettings
from balatro_envs.slots import ACTION_NAMES, FEATURE_NAMES

ACTION = {name: number for number, name in enumerate(ACTION_NAMES)}


def make(**settings):
    return gymnasium.make("balatro_envs:Balatro-v0", **settings).unwrapped


def in_round(hand, **view):
    """A game in a round, holding cards written as "S_A H_K"."""
    cards = [{"key": key} for key in hand.split()] if isinstance(hand, str) else hand
    return Game.from_view({"phase": "selecting_hand", "hand": cards, "target": 300} | view, seed="TESTS")


def started(game, **settings):
    env = make(**settings)
    observation, _ = env.reset(options={"game": game})
    return env, observation


def press(env, *names):
    """Returns the last step's result."""
    return [env.step(ACTION[name]) for name in names][-1]


def play(env, *positions):
    return press(env, *(f"select hand[{position}]" for position in positions), "play")


def feature(observation, array, name):
    return observation[array][..., FEATURE_NAMES[array].index(name)]


def legal(observation):
    return {ACTION_NAMES[number] for number in np.flatnonzero(observation["action_mask"])}


def same(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[key], second[key]) for key in first)


def random_legal(observation, generator):
    mask = observation["action_mask"]
    return ((generator.random(mask.shape) + 1) * mask).argmax(axis=-1)


def best_play_policy(observation):
    """Plays the marked best play, and otherwise moves on. It takes a batch."""
    wanted = feature(observation, "hand", "in_best_play") > feature(observation, "hand", "selected")
    onward = np.array(
        [ACTION[name] for name in ("select_blind", "play", "cash_out", "next_round", "skip_pack")]
    )
    verbs = onward[observation["action_mask"][:, onward].argmax(axis=1)]
    return np.where(wanted.any(axis=1), ACTION["select hand[0]"] + 2 * wanted.argmax(axis=1), verbs)


class BestPlayAgent:
    name = "best play"

    def __init__(self):
        self._decider = Decider("Balatro-v0", EnvSettings())

    def reset(self, seed):
        self._decider.reset()

    def act(self, game):
        return self._decider.decide(game, lambda observation: best_play_policy(observation)[0])


def first_blinds(count, **settings):
    """Finished first blinds on different seeds, won and lost."""
    env = gymnasium.make_vec(
        "balatro_envs:Balatro-v0", 8, autoreset_mode="SameStep", **{"goal": "first_blind"} | settings
    )
    observation, _ = env.reset(seed=1)
    episodes = []
    while len(episodes) < count:
        observation, *_ = env.step(best_play_policy(observation))
        episodes += env.finished_episodes()
    return episodes[:count]
