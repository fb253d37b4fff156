"""What plays would score, from what a player can see."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.core.cards import ACE, KING, MAX_PLAYED, SPADES, STONE, Card, count_bits, smear, suit_bit
from balatro_engine.core.items import Joker
from balatro_engine.core.poker import FOUR_FINGERS, NO_HAND, SHORTCUT, SMEARED, straight_ranks
from balatro_engine.core.row import EMPTY_ROW
from balatro_engine.core.state import State
from balatro_engine.rules.play import Play
from balatro_engine.rules.scoring import score

# Stands in for a face-down card: it has no rank or suit, and does nothing.
_UNKNOWN: Final = Card(-1, 2, SPADES, SPADES, STONE, debuff=True, face_down=True)
_LOW_ACE: Final = 1
_RANKS: Final[i64] = 13


def _leftmost(positions: i64, count: i64) -> i64:
    rest = positions
    while count > 0:
        rest &= rest - 1
        count -= 1
    return positions ^ rest


@final
class Preview:
    """The visible hand, grouped by rank and suit, and its best play.

    The best play is sought among the natural candidates: the highest of each kind of set, straight and
    flush. For plain cards that is exact, at a hundredth of the cost of trying every selection.
    """

    def __init__(self) -> None:
        self.play: Play | None = None
        self.cards = vec[Card]()
        self.ranks: i64 = 0
        # The positions that hold each rank, and each suit.
        self.of_rank = vec[i64]([0] * (ACE + 1))
        self.of_suit = vec[i64]([0] * 4)
        self.best: i64 = 0
        self.best_hand: i64 = NO_HAND
        self.best_score = 0.0

    def see(self, state: State) -> None:
        cards, of_rank, of_suit = state.hand, self.of_rank, self.of_suit
        for rank in range(i64(ACE + 1)):
            of_rank[rank] = 0
        for suit in range(i64(4)):
            of_suit[suit] = 0
        self.ranks = self.best = 0
        self.best_hand, self.best_score = NO_HAND, 0.0
        self.play = None
        position: i64 = 0
        for card in state.hand:
            if card.face_down:
                cards = cards[:]
                cards[position] = _UNKNOWN
            elif card.rank_bit:
                self.ranks |= card.rank_bit
                of_rank[card.rank] |= 1 << position
                suits = smear(card.suits) if state.row.bent & SMEARED else card.suits
                for suit in range(i64(4)):
                    if suits & suit_bit(suit):
                        of_suit[suit] |= 1 << position
            position += 1
        of_rank[_LOW_ACE] = of_rank[ACE]
        self.cards = cards

    def find_best(self, state: State, forced: i64) -> None:
        """Follows `see`, in a round."""
        for joker in state.jokers:
            if joker.face_down:  # Their order is hidden, so they are left out.
                state = state.clone()
                state.jokers, state.row = vec[Joker](), EMPTY_ROW
                break
        play = self.play = Play(state, True)
        self._try_sets(play, forced)
        needed: i64 = 4 if state.row.bent & FOUR_FINGERS else 5
        self._try_straights(play, forced, state.whole_hand(), self.ranks, needed)
        for suited in self.of_suit:
            if count_bits(suited) >= needed:
                self._try_flushes(play, forced, suited, needed)

    def score_of(self, play: Play, positions: i64) -> float:
        """Leaves the hand type and the scoring cards in `play`."""
        play.begin(self.cards, positions)
        jokers = play.state.jokers
        if not len(play.state.row.growing):
            return score(play)
        values = vec[float]([joker.value for joker in jokers])
        points = score(play)
        for slot in range(len(jokers)):
            jokers[slot].value = values[slot]
        return points

    def _try(self, play: Play, positions: i64) -> None:
        size = count_bits(positions)
        if size > MAX_PLAYED:
            return
        points = self.score_of(play, positions)
        if play.rejected and size < MAX_PLAYED:  # The Psychic wants five cards.
            positions |= _leftmost(play.held, MAX_PLAYED - size)
            points = self.score_of(play, positions)
        if points > self.best_score or not self.best:
            self.best, self.best_hand, self.best_score = positions, play.hand, points

    def _try_sets(self, play: Play, forced: i64) -> None:
        # The positions of the highest rank that is held once or more, twice or more, and so on.
        single: i64 = 0
        pair: i64 = 0
        second_pair: i64 = 0
        triple: i64 = 0
        for below in range(_RANKS):
            held = self.of_rank[ACE - below]
            if not single:
                single = held
            if held & (held - 1):
                if not pair:
                    pair = held
                elif not second_pair:
                    second_pair = held
                count = count_bits(held)
                if count >= 3 and not triple:
                    triple = held
                if count >= 4:
                    self._try(play, forced | _leftmost(held, MAX_PLAYED))
        self._try(play, forced if forced else _leftmost(single if single else play.state.whole_hand(), 1))
        if pair:
            self._try(play, forced | _leftmost(pair, 2))
        if second_pair:
            self._try(play, forced | _leftmost(pair, 2) | _leftmost(second_pair, 2))
        if triple:
            self._try(play, forced | _leftmost(triple, 3))
            if second_pair:
                self._try(
                    play,
                    forced | _leftmost(triple, 3) | _leftmost(second_pair if pair == triple else pair, 2),
                )

    def _try_straights(self, play: Play, forced: i64, among: i64, ranks: i64, needed: i64) -> None:
        run = straight_ranks(ranks, needed, play.state.row.bent & SHORTCUT != 0)
        if not run:
            return
        if run >> _LOW_ACE & 1:
            self._try(play, forced | self._one_of_each(_leftmost(run, MAX_PLAYED), among))
            if not run >> KING & 1:
                run &= ~(1 << ACE)
        highest = run ^ _leftmost(run, count_bits(run) - MAX_PLAYED)
        self._try(play, forced | self._one_of_each(highest, among))

    def _try_flushes(self, play: Play, forced: i64, suited: i64, needed: i64) -> None:
        flush = forced & suited
        ranks: i64 = 0
        for below in range(_RANKS):
            rank = ACE - below
            held = self.of_rank[rank] & suited
            if held:
                ranks |= 1 << rank
                flush |= _leftmost(held & ~flush, MAX_PLAYED - count_bits(flush | forced))
        self._try(play, forced | flush)
        self._try_straights(play, forced, suited, ranks, needed)

    def _one_of_each(self, ranks: i64, among: i64) -> i64:
        positions: i64 = 0
        for rank in range(i64(ACE + 1)):
            if ranks >> rank & 1:
                positions |= _leftmost(self.of_rank[rank] & among, 1)
        return positions
