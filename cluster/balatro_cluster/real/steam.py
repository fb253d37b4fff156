"""Finds the game, its Mods folder and Proton, wherever Steam keeps them."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import vdf  # type: ignore[import-untyped]

APP_ID = "2379780"
SAVES_IN_PREFIX = Path("pfx/drive_c/users/steamuser/AppData/Roaming/Balatro")
WSL_DRIVES = Path("/mnt")
SAVES_ON_DRIVES = "[a-z]/Users/*/AppData/Roaming/Balatro"
_LINUX_ROOTS = (
    ".steam/steam",
    ".local/share/Steam",
    ".var/app/com.valvesoftware.Steam/.steam/steam",
    ".var/app/com.valvesoftware.Steam/.local/share/Steam",
    "snap/steam/common/.local/share/Steam",
)


@dataclass(frozen=True)
class Library:
    root: Path
    """The Steam client that lists this library."""
    apps: Path

    @property
    def game(self) -> Path:
        return self.apps / "common" / "Balatro"


def libraries() -> list[Library]:
    """Every library, those that hold the game first."""
    found: dict[Path, Library] = {}
    for root in _roots():
        for folder in (root, *_listed_libraries(root)):
            if (folder / "steamapps").is_dir():
                found.setdefault(folder.resolve(), Library(root, folder / "steamapps"))
    return sorted(found.values(), key=lambda library: not holds_game(library.game))


def holds_game(folder: Path) -> bool:
    return (folder / "Balatro.exe").is_file() or (folder / "Balatro.app").is_dir()


def game_folder(chosen: Path | None = None) -> Path | None:
    if path := _named(chosen, "BALATRO_RL_GAME"):
        return path.parent if path.is_file() else path
    return next((library.game for library in libraries() if holds_game(library.game)), None)


def lovely_file(game: Path) -> Path:
    """Where the Lovely injector is, under its new name or its old one, or else where it should be."""
    names = ("liblovely.dylib",) if platform.system() == "Darwin" else ("winmm.dll", "version.dll")
    return next((game / name for name in names if (game / name).is_file()), game / names[0])


def is_on_windows(path: Path) -> bool:
    """Whether this is WSL, and the path is on one of Windows' drives."""
    on_a_drive = any(path.is_relative_to(drive) for drive in WSL_DRIVES.glob("[a-z]"))
    return on_a_drive and shutil.which("wslpath") is not None


def mods_folder() -> Path | None:
    """Where the user's own game loads mods from. The folder itself may not exist yet."""
    if chosen := os.environ.get("LOVELY_MOD_DIR"):
        return Path(chosen)
    if platform.system() == "Windows":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming") / "Balatro" / "Mods"
    if platform.system() == "Darwin":
        return Path.home() / "Library/Application Support/Balatro/Mods"
    if of_windows_users := list(filter(is_on_windows, WSL_DRIVES.glob(SAVES_ON_DRIVES))):
        return max(of_windows_users, key=lambda folder: folder.stat().st_mtime) / "Mods"
    # A Steam Deck keeps the prefix on its own disk even when the game is on a card.
    for library in libraries():
        if (prefix := library.apps / "compatdata" / APP_ID).joinpath("pfx").is_dir():
            return prefix / SAVES_IN_PREFIX / "Mods"
    native = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "love" / "Mods"
    return native if native.is_dir() else None


def proton(chosen: Path | None = None) -> Path | None:
    """The `proton` script; unless one is named, the most recently installed or updated."""
    if path := _named(chosen, "BALATRO_RL_PROTON"):
        return path / "proton" if path.is_dir() else path
    scripts: list[Path] = []
    for library in libraries():
        scripts += library.apps.glob("common/Proton*/proton")
        scripts += library.root.glob("compatibilitytools.d/*/proton")
    return max(scripts, key=lambda script: script.stat().st_mtime, default=None)


def wine_path(path: Path) -> str:
    """The path as a Windows program under Proton must spell it."""
    return "Z:" + str(path.absolute()).replace("/", "\\")


def wsl_path(path: Path | str, spelling: Literal["-w", "-u"]) -> str:
    """Under WSL, the path as Windows (`-w`) or Linux (`-u`) spells it."""
    done = subprocess.run(["wslpath", spelling, path], capture_output=True, text=True)
    if done.returncode:
        raise ValueError(f"wslpath cannot translate {path}: {done.stderr.strip()}")
    return done.stdout.rstrip("\n")


def _named(path: Path | None, variable: str) -> Path | None:
    chosen = path or os.environ.get(variable)
    return Path(chosen).expanduser().absolute() if chosen else None


def _roots() -> Iterator[Path]:
    if platform.system() == "Darwin":
        yield Path.home() / "Library/Application Support/Steam"
    elif platform.system() == "Windows":
        yield from _registered_root()
        yield Path(os.environ.get("PROGRAMFILES(X86)", "C:/Program Files (x86)")) / "Steam"
    else:
        yield from (Path.home() / root for root in _LINUX_ROOTS)
        yield from filter(is_on_windows, WSL_DRIVES.glob("[a-z]/Program Files (x86)/Steam"))


def _registered_root() -> list[Path]:
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, r"Software\Valve\Steam") as key:
            return [Path(winreg.QueryValueEx(key, "SteamPath")[0])]
    return []


def _listed_libraries(root: Path) -> Iterator[Path]:
    try:
        listing = vdf.loads((root / "steamapps" / "libraryfolders.vdf").read_text("utf-8-sig"))
    except (OSError, SyntaxError, ValueError):
        return
    for section in listing.values():
        for key, entry in section.items() if isinstance(section, dict) else ():
            # Older clients list bare paths.
            if key.isdigit() and (path := entry.get("path") if isinstance(entry, dict) else entry):
                with suppress(ValueError):  # A library on a drive that is gone.
                    yield Path(wsl_path(path, "-u") if is_on_windows(root) else path)
