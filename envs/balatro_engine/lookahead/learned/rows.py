"""Writes a row of features for each afterstate of many games."""

import math
from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64, u8

from balatro_engine.actions import BUY
from balatro_engine.core.items import NOT_PERISHABLE
from balatro_engine.core.kinds import Kind
from balatro_engine.core.state import SHOP, State
from balatro_engine.encodings.assisted_v1.afterstate import AFTERSTATE, FIRST_DECK_COLUMN, write_build
from balatro_engine.encodings.assisted_v1.items import ITEM, VOCABULARY, write_item
from balatro_engine.encodings.columns import Columns, bounded, softened
from balatro_engine.game import Game, state_of
from balatro_engine.lookahead.frozen.heuristic.first_guess import first_voucher
from balatro_engine.lookahead.frozen.search.afterstates import SETTLED, Afterstate
from balatro_engine.lookahead.learned.build import JOKER_ROWS, Build, arranged
from balatro_engine.lookahead.learned.deck import DECK, DECK_WIDTH
from balatro_engine.lookahead.learned.planner import LearnedLookahead

IDS: Final[i64] = VOCABULARY.size
_GOALS: Final = 7

POSITION: Final = Columns()
POSITION.names += AFTERSTATE.names[:FIRST_DECK_COLUMN]
POSITION.add("won")  # Left at 0, so that a run that is won is played like any other.
_STAKE: Final = POSITION.add("stake")
_MONEY: Final = POSITION.add("money")
_PLAYS: Final = POSITION.add("share_of_plays", _GOALS)
_CHIP: Final = POSITION.add("log_gain_from_a_chip")
_MULT: Final = POSITION.add("log_gain_from_a_mult")
_LEVEL: Final = POSITION.add("gain_from_a_level")
_WEAKEST: Final = POSITION.add("share_of_weakest_sellable_joker")
_PERISHING: Final = POSITION.add("share_of_perishable_jokers")
_DECK: Final = POSITION.include("deck", DECK)

JOKER: Final = Columns()
JOKER.names += ITEM.names
_SHARE: Final = JOKER.add("share_of_score")
_JOKER_WIDTH: Final[i64] = len(JOKER.names)

MOVE: Final = Columns()
_OPEN: Final = MOVE.add("leaves_open", 3)
_CARD_GAIN: Final = MOVE.add("card_gain")
_IN_SHOP: Final = MOVE.add("in_shop")
_PICKS_LEFT: Final = MOVE.add("picks_left")
_PACKS: Final = MOVE.add("packs_on_sale")
_REROLL_COST: Final = MOVE.add("reroll_cost")
_ON_SALE: Final = MOVE.add("gains_on_sale")
_LEAST_LOSS: Final = MOVE.add("least_loss_from_a_sale")
_DECK_CHANGE: Final = MOVE.include("deck_change", DECK)
_CHANGE_SCALE: Final = 4.0

# A row has the position, the move, the jokers and the jokers' ids, in this order.
_MOVE: Final[i64] = len(POSITION.names)
_JOKERS: Final[i64] = _MOVE + len(MOVE.names)
_JOKER_IDS: Final[i64] = _JOKERS + JOKER_ROWS * _JOKER_WIDTH
WIDTH: Final[i64] = _JOKER_IDS + JOKER_ROWS
_EMPTY_ROW: Final = vec[float]([0.0] * WIDTH)
_NO_HOLDINGS: Final = vec[u8](bytes(IDS))


