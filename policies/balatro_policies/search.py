"""The one search. It takes many games and an evaluator, and gives each a move and the values behind it.

Between rounds it values every candidate's afterstate. Given simulations, it then tries the close ones on
freshly dealt futures, each to the end of the visit. In a round, look-ahead's rollouts choose.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from balatro_engine import Action, Game
from balatro_engine.actions import CASH_OUT
from balatro_engine.game import game_of, state_of
from balatro_engine.lookahead.facts.fair import fair_future
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_engine.rules.legality import refusal
from balatro_policies.calibration import sigmoid
from balatro_policies.evaluator import Evaluator, Floats, Values
from balatro_policies.features import Afterstates, Features
from balatro_policies.hidden_jokers import HiddenJokers
from balatro_policies.networks.value import REROLL_PATIENCE

Indices = NDArray[np.int64]
Exploration = Callable[[Afterstates], Floats]

_SIMULATION_EFFORT = 0
_MOST_SEARCHED = 4
_FUTURES_AT_ONCE = 8
_FORECASTS = 16  # Futures take turns at this many sets of sample rounds, whose errors then average out.
_POSITIONS_AT_ONCE = 128
_LEAST_SHARE = 0.125  # Of the simulations, in a game that is as good as won or lost.
_LUCKS = 10**8
_LEAST_AT_STAKE = 0.7  # In logits. Else a run that is nearly lost would give up a round for a few dollars.
# These are in logits.
_WINDOW = 0.1  # A candidate further than this behind the best is not tried.
_PRIOR_ERROR = 0.06  # How far the network is apt to misjudge a move.
_NEGLIGIBLE_GAIN = 0.01


class Context:
    """What the search keeps from one move of a game to the next. `seed` decides its futures, and
    `lookahead_seed` its sample rounds and rollouts.
    """

    def __init__(self, evaluator: Evaluator, effort: int, seed: int, lookahead_seed: int = 0) -> None:
        self._new_lookahead = partial(evaluator.features.lookahead, endless=evaluator.endless)
        self.lookahead: Any = self._new_lookahead(effort, lookahead_seed)
        self.generator = np.random.default_rng(seed)
        # `trained-v1` plays its rounds just as its env does.
        self.hidden_jokers = HiddenJokers() if isinstance(evaluator.features, Features) else None
        self._simulating: dict[int, Any] = {}

    def lookahead_of(self, future: int) -> Any:
        if (number := future % _FORECASTS) not in self._simulating:
            self._simulating[number] = self._new_lookahead(_SIMULATION_EFFORT, 1 + number)
        return self._simulating[number]


@dataclass
class Decision:
    """A position's candidates, and the one to take."""

    candidates: Sequence[Candidate]
    scores: NDArray[Any]
    """One for each candidate, before any simulation: logits between rounds, and look-ahead's nats in one."""
    choice: int
    rows: slice | None = None
    """Between rounds, the candidates' rows in the result's `afterstates` and `values`."""
    searched: dict[int, float] = field(default_factory=dict)
    """For each candidate that was simulated, what that added to its score."""

    @property
    def moves(self) -> list[Action]:
        """The last is the point of it. Any before it reorder cards, or sell to make room."""
        return self.candidates[self.choice].moves

    def final_scores(self) -> NDArray[np.float64]:
        """With what the simulations found. None is above the choice's."""
        scores = self.scores.astype(np.float64)
        scores[list(self.searched)] += list(self.searched.values())
        scores[self.choice] = scores.max()
        return scores


@dataclass
class SearchResult:
    decisions: list[Decision]
    afterstates: Afterstates
    values: Values
    positions: int
    """How many the network valued, in simulations too."""


