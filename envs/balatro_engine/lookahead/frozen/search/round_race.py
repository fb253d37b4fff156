"""Plays and discards, raced until one is clearly best. It thinks longest where the round can be lost."""

import math
from typing import Final, cast, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import MAX_PLAYED, count_bits
from balatro_engine.core.state import State
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.search.building_rollout import BuildingRollouts
from balatro_engine.lookahead.frozen.search.rollout import Rollouts
from balatro_engine.lookahead.frozen.search.round_gains import EVERY_CARD
from balatro_engine.lookahead.frozen.search.round_moves import Contender, RoundPlanner, by_value
from balatro_engine.lookahead.frozen.tools.candidates import Candidate

_FEWEST_TO_DROP: Final = 6  # Fewer rollouts say too little of their own error.
_DOUBT: Final = 2.0  # Standard deviations of one rollout, that a rival's summed lead must pass.
_ROOM_TO_BUILD: Final = 0.004  # A play that scores less leaves room for more of its kind.


@final
class RoundBudget:
    """Rollouts for each move: at `first`, before a round counts as `safe`, and at `most`."""

    def __init__(self, effort: i64) -> None:
        self.first: i64 = min(8, 2 + effort)
        self.safe: i64 = 2 + effort
        self.most: i64 = 8 + 16 * effort
        self.width: i64 = min(6, 2 + effort)
        self.effort = effort
        self.spare_hands = 1.0  # A safe round leaves this many on average.
        self.errors = 1.0 + 0.2 * math.log(1.0 + float(effort))  # Standard errors behind, to be dropped.

    def tries_every_play(self, fair: State) -> bool:
        """Effort 1 does so only where the best play is apt to be none of the natural ones."""
        return self.effort > (0 if fair.row.cards_interact or fair.hands_left == 1 else 1)


