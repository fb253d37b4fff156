"""The part of a remote batch that one worker holds, and all that it takes to move it to another."""

import logging
import time
from contextlib import suppress

from balatro_cluster.sessions.protocol import MAX_MESSAGE_BYTES, Json, SessionError
from balatro_cluster.workers.line import Line
from balatro_cluster.workers.pool import Pool
from balatro_cluster.workers.sockets import Frames, WorkerLost

_PIECE_BYTES = MAX_MESSAGE_BYTES - 1000
_LONGEST_PAUSE = 1.0
_GOODBYE_SECONDS = 1.0
_ADVANCES = ("batch_reset", "batch_step")
_log = logging.getLogger(__name__)


class Shard:
    """Keeps every reset and step since its last snapshot. `send`, then `receive`, so that shards overlap."""

    def __init__(self, pool: Pool, place: int, description: Json) -> None:
        self._pool, self._description = pool, description
        self.line = Line(pool, place)
        self._snapshot_at = 0
        self._snapshot = b""  # Held here only if Redis could not take it.
        self._since: list[Json] = []
        self._pending: Json | None = None

    def send(self, request: Json) -> None:
        if self._pending:
            self.line.close()  # It was interrupted, and the reply still to come is not this request's.
        if request["op"] in _ADVANCES:
            request = request | {"at": self._snapshot_at + len(self._since)}
        self._pending = request
        if self.line.connection:
            self.line.send(request)

    def receive(self) -> Json:
        assert self._pending
        request, reply = self._pending, self._persist(self._pending)
        self._pending = None
        self._pool.served()
        if request["op"] in _ADVANCES:
            self._since.append(request)
        elif request["op"] == "batch_snapshot":
            self._snapshot_at, self._snapshot, self._since = reply["at"], reply["snapshot"].tobytes(), []
            if self.line.misplaced:
                self.close(forget=False)  # Now moving costs least.
        return reply

    def close(self, forget: bool = True) -> None:
        if self.line.connection:
            with suppress(WorkerLost, SessionError):
                self.line.send({"op": "batch_close", "forget": forget})
                self.line.receive(_GOODBYE_SECONDS)
        self.line.close()

    def _persist(self, request: Json) -> Json:
        """The reply to a request, which has been sent if there is a connection."""
        pause = 0.0
        while True:
            try:
                if self.line.connection:
                    return self.line.receive()
                self._take_over()
                return self._ask(request)
            except (WorkerLost, SessionError) as error:
                self.line.recover(error)
                if not pause:
                    _log.warning("a batch is looking for another engine worker (%s)", error)
            time.sleep(pause)
            pause = min(2 * pause + 0.01, _LONGEST_PAUSE)

    def _take_over(self) -> None:
        """Brings a worker to where the shard stands."""
        reply = self._ask({"op": "batch_open", **self._description})
        for offset in range(0, len(self._snapshot), _PIECE_BYTES):
            self._ask({"op": "batch_upload"}, [self._snapshot[offset : offset + _PIECE_BYTES]])
        if self._snapshot_at:
            reply = self._ask({"op": "batch_restore", "at": self._snapshot_at})
        # Redis may have a later snapshot than the last that was acknowledged.
        for request in self._since[reply["at"] - self._snapshot_at :]:
            self._ask(request)

    def _ask(self, request: Json, binary: Frames = ()) -> Json:
        self.line.send(request, binary)
        return self.line.receive()
