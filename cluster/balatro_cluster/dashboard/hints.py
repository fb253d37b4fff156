"""What an agent would do in a player's place."""

import threading
from pathlib import Path

from balatro_cluster.dashboard.runs import run_name
from balatro_cluster.sessions.protocol import Json
from balatro_engine import Game
from balatro_envs.replays.scenes import advice
from balatro_envs.replays.words import move_in_words, moves_in_words
from balatro_policies import load
from balatro_policies.agent import fair_move, notes_of
from balatro_policies.loading import AGENTS

COACH = "coach"


class Hints:
    """They come from the coach, the built-in agents, and the best policies of the runs under `out`."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._thinking = threading.Lock()  # Torch's thread count is the whole process's.

    def agents(self) -> dict[str, str | Path]:
        saved = {
            f"runs/{run_name(path.parent)}": path for path in sorted(self._out.glob("*/best.safetensors"))
        }
        return {**{name: name for name in (COACH, *AGENTS)}, **saved}

    def hint(self, game: Game, agent: str, seed: int) -> Json:
        """`plan` is the agent's whole choice, such as a sale and then the purchase that it makes room for."""
        agents = self.agents()
        if agent not in agents:
            raise ValueError(f"there is no agent {agent!r:.60}; use {', '.join(agents)}")
        if game.over:
            raise ValueError("the game is over, so there is no move to make")
        plan, weighed = _coach(game) if agent == COACH else self._agent(agents[agent], game, seed)
        return {"agent": agent, "plan": _spelled_out(plan, game), **weighed}

    def _agent(self, source: str | Path, game: Game, seed: int) -> tuple[list[Json], Json]:
        with self._thinking:
            agent = load(source)
            agent.reset(seed)
            move = fair_move(agent, game, seed).to_dict()
        weighed = advice(notes_of(agent), game.view())
        plans = (option["moves"] for option in weighed.get("options", []) if option["moves"][:1] == [move])
        return next(plans, [move]), weighed


def _coach(game: Game) -> tuple[list[Json], Json]:
    from balatro_policies.coach import advise  # It needs torch, which takes seconds to load.

    options = advise(game).options
    listed = [
        {"label": moves_in_words(option.moves, game.view()), "win_chance": option.win_chance}
        | ({} if option.clear_chance is None else {"clear": option.clear_chance})
        for option in options
    ]
    return options[0].moves, {"options": listed}


def _spelled_out(moves: list[Json], game: Game) -> list[Json]:
    trial, steps = game.redeal(0), []
    for move in moves:
        steps.append({"action": move, "words": move_in_words(move, trial.view())})
        trial.step(move)
    return steps
