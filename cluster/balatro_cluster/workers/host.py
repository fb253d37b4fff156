"""The games that a worker holds for trainers: shards of batches, and self-play's players."""

import time
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple, Protocol

import redis

from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.metrics import Metrics
from balatro_cluster.sessions.protocol import Code, Json, Request, SessionError, refusing
from balatro_cluster.workers import batch_messages, selfplay_messages
from balatro_cluster.workers.arrays import packed
from balatro_cluster.workers.batch_host import HostedBatch, snapshot_key
from balatro_cluster.workers.sockets import Frames
from balatro_engine import ENGINE_VERSION

TRAINING_OPERATIONS = batch_messages.OPERATIONS | selfplay_messages.OPERATIONS
# A client can open its games anew, so those of one that has fallen silent need not wait long.
_IDLE_SECONDS = 120


class Hosted(Protocol):
    size: int

    def answer(self, request: Request, data: bytes) -> Json:
        """The reply may hold arrays. With `done`, it is the last."""

    def close(self) -> None: ...


class _Held(NamedTuple):
    games: Hosted
    connection: int | None
    """That of its latest request."""
    used_at: float


class Host:
    def __init__(self, client: redis.Redis | None, max_games: int, metrics: Metrics) -> None:
        self._client, self._max_games, self._metrics = client, max_games, metrics
        self._held: dict[str, _Held] = {}
        metrics.batch_games.set_function(lambda: self.games)

    @property
    def games(self) -> int:
        return sum(held.games.size for held in list(self._held.values()))

    def expire(self, connections: Collection[int]) -> None:
        """A client that gives a worker up closes its connection, and opens its games anew if it returns."""
        horizon = time.monotonic() - _IDLE_SECONDS
        for name, held in list(self._held.items()):
            if held.used_at <= horizon or held.connection not in connections:
                self._drop(name)

    def handle(self, request: Request, data: bytes, connection: int | None) -> tuple[Json, Frames]:
        name = request.session
        if isinstance(request, batch_messages.Close):
            self._drop(name)
            if self._client and request.forget:
                with suppress(redis.RedisError):  # It expires anyway.
                    self._client.delete(snapshot_key(name))
            return {"ok": True}, []
        if isinstance(request, batch_messages.Open | selfplay_messages.Open):
            self._drop(name)
            games = self._open(request)
        elif name in self._held:
            games = self._held[name].games
        else:
            raise protocol.unknown_session(name)
        self._held[name] = _Held(games, connection, time.monotonic())
        try:
            reply = games.answer(request, data)
        except Exception:
            self._drop(name)  # The games may be halfway through the request.
            raise
        if reply.get("done"):
            self._drop(name)
        frames: list[bytes] = []
        return {"ok": True, **packed(reply, frames)}, frames

    def _open(self, request: batch_messages.Open | selfplay_messages.Open) -> Hosted:
        if request.engine != ENGINE_VERSION:
            raise SessionError(
                Code.UNSUPPORTED_VERSION,
                f"this worker has engine version {ENGINE_VERSION}, not {request.engine!r:.20}",
            )
        if self.games + request.size > self._max_games:
            raise SessionError(
                Code.TOO_MANY_SESSIONS,
                f"this worker holds {self.games:,} batched games, and {request.size:,} more would pass "
                f"its limit of {self._max_games:,}",
            )
        with refusing(Code.INVALID_CONFIG):
            if isinstance(request, batch_messages.Open):
                return HostedBatch(request, self._client, self._metrics)
            from balatro_cluster.workers.selfplay_host import HostedPlayer  # It brings torch.

            return HostedPlayer(request)

    def _drop(self, name: str) -> None:
        if held := self._held.pop(name, None):
            held.games.close()