def search(
    evaluator: Evaluator,
    games: Sequence[Game],
    contexts: Sequence[Context],
    simulations: int | Sequence[int] = 0,
    *,
    seconds: float = math.inf,
    exploration: Exploration | None = None,
) -> SearchResult:
    """It reads only what a player sees, and leaves the games as they were. None may be over, or have
    `forced_moves`.

    `simulations` is the most for one move. After `seconds` of CPU time it deals no more futures.
    `exploration` gives a bias for each candidate, which is added to its score.
    """
    deadline = time.process_time() + seconds
    budgets = [simulations] * len(games) if isinstance(simulations, int) else simulations
    afterstates = evaluator.features.afterstates(list(games), [each.lookahead for each in contexts])
    values = evaluator(afterstates)
    scores = _scores(evaluator, afterstates, values)
    explored = scores if exploration is None else scores + exploration(afterstates)
    ordered, biases = _rerolls_last(explored, afterstates), explored - scores
    choices, starts = _best_of_each(ordered, afterstates), afterstates.starts.tolist()
    decisions, races = [], []
    for index, (game, context) in enumerate(zip(games, contexts, strict=True)):
        rows = slice(starts[index], starts[index + 1])
        if game.phase == "selecting_hand":
            if rows.stop > rows.start:
                context.lookahead.price(*_gains_in_round(values, scores, rows))
            decisions.append(_in_round(game, context))
            continue
        decision = Decision(afterstates.candidates[index], ordered[rows], choices[index], rows)
        decisions.append(decision)
        if budgets[index] and game.phase in ("shop", "pack"):
            # A choice matters most when the game hangs in the balance.
            chance = float(evaluator.calibration.chances(win_logits(values, decision)[decision.choice]))
            share = 1.0 if game.won or evaluator.endless else max(_LEAST_SHARE, 4 * chance * (1 - chance))
            budget = int(budgets[index] * share)
            races.append(_Race(game, context, decision, scores[rows], biases[rows], budget))
    positions = len(games) + _run(races, evaluator, deadline)
    return SearchResult(decisions, afterstates, values, positions)


def forced_moves(game: Game) -> list[Action]:
    """The move of a position that offers no choice, and else none."""
    return [Action(CASH_OUT)] if game.phase == "round_eval" else []


def still_legal(game: Game, moves: Iterable[Action]) -> Iterator[Action]:
    """A candidate's moves, for as long as the game allows the next. Make each before you ask for another.

    Luck can spoil the rest of a plan: the sale of an Invisible Joker copies a random one.
    """
    return takewhile(lambda move: not refusal(state_of(game), move), moves)


def win_logits(values: Values, decision: Decision) -> Floats:
    """Of a win after each candidate between rounds, before calibration."""
    assert decision.rows is not None
    chosen = decision.rows.start + decision.choice
    logits = values.win[decision.rows] + values.chance_gain[decision.rows]
    for candidate, gain in decision.searched.items():
        logits[candidate] += gain
    shifted: Floats = logits + (values.win[chosen] + values.visit_gain[chosen] - logits[decision.choice])
    return shifted


def _scores(evaluator: Evaluator, afterstates: Afterstates, values: Values) -> Floats:
    scores: Floats = values.value + values.chance_gain + evaluator.guidance * afterstates.fact("guess")
    return scores


def _rerolls_last(scores: Floats, afterstates: Afterstates) -> Floats:
    gains = np.maximum(0, scores - scores[afterstates.starts[afterstates.owners]])
    ordered: Floats = scores - REROLL_PATIENCE * gains * afterstates.fact("rerolls")
    return ordered


def _best_of_each(scores: Floats, afterstates: Afterstates) -> list[int]:
    owners = afterstates.owners
    places = np.arange(len(owners)) - afterstates.starts[owners]
    table = np.full((len(afterstates.candidates), 1 + places.max(initial=0)), -np.inf, np.float32)
    table[owners, places] = scores
    best: list[int] = table.argmax(axis=1).tolist()
    return best


def _gains_in_round(values: Values, scores: Floats, rows: slice) -> tuple[float, list[float]]:
    """What a logit, and each afterstate, adds if the blind is beaten, as shares of what beating it brings."""
    if_cleared = values.if_cleared[rows].astype(np.float64).clip(1e-6, 1 - 1e-6)
    scale, lost = float(values.scale[rows.start]), float(values.if_lost[rows.start])
    changed = sigmoid(np.log(if_cleared / (1 - if_cleared)) + (scores[rows] - values.value[rows]) / scale)
    cleared = float(changed[0])
    logit = cleared * (1 - cleared) / scale
    at_stake = max(1e-6, cleared - lost, _LEAST_AT_STAKE * logit)
    return logit / at_stake, ((changed - cleared) / at_stake).tolist()


def _in_round(game: Game, context: Context) -> Decision:
    candidates = context.lookahead.candidates(game)
    scores = np.array([candidate.value for candidate in candidates])
    best = candidates[choice := int(scores.argmax())]
    if context.hidden_jokers is not None:
        best.moves = context.hidden_jokers.before(game, best.moves) + best.moves
    return Decision(candidates, scores, choice)


@dataclass
class _Simulation:
    game: Game
    lookahead: Any
    moves_on: bool = False  # It must take the first candidate.
    value: float = 0.0


