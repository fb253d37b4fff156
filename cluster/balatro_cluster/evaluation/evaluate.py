"""`eval` as a Python function."""

import os
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any
from unittest.mock import patch

from balatro_cluster.evaluation.evaluation import AgentOrName, Choices, Evaluation
from balatro_cluster.evaluation.runners import agent_at, runner_for
from balatro_cluster.keys import KEYS_VARIABLE
from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_cluster.store.redis import REDIS_VARIABLE
from balatro_envs.seed_choice import SeedSource, chosen_seeds


def evaluate(
    agents: AgentOrName | Sequence[AgentOrName],
    *,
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
    """Does what `balatro-rl eval` does with the same options, and returns the fields of its `--json`.

    An agent may also be an object or a class, and then plays in this process. With a list for `deck` or
    `stake`, the result has `cells`, however short the list is.
    """
    root = Path(out).expanduser()
    listed = agents if isinstance(agents, Sequence) and not isinstance(agents, str) else [agents]
    # The store looks for the keys in the environment too.
    with patch.dict(os.environ, {KEYS_VARIABLE: os.fspath(keys)}) if keys else nullcontext():
        evaluation = Evaluation(
            [agent_at(agent, root, address) for agent in listed],
            chosen_seeds(seeds, games),
            goal=goal,
            deck=deck,
            stake=stake,
            effort=effort,
            save=None if save is None else Path(save).expanduser(),
        )
        leaderboard = Leaderboard(open_store(root, redis or os.environ.get(REDIS_VARIABLE)))
        report = evaluation.run(runner_for(evaluation, workers, address), leaderboard)
    for problem in report.problems():
        warnings.warn(problem, RuntimeWarning, stacklevel=2)
    return report.as_dict(as_cells=not all(isinstance(each, str | Integral | None) for each in (deck, stake)))
