"""Takes a run's wins to its own top five and to the leaderboard."""

import time

from balatro_cluster.store import Store, StoreError, open_store
from balatro_cluster.store.leaderboard import BOARD_SIZE, Leaderboard
from balatro_cluster.training.runs.folder import RunFolder
from balatro_envs import Episode
from balatro_envs.replays.format import Origin

_RETRY_SECONDS = 15


class WinKeeper:
    """Wins enter a board in the run folder first, so they wait on disk while the leaderboard is away."""

    def __init__(self, folder: RunFolder, leaderboard: Store) -> None:
        self._folder = folder
        self._own = Leaderboard(open_store(folder.path))
        self._leaderboard = leaderboard
        self._undelivered = True  # An earlier start may have left some.
        self._retry_at = 0.0
        self.trouble: str | None = None
        """Why wins are waiting, if they are."""

    def add(self, wins: list[Episode], origin: Origin = "engine") -> None:
        if self._own.submit_episodes(wins, agent=self._folder.name, origin=origin):
            self._undelivered = True
            kept = {path.name for path in self._own.pull(self._folder.replays)}
            for path in self._folder.replays.glob("*.jsonl*"):
                if path.name not in kept:
                    path.unlink()
        if time.monotonic() >= self._retry_at:
            self.deliver()

    def deliver(self) -> None:
        if not self._undelivered:
            return
        try:
            for board in self._own.store.boards():
                for item in self._own.store.items(board):
                    self._leaderboard.offer(board, item, BOARD_SIZE)
        except StoreError as error:
            self.trouble = f"wins are waiting in {self._folder.replays}: {error}"
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        else:
            self._undelivered, self.trouble = False, None