class _Race:
    """Tries a position's close candidates on the same futures, and drops those that fall behind."""

    def __init__(
        self, game: Game, context: Context, decision: Decision, scores: Floats, biases: Floats, budget: int
    ) -> None:
        ordered, scores, self._biases = decision.scores, scores + biases, biases
        behind = (ordered - ordered.max()).astype(np.float64)
        behind[0] = scores[0] - scores.max()  # Moving on gives up the whole gain of a reroll.
        leading = (-behind).argsort(kind="stable")[:_MOST_SEARCHED]
        self._racing: Indices = leading[behind[leading] >= -_WINDOW]
        self._priors = behind[self._racing]
        self._results = np.zeros((0, len(self._racing)))
        self._game, self._context, self._decision, self._left = game, context, decision, budget

    @property
    def over(self) -> bool:
        return len(self._racing) < 2 or self._left < 2 * len(self._racing)

    def deal(self) -> list[_Simulation]:
        if not len(self._results):
            self._game = self._game.redeal(0)  # A fair copy alone would keep the round's unseen targets.
        futures = min(_FUTURES_AT_ONCE, self._left // len(self._racing))
        self._left -= futures * len(self._racing)
        simulations = []
        for number in range(len(self._results), len(self._results) + futures):
            luck = int(self._context.generator.integers(_LUCKS))
            future, lookahead = fair_future(state_of(self._game), luck), self._context.lookahead_of(number)
            for candidate in self._racing.tolist():
                game = game_of(future.clone())
                moves_on = candidate == 0 and game.phase == "shop"
                for move in still_legal(game, [] if moves_on else self._decision.candidates[candidate].moves):
                    game.step(move)
                simulations.append(_Simulation(game, lookahead, moves_on))
        return simulations

    def learn(self, simulations: list[_Simulation]) -> None:
        """Noisy results give way to the network's own scores."""
        latest = np.reshape([each.value for each in simulations], (-1, len(self._racing)))
        # The priors hold exploration's biases, so the results must too, or the targets would take them up.
        self._results = np.concatenate([self._results, latest + self._biases[self._racing]])
        gains, priors = self._results - self._results[:, :1], self._priors - self._priors[0]
        variance = gains.var(axis=0, ddof=1) / len(gains)
        trust = _PRIOR_ERROR**2 / (_PRIOR_ERROR**2 + variance)
        corrections, errors = trust * (gains.mean(axis=0) - priors), np.sqrt(trust * variance)
        decision, estimates = self._decision, priors + corrections
        first = decision.searched.get(int(self._racing[0]), 0.0)
        decision.searched |= dict(zip(self._racing.tolist(), (first + corrections).tolist(), strict=True))
        best = int(estimates.argmax())
        decision.choice = int(self._racing[best])
        in_reach = estimates + errors > estimates[best] - errors[best] + _NEGLIGIBLE_GAIN
        in_reach[best] = True
        self._racing, self._priors = self._racing[in_reach], self._priors[in_reach]
        self._results = self._results[:, in_reach]


def _run(races: list[_Race], evaluator: Evaluator, deadline: float) -> int:
    """Returns the number of positions valued."""
    positions = 0
    while (races := [race for race in races if not race.over]) and time.process_time() < deadline:
        dealt = [race.deal() for race in races]
        positions += _finish_visits(evaluator, [each for simulations in dealt for each in simulations])
        for race, simulations in zip(races, dealt, strict=True):
            race.learn(simulations)
    return positions


def _finish_visits(evaluator: Evaluator, waiting: list[_Simulation]) -> int:
    """Makes the network's choices in each until it moves on, and values the position in which it does."""
    positions, guidance = 0, evaluator.guidance
    while waiting:
        batch, waiting = waiting[:_POSITIONS_AT_ONCE], waiting[_POSITIONS_AT_ONCE:]
        positions += len(batch)
        games, lookaheads = [each.game for each in batch], [each.lookahead for each in batch]
        found = evaluator.features.afterstates(games, lookaheads)
        values = evaluator(found)
        choices = _best_of_each(_rerolls_last(_scores(evaluator, found, values), found), found)
        rows = found.starts[:-1] + np.where([each.moves_on for each in batch], 0, choices)
        ends, reached = found.fact("ends_visit")[rows].tolist(), values.value[rows].tolist()
        going = []
        for each, listed, guess, choice, ended, value in zip(
            batch, found.candidates, found.guesses, choices, ends, reached, strict=True
        ):
            if ended:
                each.value += value + guidance * guess
                continue
            each.value += guidance * listed[choice].lasting
            first, *rest = listed[choice].moves
            each.game.step(first)
            for move in still_legal(each.game, rest):
                each.game.step(move)
            going.append(each)
        waiting = going + waiting
    return positions
