"""The shipped networks, alone and with a search on top."""

import math
import time
from pathlib import Path
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray

from balatro_engine import Action, Game
from balatro_engine.encodings.candidate_controls import FIRST_CANDIDATE_ACTION
from balatro_engine.game import game_of, state_of
from balatro_engine.lookahead.facts.fair import fair_future
from balatro_envs.batched import Observation
from balatro_policies.afterstates.network import AfterstateNetwork, reroll_last
from balatro_policies.afterstates.visits import Visits
from balatro_policies.network import torch_threads
from balatro_policies.saved import SavedPolicy, load_policy
from balatro_policies.search import SEARCH_EFFORT

WEIGHTS = Path(__file__).with_name("weights")
SIMULATIONS_A_MOVE = 72

# Of a straight line in log-odds, which benchmarks/calibrate.py fits for one set of weights.
_SLOPE, _INTERCEPT = 0.88, 0.54
_SIMULATION_EFFORT = 0
_MOST_RIVALS = 4
_FUTURES_AT_ONCE = 8
_LEAST_SHARE = 0.125  # Of the simulations, in a game that is as good as won or lost.
_LUCKS = 10**8
# These are in log-odds.
_RIVAL_WINDOW = 0.1  # A candidate further than this behind the favourite is not tried.
_PREFERENCE_ERROR = 0.06  # How far the network is apt to misjudge a move.
_NEGLIGIBLE_GAIN = 0.01


def trained_v0(effort: int = SEARCH_EFFORT) -> SavedPolicy:
    return load_policy(WEIGHTS / "trained-v0.safetensors", effort)


class Trained(SavedPolicy):
    """The network learned from games with less effort and with exploration, so its value is corrected."""

    def __init__(self, effort: int = SEARCH_EFFORT) -> None:
        policy = load_policy(WEIGHTS / "trained-v1.safetensors", effort)
        # It plays every stake, so `eval` gives it the default one, as it does the other built-in agents.
        super().__init__("trained", policy.network, policy.settings.model_copy(update={"stake": 1}))

    def _judge(self, observation: Observation) -> tuple[NDArray[np.float32], float]:
        chances, value = super()._judge(observation)
        won, lost = math.exp(_INTERCEPT) * value**_SLOPE, (1 - value) ** _SLOPE
        return chances, won / (won + lost)


def trained_v1(effort: int = SEARCH_EFFORT) -> SavedPolicy:
    policy = Trained(effort)
    policy.name = "trained-v1"
    return policy


class TrainedSearch(Trained):
    """In a shop or a pack, it plays the rest of the visit after each close candidate, on shared futures.

    A move gets at most `simulations` of those. With `seconds`, it also deals no more futures once a move has
    taken that much CPU time, and its games then differ with the machine's speed.
    """

    def __init__(
        self, effort: int = SEARCH_EFFORT, seconds: float = math.inf, simulations: int = SIMULATIONS_A_MOVE
    ) -> None:
        for name, budget in ("seconds", seconds), ("simulations", simulations):
            if not budget >= 0:
                raise ValueError(f"{name} must be at least 0, not {budget}")
        super().__init__(effort)
        self.name, self._seconds, self._simulations = "trained+search", seconds, simulations
        settings = self.settings.model_copy(update={"effort": _SIMULATION_EFFORT})
        self._visits = Visits(cast(AfterstateNetwork, self.network), settings)
        self.reset(0)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._luck = np.random.default_rng(seed)

    def act(self, game: Game) -> Action:
        self._game, self._deadline = game, time.process_time() + self._seconds
        return super().act(game)

    def _pick(self, observation: Observation, chances: NDArray[np.float32], value: float) -> int:
        if self._game.phase not in ("shop", "pack"):
            return super()._pick(observation, chances, value)
        rivals, preferred = self._rivals(observation)
        # A choice matters most when the game hangs in the balance.
        left = int(self._simulations * max(_LEAST_SHARE, 4 * value * (1 - value)))
        gains, likings, seen = preferred, np.zeros((0, len(rivals))), self._game.redeal(0)
        while len(rivals) > 1 and left >= 2 * len(rivals) and time.process_time() < self._deadline:
            futures = len(likings) + np.arange(min(_FUTURES_AT_ONCE, left // len(rivals)))
            left -= len(futures) * len(rivals)
            likings = np.concatenate([likings, self._simulate(seen, rivals, futures)])
            gains, errors = _weighed(likings, preferred)
            in_reach = gains + errors > gains.max() - errors[gains.argmax()] + _NEGLIGIBLE_GAIN
            in_reach[gains.argmax()] = True
            rivals, preferred, gains = rivals[in_reach], preferred[in_reach], gains[in_reach]
            likings = likings[:, in_reach]
        return int(rivals[gains.argmax()])

    @torch.inference_mode()
    def _rivals(self, observation: Observation) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The actions that are worth trying, the favourite first, and how far each is behind it."""
        seen = {key: torch.from_numpy(array) for key, array in observation.items()}
        with torch_threads(1):
            preferences, _ = self._visits.network.judge(seen)
        ordered = reroll_last(preferences, seen["candidates"])[0].double().numpy()
        behind = ordered - ordered.max()
        behind[0] = preferences[0, 0] - preferences.max()  # Moving on gives up the whole gain of a reroll.
        leading = (-behind).argsort(kind="stable")[:_MOST_RIVALS]
        close = leading[behind[leading] >= -_RIVAL_WINDOW]
        return FIRST_CANDIDATE_ACTION + close, behind[close]

    def _simulate(
        self, seen: Game, rivals: NDArray[np.int64], futures: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        games, choices = [], [self._decider.option(int(action))["moves"] for action in rivals]
        for _ in futures:
            future = game_of(fair_future(state_of(seen), int(self._luck.integers(_LUCKS))))
            for moves in choices:
                games.append(future.clone())
                for move in moves:
                    games[-1].step(move)
        with torch_threads(1):
            return self._visits.finish(games, futures.repeat(len(rivals)).tolist()).reshape(len(futures), -1)


def _weighed(
    likings: NDArray[np.float64], preferred: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each rival's gain over the first, and its error. Noisy trials give way to `preferred`."""
    gains = likings - likings[:, :1]
    variance = gains.var(axis=0, ddof=1) / len(gains)
    trust = _PREFERENCE_ERROR**2 / (_PREFERENCE_ERROR**2 + variance)
    return trust * gains.mean(axis=0) + (1 - trust) * (preferred - preferred[0]), np.sqrt(trust * variance)
