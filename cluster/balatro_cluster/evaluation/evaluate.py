"""`eval` and `compare` as Python functions."""

import os
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any
from unittest.mock import patch

from balatro_cluster.evaluation.contest import Choices, Contest, Terms
from balatro_cluster.evaluation.entrants import AgentOrName
from balatro_cluster.evaluation.evaluation import Evaluation
from balatro_cluster.evaluation.match import DEFAULT_MARGIN, Match
from balatro_cluster.evaluation.runners import agent_at, runner_for
from balatro_cluster.keys import KEYS_VARIABLE
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_cluster.store.redis import REDIS_VARIABLE
from balatro_envs.seed_choice import SeedSource


def evaluate(
    agents: AgentOrName | Sequence[AgentOrName],
    *,
    games: int | None = None,
    goal: str | None = None,
    deck: Choices | None = None,
    stake: Choices | None = None,
    seeds: SeedSource = "evaluation",
    split_seeds: bool = False,
    effort: int | None = None,
    save: str | PathLike[str] | None = None,
    workers: int | None = None,
    address: str | None = None,
    keys: str | PathLike[str] | None = None,
    out: str | PathLike[str] = "runs",
    redis: str | None = None,
) -> dict[str, Any]:
    """Does what `balatro-rl eval` does with the same options, and returns the fields of its `--json`.

    An agent may also be an object or a class, and then plays in this process. With a list for `deck` or
    `stake`, the result has `cells`, however short the list is.
    """
    root, terms = Path(out).expanduser(), Terms(goal, deck, stake, effort, save)
    listed = agents if isinstance(agents, Sequence) and not isinstance(agents, str) else [agents]
    with _using(keys):
        players = [agent_at(agent, root, address) for agent in listed]
        evaluation = Evaluation(players, seeds, terms, games=games, split_seeds=split_seeds)
        evaluation.run(runner_for(evaluation, workers, address), _leaderboard(root, redis))
    _warn_of_problems(evaluation)
    single = all(isinstance(each, str | Integral | None) for each in (deck, stake))
    return evaluation.as_dict(as_cells=not single)


def compare(
    first: AgentOrName,
    second: AgentOrName,
    *,
    margin: float = DEFAULT_MARGIN,
    games: int | None = None,
    goal: str | None = None,
    deck: Choices | None = None,
    stake: Choices | None = None,
    seeds: SeedSource = "evaluation",
    effort: int | None = None,
    save: str | PathLike[str] | None = None,
    workers: int | None = None,
    address: str | None = None,
    keys: str | PathLike[str] | None = None,
    out: str | PathLike[str] = "runs",
    redis: str | None = None,
) -> dict[str, Any]:
    """Does what `balatro-rl compare` does with the same options, and returns the fields of its `--json`."""
    root, terms = Path(out).expanduser(), Terms(goal, deck, stake, effort, save)
    with _using(keys):
        one, other = agent_at(first, root, address), agent_at(second, root, address)
        match = Match(one, other, seeds, terms, games=games, margin=margin)
        match.run(runner_for(match, workers, address), _leaderboard(root, redis))
    _warn_of_problems(match)
    return match.as_dict()


def _using(keys: str | PathLike[str] | None) -> AbstractContextManager[Any]:
    """The store looks for the keys in the environment too."""
    return patch.dict(os.environ, {KEYS_VARIABLE: os.fspath(keys)}) if keys else nullcontext()


def _leaderboard(root: Path, redis: str | None) -> Leaderboard:
    return Leaderboard.open(root, redis or os.environ.get(REDIS_VARIABLE))


def _warn_of_problems(contest: Contest) -> None:
    for problem in contest.problems():
        warnings.warn(problem, RuntimeWarning, stacklevel=3)
