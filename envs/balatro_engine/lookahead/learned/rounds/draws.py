"""The draws that a hand offers: which cards to throw, and what the new ones may make."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import MAX_PLAYED, count_bits, first_position
from balatro_engine.core.poker import (
    FIVE_OF_A_KIND,
    FLUSH,
    FOUR_OF_A_KIND,
    FULL_HOUSE,
    STRAIGHT,
    THREE_OF_A_KIND,
    TWO_PAIR,
)
from balatro_engine.lookahead.frozen.tools.routine import open_hands
from balatro_engine.lookahead.learned.rounds.hand import Hand
from balatro_engine.lookahead.learned.rounds.odds import Unseen, straight_draw
from balatro_engine.lookahead.learned.rounds.scoring import SCORE_WORTH, CardWorth

_LEAST_ODDS: Final = 0.01
# These were tuned by play. A missed Straight leaves a worse hand than other misses do.
_STRAIGHT_SHARE: Final = 0.83
_OVERLAP: Final = 0.8  # What one more way to fill a Straight counts for.
_PAIRING: Final = 0.9


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Draw:
    def __init__(self, thrown: i64, kept: CardWorth) -> None:
        self.thrown = thrown
        self.kept = kept
        self.outcomes = vec[float]()  # For each hand type that it may make: the type, its chance, its score.


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Draws:
    """Lists those that may beat `to_beat`. Each keeps the cards that it needs, and `also`."""

    def __init__(self, hand: Hand, unseen: Unseen, to_beat: float, also: i64) -> None:
        self.hand = hand
        self.unseen = unseen
        self.to_beat = to_beat
        self.also = also
        self.allowed = open_hands(hand.state.active_boss, hand.state)
        self.found = vec[Draw]()
        self._add_flushes()
        self._add_straight()
        if hand.sets[0] and count_bits(hand.sets[0]) < MAX_PLAYED:
            self._add_set(hand.sets[0])
        if hand.sets[1] and count_bits(hand.sets[0]) == 2:
            self._add_full_house(hand.sets[0], hand.sets[1])

    def _add_flushes(self) -> None:
        for suit in range(i64(4)):
            keep = self.hand.of_suit[suit]
            missing = self.hand.run_length - count_bits(keep)
            if 0 < missing <= 2:
                draw = self._keeping(keep)
                odds = self.unseen.at_least(missing, self.unseen.of_suit(suit), count_bits(draw.thrown))
                self._may_make(draw, FLUSH, odds, MAX_PLAYED - count_bits(keep))

    def _add_straight(self) -> None:
        ranks, helping, ways = straight_draw(self.hand.ranks, self.hand.bent)
        if not ways:
            return
        draw, unseen = self._keeping(self.hand.one_of_each(ranks)), self.unseen
        outs, draws = unseen.of_ranks(helping), count_bits(draw.thrown)
        if count_bits(ranks) == self.hand.run_length - 1:
            odds = unseen.at_least(1, outs, draws)
        else:
            each = (2 * outs + count_bits(helping)) // (2 * count_bits(helping))
            both = 2.0 * unseen.at_least(1, each, draws) - unseen.at_least(1, 2 * each, draws)
            odds = 1.0 - math.pow(max(0.0, 1.0 - both), 1.0 + _OVERLAP * float(ways - 1))
        self._may_make(draw, STRAIGHT, _STRAIGHT_SHARE * odds, MAX_PLAYED - count_bits(ranks))

    def _add_set(self, members: i64) -> None:
        draw, size = self._keeping(members), count_bits(members)
        outs, draws, others = self._outs(members), count_bits(draw.thrown), len(self.hand.cards) - size
        one = self.unseen.at_least(1, outs, draws)
        if size == 2:
            two, with_pair = self.unseen.at_least(2, outs, draws), self._chance_of_pair(others - 1)
            self._may_make(draw, TWO_PAIR, (1.0 - one) * self._chance_of_pair(others), 2)
            self._may_make(draw, THREE_OF_A_KIND, (one - two) * (1.0 - with_pair), 1)
            self._may_make(draw, FULL_HOUSE, (one - two) * with_pair, 3)
            self._may_make(draw, FOUR_OF_A_KIND, two, 2)
        elif size == 3:
            self._may_make(draw, FULL_HOUSE, (1.0 - one) * self._chance_of_pair(others), 2)
            self._may_make(draw, FOUR_OF_A_KIND, one, 1)
        else:
            self._may_make(draw, FIVE_OF_A_KIND, one, 1)

    def _add_full_house(self, first: i64, second: i64) -> None:
        draw = self._keeping(first | second)
        odds = self.unseen.at_least(1, self._outs(first) + self._outs(second), count_bits(draw.thrown))
        self._may_make(draw, FULL_HOUSE, odds, 1)

    def _outs(self, members: i64) -> i64:
        return self.unseen.of_ranks(self.hand.cards[first_position(members)].rank_bit)

    def _chance_of_pair(self, cards: i64) -> float:
        none, equal = 1.0, _PAIRING * self.hand.scoring.equal_ranks
        for count in range(1, cards):
            none *= max(0.0, 1.0 - equal * float(count))
        return 1.0 - none

    def _keeping(self, keep: i64) -> Draw:
        return Draw(self.hand.thrown(keep | self.also), self.hand.scoring.total(self.hand.cards, keep))

    def _may_make(self, draw: Draw, hand: i64, odds: float, new_cards: i64) -> None:
        if odds < _LEAST_ODDS or not draw.thrown or not self.allowed >> hand & 1:
            return
        scoring, cards = self.hand.scoring, CardWorth()
        cards.add(draw.kept, 1.0)
        cards.add(scoring.mean, float(new_cards))
        score = scoring.types[hand].with_cards(cards) * scoring.correction
        if score * (1.0 + scoring.types[hand].gain / SCORE_WORTH) >= self.to_beat:
            if not len(draw.outcomes):
                draw.outcomes, self.found = vec[float](capacity=12), append(self.found, draw)
            draw.outcomes = append(append(append(draw.outcomes, float(hand)), odds), score)
