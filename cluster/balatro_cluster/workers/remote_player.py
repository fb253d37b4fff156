"""Self-play whose games and search run on engine workers. This process only values their positions."""

import itertools
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from balatro_cluster.sessions.protocol import Json, SessionError
from balatro_cluster.workers import selfplay_messages as messages
from balatro_cluster.workers.line import Line
from balatro_cluster.workers.pool import Pool
from balatro_cluster.workers.selfplay_host import FEATURES
from balatro_cluster.workers.sockets import WorkerLost
from balatro_engine import ENGINE_VERSION
from balatro_envs import Curriculum, EnvSettings, Episode
from balatro_policies.evaluator import Evaluator
from balatro_policies.features import Afterstates, BaseFeatures
from balatro_policies.selfplay.settings import SelfPlay

_PAUSE_SECONDS = 0.5


@dataclass
class _Shard:
    line: Line
    size: int
    steps: int = 0
    cpu_seconds: float = 0.0
    collected_at: int = 0


class RemotePlayer:
    """Its games are split into shards, so that some are played while others are valued.

    A worker that dies takes its games under way with it, and fresh ones are dealt on another.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        env: EnvSettings,
        games: int,
        settings: SelfPlay,
        curriculum: Curriculum,
        student: BaseFeatures | None,
        seed: int,
        pool: Pool,
        rank: int,
    ) -> None:
        self._evaluator, self._pool, self._seeds = evaluator, pool, itertools.count(seed)
        names = {kind: name for name, kind in FEATURES.items()}
        self._description = {
            "engine": ENGINE_VERSION,
            "env": env.model_dump(mode="json"),
            "settings": settings.model_dump(mode="json"),
            "curriculum": curriculum.model_dump(mode="json"),
            "features": names[type(evaluator.features)],
            "student": student and names[type(student)],
            "calibration": evaluator.calibration.model_dump(),
        }
        count = -(-games // messages.MOST_GAMES)
        sizes = [len(range(at, games, count)) for at in range(count)]
        self._shards = [_Shard(Line(pool, place), size) for place, size in enumerate(sizes, rank * count)]
        self.steps, self.cpu_seconds = 0, 0.0
        self.files: list[tuple[bytes, int]] = []
        """The games that have ended, with their count of rounds. The caller may reset these totals."""
        self.episodes: list[Episode] = []
        self.win_logits: list[list[float]] = []

    def advance(self, steps_a_file: int) -> None:
        """Answers each shard once. One hands over a file when it has made this many steps for each game."""
        for shard in self._shards:
            try:
                if shard.line.connection:
                    self._answer(shard, steps_a_file)
                else:
                    self._open(shard)
            except (WorkerLost, SessionError) as error:
                shard.line.recover(error)
                time.sleep(_PAUSE_SECONDS)

    def close(self) -> None:
        for shard in self._shards:
            shard.line.close()

    def _open(self, shard: _Shard) -> None:
        shard.steps, shard.collected_at, shard.cpu_seconds = 0, 0, 0.0
        own = {"size": shard.size, "seed": next(self._seeds), "guidance": self._evaluator.guidance}
        shard.line.send({"op": "selfplay_open"} | self._description | own)

    def _answer(self, shard: _Shard, steps_a_file: int) -> None:
        reply = shard.line.receive()
        self._pool.served()
        self.steps += reply["steps"] - shard.steps
        self.cpu_seconds += reply["cpu_seconds"] - shard.cpu_seconds
        shard.steps, shard.cpu_seconds = reply["steps"], reply["cpu_seconds"]
        if "episodes" in reply:
            self.files.append((reply["file"].tobytes(), reply["rounds"]))
            self.episodes += [Episode(**episode) for episode in reply["episodes"]]
            self.win_logits += reply["win_logits"]
        if reply["done"]:
            return shard.line.close()
        if collect := shard.steps - shard.collected_at >= shard.size * steps_a_file:
            shard.collected_at = shard.steps
        afterstates, began = _afterstates(reply), time.thread_time()
        values = np.stack(self._evaluator(afterstates)).astype(messages.VALUES)
        self.cpu_seconds += time.thread_time() - began
        # A misplaced shard moves once its games have ended.
        request = {"op": "selfplay_values", "collect": collect, "drain": shard.line.misplaced}
        shard.line.send(request, [values.tobytes()])


def _afterstates(reply: Json) -> Afterstates:
    """A network reads only their arrays, so the candidates themselves stay on the worker."""
    candidates: list[list[Any]] = [[None] * count for count in reply["candidates"]]
    return Afterstates(candidates, [], reply["rows"], reply["shared"])
