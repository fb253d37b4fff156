"""Gymnasium envs, encodings, rewards and the replay format."""

from balatro_envs.batched import BatchedEnv, Encoding, Episode, Table
from balatro_envs.settings import EnvSettings, RewardWeights

__all__ = ["BatchedEnv", "Encoding", "EnvSettings", "Episode", "RewardWeights", "Table"]
