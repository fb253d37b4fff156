"""Workers announce themselves in Redis, where trainers and `cluster status` find them."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import redis

from balatro_cluster.sessions.cache import PREFIX

_KEY = f"{PREFIX}:workers"
_RENEW_SECONDS, _LEASE_SECONDS = 2, 15
# Leases go by Redis's clock, since the machines' clocks may differ.
_ANNOUNCE = """
local now = redis.call('TIME')[1]
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
"""
_LIST = "return redis.call('ZRANGEBYSCORE', KEYS[1], redis.call('TIME')[1], '+inf')"


def live_workers(client: redis.Redis) -> list[str]:
    return sorted(address.decode() for address in client.register_script(_LIST)([_KEY]))


@contextmanager
def announced(client: redis.Redis, address: str) -> Iterator[None]:
    announce, leaving = client.register_script(_ANNOUNCE), threading.Event()

    def renew() -> None:
        while not leaving.wait(_RENEW_SECONDS):
            with suppress(redis.RedisError):
                announce([_KEY], [address, _LEASE_SECONDS])

    announce([_KEY], [address, _LEASE_SECONDS])
    thread = threading.Thread(target=renew, name="announcer", daemon=True)
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        thread.join()
        with suppress(redis.RedisError):
            client.zrem(_KEY, address)


def own_address_towards(host: str) -> str:
    """The address of this machine on its way to `host`. No packet is sent there."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect((host, 1))
        except OSError as error:
            raise OSError(f"there is no way to {host!r}: {error.strerror}") from None
        return str(probe.getsockname()[0])
