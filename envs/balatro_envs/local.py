"""The Gymnasium envs whose games run in this process."""

import operator
from copy import deepcopy
from numbers import Integral
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import NDArray

from balatro_engine import Game
from balatro_engine.episodes.batch import Controls
from balatro_engine.episodes.ledger import Ledger
from balatro_envs.batched import BatchedEnv, BatchStep, Episode, Observation
from balatro_envs.curriculum import Curriculum
from balatro_envs.design import design_of
from balatro_envs.games import Games, GameTable, Seed
from balatro_envs.rendering import draw_view
from balatro_envs.settings import EnvSettings
from balatro_envs.text import position_in_words

_METADATA = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 4}
_BATCH_METADATA = {**_METADATA, "render_modes": ["ansi", "rgb_array"]}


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
        return self._games.ledgers()[0].game

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._games.reset(seed, options)
        return self._observe(), {"retry_count": 0}

    def step(self, action: np.int64 | int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        ledger = self._games.ledgers()[0]
        if ledger.ended():
            raise ResetNeeded("the episode is over; call reset()")
        finished = self._games.step([operator.index(action)])
        info: dict[str, Any] = {"retry_count": ledger.retry_count}
        if finished:
            info |= {"won": ledger.won, "summary": finished[0]}
        if ledger.truncation:
            info["truncation"] = ledger.truncation
        reward = self._games.batch.rewards[0]
        return self._observe(), reward, ledger.done, bool(ledger.truncation), info

    def action_masks(self) -> NDArray[np.bool_]:
        """The observation's `action_mask`, under the name by which sb3-contrib asks for it."""
        return self._games.masks()[0]  # type: ignore[no-any-return]

    def render(self) -> Any:
        shown = self.render_mode and _rendered(self.game, self.render_mode)
        if self.render_mode == "human":
            print(shown, end="\n\n")
            return None
        return shown

    def _observe(self) -> Observation:
        if self.render_mode == "human":
            self.render()
        return self._games.observation(0)


class LocalBatch(BatchedEnv):
    """With `next_step` it resets as Gymnasium's wrappers expect: an ended game shows its last observation
    until the next step, which ignores its action and deals another."""

    metadata = _BATCH_METADATA

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        render_mode: str | None = None,
        table: GameTable | None = None,
        part: tuple[int, int] | None = None,
        next_step: bool = False,
        **settings: Any,
    ) -> None:
        design = design_of(env_id)
        super().__init__(design.encoding, design.settings_class.of(settings), num_envs)
        self.render_mode = _checked(render_mode, self.metadata)
        self._games = Games(design, self.settings, num_envs, table, part)
        self._finished: list[Episode] = []
        self._next_step = next_step
        self._over: list[int] = []
        if next_step:
            self.metadata["autoreset_mode"] = AutoresetMode.NEXT_STEP

    @property
    def games(self) -> list[Game]:
        return [ledger.game for ledger in self._games.ledgers()]

    def seats(self) -> list[tuple[Ledger, Controls]]:
        """Each game's live accounts and controls, for a teacher to read."""
        return list(zip(self._games.ledgers(), self._games.batch.controls, strict=True))

    def observation(self) -> Observation:
        return self._games.observation()

    def set_curriculum(self, curriculum: Curriculum) -> None:
        self._games.set_curriculum(curriculum)

    def action_masks(self) -> NDArray[np.bool_]:
        return self._games.masks()

    def reset(
        self, *, seed: Seed = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """With a list of seeds, each slot plays the games of a single env that was reset with its seed."""
        if isinstance(seed, list | tuple):
            if len(seed) != self.num_envs or not all(isinstance(each, Integral | None) for each in seed):
                raise ValueError(
                    f"seed takes a number, or a list of {self.num_envs}; a game's own goes in options['seed']"
                )
            VectorEnv.reset(self, seed=None if seed[0] is None else int(seed[0]))
        else:
            VectorEnv.reset(self, seed=seed)
        self._games.reset(seed, options)
        self._finished, self._over = [], []
        return self._games.observation(), self._info(self._retry_counts())

    def step(self, actions: NDArray[Any]) -> BatchStep:
        games = self._games
        self._finished = games.step(self._checked_actions(actions).tolist(), self._over)
        ended = [episode.env_index for episode in self._finished]
        rewards = np.frombuffer(games.batch.rewards).astype(np.float32)  # type: ignore[call-overload]
        final = games.observation(np.array(ended)) if ended and not self._next_step else {}
        terminated, truncated, info = self._outcome(self._retry_counts(), final)
        self._replace(ended)
        if self._next_step:
            info = self._info(info["retry_count"]) | info.get("final_info", {})
        return games.observation(), rewards, terminated, truncated, info

    def finished_episodes(self) -> list[Episode]:
        return list(self._finished)

    def snapshot(self) -> bytes:
        self._games.ledgers()  # It refuses a batch that was never reset.
        return self._games.snapshot()

    def restore(self, snapshot: bytes) -> Observation:
        self._games.restore(snapshot)
        self._finished = []
        # A next-step batch's snapshot may hold episodes that have just ended.
        self._replace([i for i, each in enumerate(self._games.ledgers()) if each.steps and each.ended()])
        return self._games.observation()

    def render(self) -> Any:
        return self.render_mode and tuple(_rendered(game, self.render_mode) for game in self.games)

    def _replace(self, ended: list[int]) -> None:
        if self._next_step:
            self._over = ended
        else:
            for index in ended:
                self._games.start(index)

    def _retry_counts(self) -> NDArray[np.int64]:
        return np.array(np.frombuffer(self._games.batch.retry_counts, np.int64))  # type: ignore[call-overload]


def make_vector_env(
    env_id: str, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP, **options: Any
) -> LocalBatch:
    """What `gymnasium.make_vec` calls."""
    for mode in AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP:
        if autoreset_mode in (mode, mode.value):
            return LocalBatch(env_id, next_step=mode is AutoresetMode.NEXT_STEP, **options)
    raise ValueError(f"autoreset_mode is NextStep or SameStep, not {autoreset_mode!r}")


def make_batch(
    env_id: str, num_envs: int, settings: EnvSettings, table: GameTable | None = None
) -> BatchedEnv:
    return LocalBatch(env_id, num_envs, table=table, **settings.model_dump())


def _rendered(game: Game, mode: str) -> Any:
    return (draw_view if mode == "rgb_array" else position_in_words)(game.view())


def _checked(render_mode: str | None, metadata: dict[str, Any] = _METADATA) -> str | None:
    if render_mode not in (None, *metadata["render_modes"]):
        raise ValueError(f"unknown render_mode {render_mode!r}; use {' or '.join(metadata['render_modes'])}")
    return render_mode
