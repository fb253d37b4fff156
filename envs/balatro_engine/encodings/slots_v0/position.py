"""Writes the two flat vectors: `state`, the numbers of the moment, and `context`, the run around it."""

import math
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, u8

from balatro_engine.core.cards import MAX_PLAYED, Card, count_bits
from balatro_engine.core.kinds import NO_BOSS, Kind
from balatro_engine.core.poker import HAND_TYPES, NO_HAND
from balatro_engine.core.state import BLIND_SELECT, BOSS, IN_PACK, SELECTING_HAND, SHOP, State
from balatro_engine.encodings.columns import Columns, bounded
from balatro_engine.encodings.slots_v0.hand import longest_suit
from balatro_engine.encodings.slots_v0.items import VOCABULARY
from balatro_engine.encodings.slots_v0.layout import ON, flag, squashed, wipe
from balatro_engine.encodings.slots_v0.preview import Preview
from balatro_engine.encodings.vocabulary import UNKNOWN
from balatro_engine.rules.antes import blind_target

STATE: Final = Columns()
_ANTE: Final = STATE.add("ante")
_STAKE: Final = STATE.add("stake")
_MONEY: Final = STATE.add("money")
_HANDS_LEFT: Final = STATE.add("hands_left")
_DISCARDS_LEFT: Final = STATE.add("discards_left")
_LAST_HAND: Final = STATE.add("last_hand")
_NO_DISCARDS: Final = STATE.add("no_discards")
_TARGET: Final = STATE.add("log_target")
_CHIPS: Final = STATE.add("log_chips")
_CHIPS_SHARE: Final = STATE.add("chips_of_target")
_HAND_SIZE: Final = STATE.add("hand_size")
_PILE: Final = STATE.add("draw_pile_count")
_DECK: Final = STATE.add("deck_count")
_JOKER_ROOM: Final = STATE.add("free_joker_slots")
_CONSUMABLE_ROOM: Final = STATE.add("free_consumable_slots")
_REROLL_COST: Final = STATE.add("reroll_cost")
_PICKS_LEFT: Final = STATE.add("picks_left")
_LONGEST_SUIT: Final = STATE.add("longest_suit")
_BEST_SCORE: Final = STATE.add("best_log_score")
_BEST_SHARE: Final = STATE.add("best_of_needed")
_BEST_PACE: Final = STATE.add("best_times_hands_of_needed")
_BEST_CLEARS: Final = STATE.add("best_clears")
_SIZE: Final = STATE.add("selection_size")
_SCORE: Final = STATE.add("selection_log_score")
_SHARE: Final = STATE.add("selection_of_needed")
_CLEARS: Final = STATE.add("selection_clears")
_MATCHES_BEST: Final = STATE.add("selection_scores_as_best")
_INSIDE_BEST: Final = STATE.add("selected_in_best")
_OUTSIDE_BEST: Final = STATE.add("selected_outside_best")
FREE_MOVES: Final = STATE.add("free_moves_left")
STATE_WIDTH: Final[i64] = len(STATE.names)

# An item's column is its place in its group.
CONTEXT: Final = Columns()
_PHASE: Final = CONTEXT.add("phase", 6)
_BLIND: Final = CONTEXT.add("blind", 3)
_BOSS: Final = CONTEXT.add("boss", 30)
_SKIP_TAGS: Final = CONTEXT.add("skip_tag", 48)
_TAGS: Final = CONTEXT.add("tags", 24)
_VOUCHERS: Final = CONTEXT.add("owned_voucher", 32)
_DECK_KIND: Final = CONTEXT.add("deck", 15)
_BOSS_ACTIVE: Final = CONTEXT.add("boss_in_force")
_LEVELS: Final = CONTEXT.add("hand_level", HAND_TYPES)
_PLAYS: Final = CONTEXT.add("hand_plays", HAND_TYPES)
_ROUND_HANDS: Final = CONTEXT.add("played_this_round", HAND_TYPES)
_BEST_HAND: Final = CONTEXT.add("best_hand_type", HAND_TYPES)
_UNSEEN_RANKS: Final = CONTEXT.add("unseen_rank", 13)
CONTEXT.add("unseen_suit", 4)
CONTEXT.add("unseen_enhancement", 8)
CONTEXT.add("unseen_seal", 4)
# The assisted env selects no cards, and shows the columns up to here.
SHARED_CONTEXT_WIDTH: Final[i64] = len(CONTEXT.names)
_SELECTED_HAND: Final = CONTEXT.add("selection_hand_type", HAND_TYPES)
CONTEXT_WIDTH: Final[i64] = len(CONTEXT.names)
_TAG_KINDS: Final = 24
_KNOWN_VOUCHERS: Final = (1 << 32) - 1


