"""What every batched env offers a trainer, whatever its encoding and wherever its games run."""

from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from balatro_envs.curriculum import Curriculum
from balatro_envs.settings import EnvSettings

Observation = dict[str, NDArray[Any]]
BatchStep = tuple[Observation, NDArray[np.float32], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]


@dataclass(frozen=True)
class Table:
    """An observation of shape [rows, features] whose rows own actions. Feature 0 is 0 in an empty row.

    Row `r` owns the `actions_per_row` actions from `first_action + r * actions_per_row`. `ids` names an
    observation of shape [rows], or [rows, n], that says which items each row is about; 0 is none.
    """

    key: str
    first_action: int
    actions_per_row: int
    ids: str | None = None


@dataclass(frozen=True)
class Encoding:
    """How one game looks to a network. A saved policy records `name`, which is the env's id.

    Besides the tables, their ids and `action_mask`, every observation is a flat vector of features.
    Features are float32 of about unit size, or uint8 to be divided by 255. The actions that no table
    owns come first.
    """

    name: str
    observation_space: spaces.Dict
    action_space: "spaces.Discrete[np.int64]"
    tables: tuple[Table, ...]


@dataclass(slots=True)
class Episode:
    """A finished episode, as plain data. `Game(**config)` and `moves` replay any but a restart."""

    env_index: int
    goal: str
    won: bool
    truncation: str | None  # Why it was cut short, if it was.
    ante: int  # The furthest ante in which a blind was played.
    score: float  # The chips of the last round.
    steps: int
    illegal_actions: int
    hand_types: dict[str, int]  # Plays of each hand type; those never played are left out.
    rewards: dict[str, float]  # Each weighted term, summed over the episode.
    config: dict[str, Any]
    moves: list[dict[str, Any]]
    restart: bool = False  # It began late in an earlier game, so it says nothing of whole runs.
    blind: str = ""  # The key of the blind being played, or just beaten, at the end. Empty between rounds.
    money: int = 0  # At the end.
    rerolls: int = 0  # Of the shop.
    skips: int = 0  # Of blinds.
    jokers: list[str] = field(default_factory=list)  # The keys of those held at the end.


class BatchedEnv(VectorEnv[Observation, NDArray[Any], NDArray[Any]], ABC):
    """Many games stepped at once. A game that ends is replaced within the same step, unless the
    `autoreset_mode` in `metadata` says otherwise.

    Every call returns new arrays, which may be kept. `info["final_obs"][i]` is the last observation of
    a game that has just ended.
    """

    def __init__(self, encoding: Encoding, settings: EnvSettings, num_envs: int) -> None:
        if num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, not {num_envs}")
        self.metadata = {**self.metadata, "autoreset_mode": AutoresetMode.SAME_STEP}
        self.encoding = encoding
        self.settings = settings
        self.num_envs = num_envs
        self.single_observation_space = deepcopy(encoding.observation_space)  # Each has a random generator.
        self.single_action_space = deepcopy(encoding.action_space)
        self.observation_space = batch_space(encoding.observation_space, num_envs)
        self.action_space = batch_space(encoding.action_space, num_envs)

    def _checked_actions(self, actions: NDArray[Any]) -> NDArray[Any]:
        actions = np.asarray(actions)
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise ValueError(
                f"expected {self.num_envs} whole numbers, not {actions.dtype} of shape {actions.shape}"
            )
        return actions

    def _info(self, retry_counts: NDArray[np.int64]) -> dict[str, Any]:
        return {"retry_count": retry_counts, "_retry_count": np.ones(self.num_envs, bool)}

    def _outcome(
        self, retry_counts: NDArray[np.int64], final: Observation
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        """A step's `terminated`, `truncated` and `info`. `final` has a row for each finished episode."""
        terminated, truncated = np.zeros((2, self.num_envs), bool)
        info = self._info(retry_counts)
        if finished := self.finished_episodes():
            final_obs = np.full(self.num_envs, None)
            wins, truncations = np.zeros(self.num_envs, bool), np.full(self.num_envs, None)
            for row, episode in enumerate(finished):
                index = episode.env_index
                (truncated if episode.truncation else terminated)[index] = True
                wins[index], truncations[index] = episode.won, episode.truncation
                final_obs[index] = {key: values[row] for key, values in final.items()}
            over = terminated | truncated
            final_info = {"won": wins, "_won": over, "truncation": truncations, "_truncation": truncated}
            info |= {"final_obs": final_obs, "_final_obs": over}
            info |= {"final_info": final_info, "_final_info": over}
        return terminated, truncated, info

    @abstractmethod
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts every game afresh.

        `seed` and `options["stream"]` choose the `TrainingSeeds`. `options["seed"]` gives the first games'
        own seeds, or `options["game"]` the positions to copy: one for all, or a list with one each.
        """

    @abstractmethod
    def step(self, actions: NDArray[Any]) -> BatchStep: ...

    @abstractmethod
    def set_curriculum(self, curriculum: Curriculum) -> None:
        """Holds for the games that start from now on, through any `reset`. `Curriculum()` ends it."""

    @abstractmethod
    def finished_episodes(self) -> list[Episode]:
        """The episodes that ended in the latest step."""

    @abstractmethod
    def snapshot(self) -> bytes:
        """Everything that decides later steps, the seed stream and the curriculum included."""

    @abstractmethod
    def restore(self, snapshot: bytes) -> Observation:
        """Continues from the snapshot of a batch of the same size and settings."""
