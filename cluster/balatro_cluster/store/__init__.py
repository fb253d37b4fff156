"""Where leaderboards are kept: Redis when there is a URL, else SQLite in the runs folder."""

from pathlib import Path

from balatro_cluster.store.base import Item, Store, StoreError
from balatro_cluster.store.sqlite import SqliteStore

__all__ = ["Item", "Store", "StoreError", "open_store"]


def open_store(out: Path, redis_url: str | None = None) -> Store:
    if not redis_url:
        return SqliteStore(out / "leaderboard.sqlite")
    from balatro_cluster.store.redis import RedisStore

    return RedisStore(redis_url)
