"""What `doctor` says about the real game. Training does not need any of it."""

import platform
from collections.abc import Iterator
from functools import partial

from balatro_cluster.checks import Finding
from balatro_cluster.real import install, steam
from balatro_cluster.real.launcher import has_display

_optional = partial(Finding, required=False)


def check_real_game() -> Iterator[Finding]:
    game = steam.game_folder()
    yield _optional(
        "Balatro",
        game is not None and steam.holds_game(game),
        str(game or "not found in a Steam library; only the `game` commands need it"),
        "Install your own copy with Steam, or name its folder in BALATRO_RL_GAME.",
    )
    if game is None:
        return
    lovely = steam.lovely_file(game)
    detail = str(lovely) if lovely.is_file() else "not installed"
    remedy = f"Put the library from github.com/ethangreen-dev/lovely-injector in {game}."
    yield _optional("Lovely injector", lovely.is_file(), detail, remedy)
    yield _mod()
    if platform.system() == "Linux" and not steam.is_on_windows(game):
        proton = steam.proton()
        detail = str(proton or "not found; `game launch` needs it")
        remedy = "Install Proton with Steam, or name its folder in BALATRO_RL_PROTON."
        yield _optional("Proton", proton is not None and proton.is_file(), detail, remedy)
        detail = "found" if has_display() else "none; the game needs one even when it draws nothing"
        yield _optional("display", has_display(), detail, "Run the `game` commands under `xvfb-run`.")


def _mod() -> Finding:
    mods = steam.mods_folder()
    if mods is None:
        return _optional("RLBridge", False, "the game has no Mods folder yet", "Start it once from Steam.")
    current = install.is_current(mods)
    otherwise = "out of date" if (mods / install.MOD_NAME).exists() else "not installed"
    state = "installed" if current else otherwise
    return _optional("RLBridge", current, f"{state} in {mods}", "Run `balatro-rl game install`.")
