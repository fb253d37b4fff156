"""Files that people drop on a page: what each is, and keeping the replays so that an address leads back."""

import hashlib
import re
from pathlib import Path

from balatro_engine import Game, InvalidGame
from balatro_envs.files import write_atomically
from balatro_envs.replays.format import Run, read_run, run_from_bytes

MOST_KEPT = 50
# With no suffix, a command that searches the runs folder for replays passes them over.
_KEPT_NAME = re.compile("opened-[0-9a-f]{16}")


def read_dropped(data: bytes, name: str) -> Run | Game:
    """A replay or a save, by its content. Only a file that is named like one gets the reader's own error."""
    try:
        return run_from_bytes(data, name)
    except ValueError:
        if name.lower().endswith((".jsonl", ".json", ".gz")):
            raise
    try:
        return Game.from_save(data)
    except InvalidGame as error:
        if ".jkr" in name.lower():
            raise ValueError(f"{name}: {error}") from None
    raise ValueError(f"This is not a replay or a save: {name}")


class OpenedReplays:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, data: bytes) -> str:
        """Returns its name."""
        name = f"opened-{hashlib.sha256(data).hexdigest()[:16]}"
        write_atomically(self._folder / name, data)
        ours = [file for file in self._folder.iterdir() if _KEPT_NAME.fullmatch(file.name)]
        for file in sorted(ours, key=lambda file: file.stat().st_mtime)[:-MOST_KEPT]:
            file.unlink(missing_ok=True)
        return name

    def find(self, name: str) -> Run | None:
        """Returns None for a name of any other kind."""
        if not _KEPT_NAME.fullmatch(name):
            return None
        if not (self._folder / name).is_file():
            raise FileNotFoundError(f"only the last {MOST_KEPT} opened replays are kept; open its file again")
        return read_run(self._folder / name)
