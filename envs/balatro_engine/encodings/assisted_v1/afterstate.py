"""The features of an afterstate. They say nothing of the move that led to it."""

import math
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.core.cards import ACE, FACE_RANKS
from balatro_engine.core.items import NOT_PERISHABLE
from balatro_engine.core.poker import HAND_TYPES
from balatro_engine.core.state import BOSS, State
from balatro_engine.encodings.columns import Columns, bounded
from balatro_engine.lookahead.frozen.heuristic.estimates import (
    joker_income,
    log_of,
    log_target,
    log_usual_boss,
)
from balatro_engine.lookahead.frozen.heuristic.forecast import Forecast
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.search.afterstates import Afterstate
from balatro_engine.rules.prices import sell_value
from balatro_engine.rules.rounds import RENT, interest_on

_GOALS: Final = 7

AFTERSTATE: Final = Columns()
_ANTE: Final = AFTERSTATE.add("ante")
_FIRST_ANTE: Final = AFTERSTATE.add("earliness")
_ROUNDS: Final = AFTERSTATE.add("rounds_left")
_NEAR_END: Final = AFTERSTATE.add("nearness_of_end")
_BLIND: Final = AFTERSTATE.add("blind", 3)
_NEXT: Final = AFTERSTATE.add("log_score_over_target")
_NEXT_SAFETY: Final = AFTERSTATE.add("safety_from_next_blind")
_BOSS: Final = AFTERSTATE.add("log_score_over_boss_target")
_BOSS_SAFETY: Final = AFTERSTATE.add("safety_from_boss")
_NEXT_ANTE: Final = AFTERSTATE.add("log_score_over_next_ante")
_LATER: Final = AFTERSTATE.add("later_log_score_over_later_target")
_FINAL: Final = AFTERSTATE.add("later_log_score_over_last_ante")
_GROWTH: Final = AFTERSTATE.add("log_score_growth")
_SPREAD: Final = AFTERSTATE.add("log_score_spread")
_FIRST_HAND: Final = AFTERSTATE.add("log_share_of_first_hand")
_CHIPS: Final = AFTERSTATE.add("log_chips")
_GOAL: Final = AFTERSTATE.add("goal", _GOALS)
_GOAL_LEVEL: Final = AFTERSTATE.add("log_goal_level")
_LEVELS: Final = AFTERSTATE.add("log_level", _GOALS)
_OTHER_LEVELS: Final = AFTERSTATE.add("log_levels_of_rarer_hands")
_SAVINGS: Final = AFTERSTATE.add("money_up_to_25")
_MONEY: Final = AFTERSTATE.add("log_money")
_INTEREST: Final = AFTERSTATE.add("interest")
_INCOME: Final = AFTERSTATE.add("income")
_RENT: Final = AFTERSTATE.add("rent")
_RESALE: Final = AFTERSTATE.add("sell_value")
_JOKER_ROOM: Final = AFTERSTATE.add("free_joker_slots")
_OPEN_SLOTS: Final = AFTERSTATE.add("slots_without_an_eternal_joker")
_EXPIRY: Final = AFTERSTATE.add("nearness_of_expiry")
_CONSUMABLE_ROOM: Final = AFTERSTATE.add("free_consumable_slots")
_HANDS: Final = AFTERSTATE.add("hands")
_DISCARDS: Final = AFTERSTATE.add("discards")
_HAND_SIZE: Final = AFTERSTATE.add("hand_size")
_ASSETS: Final = AFTERSTATE.add("assets")
# The deck's columns come last, since most afterstates share them.
FIRST_DECK_COLUMN: Final = AFTERSTATE.add("deck_count")
_ENHANCEMENTS: Final = AFTERSTATE.add("enhancement", 8)
_SEALS: Final = AFTERSTATE.add("seal", 4)
_EDITIONS: Final = AFTERSTATE.add("card_editions")
_SUIT: Final = AFTERSTATE.add("share_of_commonest_suit")
_RANKS: Final = AFTERSTATE.add("chance_of_equal_ranks")
_FACES: Final = AFTERSTATE.add("share_of_faces")
AFTERSTATE_WIDTH: Final[i64] = len(AFTERSTATE.names)


def _safety(margin: float) -> float:
    """From -1 to 1, and steepest where a round is a toss-up."""
    return margin / math.sqrt(0.36 + margin * margin)


def write_build(buffer: vec[float], at: i64, after: Afterstate) -> None:
    """All the columns but the deck's, which must be empty."""
    state, outlook, forecast = after.state, after.outlook, after.forecast
    buffer[at + _ANTE] = bounded(float(state.ante - 4) / 3.0)
    buffer[at + _FIRST_ANTE] = 3.0 / float(max(1, 3 * state.ante + state.blind))
    buffer[at + _ROUNDS] = outlook.rounds / 8.0 - 1.5
    buffer[at + _NEAR_END] = 3.0 / (2.0 + outlook.rounds)
    buffer[at + _BLIND + state.blind] = 1.0
    _write_scores(buffer, at, state, outlook, forecast)
    _write_levels(buffer, at, state, forecast.goal)
    _write_money(buffer, at, state, outlook)
    row = state.row
    buffer[at + _JOKER_ROOM] = bounded(float(state.joker_slots - len(state.jokers)) / 2.0)
    buffer[at + _CONSUMABLE_ROOM] = bounded(float(state.consumable_slots - len(state.consumables) - 2) / 2.0)
    buffer[at + _HANDS] = bounded(float(state.base_hands + row.hands - 4))
    buffer[at + _DISCARDS] = bounded(float(state.base_discards + row.discards - 2) / 2.0)
    buffer[at + _HAND_SIZE] = bounded(float(state.hand_size() - 8) / 2.0)
    buffer[at + _ASSETS] = bounded(after.assets)


