"""Self-play whose games and search run on engine workers. This process only values their positions."""

import itertools
import secrets
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from balatro_cluster.sessions.protocol import Code, Json, SessionError
from balatro_cluster.workers import selfplay_messages as messages
from balatro_cluster.workers.pool import Pool
from balatro_cluster.workers.selfplay_host import FEATURES
from balatro_cluster.workers.sockets import Connection, WorkerLost
from balatro_engine import ENGINE_VERSION
from balatro_envs import Curriculum, EnvSettings, Episode
from balatro_policies.evaluator import Evaluator
from balatro_policies.features import Afterstates, BaseFeatures
from balatro_policies.selfplay.settings import SelfPlay

_PAUSE_SECONDS = 0.5


@dataclass
class _Shard:
    place: int
    size: int
    connection: Connection | None = None
    name: str = ""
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
        self._shards = [_Shard(rank * count + at, len(range(at, games, count))) for at in range(count)]
        self._served_at = time.monotonic()
        self.steps, self.cpu_seconds = 0, 0.0
        self.files: list[tuple[bytes, int]] = []
        """The games that have ended, with their count of rounds. The caller may reset these totals."""
        self.episodes: list[Episode] = []
        self.win_logits: list[list[float]] = []

    def advance(self, steps_a_file: int) -> None:
        """Answers each shard once. One hands over a file when it has made this many steps for each game."""
        for shard in self._shards:
            try:
                if shard.connection:
                    self._answer(shard, steps_a_file)
                else:
                    self._open(shard)
            except (WorkerLost, SessionError) as error:
                code = getattr(error, "code", None)
                if code not in (None, Code.UNKNOWN_SESSION, Code.TOO_MANY_SESSIONS):
                    raise
                # A worker forgets the games of a client that has been silent, as during a long validation.
                if shard.connection and code != Code.UNKNOWN_SESSION:
                    self._pool.failed(shard.connection.address)
                self._disconnect(shard)
                if time.monotonic() - self._served_at > self._pool.patience and code != Code.UNKNOWN_SESSION:
                    raise WorkerLost(
                        f"no engine worker has played for {self._pool.patience:g} s: {error}"
                    ) from None
                time.sleep(_PAUSE_SECONDS)

    def close(self) -> None:
        for shard in self._shards:
            self._disconnect(shard)

    def _open(self, shard: _Shard) -> None:
        if (address := self._pool.choose(shard.place)) is None:
            raise WorkerLost("none has announced itself in Redis")
        shard.connection, shard.name = Connection(address, self._pool.keys), secrets.token_hex(16)
        shard.steps, shard.collected_at, shard.cpu_seconds = 0, 0, 0.0
        own = {
            "size": shard.size,
            "seed": next(self._seeds),
            "guidance": self._evaluator.guidance,
        }
        shard.connection.send({"op": "selfplay_open", "session": shard.name} | self._description | own)

    def _answer(self, shard: _Shard, steps_a_file: int) -> None:
        assert shard.connection
        reply, frames = shard.connection.receive(self._pool.timeout)
        self._served_at = time.monotonic()
        self.steps += reply["steps"] - shard.steps
        self.cpu_seconds += reply["cpu_seconds"] - shard.cpu_seconds
        shard.steps, shard.cpu_seconds = reply["steps"], reply["cpu_seconds"]
        if "episodes" in reply:
            self.files.append((bytes(frames[-1]), reply["rounds"]))
            self.episodes += [Episode(**episode) for episode in reply["episodes"]]
            self.win_logits += reply["win_logits"]
        if reply["done"]:
            return self._disconnect(shard)
        if collect := shard.steps - shard.collected_at >= shard.size * steps_a_file:
            shard.collected_at = shard.steps
        afterstates, began = _afterstates(reply, frames), time.thread_time()
        values = np.stack(self._evaluator(afterstates)).astype(messages.VALUES)
        self.cpu_seconds += time.thread_time() - began
        # Workers have come or come back. The shard moves once its games have ended.
        drain = self._pool.choose(shard.place) != shard.connection.address
        request = {"op": "selfplay_values", "session": shard.name, "collect": collect, "drain": drain}
        shard.connection.send(request, [values.tobytes()])

    def _disconnect(self, shard: _Shard) -> None:
        if shard.connection:
            shard.connection.close()
        shard.connection = None


def _afterstates(reply: Json, frames: list[memoryview]) -> Afterstates:
    """A network reads only their arrays, so the candidates themselves stay on the worker."""
    candidates: list[list[Any]] = [[None] * count for count in reply["candidates"]]
    rows = messages.unpacked(reply["rows"], frames)
    return Afterstates(candidates, [], rows, messages.unpacked(reply["shared"], frames[len(rows) :]))
