"""Gymnasium envs, encodings, rewards and the replay format. Importing it registers the envs."""

import gymnasium

from balatro_envs.batched import BatchedEnv, Encoding, Episode
from balatro_envs.batched import Table as Table
from balatro_envs.curriculum import Curriculum
from balatro_envs.custom_reward import RewardTerm
from balatro_envs.decider import Decider
from balatro_envs.design import DESIGNS, settings_class
from balatro_envs.design import encoding_named as encoding_named
from balatro_envs.local import make_batch
from balatro_envs.settings import EnvSettings, RewardWeights

__all__ = [
    "BatchedEnv",
    "Curriculum",
    "Decider",
    "Encoding",
    "EnvSettings",
    "Episode",
    "RewardTerm",
    "RewardWeights",
    "make_batch",
    "settings_class",
]

for _env_id in DESIGNS:
    gymnasium.register(
        _env_id,
        entry_point="balatro_envs.local:BalatroEnv",
        vector_entry_point="balatro_envs.local:make_vector_env",
        kwargs={"env_id": _env_id},
    )
