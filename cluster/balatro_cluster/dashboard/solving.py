"""Solves seeds for the pages, each in a process of its own, so that the server goes on answering."""

import multiprocessing
import signal
import threading
from collections.abc import Generator
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil

from balatro_cluster.dashboard.files import OpenedReplays
from balatro_cluster.runtime.machine import usable_cpus
from balatro_cluster.sessions.protocol import Code, Json, SessionError
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_policies.foresight.attempts import Puzzle, Solution
from balatro_policies.foresight.solver import DEFAULT_SECONDS, solve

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
    context = multiprocessing.get_context("spawn")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=_solve, args=(puzzle, seconds, writer), daemon=True)
    child.start()
    writer.close()
    ante, spent = 1, 0.0
    try:
        while True:
            if reader.poll(_REPORT_SECONDS):
                report: int | Solution = reader.recv()
                if isinstance(report, Solution):
                    return report
                ante = report
            with suppress(psutil.Error):  # It has just ended, and its last report is in the pipe.
                spent = psutil.Process(child.pid).cpu_times().user
            yield {"ante": ante, "seconds": min(spent, seconds), "limit": seconds}
    except EOFError:
        raise OSError("the solver stopped without a result") from None
    finally:
        child.kill()
        child.join()
        reader.close()


def _solve(puzzle: Puzzle, seconds: float, writer: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends this process.
    with suppress(BrokenPipeError):
        writer.send(solve(**vars(puzzle), seconds=seconds, on_progress=lambda best: writer.send(best.ante)))
