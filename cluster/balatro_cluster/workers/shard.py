"""The part of a remote batch that one worker holds, and all that it takes to move it to another."""

import logging
import secrets
import time
from contextlib import suppress

from balatro_cluster.sessions.protocol import MAX_MESSAGE_BYTES, Code, Json, SessionError
from balatro_cluster.workers.pool import Pool
from balatro_cluster.workers.sockets import Connection, Frames, WorkerLost

Reply = tuple[Json, list[memoryview]]

_PIECE_BYTES = MAX_MESSAGE_BYTES - 1000
_LONGEST_PAUSE = 1.0
_GOODBYE_SECONDS = 1.0
# After these another attempt may succeed, here or on another worker.
_PASSING = (Code.UNKNOWN_SESSION, Code.STALE, Code.UNAVAILABLE, Code.TOO_MANY_SESSIONS)
_log = logging.getLogger(__name__)


class Shard:
    """Keeps every reset and step since its last snapshot. `send`, then `receive`, so that shards overlap."""

    def __init__(self, pool: Pool, place: int, description: Json) -> None:
        self._pool, self._place, self._description = pool, place, description
        self.name = secrets.token_hex(16)
        self._connection: Connection | None = None
        self._snapshot_at = 0
        self._snapshot: bytes | None = None  # Held here only if Redis could not take it.
        self._since: list[tuple[Json, Frames]] = []
        self._pending: tuple[Json, Frames] | None = None

    @property
    def address(self) -> str | None:
        return self._connection.address if self._connection else None

    @property
    def bytes_received(self) -> int:
        return self._connection.bytes_received if self._connection else 0

    @property
    def _at(self) -> int:
        return self._snapshot_at + len(self._since)

    def send(self, op: str, fields: Json, binary: Frames = ()) -> None:
        if self._pending:
            self._disconnect()  # It was interrupted, and the reply still to come is not this request's.
        if op in ("batch_reset", "batch_step"):
            fields = fields | {"at": self._at}
        self._pending = {"op": op, "session": self.name, **fields}, binary
        if self._connection:
            self._connection.send(*self._pending)

    def receive(self) -> Reply:
        assert self._pending
        request, binary = self._pending
        reply = self._persist(request, binary)
        self._pending = None
        if request["op"] in ("batch_reset", "batch_step"):
            self._since.append((request | {"observe": False}, binary))
        elif request["op"] == "batch_snapshot" and request["to"] == "redis":
            self._begin_at(self._at, bytes(reply[1][0]) if reply[1] else None)
            if self._pool.choose(self._place) != self.address:
                self._leave(forget=False)  # Workers have come or come back, and now moving costs least.
        return reply

    def restore(self, snapshot: bytes) -> memoryview:
        """Continues from a snapshot, and returns the observation frame."""
        self._disconnect()
        self._begin_at(self._at + 1, snapshot)
        return self._persist(None, ())[1][0]

    def close(self) -> None:
        self._leave(forget=True)

    def _begin_at(self, at: int, snapshot: bytes | None) -> None:
        self._snapshot_at, self._snapshot, self._since = at, snapshot, []

    def _persist(self, request: Json | None, binary: Frames) -> Reply:
        """The reply to a request, which has been sent if there is a connection."""
        deadline, pause = None, 0.0
        while True:
            address = self.address or self._pool.choose(self._place)
            try:
                if self._connection:
                    return self._connection.receive(self._pool.timeout)
                if address is None:
                    raise WorkerLost("none has announced itself in Redis")
                restored = self._take_over(address)
                return self._ask(request, binary) if request else restored
            except (WorkerLost, SessionError) as error:
                self._disconnect()
                if isinstance(error, SessionError) and error.code not in _PASSING:
                    raise
                if address and not (isinstance(error, SessionError) and error.code == Code.UNKNOWN_SESSION):
                    self._pool.failed(address)
                if deadline is None:
                    deadline = time.monotonic() + self._pool.patience
                    _log.warning("a batch is looking for another engine worker (%s)", error)
                elif time.monotonic() > deadline:
                    seconds = self._pool.patience
                    raise WorkerLost(f"no engine worker took the batch in {seconds:g} s: {error}") from None
            time.sleep(pause)
            pause = min(2 * pause + 0.01, _LONGEST_PAUSE)

    def _take_over(self, address: str) -> Reply:
        """Brings a worker to where the shard stands. Returns its reply to the snapshot, if there is one."""
        self._connection = Connection(address, self._pool.keys)
        reply = self._ask({"op": "batch_open", **self._description})
        if self._snapshot is not None:
            for offset in range(0, len(self._snapshot), _PIECE_BYTES):
                piece = self._snapshot[offset : offset + _PIECE_BYTES]
                self._ask({"op": "batch_upload", "offset": offset}, [piece])
        if self._snapshot_at:
            source = "redis" if self._snapshot is None else "upload"
            reply = self._ask({"op": "batch_restore", "source": source, "at": self._snapshot_at})
        # Redis may have a later snapshot than the last that was acknowledged.
        for request, binary in self._since[reply[0]["at"] - self._snapshot_at :]:
            self._ask(request, binary)
        return reply

    def _ask(self, request: Json, binary: Frames = (), seconds: float | None = None) -> Reply:
        assert self._connection
        self._connection.send(request | {"session": self.name}, binary)
        return self._connection.receive(seconds or self._pool.timeout)

    def _leave(self, forget: bool) -> None:
        if self._connection:
            with suppress(WorkerLost, SessionError):
                self._ask({"op": "batch_close", "forget": forget}, seconds=_GOODBYE_SECONDS)
        self._disconnect()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
