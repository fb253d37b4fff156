"""How good a position is between rounds: the build's strength, the danger ahead, money and income."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.blinds import VerdantLeaf
from balatro_engine.content.jokers_counting import Bootstraps, Bull, FortuneTeller, Supernova
from balatro_engine.content.jokers_rules import Burglar, Chicot
from balatro_engine.core.items import NOT_PERISHABLE, Joker
from balatro_engine.core.kinds import NO_BOSS, BlindKind
from balatro_engine.core.poker import HAND_TYPES, NO_HAND
from balatro_engine.core.row import Row
from balatro_engine.core.state import BOSS, State, bumped
from balatro_engine.lookahead.heuristic.outlook import Outlook
from balatro_engine.lookahead.tools.fair import trial_copy
from balatro_engine.lookahead.tools.gauge import CONTAINED_IN
from balatro_engine.lookahead.tools.ordering import in_order, joker_orders
from balatro_engine.lookahead.tools.samples import GOALS, Samples, sample_signature
from balatro_engine.rules.antes import base_target, blind_target
from balatro_engine.rules.prices import sell_value
from balatro_engine.rules.rounds import RENT, Selection, refill_allowances

# How much each goal depends on discards and hand size, from High Card up.
_DIGGING: Final = vec[float]([0.2, 0.5, 0.9, 1.3, 1.5, 1.3, 1.4])
_GOAL_WINDOW: Final = 0.4
_MOST_GOALS: Final = 3
_KEPT_SAMPLES: Final = 4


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
class SampleShelf:
    """Keeps samples from one decision to the next, since the deck seldom changes."""

    def __init__(self, count: i64, seed: i64, caution: float) -> None:
        self.caution = caution
        self.count = count
        self.seed = seed
        self.kept: list[Samples] = []

    def samples_for(self, state: State, boss: BlindKind) -> Samples:
        start = round_start(state, boss)
        signature = sample_signature(start, boss)
        for samples in self.kept:
            if samples.signature == signature:
                return samples
        samples = Samples(start, boss, self.count, self.seed, signature, self.caution)
        self.kept = [samples, *self.kept[: _KEPT_SAMPLES - 1]]
        return samples


def round_start(state: State, boss: BlindKind) -> State:
    """A trial copy with the hands, discards and hand size that a round against `boss` would begin with."""
    start = trial_copy(state)
    start.round_hand_size = 0
    refill_allowances(start)
    boss.begin(start)
    for slot in start.row.acting:
        joker = start.jokers[slot]
        if isinstance(joker.rules, Burglar):
            joker.rules.selected(joker, start, Selection())
    return start


def _softplus(x: float) -> float:
    return x if x > 30.0 else math.log(1.0 + math.exp(x))


def _log_target(state: State, blind: i64) -> float:
    target = blind_target(state, blind)
    return math.log(target) if target < 1e300 else 700.0


@final
@mypyc_attr(acyclic=True)
class Appraiser:
    """Appraises variants of one fair state, whose own standing is `base`."""

    def __init__(self, fair: State, outlook: Outlook, shelf: SampleShelf) -> None:
        self.fair = fair
        self.outlook = outlook
        self.usual = shelf.samples_for(fair, NO_BOSS)
        boss = _boss_on_deck(fair)
        # Selling a joker lifts Verdant Leaf, so its prior stands for it.
        self.next = (
            self.usual if boss is NO_BOSS or isinstance(boss, VerdantLeaf) else shelf.samples_for(fair, boss)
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
        standing.assets = self._assets(state)
        strength = (weights.now * standing.now + weights.later * standing.later) * outlook.future
        # Strength that even the final boss will not call for is worth a third as much.
        spare = standing.later + weights.growth_ahead * (outlook.rounds - outlook.horizon) - self.enough
        strength -= 0.67 * (weights.now + weights.later) * outlook.future * 0.5 * _softplus(2.0 * spare)
        standing.total = strength + 0.01 * standing.now - standing.risk + standing.wealth + standing.assets
        return standing

    def _arranged(self, state: State) -> State:
        arranged = trial_copy(state)
        jokers = arranged.jokers
        orders = joker_orders(jokers)
        best, best_score = orders[0], -1.0
        if len(orders) > 1:
            goal = self.base.goal if not self.narrowing else GOALS[1]
            for order in orders:
                arranged.jokers = in_order(jokers, order)
                arranged.row = Row(arranged.jokers)
                points = self.usual.log_score(arranged, goal, self.usual.discards)
                if points > best_score:
                    best, best_score = order, points
        arranged.jokers = in_order(jokers, best)
        arranged.row = Row(arranged.jokers)
        return arranged

    def _aged(self, state: State) -> State:
        """The build as it will stand after the horizon, but for growth that depends on the goal."""
        horizon = self.outlook.horizon
        aged = trial_copy(state)
        changed = False
        for joker in aged.jokers:
            rules = joker.rules
            steps = self.outlook.weights.growth[rules.index] * horizon
            if rules.grows and rules.hand == NO_HAND:
                joker.value += steps * rules.step
                changed = changed or rules.stores == "hand_size"
            elif isinstance(rules, FortuneTeller):
                aged.tarots_used += int(steps)
            elif isinstance(rules, (Bull, Bootstraps)):
                aged.money = max(aged.money, min(aged.interest_cap, aged.money + int(2.0 * steps)))
            spent = steps < 0.0 and joker.value <= (1.0 if rules.stores_xmult else 0.0)
            if spent or (joker.rounds_left != NOT_PERISHABLE and float(joker.rounds_left) <= horizon):
                joker.debuff = changed = True
        if changed:
            aged.row = Row(aged.jokers)
        return round_start(aged, NO_BOSS)

    def _strength(self, start: State, samples: Samples, goals: i64, horizon: float) -> float:
        """A soft maximum over the goals of the log score, `horizon` rounds from now."""
        weights = self.outlook.weights
        discards = start.discards_left
        more_hands = weights.per_hand * math.log(
            float(max(1, min(8, start.hands_left))) / float(samples.hands)
        )
        more_cards = weights.per_discard * float(min(10, discards) - samples.discards)
        more_cards += weights.per_hand_size * float(start.hand_size() - samples.hand_size)
        best = -1e9
        for goal in GOALS:
            self.scores[goal] = -1e9
            if goals >> goal & 1:
                if horizon > 0.0:
                    points = (
                        self._score_later(start, goal, discards) + weights.goal[goal] * self.outlook.remaining
                    )
                else:
                    points = samples.log_score(start, goal, discards)
                self.scores[goal] = points + more_hands + more_cards * _DIGGING[goal]
                best = max(best, self.scores[goal])
        total = 0.0
        for goal in GOALS:
            total += math.exp(max(-50.0, (self.scores[goal] - best) / weights.blend))
        return best + (weights.blend * math.log(total) if horizon > 0.0 else 0.0)

    def _score_later(self, start: State, goal: i64, discards: i64) -> float:
        weights, horizon = self.outlook.weights, self.outlook.horizon
        levels, plays = start.levels, start.plays
        start.level_up(goal, int(weights.level_rate * horizon + 0.5))
        for joker in start.jokers:
            joker.value += self._goal_growth(joker, goal)
            if isinstance(joker.rules, Supernova):
                start.plays = bumped(plays, goal, int(weights.growth[joker.kind.index] * horizon))
        points = self.usual.log_score(start, goal, discards)
        for joker in start.jokers:
            joker.value -= self._goal_growth(joker, goal)
        start.levels, start.plays = levels, plays
        return points

    def _goal_growth(self, joker: Joker, goal: i64) -> float:
        rules = joker.rules
        if not rules.grows or rules.hand == NO_HAND:
            return 0.0
        steps = self.outlook.weights.growth[rules.index] * self.outlook.horizon
        return float(int(steps * rules.step * (1.0 if CONTAINED_IN[goal] >> rules.hand & 1 else 0.25)))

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
        boss_extra = 0.0 if _boss_is_disabled(state) else weights.worth[state.boss.index]
        short = _log_target(state, state.blind) + weights.risk_margin - standing.now
        standing.urgency = (weights.now + weights.later) * self.outlook.future
        self._add_danger(standing, short + boss_extra if state.blind == BOSS else short)
        if state.blind != BOSS:
            short = (
                _log_target(state, BOSS)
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
        standing.risk += weights.risk * _softplus(x)
        standing.urgency += weights.risk / weights.risk_width / (1.0 + math.exp(-x))

    def risk_against_plain_boss(self) -> float:
        """The risk if the boss on deck were redrawn as an average one."""
        fair, weights = self.fair, self.outlook.weights
        now = self._strength(round_start(self._arranged(fair), NO_BOSS), self.usual, self.goals_later, 0.0)
        short = _log_target(fair, BOSS) + math.log(2.0 / fair.boss.size) + 2.0 * weights.boss_margin - now
        standing = Standing()
        self._add_danger(standing, short)
        return standing.risk

    def _assets(self, state: State) -> float:
        """What the jokers are worth apart from scoring."""
        outlook, weights = self.outlook, self.outlook.weights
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
                dollars += rounds * max(
                    0.0, weights.income[joker.kind.index] + float(joker.rules.payout(joker, state))
                )
        return worth * outlook.remaining + dollars * outlook.dollar


def _boss_is_disabled(state: State) -> bool:
    for joker in state.jokers:
        if isinstance(joker.rules, Chicot) and not joker.debuff:
            return True
    return False


def _boss_on_deck(state: State) -> BlindKind:
    return state.boss if state.blind == BOSS and not _boss_is_disabled(state) else NO_BOSS
