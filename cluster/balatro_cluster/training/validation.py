"""Plays validation games with a network's likeliest actions, as `eval` plays a saved policy."""

from collections.abc import Sequence

import numpy as np

from balatro_cluster.experiments.schema import Experiment
from balatro_engine import Game
from balatro_envs import Episode
from balatro_envs.goals import Goal
from balatro_envs.local import BalatroEnv
from balatro_envs.seeds import seed_list
from balatro_policies.network import BaseNetwork

_GAMES_AT_ONCE = 128


def validation_game(experiment: Experiment, number: int) -> Game:
    """The decks take turns, so each has seeds of its own."""
    decks, env = experiment.validation_decks, experiment.env
    (seed,) = seed_list("validation", 1, number)
    return Game(seed, decks[number % len(decks)], env.stake, **Goal.parse(env.goal).game_arguments())


def validate(network: BaseNetwork, experiment: Experiment, numbers: Sequence[int]) -> list[Episode]:
    """Each game has an env of its own, because a batched env would replace those that end."""
    waiting = (validation_game(experiment, number) for number in numbers)
    envs = [BalatroEnv(experiment.env_id, **experiment.env.model_dump()) for _ in numbers[:_GAMES_AT_ONCE]]
    playing = {env: env.reset(options={"game": next(waiting)})[0] for env in envs}
    episodes = []
    while playing:
        keys = network.encoding.observation_space.keys()
        batch = {key: np.stack([observation[key] for observation in playing.values()]) for key in keys}
        for env, action in zip(list(playing), network.predict(batch)[0].argmax(dim=1).tolist(), strict=True):
            playing[env], *_, info = env.step(action)
            if "summary" in info:
                episodes.append(info["summary"])
                if (game := next(waiting, None)) is not None:
                    playing[env] = env.reset(options={"game": game})[0]
                else:
                    del playing[env]
    return episodes
