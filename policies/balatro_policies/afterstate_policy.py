"""The agent that plays by an evaluator, with or without simulations."""

import math
from typing import Any, NamedTuple

import numpy as np

from balatro_engine import Action, Game
from balatro_engine.game import state_of
from balatro_engine.rules.legality import refusal
from balatro_envs.assisted import AssistedSettings
from balatro_policies.agent import LEADING_OPTIONS
from balatro_policies.evaluator import Evaluator
from balatro_policies.networks.value import TEMPERATURE
from balatro_policies.search import Context, SearchResult, forced_moves, search, win_logits

SIMULATIONS_A_MOVE = 72


class Option(NamedTuple):
    moves: list[Action]
    win_chance: float


class AfterstatePolicy:
    """A move gets at most `simulations`. With `seconds`, it also deals no more futures once a move has taken
    that much CPU time, and its games then differ with the machine's speed.
    """

    def __init__(
        self,
        name: str,
        evaluator: Evaluator,
        settings: AssistedSettings,
        simulations: int = 0,
        seconds: float = math.inf,
    ) -> None:
        for label, budget in ("seconds", seconds), ("simulations", simulations):
            if not budget >= 0:
                raise ValueError(f"{label} must be at least 0, not {budget}")
        self.name, self.evaluator, self.settings = name, evaluator, settings
        self.network = evaluator.network
        self.simulations, self._seconds = simulations, seconds
        self.reset(0)

    def with_search(self) -> "AfterstatePolicy":
        return AfterstatePolicy(f"{self.name}+search", self.evaluator, self.settings, SIMULATIONS_A_MOVE)

    def reset(self, seed: int) -> None:
        self._context = Context(self.evaluator, self.settings.effort, seed)
        self._plan: list[Action] = []
        self._latest: SearchResult | None = None

    def act(self, game: Game) -> Action:
        self._latest = None
        # Luck, or a real game that has gone its own way, can spoil the rest of a plan.
        if not self._plan or game.over or refusal(state_of(game), self._plan[0]):
            self._plan = forced_moves(game)
        if not self._plan:
            self._latest = self._search(game)
            self._plan = list(self._latest.decisions[0].moves)
        return self._plan.pop(0)

    def options(self, game: Game) -> list[Option]:
        """Every candidate in a shop, in a pack or at the choice of a blind. The agent's choice is first."""
        if game.phase in ("selecting_hand", "round_eval"):
            return []
        result = self._search(game)
        listed, chances = result.decisions[0].candidates, self._win_chances(result)
        return [Option(list(listed[at].moves), chances[at]) for at in _ranking(result)]

    def notes(self) -> dict[str, Any]:
        """The position's value and the leading options. In a round, the value is the chance to beat it."""
        if (result := self._latest) is None:
            return {}
        (decision,), leading = result.decisions, _ranking(result)[:LEADING_OPTIONS]
        options: list[dict[str, Any]] = [
            {"moves": [move.to_dict() for move in decision.candidates[at].moves]} for at in leading
        ]
        if decision.rows is None:
            for option, at in zip(options, leading, strict=True):
                option["clear"] = round(decision.candidates[at].clear, 3)
            return {"value": options[0]["clear"], "options": options}
        scores, chances = decision.final_scores(), self._win_chances(result)
        weights = np.exp((scores - scores.max()) / TEMPERATURE)
        for option, at in zip(options, leading, strict=True):
            option["probability"] = round(float(weights[at] / weights.sum()), 3)
            option["win_chance"] = round(chances[at], 3)
        return {"value": options[0]["win_chance"], "options": options}

    def _search(self, game: Game) -> SearchResult:
        if game.over:
            raise ValueError("the game is over, so there is no move to make")
        return search(self.evaluator, [game], [self._context], self.simulations, seconds=self._seconds)

    def _win_chances(self, result: SearchResult) -> list[float]:
        chances = self.evaluator.calibration.chances(win_logits(result.values, result.decisions[0]))
        won = result.afterstates.fact("won").any()
        return [1.0 if won else chance for chance in chances.tolist()]


def _ranking(result: SearchResult) -> list[int]:
    (decision,) = result.decisions
    others = (-decision.final_scores()).argsort(kind="stable").tolist()
    return [decision.choice, *(at for at in others if at != decision.choice)]
