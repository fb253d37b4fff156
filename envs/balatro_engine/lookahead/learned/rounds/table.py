"""What a round is worth with so many hands, discards and chips to go, and so what each option is worth.

A cell is the mean, over some sample hands, of the value of their best option. So the table is filled by
dynamic programming, as if each move were followed by the draw that it aims at, or else by a fresh hand.
"""

import math
from typing import Final, final

from librt.vecs import append, extend, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.blinds import (
    AmberAcorn,
    CeruleanBell,
    CrimsonHeart,
    Fish,
    Hook,
    House,
    Mark,
    Mouth,
    Wheel,
)
from balatro_engine.content.jokers_rules import MrBones
from balatro_engine.core.poker import HIGH_CARD, NO_HAND, PAIR, TWO_PAIR
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.frozen.tools.routine import EVERY_HAND
from balatro_engine.lookahead.learned.rounds.options import Option
from balatro_engine.lookahead.learned.rounds.scoring import HUGE, MOST_DISCARDS, MOST_HANDS, Scoring

_NEAR_MISS: Final = 0.01  # A loss is worth up to this, so that a hopeless round is still played for score.
_SAVED_AT: Final = 0.25
# These were tuned by play. Most of them allow for what the table leaves out.
_SPARE_HAND: Final = 0.008
_SPARE_DISCARD: Final = 0.0007
_BAD_LUCK: Final = 0.06  # The share of hands that are good only for drawing others.
_UNDER_A_HARD_BOSS: Final = 0.78  # Of a sample's score, for the rules that samples do not show.
_OF_A_DRAW: Final = 0.96
_DOUBT_OF_A_DRAW: Final = 0.11
_CHOICE: Final = 0.55  # How much of the spread of fresh hands is left to choose from, beside a kept play.
_STALE_HANDS: Final = 1.5


@final
@mypyc_attr(acyclic=True)
class SampleHand:
    def __init__(self, options: vec[Option], without_discards: vec[Option]) -> None:
        self.options = options
        self.without_discards = without_discards


