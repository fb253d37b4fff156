"""Plays a run file in the engine and finds the first step that differs."""

import json
from dataclasses import dataclass
from typing import Any

from balatro_engine import Game, IllegalAction, InvalidGame
from balatro_engine.game import state_of
from balatro_envs.replays.compare import Difference, exact_differences, recorded_differences
from balatro_envs.replays.format import RecordingHeader, Run

_GAME_ARGUMENTS = (
    *("seed", "deck", "stake", "hand_sort", "ante_start", "ante_end", "endless", "hand_order", "profile"),
)
_SHOWN_DIFFERENCES = 5


@dataclass(frozen=True)
class Mismatch:
    """The first thing in a file that the engine does not bear out. Step 0 is the state before any move."""

    step: int
    line: int
    problem: str
    differences: tuple[Difference, ...] = ()

    def __str__(self) -> str:
        details = [str(difference) for difference in self.differences[:_SHOWN_DIFFERENCES]]
        if len(self.differences) > _SHOWN_DIFFERENCES:
            details.append(f"and {len(self.differences) - _SHOWN_DIFFERENCES} more")
        return f"line {self.line} (step {self.step}): {self.problem} {'; '.join(details)}".rstrip()


def game_of(run: Run, **supplied: Any) -> Game:
    """The game at the run's start. `supplied` holds `Game` arguments that the header lacks."""
    header = run.header.model_dump()
    if isinstance(run.header, RecordingHeader) and header.get("profile") in ("all_unlocked", "unknown"):
        del header["profile"]
    return Game(**supplied | {name: header[name] for name in _GAME_ARGUMENTS if name in header})


def compare_steps(run: Run, game: Game) -> Mismatch | None:
    """Steps `game` through the run, and leaves it where the first mismatch is."""
    for number, step in enumerate(run.steps):
        move = "the start" if step.action is None else json.dumps(step.action)
        try:
            if step.action is not None:
                game.step(step.action)
        except IllegalAction as error:
            return Mismatch(number, run.line_of(number), f"{move} is illegal: {error}")
        if isinstance(run.header, RecordingHeader):
            if "money" in step.resync and "money" in step.after:
                state_of(game).money = step.after["money"]
            trusted = {field: value for field, value in step.after.items() if field not in step.resync}
            found = recorded_differences(trusted, game.view(reveal=True), run.header.card_fields)
        else:
            found = exact_differences(step.after, game.view(reveal=True))
        if differences := tuple(found):
            return Mismatch(number, run.line_of(number), f"after {move},", differences)
    return None


def verify(run: Run, **supplied: Any) -> Mismatch | None:
    try:
        game = game_of(run, **supplied)
    except InvalidGame as error:
        return Mismatch(0, 1, f"the header is not a game: {error}")
    return compare_steps(run, game)
