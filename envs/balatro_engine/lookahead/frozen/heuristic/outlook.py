"""How much of the run is left, and what that makes money and growth worth."""

import math
from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.state import State
from balatro_engine.lookahead.frozen.heuristic.weights import Weights
from balatro_engine.rules.rounds import INTEREST_STEP

_ENDLESS_ROUNDS: Final = 12
_RUN_ROUNDS: Final = 23.0


@final
@mypyc_attr(acyclic=True)
class Outlook:
    def __init__(self, state: State, weights: Weights) -> None:
        self.weights = weights
        rounds = 3 * (state.settings.ante_end - state.ante) + 2 - state.blind
        if state.settings.endless and rounds < 0:
            rounds = _ENDLESS_ROUNDS
        # Rounds after the one on deck or under way.
        self.rounds = min(_RUN_ROUNDS, float(max(0, rounds)))
        self.future = min(1.0, self.rounds / weights.fade)
        self.remaining = math.sqrt(self.rounds / _RUN_ROUNDS)
        self.horizon = min(weights.horizon, self.rounds * weights.horizon_share)
        self.income_rounds = min(weights.income_rounds, self.rounds * 0.75)
        self.dollar = weights.dollar * math.exp(-weights.dollar_decay * float(min(8, state.ante) - 1))
        self.dollar *= max(0.02, self.future)
        deck = state.settings.deck
        self.earns_interest = deck.round_bonus(state, 1) > deck.round_bonus(state, 0)

    def wealth(self, state: State, money: i64) -> float:
        """The worth of holding `money`: most while it earns interest, least past the cap."""
        weights = self.weights
        saved = min(money, state.interest_cap)
        dollars = float(saved) + weights.excess * float(money - saved)
        if self.earns_interest:
            # Half in whole steps, as interest is paid; half smoothly, as savings toward the next step.
            earning = 0.5 * float(saved + max(0, saved) // INTEREST_STEP * INTEREST_STEP)
            dollars += (
                earning * weights.interest * min(1.0, self.rounds / 8.0) * float(1 + state.row.interest)
            )
        return dollars * self.dollar

    def cost(self, state: State, dollars: i64) -> float:
        return self.wealth(state, state.money) - self.wealth(state, state.money - dollars)

    def next_dollar(self, state: State) -> float:
        return -self.cost(state, -INTEREST_STEP) / float(INTEREST_STEP)
