"""A turn's candidates: the plan's best options, raced by rollouts until one is clearly best."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.actions import DISCARD, HAND, MOVE, NO_AREA, PLAY, Action
from balatro_engine.core.cards import MAX_PLAYED, Card, count_bits
from balatro_engine.core.poker import HAND_TYPES
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.facts.preview import Previewer, all_plays
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_engine.lookahead.frozen.tools.ordering import hand_order, is_unchanged, order_jokers
from balatro_engine.lookahead.learned.rounds.options import Option
from balatro_engine.lookahead.learned.rounds.plan import Plan
from balatro_engine.lookahead.learned.rounds.rollouts import Results, Rollouts

_MOST_CARDS_IN_FULL: Final = 10  # Larger hands have too many plays to try them all.
_MOST_CONTENDERS: Final = 8
_FIRST_ROLLOUTS: Final = 4
_ROLLOUTS_AN_EFFORT: Final = 8
_WINDOW: Final = 0.1  # An option that the plan puts further behind is not tried.
_PLAN_ERROR: Final = 0.03
_ERRORS: Final = 1.3  # Standard errors behind, to be dropped.
_NEGLIGIBLE: Final = 0.0015
_UNSEEN_LOSS: Final = 0.25


@final
@mypyc_attr(acyclic=True)
class Contender:
    def __init__(self, option: Option) -> None:
        self.option = option
        self.value = option.value
        self.behind = 0.0  # How far behind the leader it was, when they were last compared.
        self.results = Results()


def _by_value(contender: Contender) -> float:
    return -contender.value


def _rank(contenders: list[Contender]) -> None:
    """Puts the leader first, and notes how far each is behind it."""
    contenders.sort(key=_by_value)
    for contender in contenders:
        contender.behind = contenders[0].value - contender.value


def _winning_merit(option: Option, needed: float) -> float:
    """A play that needs luck should have room to spare."""
    return option.winning_gain - max(0.0, option.doubt - (option.score / needed - 1.0))


@final
@mypyc_attr(acyclic=True)
class Turn:
    """Works on a copy of a fair state, in which the hand and the jokers are put in their best order."""

    def __init__(self, fair: State, plan: Plan, effort: i64, seed: i64) -> None:
        self.state = state = trial_copy(fair)
        self.card_order = hand_order(fair)
        state.hand = vec[Card]([fair.hand[position] for position in self.card_order])
        self.reorderings = order_jokers(state)
        self.plan = plan
        self.reader = plan.reader
        self.effort = effort
        self.seed = seed

    def candidates(self) -> list[Candidate]:
        """The best is first."""
        contenders = self._contenders()
        _rank(contenders)
        window, most = min(_WINDOW, 0.02 * float(self.effort)), min(_MOST_CONTENDERS, 2 + self.effort)
        racing = [contender for contender in contenders[:most] if contender.behind <= window]
        leader = contenders[0]
        if self.effort and len(racing) > 1:
            leader = self._race(racing, Rollouts(self.state, self.plan, self.seed))
        for contender in contenders:
            contender.value = leader.value - (0.0 if contender is leader else max(1e-9, contender.behind))
        contenders.sort(key=_by_value)
        # The coach shows some that lost by far, but self-play has no time to list them.
        return [self._candidate(each) for each in (contenders if self.effort > 1 else contenders[:most])]

    def _contenders(self) -> list[Contender]:
        state, reader, effort = self.state, self.reader, self.effort
        self.plan.value_of(state)
        if len(state.hand) <= _MOST_CARDS_IN_FULL and (effort > 1 or state.hands_left == 1):
            self._add_best_of_all_plays()
        if effort:
            self._add_variants()
        self.plan.table.best_of(reader.options, state)
        found: dict[int, Contender] = {}
        for contender in sorted([Contender(option) for option in reader.options], key=_by_value):
            found.setdefault(int(2 * contender.option.mask + i64(contender.option.is_play)), contender)
        return list(found.values())

    def _add_best_of_all_plays(self) -> None:
        """For each hand type any play that scores more than the natural one, and the best play that wins."""
        reader, needed = self.reader, self.plan.table.needed(self.state)
        previewer = Previewer(self.state)
        previewer.study(self.state.hand)
        best, masks = vec[float]([0.0] * HAND_TYPES), vec[i64]([0] * HAND_TYPES)
        winning: Option | None = None
        for made in reader.made:
            best[made.hand] = max(best[made.hand], made.score)
        for mask in all_plays(len(self.state.hand)):
            if reader.hand.forced & ~mask:
                continue
            points, hand = previewer.quick_score(mask), previewer.play.hand
            if points > best[hand] or (masks[hand] and points == best[hand]):
                best[hand], masks[hand] = points, mask
            if points >= needed:
                option = reader.preview(mask)
                if winning is None or _winning_merit(option, needed) > _winning_merit(winning, needed) + 1e-9:
                    winning = option
        for mask in masks:
            if mask:
                reader.add(reader.preview(mask))
        if winning is not None:
            reader.add(winning)

    def _add_variants(self) -> None:
        """Options that the plan tells apart less well than rollouts do."""
        state, reader, made = self.state, self.reader, self.reader.best.scoring
        if state.hands_left > 1:
            for size in (1, 4, MAX_PLAYED):
                reader.add_junk_play(size)
            reader.add(reader.preview(made | reader.hand.junk(~made, MAX_PLAYED - count_bits(made))))
            if state.discards_left:
                reader.add_draws(True, 0)
        if state.discards_left:
            reader.add_draws(False, made)
            reader.add_redraw(0)
            for other in reader.made:
                reader.add_redraw(other.scoring)
        if reader.hand.precious:
            reader.add_without_care()

    def _race(self, racing: list[Contender], rollouts: Rollouts) -> Contender:
        """Noisy results give way to the plan's values, which count as `weight` rollouts."""
        most = _ROLLOUTS_AN_EFFORT * self.effort
        count = _FIRST_ROLLOUTS
        while True:
            for contender in racing:
                rollouts.run(contender.option, contender.results, count)
            variance = sum([self._variance(rival, racing[0]) for rival in racing[1:]]) / float(
                len(racing) - 1
            )
            weight = variance / (_PLAN_ERROR * _PLAN_ERROR)
            evidence = float(count) + weight
            for contender in racing:
                contender.value = (contender.results.total + weight * contender.option.value) / evidence
            _rank(racing)
            leader = racing[0]
            racing = [leader, *[rival for rival in racing[1:] if self._may_lead(rival, leader, evidence)]]
            if len(racing) == 1 or count >= most:
                return leader
            count = min(most, 2 * count)

    def _may_lead(self, rival: Contender, leader: Contender, evidence: float) -> bool:
        error = math.sqrt(self._variance(rival, leader) / evidence)
        return rival.behind + _NEGLIGIBLE < _ERRORS * error

    def _variance(self, one: Contender, other: Contender) -> float:
        """Of their difference in one rollout. Where there is danger, a loss may be yet to turn up."""
        ours, theirs = one.results.values, other.results.values
        count = float(len(ours))
        total = squares = 0.0
        for index in range(len(ours)):
            difference = ours[index] - theirs[index]
            total += difference
            squares += difference * difference
        danger = (one.results.danger + other.results.danger) / count
        return (squares - total * total / count + _UNSEEN_LOSS * min(1.0, 0.002 + 10.0 * danger)) / count

    def _candidate(self, contender: Contender) -> Candidate:
        option, results = contender.option, contender.results
        candidate = Candidate(
            Action(PLAY if option.is_play else DISCARD, NO_AREA, 0, self._as_dealt(option.mask))
        )
        if option.is_play:
            if not is_unchanged(self.card_order) and self._order_matters(option):
                order = Action(MOVE, HAND, order=tuple(self.card_order))
                candidate.moves = [order, Action(PLAY, NO_AREA, 0, option.mask)]
            candidate.moves = self.reorderings + candidate.moves
            candidate.score, candidate.hand = option.score, option.hand
        candidate.value, candidate.clear = contender.value, min(1.0, option.value)
        if len(results.values):
            candidate.clear = results.cleared / float(len(results.values))
            candidate.hands_left = results.hands_left / float(len(results.values))
        return candidate

    def _order_matters(self, option: Option) -> bool:
        dealt = self.state.hand[:]
        for place, position in enumerate(self.card_order):
            dealt[position] = self.state.hand[place]
        return Previewer(self.state).score(dealt, self._as_dealt(option.mask)) < option.score

    def _as_dealt(self, mask: i64) -> i64:
        dealt: i64 = 0
        for position in self.card_order:
            dealt |= (mask & 1) << position
            mask >>= 1
        return dealt
