"""The engine workers that a batch may use, and which of them have failed lately."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress

import redis

from balatro_cluster.keys import Keys
from balatro_cluster.sessions.cache import REDIS_SECONDS
from balatro_cluster.store.redis import connect
from balatro_cluster.workers.registry import live_workers
from balatro_cluster.workers.sockets import WorkerLost

_LOOK_UP_SECONDS = 5
_SHUNNED_SECONDS = 60


class Pool:
    """The workers at `addresses`, or else those that announce themselves in Redis.

    A request is taken for lost after `timeout` seconds. A batch gives up when no worker has served it for
    `patience` seconds, and is snapshotted every `snapshot_seconds`.
    """

    def __init__(
        self,
        addresses: Sequence[str] = (),
        redis_url: str | None = None,
        keys: Keys | None = None,
        *,
        timeout: float = 120,
        patience: float = 300,
        snapshot_seconds: float = 20,
    ) -> None:
        if not addresses and not redis_url:
            raise ValueError(
                "engine workers are found by their addresses or through Redis, and neither is given"
            )
        self.keys = keys
        self.timeout, self.patience, self.snapshot_seconds = timeout, patience, snapshot_seconds
        self._addresses = list(addresses)
        self._redis = connect(redis_url, REDIS_SECONDS, keys) if redis_url and not addresses else None
        self._looked_up_at = -math.inf
        self._failed_at: dict[str, float] = {}
        self._give_up_at: float | None = None

    def addresses(self) -> list[str]:
        if self._redis and (not self._addresses or time.monotonic() > self._looked_up_at + _LOOK_UP_SECONDS):
            # While Redis is away, or just back, the workers that were there probably still are.
            with suppress(redis.RedisError):
                self._addresses = live_workers(self._redis) or self._addresses
            self._looked_up_at = time.monotonic()
        return self._addresses

    def choose(self, place: int) -> str | None:
        """The worker for the `place`th of all shards: its own if that is well, else the likeliest other."""
        addresses = self.addresses()
        if not addresses:
            return None
        horizon = time.monotonic() - _SHUNNED_SECONDS
        well = [address for address in addresses if self._failed_at.get(address, -math.inf) < horizon]
        if (own := addresses[place % len(addresses)]) in well:
            return own
        if well:
            return well[place // len(addresses) % len(well)]
        return min(addresses, key=self._failed_at.__getitem__)

    def failed(self, address: str) -> None:
        self._failed_at[address] = time.monotonic()

    def served(self) -> None:
        self._give_up_at = None

    def check_patience(self, error: Exception) -> None:
        """For each failed attempt. Patience runs from the first since a worker last served."""
        if self._give_up_at is None:
            self._give_up_at = time.monotonic() + self.patience
        elif time.monotonic() > self._give_up_at:
            raise WorkerLost(f"no engine worker has played for {self.patience:g} s: {error}") from None
