"""The two agents that need no training: both choose among look-ahead's candidates."""

from balatro_engine import Action, Game
from balatro_engine.lookahead import tuned_weights
from balatro_engine.lookahead.planner import Lookahead

SEARCH_EFFORT = 12


class SearchAgent:
    """Takes the candidate of the highest value. It remembers nothing: its move follows from the view."""

    name = "search"

    def __init__(self, effort: int = SEARCH_EFFORT) -> None:
        self._effort = effort
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._lookahead = Lookahead(tuned_weights(), self._effort, seed)

    def act(self, game: Game) -> Action:
        return self._lookahead.best_move(game)


class GreedyAgent(SearchAgent):
    """Plays what scores most and buys what adds most to the next round. It never discards or saves."""

    name = "greedy"

    def __init__(self) -> None:
        super().__init__(effort=1)

    def act(self, game: Game) -> Action:
        return self._lookahead.greedy_move(game)
