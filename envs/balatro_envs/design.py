"""What makes one env differ from another, and where each is found."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from balatro_engine.encodings.columns import BOUND
from balatro_engine.encodings.vocabulary import Vocabulary
from balatro_engine.episodes.batch import Controls
from balatro_envs.batched import Encoding, Observation
from balatro_envs.settings import EnvSettings

# Env id -> "module:name" of its Design. A line here registers the env, single and batched.
DESIGNS: dict[str, str] = {
    "Balatro-v0": "balatro_envs.slots:DESIGN",
    "BalatroAssisted-v0": "balatro_envs.assisted:DESIGN",
    "BalatroAssisted-v1": "balatro_envs.assisted_v1:DESIGN",
}


@dataclass(frozen=True)
class Design:
    """`buffers(n)` holds the observations of `n` games, and `controls(buffers, index, settings)` plays one.

    `option(controls, action)` says what an allowed action means, as an option in a replay.
    """

    encoding: Encoding
    settings_class: type[EnvSettings]
    buffers: Callable[[int], object]
    controls: Callable[[Any, int, Any], Controls]
    option: Callable[[Any, int], dict[str, Any]]

    def attach(self, settings: EnvSettings, games: int) -> tuple[list[Controls], Observation]:
        """The controls of some games, and live views of the arrays that they write."""
        buffers = self.buffers(games)
        controls = [self.controls(buffers, index, settings) for index in range(games)]
        return controls, live_views(self.encoding, buffers, games)

    def copied(self, views: Observation, rows: Any = slice(None)) -> Observation:
        """Some games' observations as arrays of their own, in the types that the space names."""
        spaces = self.encoding.observation_space.spaces
        return {key: views[key][rows].astype(space.dtype) for key, space in spaces.items()}


def feature_space(*shape: int) -> Box:
    return Box(-BOUND, BOUND, shape, np.float32)


def byte_space(*shape: int) -> Box:
    return Box(0, 255, shape, np.uint8)


def id_space(vocabulary: Vocabulary, *shape: int) -> Box:
    return Box(0, int(vocabulary.size) - 1, shape, np.int16)


def live_views(encoding: Encoding, buffers: object, games: int) -> Observation:
    """Arrays over the vecs of `buffers`, which are named as the observations are. Its floats are doubles."""
    views: Observation = {}
    for key, space in encoding.observation_space.items():
        stored: Any = np.float64 if space.dtype == np.float32 else space.dtype
        views[key] = np.frombuffer(getattr(buffers, key), stored).reshape(games, *space.shape or ())
    return views


def design_of(env_id: str) -> Design:
    name = env_id.removeprefix("balatro_envs:")
    if name not in DESIGNS:
        raise ValueError(f"unknown env {env_id!r}; this release has {', '.join(DESIGNS)}")
    design: Design = pkgutil.resolve_name(DESIGNS[name])
    return design


def encoding_named(name: str) -> Encoding:
    return design_of(name).encoding


def settings_class(env_id: str) -> type[EnvSettings]:
    return design_of(env_id).settings_class
