"""One game followed towards a goal. Envs, evaluation and replays all take their result from here."""

from collections.abc import Callable
from typing import Final

from mypy_extensions import i64

from balatro_engine.actions import Action
from balatro_engine.core.state import GAME_OVER, ROUND_EVAL, SELECTING_HAND
from balatro_engine.errors import IllegalAction
from balatro_engine.game import Game, state_of

Advance = Callable[[Action], Game]
BLINDS_PER_ANTE: Final = 3


class Playthrough:
    """With `first_blind`, the first cash-out screen wins. Otherwise the game's own ending counts."""

    def __init__(self, game: Game, first_blind: bool) -> None:
        self.game = game
        self.first_blind = first_blind
        self.moves: list[Action] = []
        self.won = False
        self.done = state_of(game).phase == GAME_OVER
        self.ante = state_of(game).ante  # The furthest in which a blind was played.
        self.score = 0.0  # The chips of the last round.

    def step(self, action: Action, advance: Advance | None = None) -> None:
        """`advance` makes the move somewhere else, such as in the real game, and returns the result."""
        if self.done:
            raise IllegalAction("the game is over")
        state = state_of(self.game)
        in_round, ante, blind, target = state.phase == SELECTING_HAND, state.ante, state.blind, state.target
        if advance is None:
            self.game.step(action)
        else:
            self.game = advance(action)
        self.moves.append(action)

        state = state_of(self.game)
        beaten = in_round and (state.phase == ROUND_EVAL or (state.won and not self.won))
        self.won = beaten if self.first_blind else state.won
        self.done = state.phase == GAME_OVER or (self.first_blind and beaten)
        if in_round or state.phase == SELECTING_HAND:
            self.ante = max(self.ante, ante)
            self.score = state.chips
        if in_round:
            self.round_went_on(action, ante * BLINDS_PER_ANTE + blind, target, beaten)

    def round_went_on(self, action: Action, blind: i64, target: float, beaten: bool) -> None:
        """Follows each move made in a round. `blind` rises by one from each blind to the next."""
