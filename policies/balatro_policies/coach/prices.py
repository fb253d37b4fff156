"""How a move fared in each future, and how sure that makes the coach of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from balatro_engine import Action
from balatro_engine.core.poker import NO_HAND

Figure = Literal["win_chance", "clear_chance", "furthest_ante", "hands_left"]

DECIMALS = 3
_ERRORS = 2.0  # A lead is beyond doubt at this many standard errors.
_NETWORK_ERROR = 0.06  # In logits: how far a network is apt to misjudge one move against another.
_SETTLED_ERRORS: dict[Figure, float] = {"win_chance": 0.03, "clear_chance": 0.03, "furthest_ante": 0.1}
_FEWEST_IF_NARROW = 32
LEAST_LEADS = {"win_chance": 0.01, "clear_chance": 0.01, "furthest_ante": 0.1, "hands_left": 0.5}
_TOLERABLE_DOUBT = 0.03


@dataclass
class Outcome:
    """Of one future. A figure that is not known is NaN."""

    win_chance: float = math.nan
    clear_chance: float = math.nan
    furthest_ante: float = math.nan
    hands_left: float = math.nan  # Once the blind is beaten.
    next_hand: int = NO_HAND  # Of the agent's first play.
    next_score: float = 0.0


@dataclass
class Price:
    moves: Sequence[Action]
    futures: int = 0
    """How many were dealt. A move that is illegal in one has no outcome there."""
    outcomes: dict[int, Outcome] = field(default_factory=dict)

    def mean(self, figure: Figure) -> float | None:
        mean = fmean(self._all(figure) or [math.nan])
        return None if math.isnan(mean) else round(mean, DECIMALS)

    @property
    def is_settled(self) -> bool:
        """A round that takes the last hand may well be lost, although no loss has turned up yet."""
        narrow = any(outcome.hands_left == 0 for outcome in self.outcomes.values())
        unsure = any(_standard_error(self._all(figure)) > most for figure, most in _SETTLED_ERRORS.items())
        return not unsure and not (narrow and self.futures < _FEWEST_IF_NARROW)

    def lead_over(self, other: "Price", figure: Figure) -> tuple[float, float]:
        """On the futures that both met: the mean lead, and the most that their luck could explain."""
        both = [
            (outcome, other.outcomes[at]) for at, outcome in self.outcomes.items() if at in other.outcomes
        ]
        leads = [getattr(ours, figure) - getattr(theirs, figure) for ours, theirs in both]
        return fmean(leads or [0.0]), _ERRORS * _standard_error(leads)

    def is_compared_with(self, other: "Price") -> bool:
        """Whether it is known which has the better chance to win, or that they differ little."""
        lead, doubt = self.lead_over(other, "win_chance")
        return not doubt > max(abs(lead), _TOLERABLE_DOUBT)

    def beats(self, other: "Price", figure: Figure) -> bool:
        """By more than luck and the network's own error could explain."""
        lead, doubt = self.lead_over(other, figure)
        chance = (other.mean(figure) or 0.0) if figure == "win_chance" else 0.0
        misjudged = _ERRORS * _NETWORK_ERROR * chance * (1 - chance)
        return lead > max(LEAST_LEADS[figure], math.hypot(doubt, misjudged))

    def _all(self, figure: Figure) -> list[float]:
        return [getattr(outcome, figure) for outcome in self.outcomes.values()]


def _standard_error(samples: list[float]) -> float:
    if len(samples) < 2:
        return math.inf
    mean = fmean(samples)
    return math.sqrt(fmean((each - mean) ** 2 for each in samples) / (len(samples) - 1))
