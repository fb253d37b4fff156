"""Decides between two agents from pairs of games, as soon as the games allow it.

The 5% of false verdicts is spent in two parts. A confidence sequence (Robbins's normal mixture), which may
be read after every game, gets 1%. One last look gets 4%, so its interval is almost that of a fixed sample.
"""

import math
from statistics import NormalDist
from typing import Literal

import numpy as np

Verdict = Literal["first", "second", "equal", "undecided"]

_EARLY_RISK = 0.01
_LAST_Z = NormalDist().inv_cdf(1 - 0.04 / 2)
_MIXTURE = 4.0  # Makes the confidence sequence tightest after some hundreds of games.
# Agents that have seldom differed may do so more often. Unseen pairs cover that, as in Wilson's interval.
_UNSEEN_SQUARES = 4.0
_PRIOR_WEIGHT = 0.9
_PRIOR_STRENGTH = 1.0  # About ten games' worth.


class LuckRemover:
    """Takes from a pair's difference what the two games' luck explains, by ridge regression.

    Only earlier pairs choose the weights, so the mean stays exactly what it was.
    """

    def __init__(self) -> None:
        self._products = _PRIOR_STRENGTH * np.eye(2)
        self._with_results = self._products @ [_PRIOR_WEIGHT, -_PRIOR_WEIGHT]
        self._games, self._mean = 0, 0.0

    def corrected(self, difference: float, first_luck: float, second_luck: float) -> float:
        luck = np.array([first_luck, second_luck])
        corrected = difference - float(luck @ np.linalg.solve(self._products, self._with_results))
        self._games += 1
        self._mean += (corrected - self._mean) / self._games
        self._products += np.outer(luck, luck)
        self._with_results += luck * (difference - self._mean)
        return corrected


class SequentialTest:
    """`margin` is a share of the games. `most` is the number of pairs at which the test must end."""

    def __init__(self, margin: float, most: int) -> None:
        self._margin, self._most = margin, most
        self.games = 0
        self._mean = self._squares = 0.0

    def add(self, difference: float) -> None:
        """An unbiased estimate, from one pair of games, of the first's win rate less the second's."""
        self.games += 1
        surprise = difference - self._mean
        self._mean += surprise / self.games
        self._squares += surprise * (difference - self._mean)

    @property
    def difference(self) -> float:
        return min(1.0, max(-1.0, self._mean))

    @property
    def interval(self) -> tuple[float, float]:
        """Holds the true difference with a chance of 95% or more, whenever the test is stopped."""
        spread = self._squares + _UNSEEN_SQUARES
        early = (1 + _MIXTURE / spread) * math.log((1 + spread / _MIXTURE) / _EARLY_RISK**2)
        radius = self._radius(_LAST_Z if self._is_last_look else math.sqrt(early))
        return max(-1.0, self.difference - radius), min(1.0, self.difference + radius)

    @property
    def verdict(self) -> Verdict:
        low, high = self.interval
        if low > 0 or high < 0:
            return "first" if low > 0 else "second"
        return "equal" if -self._margin < low and high < self._margin else "undecided"

    @property
    def over(self) -> bool:
        return self._is_last_look or self.verdict != "undecided"

    @property
    def _is_last_look(self) -> bool:
        """An interval that is narrower than the margin always gives a verdict."""
        return self.games >= self._most or 2 * self._radius(_LAST_Z) < self._margin

    def _radius(self, z: float) -> float:
        """As in a score test, the variance is taken about each value tried, so few games prove little."""
        if self.games <= z**2:
            return math.inf
        return z * math.sqrt((self._squares + _UNSEEN_SQUARES) / (self.games * (self.games - z**2)))
