"""Sessions in Redis, where any worker finds them. Every change is one atomic compare-and-set."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

import redis
from redis.commands.core import Script
from redis.exceptions import NoScriptError

from balatro_cluster.sessions.protocol import Code, SessionError

PREFIX = "balatro-rl:v1"
# A worker serves one request at a time, so it must not wait long for a Redis that is away.
REDIS_SECONDS = 2

_TOUCH = """
local function touch()
  for _, key in ipairs(KEYS) do
    if ARGV[1] == '0' then redis.call('PERSIST', key) else redis.call('PEXPIRE', key, ARGV[1]) end
  end
end
local stamp = redis.call('HGET', KEYS[1], 'stamp') or ''
"""
_SAVE = """
if stamp == ARGV[5] then return 1 end -- The client has sent it twice.
if stamp ~= ARGV[2] then return 0 end
if ARGV[3] == '1' then redis.call('DEL', KEYS[2]) end
if ARGV[4] ~= '' then redis.call('RPUSH', KEYS[2], ARGV[4]) end
redis.call('HSET', KEYS[1], 'stamp', ARGV[5], 'header', ARGV[6], 'state', ARGV[7], 'hash', ARGV[8],
           'time', ARGV[9])
touch()
return 1
"""
# Renewing the expiry is a write, which Redis flushes to disk. So a read skips it if it was renewed just now.
_READ = """
if stamp == '' then return false end
local left = redis.call('PTTL', KEYS[1])
if left >= 0 and left < ARGV[1] * 0.95 then touch() end
if stamp == ARGV[2] then return 1 end
return redis.call('HMGET', KEYS[1], 'stamp', 'header', 'state', 'hash')
"""
# The web server that has a kept session on disk must learn that it was destroyed, and has not just expired.
_DESTROYED = f"{PREFIX}:destroyed"
_DELETE = """
local readable, header = pcall(cjson.decode, redis.call('HGET', KEYS[1], 'header'))
if readable and type(header) == 'table' and header.kept then redis.call('SADD', KEYS[3], header.id) end
return redis.call('DEL', KEYS[1], KEYS[2])
"""


class Record(NamedTuple):
    stamp: bytes
    """Random, and new with each write. A copy in memory is current while its stamp is Redis's."""
    header: bytes
    state: bytes
    hash: bytes


@contextmanager
def redis_or_unavailable() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise SessionError(Code.UNAVAILABLE, f"the worker cannot use Redis: {error}") from error


def session_keys(name: str) -> list[str]:
    return [f"{PREFIX}:session:{name}", f"{PREFIX}:log:{name}"]


class SessionCache:
    """`save` and `read` share a connection, so they are for one thread at a time."""

    def __init__(self, client: redis.Redis, idle_seconds: float) -> None:
        self._client = client
        self._line: Any = client.connection_pool.make_connection()
        self._idle_ms = max(1, round(idle_seconds * 1000))
        self._save = client.register_script(_TOUCH + _SAVE)
        self._read = client.register_script(_TOUCH + _READ)
        self._delete = client.register_script(_DELETE)

    def save(
        self, name: str, expected: bytes, record: Record, moves: bytes, new_game: bool, expires: bool = True
    ) -> bool:
        """Writes the record and logs `moves`, if the stored stamp is `expected` (empty for no session)."""
        idle_ms = self._idle_ms if expires else 0
        arguments: list[Any] = [idle_ms, expected, int(new_game), moves, *record, time.time()]
        return bool(self._run(self._save, name, arguments))

    def read(self, name: str, known: bytes) -> Record | bool:
        """The record; or True if its stamp is `known`, and False if there is no such session."""
        found = self._run(self._read, name, [self._idle_ms, known])
        return Record(*(field or b"" for field in found)) if isinstance(found, list) else bool(found)

    def _run(self, script: Script, name: str, arguments: list[Any]) -> Any:
        keys = session_keys(name)
        with redis_or_unavailable():
            try:
                # The client's pool and bookkeeping would take longer than the round trip itself.
                self._line.send_command("EVALSHA", script.sha, len(keys), *keys, *arguments)
                return self._line.read_response()
            except (NoScriptError, redis.ConnectionError):
                return script(keys, arguments)  # It loads the script into a Redis that has restarted.

    def log(self, name: str, steps: int) -> list[Any]:
        """The first entries of the log. Each is a JSON list of one step's moves."""
        with redis_or_unavailable():
            return list(self._client.lrange(session_keys(name)[1], 0, steps - 1)) if steps else []

    def headers(self, most: int) -> dict[str, bytes]:
        """Of some sessions, by name. Looking does not keep them alive."""
        prefix = session_keys("")[0]
        with redis_or_unavailable(), self._client.pipeline(transaction=False) as pipeline:
            keys = list(islice(self._client.scan_iter(f"{prefix}*", count=1000), most))
            for key in keys:
                pipeline.hget(key, "header")
            found = zip(keys, pipeline.execute(), strict=True)
        return {key.decode().removeprefix(prefix): header for key, header in found if header}

    def delete(self, name: str) -> bool:
        with redis_or_unavailable():
            return bool(self._delete([*session_keys(name), _DESTROYED]))

    def was_destroyed(self, header_id: str) -> bool:
        """It is known only of kept sessions."""
        with redis_or_unavailable():
            return bool(self._client.sismember(_DESTROYED, header_id))
