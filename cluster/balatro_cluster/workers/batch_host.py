"""The worker's side of batched stepping: it holds batches, steps them and snapshots them."""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import redis

from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.cache import PREFIX, redis_or_unavailable
from balatro_cluster.sessions.metrics import Metrics
from balatro_cluster.sessions.protocol import Code, Json, Request, SessionError, refusing
from balatro_cluster.workers import batch_messages as messages
from balatro_cluster.workers import selfplay_messages
from balatro_cluster.workers.sockets import Frames, compressed
from balatro_engine import ENGINE_VERSION, IllegalAction
from balatro_envs import Curriculum, settings_class
from balatro_envs.local import LocalBatch
from balatro_policies.lessons import Teacher
from balatro_policies.loading import AGENTS

if TYPE_CHECKING:
    from balatro_cluster.workers.selfplay_host import HostedPlayer

# A client can bring a forgotten batch back, so one whose client has fallen silent need not wait long.
_IDLE_SECONDS = 120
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


@dataclass
class _Batch:
    env: LocalBatch
    layout: messages.Layout
    connection: int | None = None
    """That of its latest request."""
    teacher: tuple[messages.Teach, Teacher] | None = None
    used_at: float = field(default_factory=time.monotonic)
    at: int = 0
    upload: bytearray = field(default_factory=bytearray)


class _Player(NamedTuple):
    player: "HostedPlayer"
    connection: int | None
    used_at: float


class BatchHost:
    def __init__(self, client: redis.Redis | None, max_games: int, metrics: Metrics) -> None:
        self._client = client
        self._max_games = max_games
        self._metrics = metrics
        self._batches: dict[str, _Batch] = {}
        self._players: dict[str, _Player] = {}
        metrics.batch_games.set_function(lambda: self.games)

    @property
    def games(self) -> int:
        in_batches = sum(batch.env.num_envs for batch in list(self._batches.values()))
        return in_batches + sum(each.player.size for each in list(self._players.values()))

    def expire(self, connections: Collection[int]) -> None:
        """A client that gives a worker up closes its connection, and opens the batch anew if it returns."""
        horizon = time.monotonic() - _IDLE_SECONDS
        self._batches = {
            name: batch
            for name, batch in self._batches.items()
            if batch.used_at > horizon and batch.connection in connections
        }
        for name, each in list(self._players.items()):
            if each.used_at <= horizon or each.connection not in connections:
                self._players.pop(name).player.close()

    def handle_selfplay(
        self, request: Request, binary: list[bytes], connection: int | None
    ) -> tuple[Json, Frames]:
        from balatro_cluster.workers.selfplay_host import HostedPlayer  # It brings torch.

        name, held = request.session, self._players.pop(request.session, None)
        if isinstance(request, selfplay_messages.Open):
            if held:
                held.player.close()
            self._admit(request.engine, request.size)
            with refusing(Code.INVALID_CONFIG):
                player = HostedPlayer(request)
        elif held is None:
            raise protocol.unknown_session(name)
        else:
            player = held.player
        try:
            if isinstance(request, selfplay_messages.Values):
                reply, frames = player.answer(request, b"".join(binary))
            else:
                reply, frames = player.next_question()
        except Exception:
            player.close()
            raise
        if not reply["done"]:
            self._players[name] = _Player(player, connection, time.monotonic())
        return compressed({"ok": True, "session": name} | reply, frames)

    def handle(self, request: Request, binary: list[bytes], connection: int | None) -> tuple[Json, Frames]:
        name, data = request.session, b"".join(binary)
        if isinstance(request, messages.Close):
            self._close(request)
            return {"ok": True, "session": name}, []
        if isinstance(request, messages.Open):
            self._open(request)
        if name not in self._batches:
            raise protocol.unknown_session(name)
        batch = self._batches[name]
        batch.used_at, batch.connection = time.monotonic(), connection
        fields: Json = {}
        frames: Frames = []
        match request:
            case messages.Upload():
                _add_piece(batch, request.offset, data)
            case messages.Restore():
                frames = self._restore(batch, request)
            case messages.Advance() if request.at != batch.at:
                raise protocol.stale(request.at, batch.at)
            case messages.Reset():
                frames = _reset(batch, request)
            case messages.Step():
                fields, frames = self._step(batch, request, data)
            case messages.Teach():
                frames = _teach(batch, request)
            case messages.Snapshot():
                frames = self._snapshot(batch, request)
        return compressed({"ok": True, "session": name, "at": batch.at, **fields}, frames)

    def _admit(self, engine: str, games: int) -> None:
        if engine != ENGINE_VERSION:
            raise SessionError(
                Code.UNSUPPORTED_VERSION,
                f"this worker has engine version {ENGINE_VERSION}, not {engine!r:.20}",
            )
        if self.games + games > self._max_games:
            raise SessionError(
                Code.TOO_MANY_SESSIONS,
                f"this worker holds {self.games:,} batched games, and {games:,} more would pass "
                f"its limit of {self._max_games:,}",
            )

    def _open(self, request: messages.Open) -> None:
        self._batches.pop(request.session, None)
        self._admit(request.engine, request.size)
        with refusing(Code.INVALID_CONFIG):
            settings = settings_class(request.env).of(request.settings).model_dump()
            env = LocalBatch(request.env, request.size, part=(request.first, request.total), **settings)
        self._batches[request.session] = _Batch(env, messages.Layout(env.encoding))

    def _close(self, request: messages.Close) -> None:
        self._batches.pop(request.session, None)
        if self._client and request.forget:
            with suppress(redis.RedisError):  # It expires anyway.
                self._client.delete(snapshot_key(request.session))

    def _restore(self, batch: _Batch, request: messages.Restore) -> Frames:
        at, snapshot = request.at, bytes(batch.upload)
        batch.upload.clear()
        if request.source == "redis":
            if self._client is None:
                raise SessionError(Code.UNAVAILABLE, "this worker has no Redis, where the snapshot is")
            with redis_or_unavailable():
                stored: Any = self._client.hmget(snapshot_key(request.session), ["at", "snapshot"])
            if None in stored or int(stored[0]) < request.at:
                raise SessionError(Code.DAMAGED_SESSION, "Redis has lost the batch's latest snapshot")
            at, snapshot = int(stored[0]), stored[1]
        with refusing(Code.DAMAGED_SESSION):
            observation = batch.env.restore(snapshot)
        batch.at = at
        return [batch.layout.pack([observation])]

    def _step(self, batch: _Batch, request: messages.Step, data: bytes) -> tuple[Json, Frames]:
        env = _started(batch)
        if len(data) != (size := env.num_envs * messages.ACTIONS.itemsize):
            raise SessionError(Code.BAD_REQUEST, f"the actions take a frame of {size} bytes, not {len(data)}")
        _follow_curriculum(batch, request)
        began = time.perf_counter()
        with refusing(Code.ILLEGAL_ACTION, IllegalAction):
            observation, rewards, _, _, info = env.step(np.frombuffer(data, messages.ACTIONS))
        batch.at += 1
        self._metrics.batch_ms.observe((time.perf_counter() - began) * 1e3)
        self._metrics.batch_steps.inc(env.num_envs)
        if not request.observe:
            return {}, []
        episodes = env.finished_episodes()
        return {"episodes": episodes}, [
            batch.layout.pack([observation]),
            rewards.astype(messages.REWARDS),
            info["retry_count"].astype(messages.RETRY_COUNTS),
            batch.layout.pack([info["final_obs"][episode.env_index] for episode in episodes]),
        ]

    def _snapshot(self, batch: _Batch, request: messages.Snapshot) -> Frames:
        snapshot = _started(batch).snapshot()
        if self._client and request.to == "redis":
            with suppress(redis.RedisError):
                save = self._client.register_script(_SAVE)
                save([snapshot_key(request.session)], [batch.at, snapshot, _SNAPSHOT_SECONDS])
                return []
        return [snapshot]