def _scaled(count: i64, unit: float) -> float:
    return bounded(float(count) / unit)


def _magnitude(chips: float) -> float:
    """0.5 at about 300, 1 at about 100,000, and under 10 at the largest float."""
    return bounded(math.log(1.0 + min(chips, 1e308)) * 0.087) if chips > 0.0 else 0.0


def _ratio(chips: float, needed: float) -> float:
    """From 0 to 2, even when either is not a number."""
    ratio = chips / needed if needed > 0.0 else 0.0
    return min(ratio, 2.0) if ratio > 0.0 else 0.0


def write_state(buffer: vec[float], start: i64, state: State, preview: Preview) -> None:
    phase = state.phase
    ahead = phase in (BLIND_SELECT, SHOP, IN_PACK)
    target = blind_target(state, state.blind) if ahead else state.target
    needed = target - state.chips
    buffer[start + _ANTE] = _scaled(state.ante, 8.0)
    buffer[start + _STAKE] = _scaled(state.settings.stake - 1, 7.0)
    buffer[start + _MONEY] = _scaled(state.money, 25.0)
    buffer[start + _HANDS_LEFT] = _scaled(state.hands_left, 4.0)
    buffer[start + _DISCARDS_LEFT] = _scaled(state.discards_left, 4.0)
    buffer[start + _LAST_HAND] = float(state.hands_left == 1)
    buffer[start + _NO_DISCARDS] = float(state.discards_left == 0)
    buffer[start + _TARGET] = _magnitude(target)
    buffer[start + _CHIPS] = _magnitude(state.chips)
    buffer[start + _CHIPS_SHARE] = _ratio(state.chips, target)
    buffer[start + _HAND_SIZE] = _scaled(state.hand_size(), 8.0)
    buffer[start + _PILE] = _scaled(state.pile_size, 52.0)
    buffer[start + _DECK] = _scaled(len(state.deck), 52.0)
    buffer[start + _JOKER_ROOM] = _scaled(state.joker_slots - len(state.jokers), 5.0)
    buffer[start + _CONSUMABLE_ROOM] = _scaled(state.consumable_slots - len(state.consumables), 2.0)
    buffer[start + _REROLL_COST] = _scaled(state.reroll_cost, 10.0) if phase == SHOP else 0.0
    buffer[start + _PICKS_LEFT] = _scaled(state.picks_left, 2.0) if phase == IN_PACK else 0.0
    buffer[start + _LONGEST_SUIT] = _scaled(count_bits(longest_suit(preview)), 5.0)
    buffer[start + _BEST_SCORE] = _magnitude(preview.best_score)
    buffer[start + _BEST_SHARE] = _ratio(preview.best_score, needed)
    buffer[start + _BEST_PACE] = _ratio(preview.best_score * float(state.hands_left), needed)
    buffer[start + _BEST_CLEARS] = float(phase == SELECTING_HAND and preview.best_score >= needed)


def write_selection_state(
    buffer: vec[float], start: i64, state: State, preview: Preview, selected: i64, points: float
) -> None:
    needed = state.target - state.chips
    scored = selected != 0 and state.phase == SELECTING_HAND
    buffer[start + _SIZE] = _scaled(count_bits(selected), float(MAX_PLAYED))
    buffer[start + _SCORE] = _magnitude(points)
    buffer[start + _SHARE] = _ratio(points, needed)
    buffer[start + _CLEARS] = float(scored and points >= needed)
    buffer[start + _MATCHES_BEST] = float(scored and points >= preview.best_score)
    buffer[start + _INSIDE_BEST] = _scaled(count_bits(selected & preview.best), 2.0)
    buffer[start + _OUTSIDE_BEST] = _scaled(count_bits(selected & ~preview.best), 2.0)


