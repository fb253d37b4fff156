"""Writes `BalatroAssisted-v1`'s observation: the moment, the holdings, and a row for each candidate."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i16, i64, u8

from balatro_engine.actions import BUY, DISCARD, PLAY, REROLL, SELECT_BLIND
from balatro_engine.core.items import Item
from balatro_engine.core.state import IN_PACK, SELECTING_HAND, SHOP, State
from balatro_engine.encodings.assisted_v1 import afterstate, items
from balatro_engine.encodings.assisted_v1.afterstate import AFTERSTATE, AFTERSTATE_WIDTH, FIRST_DECK_COLUMN
from balatro_engine.encodings.assisted_v1.items import ITEM, ITEM_WIDTH, VOCABULARY
from balatro_engine.encodings.candidate_controls import ACTIONS, CANDIDATE_ROWS, CandidateControls
from balatro_engine.encodings.columns import Columns, bounded, softened
from balatro_engine.game import Game, state_of
from balatro_engine.lookahead.frozen.heuristic.first_guess import first_voucher
from balatro_engine.lookahead.frozen.search.afterstate_planner import AfterstateLookahead
from balatro_engine.lookahead.frozen.search.afterstates import SETTLED, Afterstate
from balatro_engine.lookahead.frozen.tools.candidates import Candidate, best_of

HOLDING_ROWS: Final = 48
IDS_A_CANDIDATE: Final = 3  # What it gains, what it loses, and what it leaves open.

STATE: Final = Columns()
_IN_ROUND: Final = STATE.add("in_round")
_IN_SHOP: Final = STATE.add("in_shop")
_IN_PACK: Final = STATE.add("in_pack")
_PICKS_LEFT: Final = STATE.add("picks_left")
_PACKS: Final = STATE.add("packs_on_sale")
_REROLL_COST: Final = STATE.add("reroll_cost")
_ON_SALE: Final = STATE.add("gains_on_sale")
_LEAST_LOSS: Final = STATE.add("least_loss_from_a_sale")
_ANTE: Final = STATE.add("ante")
_MONEY: Final = STATE.add("money")
_HANDS_LEFT: Final = STATE.add("hands_left")
_DISCARDS_LEFT: Final = STATE.add("discards_left")
_CHIPS: Final = STATE.add("chips_of_target")
STATE_WIDTH: Final[i64] = len(STATE.names)

CANDIDATE: Final = Columns()
_PRESENT: Final = CANDIDATE.add("present")
_STARTS_ROUND: Final = CANDIDATE.add("starts_round")
_OPEN: Final = CANDIDATE.add("leaves_effect_open")
CANDIDATE.add("leaves_shelf_open")
CANDIDATE.add("leaves_pack_open")
_LASTING: Final = CANDIDATE.add("card_gain")
_GAIN: Final = CANDIDATE.add("gain")
_REGRET: Final = CANDIDATE.add("value_below_best")
_PLAYS: Final = CANDIDATE.add("plays")
_DISCARDS: Final = CANDIDATE.add("discards")
_SCORE: Final = CANDIDATE.add("score_of_needed")
_CLEARS: Final = CANDIDATE.add("clear_chance")
_HANDS_AFTER: Final = CANDIDATE.add("hands_left_after")
_GAINED: Final = CANDIDATE.include("gained", ITEM)
_LOST: Final = CANDIDATE.include("lost", ITEM)
_AFTER: Final = CANDIDATE.include("after", AFTERSTATE)
CANDIDATE_WIDTH: Final[i64] = len(CANDIDATE.names)


@final
class Buffers:
    """The observations of a whole batch, which are updated in place."""

    def __init__(self, games: i64) -> None:
        self.state = vec[float]([0.0] * (games * STATE_WIDTH))
        self.holdings = vec[float]([0.0] * (games * HOLDING_ROWS * ITEM_WIDTH))
        self.holding_ids = vec[i16]([0] * (games * HOLDING_ROWS))
        self.candidates = vec[float]([0.0] * (games * CANDIDATE_ROWS * CANDIDATE_WIDTH))
        self.candidate_ids = vec[i16]([0] * (games * CANDIDATE_ROWS * IDS_A_CANDIDATE))
        self.action_mask = vec[u8](bytes(games * ACTIONS))


def _wipe(numbers: vec[float], width: i64, ids: vec[i16], ids_a_row: i64, first: i64, rows: i64) -> None:
    for place in range(first * width, (first + rows) * width):
        numbers[place] = 0.0
    for place in range(first * ids_a_row, (first + rows) * ids_a_row):
        ids[place] = 0


@final
class AfterstateControls(CandidateControls):
    def __init__(
        self,
        buffers: Buffers,
        index: i64,
        lookahead: AfterstateLookahead,
        autoplay: bool,
        allow_restart: bool,
    ) -> None:
        super().__init__(buffers.action_mask, index, lookahead, autoplay, allow_restart)
        self.buffers = buffers
        self.planner = lookahead
        self.holdings: i64 = 0

    def look(self, game: Game) -> str:
        state, buffers = state_of(game), self.buffers
        first = self.index * CANDIDATE_ROWS
        _wipe(
            buffers.candidates,
            CANDIDATE_WIDTH,
            buffers.candidate_ids,
            IDS_A_CANDIDATE,
            first,
            len(self.candidates),
        )
        self.list_candidates(game)
        self._write_state(state)
        best_value = best_of(self.candidates).value if self.candidates else 0.0
        row = first
        for candidate in self.candidates:
            self._write_move(row * CANDIDATE_WIDTH, state, candidate, best_value)
            if isinstance(candidate, Afterstate):
                self._write_afterstate(row, candidate)
                del candidate.state  # The next game then reuses memory that is still in the CPU's cache.
            row += 1
        self._write_holdings(state)
        if self.holdings > HOLDING_ROWS:
            return f"the run holds {self.holdings} things, and the observation has room for {HOLDING_ROWS}"
        return ""

    def _write_state(self, state: State) -> None:
        buffer, at = self.buffers.state, self.index * STATE_WIDTH
        for column in range(at, at + STATE_WIDTH):
            buffer[column] = 0.0
        buffer[at + _ANTE] = bounded(float(state.ante - 4) / 3.0)
        buffer[at + _MONEY] = bounded(float(state.money) / 25.0)
        if state.phase == SELECTING_HAND:
            buffer[at + _IN_ROUND] = 1.0
            buffer[at + _HANDS_LEFT] = bounded(float(state.hands_left) / 4.0)
            buffer[at + _DISCARDS_LEFT] = bounded(float(state.discards_left) / 4.0)
            buffer[at + _CHIPS] = bounded(state.chips / state.target)
        elif state.phase == IN_PACK:
            buffer[at + _IN_PACK] = 1.0
            buffer[at + _PICKS_LEFT] = bounded(float(state.picks_left - 1))
        if state.phase == SHOP:
            on_sale = 0.0
            for candidate in self.candidates:
                if candidate.move().code == BUY:
                    on_sale += max(0.0, candidate.value)
            buffer[at + _IN_SHOP], buffer[at + _ON_SALE] = 1.0, softened(on_sale)
            buffer[at + _REROLL_COST] = bounded(float(state.reroll_cost) / 5.0)
            least_loss = self.planner.least_loss
            buffer[at + _LEAST_LOSS] = softened(least_loss if least_loss >= 0.0 else 2.0)
        buffer[at + _PACKS] = bounded(float(len(state.packs)) / 2.0)

    def _write_move(self, at: i64, state: State, candidate: Candidate, best_value: float) -> None:
        buffer, code = self.buffers.candidates, candidate.move().code
        buffer[at + _PRESENT] = 1.0
        buffer[at + _STARTS_ROUND] = float(code == SELECT_BLIND)
        buffer[at + _LASTING] = softened(2.0 * candidate.lasting)
        buffer[at + _REGRET] = softened(10.0 * (best_value - candidate.value))
        if state.phase != SELECTING_HAND:
            buffer[at + _GAIN] = softened(candidate.value)
            return
        buffer[at + _PLAYS], buffer[at + _DISCARDS] = float(code == PLAY), float(code == DISCARD)
        buffer[at + _SCORE] = bounded(candidate.score / max(1.0, state.target - state.chips))
        buffer[at + _CLEARS] = candidate.clear
        buffer[at + _HANDS_AFTER] = bounded(candidate.hands_left / 4.0)

    def _write_afterstate(self, row: i64, after: Afterstate) -> None:
        buffer, ids = self.buffers.candidates, self.buffers.candidate_ids
        at, first_id = row * CANDIDATE_WIDTH, row * IDS_A_CANDIDATE
        if after.gained is not None:
            ids[first_id] = i16(items.write_item(buffer, at + _GAINED, after.gained))
        if after.lost is not None:
            ids[first_id + 1] = i16(items.write_item(buffer, at + _LOST, after.lost))
        if after.open != SETTLED:
            buffer[at + _OPEN + after.open - 1] = 1.0
            rerolled: i64 = items.REROLL_ID if after.move().code == REROLL else items.BOSS_REROLL_ID
            ids[first_id + 2] = i16(rerolled if after.item is None else VOCABULARY.id_of(after.item))
        afterstate.write_build(buffer, at + _AFTER, after)
        first_row = self.index * CANDIDATE_ROWS
        if row == first_row or after.changes_deck:
            afterstate.write_deck(buffer, at + _AFTER, after.state)
        else:
            model = first_row * CANDIDATE_WIDTH + _AFTER
            for column in range(FIRST_DECK_COLUMN, AFTERSTATE_WIDTH):
                buffer[at + _AFTER + column] = buffer[model + column]

    def _write_holdings(self, state: State) -> None:
        buffers, first = self.buffers, self.index * HOLDING_ROWS
        _wipe(buffers.holdings, ITEM_WIDTH, buffers.holding_ids, 1, first, min(self.holdings, HOLDING_ROWS))
        self.holdings = 0
        self._hold(VOCABULARY.id_of(state.settings.deck))
        self._hold(state.settings.stake)
        self._hold(VOCABULARY.id_of(state.boss))
        for joker in state.jokers:
            self._hold_item(joker)
        vouchers = state.owned_vouchers
        while vouchers:
            self._hold(VOCABULARY.id_of(first_voucher(vouchers)))
            vouchers &= vouchers - 1
        for tag in state.tags:
            self._hold(VOCABULARY.id_of(tag))
        for item in state.consumables:
            self._hold_item(item)

    def _hold(self, id: i64) -> None:
        if self.holdings < HOLDING_ROWS:
            row = self.index * HOLDING_ROWS + self.holdings
            self.buffers.holdings[row * ITEM_WIDTH + items.PRESENT] = 1.0
            self.buffers.holding_ids[row] = i16(id)
        self.holdings += 1

    def _hold_item(self, item: Item) -> None:
        row = self.index * HOLDING_ROWS + self.holdings
        fits = self.holdings < HOLDING_ROWS
        self._hold(items.write_item(self.buffers.holdings, row * ITEM_WIDTH, item) if fits else 0)
