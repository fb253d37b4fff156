"""Plays a run file in the engine and finds the first step that differs."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from balatro_engine import HAND_NAMES, Action, Game, IllegalAction
from balatro_engine.episodes.playthrough import Playthrough
from balatro_engine.game import state_of
from balatro_envs.goals import Goal
from balatro_envs.replays.compare import Difference, exact_differences, recorded_differences
from balatro_envs.replays.format import AnyRun, RecordingHeader, ReplayHeader, Step
from balatro_envs.replays.record import result_of

_GAME_ARGUMENTS = (
    *("seed", "deck", "stake", "hand_sort", "ante_start", "ante_end", "endless", "hand_order", "profile"),
)
_SHOWN_DIFFERENCES = 5
_LONGEST_MOVE = 200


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


def game_of(run: AnyRun, **supplied: Any) -> Game:
    """The game at the run's start. `supplied` holds `Game` arguments that the header lacks."""
    header = run.header.model_dump()
    if isinstance(run.header, RecordingHeader) and header.get("profile") in ("all_unlocked", "unknown"):
        del header["profile"]
    return Game(**supplied | {name: header[name] for name in _GAME_ARGUMENTS if name in header})


def compare_steps(run: AnyRun, game: Game, make: Callable[[Action], object] | None = None) -> Mismatch | None:
    """Steps `game` through the run, by way of `make` if given, and leaves it at the first mismatch."""
    found = (compare_step(run, number, step, game, make) for number, step in enumerate(run.steps))
    return next(filter(None, found), None)


def compare_step(
    run: AnyRun, number: int, step: Step, game: Game, make: Callable[[Action], object] | None = None
) -> Mismatch | None:
    move = "the start" if step.action is None else json.dumps(step.action)[:_LONGEST_MOVE]
    try:
        if step.action is not None:
            (make or game.step)(Action.from_dict(step.action))
    except IllegalAction as error:
        return Mismatch(number, run.line_of(number), f"{move} is illegal: {error}")
    if isinstance(run.header, RecordingHeader):
        if "money" in step.resync and type(step.after.get("money")) is int:
            state_of(game).money = step.after["money"]
        trusted = {field: value for field, value in step.after.items() if field not in step.resync}
        found = recorded_differences(trusted, game.view(reveal=True), run.header.card_fields)
    elif step.resync:
        return Mismatch(number, run.line_of(number), "a replay may not use `resync`")
    else:
        found = exact_differences(step.after, game.view(reveal=True))
    differences = tuple(found)
    return Mismatch(number, run.line_of(number), f"after {move},", differences) if differences else None


def verify(run: AnyRun, **supplied: Any) -> Mismatch | None:
    """A replay is held to every state and to its result; a recording, to what it recorded."""
    try:
        game, playthrough = start_of(run, **supplied)
    except ValueError as error:
        return Mismatch(0, 1, str(error))
    if playthrough is None:
        return compare_steps(run, game)
    return compare_steps(run, game, playthrough.step) or compare_result(run, playthrough)


def start_of(run: AnyRun, **supplied: Any) -> tuple[Game, Playthrough | None]:
    """A replay's game comes with the playthrough of its goal. Only a recording takes what is `supplied`."""
    try:
        if isinstance(run.header, RecordingHeader):
            return game_of(run, **supplied), None
        game, goal = game_of(run), Goal.parse(run.header.goal)
    except (ValueError, TypeError) as error:
        raise ValueError(f"the header is not a game: {error}") from None
    if not goal.game_arguments().items() <= game.config().items():
        raise ValueError(f"`ante_end` and `endless` do not fit the goal {goal.name}")
    return game, goal.follow(game)


def compare_result(run: AnyRun, playthrough: Playthrough) -> Mismatch | None:
    """Once `playthrough` has made all the replay's moves."""
    assert isinstance(run.header, ReplayHeader)
    last, result = len(playthrough.moves), run.header.result
    if last < result.moves:
        return Mismatch(last, run.line_of(last), f"the file is cut off: it should have {result.moves} moves")
    wrong = tuple(exact_differences(result.model_dump(), result_of(playthrough).model_dump(), "result"))
    return Mismatch(0, 1, "in the header,", wrong) if wrong else None


def parse_hand_order(text: str) -> list[str]:
    """Twelve hand names with commas, or the one name from which the best-to-worst cycle starts."""
    order = [hand_named(word, "--hand-order") for word in text.split(",") if word.strip()]
    if len(order) == 1:
        cycle = list(reversed(HAND_NAMES))
        start = cycle.index(order[0])
        return cycle[start:] + cycle[:start]
    if sorted(order) != sorted(HAND_NAMES):
        raise ValueError("--hand-order takes one hand name, or all 12 with commas, each once")
    return order


def hand_named(text: str, option: str) -> str:
    for name in HAND_NAMES:
        if _letters(name) == _letters(text):
            return name
    raise ValueError(f"{option}: {text.strip()[:60]!r} is not one of {', '.join(HAND_NAMES)}")


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))
