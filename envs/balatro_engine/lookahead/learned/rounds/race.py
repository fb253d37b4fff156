"""Races a turn's options by rollouts on the same futures, until one is clearly best."""

import math
from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from balatro_engine.lookahead.learned.rounds.options import Option
from balatro_engine.lookahead.learned.rounds.rollouts import Results, Rollouts

_FIRST_ROLLOUTS: Final = 4
_ROLLOUTS_AN_EFFORT: Final = 8
_PLAN_ERROR: Final = 0.03
_MOST_PLAN_WEIGHT: Final = 8.0  # In rollouts. Where they disagree most, the plan is also furthest off.
_ERRORS: Final = 1.3  # Standard errors behind, to be dropped.
_NEGLIGIBLE: Final = 0.0015
# Where there is danger, a loss may be yet to turn up.
_UNSEEN_LOSS: Final = 0.25
_SPREAD_OF_DANGER: Final = 0.1


@final
@mypyc_attr(acyclic=True)
class Contender:
    def __init__(self, option: Option, prior: float) -> None:
        self.option = option
        self.prior = prior
        self.value = prior
        self.behind = 0.0  # How far behind the leader it was, when they were last compared.
        self.results = Results()


def by_value(contender: Contender) -> float:
    return -contender.value


def rank(contenders: list[Contender]) -> None:
    """Puts the leader first, and notes how far each is behind it."""
    contenders.sort(key=by_value)
    for contender in contenders:
        contender.behind = contenders[0].value - contender.value


def spread_of(contender: Contender, rollouts: Rollouts) -> float:
    """Roughly the standard deviation of its results, which tells how much a better move could gain."""
    results, count = contender.results, float(_FIRST_ROLLOUTS)
    rollouts.run(contender.option, results, _FIRST_ROLLOUTS)
    squares = sum([(value - results.total / count) ** 2 for value in results.values])
    return math.sqrt((squares + _SPREAD_OF_DANGER * results.danger) / count)


def race(racing: list[Contender], rollouts: Rollouts, effort: i64) -> Contender:
    """Noisy results give way to the priors. The more rollouts each gets, the fewer stay in."""
    most = _ROLLOUTS_AN_EFFORT * effort
    count: i64 = _FIRST_ROLLOUTS
    while len(racing) > 1:
        for contender in racing:
            rollouts.run(contender.option, contender.results, count)
        variance = sum([_variance(rival, racing[0]) for rival in racing[1:]]) / float(len(racing) - 1)
        weight = 1.0 / (_PLAN_ERROR * _PLAN_ERROR / variance + 1.0 / _MOST_PLAN_WEIGHT)
        evidence = float(count) + weight
        for contender in racing:
            contender.value = (contender.results.total + weight * contender.prior) / evidence
        rank(racing)
        if count >= most:
            break
        rivals = [rival for rival in racing[1:] if _may_lead(rival, racing[0], evidence)]
        racing = [racing[0], *rivals[: 2 * most // count - 1]]
        count = min(most, 2 * count)
    return racing[0]


def _may_lead(rival: Contender, leader: Contender, evidence: float) -> bool:
    return rival.behind + _NEGLIGIBLE < _ERRORS * math.sqrt(_variance(rival, leader) / evidence)


def _variance(one: Contender, other: Contender) -> float:
    """Of their difference in one rollout."""
    ours, theirs = one.results.values, other.results.values
    count = float(len(ours))
    total = squares = 0.0
    for index in range(len(ours)):
        difference = ours[index] - theirs[index]
        total += difference
        squares += difference * difference
    danger = (one.results.danger + other.results.danger) / count
    unseen = _UNSEEN_LOSS * min(1.0, 0.002 + 10.0 * max(0.0, danger))
    return (max(0.0, squares - total * total / count) + unseen) / count
