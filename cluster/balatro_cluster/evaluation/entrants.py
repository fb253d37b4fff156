"""The agents of an evaluation, loaded so that like meets like."""

import hashlib
import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from balatro_envs.files import write_atomically
from balatro_policies import Agent, load
from balatro_policies.agent import checked_agent
from balatro_policies.loading import AGENTS, agent_of_class, names_a_class, without_search
from balatro_policies.results import Player

AgentOrName = str | PathLike[str] | Agent | type


@dataclass(frozen=True)
class Entrant:
    given: AgentOrName
    agent: Agent
    effort: int | None = None  # In place of its own.
    copy: str | None = None  # The file that plays in place of a saved policy's own.

    @staticmethod
    def of(given: AgentOrName, effort: int | None = None) -> "Entrant":
        if isinstance(given, str | PathLike):
            return Entrant(given, load(given, effort), effort)
        if isinstance(given, type):
            return Entrant(given, agent_of_class(given, given.__name__, effort), effort)
        if effort is not None:
            raise ValueError("an agent that is already made has no effort to set")
        return Entrant(given, checked_agent(given, type(given).__name__))

    @property
    def label(self) -> str:
        """As the user named it."""
        return str(self.given) if self.travels else self.agent.name

    @property
    def travels(self) -> bool:
        """Whether another process can load it."""
        return isinstance(self.given, str | PathLike)

    @property
    def is_made(self) -> bool:
        return self.given is self.agent

    @property
    def is_policy(self) -> bool:
        return self.travels and not (isinstance(self.given, str) and is_name(self.given))

    @property
    def played_effort(self) -> int | None:
        if self.effort is not None:
            return self.effort
        holders = getattr(self.agent, "settings", None), self.agent
        shown = (getattr(each, "effort", None) for each in holders)
        default = None if self.is_made else getattr(self._effort_parameter, "default", None)
        return next((each for each in (*shown, default) if isinstance(each, int)), None)

    @property
    def takes_effort(self) -> bool:
        if self.is_made or self.played_effort is None:
            return False
        return self.is_policy or str(self.given) in AGENTS or self._effort_parameter is not None

    @property
    def _effort_parameter(self) -> inspect.Parameter | None:
        return inspect.signature(type(self.agent)).parameters.get("effort")

    @property
    def player(self) -> Player:
        return Player(self.label, self.played_effort, _weights_hash(self.agent))

    def copied(self, folder: Path) -> "Entrant":
        """A run that is still training replaces its policy, so the games are played by a copy."""
        if not self.is_policy:
            return self
        from balatro_policies.saved import policy_file

        plain = without_search(self.label)
        file = policy_file(Path(plain).expanduser())
        # A policy goes by the name of its file or of its folder, so the copy keeps both.
        copy = folder / file.resolve().parent.name / file.name
        write_atomically(copy, file.read_bytes())
        source = f"{copy}{self.label.removeprefix(plain)}"
        return replace(self, copy=source, agent=load(source, self.effort))


def is_name(text: str) -> bool:
    """Whether it names a built-in agent or a class, and so no policy's file."""
    return text in AGENTS or names_a_class(without_search(text))


def entrants(agents: Sequence[AgentOrName], effort: int | None) -> list[Entrant]:
    """Without `effort`, all get the highest of their own, or else that of one that is already made."""
    loaded = [Entrant.of(agent, effort) for agent in agents]
    made = [each.played_effort for each in loaded if each.is_made and each.played_effort is not None]
    common = max(made or [each.played_effort or 0 for each in loaded if each.takes_effort], default=None)
    return [
        Entrant.of(each.given, common) if each.takes_effort and each.played_effort != common else each
        for each in loaded
    ]


def _weights_hash(agent: Agent) -> str | None:
    """Of the tensors alone, so that it is the same for every file that holds them."""
    network = getattr(agent, "network", None)
    if network is None or not hasattr(network, "state_dict"):
        return None
    digest = hashlib.sha256()
    for name, tensor in sorted(network.state_dict().items()):
        digest.update(name.encode() + tensor.cpu().float().numpy().tobytes())
    return digest.hexdigest()[:12]
