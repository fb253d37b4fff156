"""The twelve hand types, and which one some cards make."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.core.cards import ACE, Card, first_position, smear

HIGH_CARD: Final = 0
PAIR: Final = 1
TWO_PAIR: Final = 2
THREE_OF_A_KIND: Final = 3
STRAIGHT: Final = 4
FLUSH: Final = 5
FULL_HOUSE: Final = 6
FOUR_OF_A_KIND: Final = 7
STRAIGHT_FLUSH: Final = 8
FIVE_OF_A_KIND: Final = 9  # This one and the two above it are secret until played.
FLUSH_HOUSE: Final = 10
FLUSH_FIVE: Final = 11
HAND_TYPES: Final = 12
NO_HAND: Final = -1

# Name, chips and mult at level 1, chips and mult added by each level.
_TABLE: Final = (
    ("High Card", 5, 1, 10, 1),
    ("Pair", 10, 2, 15, 1),
    ("Two Pair", 20, 2, 20, 1),
    ("Three of a Kind", 30, 3, 20, 2),
    ("Straight", 30, 4, 30, 3),
    ("Flush", 35, 4, 15, 2),
    ("Full House", 40, 4, 25, 2),
    ("Four of a Kind", 60, 7, 30, 3),
    ("Straight Flush", 100, 8, 40, 4),
    ("Five of a Kind", 120, 12, 35, 3),
    ("Flush House", 140, 14, 40, 4),
    ("Flush Five", 160, 16, 50, 3),
)
HAND_NAMES: Final[tuple[str, ...]] = tuple([row[0] for row in _TABLE])
BASE_CHIPS: Final = vec[float]([float(row[1]) for row in _TABLE])
BASE_MULT: Final = vec[float]([float(row[2]) for row in _TABLE])
LEVEL_CHIPS: Final = vec[float]([float(row[3]) for row in _TABLE])
LEVEL_MULT: Final = vec[float]([float(row[4]) for row in _TABLE])

# Rules that a joker bends just by being there.
FOUR_FINGERS: Final = 1
SHORTCUT: Final = 2
SMEARED: Final = 4
ALL_SCORE: Final = 8
ALL_FACES: Final = 16
DUPLICATES: Final = 32
FREE_PLANETS: Final = 64


def straight_ranks(ranks: i64, needed: i64, gaps: bool) -> i64:
    """The ranks of the straight among `ranks`, or 0."""
    ranks |= ranks >> (ACE - 1) & 2  # The Ace is also a 1.
    if not gaps and not ranks & ranks >> 1 & ranks >> 2 & ranks >> 3:
        return 0
    run: i64 = 0
    length: i64 = 0
    may_skip = False
    bit: i64 = 2
    while bit <= ranks:
        if ranks & bit:
            run |= bit
            length += 1
            may_skip = gaps
        elif may_skip:
            may_skip = False
        elif length >= needed:
            break
        else:
            run = length = 0
        bit <<= 1
    if length < needed:
        return 0
    return run | (run & 2) << (ACE - 1)


def classify(cards: vec[Card], played: i64, bent: i64) -> tuple[i64, i64, i64]:
    """For the cards at the positions `played`: the hand type, all the types contained, and who scores."""
    # Ranks seen at least once, twice, and so on.
    once: i64 = 0
    twice: i64 = 0
    thrice: i64 = 0
    four: i64 = 0
    five: i64 = 0
    suit_counts: i64 = 0
    stones: i64 = 0
    highest: i64 = 0
    highest_order: i64 = -(1 << 60)
    rest = played
    while rest:
        card = cards[first_position(rest)]
        five |= four & card.rank_bit
        four |= thrice & card.rank_bit
        thrice |= twice & card.rank_bit
        twice |= once & card.rank_bit
        once |= card.rank_bit
        suit_counts += smear(card.suits) if bent & SMEARED else card.suits
        if not card.rank_bit:
            stones |= rest & -rest
        if card.rank_order > highest_order:
            highest_order, highest = card.rank_order, rest & -rest
        rest &= rest - 1

    needed: i64 = 4 if bent & FOUR_FINGERS else 5
    flush = (suit_counts + (8 - needed) * 0x1111) >> 3 & 0x1111
    flush &= -flush  # The first suit that works.
    straight = straight_ranks(once, needed, bent & SHORTCUT != 0)
    two_sets = twice & (twice - 1) != 0

    contained: i64 = 1 << HIGH_CARD
    hand: i64 = HIGH_CARD
    ranks = twice
    if twice:
        hand = FIVE_OF_A_KIND if five else FOUR_OF_A_KIND if four else THREE_OF_A_KIND if thrice else PAIR
        contained |= 1 << PAIR | 1 << hand
        if four:
            contained |= 1 << THREE_OF_A_KIND | 1 << FOUR_OF_A_KIND
        if two_sets:
            hand = FULL_HOUSE if thrice else TWO_PAIR
            contained |= 1 << TWO_PAIR | 1 << hand
    suit: i64 = 0
    if straight:
        hand, ranks = STRAIGHT, straight
        contained |= 1 << STRAIGHT
    if flush:
        if hand != FOUR_OF_A_KIND:
            suit = smear(flush) if bent & SMEARED else flush
            if hand == FIVE_OF_A_KIND:
                hand = FLUSH_FIVE
            elif hand == FULL_HOUSE:
                hand = FLUSH_HOUSE
            elif hand == STRAIGHT:
                hand = STRAIGHT_FLUSH
            else:
                hand, ranks = FLUSH, 0
        contained |= 1 << FLUSH | 1 << hand

    if bent & ALL_SCORE:
        return hand, contained, played
    if hand == HIGH_CARD:
        return hand, contained, highest | stones
    scoring = stones
    rest = played
    while rest:
        card = cards[first_position(rest)]
        if card.rank_bit & ranks | card.suits & suit:
            scoring |= rest & -rest
        rest &= rest - 1
    return hand, contained, scoring
