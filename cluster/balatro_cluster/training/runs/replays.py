"""The games that a run keeps: its top five wins, which also go to the leaderboard, and its latest losses."""

import time
from pathlib import Path

from balatro_cluster.store import Store, StoreError, open_store
from balatro_cluster.store.leaderboard import BOARD_SIZE, Entry, Leaderboard
from balatro_cluster.training.runs.folder import RunFolder
from balatro_envs import Episode
from balatro_envs.files import write_atomically
from balatro_envs.replays.format import Origin, replay_file_name, write_run
from balatro_envs.replays.record import record

_RETRY_SECONDS = 15
_KEPT_LOSSES = 5


class WinKeeper:
    """Wins enter a board in the run folder first, so they wait on disk while the leaderboard is away."""

    def __init__(self, folder: RunFolder, leaderboard: Store) -> None:
        self._folder = folder
        self._own = Leaderboard(open_store(folder.path))
        self._leaderboard = leaderboard
        self._written = self._files()
        self._undelivered = True  # An earlier start may have left some.
        self._delivered: set[tuple[str, str]] = set()  # Each win's board and rank.
        self._retry_at = 0.0
        self.trouble: str | None = None
        """Why wins are waiting, if they are."""

    def add(self, wins: list[Episode], origin: Origin = "engine") -> None:
        if self._own.submit_episodes(wins, agent=self._folder.name, origin=origin):
            self._undelivered, before = True, self._written
            self._written = self._files()
            for path, replay in self._written.items():
                if before.get(path) != replay or not path.exists():
                    write_atomically(path, replay)
            for path in before.keys() - self._written.keys():
                # Users save replays here too, so only a file that is as we wrote it may go.
                if path.is_file() and path.read_bytes() == before[path]:
                    path.unlink()
        if time.monotonic() >= self._retry_at:
            self.deliver()

    def deliver(self) -> None:
        if not self._undelivered:
            return
        try:
            for board in self._own.store.boards():
                for item in self._own.store.items(board):
                    if (board, item.rank) not in self._delivered:
                        self._leaderboard.offer(board, item, BOARD_SIZE)
                        self._delivered.add((board, item.rank))
        except StoreError as error:
            self._delivered.clear()  # It may come back empty.
            self.trouble = f"wins are waiting in {self._folder.replays}: {error}"
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        else:
            self._undelivered, self.trouble = False, None

    def _files(self) -> dict[Path, bytes]:
        items = (item for board in self._own.store.boards() for item in self._own.store.items(board))
        named = {Entry.model_validate_json(item.summary).file_name: item.replay for item in items}
        return {self._folder.replays / name: replay for name, replay in named.items()}


def keep_loss(folder: RunFolder, loss: Episode) -> None:
    config, kept = loss.config, folder.state.losses
    name = replay_file_name(loss.goal, config["deck"], config["stake"], config["seed"])
    if not (folder.losses / name).exists():
        write_run(record(config, loss.moves, goal=loss.goal, agent=folder.name), folder.losses / name)
        kept.append(name)
    while len(kept) > _KEPT_LOSSES:
        (folder.losses / Path(kept.pop(0)).name).unlink(missing_ok=True)
