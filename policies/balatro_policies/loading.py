"""Finds an agent by its name, its class or its path."""

import difflib
import inspect
import pkgutil
import re
from os import PathLike
from pathlib import Path
from typing import Any, cast

from balatro_envs.plugins import is_class_name, load_class
from balatro_policies.agent import Agent, check_methods, checked_agent

SEARCH_SUFFIX = "+search"
_SHIPPED = "balatro_policies.trained:named"
# Name -> "module:callable", imported on use so that only networks need torch.
AGENTS: dict[str, str] = {
    "random": "balatro_policies.random_agent:RandomAgent",
    "greedy": "balatro_policies.baselines:GreedyAgent",
    "search": "balatro_policies.baselines:SearchAgent",
    **dict.fromkeys(("trained", "trained-v0", "trained-v1", "trained-v2", "trained-endless"), _SHIPPED),
    "trained+search": "balatro_policies.trained:TrainedSearch",
    **dict.fromkeys(("trained-v1+search", "trained-v2+search"), _SHIPPED),
}


def load(name_or_path: str | PathLike[str], effort: int | None = None) -> Agent:
    """A built-in agent, your own as `module:Class`, or a saved policy from its file or its run folder.

    `NAME+search` adds simulations to any policy that values afterstates.
    `effort` is look-ahead's, for `search`, `trained`, policies of the assisted env and classes that take it.
    """
    text = str(name_or_path)
    if text not in AGENTS and (plain := without_search(text)) != text:
        agent = load(plain if isinstance(name_or_path, str) else Path(plain), effort)
        if getattr(agent, "simulations", 0):
            raise ValueError(f"{plain} searches already")
        if not hasattr(agent, "with_search"):
            raise ValueError(f"{plain} has no network that values afterstates, which {SEARCH_SUFFIX} needs")
        return cast(Agent, agent.with_search())
    if isinstance(name_or_path, str) and text in AGENTS:
        maker = pkgutil.resolve_name(AGENTS[text])
        arguments = [text] if AGENTS[text] == _SHIPPED else []
        return cast(Agent, maker(*arguments, **_options(maker, text, effort)))
    if isinstance(name_or_path, str) and names_a_class(text):
        return agent_of_class(load_class(text, object), text, effort)
    if (code := re.fullmatch(r"(.+)\.py(?::(\w+))?", text)) and not Path(text).is_dir():
        example = f"{Path(code[1]).name}:{code[2] or 'CLASS'}"
        raise ValueError(f"{text} is Python code; from its folder, name the agent in it as {example}")
    if name_or_path and (path := Path(name_or_path).expanduser()).exists():
        return cast(Agent, pkgutil.resolve_name("balatro_policies.saved:load_policy")(path, effort))
    nearest = difflib.get_close_matches(text.lower(), AGENTS, n=1)
    known = f"the agents are {', '.join(AGENTS)}, and your own as module:Class"
    advice = f"did you mean {nearest[0]}?" if nearest else known
    raise ValueError(f"{text!r} is neither an agent nor a saved policy's path; {advice}")


def without_search(text: str) -> str:
    """The NAME of `NAME+search`. A file's name may end so too, and then the file is meant."""
    return text if Path(text).expanduser().exists() else text.removesuffix(SEARCH_SUFFIX)


def names_a_class(text: str) -> bool:
    """A file's name may hold a colon too, and then the file is meant."""
    return is_class_name(text) and not Path(text).exists()


def agent_of_class(kind: type, label: str, effort: int | None = None) -> Agent:
    check_methods(kind, label)
    options = _options(kind, label, effort)
    try:
        agent = kind(**options)
    except Exception as error:  # The user's class may raise anything.
        raise ValueError(f"cannot make {label}: {type(error).__name__}: {error}") from error
    return checked_agent(agent, label)


def _options(maker: Any, label: str, effort: int | None) -> dict[str, int]:
    if effort is not None and "effort" not in inspect.signature(maker).parameters:
        raise ValueError(f"{label} has no effort to set")
    return {} if effort is None else {"effort": effort}
