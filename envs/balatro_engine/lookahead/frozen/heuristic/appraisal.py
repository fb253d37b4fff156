"""How good a position is between rounds: the build's strength, the danger ahead, money and income."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.blinds import VerdantLeaf
from balatro_engine.core.kinds import NO_BOSS, BlindKind
from balatro_engine.core.poker import HAND_TYPES, NO_HAND
from balatro_engine.core.state import BOSS, State
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.frozen.heuristic.estimates import (
    age,
    allowances,
    boss_is_disabled,
    corrected,
    grown_log_score,
    joker_assets,
    log_target,
    softplus,
)
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.tools.ordering import arrange
from balatro_engine.lookahead.frozen.tools.samples import (
    GOALS,
    SampleCache,
    Samples,
    begin_round,
    round_start,
)
from balatro_engine.rules.antes import base_target

_GOAL_WINDOW: Final = 0.4
_MOST_GOALS: Final = 3


@final
@mypyc_attr(acyclic=True)
class Standing:
    """`now` and `later` are log scores of a round; the rest is in nats."""

    def __init__(self) -> None:
        self.now = 0.0
        self.later = 0.0
        self.goal: i64 = 0
        self.risk = 0.0
        self.urgency = 0.0  # What a nat of log score is worth here, danger included.
        self.wealth = 0.0
        self.assets = 0.0
        self.total = 0.0


@final
@mypyc_attr(acyclic=True)
class Appraiser:
    """Appraises variants of one fair state, whose own standing is `base`."""

    def __init__(self, fair: State, outlook: Outlook, cache: SampleCache) -> None:
        self.fair = fair
        self.outlook = outlook
        self.usual = cache.samples_for(fair, NO_BOSS)
        boss = _boss_on_deck(fair)
        # Selling a joker lifts Verdant Leaf, so its prior stands for it.
        self.next = (
            self.usual if boss is NO_BOSS or isinstance(boss, VerdantLeaf) else cache.samples_for(fair, boss)
        )
        self.scores = vec[float]([0.0] * HAND_TYPES)
        self.goals_now: i64 = (1 << len(GOALS)) - 1
        self.goals_later = self.goals_now
        self.narrowing = True
        settings = fair.settings
        final = 2.0 * settings.deck.target_scale * base_target(settings.ante_end, settings.stake)
        self.enough = (
            math.log(final) + outlook.weights.enough if final < 1e300 and not settings.endless else 1e3
        )
        self.base = Standing()

    def start(self) -> None:
        """Appraises the state itself, and settles which goals are worth trying for its variants."""
        self.base = self.appraise(self.fair)
        self.narrowing = False

    def appraise(self, state: State, goal: i64 = NO_HAND) -> Standing:
        """`goal` is one more hand type to try, because the change favours it."""
        outlook, weights = self.outlook, self.outlook.weights
        extra: i64 = 1 << goal if 0 <= goal < len(GOALS) else 0
        standing = Standing()
        arranged = self._arranged(state)
        standing.now = self._strength(
            round_start(arranged, self.next.boss), self.next, self.goals_now | extra, 0.0
        )
        if self.narrowing:
            self.goals_now = self._leading_goals()
        standing.later = self._strength(
            self._aged(arranged), self.usual, self.goals_later | extra, outlook.horizon
        )
        for hand in GOALS:
            if self.scores[hand] > self.scores[standing.goal]:
                standing.goal = hand
        if self.narrowing:
            self.goals_later = self._leading_goals()
        self._weigh_danger(state, standing)
        standing.wealth = outlook.wealth(state, state.money)
        standing.assets = joker_assets(state, outlook)
        strength = (weights.now * standing.now + weights.later * standing.later) * outlook.future
        # Strength that even the final boss will not call for is worth a third as much.
        spare = standing.later + weights.growth_ahead * (outlook.rounds - outlook.horizon) - self.enough
        strength -= 0.67 * (weights.now + weights.later) * outlook.future * 0.5 * softplus(2.0 * spare)
        standing.total = strength + 0.01 * standing.now - standing.risk + standing.wealth + standing.assets
        return standing

    def _arranged(self, state: State) -> State:
        arranged = trial_copy(state)
        arrange(arranged, self.usual, self.base.goal if not self.narrowing else GOALS[1])
        return arranged

    def _aged(self, state: State) -> State:
        aged = trial_copy(state)
        age(aged, self.outlook)
        begin_round(aged, NO_BOSS)
        return aged

    def _strength(self, start: State, samples: Samples, goals: i64, horizon: float) -> float:
        """A soft maximum over the goals of the log score, `horizon` rounds from now."""
        weights = self.outlook.weights
        discards, allowed = start.discards_left, allowances(start, samples, weights)
        best = -1e9
        for goal in GOALS:
            self.scores[goal] = -1e9
            if goals >> goal & 1:
                if horizon > 0.0:
                    points = (
                        grown_log_score(start, self.usual, goal, discards, self.outlook)
                        + weights.goal[goal] * self.outlook.remaining
                    )
                else:
                    points = samples.log_score(start, goal, discards)
                self.scores[goal] = corrected(points, allowed, goal)
                best = max(best, self.scores[goal])
        total = 0.0
        for goal in GOALS:
            total += math.exp(max(-50.0, (self.scores[goal] - best) / weights.blend))
        return best + (weights.blend * math.log(total) if horizon > 0.0 else 0.0)

    def _leading_goals(self) -> i64:
        best = -1e9
        for goal in GOALS:
            best = max(best, self.scores[goal])
        goals: i64 = 0
        for goal in GOALS:
            ahead: i64 = 0
            for other in GOALS:
                if self.scores[other] > self.scores[goal]:
                    ahead += 1
            if ahead < min(_MOST_GOALS, self.usual.count) and self.scores[goal] >= best - _GOAL_WINDOW:
                goals |= 1 << goal
        return goals

    def _weigh_danger(self, state: State, standing: Standing) -> None:
        """`risk` is a price on minus the log of the chance to survive the next blind, and the boss."""
        weights = self.outlook.weights
        boss_extra = 0.0 if boss_is_disabled(state) else weights.worth[state.boss.index]
        short = log_target(state, state.blind) + weights.risk_margin - standing.now
        standing.urgency = (weights.now + weights.later) * self.outlook.future
        self._add_danger(standing, short + boss_extra if state.blind == BOSS else short)
        if state.blind != BOSS:
            short = (
                log_target(state, BOSS)
                - math.log(min(2.0, state.boss.size) / 2.0)
                + boss_extra
                - standing.now
            )
            self._add_danger(
                standing, short + weights.boss_margin - weights.shop_gain * float(BOSS - state.blind)
            )

    def _add_danger(self, standing: Standing, short: float) -> None:
        weights = self.outlook.weights
        x = max(-30.0, short / weights.risk_width)
        standing.risk += weights.risk * softplus(x)
        standing.urgency += weights.risk / weights.risk_width / (1.0 + math.exp(-x))

    def risk_against_plain_boss(self) -> float:
        """The risk if the boss on deck were redrawn as an average one."""
        fair, weights = self.fair, self.outlook.weights
        now = self._strength(round_start(self._arranged(fair), NO_BOSS), self.usual, self.goals_later, 0.0)
        short = log_target(fair, BOSS) + math.log(2.0 / fair.boss.size) + 2.0 * weights.boss_margin - now
        standing = Standing()
        self._add_danger(standing, short)
        return standing.risk


def _boss_on_deck(state: State) -> BlindKind:
    return state.boss if state.blind == BOSS and not boss_is_disabled(state) else NO_BOSS
