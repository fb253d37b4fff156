"""Plays and discards, raced until one is clearly best. It thinks longest where the round can be lost."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.jokers_cards import Bloodstone
from balatro_engine.content.jokers_hands import Misprint, Space
from balatro_engine.core.cards import LUCKY, MAX_PLAYED
from balatro_engine.core.rng import fresh_streams
from balatro_engine.core.state import State
from balatro_engine.lookahead.heuristic.outlook import Outlook
from balatro_engine.lookahead.search.round_moves import Contender, RoundPlanner, by_value
from balatro_engine.lookahead.tools.candidates import Candidate
from balatro_engine.rules.play import Play
from balatro_engine.rules.scoring import score

_FEWEST_TO_DROP: Final = 6  # Fewer rollouts say too little of their own error.
_MOST_LUCK_DRAWS: Final = 64


@final
class RoundBudget:
    """Rollouts for each move: at `first`, before a round counts as `safe`, and at `most`."""

    def __init__(self, effort: i64) -> None:
        self.first: i64 = min(8, 2 + effort)
        self.safe: i64 = 2 + effort
        self.most: i64 = 8 + 16 * effort
        self.width: i64 = min(6, 2 + effort)
        self.every_play = effort > 1
        self.spare_hands = 1.0  # A safe round leaves this many on average.
        self.errors = 1.0 + 0.2 * math.log(1.0 + float(effort))  # Standard errors behind, to be dropped.


def _plays_differ_subtly(fair: State) -> bool:
    """Whether the best play may be none of the natural ones."""
    return len(fair.row.before) > 0 or fair.row.cards_interact or fair.hands_left == 1


@final
@mypyc_attr(acyclic=True)
class RoundRace(RoundPlanner):
    def __init__(self, fair: State, outlook: Outlook, seed: i64, budget: RoundBudget) -> None:
        super().__init__(fair, outlook, seed, budget.every_play or _plays_differ_subtly(fair))
        self.budget = budget
        self.seed = seed

    def raced(self) -> list[Candidate]:
        self._price_hands_and_discards()
        can_clear = self._add_plays(self.budget.width)
        if can_clear and self.rollouts.hand_value < 0.0 and self.state.hands_left > 1:
            self._add_growing_play(self.contenders[0].mask)
        for contender in self.contenders:
            self._draw_luck(contender)
        if self.state.discards_left > 0:
            self._add_paying_discard()
            if not self._surely_wins(self.contenders[0]):
                self._add_discards(self.budget.width)
        self._race()
        return [contender.candidate for contender in self.contenders]

    def _add_growing_play(self, winning: i64) -> None:
        """Junk that makes the jokers grow, while the winning cards wait in hand."""
        shapes = self.rollouts.routine.shapes
        best: i64 = 0
        best_growth = -1e300
        for size in range(1, MAX_PLAYED + 1):
            played = self._with_forced(shapes.junk(shapes.everything & ~winning, size))
            if (
                played
                and self.previewer.quick_score(played) < self.needed
                and self.previewer.growth > best_growth
            ):
                best, best_growth = played, self.previewer.growth
        if best:
            self._add_play(best)

    def _draw_luck(self, contender: Contender) -> None:
        """A preview counts luck at its mean. This scores the play for real, on luck of our own."""
        state = self.state
        if not _has_luck(state, contender.mask):
            return
        streams = fresh_streams(str(self.seed % 100_000_000))
        scores = vec[float]()
        for _ in range(min(_MOST_LUCK_DRAWS, self.budget.most)):
            play = Play(state.clone_with(streams), False)
            play.begin(state.hand, contender.mask)
            scores = append(scores, score(play))
        contender.stats.first_scores = scores

    def _race(self) -> None:
        budget = self.budget
        racing = list(self.contenders)
        count = budget.first
        while True:
            for contender in racing:
                self._roll_out(contender, count if len(racing) > 1 else 1 + len(contender.stats.first_scores))
            racing.sort(key=by_value)
            leader = racing[0]
            safe = leader.candidate.clear == 1.0 and leader.candidate.hands_left >= budget.spare_hands
            if count >= budget.most or (safe and count >= budget.safe):
                break
            if count >= _FEWEST_TO_DROP:
                racing = [each for each in racing if each is leader or self._may_lead(each, leader)]
            if len(racing) == 1:
                break
            count = min(budget.most, 2 * count)
        self._rank_dropped_below(racing)

    def _may_lead(self, rival: Contender, leader: Contender) -> bool:
        """Both were rolled out on the same draws, so the error is that of their differences."""
        ours, theirs = leader.stats.values, rival.stats.values
        count: i64 = max(len(ours), len(theirs))
        if count < 2:
            return False
        total = squares = 0.0
        for index in range(count):  # A sure win has just one rollout.
            difference = ours[min(index, len(ours) - 1)] - theirs[min(index, len(theirs) - 1)]
            total += difference
            squares += difference * difference
        rollouts = float(count)
        # One loss that has not turned up yet could always be there.
        unseen = 0.25 * self.outlook.weights.clear**2 / rollouts
        variance = (max(0.0, squares - total * total / rollouts) + unseen) / (rollouts - 1.0)
        return leader.candidate.value - rival.candidate.value < self.budget.errors * math.sqrt(
            variance / rollouts
        )


def _has_luck(state: State, played: i64) -> bool:
    for joker in state.jokers:
        if not joker.debuff and isinstance(joker.rules, (Misprint, Bloodstone, Space)):
            return True
    for card in state.hand:
        if played & 1 and card.enhancement == LUCKY:
            return True
        played >>= 1
    return False
