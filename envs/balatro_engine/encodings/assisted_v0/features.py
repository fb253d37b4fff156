"""Writes a position's numbers and its candidates' rows."""

import math
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.actions import ACTION_NAMES, BUY, PICK, PLAY, SHELF
from balatro_engine.core.cards import MAX_PLAYED, count_bits
from balatro_engine.core.items import NOT_PERISHABLE, CardOffer, Item, Joker
from balatro_engine.core.poker import HAND_TYPES, NO_HAND
from balatro_engine.core.state import BOSS, SELECTING_HAND, State
from balatro_engine.encodings.columns import Columns, bounded, softened
from balatro_engine.encodings.slots_v0.items import VOCABULARY
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.frozen.heuristic.estimates import log_of, log_usual_boss
from balatro_engine.lookahead.frozen.heuristic.offers import Valuer
from balatro_engine.lookahead.frozen.tools.candidates import Candidate, best_of
from balatro_engine.lookahead.frozen.tools.gauge import Gauge
from balatro_engine.rules.antes import blind_target
from balatro_engine.rules.rounds import interest_on

STATE: Final = Columns()
_ANTE: Final = STATE.add("ante")
_NEAR_END: Final = STATE.add("nearness_of_end")
_ANTES_LEFT: Final = STATE.add("antes_left")
_STAKE: Final = STATE.add("stake")
_MONEY: Final = STATE.add("money")
_INTEREST: Final = STATE.add("interest")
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
_NOW_NEXT_ANTE: Final = STATE.add("log_score_over_next_ante")
_GROWTH: Final = STATE.add("log_score_growth")
_LATER_FINAL: Final = STATE.add("later_log_score_over_last_ante")
_GOAL_LEVEL: Final = STATE.add("log_goal_level")
_CHIP: Final = STATE.add("log_worth_of_a_chip")
_MULT: Final = STATE.add("log_worth_of_a_mult")
_URGENCY: Final = STATE.add("log_urgency")
_BEST_GAIN: Final = STATE.add("best_gain")
_ON_SALE: Final = STATE.add("gains_on_sale")
_RISK: Final = STATE.add("risk")
_ASSETS: Final = STATE.add("assets")
STATE_WIDTH: Final[i64] = len(STATE.names)

CANDIDATE: Final = Columns()
_PRESENT: Final = CANDIDATE.add("present")
_MOVE: Final = CANDIDATE.add("move", len(ACTION_NAMES))
_HAND: Final = CANDIDATE.add("hand_type", HAND_TYPES)
_CARDS: Final = CANDIDATE.add("cards")
_EDITION: Final = CANDIDATE.add("edition", 4)
_SEAL: Final = CANDIDATE.add("seal", 4)
_ETERNAL: Final = CANDIDATE.add("eternal")
_PERISHABLE: Final = CANDIDATE.add("perishable")
_RENTAL: Final = CANDIDATE.add("rental")
_SELLS: Final = CANDIDATE.add("sells_a_joker")
_SOLD_SLOT: Final = CANDIDATE.add("sold_joker_slot")
_SCORE: Final = CANDIDATE.add("score_of_needed")
_CLEARS: Final = CANDIDATE.add("clear_chance")
_PROGRESS: Final = CANDIDATE.add("progress")
_HANDS_AFTER: Final = CANDIDATE.add("hands_left_after")
_DOLLARS: Final = CANDIDATE.add("dollars")
_MONEY_AFTER: Final = CANDIDATE.add("money_after")
_INTEREST_CHANGE: Final = CANDIDATE.add("interest_change")
_NOW_CHANGE: Final = CANDIDATE.add("log_score_change")
_LATER_CHANGE: Final = CANDIDATE.add("later_log_score_change")
_RISK_CHANGE: Final = CANDIDATE.add("risk_change")
_WEALTH: Final = CANDIDATE.add("wealth_change")
_LASTING: Final = CANDIDATE.add("lasting_gain")
_GAIN: Final = CANDIDATE.add("gain")
_REGRET: Final = CANDIDATE.add("value_below_best")
_FINE_REGRET: Final = CANDIDATE.add("value_below_best_magnified")
WIDTH: Final[i64] = len(CANDIDATE.names)


def write_state(
    buffer: vec[float], at: i64, state: State, valuer: Valuer | None, candidates: list[Candidate]
) -> None:
    """`valuer` is None except between rounds."""
    for column in range(STATE_WIDTH):
        buffer[at + column] = 0.0
    in_round = state.phase == SELECTING_HAND
    log_target = log_of(state.target if in_round else blind_target(state, state.blind))
    buffer[at + _ANTE] = float(state.ante) / 8.0
    buffer[at + _ANTES_LEFT] = bounded(float(state.settings.ante_end - state.ante) / 8.0)
    rounds_left = 3 * (state.settings.ante_end - state.ante) + BOSS - state.blind
    buffer[at + _NEAR_END] = 2.0 / float(1 + max(0, rounds_left))
    buffer[at + _STAKE] = float(state.settings.stake - 1) / 7.0
    buffer[at + _MONEY] = bounded(float(state.money) / 25.0)
    buffer[at + _INTEREST] = bounded(float(interest_on(state, state.money)) / 5.0)
    buffer[at + _INTEREST_CAP] = float(state.interest_cap) / 50.0
    buffer[at + _HANDS_LEFT] = bounded(float(state.hands_left) / 4.0)
    buffer[at + _DISCARDS_LEFT] = bounded(float(state.discards_left) / 4.0)
    buffer[at + _HAND_SIZE] = bounded(float(state.hand_size()) / 8.0)
    buffer[at + _DECK] = bounded(float(len(state.deck)) / 52.0)
    buffer[at + _JOKER_ROOM] = bounded(float(state.joker_slots - len(state.jokers)) / 5.0)
    buffer[at + _CONSUMABLE_ROOM] = bounded(float(state.consumable_slots - len(state.consumables)) / 2.0)
    buffer[at + _REROLL_COST] = bounded(float(state.reroll_cost) / 10.0)
    buffer[at + _PICKS_LEFT] = bounded(float(state.picks_left) / 2.0)
    buffer[at + _TARGET] = bounded(log_target / 10.0)
    if in_round:
        buffer[at + _CHIPS] = bounded(state.chips / state.target)
        buffer[at + _CLEAR] = best_of(candidates).clear
    if valuer is not None:
        _write_standing(buffer, at, valuer, log_target)
        on_sale = 0.0
        for candidate in candidates:
            if candidate.move().code == BUY and candidate.value > 0.0:
                on_sale += candidate.value
        buffer[at + _BEST_GAIN] = softened(best_of(candidates).value)
        buffer[at + _ON_SALE] = softened(on_sale)


