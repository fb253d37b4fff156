"""What an agent is."""

from typing import Protocol

from balatro_engine import Action, Game


class Agent(Protocol):
    """Chooses moves from what a player can see. A saved policy also has `settings`, its `EnvSettings`."""

    @property
    def name(self) -> str: ...

    def reset(self, seed: int) -> None:
        """Starts a new game. `seed` fixes the agent's own random choices, and is not the game's seed."""

    def act(self, game: Game) -> Action:
        """A legal move for `game.step`. The game is left as it was."""