def write_run_context(buffer: vec[u8], start: i64, state: State) -> None:
    """The columns that a round leaves alone, unless it adds a tag."""
    wipe(buffer, start, _BOSS_ACTIVE)
    buffer[start + _PHASE + state.phase] = ON
    buffer[start + _BLIND + state.blind] = ON
    _mark(buffer, start + _DECK_KIND, state.settings.deck)
    if state.boss is not NO_BOSS:
        _mark(buffer, start + _BOSS, state.boss)
    for blind in range(state.blind, min(i64(len(state.skip_tags)), BOSS)):
        _mark(buffer, start + _SKIP_TAGS + blind * _TAG_KINDS, state.skip_tags[blind])
    for tag in state.tags:
        place = VOCABULARY.place_of(tag)
        if place != UNKNOWN:
            buffer[start + _TAGS + place] += (ON - buffer[start + _TAGS + place]) // 2
    vouchers, place = state.owned_vouchers >> 1 & _KNOWN_VOUCHERS, start + _VOUCHERS
    while vouchers:
        buffer[place] = flag(vouchers & 1 != 0)
        vouchers, place = vouchers >> 1, place + 1


def _mark(buffer: vec[u8], first: i64, kind: Kind) -> None:
    place = VOCABULARY.place_of(kind)
    if place != UNKNOWN:
        buffer[first + place] = ON


def write_round_context(buffer: vec[u8], start: i64, state: State, best_hand: i64, counts: vec[i64]) -> None:
    """`counts` is scratch space, from `new_counts`."""
    buffer[start + _BOSS_ACTIVE] = flag(state.active_boss is not NO_BOSS)
    for hand in range(i64(HAND_TYPES)):
        buffer[start + _LEVELS + hand] = squashed(state.levels[hand] - 1, 5)
        buffer[start + _PLAYS + hand] = squashed(state.plays[hand], 10)
        buffer[start + _ROUND_HANDS + hand] = u8((state.round_hands >> hand & 1) * ON)
        buffer[start + _BEST_HAND + hand] = ON if hand == best_hand else u8(0)
    _write_unseen(buffer, start, state, counts)


def write_selection_context(buffer: vec[u8], start: i64, hand: i64) -> None:
    wipe(buffer, start + _SELECTED_HAND, HAND_TYPES)
    if hand != NO_HAND:
        buffer[start + _SELECTED_HAND + hand] = ON


# The counts of unseen cards, in the order of their columns.
_SUIT_COUNTS: Final = 13
_ENHANCEMENT_COUNTS: Final = 17
_SEAL_COUNTS: Final = 25
_COUNTS: Final = 29


def new_counts() -> vec[i64]:
    return vec[i64]([0] * _COUNTS)


def _write_unseen(buffer: vec[u8], start: i64, state: State, counts: vec[i64]) -> None:
    pile = state.pile
    for position in range(state.pile_size):
        _count(counts, pile[position])
    for card in state.hand:
        if card.face_down:
            _count(counts, card)
    for column in range(i64(_COUNTS)):
        is_suit = _SUIT_COUNTS <= column < _ENHANCEMENT_COUNTS
        buffer[start + _UNSEEN_RANKS + column] = squashed(counts[column], 13 if is_suit else 4)
        counts[column] = 0


def _count(counts: vec[i64], card: Card) -> None:
    if card.rank_bit:
        counts[card.rank - 2] += 1
        counts[_SUIT_COUNTS + card.suit] += 1
    if card.enhancement:
        counts[_ENHANCEMENT_COUNTS + card.enhancement - 1] += 1
    if card.seal:
        counts[_SEAL_COUNTS + card.seal - 1] += 1
