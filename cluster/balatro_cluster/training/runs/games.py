"""Self-play's games in a run folder: a file for each batch. The oldest go when they take too much room."""

import re
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from balatro_cluster.training.reports import GameFile
from balatro_envs.files import write_atomically

_DEFAULT_BYTES = 2e9


class _File(NamedTuple):
    number: int
    rounds: int
    size: int
    path: Path


def _files(run: Path) -> list[_File]:
    """Those that the run wrote, oldest first. A name holds the file's number and its count of rounds."""
    named = ((re.fullmatch(r"(\d{8,})-(\d+)\.parquet", path.name), path) for path in run.glob("games/*"))
    return sorted(
        _File(int(name[1]), int(name[2]), path.stat().st_size, path) for name, path in named if name
    )


def latest_files(run: Path, rounds: int) -> dict[Path, int]:
    """The fewest that hold this many rounds, oldest first, with the rounds in each."""
    files, latest = _files(run), []
    while files and rounds > 0:
        latest.append((files[-1].path, files[-1].rounds))
        rounds -= files.pop().rounds
    return dict(reversed(latest))


class GameKeeper:
    def __init__(self, run: Path) -> None:
        self._folder, self._files = run / "games", deque(_files(run))

    def add(self, files: Sequence[GameFile], megabytes: float | None, window: int) -> None:
        """Without `megabytes`, it keeps 2 GB, or as much more as the `window` of rounds takes."""
        kept = self._files
        for data, rounds in files:
            number = kept[-1].number + 1 if kept else 1
            write_atomically(path := self._folder / f"{number:08}-{rounds}.parquet", data)
            kept.append(_File(number, rounds, len(data), path))
        most, needed = (_DEFAULT_BYTES, window) if megabytes is None else (1e6 * megabytes, 0)
        size, rounds = sum(file.size for file in kept), sum(file.rounds for file in kept)
        while size > most and len(kept) > 1 and rounds - kept[0].rounds >= needed:
            oldest = kept.popleft()
            oldest.path.unlink(missing_ok=True)
            size, rounds = size - oldest.size, rounds - oldest.rounds
