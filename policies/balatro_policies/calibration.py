"""Corrects a network's chance to win, which it learned from games with less effort and with exploration."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

_STEPS = 200
_PRIOR_GAMES = 10.0  # No correction counts for this many games, so that a few games move the line little.


def sigmoid(logits: Any) -> NDArray[np.float64]:
    chances: NDArray[np.float64] = 0.5 + 0.5 * np.tanh(0.5 * np.asarray(logits, np.float64))
    return chances


class Calibration(BaseModel):
    """A straight line in logits."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    slope: float = Field(default=1.0, gt=0)
    intercept: float = 0.0

    def chances(self, logits: Any) -> NDArray[np.float64]:
        return sigmoid(self.slope * logits + self.intercept)

    @classmethod
    def fit(cls, logits: list[list[float]], won: list[bool]) -> Self:
        """By logistic regression, from each game's logits on the way and its result."""
        lengths = [len(each) for each in logits]
        if not sum(lengths):
            return cls()
        inputs = np.stack([np.concatenate(logits), np.ones(sum(lengths))], axis=1)
        outcomes = np.repeat(won, lengths)
        # A game's positions share one result, so together they are about one game's evidence.
        weight, prior = len(logits) / len(inputs), 0.25 * _PRIOR_GAMES
        line = start = np.array([1.0, 0.0])
        for _ in range(_STEPS):
            chances = sigmoid(inputs @ line)
            gradient = weight * inputs.T @ (outcomes - chances) - prior * (line - start)
            # The curvature is taken at its greatest, which makes every step safe.
            line = line + np.linalg.solve(0.25 * weight * inputs.T @ inputs + prior * np.eye(2), gradient)
        return cls(slope=max(0.05, float(line[0])), intercept=float(line[1]))
