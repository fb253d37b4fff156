"""Solves seeds for the pages, each in a process of its own, so that the server goes on answering."""

import threading
import time
from collections.abc import Generator
from contextlib import closing

from balatro_cluster.dashboard.files import OpenedReplays
from balatro_cluster.runtime.cores import in_processes
from balatro_cluster.runtime.machine import usable_cpus
from balatro_cluster.sessions.protocol import Code, Json, SessionError
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_policies.foresight.attempts import Puzzle, Solution, run_attempt
from balatro_policies.foresight.solver import DEFAULT_SECONDS, Schedule

# The search can be silent for long, and a page that has left is noticed only between two lines.
_REPORT_SECONDS = 0.5


class Solver:
    def __init__(self, leaderboard: Leaderboard, opened: OpenedReplays) -> None:
        self._leaderboard, self._opened = leaderboard, opened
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
                self._leaderboard.submit(replay)
        finally:  # The page gets its replay even if the store is away, and then the error.
            yield {"won": found.won, "ante": found.ante, "limit": seconds, "file": file}


def _search(puzzle: Puzzle, seconds: float) -> Generator[Json, None, Solution]:
    schedule, began = Schedule([puzzle], seconds), time.monotonic()
    with closing(in_processes(run_attempt, schedule, 1, _REPORT_SECONDS)) as results:
        while not ((result := next(results)) and (found := schedule.record(*result))):
            ante = max((line.ante for line in schedule.open_solutions()), default=1)
            yield {"ante": ante, "seconds": min(time.monotonic() - began, seconds), "limit": seconds}
    return found
