"""The odds of drawing cards."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import ACE, Card, count_bits, first_position, smear
from balatro_engine.core.poker import FOUR_FINGERS, SHORTCUT, SMEARED, straight_ranks

_CARDS: Final = 128
_DRAWS: Final = 16
_WAYS: Final = vec[float]([float(math.comb(n, k)) for n in range(_CARDS) for k in range(_DRAWS)])
_SUITS: Final = ACE + 1  # Where the suits' counts begin.
_EVERY_RANK: Final = 0x7FFC
_STRAIGHT_DRAWS: Final = vec[i64]([-1] * (4 << 13))  # For each set of ranks and of rules, once it is known.


@final
@mypyc_attr(acyclic=True)
class Unseen:
    """Counts the cards that may still be drawn."""

    def __init__(self, bent: i64, size: i64, counts: vec[i64]) -> None:
        self.bent = bent
        self.size = size
        self.counts = counts

    def count(self, card: Card, change: i64) -> None:
        counts = self.counts
        suits = smear(card.suits) if self.bent & SMEARED else card.suits
        self.size += change
        if card.rank_bit:
            counts[card.rank] += change
        while suits:
            counts[_SUITS + (first_position(suits) >> 2)] += change
            suits &= suits - 1

    def copy(self) -> "Unseen":
        return Unseen(self.bent, self.size, self.counts[:])

    def of_suit(self, suit: i64) -> i64:
        return self.counts[_SUITS + suit]

    def of_ranks(self, ranks: i64) -> i64:
        total: i64 = 0
        while ranks:
            total += self.counts[first_position(ranks)]
            ranks &= ranks - 1
        return total

    def chance_of_equal_ranks(self) -> float:
        """For two cards."""
        pairs: i64 = 0
        for rank in range(i64(2), ACE + 1):
            pairs += self.counts[rank] * (self.counts[rank] - 1)
        return float(pairs) / float(max(1, self.size * (self.size - 1)))

    def at_least(self, hits: i64, outs: i64, draws: i64) -> float:
        """The chance that `draws` cards bring `hits` or more of the `outs`."""
        size = min(self.size, _CARDS - 1)
        outs = min(size, outs if size == self.size else outs * size // self.size)
        draws = max(0, min(draws, min(size, _DRAWS - 1)))
        fewer = 0.0
        for got in range(min(hits, draws + 1)):
            fewer += _WAYS[_DRAWS * outs + got] * _WAYS[_DRAWS * (size - outs) + draws - got]
        return 1.0 - fewer / _WAYS[_DRAWS * size + draws]


def unseen_of(cards: vec[Card], bent: i64) -> Unseen:
    unseen = Unseen(bent, 0, vec[i64]([0] * (_SUITS + 4)))
    for card in cards:
        unseen.count(card, 1)
    return unseen


def straight_draw(ranks: i64, bent: i64) -> tuple[i64, i64, i64]:
    """The best ranks to keep, one or two short of a straight; the ranks that help; and in how many ways."""
    known, at = _STRAIGHT_DRAWS, ranks >> 2 | (bent & (FOUR_FINGERS | SHORTCUT)) << 13
    if known[at] < 0:
        known[at] = _best_straight_draw(ranks, bent, 1) or _best_straight_draw(ranks, bent, 2)
    return known[at] & 0xFFFF, known[at] >> 16 & 0xFFFF, known[at] >> 32


def _best_straight_draw(ranks: i64, bent: i64, missing: i64) -> i64:
    needed: i64 = 4 if bent & FOUR_FINGERS else 5
    best: i64 = 0
    kept = ranks
    while kept:  # The highest ranks come first, and win a tie.
        if count_bits(kept) == needed - missing:
            helping, ways = _completions(kept, needed, bent & SHORTCUT != 0, missing)
            if ways > best >> 32:
                best = kept | helping << 16 | ways << 32
        kept = (kept - 1) & ranks
    return best


def _completions(kept: i64, needed: i64, gaps: bool, missing: i64) -> tuple[i64, i64]:
    helping: i64 = 0
    ways: i64 = 0
    firsts = _EVERY_RANK & ~kept
    while firsts:
        first = firsts & -firsts
        firsts ^= first
        seconds = first if missing == 1 else firsts
        while seconds:
            added = first | seconds & -seconds
            if straight_ranks(kept | added, needed, gaps):
                helping, ways = helping | added, ways + 1
            seconds &= seconds - 1
    return helping, ways
