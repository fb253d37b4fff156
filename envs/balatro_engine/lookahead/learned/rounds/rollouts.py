"""Plays out a round in the engine, on sampled draws, by the plan's policy."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import Card
from balatro_engine.core.row import Row
from balatro_engine.core.state import SELECTING_HAND, State
from balatro_engine.lookahead.facts.dice import Dice, mix, sample_order
from balatro_engine.lookahead.facts.fair import rising_order
from balatro_engine.lookahead.frozen.tools.ordering import hand_order, in_order
from balatro_engine.lookahead.learned.rounds.odds import unseen_of
from balatro_engine.lookahead.learned.rounds.options import Option
from balatro_engine.lookahead.learned.rounds.plan import Plan
from balatro_engine.rules.hands import discard_hand, play_hand
from balatro_engine.rules.rounds import end_round, target_met

_FINENESS: Final = 1 << 30
_CUT: Final = 5  # Futures take turns at cuts of one shuffle, so that each card is drawn first about as often.
_MOST_MOVES: Final = 30
_SLACK: Final = 0.001  # For a hand to spare. It stands for the losses that are too rare to turn up.
_LEAST_WIN: Final = 0.2  # Prices hold for small changes, and no cost makes a win worse than a loss.


@final
@mypyc_attr(acyclic=True)
class Results:
    def __init__(self) -> None:
        self.values = vec[float]()
        self.total = 0.0
        self.cleared = 0.0
        self.hands_left = 0.0
        self.danger = 0.0  # How far below a sure win the plan's value fell.


@final
@mypyc_attr(acyclic=True)
class Rollouts:
    """For a fair state in a round. Every move is tried on the same futures."""

    def __init__(self, fair: State, plan: Plan, seed: i64) -> None:
        self.fair = fair
        self.plan = plan
        self.seed = seed
        self.unseen = unseen_of(fair.pile, fair.row.bent)
        self.futures = vec[State]()
        self.order = vec[Card]()
        # Gains are measured from a win with nothing to spare. It also sets up the streams that a win needs.
        self.won = fair.clone()
        self.won.chips, self.won.hand = fair.target, vec[Card]()
        self.won.hands_left = self.won.discards_left = 0
        end_round(self.won)
        self.start = plan.prices.of_state(self.won, fair)

    def run(self, first: Option, results: Results, count: i64) -> None:
        """Adds results up to `count`. Each begins with `first`."""
        table, prices = self.plan.table, self.plan.prices
        while len(results.values) < count:
            future = self._future(len(results.values))
            state = future.clone()
            state.streams.seed_hash = future.streams.seed_hash
            results.danger += 1.0 - self._finish(state, first)
            value = table.lost(table.needed(state))
            if target_met(state):
                value = max(_LEAST_WIN, 1.0 + prices.of_state(state, self.fair) - self.start)
                value += _SLACK * (float(state.hands_left) + 0.3 * float(state.discards_left))
                results.cleared += 1.0
                results.hands_left += float(state.hands_left)
            results.values = append(results.values, value)
            results.total += value

    def _finish(self, state: State, option: Option) -> float:
        """Returns the lowest value on the way, or 1."""
        lowest = min(1.0, option.value)
        unseen, pile, counted = self.unseen.copy(), state.pile, state.pile_size
        for card in state.hand:
            if card.face_down:
                unseen.count(card, -1)
        for _ in range(_MOST_MOVES):
            if option.is_play:
                play_hand(state, option.mask, None)
            else:
                discard_hand(state, option.mask)
            if state.phase != SELECTING_HAND:
                break
            while counted > state.pile_size:
                counted -= 1
                unseen.count(pile[counted], -1)
            if self.plan.ordered:
                state.hand = vec[Card]([state.hand[position] for position in hand_order(state)])
            option = self.plan.best(state, unseen)
            lowest = min(lowest, option.value)
        return lowest

    def _future(self, index: i64) -> State:
        if index < len(self.futures):
            return self.futures[index]
        fair, dice = self.fair, Dice(mix(self.seed, index))
        size: i64 = len(fair.pile)
        cut = index % max(1, size // _CUT) * _CUT
        if not cut:
            self.order = sample_order(fair.pile, dice, size)
        pile = vec[Card]([self.order[(place + cut) % size] for place in range(size)])
        future = fair.clone_with(self.won.streams.copy())
        future.streams.seed_hash = float(dice.below(_FINENESS)) / float(_FINENESS)
        future.set_pile(_deal_face_down(future, pile))
        if len(fair.jokers) and fair.jokers[0].face_down:
            keys = vec[i64]([dice.below(_FINENESS) for _ in fair.jokers])
            future.jokers = in_order(future.jokers, rising_order(keys))
            future.row = Row(future.jokers)
        self.futures = append(self.futures, future)
        return future


def _deal_face_down(future: State, pile: vec[Card]) -> vec[Card]:
    """Puts a card of the pile in place of each blank one, and returns the rest."""
    boss = future.active_boss
    for position in range(len(future.hand)):
        blank = future.hand[position]
        if blank.face_down and len(pile):
            place: i64 = 0
            while place < len(pile) - 1 and not boss.could_hide(future, pile[place]):
                place += 1
            card = pile[place]
            pile = vec[Card]([other for other in pile if other is not card])
            future.hand = future.hand[:]
            future.hand[position] = card.flagged(boss.debuffs(future, card), True)
            if future.forced_id == blank.id:
                future.forced_id = card.id
    return pile
