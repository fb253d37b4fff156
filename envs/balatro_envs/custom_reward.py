"""A reward term that a user writes in Python. The built-in terms are compiled, in the engine's ledger."""

import math
from abc import ABC, abstractmethod
from typing import Any

from balatro_engine.episodes.ledger import Ledger
from balatro_envs.plugins import load_class

View = dict[str, Any]


class RewardTerm(ABC):
    """One instance serves all the games of a batch, so it should remember nothing."""

    @abstractmethod
    def amount(self, before: View, after: View) -> float:
        """What a step that changed the game earns, from the player's views on either side of it."""


class CustomReward:
    """Pays one `RewardTerm` for a batch of games."""

    def __init__(self, name: str, weight: float) -> None:
        self._name = name
        self._term = load_class(name, RewardTerm)()  # type: ignore[type-abstract]
        self._weight = weight
        self._seen: dict[int, tuple[int, View]] = {}  # Each game's count of moves, and its view then.
        self.paid: dict[int, float] = {}  # In each game's episode so far.

    def start(self, index: int, ledger: Ledger, paid: float = 0.0) -> None:
        self._seen[index] = len(ledger.moves), ledger.game.view()
        self.paid[index] = paid

    def pay(self, index: int, ledger: Ledger) -> float:
        moves, before = self._seen[index]
        if moves == len(ledger.moves):
            return 0.0
        after = ledger.game.view()
        self._seen[index] = len(ledger.moves), after
        amount = self._term.amount(before, after)
        try:
            reward = float(amount) * self._weight
        except (TypeError, ValueError):
            reward = math.nan
        if not math.isfinite(reward):
            raise ValueError(f"the reward term {self._name} gave {amount!r:.60}, not a finite number")
        self.paid[index] += reward
        return reward
