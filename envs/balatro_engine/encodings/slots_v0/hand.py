"""Writes the table of held cards."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, u8

from balatro_engine.core.cards import ACE, MAX_PLAYED, Card, count_bits
from balatro_engine.encodings.columns import Columns
from balatro_engine.encodings.slots_v0.layout import HAND_ROWS, ON, squashed
from balatro_engine.encodings.slots_v0.preview import Preview

COLUMNS: Final = Columns()
_PRESENT: Final = COLUMNS.add("present")
_POSITION: Final = COLUMNS.add("position")
_FACE_DOWN: Final = COLUMNS.add("face_down")
_DEBUFF: Final = COLUMNS.add("debuff")
_FORCED: Final = COLUMNS.add("forced")
LIFTED: Final = COLUMNS.add("lifted")
_CHIPS: Final = COLUMNS.add("chips")
_HEIGHT: Final = COLUMNS.add("rank_height")
_RANK: Final = COLUMNS.add("rank", 13)
_SUIT: Final = COLUMNS.add("suit", 4)
_ENHANCEMENT: Final = COLUMNS.add("enhancement", 8)
_EDITION: Final = COLUMNS.add("edition", 3)
_SEAL: Final = COLUMNS.add("seal", 4)
_SAME_RANK: Final = COLUMNS.add("others_of_rank")
_SAME_SUIT: Final = COLUMNS.add("others_of_suit")
_LONGEST_SUIT: Final = COLUMNS.add("in_longest_suit")
_STRAIGHT: Final = COLUMNS.add("others_of_straight")
_BEST: Final = COLUMNS.add("in_best_play")
_SELECTED: Final = COLUMNS.add("selected")
_SCORING: Final = COLUMNS.add("scores_in_selection")
_SELECTED_RANK: Final = COLUMNS.add("selected_of_rank")
_SELECTED_SUIT: Final = COLUMNS.add("selected_of_suit")
WIDTH: Final[i64] = len(COLUMNS.names)
_POSITIONS: Final = vec[u8]([squashed(position, 8) for position in range(HAND_ROWS)])


def _straight_table() -> vec[u8]:
    """For the nine ranks centred on a card's own: how many of the best straight through it are held."""
    return vec[u8]([max((near >> low & 31).bit_count() for low in range(5)) for near in range(512)])


_STRAIGHT_REACH: Final = _straight_table()


def longest_suit(preview: Preview) -> i64:
    """The positions of the commonest suit. Of two as common, the one that is further left."""
    longest: i64 = 0
    for suited in preview.of_suit:
        lead = count_bits(suited) - count_bits(longest)
        if lead > 0 or (lead == 0 and suited & -suited < longest & -longest):
            longest = suited
    return longest


def write_hand(buffer: vec[u8], start: i64, preview: Preview, forced: i64) -> None:
    """Fills rows that are empty."""
    ranks = preview.ranks | preview.ranks >> (ACE - 1) & 2  # The Ace is also a 1.
    longest = longest_suit(preview)
    for position in range(min(i64(len(preview.cards)), HAND_ROWS)):
        card = preview.cards[position]
        row = start + position * WIDTH
        buffer[row + _PRESENT] = ON
        buffer[row + _POSITION] = _POSITIONS[position]
        buffer[row + _FORCED] = _bit(forced, position)
        buffer[row + _BEST] = _bit(preview.best, position)
        if card.face_down:
            buffer[row + _FACE_DOWN] = ON
            continue
        _write_looks(buffer, row, card)
        if card.rank_bit:
            buffer[row + _SAME_RANK] = _tally(preview.of_rank[card.rank] ^ 1 << position, ON // 3)
            buffer[row + _SAME_SUIT] = _tally(preview.of_suit[card.suit] ^ 1 << position, (ON + 1) // 4)
            buffer[row + _LONGEST_SUIT] = _bit(longest, position)
            reach = i64(_STRAIGHT_REACH[ranks << 4 >> card.rank & 511])
            if card.rank == ACE:
                reach = max(reach, count_bits(ranks >> 1 & 31))
            buffer[row + _STRAIGHT] = u8((reach - 1) * ON // 4)


def _bit(positions: i64, position: i64) -> u8:
    return u8((positions >> position & 1) * ON)


def _tally(positions: i64, each: i64) -> u8:
    return u8(min(count_bits(positions) * each, ON))


def _write_looks(buffer: vec[u8], row: i64, card: Card) -> None:
    if card.debuff:
        buffer[row + _DEBUFF] = ON
    buffer[row + _CHIPS] = squashed(i64(card.chips), 10)
    if card.rank_bit:  # A Stone's face is hidden.
        buffer[row + _HEIGHT] = u8((card.rank - 1) * ON // (ACE - 1))
        buffer[row + _RANK + card.rank - 2] = ON
        buffer[row + _SUIT + card.suit] = ON
    if card.enhancement:
        buffer[row + _ENHANCEMENT + card.enhancement - 1] = ON
    if card.edition:
        buffer[row + _EDITION + min(card.edition, 3) - 1] = ON
    if card.seal:
        buffer[row + _SEAL + card.seal - 1] = ON


def write_selection(buffer: vec[u8], start: i64, preview: Preview, selected: i64, scoring: i64) -> None:
    of_rank, of_suit = preview.of_rank, preview.of_suit
    cards = preview.cards
    for position in range(min(i64(len(cards)), HAND_ROWS)):
        row = start + position * WIDTH
        rank, suit = cards[position].rank, cards[position].suit
        buffer[row + _SELECTED] = _bit(selected, position)
        if not cards[position].face_down:
            buffer[row + _SCORING] = _bit(scoring, position)
        if cards[position].rank_bit:
            buffer[row + _SELECTED_RANK] = _tally(of_rank[rank] & selected, ON // MAX_PLAYED)
            buffer[row + _SELECTED_SUIT] = _tally(of_suit[suit] & selected, ON // MAX_PLAYED)
