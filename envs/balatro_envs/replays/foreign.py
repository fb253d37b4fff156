"""Reads the `replays.json` of angelvalentin80/balatro-rl: first blinds with the Red Deck at White Stake."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from balatro_engine import Action, Game, IllegalAction
from balatro_envs.goals import Goal
from balatro_envs.replays.format import BadRunFile, Run, read_text
from balatro_envs.replays.record import record
from balatro_envs.replays.words import number

AGENT = "angelvalentin80/balatro-rl"
_GOAL = "first_blind"
_SELECT = 1
_COMMITS = {2: "play", 3: "discard"}
_MOST_SELECTED = 5


class _Action(BaseModel):
    action: Literal[1, 2, 3]
    params: list[int] = []


class Entry(BaseModel):
    seed: str
    chips: float
    actions: list[_Action]


def read_entries(path: Path) -> list[Entry]:
    try:
        entries = TypeAdapter(list[Entry]).validate_python(json.loads(read_text(path)))
    except json.JSONDecodeError as error:
        raise BadRunFile(f"{path}, line {error.lineno}: cut off or not JSON ({error.msg})") from None
    except RecursionError:
        raise BadRunFile(f"{path} is nested too deeply") from None
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise BadRunFile(f"{path} must hold a list of runs") from None
        entry, *inner = first["loc"]
        field = f", `{'.'.join(map(str, inner))}`" if inner else ""
        problem = "should be an object" if first["type"] == "model_type" else first["msg"].lower()
        raise BadRunFile(f"{path}, entry {int(entry) + 1}{field}: {problem}") from None
    if not entries:
        raise BadRunFile(f"{path} holds no runs")
    return entries


def replay_of(entry: Entry) -> Run:
    """A ValueError says why it can be none. The log also holds the requests that their mod turned down."""
    game = Game(entry.seed)
    playthrough = Goal.parse(_GOAL).follow(game)
    playthrough.step(Action.from_dict({"type": "select_blind"}))
    selected: list[int] = []
    for count, step in enumerate(entry.actions, 1):
        if step.action == _SELECT:
            if 0 < len(step.params) <= _MOST_SELECTED:
                selected = sorted({position - 1 for position in step.params})
        elif selected:
            try:
                playthrough.step(Action.from_dict({"type": _COMMITS[step.action], "cards": selected}))
            except IllegalAction as error:
                raise ValueError(f"action {count} is illegal: {error}") from None
            selected = []
    if playthrough.score != entry.chips:
        raise ValueError(f"its moves score {number(playthrough.score)}, not {number(entry.chips)}")
    moves: list[dict[str, Any]] = [move.to_dict() for move in playthrough.moves]
    return record(game.config(), moves, goal=_GOAL, agent=AGENT, origin="real")
