"""Writes a position's numbers and its candidates' rows."""

import math
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.actions import ACTION_NAMES, PLAY
from balatro_engine.core.cards import MAX_PLAYED, count_bits
from balatro_engine.core.poker import HAND_TYPES, NO_HAND
from balatro_engine.core.state import BOSS, SELECTING_HAND, State
from balatro_engine.drivers.slots.layout import Columns
from balatro_engine.lookahead.appraisal import Standing
from balatro_engine.lookahead.candidates import Candidate
from balatro_engine.rules.antes import blind_target

BOUND: Final = 10.0

STATE: Final = Columns()
_ANTE: Final = STATE.add("ante")
_ANTES_LEFT: Final = STATE.add("antes_left")
_STAKE: Final = STATE.add("stake")
_MONEY: Final = STATE.add("money")
_INTEREST_CAP: Final = STATE.add("interest_cap")
_HANDS_LEFT: Final = STATE.add("hands_left")
_DISCARDS_LEFT: Final = STATE.add("discards_left")
_HAND_SIZE: Final = STATE.add("hand_size")
_DECK: Final = STATE.add("deck_count")
_JOKER_ROOM: Final = STATE.add("free_joker_slots")
_CONSUMABLE_ROOM: Final = STATE.add("free_consumable_slots")
_REROLL_COST: Final = STATE.add("reroll_cost")
_PICKS_LEFT: Final = STATE.add("picks_left")
_TARGET: Final = STATE.add("log_target")
_CHIPS: Final = STATE.add("chips_of_target")
_CLEAR: Final = STATE.add("best_clear_chance")
_NOW: Final = STATE.add("log_score_over_target")
_NOW_BOSS: Final = STATE.add("log_score_over_boss_target")
_LATER: Final = STATE.add("later_log_score")
_RISK: Final = STATE.add("risk")
_ASSETS: Final = STATE.add("assets")
STATE_WIDTH: Final[i64] = len(STATE.names)

CANDIDATE: Final = Columns()
_PRESENT: Final = CANDIDATE.add("present")
_MOVE: Final = CANDIDATE.add("move", len(ACTION_NAMES))
_HAND: Final = CANDIDATE.add("hand_type", HAND_TYPES)
_CARDS: Final = CANDIDATE.add("cards")
_EDITION: Final = CANDIDATE.add("edition", 4)
_SELLS: Final = CANDIDATE.add("sells_a_joker")
_SOLD_SLOT: Final = CANDIDATE.add("sold_joker_slot")
_SCORE: Final = CANDIDATE.add("score_of_needed")
_CLEARS: Final = CANDIDATE.add("clear_chance")
_PROGRESS: Final = CANDIDATE.add("progress")
_HANDS_AFTER: Final = CANDIDATE.add("hands_left_after")
_DOLLARS: Final = CANDIDATE.add("dollars")
_NOW_CHANGE: Final = CANDIDATE.add("log_score_change")
_LATER_CHANGE: Final = CANDIDATE.add("later_log_score_change")
_RISK_CHANGE: Final = CANDIDATE.add("risk_change")
_WEALTH: Final = CANDIDATE.add("wealth_change")
_LASTING: Final = CANDIDATE.add("lasting_gain")
_REGRET: Final = CANDIDATE.add("value_below_best")
_FINE_REGRET: Final = CANDIDATE.add("value_below_best_magnified")
WIDTH: Final[i64] = len(CANDIDATE.names)


def _bounded(x: float) -> float:
    """Linear up to 5, and then slowly on toward the bound. NaN reads as 0."""
    if -5.0 <= x <= 5.0:
        return x
    return 0.0 if x != x else math.copysign(BOUND - 25.0 / abs(x), x)


def _log(target: float) -> float:
    return math.log(target) if 1.0 <= target < 1e300 else 0.0 if target < 1.0 else 700.0


