"""Everything behind one web server: the leaderboards, runs, workers, sessions and games played by hand."""

from collections import Counter
from pathlib import Path
from typing import Any

from balatro_cluster.dashboard.files import OpenedReplays
from balatro_cluster.dashboard.hints import Hints
from balatro_cluster.dashboard.reviews import Reviews
from balatro_cluster.dashboard.runs import run_summaries
from balatro_cluster.dashboard.seen_seeds import SeenSeeds
from balatro_cluster.dashboard.solving import Solver
from balatro_cluster.dashboard.tables import Tables
from balatro_cluster.keys import Keys
from balatro_cluster.nodes.status import worker_statuses
from balatro_cluster.sessions.cache import REDIS_SECONDS, redis_or_unavailable
from balatro_cluster.sessions.kept_games import KeptGames
from balatro_cluster.sessions.service import SessionService
from balatro_cluster.store.leaderboard import Entry, Leaderboard
from balatro_cluster.store.redis import connect
from balatro_cluster.workers.registry import live_workers
from balatro_envs.replays.format import Run
from balatro_envs.replays.scenes import setting

Json = dict[str, Any]


class Overview:
    def __init__(self, out: Path, redis_url: str | None = None) -> None:
        self.out = out
        self._leaderboard = Leaderboard.open(out, redis_url)
        self._redis = connect(redis_url, REDIS_SECONDS) if redis_url else None
        self.sessions = SessionService(self._redis, disk=KeptGames(out / "web" / "games"))
        self.tables = Tables(self.sessions, SeenSeeds(out / "web" / "seen"))
        self.opened = OpenedReplays(out / "web" / "opened")
        self.hints = Hints(out)
        self.solver = Solver(self._leaderboard, self.opened, out / "web" / "solutions.sqlite")
        self.reviews = Reviews()

    def wins(self) -> list[Json]:
        return [
            entry.model_dump()
            | {"file": entry.file_name, "stake_name": setting(entry.deck, entry.stake)["stake"]}
            for entry, _ in self._wins().values()
        ]

    def _wins(self) -> dict[str, tuple[Entry, Leaderboard]]:
        """By their files' names. Solutions that are on no board follow, with the places after its last."""
        wins = {entry.file_name: (entry, self._leaderboard) for entry in self._leaderboard.entries()}
        places = Counter(entry.board for entry, _ in wins.values())
        for entry in self.solver.solutions.entries():
            if entry.file_name not in wins:
                places[entry.board] += 1
                placed = entry.model_copy(update={"place": places[entry.board]})
                wins[entry.file_name] = placed, self.solver.solutions
        return wins

    def replay(self, file_name: str) -> Run:
        """A win on a leaderboard, or a replay that was opened on a page."""
        if opened := self.opened.find(file_name):
            return opened
        if win := self._wins().get(file_name):
            entry, keeper = win
            return keeper.replay(entry)
        raise FileNotFoundError(f"{file_name} is not on the leaderboard; a better win may have replaced it")

    def runs(self) -> list[Json]:
        return run_summaries(self.out)

    def workers(self) -> list[Json]:
        """Workers are known only through Redis."""
        if self._redis is None:
            return []
        with redis_or_unavailable():
            return worker_statuses(live_workers(self._redis), Keys.given())
