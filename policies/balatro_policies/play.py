"""Lets an agent play one game to its end."""

import time
import traceback
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from balatro_engine import Game
from balatro_envs import EnvSettings
from balatro_envs.games import GameTable
from balatro_envs.goals import Goal
from balatro_envs.replays.record import record
from balatro_envs.replays.words import blind_name
from balatro_policies.agent import Agent, fair_move, notes_of

# Far above any real run, endless ones included.
MOST_MOVES = 20_000


@dataclass
class PlayedGame:
    """Plain data. `Game(**config)` and `moves` play it again."""

    goal: str
    won: bool
    ante: int  # The furthest ante in which a blind was played.
    score: float  # The chips of the last round.
    ended_by: str  # "goal", the name of the blind that was lost, "restarted" or "failed".
    failure: str | None  # How the agent stalled or raised, which counts as a loss.
    cpu_seconds: float
    config: dict[str, Any]
    moves: list[dict[str, Any]]
    replay: bytes | None = None
    notes: list[dict[str, Any]] = field(default_factory=list)  # The agent's, on each move.
    luck: float = 0.0  # If it was measured.

    @property
    def ending(self) -> str:
        """An endless game is won even though a later blind ends it."""
        return "won" if self.won else self.ended_by

    def without_moves(self) -> "PlayedGame":
        return replace(self, moves=[], replay=None, notes=[])


def play(
    agent: Agent,
    seed: str,
    settings: EnvSettings,
    *,
    with_replay: bool = False,
    table: GameTable | None = None,
) -> PlayedGame:
    """The agent's own luck is tied to the seed, so a game is the same wherever and whenever it is played."""
    started = time.process_time()
    goal = Goal.parse(settings.goal)
    game = Game(seed, deck=settings.deck, stake=settings.stake, **goal.game_arguments())
    playthrough = goal.follow(game if table is None else table.start(game.config()))
    failure, notes = None, []
    try:
        agent.reset(luck := zlib.crc32(seed.encode()))
        for number in range(MOST_MOVES):
            action = fair_move(agent, playthrough.game, luck * MOST_MOVES + number)
            notes.append(dict(notes_of(agent)))
            playthrough.step(action, None if table is None else table.step)
            if playthrough.done:
                break
        else:
            failure = f"stalled: no end after {MOST_MOVES:,} moves"
    except Exception as error:  # One broken game must not cost the other thousand.
        failure = f"{type(error).__name__}: {error}{_place_in(agent, error)}"
    moves = [move.to_dict() for move in playthrough.moves]
    won = playthrough.won and failure is None
    reached = won and goal.name != "endless"
    played = PlayedGame(
        goal=goal.name,
        won=won,
        ante=playthrough.ante,
        score=playthrough.score,
        ended_by="failed" if failure else "goal" if reached else _cause_of_loss(playthrough.game, moves),
        failure=failure,
        cpu_seconds=time.process_time() - started,
        config=game.config(),
        moves=moves,
        notes=notes[: len(moves)],
    )
    if with_replay:
        replay = record(played.config, moves, goal=goal.name, agent=agent.name, notes=played.notes)
        played.replay = replay.to_bytes()
    return played


def _cause_of_loss(game: Game, moves: list[dict[str, Any]]) -> str:
    return "restarted" if moves[-1]["type"] == "restart_run" else blind_name(game.view())


def _place_in(agent: Agent, error: Exception) -> str:
    """The last line of the agent's own module that led to the error."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__") == type(agent).__module__:
            return f" ({Path(frame.f_code.co_filename).name}, line {line})"
    return ""
