"""A round's plan: the policy that takes the option which its table values most."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import MAX_HAND, Card
from balatro_engine.core.poker import NO_HAND
from balatro_engine.core.state import NO_CARD, State
from balatro_engine.lookahead.facts.dice import Dice, sample_order
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.frozen.tools.ordering import hand_order, is_unchanged, order_jokers
from balatro_engine.lookahead.frozen.tools.routine import under_boss
from balatro_engine.lookahead.learned.rounds.odds import Unseen, unseen_of
from balatro_engine.lookahead.learned.rounds.options import Option, Reader
from balatro_engine.lookahead.learned.rounds.prices import Prices
from balatro_engine.lookahead.learned.rounds.scoring import Scoring
from balatro_engine.lookahead.learned.rounds.table import SampleHand, Table

_MOST_SAMPLES: Final = 24
_MOST_BINS: Final = 10
_DOUBT_OF_A_SAMPLE: Final = 0.2  # Each stands for many hands that are much like it.
_SAFE: Final = 0.96  # Below this value it thinks of giving up precious cards.


@final
@mypyc_attr(acyclic=True)
class Plan:
    """For a fair state in a round, and for those that follow from it."""

    def __init__(self, fair: State, prices: Prices, effort: i64, seed: i64) -> None:
        state = trial_copy(fair)
        state.hand = state.deck
        self.ordered = not is_unchanged(hand_order(state))  # Whether the order of some cards matters.
        state.hand = fair.hand
        order_jokers(state)
        state.round_hands, state.first_hand, state.forced_id = 0, NO_HAND, NO_CARD
        deck = under_boss(state.deck, state.active_boss, state)
        whole = unseen_of(deck, state.row.bent)
        self.prices = prices
        self.scoring = Scoring(state, deck, whole, prices)
        self.reader = Reader(self.scoring, whole)
        self.table = Table(fair, self.scoring, min(_MOST_BINS, 6 + effort))
        self._deal_samples(deck, whole, min(_MOST_SAMPLES, 6 + 2 * effort) if len(deck) else 0, Dice(seed))

    def value_of(self, fair: State) -> float:
        """It leaves the position's options in the reader."""
        return self.best(fair, unseen_of(fair.pile, fair.row.bent)).value

    def best(self, state: State, unseen: Unseen) -> Option:
        reader = self.reader
        reader.read(state, unseen)
        best = self.table.best_of(reader.options, state)
        if reader.hand.precious and best.value < _SAFE:
            reader.add_without_care()
            return self.table.best_of(reader.options, state)
        return best

    def _deal_samples(self, deck: vec[Card], whole: Unseen, count: i64, dice: Dice) -> None:
        """Whole shuffles are dealt out, so that each card is seen about as often."""
        scoring, table, reader, state = self.scoring, self.table, self.reader, self.scoring.state
        size = max(1, min(len(deck), min(MAX_HAND, state.hand_size())))
        state.hands_left, state.hands_used, state.discards_used = max(2, state.hands_left), 1, 1
        table.sample_context = scoring.context(state.hands_left, state.discards_left)
        order, errors = vec[Card](), 0.0
        for number in range(count):
            if len(order) < size:
                order = sample_order(deck, dice, len(deck))
            state.hand, order = order[:size], order[size:]
            state.hand = vec[Card]([state.hand[position] for position in hand_order(state)])
            unseen = whole.copy()
            for card in state.hand:
                unseen.count(card, -1)
            reader.read(state, unseen)
            best = reader.best
            estimate = scoring.types[best.hand].with_cards(scoring.total(state.hand, best.scoring))
            errors += math.log((1.0 + best.score) / (1.0 + table.sample_context * estimate))
            scoring.correction = math.exp(errors / float(number + 1))
            promise = best.score
            for option in reader.options:
                promise = max(promise, _promise(option))
            table.typical += promise * max(1.0, scoring.repeated) / float(count)
            self._keep_sample()

    def _keep_sample(self) -> None:
        reader, usual = self.reader, self.reader.options
        reader.options = vec[Option]([option for option in usual if option.is_play])
        if reader.state.discards_left:
            reader.add_draws(True, 0)
        for option in reader.options:
            option.doubt = max(option.doubt, _DOUBT_OF_A_SAMPLE)
            option.kept_doubt = max(option.kept_doubt, _DOUBT_OF_A_SAMPLE)
        for option in usual:
            option.kept_doubt = max(option.kept_doubt, _DOUBT_OF_A_SAMPLE)
        sample = SampleHand(usual, reader.options)
        if not self.table.tracked:
            sample = SampleHand(_leading(usual), _leading(reader.options))
        self.table.samples = append(self.table.samples, sample)


def _leading(options: vec[Option]) -> vec[Option]:
    """Without those that are unlikely to be best anywhere, to save time."""
    kept = vec[Option]()
    for option in options:
        better: i64 = 0
        for other in options:
            if other.is_play != option.is_play or (len(other.outcomes) > 0) != (len(option.outcomes) > 0):
                continue
            if len(option.outcomes):
                better += i64(_promise(other) > _promise(option))
            elif _outdoes(other, option):
                better += 2
        if better < 2:
            kept = append(kept, option)
    return kept


def _outdoes(one: Option, other: Option) -> bool:
    in_two_plays = one.score + one.kept_score > 1.02 * (other.score + other.kept_score)
    return one.score > other.score and one.gain >= other.gain and (in_two_plays or other.gain <= 0.0)


def _promise(option: Option) -> float:
    """Roughly the score of the play that follows it."""
    outcomes, fallback = option.outcomes, 0.5 * option.kept_score
    total = fallback
    for at in range(0, len(outcomes), 3):
        total += outcomes[at + 1] * (outcomes[at + 2] - fallback)
    return total
