"""Writes `BalatroAssisted-v0`'s observation."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i16, i64, u8

from balatro_engine.core.poker import NO_HAND
from balatro_engine.core.state import State
from balatro_engine.encodings.assisted_v0 import features
from balatro_engine.encodings.candidate_controls import ACTIONS, CANDIDATE_ROWS, CandidateControls
from balatro_engine.encodings.slots_v0 import items, position
from balatro_engine.encodings.slots_v0.layout import CONSUMABLE_AREA, JOKER_AREA, wipe
from balatro_engine.game import Game, state_of
from balatro_engine.lookahead.frozen.search.planner import Lookahead
from balatro_engine.lookahead.frozen.tools.candidates import best_of

BUILD_ROWS: Final = 32
IDS_A_CANDIDATE: Final = 2  # Its item, and the joker sold to make room.


@final
class Buffers:
    """The observations of a whole batch, which are updated in place."""

    def __init__(self, games: i64) -> None:
        self.state = vec[float]([0.0] * (games * features.STATE_WIDTH))
        self.context = vec[u8](bytes(games * position.SHARED_CONTEXT_WIDTH))
        self.build = vec[u8](bytes(games * BUILD_ROWS * items.WIDTH))
        self.build_ids = vec[i16]([0] * (games * BUILD_ROWS))
        self.candidates = vec[float]([0.0] * (games * CANDIDATE_ROWS * features.WIDTH))
        self.candidate_ids = vec[i16]([0] * (games * CANDIDATE_ROWS * IDS_A_CANDIDATE))
        self.action_mask = vec[u8](bytes(games * ACTIONS))


@final
class AssistedControls(CandidateControls):
    def __init__(
        self, buffers: Buffers, index: i64, lookahead: Lookahead, autoplay: bool, allow_restart: bool
    ) -> None:
        super().__init__(buffers.action_mask, index, lookahead, autoplay, allow_restart)
        self.buffers = buffers
        self.build_rows: i64 = 0
        self.counts = position.new_counts()

    def look(self, game: Game) -> str:
        state = state_of(game)
        shown: i64 = len(self.candidates)
        self.list_candidates(game)
        best = best_of(self.candidates) if self.candidates else None
        valuer = self.lookahead.valuer
        buffers = self.buffers
        features.write_state(buffers.state, self.index * features.STATE_WIDTH, state, valuer, self.candidates)
        context = self.index * position.SHARED_CONTEXT_WIDTH
        position.write_run_context(buffers.context, context, state)
        goal = NO_HAND if valuer is None else valuer.base.goal
        position.write_round_context(buffers.context, context, state, goal, self.counts)
        self._write_candidates(state, shown, 0.0 if best is None else best.value)
        return self._write_build(state)

    def _write_candidates(self, state: State, shown: i64, best_value: float) -> None:
        buffers = self.buffers
        row = self.index * CANDIDATE_ROWS
        for place in range(row * features.WIDTH, (row + shown) * features.WIDTH):
            buffers.candidates[place] = 0.0
        for place in range(row * IDS_A_CANDIDATE, (row + shown) * IDS_A_CANDIDATE):
            buffers.candidate_ids[place] = 0
        for candidate in self.candidates:
            features.write_candidate(buffers.candidates, row * features.WIDTH, state, candidate, best_value)
            buffers.candidate_ids[row * IDS_A_CANDIDATE] = i16(features.item_id(state, candidate))
            if candidate.sold is not None:
                buffers.candidate_ids[row * IDS_A_CANDIDATE + 1] = i16(items.VOCABULARY.id_of(candidate.sold))
            row += 1

    def _write_build(self, state: State) -> str:
        buffers = self.buffers
        first = self.index * BUILD_ROWS
        wipe(buffers.build, first * items.WIDTH, self.build_rows * items.WIDTH)
        for row in range(first, first + self.build_rows):
            buffers.build_ids[row] = 0
        jokers: i64 = len(state.jokers)
        owned: i64 = jokers + len(state.consumables)
        self.build_rows = min(owned, BUILD_ROWS)
        for row in range(self.build_rows):
            at = (first + row) * items.WIDTH
            if row < jokers:
                id = items.write_item(buffers.build, at, state, JOKER_AREA, row)
            else:
                id = items.write_item(buffers.build, at, state, CONSUMABLE_AREA, row - jokers)
            buffers.build_ids[first + row] = i16(id)
        if owned > BUILD_ROWS:
            return f"the build has {owned} cards, and the observation has room for {BUILD_ROWS}"
        return ""
