"""Reads a hand for the plays that it makes and the draws that it offers. Sets of cards are position masks."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import ACE, KING, MAX_PLAYED, Card, count_bits, first_position, smear
from balatro_engine.core.poker import (
    FIVE_OF_A_KIND,
    FLUSH,
    FOUR_FINGERS,
    FOUR_OF_A_KIND,
    FULL_HOUSE,
    HIGH_CARD,
    PAIR,
    SHORTCUT,
    SMEARED,
    STRAIGHT,
    THREE_OF_A_KIND,
    TWO_PAIR,
    straight_ranks,
)

_MOST_OPTIONS: Final = 16
# The chance of drawing into a hand with a discard or two, by the number of cards missing.
_FLUSH_ODDS: Final = vec[float]([1.0, 0.88, 0.58, 0.28, 0.1, 0.0])
_STRAIGHT_ODDS: Final = vec[float]([1.0, 0.52, 0.24, 0.08, 0.0, 0.0])


@final
@mypyc_attr(acyclic=True)
class Options:
    """A short list of sets of cards, each with a hand type and a chance of making it."""

    def __init__(self) -> None:
        self.count: i64 = 0
        self.masks = vec[i64]([0] * _MOST_OPTIONS)
        self.hands = vec[i64]([0] * _MOST_OPTIONS)
        self.odds = vec[float]([0.0] * _MOST_OPTIONS)

    def add(self, mask: i64, hand: i64, odds: float = 1.0) -> None:
        self.masks[self.count] = mask
        self.hands[self.count] = hand
        self.odds[self.count] = odds
        self.count += 1


@final
@mypyc_attr(acyclic=True)
class Shapes:
    """`liking` ranks cards for playing and `keeping` for holding on to, both by card id."""

    def __init__(self, bent: i64, liking: vec[float], keeping: vec[float], unseen: vec[Card]) -> None:
        self.bent = bent
        self.needed: i64 = 4 if bent & FOUR_FINGERS else 5
        self.liking = liking
        self.keeping = keeping
        self.made = Options()
        self.draws = Options()
        self.cards = vec[Card]()
        self.everything: i64 = 0
        self.ranks: i64 = 0
        self.of_rank = vec[i64]([0] * (ACE + 1))
        self.of_suit = vec[i64]([0] * 4)
        # The two best sets of equal ranks.
        self.first_set: i64 = 0
        self.second_set: i64 = 0
        # How rich the unseen cards are in each suit, against a plain deck.
        self.suit_supply = vec[float]([0.0] * 4)
        for card in unseen:
            suits = smear(card.suits) if bent & SMEARED else card.suits
            for suit in range(4):
                if suits >> 4 * suit & 1:
                    self.suit_supply[suit] += 4.0 / float(len(unseen))

    def read(self, cards: vec[Card]) -> None:
        """Fills `made`."""
        of_rank = self.of_rank
        ranks: i64 = 0
        twice: i64 = 0
        spades: i64 = 0
        hearts: i64 = 0
        clubs: i64 = 0
        diamonds: i64 = 0
        position: i64 = 0
        for card in cards:
            if ranks & card.rank_bit:
                twice |= card.rank_bit
                of_rank[card.rank] |= 1 << position
            elif card.rank_bit:
                ranks |= card.rank_bit
                of_rank[card.rank] = 1 << position
            suits = card.suits
            spades |= (suits & 1) << position
            hearts |= (suits >> 4 & 1) << position
            clubs |= (suits >> 8 & 1) << position
            diamonds |= (suits >> 12) << position
            position += 1
        if self.bent & SMEARED:
            spades, hearts, clubs, diamonds = spades | clubs, hearts | diamonds, 0, 0
        of_suit = self.of_suit
        of_suit[0], of_suit[1], of_suit[2], of_suit[3] = spades, hearts, clubs, diamonds
        self.cards, self.ranks, self.everything = cards, ranks, (1 << position) - 1

        self.made.count = 0
        self.made.add(self.best(self.everything, 1), HIGH_CARD)
        self._read_sets(twice)
        for suited in of_suit:
            if count_bits(suited) >= self.needed:
                self.made.add(self.best(suited, MAX_PLAYED), FLUSH)
        run = straight_ranks(ranks, self.needed, self.bent & SHORTCUT != 0)
        if run:
            ace_is_low = run & 2 != 0 and not run >> KING & 1
            self.made.add(self._one_of_each(run & ~(1 << ACE) if ace_is_low else run), STRAIGHT)

    def _read_sets(self, twice: i64) -> None:
        first: i64 = 0
        second: i64 = 0
        first_merit = second_merit = 0.0
        rank: i64 = 2
        while twice >> rank:
            if twice >> rank & 1:
                members = self.of_rank[rank]
                merit = self._total(members) + 100.0 * float(count_bits(members))
                if merit > first_merit:
                    first, second, first_merit, second_merit = members, first, merit, first_merit
                elif merit > second_merit:
                    second, second_merit = members, merit
            rank += 1
        self.first_set, self.second_set = first, second
        if not first:
            return
        size = count_bits(first)
        self.made.add(self.best(first, 2), PAIR)
        if size >= 3:
            hand = THREE_OF_A_KIND if size == 3 else FOUR_OF_A_KIND if size == 4 else FIVE_OF_A_KIND
            self.made.add(self.best(first, MAX_PLAYED), hand)
        if second:
            self.made.add(self.best(first, 2) | self.best(second, 2), TWO_PAIR)
            if size >= 3:
                self.made.add(self.best(first, 3) | self.best(second, 2), FULL_HOUSE)

    def _one_of_each(self, ranks: i64) -> i64:
        """The best card of each of the five highest ranks, where bit 1 is the Ace."""
        while count_bits(ranks) > MAX_PLAYED:
            ranks &= ranks - 1
        chosen: i64 = 0
        while ranks:
            rank = first_position(ranks)
            members = self.of_rank[ACE if rank == 1 else rank]
            chosen |= self.best(members, 1) if members & (members - 1) else members
            ranks &= ranks - 1
        return chosen

    def read_draws(self) -> None:
        """Fills `draws` with cards to keep. Call it after `read`."""
        draws = self.draws
        draws.count = 0
        for suit in range(4):
            missing = self.needed - count_bits(self.of_suit[suit])
            if 0 < missing <= 3:
                odds = _FLUSH_ODDS[missing]
                for _ in range(missing):
                    odds *= 0.4 + 0.6 * self.suit_supply[suit]
                draws.add(self.of_suit[suit], FLUSH, min(0.97, odds))
        self._read_straight_draw()
        first, second = self.first_set, self.second_set
        size = count_bits(first)
        if not first:
            draws.add(self.best(self.everything, 3), PAIR, 0.9)
        elif size == 2:
            draws.add(first | second, THREE_OF_A_KIND, 0.5 if second else 0.33)
            draws.add(first | second, FULL_HOUSE, 0.5 if second else 0.2)
            if not second:
                draws.add(first | self.best(self.everything & ~first, 1), TWO_PAIR, 0.8)
        else:
            draws.add(first, FOUR_OF_A_KIND if size == 3 else FIVE_OF_A_KIND, 0.16 if size == 3 else 0.02)
            if not second:
                draws.add(first, FULL_HOUSE, 0.72)

    def _read_straight_draw(self) -> None:
        ranks = self.ranks | self.ranks >> (ACE - 1) & 2
        window: i64 = (1 << self.needed) - 1
        best: i64 = 0
        best_odds = previous_odds = 0.0
        previous: i64 = 0
        low: i64 = 1
        while low + self.needed - 1 <= ACE:
            present = ranks & window << low
            missing = self.needed - count_bits(present)
            odds = _STRAIGHT_ODDS[missing] if missing else 0.0
            # The same cards in two windows are open at both ends.
            both = 1.0 - (1.0 - odds) * (1.0 - previous_odds) if present == previous else odds
            if both >= best_odds:
                best, best_odds = present, both
            previous, previous_odds = present, odds
            low += 1
        if best_odds > 0.0:
            self.draws.add(
                self._one_of_each(best),
                STRAIGHT,
                min(0.95, best_odds * (1.5 if self.bent & SHORTCUT else 1.0)),
            )

    def _total(self, mask: i64) -> float:
        total = 0.0
        while mask:
            total += self.liking[self.cards[first_position(mask)].id]
            mask &= mask - 1
        return total

    def best(self, mask: i64, count: i64) -> i64:
        """The `count` cards of `mask` that are best to play."""
        return self._extreme(mask, count, self.liking, 1.0)

    def junk(self, mask: i64, count: i64) -> i64:
        """The `count` cards of `mask` that are least worth keeping."""
        return self._extreme(mask, count, self.keeping, -1.0)

    def _extreme(self, mask: i64, count: i64, merits: vec[float], sign: float) -> i64:
        size = count_bits(mask)
        if size <= count:
            return mask
        if 2 * count > size:
            return mask & ~self._extreme(mask, size - count, merits, -sign)
        chosen: i64 = 0
        while count > 0:
            count -= 1
            top = -1e300
            pick = mask & -mask
            rest = mask
            while rest:
                merit = sign * merits[self.cards[first_position(rest)].id]
                pick = rest & -rest if merit > top else pick  # This form compiles without a branch.
                top = merit if merit > top else top
                rest &= rest - 1
            chosen |= pick
            mask &= ~pick
        return chosen
