"""Keeps the solver's lines: each as a replay file, and the best wins on the solved boards."""

import tempfile
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from balatro_cluster.store.leaderboard import Leaderboard
from balatro_envs.files import write_atomically
from balatro_envs.replays.format import ReplayHeader, Result, replay_file_name
from balatro_policies.foresight.attempts import Puzzle, Solution


@dataclass(frozen=True)
class Kept:
    seed: str
    result: Result
    cpu_seconds: float
    depends_on_hand_order: bool
    path: Path


class SolutionKeeper:
    """A wrong folder is refused when it is made, before any time is spent on solving."""

    def __init__(self, folder: Path, leaderboard: Leaderboard) -> None:
        self.folder = folder.expanduser()
        self.kept: dict[Puzzle, Kept] = {}
        self.store_failure: str | None = None
        self._leaderboard = leaderboard
        self.folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=self.folder).close()

    def keep(self, solution: Solution) -> Kept:
        puzzle, replay = solution.puzzle, solution.replay()
        header = replay.header
        assert isinstance(header, ReplayHeader)
        name = replay_file_name(puzzle.goal, puzzle.deck, puzzle.stake, puzzle.seed, foresight=True)
        path = self._write(name if solution.won else f"unsolved-{name}", replay.to_bytes())
        if solution.won and self.store_failure is None:
            try:
                self._leaderboard.submit_if_it_could_place(replay)
            except OSError as error:
                self.store_failure = str(error)
        kept = Kept(puzzle.seed, header.result, solution.cpu_seconds, header.depends_on_hand_order, path)
        self.kept[puzzle] = kept
        return kept

    def _write(self, name: str, replay: bytes) -> Path:
        """An earlier line for the seed may be the better one, so it is never replaced."""
        names = (name if number == 1 else name.replace(".", f"-{number}.", 1) for number in count(1))
        paths = (self.folder / each for each in names)
        path = next(path for path in paths if not path.exists() or path.read_bytes() == replay)
        write_atomically(path, replay)
        return path