def _write_scores(buffer: vec[float], at: i64, state: State, outlook: Outlook, forecast: Forecast) -> None:
    last_ante = max(state.ante, state.settings.ante_end)
    boss = forecast.against_boss - forecast.boss_target
    upcoming = boss if state.blind == BOSS else forecast.now - log_target(state, state.blind)
    buffer[at + _NEXT], buffer[at + _NEXT_SAFETY] = bounded(upcoming), _safety(upcoming)
    buffer[at + _BOSS], buffer[at + _BOSS_SAFETY] = bounded(boss), _safety(boss)
    buffer[at + _NEXT_ANTE] = bounded(forecast.now - log_usual_boss(state, min(last_ante, state.ante + 1)))
    buffer[at + _LATER] = bounded(forecast.later - log_usual_boss(state, min(last_ante, state.ante + 2)))
    buffer[at + _FINAL] = bounded((forecast.later - log_usual_boss(state, last_ante)) / 2.0 + 1.0)
    buffer[at + _GROWTH] = bounded(2.0 * (forecast.later - forecast.now))
    buffer[at + _SPREAD] = bounded(2.0 * forecast.spread)
    buffer[at + _FIRST_HAND] = bounded(forecast.first_hand - forecast.now + 1.0)
    buffer[at + _CHIPS] = bounded(forecast.chips - 5.0)


def _write_levels(buffer: vec[float], at: i64, state: State, goal: i64) -> None:
    rarer: i64 = 1
    for hand in range(i64(HAND_TYPES)):
        level = state.levels[hand]
        if hand >= _GOALS:
            rarer += level - 1
        elif level > 1:
            buffer[at + _LEVELS + hand] = bounded(0.5 * log_of(float(level)))
    buffer[at + _GOAL + goal] = 1.0
    buffer[at + _GOAL_LEVEL] = buffer[at + _LEVELS + goal]
    buffer[at + _OTHER_LEVELS] = bounded(0.5 * log_of(float(rarer)))


def _write_money(buffer: vec[float], at: i64, state: State, outlook: Outlook) -> None:
    income = rent = resale = expiry = 0.0
    open_slots = state.joker_slots
    for joker in state.jokers:
        if not joker.debuff:
            income += joker_income(joker, state, outlook.weights)
            if joker.rounds_left != NOT_PERISHABLE:
                expiry += 1.0 / float(max(1, joker.rounds_left))
        if joker.rental:
            rent += float(RENT)
        if joker.eternal:
            open_slots -= 1
        else:
            resale += float(sell_value(state, joker))
    buffer[at + _SAVINGS] = bounded(float(min(25, state.money)) / 10.0 - 1.0)
    buffer[at + _MONEY] = bounded(2.0 * log_of(1.0 + float(state.money) / 25.0) - 1.0)
    if outlook.earns_interest:
        buffer[at + _INTEREST] = bounded(float(interest_on(state, state.money)) / 3.0)
    buffer[at + _INCOME], buffer[at + _RENT] = bounded(income / 4.0), bounded(rent / 4.0)
    buffer[at + _RESALE], buffer[at + _EXPIRY] = bounded(resale / 15.0), bounded(expiry)
    buffer[at + _OPEN_SLOTS] = bounded(float(open_slots - 4) / 2.0)


def write_deck(buffer: vec[float], at: i64, state: State) -> None:
    """The deck's columns, which must be empty."""
    suits, ranks = vec[float]([0.0] * 4), vec[float]([0.0] * (ACE + 1))
    faces = equal_ranks = most = 0.0
    for card in state.deck:
        if card.enhancement:
            buffer[at + _ENHANCEMENTS + card.enhancement - 1] += 0.25
        if card.seal:
            buffer[at + _SEALS + card.seal - 1] += 0.5
        if card.edition:
            buffer[at + _EDITIONS] += 0.5
        if card.rank_bit:
            suits[card.suit] += 1.0
            most = max(most, suits[card.suit])
            equal_ranks += ranks[card.rank]
            ranks[card.rank] += 1.0
            if card.rank_bit & FACE_RANKS:
                faces += 1.0
    for column in range(at + _ENHANCEMENTS, at + _EDITIONS + 1):
        buffer[column] = bounded(buffer[column])
    size = float(max(2, len(state.deck)))
    buffer[at + FIRST_DECK_COLUMN] = bounded((size - 52.0) / 10.0)
    buffer[at + _SUIT] = bounded(5.0 * (most / size - 0.25))
    buffer[at + _RANKS] = bounded(30.0 * (2.0 * equal_ranks / (size * (size - 1.0)) - 0.06))
    buffer[at + _FACES] = bounded(5.0 * (faces / size - 0.23))