@final
@mypyc_attr(acyclic=True)
class RoundRace(RoundPlanner):
    def __init__(self, fair: State, outlook: Outlook, seed: i64, budget: RoundBudget) -> None:
        super().__init__(fair, outlook, seed, budget.tries_every_play(fair))
        self.budget = budget
        self.building = building = cast(BuildingRollouts, self.rollouts)
        building.narrow_win = 1.0 / float(budget.safe)  # It stands for the losses that few rollouts miss.
        self.gains = gains = building.gains
        self.previewer.growth_worth = building.previewer.growth_worth
        self.growth_worth = vec[float]([gains.strength * worth for worth in self.previewer.growth_worth])

    def _new_rollouts(self, seed: i64) -> Rollouts:
        return BuildingRollouts(self.state, self.outlook, seed)

    def raced(self) -> list[Candidate]:
        self._price_hands_and_discards()
        can_clear = self._add_plays(self.budget.width)
        first = self.contenders[0]
        if can_clear and not self._surely_wins(first):
            self.highest_play()
        if self.state.hands_left > 1 and self._plays_may_build():
            self._add_building_plays(first.mask if can_clear else 0)
        if self.state.discards_left > 0:
            self._add_paying_discard()
            if not can_clear or not self._surely_wins(first):
                self._add_discards(self.budget.width)
            if can_clear and self.gains.of_draw > 0.0:
                self._add_discard(self.rollouts.routine.throw(first.mask))
        self._race(None if can_clear or len(self.contenders) == 1 else self._add_routine_move())
        return [contender.candidate for contender in self.contenders]

    def _add_routine_move(self) -> Contender | None:
        mask, is_play = self.building.routine_move(self.state.hand)
        mask = self._with_forced(mask)
        if is_play:
            self._add_play(mask)
        else:
            self._add_discard(mask)
        return self._find(mask, is_play)

    def _price_hands_and_discards(self) -> None:
        """The rollouts count what each play builds, so a hand left over is worth only its pay."""
        self._price_discards()
        self.rollouts.hand_value = self._spare_hand_value()

    def _plays_to_try(self) -> vec[i64]:
        """Jokers that grow may want a play of any size."""
        plays = super()._plays_to_try()
        routine = self.rollouts.routine
        if not self.every_play and len(self.state.row.before):
            for index in range(routine.shapes.made.count):
                for size in range(count_bits(routine.shapes.made.masks[index]) + 1, MAX_PLAYED):
                    padded = routine.padded(routine.shapes.made.masks[index], size)
                    plays = append(plays, self._with_forced(padded))
        return plays

    def _play_gain(self, played: i64, wins: bool) -> float:
        gains, hand, play = self.gains, self.state.hand, self.previewer.play
        gain = gains.of_play(self.previewer) + (1e-3 if play.hand == gains.favourite else 0.0)
        if gains.held_cards_pay:
            gain += gains.of_holding(hand, ~played, play.hand if wins else gains.favourite)
        return gain

    def _add_building_plays(self, winning: i64) -> None:
        """The plays that bring most without ending the round: one that keeps the `winning` cards, and any."""
        shapes, previewer = self.rollouts.routine.shapes, self.previewer
        plays = self._plays_to_try()
        if not self.every_play:  # Junk.
            for size in range(1, MAX_PLAYED + 1):
                plays = append(plays, self._with_forced(shapes.junk(shapes.everything & ~winning, size)))
        best: i64 = 0
        best_keeping: i64 = 0
        held = self.gains.of_holding(self.state.hand, EVERY_CARD, self.gains.favourite)
        most = most_keeping = held + self.rollouts.hand_value
        for played in plays:
            points = previewer.quick_score(played) if played and not self.forced & ~played else self.needed
            if points < self.needed:
                merit = self._play_gain(played, False) + self.gains.of_draw * float(count_bits(played))
                merit -= _ROOM_TO_BUILD * points / self.needed
                if merit > most:
                    best, most = played, merit
                if merit > most_keeping and not played & winning:
                    best_keeping, most_keeping = played, merit
        for played in (best_keeping, best):
            if played:
                self._add_play(played)

    def _plays_may_build(self) -> bool:
        if self.gains.junk_builds:
            return True
        previewer = self.previewer
        for position in range(len(self.state.hand)):
            previewer.quick_score(1 << position)
            if self.gains.of_play(previewer) > 0.0:
                return True
        return False

    def _surely_wins(self, contender: Contender) -> bool:
        return super()._surely_wins(contender) and not self.building.is_chancy(
            self.state.hand, contender.mask
        )

    def _roll_out(self, contender: Contender, samples: i64) -> None:
        super()._roll_out(contender, samples)
        if contender.is_play:  # The rollouts have counted it.
            contender.candidate.value -= contender.candidate.lasting

    def _race(self, usual: Contender | None) -> None:
        """The `usual` move is mostly right, so a rival must lead it by more than the luck of a few draws."""
        budget = self.budget
        enough = budget.safe + i64(0.5 * self.building.caution * float(budget.effort))
        racing = list(self.contenders)
        count = budget.first
        while True:
            for contender in racing:
                self._roll_out(contender, count if len(racing) > 1 else budget.first)
            if usual is not None and usual in racing:
                for contender in racing:
                    spread = math.sqrt(_squared_differences(contender, usual) / float(count - 1))
                    contender.candidate.value -= _DOUBT * spread / float(count)
                usual.candidate.value += 1e-6
            racing.sort(key=by_value)
            leader = racing[0]
            safe = leader.candidate.clear == 1.0 and leader.candidate.hands_left >= budget.spare_hands
            if count >= budget.most or (safe and count >= enough):
                break
            if count >= _FEWEST_TO_DROP:
                racing = [each for each in racing if each is leader or self._may_lead(each, leader)]
            if len(racing) == 1:
                break
            count = min(budget.most, 2 * count)
        self._rank_dropped_below(racing)

    def _may_lead(self, rival: Contender, leader: Contender) -> bool:
        rollouts = float(max(leader.stats.count, rival.stats.count))
        if rollouts < 2.0:
            return False
        # One loss that has not turned up yet could always be there.
        loss = self.outlook.weights.clear * (1.0 + self.building.caution)
        unseen = 0.25 * loss * loss / rollouts
        variance = (_squared_differences(rival, leader) + unseen) / (rollouts - 1.0)
        error = math.sqrt(variance / rollouts)
        return leader.candidate.value - rival.candidate.value < self.budget.errors * error


def _squared_differences(one: Contender, other: Contender) -> float:
    """Summed about their mean. Both moves met the same draws, so this is the luck that sets them apart."""
    ours, theirs = one.stats.values, other.stats.values
    count: i64 = max(len(ours), len(theirs))
    total = squares = 0.0
    for index in range(count):  # A sure win has just one rollout.
        difference = ours[min(index, len(ours) - 1)] - theirs[min(index, len(theirs) - 1)]
        total += difference
        squares += difference * difference
    return max(0.0, squares - total * total / float(count))
