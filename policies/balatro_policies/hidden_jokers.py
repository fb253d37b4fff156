"""Works out the order of the jokers that Amber Acorn has shuffled, from what each hand scored."""

from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from balatro_engine import Action, Game
from balatro_engine.actions import JOKERS, MOVE, PLAY
from balatro_engine.core.state import State
from balatro_engine.game import state_of
from balatro_engine.lookahead.facts.fair import fair_copy, trial_copy
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_engine.rules.moves import apply

_MOST_JOKERS = 7  # More have too many orders.
_MOST_WEIGHED = 128
_DOUBT = 0.01  # In logs. A preview counts luck at its mean, so an order that misses stays possible.
_LEAST_GAIN = 1.001


class HiddenJokers:
    """For one game. An order gives, for each place in the row, a slot of the fair copy."""

    def __init__(self) -> None:
        self._follows: tuple[int, int, int] | None = None  # The round, hands used and jokers, once played.
        self._chips = 0.0  # Before that play.
        self._orders: NDArray[np.int64] = np.zeros((0, 0), np.int64)
        self._chances: NDArray[np.float64] = np.zeros(0)
        self._scores: NDArray[np.float64] = np.zeros(0)  # Of that play, in each order.

    def before(self, game: Game, moves: list[Action]) -> list[Action]:
        """The move, if any, that puts the jokers in a likelier order to score more with `moves`."""
        state = state_of(game)
        jokers = list(state.jokers)
        hidden = 1 < len(jokers) <= _MOST_JOKERS and all(joker.face_down for joker in jokers)
        if not hidden or moves[-1].code != PLAY:
            return []
        fair = fair_copy(state)
        if self._follows == (fair.round, fair.hands_used, len(jokers)):
            misses = np.log1p(self._scores) - np.log1p(fair.chips - self._chips)
            self._chances /= _DOUBT**2 + misses**2
            self._chances /= self._chances.sum()
        else:
            self._orders = np.array(list(permutations(range(len(jokers)))))
            self._chances = np.ones(len(self._orders))
        self._follows, self._chips = (fair.round, fair.hands_used + 1, len(jokers)), fair.chips
        self._scores = np.array([_score(fair, order, moves) for order in self._orders.tolist()])
        return self._reorder() if np.ptp(self._chances) else []

    def _reorder(self) -> list[Action]:
        orders, likeliest = self._orders, (-self._chances).argsort(kind="stable")[:_MOST_WEIGHED]
        expected = self._chances[likeliest] @ self._scores[self._index(orders[likeliest][:, orders])]
        if expected.max() <= _LEAST_GAIN * expected[0]:
            return []
        best = orders[expected.argmax()]
        self._chances = self._chances[self._index(orders[:, best.argsort()])]
        return [Action(MOVE, JOKERS, order=tuple(best.tolist()))]

    def _index(self, orders: NDArray[np.int64]) -> NDArray[np.int64]:
        """Read as digits, the orders are listed from the least up."""
        digits = _MOST_JOKERS ** np.arange(orders.shape[-1])[::-1]
        return np.searchsorted(self._orders @ digits, orders @ digits)


def _score(fair: State, order: list[int], moves: list[Action]) -> float:
    trial = trial_copy(fair)
    for move in (Action(MOVE, JOKERS, order=tuple(order)), *moves[:-1]):
        apply(trial, move)
    return min(1e300, Previewer(trial).score(trial.hand, moves[-1].mask))
