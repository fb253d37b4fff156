"""What the assisted envs share: look-ahead lists candidates, and an action makes the moves of one."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, u8

from balatro_engine.actions import CASH_OUT, RESTART_RUN, Action
from balatro_engine.core.state import ROUND_EVAL, SELECTING_HAND
from balatro_engine.episodes.batch import Controls
from balatro_engine.game import Game, state_of
from balatro_engine.lookahead.frozen.search.planner import Lookahead
from balatro_engine.lookahead.frozen.tools.candidates import Candidate, best_of
from balatro_engine.rules.legality import refusal

CANDIDATE_ROWS: Final = 32
RESTART_ACTION: Final = 0
FIRST_CANDIDATE_ACTION: Final = 1
ACTIONS: Final = FIRST_CANDIDATE_ACTION + CANDIDATE_ROWS


class CandidateControls(Controls):
    """For game `index` of a batch. Each encoding's `look` begins with `list_candidates`."""

    def __init__(
        self, masks: vec[u8], index: i64, lookahead: Lookahead, autoplay: bool, allow_restart: bool
    ) -> None:
        self.masks = masks
        self.index = index
        self.lookahead = lookahead
        self.autoplay = autoplay
        self.allow_restart = allow_restart
        self.candidates: list[Candidate] = []
        self.pending: list[Action] = []
        self.weighed: list[Candidate] = []  # What the latest `own_move` chose among, if it made a choice.

    def reset(self) -> None:
        self.pending = []

    def own_move(self, game: Game) -> Action | None:
        state = state_of(game)
        if self.pending and refusal(state, self.pending[0]):
            self.pending = []  # Only a real game that has gone its own way can cause this.
        chooses = not self.pending and self.autoplay and state.phase == SELECTING_HAND
        self.weighed = self.lookahead.candidates(game) if chooses else []
        if chooses:
            self.pending = list(best_of(self.weighed).moves)
        if self.pending:
            return self.pending.pop(0)
        return Action(CASH_OUT) if state.phase == ROUND_EVAL else None

    def list_candidates(self, game: Game) -> None:
        """Fills `candidates` and the mask."""
        self.candidates = _shortlist(self.lookahead.candidates(game))
        count: i64 = len(self.candidates)
        first = self.index * ACTIONS
        # A finished game keeps one action open, so that no mask is ever empty.
        self.masks[first + RESTART_ACTION] = 1 if self.allow_restart or not count else 0
        for row in range(i64(CANDIDATE_ROWS)):
            self.masks[first + FIRST_CANDIDATE_ACTION + row] = u8(row < count)

    def allows(self, action: i64) -> bool:
        return 0 <= action < ACTIONS and self.masks[self.index * ACTIONS + action] != 0

    def press(self, action: i64) -> Action | None:
        moves = self.moves_of(action)
        self.pending = moves[1:]
        return moves[0]

    def moves_of(self, action: i64) -> list[Action]:
        if action == RESTART_ACTION:
            return [Action(RESTART_RUN)]
        return self.candidates[action - FIRST_CANDIDATE_ACTION].moves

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
