"""What an agent is."""

from typing import Any, Protocol, TypedDict, cast

from balatro_engine import Action, Game
from balatro_envs import EnvSettings

LEADING_OPTIONS = 4


class Option(TypedDict, total=False):
    """One thing that an agent weighed. It has `moves` or a `label`."""

    moves: list[dict[str, Any]]
    label: str
    probability: float  # That the agent picks it.
    win_chance: float  # Of the run, after it.
    clear: float  # The chance to beat this blind, after it.
    worth: float  # In the agent's own units.


class Notes(TypedDict, total=False):
    """What an agent's optional method `notes` says of its latest move. A replay keeps it."""

    options: list[Option]  # The best first.
    win_chance: float  # Of the run, before the move.
    value: float  # What the agent expects: a `clear` if its options have one, and else its return.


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


def notes_of(agent: Agent) -> Notes:
    """They are empty if it keeps none."""
    notes = getattr(agent, "notes", None)
    return cast(Notes, dict(notes())) if callable(notes) else {}


def win_chance_of(agent: Agent) -> float | None:
    """At its latest move. A return is a chance to win if only a win is paid for, and pays 1."""
    notes = notes_of(agent)
    best = next(iter(notes.get("options", ())), Option())
    chance = notes.get("win_chance", best.get("win_chance"))
    if chance is None and "clear" not in best and _is_paid_only_for_wins(agent):
        chance = notes.get("value")
    # A network's value is not clipped, so it may stray a little.
    return min(1.0, max(0.0, chance)) if chance is not None and -0.5 < chance < 1.5 else None


def _is_paid_only_for_wins(agent: Agent) -> bool:
    settings = getattr(agent, "settings", None)
    if not isinstance(settings, EnvSettings):
        return True
    paid = settings.reward
    others = paid.loss, paid.progress, paid.hand_quality, paid.hands_saved, settings.custom_reward
    return paid.win == 1 and not any(others)
