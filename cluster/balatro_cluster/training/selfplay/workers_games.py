"""Self-play whose games and search run on engine workers. This process only values their positions."""

import itertools
import os
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from balatro_cluster.keys import Keys
from balatro_cluster.sessions.protocol import Json, SessionError
from balatro_cluster.store.redis import REDIS_VARIABLE
from balatro_cluster.training.reports import GameFile
from balatro_cluster.training.selfplay.sources import Batch, Source
from balatro_cluster.training.selfplay.stage import SelfPlayStage
from balatro_cluster.workers import selfplay_messages as messages
from balatro_cluster.workers.line import Line
from balatro_cluster.workers.pool import Pool
from balatro_cluster.workers.selfplay_host import FEATURES
from balatro_cluster.workers.sockets import WorkerLost
from balatro_engine import ENGINE_VERSION
from balatro_envs import Episode
from balatro_policies.evaluator import Evaluator
from balatro_policies.features import Afterstates

_PAUSE_SECONDS = 0.5


@dataclass
class _Shard:
    line: Line
    size: int
    steps: int = 0
    cpu_seconds: float = 0.0
    collected_at: int = 0


class WorkersGames(Source):
    """Its games are split into shards, so that some are played while others are valued.

    A worker that dies takes its games under way with it, and fresh ones are dealt on another.
    """

    def __init__(self, stage: SelfPlayStage, evaluator: Evaluator, seed: int, rank: int) -> None:
        experiment, (playing, student) = stage.experiment, stage.playing(evaluator)
        pool = Pool(experiment.workers.addresses or (), os.environ.get(REDIS_VARIABLE), Keys.given())
        self._evaluator, self._pool, self._seeds = playing, pool, itertools.count(seed)
        games, self._steps_a_file = experiment.rollout.envs, experiment.rollout.steps
        names = {kind: name for name, kind in FEATURES.items()}
        self._description = {
            "engine": ENGINE_VERSION,
            "env": experiment.env.model_dump(mode="json"),
            "settings": stage.settings.model_dump(mode="json"),
            "curriculum": stage.curriculum.model_dump(mode="json"),
            "features": names[type(playing.features)],
            "student": student and names[type(student)],
            "calibration": playing.calibration.model_dump(),
        }
        count = -(-games // messages.MOST_GAMES)
        sizes = [len(range(at, games, count)) for at in range(count)]
        self._shards = [_Shard(Line(pool, place), size) for place, size in enumerate(sizes, rank * count)]

    def advance(self, batch: Batch) -> None:
        """Answers each shard once. One hands over a file when it has made `rollout.steps` for each game."""
        for shard in self._shards:
            try:
                if shard.line.connection:
                    self._answer(shard, batch)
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

    def _answer(self, shard: _Shard, batch: Batch) -> None:
        reply = shard.line.receive()
        self._pool.served()
        batch.steps += reply["steps"] - shard.steps
        batch.cpu_seconds += reply["cpu_seconds"] - shard.cpu_seconds
        shard.steps, shard.cpu_seconds = reply["steps"], reply["cpu_seconds"]
        if "episodes" in reply:
            batch.files.append(GameFile(reply["file"].tobytes(), reply["rounds"]))
            batch.count([Episode(**episode) for episode in reply["episodes"]], reply["win_logits"])
        if reply["done"]:
            return shard.line.close()
        if collect := shard.steps - shard.collected_at >= shard.size * self._steps_a_file:
            shard.collected_at = shard.steps
        afterstates, began = _afterstates(reply), time.thread_time()
        values = np.stack(self._evaluator(afterstates)).astype(messages.VALUES)
        batch.cpu_seconds += time.thread_time() - began
        # A misplaced shard moves once its games have ended.
        request = {"op": "selfplay_values", "collect": collect, "drain": shard.line.misplaced}
        shard.line.send(request, [values.tobytes()])


def _afterstates(reply: Json) -> Afterstates:
    """A network reads only their arrays, so the candidates themselves stay on the worker."""
    candidates: list[list[Any]] = [[None] * count for count in reply["candidates"]]
    return Afterstates(candidates, [], reply["rows"], reply["shared"])
