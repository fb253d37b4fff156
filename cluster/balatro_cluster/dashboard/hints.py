"""What an agent would do in a player's place."""

import json
import threading
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open

from balatro_cluster.sessions.protocol import Json
from balatro_cluster.training.runs.summary import as_text
from balatro_engine import Game
from balatro_envs.replays.scenes import advice
from balatro_envs.replays.words import moves_in_words, plan_in_words
from balatro_policies import load
from balatro_policies.agent import Agent, fair_move, notes_of
from balatro_policies.loading import AGENTS, SEARCH_SUFFIX
from balatro_policies.network_settings import NetworkSettings

COACH = "coach"


class Hints:
    """They come from the built-in agents, and the best policies of the runs under `out`.

    An agent that can search gives the coach's advice, and any other its own move and notes.
    """

    def __init__(self, out: Path) -> None:
        self._out = out
        self._thinking = threading.Lock()  # Torch's thread count is the whole process's.

    def agents(self) -> dict[str, str | Path]:
        agents: dict[str, str | Path] = {COACH: "trained", **{name: name for name in AGENTS}}
        for path in sorted(self._out.glob("*/best.safetensors")):
            name = f"runs/{as_text(path.parent.name)}"
            agents[name] = path
            if _can_search(path):
                agents[name + SEARCH_SUFFIX] = path.with_name(path.name + SEARCH_SUFFIX)
        return agents

    def hint(self, game: Game, agent: str, seed: int) -> Json:
        """`plan` is the agent's whole choice, such as a sale and then the purchase that it makes room for."""
        agents = self.agents()
        if agent not in agents:
            raise ValueError(f"there is no agent {agent!r:.60}; use {', '.join(agents)}")
        if game.over:
            raise ValueError("the game is over, so there is no move to make")
        with self._thinking:
            loaded = load(agents[agent])
            coaches = hasattr(loaded, "with_search")
            plan, weighed = _coached(loaded, game) if coaches else _own(loaded, game, seed)
        told = zip(plan, plan_in_words(plan, game.redeal(0)), strict=True)
        return {"agent": agent, "plan": [{"action": move, "words": words} for move, words in told], **weighed}


def _can_search(policy: Path) -> bool:
    """It reads only the file's header, since loading a policy needs torch, which takes seconds to load."""
    try:
        with safe_open(policy, framework="numpy") as file:
            (header,) = file.metadata().values()
        return NetworkSettings.model_validate(json.loads(header)["network"]).values_afterstates
    except (OSError, SafetensorError, ValueError, LookupError, TypeError, AttributeError):
        return False  # Asking it for a hint tells what is wrong with it.


def _own(agent: Agent, game: Game, seed: int) -> tuple[list[Json], Json]:
    agent.reset(seed)
    move = fair_move(agent, game, seed).to_dict()
    weighed = advice(notes_of(agent), game.view())
    plans = (option["moves"] for option in weighed.get("options", []) if option["moves"][:1] == [move])
    return next(plans, [move]), weighed


def _coached(agent: Agent, game: Game) -> tuple[list[Json], Json]:
    from balatro_policies.coach import advise

    advised, view, listed = advise(game, agent), game.view(), []
    for option in advised.options:
        shown = asdict(option) | {"label": moves_in_words(option.moves, view), "clear": option.clear_chance}
        if game.won:
            del shown["win_chance"]
        if advised.ranked_by != "furthest_ante":
            del shown["furthest_ante"]
        listed.append({name: value for name, value in shown.items() if value is not None})
    return advised.options[0].moves, {"options": listed}
