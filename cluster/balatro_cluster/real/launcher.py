"""Starts Proton instances of the game, apart from the user's own, and keeps them running."""

import contextlib
import logging
import os
import platform
import shutil
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from balatro_cluster.real import steam
from balatro_cluster.real.install import install_mod
from balatro_cluster.real.link import GameUnavailable, Link
from balatro_cluster.real.settings import GameSettings

_CHECK_SECONDS = 0.2
_FAILED_STARTS = 3
# Leaked screen objects slow every frame long before they fill the memory. A run has a few thousand.
_MAX_MOVEABLES = 50_000
_PREFIX = "STEAM_COMPAT_DATA_PATH"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Programs:
    """What it takes to start the game."""

    game: Path
    proton: Path
    steam_root: Path | None

    @staticmethod
    def find(settings: GameSettings) -> "Programs":
        if platform.system() != "Linux":
            raise ValueError("only Linux can launch games; here, start Balatro yourself and use --attach")
        game = steam.game_folder(settings.game)
        if game is None:
            raise ValueError("Balatro was not found in a Steam library: name its folder in BALATRO_RL_GAME")
        if steam.is_on_windows(game):
            raise ValueError("WSL cannot launch a Windows game: start Balatro yourself and use --attach")
        if not (game / "Balatro.exe").is_file():
            raise ValueError(f"{game} holds no Balatro.exe")
        if not steam.lovely_file(game).is_file():
            raise ValueError(f"the Lovely injector is missing: put its winmm.dll or version.dll in {game}")
        proton = steam.proton(settings.proton)
        if proton is None:
            raise ValueError("Proton was not found in a Steam library: name its folder in BALATRO_RL_PROTON")
        if not os.access(proton, os.X_OK):
            raise ValueError(f"{proton} is not a program that can be run")
        if settings.steamodded and not (settings.steamodded.expanduser() / "lovely").is_dir():
            raise ValueError(f"{settings.steamodded} is not a Steamodded folder")
        if not has_display():
            raise ValueError("the game needs a display even when it draws nothing: run this under `xvfb-run`")
        return Programs(game, proton, next((library.root for library in steam.libraries()), None))

    @property
    def wineserver(self) -> Path | None:
        places = (self.proton.parent / folder / "bin" / "wineserver" for folder in ("files", "dist"))
        return next((place for place in places if place.is_file()), None)


def has_display() -> bool:
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


