"""What a build will score: against the next blind, against the boss, and some rounds on."""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.blinds import (
    Arm,
    DebuffsSuit,
    Eye,
    Flint,
    Manacle,
    Mouth,
    Needle,
    Pillar,
    Plant,
    Psychic,
    Water,
)
from balatro_engine.core.kinds import NO_BOSS, BlindKind
from balatro_engine.core.poker import NO_HAND, PAIR
from balatro_engine.core.state import BOSS, State
from balatro_engine.lookahead.frozen.heuristic.estimates import (
    age,
    allowances,
    boss_is_disabled,
    corrected,
    grown_log_score,
    log_of,
)
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.tools.ordering import arrange
from balatro_engine.lookahead.frozen.tools.samples import (
    GOALS,
    SampleCache,
    Samples,
    begin_round,
    build_signature,
    round_start,
)
from balatro_engine.rules.antes import blind_target

_EVERY_GOAL: Final = (1 << 7) - 1
_RIVAL_WINDOW: Final = 0.35  # A goal further than this behind the best is not tried for variants.
_RAREST_LIVE_GOAL: Final = 6  # It is played in one hand of this many.
_NONE: Final = -1e9


@final
@mypyc_attr(acyclic=True)
class Forecast:
    """Scores are logs, of a whole round unless they say otherwise."""

    def __init__(self) -> None:
        self.goal: i64 = PAIR  # The hand type to build on.
        self.rival: i64 = NO_HAND  # The next best, if it is near.
        self.now = _NONE  # Toward whichever goal scores most, with no boss.
        self.spread = 0.0
        self.first_hand = 0.0
        self.chips = 0.0  # Of a hand.
        self.against_boss = 0.0
        self.boss_target = 0.0
        self.later = 0.0


def _shows_in_samples(boss: BlindKind) -> bool:
    return isinstance(
        boss, (DebuffsSuit, Plant, Pillar, Arm, Psychic, Eye, Mouth, Flint, Water, Needle, Manacle)
    )


@final
@mypyc_attr(acyclic=True)
class Forecaster:
    """For one fair state, whose own forecast is `base`, and for variants of it, on the same sample rounds."""

    def __init__(self, fair: State, outlook: Outlook, cache: SampleCache) -> None:
        self.cache = cache
        start = round_start(fair, NO_BOSS)
        self.usual = cache.samples_from(start, NO_BOSS)
        self.boss = cache.samples_for(fair, fair.boss) if _shows_in_samples(fair.boss) else self.usual
        self.base = self._forecast(start, outlook, _live_goals(fair), None)

    def variant(self, state: State, outlook: Outlook, favoured: i64) -> Forecast:
        """It tries the leading goals of the base, and `favoured`, the hand type that the change is for."""
        base, start = self.base, round_start(state, NO_BOSS)
        if not self.usual.resemble(start):
            return Forecaster(state, outlook, self.cache).base
        goals = (1 << base.goal | _bit(base.rival) | _bit(favoured)) & _EVERY_GOAL
        return self._forecast(start, outlook, goals, base)

    def _forecast(self, start: State, outlook: Outlook, goals: i64, base: Forecast | None) -> Forecast:
        forecast, usual, weights = Forecast(), self.usual, outlook.weights
        arrange(start, usual, PAIR if base is None else base.goal)
        begin_round(start, NO_BOSS)
        discards, allowed = start.discards_left, allowances(start, usual, weights)
        signature = build_signature(start)
        best = second = _NONE
        unglanced = 0.0  # What the other sample rounds add to a glance at the goal.
        for goal in GOALS:
            if not goals >> goal & 1:
                continue
            measured = usual.measure_signed(start, signature, goal, discards)
            points = corrected(measured.mean, allowed, goal)
            if points > forecast.now:
                forecast.now, forecast.spread = points, measured.spread
                forecast.first_hand, forecast.chips = measured.first_hand, measured.chips
            merit = points - weights.caution * measured.spread + weights.goal[goal] * outlook.remaining
            if merit > best:
                forecast.rival, second = forecast.goal, best
                forecast.goal, best = goal, merit
                unglanced = measured.mean - weights.caution * measured.spread - measured.glance
            elif merit > second:
                forecast.rival, second = goal, merit
        if second < best - _RIVAL_WINDOW:
            forecast.rival = NO_HAND
        forecast.first_hand, forecast.chips = log_of(forecast.first_hand), log_of(forecast.chips)
        self._face_boss(forecast, start, outlook, base)
        age(start, outlook)
        begin_round(start, NO_BOSS)
        allowed = allowances(start, usual, weights)
        grown = grown_log_score(start, usual, forecast.goal, start.discards_left, outlook)
        forecast.later = corrected(grown + unglanced, allowed, forecast.goal)
        return forecast

    def _face_boss(self, forecast: Forecast, start: State, outlook: Outlook, base: Forecast | None) -> None:
        target = blind_target(start, BOSS)
        forecast.against_boss = forecast.now
        if boss_is_disabled(start):
            target /= max(1.0, start.boss.size / 2.0)
        elif self.boss is not self.usual:
            if base is not None and start.blind != BOSS:  # Still far off, it costs a variant about the same.
                forecast.against_boss += base.against_boss - base.now
            else:
                forecast.against_boss = max(
                    _against(self.boss, start, forecast.goal, outlook),
                    _against(self.boss, start, forecast.rival, outlook),
                )
        forecast.boss_target = log_of(target)


def _live_goals(state: State) -> i64:
    """The hand types that the build levels, plays or has a joker for. It has left the others behind."""
    goals: i64 = 1 << PAIR
    for goal in GOALS:
        if state.levels[goal] > 1 or _RAREST_LIVE_GOAL * (state.plays[goal] + 1) >= state.hands_played:
            goals |= 1 << goal
    for joker in state.jokers:
        goals |= _bit(joker.rules.hand)
    return goals & _EVERY_GOAL


def _against(samples: Samples, start: State, goal: i64, outlook: Outlook) -> float:
    if goal == NO_HAND:
        return _NONE
    begin_round(start, samples.boss)
    allowed = allowances(start, samples, outlook.weights)
    return corrected(samples.measure(start, goal, start.discards_left).mean, allowed, goal)


def _bit(hand: i64) -> i64:
    return 0 if hand == NO_HAND else 1 << hand
