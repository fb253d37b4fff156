"""The two moves of a round: playing and discarding."""

from typing import Final

from librt.vecs import append, extend, vec
from mypy_extensions import i64

from balatro_engine.core.cards import (
    ENHANCEMENT_KEYS,
    GLASS,
    MAX_PLAYED,
    STONE,
    Card,
    cards_at,
    is_among,
    position_of,
)
from balatro_engine.core.kinds import AFTER_DISCARD, AFTER_PLAY, NO_BOSS
from balatro_engine.core.poker import NO_HAND
from balatro_engine.core.rng import Stream
from balatro_engine.core.state import State, bumped
from balatro_engine.rules.discarding import discard_cards
from balatro_engine.rules.inventory import remove_doomed
from balatro_engine.rules.play import Event, Play
from balatro_engine.rules.rounds import end_round, refill_hand, target_met
from balatro_engine.rules.scoring import score
from balatro_engine.rules.table import destroy_card, join_deck, store_card

_GLASS: Final = Stream("glass")


def play_hand(state: State, played: i64, log: list[Event] | None) -> None:
    hand = state.hand
    taken = state.active_boss.takes_from_hand(state, state.whole_hand() & ~played)
    if taken:
        discard_cards(state, taken, True)
        played = _follow(cards_at(hand, played), state.hand)
    play = Play(state, False)
    play.log = log
    play.begin(state.hand, played)
    points = score(play)
    if log is not None:
        _as_the_player_saw(log, play, hand)

    _keep_card_changes(state, play)
    if not play.rejected:
        _destroy_scoring_cards(state, play)
    _count_hand(state, play, points)
    for slot in state.row.growing:
        joker = state.jokers[slot]
        joker.rules.after(joker)
    state.hand = cards_at(play.cards, play.held)
    remove_doomed(state)
    if target_met(state) or state.hands_left <= 0:
        end_round(state)
    else:
        refill_hand(state, AFTER_PLAY)


def discard_hand(state: State, positions: i64) -> None:
    discard_cards(state, positions, False)
    state.discards_left -= 1
    state.discards_used += 1
    refill_hand(state, AFTER_DISCARD)


def _as_the_player_saw(log: list[Event], play: Play, hand: vec[Card]) -> None:
    """Gives cards their positions from before The Hook, with new ones last, and hides a Stone's face."""
    for event in log:
        if "card" in event:
            card = play.cards[event["card"]]
            seen = position_of(hand, card.id)
            event["card"] = seen if seen >= 0 else event["card"] + len(hand) - len(play.state.hand)
            if card.enhancement == STONE and "joker" not in event:
                event["source"] = ENHANCEMENT_KEYS[STONE]


def _follow(cards: vec[Card], hand: vec[Card]) -> i64:
    positions: i64 = 0
    for card in cards:
        positions |= 1 << position_of(hand, card.id)
    return positions


def _keep_card_changes(state: State, play: Play) -> None:
    """Stores what jokers did to the cards, and marks the played ones for The Pillar."""
    marks = extend(vec[i64](capacity=len(state.played_ids) + MAX_PLAYED), state.played_ids)
    position: i64 = 0
    for card in play.cards:
        if position >= len(state.hand):
            join_deck(state, card)
            if state.active_boss is NO_BOSS:  # Made during The Pillar, a copy stays live.
                marks = append(marks, card.id)
        elif play.played >> position & 1:
            before = state.hand[position]
            if card is not before:
                store_card(state, card)
            if card.enhancement != before.enhancement:  # A new enhancement wipes the mark.
                marks = vec[i64]([id for id in marks if id != card.id])
            elif not is_among(card.id, marks):
                marks = append(marks, card.id)
        position += 1
    state.played_ids = marks


def _destroy_scoring_cards(state: State, play: Play) -> None:
    position: i64 = 0
    for card in play.cards:
        if play.scoring >> position & 1:
            destroyed = False
            for slot in state.row.acting:
                destroyed = destroyed or state.jokers[slot].rules.consumes(play, card)
            if card.enhancement == GLASS and not card.debuff and state.chance(_GLASS, 4.0):
                destroyed = True
            if destroyed:
                destroy_card(state, card, True)
        position += 1


def _count_hand(state: State, play: Play, points: float) -> None:
    hand = play.hand
    state.chips += points
    state.money = play.money + i64(play.earned)
    state.hands_left -= 1
    state.hands_used += 1
    state.hands_played += 1
    state.plays = bumped(state.plays, hand, 1)
    state.round_hands |= 1 << hand
    if state.first_hand == NO_HAND:
        state.first_hand = hand
    if i64(play.level) != state.levels[hand]:
        state.level_up(hand, i64(play.level) - state.levels[hand])
    state.last_hand = hand
    state.last_score = points