class Instance:
    """One game process. Its prefix, and so its saves, its Mods folder and its log are inside `folder`.

    It is restarted at once if it crashes or hangs, and between runs if it is bloated.
    """

    def __init__(self, folder: Path, programs: Programs, settings: GameSettings, link: Link) -> None:
        self.name, self.folder, self.log = folder.name, folder, folder / "game.log"
        self._programs, self._settings, self._link = programs, settings, link
        self._prefix = folder / "prefix"
        self.process: subprocess.Popen[bytes] | None = None
        self._started_at = 0.0
        self._lock, self._closing = threading.RLock(), threading.Event()

    def start(self) -> None:
        self._launch()
        threading.Thread(target=self._watch, name=self.name, daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        with self._lock:
            self._stop()

    def restart(self, reason: str) -> None:
        with self._lock:
            if not self._closing.is_set():
                _log.warning("restarting real game %s: %s", self.name, reason)
                self._launch()

    def restart_if_bloated(self) -> None:
        with self._lock:
            if reason := self.bloat():
                self.restart(reason)

    def _watch(self) -> None:
        failed_starts = 0
        while not self._closing.wait(_CHECK_SECONDS):
            with self._lock:
                if self._closing.is_set() or not (fault := self._fault()):
                    continue
                came_up = self._link.presence(self.name).ready_at > self._started_at
                failed_starts = 0 if came_up else failed_starts + 1
                try:
                    if failed_starts == _FAILED_STARTS:
                        raise GameUnavailable(
                            f"it failed to start {_FAILED_STARTS} times, the last because {fault}. "
                            f"See {self.log}. Without Steamodded, the game needs Steam to be running"
                        )
                    self.restart(fault)
                except (OSError, ValueError) as error:
                    self._stop()
                    return self._link.give_up(self.name, str(error))

    def _launch(self) -> None:
        self._prefix.mkdir(parents=True, exist_ok=True)
        saves = self._prefix / steam.SAVES_IN_PREFIX
        if not self._owns_its_prefix():
            raise ValueError(f"{saves} links to a place outside {self.folder}, so it is not a throwaway")
        self._stop()  # A launcher that was killed leaves its games running.
        mods = self.folder / "Mods"
        for leftover in (saves, mods):
            if leftover.exists():
                shutil.rmtree(leftover)
        install_mod(mods)
        if self._settings.steamodded:
            source = self._settings.steamodded.expanduser()
            shutil.copytree(source, mods / "smods", ignore=shutil.ignore_patterns(".git"))
        if self.log.exists():
            self.log.replace(self.folder / "previous.log")
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [self._programs.proton, "run", self._programs.game / "Balatro.exe", "--disable-console"],
                cwd=self._programs.game,
                env=self._environment(mods),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._started_at = time.monotonic()

    def _stop(self) -> None:
        # Wine's processes outlive the `proton` script. This ends those of this prefix, and no others.
        if (wineserver := self._programs.wineserver) and self._owns_its_prefix():
            with contextlib.suppress(subprocess.TimeoutExpired):
                environment = os.environ | {"WINEPREFIX": str(self._prefix / "pfx")}
                subprocess.run([wineserver, "-k"], env=environment, capture_output=True, timeout=30)
        if self.process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None
        self._link.forget(self.name)

    def _fault(self) -> str | None:
        """Why the game needs restarting now, if it does."""
        presence, now = self._link.presence(self.name), time.monotonic()
        if self.process is None:
            return "it is not running"
        if (status := self.process.poll()) is not None:
            return f"it exited with status {status}"
        if presence.ready_at < self._started_at:
            late = now - self._started_at > self._settings.start_seconds
            return f"it did not reach its menu in {self._settings.start_seconds:g} s" if late else None
        if now - presence.heard_at > self._settings.hang_seconds:
            return f"it has been silent for {self._settings.hang_seconds:g} s"
        return None

    def bloat(self) -> str | None:
        hello = self._link.presence(self.name).hello
        if not hello or not self.process:
            return None
        if hello.moveables > _MAX_MOVEABLES:
            return f"it has leaked {hello.moveables} screen objects"
        megabytes = max(self._resident_bytes(self.process.pid) / 2**20, hello.heap_mb)
        return f"it has grown to {megabytes:.0f} MB" if megabytes > self._settings.max_memory_mb else None

    def _resident_bytes(self, proton: int) -> int:
        """Wine orphans the game, so it is known not by its parent but by the prefix in its environment."""
        total = 0
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                later = process.create_time() >= psutil.Process(proton).create_time()
                if later and process.environ().get(_PREFIX) == str(self._prefix):
                    total += process.memory_info().rss
        return total

    def _owns_its_prefix(self) -> bool:
        return (self._prefix / steam.SAVES_IN_PREFIX).resolve().is_relative_to(self.folder.resolve())

    def _environment(self, mods: Path) -> dict[str, str]:
        address, settings = self._link.address, self._settings
        ours = ("RLBRIDGE_", "WINEPREFIX")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        return inherited | {
            _PREFIX: str(self._prefix),
            "STEAM_COMPAT_CLIENT_INSTALL_PATH": str(self._programs.steam_root or self.folder),
            "SteamAppId": steam.APP_ID,
            "WINEDLLOVERRIDES": "winmm,version=n,b",
            "LOVELY_MOD_DIR": steam.wine_path(mods),
            "RLBRIDGE_CONNECT": address if "://" in address else steam.wine_path(Path(address)),
            "RLBRIDGE_PASSWORD": self._link.password,
            "RLBRIDGE_NAME": self.name,
            "RLBRIDGE_FAST": str(int(settings.fast)),
            "RLBRIDGE_DRAW": str(int(settings.draw)),
            "RLBRIDGE_THROWAWAY": "1",
            "RLBRIDGE_SETTLE_SECONDS": str(settings.settle_seconds),
        }
