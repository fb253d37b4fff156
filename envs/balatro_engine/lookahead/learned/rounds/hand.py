"""Sorts a hand into its ranks, its suits and its junk. Sets of cards are position masks."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.blinds import Serpent
from balatro_engine.core.cards import ACE, KING, MAX_HAND, MAX_PLAYED, Card, count_bits, first_position, smear
from balatro_engine.core.poker import (
    FLUSH,
    FOUR_FINGERS,
    FULL_HOUSE,
    HIGH_CARD,
    PAIR,
    SHORTCUT,
    SMEARED,
    TWO_PAIR,
    straight_ranks,
)
from balatro_engine.core.state import NO_CARD, State
from balatro_engine.lookahead.learned.rounds.scoring import HUGE, Scoring
from balatro_engine.rules.legality import forced_mask

_MOST_SETS: Final = 3
# What it is worth to keep a card for its rank, or for each card of its suit, in a build that wants those.
_FOR_RANK: Final = 0.28
_FOR_SUIT: Final = 0.09


@final
@mypyc_attr(acyclic=True)
class Hand:
    """All but `read` are about the latest hand that was read."""

    def __init__(self, scoring: Scoring) -> None:
        self.scoring = scoring
        self.state = scoring.state
        self.cards = scoring.state.hand
        self.bent = scoring.state.row.bent
        self.run_length: i64 = 4 if self.bent & FOUR_FINGERS else 5
        # The harder hand types count for less, since they are made less often.
        sets = max(scoring.typical(PAIR), scoring.typical(TWO_PAIR), 0.5 * scoring.typical(FULL_HOUSE))
        flushes = 0.6 * scoring.typical(FLUSH)
        best = max(1.0, sets, flushes, scoring.typical(HIGH_CARD))
        self.for_rank = _FOR_RANK * sets / best
        self.for_suit = _FOR_SUIT * math.pow(flushes / best, 2.0)
        self.everything: i64 = 0
        self.precious: i64 = 0
        self.paying: i64 = 0  # If discarded.
        self.forced: i64 = 0
        self.carry = 0.0
        self.ranks: i64 = 0
        self.of_rank = vec[i64]([0] * (ACE + 1))
        self.of_suit = vec[i64]([0] * 4)
        self.sets = vec[i64]([0] * _MOST_SETS)  # Of equal ranks: the largest first, and then the best.
        self.junk_order = vec[i64]([0] * MAX_HAND)
        self._keys = vec[float]([0.0] * MAX_HAND)

    def read(self, state: State) -> None:
        self.state, self.cards = state, state.hand
        self.forced = 0 if state.forced_id == NO_CARD else forced_mask(state)
        self.ranks = self.precious = self.paying = 0
        self.carry = 0.0
        of_rank, of_suit = self.of_rank, self.of_suit
        of_suit[0] = of_suit[1] = of_suit[2] = of_suit[3] = 0
        twice: i64 = 0
        position: i64 = 0
        for card in self.cards:
            if card.rank_bit and not card.face_down:
                seen = self.ranks & card.rank_bit
                if not seen:
                    of_rank[card.rank] = 0
                of_rank[card.rank] |= 1 << position
                twice, self.ranks = twice | seen, self.ranks | card.rank_bit
                suits = smear(card.suits) & 0x11 if self.bent & SMEARED else card.suits
                while suits:
                    of_suit[first_position(suits) >> 2] |= 1 << position
                    suits &= suits - 1
            worth = self.scoring.of(card)
            self.precious |= i64(worth.precious) << position
            self.paying |= i64(worth.discard_pay > 1e-9) << position
            self.carry += worth.carry
            self._keys[position] = worth.to_keep
            position += 1
        self.everything = (1 << position) - 1
        self._find_sets(twice)
        self._order_junk(twice)

    def _find_sets(self, twice: i64) -> None:
        for place in range(i64(_MOST_SETS)):
            best = rest = twice
            best_merit = -HUGE
            while rest and twice & (twice - 1):
                members = self.of_rank[first_position(rest)]
                merit = 100.0 * float(count_bits(members)) + self._merit(members)
                if merit > best_merit:
                    best, best_merit = rest & -rest, merit
                rest &= rest - 1
            self.sets[place] = self.of_rank[first_position(best)] if best else 0
            twice &= ~best

    def _merit(self, mask: i64) -> float:
        total = 0.0
        while mask:
            total += self.scoring.of(self.cards[first_position(mask)]).to_score
            mask &= mask - 1
        return total

    def _order_junk(self, twice: i64) -> None:
        keys, order = self._keys, self.junk_order
        position: i64 = 0
        for card in self.cards:
            key = keys[position]
            if self.forced >> position & 1:
                key = -HUGE
            elif not card.face_down:
                suit = card.suit & 1 if self.bent & SMEARED else card.suit
                key += self.for_rank if twice & card.rank_bit else 0.0
                key += self.for_suit * float(count_bits(self.of_suit[suit]))
            keys[position] = key
            place = position
            while place > 0 and keys[order[place - 1]] > key:
                order[place] = order[place - 1]
                place -= 1
            order[place] = position
            position += 1

    def made_hands(self) -> vec[i64]:
        """The best cards for each hand type that it holds, and each pair."""
        first, second = self.sets[0], self.sets[1]
        made = append(vec[i64](capacity=8), self.best(self.everything, 1))
        for members in self.sets:
            if members:
                made = append(made, self.best(members, 2))
        if count_bits(first) > 2:
            made = append(made, self.best(first, MAX_PLAYED))
        if second:
            made = append(made, self.best(first, 2) | self.best(second, 2))
            if count_bits(first) > 2:
                made = append(made, self.best(first, 3) | self.best(second, 2))
        for suited in self.of_suit:
            if count_bits(suited) >= self.run_length:
                made = append(made, self.best(suited, MAX_PLAYED))
        run = straight_ranks(self.ranks, self.run_length, self.bent & SHORTCUT != 0)
        if run:
            ace_is_low = run & 2 != 0 and not run >> KING & 1
            made = append(made, self.one_of_each(run & ~(1 << ACE) if ace_is_low else run))
        return made

    def best(self, mask: i64, count: i64) -> i64:
        """The `count` cards of `mask` that are best to score."""
        if count_bits(mask) <= count:
            return mask
        chosen: i64 = 0
        for _ in range(count):
            top, pick, rest = -HUGE, mask & -mask, mask
            while rest:
                merit = self.scoring.of(self.cards[first_position(rest)]).to_score
                if merit > top:
                    top, pick = merit, rest & -rest
                rest &= rest - 1
            chosen, mask = chosen | pick, mask ^ pick
        return chosen

    def one_of_each(self, ranks: i64) -> i64:
        """Of the five highest ranks, where bit 1 is the Ace."""
        while count_bits(ranks) > MAX_PLAYED:
            ranks &= ranks - 1
        chosen: i64 = 0
        while ranks:
            rank: i64 = ACE if ranks & 2 else first_position(ranks)
            chosen |= self.best(self.of_rank[rank], 1)
            ranks &= ranks - 1
        return chosen

    def junk(self, mask: i64, count: i64) -> i64:
        """The `count` cards of `mask` that are least worth keeping."""
        chosen: i64 = 0
        place: i64 = 0
        mask &= self.everything
        while count > 0 and mask:
            card = mask & 1 << self.junk_order[place]
            if card:
                chosen, mask, count = chosen | card, mask ^ card, count - 1
            place += 1
        return chosen

    def thrown(self, keep: i64) -> i64:
        """The cards to discard, with those that pay for it first."""
        spare = self.everything & ~keep & ~(self.precious & ~self.paying)
        most: i64 = 3 if isinstance(self.state.active_boss, Serpent) else MAX_PLAYED
        paying = self.junk(spare & self.paying, most)
        return paying | self.junk(spare & ~paying, most - count_bits(paying))

    def padded(self, made: i64, size: i64) -> i64:
        """With junk that leaves the hand type as it is, and with any cards if the size itself matters."""
        room = size - count_bits(made)
        if room <= 0 or not made:
            return made
        spare = self.everything & ~made & ~self.precious
        if self.state.discards_left:
            spare &= ~self.paying
        barred: i64 = 0  # Ranks.
        rest = made
        while rest:
            barred |= _shown_rank(self.cards[first_position(rest)])
            rest &= rest - 1
        if not made & (made - 1):
            barred = -barred  # A higher card would score in its place.
        for place in range(len(self.cards)):
            position = self.junk_order[place]
            if room and spare >> position & 1 and not barred & _shown_rank(self.cards[position]):
                made, room = made | 1 << position, room - 1
                barred |= _shown_rank(self.cards[position])
        return made | self.junk(~made, room) if self.scoring.needs_exactly(size) else made

    def with_forced(self, mask: i64) -> i64:
        if not self.forced & ~mask:
            return mask
        return self.forced | (mask if count_bits(mask) < MAX_PLAYED else mask ^ self.junk(mask, 1))


def _shown_rank(card: Card) -> i64:
    if card.face_down:
        return 0
    return card.rank_bit
