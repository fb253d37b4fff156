"""Recovers the game as it stood at each move of a run file."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from balatro_engine import HAND_NAMES, Action, Game, IllegalAction, InvalidGame
from balatro_engine.core.kinds import GROUPS, JOKER
from balatro_envs.replays.format import RecordingHeader, Run
from balatro_envs.replays.verify import Mismatch, compare_steps, game_of, parse_hand_order


@dataclass
class FollowedRun:
    positions: list[Game]  # Before each action, and after the last.
    actions: list[Action]
    problem: Mismatch | None  # What stops it short of the file's end.


def follow(run: Run) -> FollowedRun:
    """Replays the run in the engine, and goes by the file's own states where the engine parts from them."""
    lenient = _without_pile_count(run) if _is_recording(run) else run
    attempts = []
    for guess in _guesses(run):
        try:
            game = game_of(run, **guess)
        except (InvalidGame, TypeError) as error:
            raise ValueError(f"line 1: the header is not a game: {error}") from None
        attempts.append(_replayed(lenient, game))
        if attempts[-1].problem is None:
            return attempts[-1]
    furthest = max(attempts, key=lambda attempt: len(attempt.positions))
    _go_on_from_views(furthest, run, {name: value for name, value in game.config().items() if name != "seed"})
    return furthest


def _is_recording(run: Run) -> bool:
    return isinstance(run.header, RecordingHeader)


def _without_pile_count(run: Run) -> Run:
    """Some recorders miscount the draw pile, and the other fields settle it anyway."""
    steps = [step.model_copy(update={"resync": [*step.resync, "draw_pile_count"]}) for step in run.steps]
    return replace(run, steps=steps)


def _guesses(run: Run) -> Iterator[dict[str, Any]]:
    """A recording may lack the player's unlocks, or the order of the game's table of hand types."""
    yield {}
    if _is_recording(run):
        shown = json.dumps([step.after for step in run.steps])
        unseen = [kind.key for kind in GROUPS[JOKER] if kind.locked and f'"{kind.key}"' not in shown]
        yield {"profile": unseen}
        yield from ({"hand_order": parse_hand_order(first)} for first in HAND_NAMES)


def _replayed(run: Run, game: Game) -> FollowedRun:
    positions: list[Game] = []
    actions: list[Action] = []

    def make(action: Action) -> None:
        positions.append(game.clone())
        actions.append(action)
        game.step(action)

    problem = compare_steps(run, game, make)
    agreed = len(run.steps) if problem is None else problem.step
    return FollowedRun([*positions, game][:agreed], actions[: max(0, agreed - 1)], problem)


def _go_on_from_views(followed: FollowedRun, run: Run, settings: dict[str, Any]) -> None:
    """Only whole views will do. Ours and the mod's are whole, and list the `unseen` cards."""
    for number in range(len(followed.positions), len(run.steps)):
        step = run.steps[number]
        if "unseen" not in step.after:
            return
        try:
            position = Game.from_view(settings | step.after)
            if number:
                followed.positions[-1].clone().step(step.action)
                followed.actions.append(Action.from_dict(step.action))
        except (IllegalAction, InvalidGame) as error:
            followed.problem = Mismatch(number, run.line_of(number), str(error))
            return
        followed.positions.append(position)
    followed.problem = None
