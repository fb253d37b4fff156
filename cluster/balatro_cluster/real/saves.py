"""Finds and watches the real game's save. Nothing here writes to the game's folder."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from balatro_cluster.real.steam import APP_ID, SAVES_IN_PREFIX, SAVES_ON_DRIVES, WSL_DRIVES, libraries
from balatro_engine import Game, InvalidGame
from balatro_engine.catalogue import ALL_UNLOCKED
from balatro_engine.storage.lua_table import MAX_FILE_BYTES
from balatro_engine.storage.profile import locked_keys

SAVE_NAME = "save.jkr"
META_NAME = "meta.jkr"
POLL_SECONDS = 0.1


def game_data_folders() -> list[Path]:
    """Those that exist of the places where the game keeps its profiles, on Windows, WSL, macOS and Proton."""
    folders = [
        Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming") / "Balatro",
        *WSL_DRIVES.glob(SAVES_ON_DRIVES),
        Path.home() / "Library/Application Support/Balatro",
        *(library.apps / "compatdata" / APP_ID / SAVES_IN_PREFIX for library in libraries()),
    ]
    return [folder for folder in folders if folder.is_dir()]


def newest_save(places: Sequence[Path]) -> Path | None:
    """Each place is a save, a profile's folder, or the folder of all profiles."""
    times = {}
    for place in places:
        for path in [place / SAVE_NAME, *place.glob(f"[1-9]/{SAVE_NAME}")] if place.is_dir() else [place]:
            with suppress(FileNotFoundError):  # The game deletes a save as its run ends.
                times[path] = path.stat().st_mtime_ns
    return max(times, key=times.__getitem__, default=None)


def read_save(path: Path) -> bytes:
    """Reads just enough of too large a file for it to be refused."""
    with path.open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


def load_save(path: Path, data: bytes, profile: str | Sequence[str] | None = None) -> Game:
    """The game in `data`, which was read from `path`.

    Without a `profile`, the unlocks are those of the `meta.jkr` beside it, or all if there is none.
    """
    meta = path.with_name(META_NAME)
    if profile is None:
        try:
            profile = locked_keys(read_save(meta)) if meta.exists() else ALL_UNLOCKED
        except InvalidGame as error:
            raise InvalidGame(f"{meta}: {error}; name your unlocks with --profile instead") from None
    try:
        return Game.from_save(data, profile)
    except InvalidGame as error:
        raise InvalidGame(f"{path}: {error}") from None


def watch_saves(places: Sequence[Path]) -> Iterator[tuple[Path, bytes]]:
    """Yields the newest save whenever it has changed and then stayed the same for one look.

    It polls, since WSL gets no notice of changes to Windows' files.
    """
    yielded = previous = None
    while True:
        current = None
        with suppress(OSError):  # Windows can refuse a file while it is being written.
            if path := newest_save(places):
                current = (path, read_save(path))
        if current is not None and current == previous and current != yielded:
            yield (yielded := current)
        previous = current
        time.sleep(POLL_SECONDS)
