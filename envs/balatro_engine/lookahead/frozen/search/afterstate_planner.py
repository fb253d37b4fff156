"""The look-ahead of `BalatroAssisted-v1`: afterstates between rounds, and a race inside them."""

from typing import Final, cast, final

from mypy_extensions import i64

from balatro_engine.actions import JOKERS, NO_AREA, SELL, USE, Action
from balatro_engine.content.spectrals import OnWholeHand
from balatro_engine.core.kinds import FROM_TRAY, ConsumableKind
from balatro_engine.core.state import State
from balatro_engine.lookahead.frozen.heuristic.deck_worth import DeckWorth
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.heuristic.weights import Weights
from balatro_engine.lookahead.frozen.search.afterstates import Afterstates
from balatro_engine.lookahead.frozen.search.planner import Lookahead, boss_lifters
from balatro_engine.lookahead.frozen.search.round_race import RoundBudget, RoundRace
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_engine.lookahead.frozen.tools.gauge import main_hand
from balatro_engine.lookahead.frozen.tools.ordering import LARGE_ROW
from balatro_engine.rules.legality import forced_mask, use_refusal

_LEAST_CARD_GAIN: Final = 0.004  # A Tarot waits for cards on which it gains more than this.
_SALE_COST: Final = 0.1
_FEWEST_SWAPS: Final = 2


@final
class AfterstateLookahead(Lookahead):
    def __init__(self, weights: Weights, effort: int, seed: int) -> None:
        super().__init__(weights, effort, seed)
        self.samples.thrifty = True
        self.swaps = LARGE_ROW if effort else _FEWEST_SWAPS
        self.budget = RoundBudget(effort)
        self.rollouts = 2 * self.budget.safe  # For consumables and sales in a round.
        # Of the latest position between rounds, as `Afterstates` has them.
        self.base_guess = 0.0
        self.least_loss = 0.0

    def _between_rounds(self, fair: State, outlook: Outlook) -> list[Candidate]:
        afterstates = Afterstates(fair, outlook, self.samples, self.swaps)
        candidates = afterstates.listed()
        self.base_guess, self.least_loss = afterstates.base_guess, afterstates.least_loss
        return candidates

    def _plays_and_discards(self, fair: State, outlook: Outlook, seed: i64) -> list[Candidate]:
        return RoundRace(fair, outlook, seed, self.budget).raced()

    def _side_moves(self, fair: State, outlook: Outlook) -> list[Candidate]:
        """Sales that lift the boss, and the consumables that need a hand. The others wait for the shop."""
        found: list[Candidate] = []
        for slot in boss_lifters(fair)[:LARGE_ROW]:
            if not (fair.jokers[slot].eternal or fair.jokers[slot].face_down):
                found.append(Candidate(Action(SELL, JOKERS, slot), fair.jokers[slot].kind))
                found[-1].value = -_SALE_COST
        deck: DeckWorth | None = None
        for index, item in enumerate(fair.consumables[:LARGE_ROW]):
            kind = cast(ConsumableKind, item.kind)
            if kind.targets:
                deck = deck or DeckWorth(fair, outlook, main_hand(fair))
                aim = deck.aim(kind, fair.hand, forced_mask(fair))
                moves, gain = aim.moves(USE, index, len(fair.hand)), aim.gain - _LEAST_CARD_GAIN
            elif isinstance(kind, OnWholeHand):
                moves, gain = [Action(USE, NO_AREA, index)], outlook.weights.worth[kind.index] + 0.01
            else:
                continue
            if moves and (len(moves) > 1 or not use_refusal(fair, item, moves[0].mask, FROM_TRAY)):
                use = Candidate(moves[0], kind)
                use.moves, use.value = moves, gain
                found.append(use)
        return found
