"""Turns a game's arguments and moves into a replay."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from balatro_engine import ENGINE_VERSION, Action, Game
from balatro_engine.episodes.playthrough import Playthrough
from balatro_envs.goals import Goal
from balatro_envs.replays.format import FORMAT_VERSION, Origin, ReplayHeader, Result, Run, Score, Step


def record(
    config: Mapping[str, Any],
    moves: Sequence[dict[str, Any]],
    *,
    goal: str,
    agent: str,
    origin: Origin = "engine",
    notes: Sequence[Mapping[str, Any]] | None = None,
    foresight: bool = False,
) -> Run:
    """Plays `moves` on `Game(**config)`. `notes` adds fields to each move's step, such as its `value`."""
    game = Game(**config)
    aim = Goal.parse(goal)
    playthrough = aim.follow(game)
    steps = [Step(action=None, after=game.view(reveal=True))]
    for move, note in zip(moves, notes or [{}] * len(moves), strict=True):
        action = Action.from_dict(move)
        playthrough.step(action)
        steps.append(Step(action=action.to_dict(), after=game.view(reveal=True), **note))
    header = ReplayHeader(
        **game.config(),
        format_version=FORMAT_VERSION,
        engine_version=ENGINE_VERSION,
        goal=aim.name,
        agent=agent,
        origin=origin,
        result=result_of(playthrough),
    )
    if foresight:
        header.foresight = True
    return Run(header, steps)


def result_of(playthrough: Playthrough) -> Result:
    score, moves = spelled(playthrough.score), len(playthrough.moves)
    return Result(won=playthrough.won, ante=playthrough.ante, score=score, moves=moves)


def spelled(score: float) -> Score:
    if not math.isfinite(score):
        return "nan" if math.isnan(score) else "inf"
    return int(score) if abs(score) < 2**53 else score
