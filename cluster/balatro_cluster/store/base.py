"""What a store promises."""

from abc import ABC, abstractmethod
from typing import NamedTuple

STORE_VERSION = 1


class StoreError(OSError):
    """The store cannot be reached or read."""


class Item(NamedTuple):
    seed: str
    rank: str  # ASCII. It sorts first for the best item, and is never equal for two seeds.
    summary: str  # JSON. Its `seed` stands in for the one above, if a store loses that.
    replay: bytes


class Store(ABC):
    """Named boards that each keep their best few items, one per seed. Many processes may share one."""

    location: str  # For messages: it holds no password.

    @abstractmethod
    def offer(self, board: str, item: Item, size: int) -> bool:
        """In one atomic step, keeps the item if it beats its seed's and is among the best `size`.

        Returns whether the board changed, so offering an item again is harmless.
        """

    @abstractmethod
    def boards(self) -> list[str]:
        """The names of the boards, sorted."""

    @abstractmethod
    def summaries(self, board: str) -> list[str]:
        """Best first."""

    @abstractmethod
    def items(self, board: str) -> list[Item]:
        """Best first, as they stood at one moment."""

    def eviction_policy(self) -> str | None:
        """The server's rule for deleting what it holds when its memory is full, if it has one."""
        return None
