"""Solves seeds for the pages, each in a process of its own, so that the server goes on answering."""

import sys
import threading
import time
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path

from balatro_cluster.dashboard.files import OpenedReplays
from balatro_cluster.runtime.cores import in_processes
from balatro_cluster.runtime.machine import usable_cpus
from balatro_cluster.sessions.protocol import Code, Json, SessionError
from balatro_cluster.store.leaderboard import BOARD_SIZE, Leaderboard, NotEligible
from balatro_cluster.store.sqlite import SqliteStore
from balatro_envs.replays.format import ReplayHeader, Run
from balatro_policies.foresight.attempts import Puzzle, Solution, run_attempt
from balatro_policies.foresight.solver import DEFAULT_SECONDS, Schedule

# The search can be silent for long, and a page that has left is noticed only between two lines.
_REPORT_SECONDS = 0.5


class Solver:
    """A board holds few wins, so `solutions` keeps all that are found here, and those that they push off."""

    def __init__(self, leaderboard: Leaderboard, opened: OpenedReplays, file: Path) -> None:
        self._leaderboard, self._opened = leaderboard, opened
        self.solutions = Leaderboard(SqliteStore(file), size=sys.maxsize)
        self._cores = threading.Semaphore(usable_cpus())

    def lines(
        self, seed: str, deck: str, stake: str, goal: str, seconds: float = DEFAULT_SECONDS
    ) -> Generator[Json, None, None]:
        """Progress, and last a line with the `file` of the best replay. A win also enters its board."""
        puzzle = Puzzle.of(seed, deck, stake, goal)
        if not self._cores.acquire(blocking=False):
            raise SessionError(Code.UNAVAILABLE, "every core is already solving a seed; try again soon")
        try:
            found = yield from _search(puzzle, seconds)
        finally:
            self._cores.release()
        replay = found.replay()
        file = self._opened.keep(replay.to_bytes())
        try:
            if found.won:
                self._keep(replay)
        finally:  # The page gets its replay even if the store is away, and then the error.
            yield {"won": found.won, "ante": found.ante, "limit": seconds, "file": file}

    def _keep(self, win: Run) -> None:
        assert isinstance(win.header, ReplayHeader)
        self.solutions.submit(win)
        wins = self._leaderboard.entries(win.header.goal, win.header.deck, win.header.stake)
        for last in (entry for entry in wins if entry.foresight and entry.place == BOARD_SIZE):
            with suppress(NotEligible):  # It may be from an engine that played differently.
                self.solutions.submit(self._leaderboard.replay(last))
        self._leaderboard.submit(win)


def _search(puzzle: Puzzle, seconds: float) -> Generator[Json, None, Solution]:
    schedule, began = Schedule([puzzle], seconds), time.monotonic()
    with closing(in_processes(run_attempt, schedule, 1, _REPORT_SECONDS)) as results:
        while not ((result := next(results)) and (found := schedule.record(*result))):
            ante = max((line.ante for line in schedule.open_solutions()), default=1)
            yield {"ante": ante, "seconds": min(time.monotonic() - began, seconds), "limit": seconds}
    return found
