"""What an agent is."""

from typing import Any, Protocol, cast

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


def fair_move(agent: Agent, game: Game, luck: int) -> Action:
    """The agent gets a redeal, so whatever it tries there tells it nothing hidden and changes nothing."""
    move: object = agent.act(game.redeal(luck))
    return move if isinstance(move, Action) else Action.from_dict(move)


def check_methods(agent: object, label: str) -> None:
    """It takes a class too, so that one that is no agent is never called."""
    for method, call in ("act", "act(game)"), ("reset", "reset(seed)"):
        if not callable(getattr(agent, method, None)):
            raise ValueError(f"{label} is no agent: it has no method {call}")


def checked_agent(agent: object, label: str) -> Agent:
    check_methods(agent, label)
    if not isinstance(getattr(agent, "name", None), str):
        raise ValueError(f'{label} is no agent: it needs a name, such as name = "mine"')
    return cast(Agent, agent)


def notes_of(agent: Agent) -> dict[str, Any]:
    """The `value` and `options` behind the latest move, from an agent that has a method `notes`."""
    notes = getattr(agent, "notes", None)
    return dict(notes()) if callable(notes) else {}
