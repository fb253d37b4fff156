"""Where leaderboards are kept: Redis when there is a URL, else SQLite in the runs folder."""

from pathlib import Path

from balatro_cluster.store.base import Item as Item
from balatro_cluster.store.base import Store as Store
from balatro_cluster.store.base import StoreError as StoreError
from balatro_cluster.store.sqlite import SqliteStore


def open_store(out: Path, redis_url: str | None = None) -> Store:
    if not redis_url:
        return SqliteStore(out / "leaderboard.sqlite")
    from balatro_cluster.store.redis import RedisStore

    return RedisStore(redis_url)
