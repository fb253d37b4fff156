"""Solves seeds by attempts of growing width, until each has a win or has used up its time."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from balatro_policies.foresight.attempts import Attempt, Puzzle, Solution

DEFAULT_SECONDS = 60.0
MOST_SECONDS = 1e6
_NOT_WORTH_AN_ATTEMPT = 0.05  # Of a seed's time.


@dataclass
class _Account:
    unspent: float  # Less what the attempts under way may take.
    started: int = 0
    running: int = 0


class Schedule:
    """An iterator of the attempts to make next. Once it has run dry, each `record` may give it more.

    A seed gets several attempts at once only when no other seed is waiting.
    """

    def __init__(self, puzzles: Iterable[Puzzle], seconds: float) -> None:
        check_seconds(seconds)
        self._seconds = seconds
        self._waiting = list(dict.fromkeys(puzzles))[::-1]
        self._open: dict[Puzzle, _Account] = {}
        self.best: dict[Puzzle, Solution] = {}  # So far. The caller may delete a finished seed's.

    @property
    def unfinished(self) -> int:
        return len(self._waiting) + len(self._open)

    def open_solutions(self) -> list[Solution]:
        """The best lines so far of the seeds that are being worked on."""
        return [self.best[puzzle] for puzzle in self._open if puzzle in self.best]

    def __iter__(self) -> "Schedule":
        return self

    def __next__(self) -> Attempt:
        funded = [puzzle for puzzle, account in self._open.items() if self._has_time(account)]
        puzzle = min(funded, key=lambda each: self._open[each].running, default=None)
        if self._waiting and (puzzle is None or self._open[puzzle].running):
            puzzle = self._waiting.pop()
            self._open[puzzle] = _Account(self._seconds)
        if puzzle is None:
            raise StopIteration
        account = self._open[puzzle]
        attempt = Attempt.within(puzzle, account.started, account.unspent)
        account.unspent -= attempt.seconds
        account.started += 1
        account.running += 1
        return attempt

    def record(self, attempt: Attempt, found: Solution) -> Solution | None:
        """Returns the seed's solution if this attempt has finished it."""
        puzzle = attempt.puzzle
        if (account := self._open.get(puzzle)) is None:
            return None
        account.unspent += attempt.seconds - found.cpu_seconds
        account.running -= 1
        if earlier := self.best.get(puzzle):
            better = max(earlier, found, key=lambda solution: solution.rank)
            found = replace(better, cpu_seconds=earlier.cpu_seconds + found.cpu_seconds)
        self.best[puzzle] = found
        if (found.won and not puzzle.endless) or not (account.running or self._has_time(account)):
            del self._open[puzzle]
            return found
        return None

    def _has_time(self, account: _Account) -> bool:
        return account.unspent > _NOT_WORTH_AN_ATTEMPT * self._seconds


def check_seconds(seconds: float) -> None:
    if not 0 < seconds <= MOST_SECONDS:
        raise ValueError(f"seconds must be above 0 and at most {MOST_SECONDS:,.0f}, not {seconds:g}")
