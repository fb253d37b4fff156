"""The Gymnasium envs whose games run in this process."""

import operator
from copy import deepcopy
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray

from balatro_engine import Game
from balatro_engine.episodes.batch import Controls
from balatro_engine.episodes.ledger import Ledger
from balatro_envs.batched import BatchedEnv, BatchStep, Episode, Observation
from balatro_envs.curriculum import Curriculum
from balatro_envs.design import design_of
from balatro_envs.games import Games, GameTable
from balatro_envs.rendering import render_view
from balatro_envs.settings import EnvSettings

_METADATA = {"render_modes": ["ansi", "human"], "render_fps": 4}
_BATCH_METADATA = {**_METADATA, "render_modes": ["ansi"]}


class BalatroEnv(gymnasium.Env[Observation, np.int64]):
    """One game. The other keyword arguments are the env's settings."""

    metadata = _METADATA

    def __init__(
        self, env_id: str, render_mode: str | None = None, table: GameTable | None = None, **settings: Any
    ) -> None:
        design = design_of(env_id)
        self.encoding = design.encoding
        self.settings = design.settings_class.of(settings)
        self.observation_space = deepcopy(design.encoding.observation_space)  # Each has a random generator.
        self.action_space = deepcopy(design.encoding.action_space)
        self.render_mode = _checked(render_mode)
        self._games = Games(design, self.settings, 1, table)

    @property
    def game(self) -> Game:
        """The live game. To play from a position of your own, use `reset(options={"game": ...})`."""
        return _ledgers(self._games)[0].game

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._games.reset(seed, options)
        return self._observe(), {"retry_count": 0}

    def step(self, action: np.int64 | int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        ledger = _ledgers(self._games)[0]
        if ledger.ended():
            raise ResetNeeded("the episode is over; call reset()")
        self._games.step([operator.index(action)])
        info: dict[str, Any] = {"retry_count": ledger.retry_count}
        if ledger.ended():
            info |= {"won": ledger.won, "summary": self._games.summarise(0, ledger, self._games.table_config)}
        if ledger.truncation:
            info["truncation"] = ledger.truncation
        reward = self._games.batch.rewards[0]
        return self._observe(), reward, ledger.done, bool(ledger.truncation), info

    def render(self) -> Any:
        text = None if self.render_mode is None else render_view(self.game.view())
        if self.render_mode == "human":
            print(text, end="\n\n")
            return None
        return text

    def _observe(self) -> Observation:
        if self.render_mode == "human":
            self.render()
        return self._games.observation(0)


class LocalBatch(BatchedEnv):
    metadata = _BATCH_METADATA

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        render_mode: str | None = None,
        table: GameTable | None = None,
        part: tuple[int, int] | None = None,
        **settings: Any,
    ) -> None:
        design = design_of(env_id)
        super().__init__(design.encoding, design.settings_class.of(settings), num_envs)
        self.render_mode = _checked(render_mode, self.metadata)
        self._games = Games(design, self.settings, num_envs, table, part)
        self._finished: list[tuple[int, Ledger, dict[str, Any] | None]] = []

    @property
    def games(self) -> list[Game]:
        return [ledger.game for ledger in _ledgers(self._games)]

    def seats(self) -> list[tuple[Ledger, Controls]]:
        """Each game's live accounts and controls, for a teacher to read."""
        return list(zip(_ledgers(self._games), self._games.batch.controls, strict=True))

    def observation(self) -> Observation:
        return self._games.observation()

    def set_curriculum(self, curriculum: Curriculum) -> None:
        self._games.set_curriculum(curriculum)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        VectorEnv.reset(self, seed=seed)
        self._games.reset(seed, options)
        self._finished = []
        return self._games.observation(), self._info(self._retry_counts())

    def step(self, actions: NDArray[Any]) -> BatchStep:
        games, ledgers = self._games, _ledgers(self._games)
        ended = games.step(self._checked_actions(actions).tolist())
        rewards = np.frombuffer(games.batch.rewards).astype(np.float32)  # type: ignore[call-overload]
        self._finished = [(index, ledgers[index], games.table_config) for index in ended]
        endings = [(index, ledger.won, ledger.truncation or None) for index, ledger, _ in self._finished]
        outcome = self._outcome(
            self._retry_counts(), endings, games.observation(np.array(ended)) if ended else {}
        )
        for index in ended:
            games.start(index)
        return games.observation(), rewards, *outcome

    def finished_episodes(self) -> list[Episode]:
        return [self._games.summarise(*finished) for finished in self._finished]

    def snapshot(self) -> bytes:
        _ledgers(self._games)
        return self._games.snapshot()

    def restore(self, snapshot: bytes) -> Observation:
        self._games.restore(snapshot)
        self._finished = []
        return self._games.observation()

    def render(self) -> Any:
        return None if self.render_mode is None else tuple(render_view(game.view()) for game in self.games)

    def _retry_counts(self) -> NDArray[np.int64]:
        return np.array(np.frombuffer(self._games.batch.retry_counts, np.int64))  # type: ignore[call-overload]


def make_batch(
    env_id: str, num_envs: int, settings: EnvSettings, table: GameTable | None = None
) -> BatchedEnv:
    return LocalBatch(env_id, num_envs, table=table, **settings.model_dump())


def _ledgers(games: Games) -> list[Ledger]:
    if not games.batch.ledgers:
        raise ResetNeeded("there is no game yet; call reset()")
    return games.batch.ledgers


def _checked(render_mode: str | None, metadata: dict[str, Any] = _METADATA) -> str | None:
    if render_mode not in (None, *metadata["render_modes"]):
        raise ValueError(f"unknown render_mode {render_mode!r}; use {' or '.join(metadata['render_modes'])}")
    return render_mode