@final
@mypyc_attr(acyclic=True)
class Table:
    """For a fair state in a round, and those that follow from it. Give it `samples` before any use.

    Under The Mouth or with Card Sharp it matters which hand types have been `seen`, so each set of them
    has cells of its own. A cell is filled when it is first needed.
    """

    def __init__(self, fair: State, scoring: Scoring, bins: i64) -> None:
        prices, boss = scoring.prices, fair.active_boss
        self.scoring = scoring
        self.samples = vec[SampleHand]()
        self.sample_context = 1.0
        self.typical = 0.0  # A hand's score.
        self.target = fair.target if fair.target < HUGE else HUGE
        self.saved = 0.0
        for slot in fair.row.acting:
            if isinstance(fair.jokers[slot].rules, MrBones):
                self.saved = prices.of_a_saved_loss()
        pay = _round_pay(fair, 0, 0)
        self.spare_hand = prices.dollar * (_round_pay(fair, 1, 0) - pay) + _SPARE_HAND
        self.spare_discard = prices.dollar * (_round_pay(fair, 0, 1) - pay) + _SPARE_DISCARD
        hard = isinstance(boss, (House, Wheel, Fish, Mark, Hook, AmberAcorn, CrimsonHeart, CeruleanBell))
        self.handicap = _UNDER_A_HARD_BOSS if hard else 1.0
        self.hands = max(1, min(MOST_HANDS, fair.hands_left))
        self.discards = min(MOST_DISCARDS, fair.discards_left)
        self.bins = bins
        self.step = 1.1 * self.needed(fair) / float(bins - 1)
        self.per_step = 1.0 / self.step
        self.contexts = vec[float]()
        for hands in range(self.hands + 1):
            for discards in range(self.discards + 1):
                self.contexts = append(self.contexts, scoring.context(hands, discards))
        self.locks = isinstance(boss, Mouth)
        self.tracked: i64 = EVERY_HAND if self.locks else 0
        if scoring.repeated != 1.0 and not self.locks:
            self.tracked = 1 << HIGH_CARD | 1 << PAIR | 1 << TWO_PAIR | 1 << prices.favourite
        self.starts = vec[i64]([0] * (self.tracked + 1))  # Of each set's cells.
        self.empty = vec[float]([-1.0] * (2 * len(self.contexts) * bins))
        self.cells = self.empty[:]  # A mean and a spread each.
        self.spread = 0.0  # Where `_mean` last looked.

    def needed(self, state: State) -> float:
        return max(1.0, self.target - state.chips)

    def lost(self, needed: float) -> float:
        reached = max(0.0, 1.0 - needed / self.target)
        return self.saved if self.saved and reached >= _SAVED_AT else _NEAR_MISS * reached * reached

    def best_of(self, options: vec[Option], state: State) -> Option:
        """It gives each its `value`."""
        hands, discards = min(self.hands, state.hands_left), min(self.discards, state.discards_left)
        needed, read = self.needed(state), self._context(hands, discards)
        seen = state.round_hands & self.tracked
        if self.locks and state.first_hand != NO_HAND:
            seen = 1 << state.first_hand
        best = options[0]
        for option in options:
            if option.value < 0.0:
                option.value = self._of_option(option, option.score, seen, hands, discards, needed, read)
            if option.value > best.value:
                best = option
        return best

    def _won(self, hands: i64, discards: i64) -> float:
        return 1.0 + self.spare_hand * float(hands) + self.spare_discard * float(discards)

    def _context(self, hands: i64, discards: i64) -> float:
        return self.contexts[hands * (self.discards + 1) + discards]

    def _after(self, seen: i64, hand: i64) -> i64:
        return seen if self.locks and seen else seen | 1 << hand & self.tracked

    def _factor(self, seen: i64, hand: i64) -> float:
        if seen >> hand & 1:
            return self.scoring.repeated
        return 0.0 if self.locks and seen else 1.0

    def _of_option(
        self, option: Option, score: float, seen: i64, hands: i64, discards: i64, needed: float, read: float
    ) -> float:
        """`read` is the context in which the hand was previewed."""
        if not option.is_play:
            if not discards:
                return 0.0
            return (1.0 + option.gain) * self._onward(option, seen, hands, discards - 1, needed, read)
        wins = _chance_of_reaching(score, needed, option.doubt)
        value = wins * (1.0 + option.winning_gain) * self._won(hands - 1, discards)
        if wins < 1.0:
            needed = max(needed - score, 0.5 * option.doubt * needed)
            onward = self._onward(option, self._after(seen, option.hand), hands - 1, discards, needed, read)
            value += (1.0 - wins) * (1.0 + option.gain) * onward
        return value

    def _onward(
        self, option: Option, seen: i64, hands: i64, discards: i64, needed: float, read: float
    ) -> float:
        """The value once the option's cards are gone, and before the new ones are seen."""
        if hands <= 0:
            return self.lost(needed)
        stale = option.staleness * min(needed, _STALE_HANDS * self.typical)
        missed = self._mean(seen, hands, discards, needed + stale)
        if option.kept_hand != NO_HAND:
            spread = _CHOICE * self.spread
            sure = self._of_hand(
                option.kept_hand, option.kept_score / read, option.kept_doubt, seen, hands, discards, needed
            )
            missed = _mean_of_better(missed, spread, (1.0 + option.kept_gain) * sure)
        outcomes, value = option.outcomes, missed
        at: i64 = 0
        while at < len(outcomes):
            hand, score = i64(outcomes[at]), _OF_A_DRAW * outcomes[at + 2]
            hit = self._of_hand(hand, score, _DOUBT_OF_A_DRAW, seen, hands, discards, needed)
            gain = self.scoring.types[hand].gain + self.scoring.of_a_play
            value += outcomes[at + 1] * max(0.0, (1.0 + gain) * hit - missed)
            at += 3
        return value

    def _of_hand(
        self, hand: i64, score: float, doubt: float, seen: i64, hands: i64, discards: i64, needed: float
    ) -> float:
        """Of a play that is yet to be previewed."""
        score *= self._context(hands, discards) * self._factor(seen, hand)
        wins = _chance_of_reaching(score, needed, doubt)
        value = wins * self._won(hands - 1, discards)
        if wins < 1.0:
            needed = max(needed - score, 0.5 * doubt * needed)
            value += (1.0 - wins) * self._mean(self._after(seen, hand), hands - 1, discards, needed)
        return value

    def _mean(self, seen: i64, hands: i64, discards: i64, needed: float) -> float:
        if hands <= 0:
            return self.lost(needed)
        place = min(needed * self.per_step, float(self.bins) - 1.001)
        low = i64(place)
        cell = 2 * ((hands * (self.discards + 1) + discards) * self.bins + low)
        if seen:
            if not self.starts[seen]:
                self.starts[seen] = len(self.cells)
                self.cells = extend(self.cells, self.empty)
            cell += self.starts[seen]
        if self.cells[cell] < 0.0:
            self._fill(cell, seen, hands, discards, low)
        if self.cells[cell + 2] < 0.0:
            self._fill(cell + 2, seen, hands, discards, low + 1)
        cells, share = self.cells, place - float(low)
        self.spread = cells[cell + 1] + (cells[cell + 3] - cells[cell + 1]) * share
        return cells[cell] + (cells[cell + 2] - cells[cell]) * share

    def _fill(self, cell: i64, seen: i64, hands: i64, discards: i64, bin: i64) -> None:
        needed, read = self.step * max(0.1, float(bin)), self.sample_context / self.handicap
        context = self._context(hands, discards) / read
        total = squares = top = 0.0
        for sample in self.samples:
            best = 0.0
            for option in sample.options if discards else sample.without_discards:
                score = option.score * context * self._factor(seen, option.hand)
                best = max(best, self._of_option(option, score, seen, hands, discards, needed, read))
            total, squares, top = total + best, squares + best * best, max(top, best)
        count = float(max(1, len(self.samples)))
        mean, wasted = total / count, self._mean(seen, hands - 1, discards, needed)
        if discards:
            wasted = max(wasted, self._mean(seen, hands, discards - 1, needed))
        self.cells[cell] = mean + _BAD_LUCK * (min(mean, wasted) - mean)
        self.cells[cell + 1] = min(top - mean, math.sqrt(3.0 * max(0.0, squares / count - mean * mean)))


def _chance_of_reaching(score: float, needed: float, doubt: float) -> float:
    if score >= needed * (1.0 + doubt):
        return 1.0
    if score <= needed * (1.0 - doubt):
        return 0.0
    return 0.5 + 0.5 * (score - needed) / (doubt * needed)


def _mean_of_better(mean: float, spread: float, sure: float) -> float:
    """Of a sure value and one that is uniform within `spread` of `mean`."""
    over = mean + spread - sure
    if over <= 0.0:
        return sure
    return mean if over >= 2.0 * spread else sure + over * over / (4.0 * spread)


def _round_pay(state: State, hands: i64, discards: i64) -> float:
    """The part of the payout that depends on the hands and discards left."""
    trial = trial_copy(state)
    trial.hands_left, trial.discards_left = hands, discards
    pay = trial.settings.deck.round_bonus(trial, 0)
    for joker in trial.jokers:
        pay += 0 if joker.debuff else joker.rules.payout(joker, trial)
    return float(pay)