def _started(batch: _Batch) -> LocalBatch:
    if batch.at == 0:
        raise SessionError(Code.BAD_REQUEST, "the batch has no games yet; reset it")
    return batch.env


def _follow_curriculum(batch: _Batch, request: messages.Advance) -> None:
    if request.curriculum is not None:
        try:
            batch.env.set_curriculum(Curriculum.model_validate(request.curriculum))
        except ValueError as error:
            raise SessionError(Code.INVALID_CONFIG, f"curriculum: {error}") from None


def _reset(batch: _Batch, request: messages.Reset) -> Frames:
    _follow_curriculum(batch, request)
    with refusing(Code.INVALID_CONFIG, (ValueError, TypeError)):
        observation, _ = batch.env.reset(seed=request.seed, options=request.options)
    batch.at += 1
    return [batch.layout.pack([observation])] if request.observe else []


def _teach(batch: _Batch, request: messages.Teach) -> Frames:
    # Any other name would have the worker load a class or a file of the client's choosing.
    if request.teacher not in AGENTS:
        raise SessionError(Code.INVALID_CONFIG, f"an engine worker's teachers are {', '.join(AGENTS)}")
    env = _started(batch)
    with refusing(Code.INVALID_CONFIG):
        if batch.teacher is None or batch.teacher[0] != request:
            batch.teacher = request, Teacher(env, request.teacher, request.temperature)
        return [batch.teacher[1].targets().astype(messages.TARGETS).tobytes()]


def _add_piece(batch: _Batch, offset: int, data: bytes) -> None:
    if offset > len(batch.upload):
        raise SessionError(Code.BAD_REQUEST, f"the upload has {len(batch.upload)} bytes so far, not {offset}")
    if offset + len(data) > _LARGEST_UPLOAD:
        raise SessionError(Code.MESSAGE_TOO_LARGE, f"a snapshot has at most {_LARGEST_UPLOAD:,} bytes")
    batch.upload[offset:] = data
