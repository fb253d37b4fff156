"""Rules of thumb for what sample rounds leave out: growth, other allowances, income and danger."""

import math
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.content.jokers_counting import Bootstraps, Bull, FortuneTeller, Supernova
from balatro_engine.content.jokers_rules import Chicot
from balatro_engine.content.spectrals import Immolate, Wraith
from balatro_engine.core.items import NOT_PERISHABLE, Joker
from balatro_engine.core.kinds import TAROT, ConsumableKind
from balatro_engine.core.poker import NO_HAND
from balatro_engine.core.row import Row
from balatro_engine.core.state import State, bumped
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.heuristic.weights import Weights
from balatro_engine.lookahead.frozen.tools.gauge import CONTAINED_IN
from balatro_engine.lookahead.frozen.tools.samples import Samples
from balatro_engine.rules.antes import base_target, blind_target
from balatro_engine.rules.prices import sell_value
from balatro_engine.rules.rounds import RENT

# How much each goal depends on discards and hand size, from High Card up.
_DIGGING: Final = vec[float]([0.2, 0.5, 0.9, 1.3, 1.5, 1.3, 1.4])


def softplus(x: float) -> float:
    return x if x > 30.0 else math.log(1.0 + math.exp(x))


def log_of(chips: float) -> float:
    """Finite, even for a target that is not a number."""
    return math.log(chips) if 1.0 <= chips < 1e300 else 0.0 if chips < 1.0 else 700.0


def log_target(state: State, blind: i64) -> float:
    return log_of(blind_target(state, blind))


def log_usual_boss(state: State, ante: i64) -> float:
    return log_of(2.0 * state.settings.deck.target_scale * base_target(ante, state.settings.stake))


def boss_is_disabled(state: State) -> bool:
    for joker in state.jokers:
        if isinstance(joker.rules, Chicot) and not joker.debuff:
            return True
    return False


def allowances(start: State, samples: Samples, weights: Weights) -> tuple[float, float]:
    """What `start`'s hands, and its discards and hand size, add to a log score from `samples`.

    Take them before measuring, which uses `start` as scratch space.
    """
    more_hands = weights.per_hand * math.log(float(max(1, min(8, start.hands_left))) / float(samples.hands))
    more_cards = weights.per_discard * float(min(10, start.discards_left) - samples.discards)
    more_cards += weights.per_hand_size * float(start.hand_size() - samples.hand_size)
    return more_hands, more_cards


def corrected(log_score: float, allowed: tuple[float, float], goal: i64) -> float:
    return log_score + allowed[0] + allowed[1] * _DIGGING[goal]


def age(state: State, outlook: Outlook) -> None:
    """Makes the build what it will be at the horizon, but for growth that depends on the goal."""
    horizon = outlook.horizon
    changed = False
    for joker in state.jokers:
        rules = joker.rules
        steps = outlook.weights.growth[rules.index] * horizon
        if rules.grows and rules.hand == NO_HAND:
            joker.value += steps * rules.step
            changed = changed or rules.stores == "hand_size"
        elif steps and isinstance(rules, FortuneTeller):
            state.tarots_used += int(steps)
        elif steps and isinstance(rules, (Bull, Bootstraps)):
            state.money = max(state.money, min(state.interest_cap, state.money + int(2.0 * steps)))
        spent = steps < 0.0 and joker.value <= (1.0 if rules.stores_xmult else 0.0)
        if spent or (joker.rounds_left != NOT_PERISHABLE and float(joker.rounds_left) <= horizon):
            joker.debuff = changed = True
    if changed:
        state.row = Row(state.jokers)


def grown_log_score(aged: State, samples: Samples, goal: i64, discards: i64, outlook: Outlook) -> float:
    """With the levels and the growth that playing toward `goal` brings by the horizon."""
    weights, horizon = outlook.weights, outlook.horizon
    levels, plays = aged.levels, aged.plays
    aged.level_up(goal, int(weights.level_rate * horizon + 0.5))
    for joker in aged.jokers:
        joker.value += _goal_growth(joker, goal, outlook)
        if isinstance(joker.rules, Supernova):
            aged.plays = bumped(plays, goal, int(weights.growth[joker.kind.index] * horizon))
    points = samples.glance(aged, goal, discards)
    for joker in aged.jokers:
        joker.value -= _goal_growth(joker, goal, outlook)
    aged.levels, aged.plays = levels, plays
    return points


def _goal_growth(joker: Joker, goal: i64, outlook: Outlook) -> float:
    rules = joker.rules
    if not rules.grows or rules.hand == NO_HAND:
        return 0.0
    steps = outlook.weights.growth[rules.index] * outlook.horizon
    return float(int(steps * rules.step * (1.0 if CONTAINED_IN[goal] >> rules.hand & 1 else 0.25)))


def book_use(trial: State, kind: ConsumableKind) -> None:
    """What a consumable does to the money and the count of Tarots, where its main effect is left to luck."""
    if kind.group == TAROT:
        trial.tarots_used += 1
    elif isinstance(kind, Wraith):
        trial.money = 0
    elif isinstance(kind, Immolate):
        trial.money += kind.amount


def joker_income(joker: Joker, state: State, weights: Weights) -> float:
    """Dollars a round."""
    return max(0.0, weights.income[joker.kind.index] + float(joker.rules.payout(joker, state)))


def joker_assets(state: State, outlook: Outlook) -> float:
    """What the jokers are worth apart from scoring."""
    weights = outlook.weights
    worth = weights.free_slot * float(state.joker_slots - len(state.jokers))
    dollars = 0.0
    for joker in state.jokers:
        rounds = outlook.income_rounds
        if joker.rental:
            dollars -= float(RENT) * (outlook.rounds if joker.eternal else rounds)
        if joker.eternal:
            worth -= weights.eternal
        else:
            dollars += weights.resale * float(sell_value(state, joker))
        if joker.rounds_left != NOT_PERISHABLE:
            rounds = min(rounds, float(joker.rounds_left))
        if joker.rounds_left != 0:
            worth += weights.worth[joker.kind.index]
            dollars += rounds * joker_income(joker, state, weights)
    return worth * outlook.remaining + dollars * outlook.dollar