def write_state(
    sheet: vec[float], at: i64, state: State, standing: Standing | None, best: Candidate | None
) -> None:
    """`standing` is None in a round."""
    for column in range(STATE_WIDTH):
        sheet[at + column] = 0.0
    in_round = state.phase == SELECTING_HAND
    log_target = _log(state.target if in_round else blind_target(state, state.blind))
    sheet[at + _ANTE] = float(state.ante) / 8.0
    sheet[at + _ANTES_LEFT] = _bounded(float(state.settings.ante_end - state.ante) / 8.0)
    sheet[at + _STAKE] = float(state.settings.stake - 1) / 7.0
    sheet[at + _MONEY] = _bounded(float(state.money) / 25.0)
    sheet[at + _INTEREST_CAP] = float(state.interest_cap) / 50.0
    sheet[at + _HANDS_LEFT] = _bounded(float(state.hands_left) / 4.0)
    sheet[at + _DISCARDS_LEFT] = _bounded(float(state.discards_left) / 4.0)
    sheet[at + _HAND_SIZE] = _bounded(float(state.hand_size()) / 8.0)
    sheet[at + _DECK] = _bounded(float(len(state.deck)) / 52.0)
    sheet[at + _JOKER_ROOM] = _bounded(float(state.joker_slots - len(state.jokers)) / 5.0)
    sheet[at + _CONSUMABLE_ROOM] = _bounded(float(state.consumable_slots - len(state.consumables)) / 2.0)
    sheet[at + _REROLL_COST] = _bounded(float(state.reroll_cost) / 10.0)
    sheet[at + _PICKS_LEFT] = _bounded(float(state.picks_left) / 2.0)
    sheet[at + _TARGET] = _bounded(log_target / 10.0)
    if in_round and best is not None:
        sheet[at + _CHIPS] = _bounded(state.chips / state.target)
        sheet[at + _CLEAR] = best.clear
    if standing is not None:
        sheet[at + _NOW] = _bounded(standing.now - log_target)
        sheet[at + _NOW_BOSS] = _bounded(standing.now - _log(blind_target(state, BOSS)))
        sheet[at + _LATER] = _bounded((standing.later - 10.0) / 2.0)
        sheet[at + _RISK] = _bounded(standing.risk)
        sheet[at + _ASSETS] = _bounded(standing.assets)


def write_candidate(
    sheet: vec[float], at: i64, state: State, candidate: Candidate, best_value: float
) -> None:
    """Fills a row that is empty."""
    move = candidate.move()
    sheet[at + _PRESENT] = 1.0
    sheet[at + _MOVE + move.code] = 1.0
    if candidate.hand != NO_HAND:
        sheet[at + _HAND + candidate.hand] = 1.0
    sheet[at + _CARDS] = float(count_bits(move.mask)) / float(MAX_PLAYED)
    if candidate.edition:
        sheet[at + _EDITION + candidate.edition - 1] = 1.0
    if candidate.sold is not None:
        sheet[at + _SELLS] = 1.0
        sheet[at + _SOLD_SLOT] = _bounded(float(candidate.moves[0].index) / 4.0)
    if move.code == PLAY:
        sheet[at + _SCORE] = _bounded(candidate.score / max(1.0, state.target - state.chips))
    sheet[at + _CLEARS] = candidate.clear
    sheet[at + _PROGRESS] = _bounded(candidate.progress)
    sheet[at + _HANDS_AFTER] = _bounded(candidate.hands_left / 4.0)
    sheet[at + _DOLLARS] = _bounded(candidate.dollars / 10.0)
    sheet[at + _NOW_CHANGE] = _bounded(2.0 * candidate.now)
    sheet[at + _LATER_CHANGE] = _bounded(2.0 * candidate.later)
    sheet[at + _RISK_CHANGE] = _bounded(candidate.risk)
    sheet[at + _WEALTH] = _bounded(5.0 * candidate.wealth)
    sheet[at + _LASTING] = _bounded(5.0 * candidate.lasting)
    regret = best_value - candidate.value
    sheet[at + _REGRET] = _bounded(2.0 * regret)
    sheet[at + _FINE_REGRET] = _bounded(math.log(1.0 + 1000.0 * regret) / 4.0)
