"""Wrappers for other libraries' networks."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from balatro_envs.batched import Observation


class ScaledObservation(gymnasium.ObservationWrapper[Observation, Any, Observation], RecordConstructorArgs):
    """Suits a general network such as Stable-Baselines3's `MultiInputPolicy`.

    Bytes and ids become floats from 0 to 1. `items` becomes `item_rows`, since torch's `ModuleDict` takes
    no key that is one of its methods.
    """

    def __init__(self, env: gymnasium.Env[Observation, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        gymnasium.ObservationWrapper.__init__(self, env)
        assert isinstance(env.observation_space, spaces.Dict)
        self._highs: Observation = {}
        shown = {}
        for key, space in env.observation_space.items():
            if isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.integer):
                self._highs[key] = space.high.astype(np.float32)
                space = spaces.Box(0, 1, space.shape, np.float32)
            shown[_renamed(key)] = space
        self.observation_space = spaces.Dict(shown)

    def observation(self, observation: Observation) -> Observation:
        scaled = {key: observation[key].astype(np.float32) / high for key, high in self._highs.items()}
        return {_renamed(key): values for key, values in (observation | scaled).items()}


def _renamed(key: str) -> str:
    return "item_rows" if key == "items" else key
