"""One attempt to solve a seed, as plain data that any process or machine can work on."""

import time
from dataclasses import dataclass
from typing import Any

from balatro_engine import Game, IllegalAction, catalogue
from balatro_engine.core.settings import FINAL_ANTE
from balatro_engine.core.state import GAME_OVER, ROUND_EVAL
from balatro_engine.foresight.line import Line
from balatro_engine.foresight.pruning import pruned
from balatro_engine.game import state_of
from balatro_envs.goals import Goal
from balatro_envs.replays.format import ReplayHeader, Run
from balatro_envs.replays.record import record
from balatro_policies.foresight.beam import beam_search
from balatro_policies.foresight.weights import solving_weights

AGENT_NAME = "solver"
_WIDEST_DOUBLING = 7
_PRUNING_SECONDS = 1.0
# Generous, for each line of the beam and each ante: only an attempt that gets less has to narrow its beam.
_SECONDS_AN_ANTE = 0.06
_USUAL_ENDLESS_ANTES = 24

Move = dict[str, Any]


@dataclass(frozen=True)
class Puzzle:
    seed: str
    deck: str
    stake: int
    goal: str

    @staticmethod
    def of(seed: str, deck: str, stake: int | str, goal: str) -> "Puzzle":
        """From what people type."""
        deck, stake = catalogue.deck_key(deck), catalogue.stake_number(stake)
        return Puzzle(catalogue.normal_seed(seed), deck, stake, Goal.parse(goal).name)

    @property
    def endless(self) -> bool:
        return self.goal == "endless"

    def game(self, hand_order: list[str] | None = None) -> Game:
        arguments = Goal.parse(self.goal).game_arguments()
        return Game(self.seed, self.deck, self.stake, hand_order=hand_order, **arguments)


@dataclass(frozen=True)
class Solution:
    """The best line found, which need not win. `ante` and `score` are those of its last round."""

    puzzle: Puzzle
    won: bool
    ante: int
    score: float
    moves: list[Move]
    cpu_seconds: float

    @property
    def rank(self) -> tuple[bool, int, float]:
        return self.won, self.ante, self.score

    def replay(self) -> Run:
        puzzle = self.puzzle
        run = record(puzzle.game().config(), self.moves, goal=puzzle.goal, agent=AGENT_NAME, foresight=True)
        assert isinstance(run.header, ReplayHeader)
        run.header.depends_on_hand_order = self._depends_on_hand_order()
        return run

    def _depends_on_hand_order(self) -> bool:
        """The rotations of the order put every hand type in every place."""
        order = list(catalogue.WINDOWS_HAND_ORDER)
        traces = [self._trace(order[first:] + order[:first]) for first in range(len(order))]
        return any(trace != traces[0] for trace in traces)

    def _trace(self, hand_order: list[str]) -> list[tuple[int, ...]] | None:
        """What the order can change: the money and the levels after each move."""
        game = self.puzzle.game(hand_order)
        state, trace = state_of(game), []
        try:
            for move in self.moves:
                game.step(move)
                trace.append((state.money, *state.levels))
        except IllegalAction:
            return None
        return trace


@dataclass(frozen=True)
class Attempt:
    """Each has a wider beam than the one before, and other opinions. `seconds` is CPU time."""

    puzzle: Puzzle
    number: int
    seconds: float

    @staticmethod
    def within(puzzle: Puzzle, number: int, seconds: float) -> "Attempt":
        antes = _USUAL_ENDLESS_ANTES if puzzle.endless else Goal.parse(puzzle.goal).last_ante
        enough = _PRUNING_SECONDS + _SECONDS_AN_ANTE * antes * _width(number)
        return Attempt(puzzle, number, min(seconds, enough))


def _width(number: int) -> int:
    return 1 << min(number, _WIDEST_DOUBLING)


def run_attempt(attempt: Attempt) -> Solution:
    began, puzzle, goal = time.process_time(), attempt.puzzle, Goal.parse(attempt.puzzle.goal)
    weights = solving_weights(attempt.number, long_run=goal.last_ante > FINAL_ANTE)
    deadline = began + max(attempt.seconds - _PRUNING_SECONDS, 0.75 * attempt.seconds)

    def rank(line: Line) -> tuple[bool, int, float]:
        won = line.state.phase == ROUND_EVAL if goal.first_blind else line.state.won
        return won, line.ante, line.state.chips

    best = start = Line(state_of(puzzle.game()), [])
    for line in beam_search(start, _width(attempt.number), weights, attempt.number, deadline):
        if line.state.phase in (ROUND_EVAL, GAME_OVER) and rank(line) > rank(best):
            best = line
            if rank(best)[0] and not puzzle.endless:
                break
    if rank(best)[0]:
        best = pruned(start, best, puzzle.endless)
    moves = [move.to_dict() for move in best.moves()]
    return Solution(puzzle, *rank(best), moves, time.process_time() - began)
