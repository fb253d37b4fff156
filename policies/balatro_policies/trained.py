"""The shipped networks, alone and with a search on top."""

import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from balatro_engine import Action, Game
from balatro_envs.local import LocalBatch
from balatro_policies.saved import SavedPolicy, load_policy
from balatro_policies.search import SEARCH_EFFORT

WEIGHTS = Path(__file__).with_name("weights")
SECONDS_A_MOVE = 0.05

_IN_DOUBT = 0.8  # Above this chance to win, candidates differ by less than the value can tell.
_MOST_RIVALS = 3
_LEAST_ODDS = 0.3  # Against the likeliest candidate.
_MOST_FUTURES = 8
# A gain of this much in value counts as much as being e times as likely.
_VALUE_SCALE = 0.02


def trained(effort: int = SEARCH_EFFORT) -> SavedPolicy:
    policy = trained_v0(effort)
    policy.name = "trained"
    return policy


def trained_v0(effort: int = SEARCH_EFFORT) -> SavedPolicy:
    return load_policy(WEIGHTS / "trained-v0.safetensors", effort)


def trained_v1(effort: int = SEARCH_EFFORT) -> SavedPolicy:
    return load_policy(WEIGHTS / "trained-v1.safetensors", effort)


class TrainedSearch(SavedPolicy):
    """Where the network hesitates in a doubtful game, values its leading candidates on shared futures.

    It stops dealing futures once a move has taken `seconds` of CPU time.
    """

    def __init__(self, effort: int = SEARCH_EFFORT, seconds: float = SECONDS_A_MOVE) -> None:
        if not seconds >= 0:
            raise ValueError(f"seconds must be at least 0, not {seconds}")
        policy = trained(effort)
        super().__init__("trained+search", policy.network, policy.settings)
        self._seconds = seconds
        self._stage = LocalBatch(policy.network.encoding.name, **policy.settings.model_dump())
        self.reset(0)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._luck = np.random.default_rng(seed)

    def act(self, game: Game) -> Action:
        self._game, self._deadline = game, time.process_time() + self._seconds
        return super().act(game)

    def _pick(self, chances: NDArray[np.float32], value: float) -> int:
        if value > _IN_DOUBT:
            return super()._pick(chances, value)
        leading = (-chances).argsort(kind="stable")[:_MOST_RIVALS]
        rivals = [int(action) for action in leading if chances[action] >= _LEAST_ODDS * chances[leading[0]]]
        outcomes: list[list[float]] = []
        while len(rivals) > 1 and len(outcomes) < _MOST_FUTURES and time.process_time() < self._deadline:
            future = self._game.redeal(int(self._luck.integers(2**31)))
            outcomes.append([self._value_after(future, action) for action in rivals])
            if len(outcomes) == 2 and outcomes[0] == outcomes[1]:  # No luck is involved.
                break
        if not outcomes:
            return rivals[0]
        # The less sure a gain is, the less it counts against the network's own preference.
        gains = np.array(outcomes) - np.array(outcomes)[:, :1]
        variance = gains.var(axis=0, ddof=1) / len(gains) if len(gains) > 1 else gains[0] ** 2
        trust = _VALUE_SCALE**2 / (_VALUE_SCALE**2 + variance)
        return rivals[int((np.log(chances[rivals]) + trust * gains.mean(axis=0) / _VALUE_SCALE).argmax())]

    def _value_after(self, future: Game, action: int) -> float:
        """At the next decision. The shipped network's value is its chance to win."""
        game = future.clone()
        for move in self._decider.option(action)["moves"]:
            game.step(move)
        if game.over:
            return float(game.won)
        observation, _ = self._stage.reset(options={"game": game})
        (game,) = self._stage.games
        return float(game.won) if game.over else self._judge(observation)[1]
