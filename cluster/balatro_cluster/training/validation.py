"""Plays given seeds with a network's likeliest actions, as `eval` plays a saved policy."""

from collections.abc import Sequence

import numpy as np

from balatro_cluster.training.stats import EpisodeStats
from balatro_envs import EnvSettings
from balatro_envs.local import BalatroEnv
from balatro_policies.network import BaseNetwork

_GAMES_AT_ONCE = 128


def play_seeds(network: BaseNetwork, settings: EnvSettings, seeds: Sequence[str]) -> EpisodeStats:
    """Each game has an env of its own, because a batched env would replace those that end."""
    waiting = list(reversed(seeds))
    envs = [BalatroEnv(network.encoding.name, **settings.model_dump()) for _ in seeds[:_GAMES_AT_ONCE]]
    playing = {env: env.reset(options={"seed": waiting.pop()})[0] for env in envs}
    stats = EpisodeStats()
    while playing:
        keys = network.encoding.observation_space.keys()
        batch = {key: np.stack([observation[key] for observation in playing.values()]) for key in keys}
        for env, action in zip(list(playing), network.predict(batch)[0].argmax(dim=1).tolist(), strict=True):
            playing[env], *_, info = env.step(action)
            if "summary" in info:
                stats.count([info["summary"]])
                if waiting:
                    playing[env] = env.reset(options={"seed": waiting.pop()})[0]
                else:
                    del playing[env]
    return stats