@final
class Rows:
    """`holdings` counts every item by its id, so jokers past the first `JOKER_ROWS` are still seen."""

    def __init__(self, games: list[Game], lookaheads: list[LearnedLookahead], keep_states: bool) -> None:
        self.numbers = vec[float]()
        self.holdings = vec[u8]()
        self.candidates: list[list[Afterstate]] = []
        self.guesses: list[float] = []
        for index, game in enumerate(games):
            listed = lookaheads[index].afterstates(game)
            self.candidates.append(listed)
            self.guesses.append(lookaheads[index].base_guess)
            if listed:
                self._add(state_of(game), listed, lookaheads[index])
            for after in [] if keep_states else listed:
                del after.state  # The next game then reuses memory that is still in the CPU's cache.

    def _add(self, state: State, listed: list[Afterstate], lookahead: LearnedLookahead) -> None:
        samples, first = lookahead.usual, len(self.numbers)
        assert samples is not None
        on_sale = 0.0
        for after in listed:
            on_sale += max(0.0, after.value) if after.move().code == BUY else 0.0
        base = lookahead.builds.of(listed[0].state, samples, listed[0].forecast.goal)
        for after in listed:
            at: i64 = len(self.numbers)
            self.numbers = buffer = extend(self.numbers, _EMPTY_ROW)
            same = after.forecast is listed[0].forecast and len(after.state.jokers) == len(state.jokers)
            build = base if same else lookahead.builds.of(after.state, samples, after.forecast.goal)
            write_build(buffer, at, after)
            _write_position(buffer, at, after.state, build)
            _write_jokers(buffer, at, after.state, build)
            lookahead.decks.write(buffer, at + _DECK, after.state, build)
            _write_move(buffer, at + _MOVE, state, after, on_sale, lookahead.least_loss)
            for column in range(DECK_WIDTH if after.changes_deck else 0):
                change = buffer[at + _DECK + column] - buffer[first + _DECK + column]
                buffer[at + _MOVE + _DECK_CHANGE + column] = bounded(_CHANGE_SCALE * change)
            self._count_holdings(after.state)

    def _count_holdings(self, state: State) -> None:
        at: i64 = len(self.holdings)
        self.holdings = extend(self.holdings, _NO_HOLDINGS)
        self.holdings[at + state.settings.stake] = 1
        self._count(at, state.settings.deck)
        self._count(at, state.boss)
        for joker in state.jokers:
            if not joker.debuff:
                self._count(at, joker.kind)
        for item in state.consumables:
            self._count(at, item.kind)
        for tag in state.tags:
            self._count(at, tag)
        vouchers = state.owned_vouchers
        while vouchers:
            self._count(at, first_voucher(vouchers))
            vouchers &= vouchers - 1

    def _count(self, at: i64, kind: Kind) -> None:
        """The network has never met more than a few of one item, so further ones would only mislead it."""
        place = at + VOCABULARY.id_of(kind)
        self.holdings[place] = u8(min(4, i64(self.holdings[place]) + 1))


def _write_position(buffer: vec[float], at: i64, state: State, build: Build) -> None:
    buffer[at + _STAKE] = float(8 - state.settings.stake) / 4.0
    buffer[at + _MONEY] = bounded(float(state.money) / 40.0 - 0.5)
    for hand in range(i64(_GOALS)):
        buffer[at + _PLAYS + hand] = 2.0 * float(state.plays[hand]) / float(4 + state.hands_played)
    buffer[at + _CHIP] = bounded(math.log(max(1e-9, 150.0 * build.chip)))
    buffer[at + _MULT] = bounded(math.log(max(1e-9, 20.0 * build.mult)))
    buffer[at + _LEVEL] = bounded(4.0 * build.level - 1.0)


def _write_jokers(buffer: vec[float], at: i64, state: State, build: Build) -> None:
    weakest, perishing = 2.0 if len(state.jokers) >= state.joker_slots else 0.0, 0.0
    row: i64 = 0
    for joker in arranged(state)[:JOKER_ROWS]:
        share, place = build.shares[row], at + _JOKERS + row * _JOKER_WIDTH
        buffer[at + _JOKER_IDS + row] = float(write_item(buffer, place, joker))
        buffer[place + _SHARE] = bounded(2.0 * share)
        if not joker.eternal:
            weakest = min(weakest, share)
        if joker.rounds_left != NOT_PERISHABLE:
            perishing += share
        row += 1
    buffer[at + _WEAKEST], buffer[at + _PERISHING] = bounded(2.0 * weakest), bounded(perishing)


def _write_move(
    buffer: vec[float], at: i64, before: State, after: Afterstate, on_sale: float, least_loss: float
) -> None:
    if after.open != SETTLED:
        buffer[at + _OPEN + after.open - 1] = 1.0
    buffer[at + _CARD_GAIN] = softened(2.0 * after.lasting)
    buffer[at + _PICKS_LEFT] = bounded(float(max(0, before.picks_left - 1)))
    buffer[at + _PACKS] = bounded(float(len(before.packs)) / 2.0)
    if before.phase == SHOP:
        buffer[at + _IN_SHOP], buffer[at + _ON_SALE] = 1.0, softened(on_sale)
        buffer[at + _REROLL_COST] = bounded(float(before.reroll_cost) / 5.0)
        buffer[at + _LEAST_LOSS] = softened(least_loss if least_loss >= 0.0 else 2.0)
