"""The two agents that need no training: both choose among look-ahead's candidates."""

import heapq
from typing import Any

from balatro_engine import Action, Game
from balatro_engine.lookahead.frozen.search.planner import Lookahead
from balatro_engine.lookahead.frozen.tools.candidates import Candidate, best_of
from balatro_engine.lookahead.frozen.weights import shipped_weights
from balatro_policies.agent import LEADING_OPTIONS

SEARCH_EFFORT = 16


class SearchAgent:
    """Takes the candidate of the highest value. It remembers nothing: its move follows from the view."""

    name = "search"

    def __init__(self, effort: int = SEARCH_EFFORT) -> None:
        self._effort = effort
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._lookahead = Lookahead(shipped_weights("v0"), self._effort, seed)
        self._candidates: list[Candidate] = []
        self._in_round = False

    def act(self, game: Game) -> Action:
        if game.over:
            raise ValueError("the game is over, so there is no move to make")
        self._candidates = self._lookahead.candidates(game)
        self._in_round = game.phase == "selecting_hand"
        return best_of(self._candidates).moves[0]

    def notes(self) -> dict[str, Any]:
        """Its `value` is the chance to beat the blind, so it has one only in a round."""
        leading = heapq.nlargest(LEADING_OPTIONS, self._candidates, key=lambda candidate: candidate.value)
        options: list[dict[str, Any]] = [
            {"moves": [move.to_dict() for move in candidate.moves], "worth": round(candidate.value, 3)}
            | ({"clear": round(candidate.clear, 3)} if self._in_round else {})
            for candidate in leading
        ]
        if self._in_round:
            return {"options": options, "value": options[0]["clear"]}
        return {"options": options} if len(options) > 1 else {}


class GreedyAgent(SearchAgent):
    """Plays what scores most and buys what adds most to the next round. It never discards or saves."""

    name = "greedy"

    def __init__(self) -> None:
        super().__init__(effort=1)

    def act(self, game: Game) -> Action:
        return self._lookahead.greedy_move(game)
