"""Playing cards. A card never changes, so games share them; a changed card is a new one with the same id."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

SPADES: Final = 0
HEARTS: Final = 1
CLUBS: Final = 2
DIAMONDS: Final = 3
SUIT_LETTERS: Final = "SHCD"
SUIT_NAMES: Final[tuple[str, ...]] = ("Spades", "Hearts", "Clubs", "Diamonds")
# A set of suits has four bits for each, so that adding sets counts the cards of every suit at once.
ALL_SUITS: Final = 0x1111
BLACK_SUITS: Final = 0x0101

JACK: Final = 11
QUEEN: Final = 12
KING: Final = 13
ACE: Final = 14
RANK_LETTERS: Final = "  23456789TJQKA"
RANK_NAMES: Final[tuple[str, ...]] = (
    "2", "3", "4", "5", "6", "7", "8", "9", "10", "Jack", "Queen", "King", "Ace",
)  # fmt: skip
FACE_RANKS: Final = 0b11100000000000

PLAIN: Final = 0
BONUS: Final = 1
MULT: Final = 2
WILD: Final = 3
GLASS: Final = 4
STEEL: Final = 5
STONE: Final = 6
GOLD: Final = 7
LUCKY: Final = 8
ENHANCEMENT_KEYS: Final[tuple[str, ...]] = (
    "", "m_bonus", "m_mult", "m_wild", "m_glass", "m_steel", "m_stone", "m_gold", "m_lucky",
)  # fmt: skip

FOIL: Final = 1
HOLO: Final = 2
POLYCHROME: Final = 3
NEGATIVE: Final = 4
EDITION_KEYS: Final[tuple[str, ...]] = ("", "foil", "holo", "polychrome", "negative")

RED_SEAL: Final = 1
BLUE_SEAL: Final = 2
GOLD_SEAL: Final = 3
PURPLE_SEAL: Final = 4
SEAL_KEYS: Final[tuple[str, ...]] = ("", "Red", "Blue", "Gold", "Purple")

# A set of hand positions is one bit each in a machine word.
MAX_HAND: Final = 62
MAX_PLAYED: Final = 5
_KEEP: Final = -1
_ID_RANGE: Final = 1 << 40


def suit_bit(suit: i64) -> i64:
    return 1 << (4 * suit)


def smear(suits: i64) -> i64:
    """Adds the other suit of each colour."""
    return (suits | suits << 8 | suits >> 8) & ALL_SUITS


def rank_chips(rank: i64) -> i64:
    if rank == ACE:
        return 11
    return min(rank, 10)


def rank_set(*ranks: int) -> i64:
    return sum(1 << rank for rank in ranks)


def count_bits(bits: i64) -> i64:
    """For a number that is not negative. It adds up pairs of bits, then fours, then bytes, with no loop."""
    bits -= bits >> 1 & 0x1555555555555555
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333)
    bits = (bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F
    bits += bits >> 8
    bits += bits >> 16
    return (bits + (bits >> 32)) & 0x7F


_FIRST_POSITION_IN_BYTE: Final = vec[i64]([max(0, (byte & -byte).bit_length() - 1) for byte in range(256)])


def first_position(positions: i64) -> i64:
    """The lowest position of a set that is not empty. `positions &= positions - 1` then drops it."""
    passed: i64 = 0
    while positions and not positions & 255:
        positions >>= 8
        passed += 8
    return passed + _FIRST_POSITION_IN_BYTE[positions & 255]


@final
@mypyc_attr(acyclic=True)
class Card:
    """`debuff` and `face_down` are set only on cards in the hand."""

    def __init__(
        self,
        id: i64,
        rank: i64,
        suit: i64,
        first_suit: i64,
        enhancement: i64 = PLAIN,
        edition: i64 = 0,
        seal: i64 = 0,
        bonus_chips: i64 = 0,
        debuff: bool = False,
        face_down: bool = False,
    ) -> None:
        self.id = id
        self.rank = rank
        self.suit = suit
        self.first_suit = first_suit
        self.enhancement = enhancement
        self.edition = edition
        self.seal = seal
        self.bonus_chips = bonus_chips
        self.debuff = debuff
        self.face_down = face_down

        chips = rank_chips(rank) + (30 if enhancement == BONUS else 0)
        rank_bit: i64 = 1 << rank
        suits = suit_bit(suit)
        if enhancement == WILD and not debuff:
            suits = ALL_SUITS
        by_rank = (rank * 4 + 3 - suit) * 4 + 3 - first_suit
        by_suit = ((3 - suit) * 16 + rank) * 4 + 3 - first_suit
        if enhancement == STONE:
            chips, rank_bit, suits = 50, 0, 0
            by_rank = by_suit = (suit * 16 + rank) * 4 + first_suit - 256
        self.chips = float(chips + bonus_chips)
        self.rank_bit = rank_bit
        self.suits: i64 = suits
        # A sorted hand has the highest of these first.
        self.rank_order: i64 = by_rank * _ID_RANGE - id
        self.suit_order: i64 = by_suit * _ID_RANGE - id

    def changed(
        self,
        *,
        rank: i64 = _KEEP,
        suit: i64 = _KEEP,
        enhancement: i64 = _KEEP,
        edition: i64 = _KEEP,
        seal: i64 = _KEEP,
        bonus_chips: i64 = _KEEP,
    ) -> "Card":
        return Card(
            self.id,
            self.rank if rank == _KEEP else rank,
            self.suit if suit == _KEEP else suit,
            self.first_suit,
            self.enhancement if enhancement == _KEEP else enhancement,
            self.edition if edition == _KEEP else edition,
            self.seal if seal == _KEEP else seal,
            self.bonus_chips if bonus_chips == _KEEP else bonus_chips,
            self.debuff,
            self.face_down,
        )

    def copied(self, id: i64, first_suit: i64, debuff: bool, face_down: bool) -> "Card":
        return Card(
            id,
            self.rank,
            self.suit,
            first_suit,
            self.enhancement,
            self.edition,
            self.seal,
            self.bonus_chips,
            debuff,
            face_down,
        )

    def flagged(self, debuff: bool, face_down: bool) -> "Card":
        if debuff == self.debuff and face_down == self.face_down:
            return self
        return self.copied(self.id, self.first_suit, debuff, face_down)

    def key(self) -> str:
        return face_key(self.rank, self.suit)

    def appearance(self) -> i64:
        """Equal for cards that a player cannot tell apart, and rising like a hand sorted by suit."""
        face: i64 = 64
        if self.enhancement != STONE:
            face = self.suit * 16 + ACE - self.rank
        looks = ((face * 16 + self.enhancement) * 8 + self.edition) * 8 + self.seal
        return (looks << 32) + self.bonus_chips


def face_key(rank: i64, suit: i64) -> str:
    return SUIT_LETTERS[suit] + "_" + RANK_LETTERS[rank]


def _faces_by_key() -> vec[Card]:
    faces = sorted((face_key(rank, suit), rank, suit) for rank in range(2, ACE + 1) for suit in range(4))
    return vec[Card]([Card(id, rank, suit, suit) for id, (_, rank, suit) in enumerate(faces)])


# The 52 faces in the order that the game creates them and picks among them.
FACES: Final = _faces_by_key()


def cards_with(cards: vec[Card], card: Card) -> vec[Card]:
    return append(cards[:], card)


def cards_at(cards: vec[Card], positions: i64) -> vec[Card]:
    size: i64 = len(cards)
    positions &= (1 << size) - 1
    chosen = vec[Card](capacity=count_bits(positions))
    while positions:
        chosen = append(chosen, cards[first_position(positions)])
        positions &= positions - 1
    return chosen


def position_of(cards: vec[Card], id: i64) -> i64:
    position: i64 = 0
    for card in cards:
        if card.id == id:
            return position
        position += 1
    return -1


def is_among(id: i64, ids: vec[i64]) -> bool:
    place: i64 = len(ids) - 1
    while place >= 0 and ids[place] != id:  # `in` would box every id.
        place -= 1
    return place >= 0


def by_id(cards: vec[Card]) -> vec[Card]:
    return vec[Card](sorted(cards, key=lambda card: card.id))


def parse_rank(letter: str) -> i64:
    if len(letter) != 1 or letter not in RANK_LETTERS.strip():
        raise ValueError(f"{letter!r} is not a rank: use 2-9, T, J, Q, K or A")
    return RANK_LETTERS.index(letter)


def parse_face(key: str) -> tuple[i64, i64]:
    """The rank and suit of a key such as `H_T`."""
    if len(key) != 3 or key[0] not in SUIT_LETTERS or key[1] != "_" or key[2] not in RANK_LETTERS.strip():
        raise ValueError(f"{key!r} is not a playing card such as S_A or H_T")
    return parse_rank(key[2]), SUIT_LETTERS.index(key[0])
