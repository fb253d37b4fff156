"""Finds an agent by name or path."""

import difflib
import pkgutil
from os import PathLike
from pathlib import Path
from typing import cast

from balatro_policies.agent import Agent

# Name -> "module:callable", imported on use so that only networks need torch.
AGENTS: dict[str, str] = {
    "random": "balatro_policies.random_agent:RandomAgent",
    "greedy": "balatro_policies.search:GreedyAgent",
    "search": "balatro_policies.search:SearchAgent",
    "trained": "balatro_policies.trained:trained",
    "trained+search": "balatro_policies.trained:TrainedSearch",
}
_WITHOUT_EFFORT = ("random", "greedy")


def load(name_or_path: str | PathLike[str], effort: int | None = None) -> Agent:
    """A built-in agent, or a saved policy from its file or its run folder.

    `effort` is look-ahead's, for `search`, `trained` and policies of the assisted env.
    """
    options = {} if effort is None else {"effort": effort}
    if isinstance(name_or_path, str) and name_or_path in AGENTS:
        if options and name_or_path in _WITHOUT_EFFORT:
            raise ValueError(f"{name_or_path} has no effort to set")
        return cast(Agent, pkgutil.resolve_name(AGENTS[name_or_path])(**options))
    if name_or_path and (path := Path(name_or_path).expanduser()).exists():
        return cast(Agent, pkgutil.resolve_name("balatro_policies.saved:load_policy")(path, **options))
    text = str(name_or_path)
    nearest = difflib.get_close_matches(text.lower(), AGENTS, n=1)
    advice = f"did you mean {nearest[0]}?" if nearest else f"the agents are {', '.join(AGENTS)}"
    raise ValueError(f"{text!r} is neither an agent nor a saved policy's path; {advice}")
