"""A shard's line to whichever worker of the pool serves it."""

import secrets

from balatro_cluster.sessions.protocol import Code, Json, SessionError
from balatro_cluster.workers.arrays import unpacked
from balatro_cluster.workers.pool import Pool
from balatro_cluster.workers.sockets import Connection, Frames, WorkerLost

# After these another attempt may succeed, here or on another worker.
_PASSING = (Code.UNKNOWN_SESSION, Code.STALE, Code.UNAVAILABLE, Code.TOO_MANY_SESSIONS)


class Line:
    def __init__(self, pool: Pool, place: int) -> None:
        self._pool, self._place = pool, place
        self.name = secrets.token_hex(16)
        self.connection: Connection | None = None

    @property
    def misplaced(self) -> bool:
        """Whether workers have come or come back, so that the shard belongs on another."""
        return self.connection is not None and self.connection.address != self._pool.choose(self._place)

    def send(self, request: Json, binary: Frames = ()) -> None:
        """Without a connection, it chooses a worker first."""
        if self.connection is None:
            if (address := self._pool.choose(self._place)) is None:
                raise WorkerLost("none has announced itself in Redis")
            self.connection = Connection(address, self._pool.keys)
        self.connection.send(request | {"session": self.name}, binary)

    def receive(self, seconds: float | None = None) -> Json:
        assert self.connection
        reply: Json = unpacked(*self.connection.receive(seconds or self._pool.timeout))
        return reply

    def recover(self, error: WorkerLost | SessionError) -> None:
        """Leaves the worker that a request failed on. Raises if there is no use in trying again."""
        code = error.code if isinstance(error, SessionError) else None
        connection = self.connection
        self.close()
        if code and code not in _PASSING:
            raise error
        # A sound worker forgets the games of a client that has been silent, as during a long validation.
        if connection and code != Code.UNKNOWN_SESSION:
            self._pool.failed(connection.address)
        self._pool.check_patience(error)

    def close(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection = None
