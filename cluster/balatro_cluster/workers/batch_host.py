"""The worker's side of batched stepping: one shard, which it steps, snapshots and restores."""

import time
from contextlib import suppress
from typing import Any

import numpy as np
import redis

from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.cache import PREFIX, redis_or_unavailable
from balatro_cluster.sessions.metrics import Metrics
from balatro_cluster.sessions.protocol import Code, Json, Request, SessionError, refusing
from balatro_cluster.workers import batch_messages as messages
from balatro_engine import IllegalAction
from balatro_envs import Curriculum, settings_class
from balatro_envs.local import LocalBatch
from balatro_policies.lessons import Teacher
from balatro_policies.loading import AGENTS

_SNAPSHOT_SECONDS = 24 * 3600
_LARGEST_UPLOAD = 256 * protocol.MAX_MESSAGE_BYTES
# A worker that was given up for dead may wake, and must not put an older snapshot back.
_SAVE = """
if tonumber(redis.call('HGET', KEYS[1], 'at') or -1) < tonumber(ARGV[1]) then
  redis.call('HSET', KEYS[1], 'at', ARGV[1], 'snapshot', ARGV[2])
end
redis.call('EXPIRE', KEYS[1], ARGV[3])
"""


def snapshot_key(name: str) -> str:
    return f"{PREFIX}:batch:{name}"


class HostedBatch:
    def __init__(self, request: messages.Open, client: redis.Redis | None, metrics: Metrics) -> None:
        settings = settings_class(request.env).of(request.settings).model_dump()
        self._env = LocalBatch(request.env, request.size, part=(request.first, request.total), **settings)
        self._client, self._metrics, self._key = client, metrics, snapshot_key(request.session)
        self.size, self._at, self._upload = request.size, 0, bytearray()
        self._teacher: tuple[messages.Teach, Teacher] | None = None

    def answer(self, request: Request, data: bytes) -> Json:
        reply: Json = {}
        match request:
            case messages.Open():
                pass
            case messages.Upload():
                self._add_piece(data)
            case messages.Restore():
                self._restore(request.at)
            case messages.Step() | messages.Teach() | messages.Snapshot() if self._at == 0:
                raise SessionError(Code.BAD_REQUEST, "the batch has no games yet; reset it")
            case messages.Reset() | messages.Step():
                reply = self._advance(request)
            case messages.Teach():
                reply = self._teach(request)
            case messages.Snapshot():
                reply = {"snapshot": np.frombuffer(self._snapshot(), np.uint8)}
            case _:
                raise SessionError(Code.BAD_REQUEST, "these games are a batch, and not self-play's")
        return reply | {"at": self._at}

    def close(self) -> None:
        self._env.close()

    def _advance(self, request: messages.Reset | messages.Step) -> Json:
        if request.at != self._at:
            raise protocol.stale(request.at, self._at)
        with refusing(Code.INVALID_CONFIG):
            if request.curriculum is not None:
                self._env.set_curriculum(Curriculum.model_validate(request.curriculum))
        self._at += 1
        if isinstance(request, messages.Step):
            return self._step(request.actions)
        with refusing(Code.INVALID_CONFIG, (ValueError, TypeError)):
            return {"observation": self._env.reset(seed=request.seed, options=request.options)[0]}

    def _step(self, actions: list[int]) -> Json:
        if len(actions) != self.size:
            raise SessionError(Code.BAD_REQUEST, f"the batch takes {self.size} actions, not {len(actions)}")
        began = time.perf_counter()
        with refusing(Code.ILLEGAL_ACTION, IllegalAction):
            observation, rewards, _, _, info = self._env.step(np.array(actions))
        self._metrics.batch_ms.observe((time.perf_counter() - began) * 1e3)
        self._metrics.batch_steps.inc(self.size)
        episodes = self._env.finished_episodes()
        ended = [info["final_obs"][episode.env_index] for episode in episodes]
        return {
            "observation": observation,
            "rewards": rewards,
            "retry_counts": info["retry_count"],
            "episodes": episodes,
            "final": {key: np.stack([last[key] for last in ended]) for key in observation} if ended else {},
        }

    def _teach(self, request: messages.Teach) -> Json:
        # Any other name would have the worker load a class or a file of the client's choosing.
        if request.teacher not in AGENTS:
            raise SessionError(Code.INVALID_CONFIG, f"an engine worker's teachers are {', '.join(AGENTS)}")
        with refusing(Code.INVALID_CONFIG):
            if self._teacher is None or self._teacher[0] != request:
                self._teacher = request, Teacher(self._env, request.teacher, request.temperature)
            return {"targets": self._teacher[1].targets()}

    def _snapshot(self) -> bytes:
        """What the client must keep, which is nothing if Redis has taken it."""
        snapshot = self._env.snapshot()
        if self._client:
            with suppress(redis.RedisError):
                self._client.register_script(_SAVE)([self._key], [self._at, snapshot, _SNAPSHOT_SECONDS])
                return b""
        return snapshot

    def _add_piece(self, data: bytes) -> None:
        if len(self._upload) + len(data) > _LARGEST_UPLOAD:
            raise SessionError(Code.MESSAGE_TOO_LARGE, f"a snapshot has at most {_LARGEST_UPLOAD:,} bytes")
        self._upload += data

    def _restore(self, at: int) -> None:
        snapshot = bytes(self._upload)
        self._upload.clear()
        if not snapshot:
            if self._client is None:
                raise SessionError(Code.UNAVAILABLE, "this worker has no Redis, where the snapshot is")
            with redis_or_unavailable():
                stored: Any = self._client.hmget(self._key, ["at", "snapshot"])
            if None in stored or int(stored[0]) < at:
                raise SessionError(Code.DAMAGED_SESSION, "Redis has lost the batch's latest snapshot")
            at, snapshot = int(stored[0]), stored[1]
        with refusing(Code.DAMAGED_SESSION):
            self._env.restore(snapshot)
        self._at = at