def _write_standing(buffer: vec[float], at: i64, valuer: Valuer, log_target: float) -> None:
    fair, standing = valuer.fair, valuer.base
    last_ante = max(fair.ante, fair.settings.ante_end)
    buffer[at + _NOW] = bounded(standing.now - log_target)
    buffer[at + _NOW_BOSS] = bounded(standing.now - log_of(blind_target(fair, BOSS)))
    buffer[at + _NOW_NEXT_ANTE] = bounded(standing.now - log_usual_boss(fair, min(last_ante, fair.ante + 1)))
    buffer[at + _GROWTH] = bounded(2.0 * (standing.later - standing.now))
    buffer[at + _LATER_FINAL] = bounded((standing.later - log_usual_boss(fair, last_ante)) / 2.0)
    buffer[at + _GOAL_LEVEL] = bounded(log_of(float(fair.levels[standing.goal])) / 2.0)
    gauge = Gauge(trial_copy(fair), standing.goal)
    buffer[at + _CHIP] = bounded(math.log(max(1e-9, 150.0 * gauge.chip)))
    buffer[at + _MULT] = bounded(math.log(max(1e-9, 25.0 * gauge.mult)))
    buffer[at + _URGENCY] = bounded(log_of(1.0 + standing.urgency) - 1.0)
    buffer[at + _RISK] = softened(standing.risk)
    buffer[at + _ASSETS] = bounded(standing.assets)


def _offer(state: State, candidate: Candidate) -> Item | None:
    """What it takes from the shelf or the pack."""
    move = candidate.move()
    if move.code == PICK:
        return state.pack_cards[move.index]
    return state.shop[move.index] if move.code == BUY and move.place == SHELF else None


def item_id(state: State, candidate: Candidate) -> i64:
    offer = _offer(state, candidate)
    if isinstance(offer, CardOffer) and offer.card.enhancement:
        return offer.card.enhancement
    return 0 if candidate.item is None else VOCABULARY.id_of(candidate.item)


def write_candidate(
    buffer: vec[float], at: i64, state: State, candidate: Candidate, best_value: float
) -> None:
    """Fills a row that is empty."""
    move = candidate.move()
    buffer[at + _PRESENT] = 1.0
    buffer[at + _MOVE + move.code] = 1.0
    if candidate.hand != NO_HAND:
        buffer[at + _HAND + candidate.hand] = 1.0
    buffer[at + _CARDS] = float(count_bits(move.mask)) / float(MAX_PLAYED)
    if candidate.edition:
        buffer[at + _EDITION + candidate.edition - 1] = 1.0
    offer = _offer(state, candidate)
    if isinstance(offer, Joker):
        buffer[at + _ETERNAL] = float(offer.eternal)
        buffer[at + _PERISHABLE] = float(offer.rounds_left != NOT_PERISHABLE)
        buffer[at + _RENTAL] = float(offer.rental)
    elif isinstance(offer, CardOffer) and offer.card.seal:
        buffer[at + _SEAL + offer.card.seal - 1] = 1.0
    if candidate.sold is not None:
        buffer[at + _SELLS] = 1.0
        buffer[at + _SOLD_SLOT] = bounded(float(candidate.moves[0].index) / 4.0)
    if move.code == PLAY:
        buffer[at + _SCORE] = bounded(candidate.score / max(1.0, state.target - state.chips))
    buffer[at + _CLEARS] = candidate.clear
    buffer[at + _PROGRESS] = bounded(candidate.progress)
    buffer[at + _HANDS_AFTER] = bounded(candidate.hands_left / 4.0)
    buffer[at + _DOLLARS] = bounded(candidate.dollars / 10.0)
    money = state.money + i64(max(-1e9, min(1e9, candidate.dollars)))
    buffer[at + _MONEY_AFTER] = bounded(float(money) / 25.0)
    interest = interest_on(state, money) - interest_on(state, state.money)
    buffer[at + _INTEREST_CHANGE] = bounded(float(interest) / 2.0)
    buffer[at + _NOW_CHANGE] = softened(2.0 * candidate.now)
    buffer[at + _LATER_CHANGE] = softened(2.0 * candidate.later)
    buffer[at + _RISK_CHANGE] = softened(candidate.risk)
    buffer[at + _WEALTH] = softened(2.0 * candidate.wealth)
    buffer[at + _LASTING] = softened(2.0 * candidate.lasting)
    if state.phase != SELECTING_HAND:
        buffer[at + _GAIN] = softened(2.0 * candidate.value)
    regret = best_value - candidate.value
    buffer[at + _REGRET] = bounded(10.0 * regret)
    buffer[at + _FINE_REGRET] = bounded(math.log(1.0 + 1000.0 * regret) / 4.0)
