"""Plays an env's policy on any `Game`: an evaluation's, a scenario's, or one rebuilt from the real game."""

from collections.abc import Callable
from typing import Any

from balatro_engine import Action, Game, IllegalAction
from balatro_engine.encodings.candidate_controls import CandidateControls
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_envs.batched import Observation
from balatro_envs.design import design_of
from balatro_envs.settings import EnvSettings


class Decider:
    """Shows a policy just what it saw in training. Use one for each game: it counts the free moves."""

    def __init__(self, env_id: str, settings: EnvSettings) -> None:
        self._design = design_of(env_id)
        (self._controls,), self._views = self._design.attach(settings, 1)
        self.weighed: list[Candidate] = []  # Look-ahead's candidates, if it chose the latest move itself.

    def reset(self) -> None:
        self._controls.reset()

    def option(self, action: int) -> dict[str, Any]:
        """What an allowed action means in the observation that `choose` has just been given."""
        return self._design.option(self._controls, action)

    def decide(self, game: Game, choose: Callable[[Observation], int]) -> Action:
        """Asks `choose`, with a batch of one observation, until its actions make a whole move.

        An env cuts a game short once it outgrows the observation. Here it goes on, from the rows that fit.
        """
        if game.over:
            raise ValueError("the game is over, so there is no move to make")
        move = self._controls.own_move(game)
        self.weighed = self._controls.weighed if isinstance(self._controls, CandidateControls) else []
        if move is None:
            self._controls.look(game)
        while move is None:
            action = int(choose(self._design.copied(self._views)))
            if not self._controls.allows(action):
                raise IllegalAction(f"action {action} is masked out")
            move = self._controls.press(action)
        return move
