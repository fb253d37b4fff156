"""The store as one SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from balatro_cluster.store.base import STORE_VERSION, Item, Store, StoreError

_LOCK_WAIT_SECONDS = 60
_SCHEMA = """
CREATE TABLE items (
    board TEXT NOT NULL, seed TEXT NOT NULL, rank TEXT NOT NULL, summary TEXT NOT NULL, replay BLOB NOT NULL,
    PRIMARY KEY (board, seed)
)"""
_KEEP_IF_BETTER = """
INSERT INTO items VALUES (?, ?, ?, ?, ?)
ON CONFLICT (board, seed) DO UPDATE
SET rank = excluded.rank, summary = excluded.summary, replay = excluded.replay
WHERE excluded.rank < items.rank"""
_BEYOND = "SELECT seed FROM items WHERE board = ? ORDER BY rank LIMIT -1 OFFSET ?"


class SqliteStore(Store):
    """Connects for each call, so threads and forked processes can share it. Reading creates no file."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self.location = str(path)

    def offer(self, board: str, item: Item, size: int) -> bool:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._connection() as database:
            database.execute("BEGIN IMMEDIATE")
            if not self._has_schema(database):
                database.execute(_SCHEMA)
                database.execute(f"PRAGMA user_version = {STORE_VERSION}")
            written = database.execute(_KEEP_IF_BETTER, (board, *item)).rowcount > 0
            dropped = [seed for (seed,) in database.execute(_BEYOND, (board, size))]
            for seed in dropped:
                database.execute("DELETE FROM items WHERE board = ? AND seed = ?", (board, seed))
            database.execute("COMMIT")
        return written and item.seed not in dropped

    def boards(self) -> list[str]:
        return [board for (board,) in self._read("SELECT DISTINCT board FROM items ORDER BY board")]

    def summaries(self, board: str) -> list[str]:
        query = "SELECT summary FROM items WHERE board = ? ORDER BY rank"
        return [text for (text,) in self._read(query, board)]

    def items(self, board: str) -> list[Item]:
        query = "SELECT seed, rank, summary, replay FROM items WHERE board = ? ORDER BY rank"
        return [Item(*row) for row in self._read(query, board)]

    def _read(self, query: str, *values: str) -> list[Any]:
        if not self._path.exists():
            return []
        with self._connection() as database:
            return database.execute(query, values).fetchall() if self._has_schema(database) else []

    def _has_schema(self, database: sqlite3.Connection) -> bool:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version not in (0, STORE_VERSION):
            raise StoreError(
                f"{self.location} has store version {version}, but this release reads {STORE_VERSION}; "
                "upgrade balatro-rl"
            )
        return bool(version)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, _LOCK_WAIT_SECONDS, isolation_level=None)) as database:
                yield database
        except sqlite3.Error as error:
            raise StoreError(f"cannot use the leaderboard {self.location}: {error}") from error
