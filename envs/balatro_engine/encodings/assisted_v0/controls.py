"""Shows look-ahead's candidates, and makes the moves of the one that is picked."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i16, i64, u8

from balatro_engine.actions import CASH_OUT, RESTART_RUN, Action
from balatro_engine.core.poker import NO_HAND
from balatro_engine.core.state import ROUND_EVAL, SELECTING_HAND, State
from balatro_engine.encodings.assisted_v0 import features
from balatro_engine.encodings.slots_v0 import items, position
from balatro_engine.encodings.slots_v0.layout import CONSUMABLE_AREA, JOKER_AREA, wipe
from balatro_engine.episodes.batch import Controls
from balatro_engine.game import Game, state_of
from balatro_engine.lookahead.search.planner import Lookahead
from balatro_engine.lookahead.tools.candidates import Candidate, best_of
from balatro_engine.rules.legality import refusal

CANDIDATE_ROWS: Final = 32
BUILD_ROWS: Final = 32
IDS_A_CANDIDATE: Final = 2  # Its item, and the joker sold to make room.
RESTART_ACTION: Final = 0
FIRST_CANDIDATE_ACTION: Final = 1
ACTIONS: Final = FIRST_CANDIDATE_ACTION + CANDIDATE_ROWS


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
class AssistedControls(Controls):
    def __init__(
        self, buffers: Buffers, index: i64, lookahead: Lookahead, autoplay: bool, allow_restart: bool
    ) -> None:
        self.buffers = buffers
        self.index = index
        self.lookahead = lookahead
        self.autoplay = autoplay
        self.allow_restart = allow_restart
        self.candidates: list[Candidate] = []
        self.pending: list[Action] = []
        self.build_rows: i64 = 0
        self.counts = position.new_counts()

    def reset(self) -> None:
        self.pending = []

    def own_move(self, game: Game) -> Action | None:
        state = state_of(game)
        if self.pending and refusal(state, self.pending[0]):
            self.pending = []  # Only a real game that has gone its own way can cause this.
        if not self.pending and self.autoplay and state.phase == SELECTING_HAND:
            self.pending = list(best_of(self.lookahead.candidates(game)).moves)
        if self.pending:
            return self.pending.pop(0)
        return Action(CASH_OUT) if state.phase == ROUND_EVAL else None

    def look(self, game: Game) -> str:
        state = state_of(game)
        shown: i64 = len(self.candidates)
        self.candidates = _shortlist(self.lookahead.candidates(game))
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
        action = self.index * ACTIONS
        wipe(buffers.action_mask, action, ACTIONS)
        # A finished game keeps one action open, so that no mask is ever empty.
        buffers.action_mask[action + RESTART_ACTION] = 1 if self.allow_restart or not self.candidates else 0
        action += FIRST_CANDIDATE_ACTION
        for candidate in self.candidates:
            features.write_candidate(buffers.candidates, row * features.WIDTH, state, candidate, best_value)
            buffers.candidate_ids[row * IDS_A_CANDIDATE] = i16(features.item_id(state, candidate))
            if candidate.sold is not None:
                buffers.candidate_ids[row * IDS_A_CANDIDATE + 1] = i16(items.VOCABULARY.id_of(candidate.sold))
            buffers.action_mask[action] = 1
            row += 1
            action += 1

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

    def allows(self, action: i64) -> bool:
        return 0 <= action < ACTIONS and self.buffers.action_mask[self.index * ACTIONS + action] != 0

    def press(self, action: i64) -> Action | None:
        if action == RESTART_ACTION:
            return Action(RESTART_RUN)
        moves = self.candidates[action - FIRST_CANDIDATE_ACTION].moves
        self.pending = moves[1:]
        return moves[0]

    def saved(self) -> list[int]:
        return []  # Candidates follow from the game, and no move is pending between steps.

    def resume(self, game: Game, saved: list[int]) -> None:
        self.reset()
        self.look(game)


def _shortlist(candidates: list[Candidate]) -> list[Candidate]:
    """In their own order: the first, which between rounds moves on, and the best of the others."""
    if len(candidates) <= CANDIDATE_ROWS:
        return candidates
    kept = sorted(candidates[1:], key=lambda candidate: -candidate.value)[: CANDIDATE_ROWS - 1]
    return [candidates[0], *[candidate for candidate in candidates if candidate in kept]]
