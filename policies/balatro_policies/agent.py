"""What an agent is."""

from typing import Any, Protocol

from balatro_engine import Action, Game

LEADING_OPTIONS = 4


class Agent(Protocol):
    """Chooses moves from what a player can see. A saved policy also has `settings`, its `EnvSettings`."""

    @property
    def name(self) -> str: ...

    def reset(self, seed: int) -> None:
        """Starts a new game. `seed` fixes the agent's own random choices, and is not the game's seed."""

    def act(self, game: Game) -> Action:
        """A legal move for `game.step`. The game is left as it was."""


def notes_of(agent: Agent) -> dict[str, Any]:
    """The `value` and `options` behind the latest move, from an agent that has a method `notes`."""
    return dict(agent.notes()) if hasattr(agent, "notes") else {}
