"""A cluster's leaderboard, read through the head's file server, so that its Redis may be anywhere."""

from base64 import b64decode

from balatro_cluster.nodes.head import Head
from balatro_cluster.store import Item, Store, StoreError


class HeadStore(Store):
    def __init__(self, head: Head) -> None:
        self._head, self.location = head, f"the cluster at {head.address}"

    def offer(self, board: str, item: Item, size: int) -> bool:
        raise StoreError(f"only the jobs of {self.location} can add to its leaderboard")

    def boards(self) -> list[str]:
        return list(self._head.ask("boards")["boards"])

    def summaries(self, board: str) -> list[str]:
        return list(self._head.ask("summaries", name=board)["summaries"])

    def items(self, board: str) -> list[Item]:
        items = self._head.ask("items", name=board)["items"]
        return [Item(seed, rank, summary, b64decode(replay)) for seed, rank, summary, replay in items]
