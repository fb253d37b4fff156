"""The store in Redis."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from balatro_cluster.keys import Keys
from balatro_cluster.store.base import STORE_VERSION, Item, Store, StoreError

REDIS_VARIABLE = "BALATRO_RL_REDIS"
_PREFIX = f"balatro-rl:v{STORE_VERSION}:leaderboard"
_BOARDS = f"{_PREFIX}:boards"
_CONNECT_SECONDS = 5
_REPLY_SECONDS = 30

# A board is a sorted set of ranks, all with score 0 so that Redis orders them by their bytes (Lua's own
# `<` follows the server's locale), and three hashes from rank to seed, summary and replay.
# A server that evicts may delete any one of these keys. An entry stands while it has its summary and its
# replay: reads pass over the others, and an offer clears them away and restores the ranks.
_OFFER = """
local boards, ranks, seeds, summaries, replays = unpack(KEYS)
local board, size, seed, rank, summary, replay = unpack(ARGV)

local function stands(member)
  return redis.call('HEXISTS', summaries, member) + redis.call('HEXISTS', replays, member) == 2
end
local function seed_of(member)
  local known = redis.call('HGET', seeds, member)
  if known then return known end
  local read, entry = pcall(cjson.decode, redis.call('HGET', summaries, member))
  return read and entry.seed or member
end

local new = not stands(rank)
redis.call('HSET', seeds, rank, seed)
for _, hash in ipairs({seeds, summaries, replays}) do
  for _, member in ipairs(redis.call('HKEYS', hash)) do redis.call('ZADD', ranks, 0, member) end
end

local seen, count, kept = {}, 0, 0
for _, member in ipairs(redis.call('ZRANGE', ranks, 0, -1)) do
  local owner = (member == rank or stands(member)) and seed_of(member)
  if not owner or seen[owner] or count >= tonumber(size) then
    redis.call('ZREM', ranks, member)
    for _, hash in ipairs({seeds, summaries, replays}) do redis.call('HDEL', hash, member) end
  else
    seen[owner], count = true, count + 1
    if member == rank and new then kept = 1 end
  end
end
if kept == 1 then
  redis.call('HSET', summaries, rank, summary)
  redis.call('HSET', replays, rank, replay)
end
redis.call('SADD', boards, board)
return kept
"""


def connect(url: str, seconds: float | None = None, keys: Keys | None = None) -> redis.Redis:
    """A client that gives up quickly, after one fresh connection, when the server is away.

    A URL without a password takes the one in the cluster's keys, which keeps it out of commands and logs.
    """
    try:
        client = redis.Redis.from_url(
            url,
            socket_connect_timeout=seconds or _CONNECT_SECONDS,
            socket_timeout=seconds or _REPLY_SECONDS,
            retry=Retry(NoBackoff(), 1),
            redis_connect_func=_refuse_redis_cluster,
        )
        _check_understood(url, client)
    except (ValueError, TypeError):
        # The URL and the parser's message may both hold a password.
        raise ValueError("the Redis URL must look like redis://[:PASSWORD@]HOST[:PORT][/DB]") from None
    settings, keys = client.get_connection_kwargs(), keys or Keys.given()
    # A URL that another program shares may ask for text, but replays and snapshots are bytes.
    settings |= {"decode_responses": False, "encoding": "utf-8"}
    if keys and keys.has_redis_password and not settings.get("password"):
        # A server that has no password accepts any for its default user.
        settings |= {"username": settings.get("username") or "default", "password": keys.redis_password}
    return client


def _refuse_redis_cluster(connection: Any) -> None:
    """Our scripts use keys that a Redis Cluster would spread over its nodes."""
    connection.on_connect()
    connection.send_command("INFO", "cluster")
    with suppress(redis.ResponseError):  # A hosted server may forbid the question.
        if "cluster_enabled:1" in str(connection.read_response()):
            raise redis.RedisError("it runs in cluster mode; use a single server (`cluster-enabled no`)")


def _check_understood(url: str, client: redis.Redis) -> None:
    """redis-py takes a mistyped database for 0, and meets an unknown option only when it connects."""
    parts = urlsplit(url)
    if parts.scheme != "unix" and (parts.fragment or not re.fullmatch(r"/?[0-9]*/?", parts.path)):
        raise ValueError
    client.connection_pool.connection_class(**client.get_connection_kwargs())


def location_of(client: redis.Redis) -> str:
    """For messages: it holds no password."""
    address = client.get_connection_kwargs()
    place = address.get("path") or f"{address.get('host', 'localhost')}:{address.get('port', 6379)}"
    return f"Redis at {place}"


@contextmanager
def reported(client: redis.Redis) -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise StoreError(f"cannot use {location_of(client)}: {error}") from error


class RedisStore(Store):
    def __init__(self, url: str) -> None:
        self._client = connect(url)
        self._offer = self._client.register_script(_OFFER)
        self.location = location_of(self._client)

    def offer(self, board: str, item: Item, size: int) -> bool:
        with reported(self._client):
            return bool(self._offer(keys=[_BOARDS, *_keys(board)], args=[board, size, *item]))

    def boards(self) -> list[str]:
        with reported(self._client):
            return sorted(name.decode() for name in cast(set[bytes], self._client.smembers(_BOARDS)))

    def summaries(self, board: str) -> list[str]:
        _, _, summary_key, replay_key = _keys(board)
        with reported(self._client), self._client.pipeline(transaction=True) as transaction:
            transaction.hgetall(summary_key)
            transaction.hkeys(replay_key)
            summaries, with_replay = transaction.execute()
        return [summaries[rank].decode() for rank in sorted(summaries.keys() & with_replay)]

    def items(self, board: str) -> list[Item]:
        with reported(self._client), self._client.pipeline(transaction=True) as transaction:
            for key in _keys(board)[1:]:
                transaction.hgetall(key)
            seeds, summaries, replays = transaction.execute()
        return [
            Item(seeds.get(rank, b"").decode(), rank.decode(), summaries[rank].decode(), replays[rank])
            for rank in sorted(summaries.keys() & replays.keys())
        ]

    def eviction_policy(self) -> str | None:
        with reported(self._client), suppress(redis.ResponseError):
            memory = self._client.info("memory")
            if memory.get("maxmemory") and memory.get("maxmemory_policy", "noeviction") != "noeviction":
                return str(memory["maxmemory_policy"])
        return None


def _keys(board: str) -> list[str]:
    return [f"{_PREFIX}:{part}:{board}" for part in ("ranks", "seeds", "summaries", "replays")]
