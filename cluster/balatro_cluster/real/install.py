"""Puts the mod into a Mods folder, and keeps the settings file that a game started by hand reads."""

import json
import secrets
import shutil
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from balatro_cluster.real import steam
from balatro_envs.files import shipped_folder, write_atomically

MOD_NAME = "RLBridge"
SETTINGS_NAME = "rlbridge.settings"
MAILBOX_NAME = "rlbridge-messages"
ATTACH_ADDRESS = "tcp://127.0.0.1:5571"
TransportName = Literal["zmq", "files"]


class ModSettings(BaseModel):
    """Paths are spelled as the game needs them."""

    v: Literal[1] = 1
    connect: str = ""
    password: str = ""
    record: str = ""


def find_mods_folder(chosen: Path | None) -> Path:
    if folder := chosen or steam.mods_folder():
        return folder.expanduser().absolute()
    raise ValueError(
        "Balatro's Mods folder was not found: start the game once from Steam, or name the folder with --mods"
    )


def install_mod(mods: Path, *, link: bool = False) -> Path:
    """Replaces an earlier RLBridge, and nothing else. A link follows later changes to the mod's source."""
    source, target = shipped_folder("RLBridge"), mods / MOD_NAME
    if link and steam.is_on_windows(mods):
        raise ValueError("a Windows game cannot follow a link that WSL makes: leave out --link")
    if not target.is_symlink() and target.exists():
        if target.samefile(source):
            return target
        if not (target / "RLBridge.json").is_file() or (target / ".git").exists():
            raise ValueError(f"{target} is not an installed copy of this mod: move it away first")
    mods.mkdir(parents=True, exist_ok=True)
    # Lovely would load a half-made copy inside Mods, so it is made one level down.
    staging = mods / ".rlbridge-staging"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        if link:
            (staging / "new").symlink_to(source, target_is_directory=True)
        else:
            shutil.copytree(source, staging / "new")
        if target.is_symlink() or target.exists():
            target.rename(staging / "old")
        (staging / "new").rename(target)
    finally:
        shutil.rmtree(staging)
    return target


def is_current(mods: Path) -> bool:
    """Whether the installed mod is the one that this release ships."""
    source = shipped_folder("RLBridge")
    copies = {
        file: mods / MOD_NAME / file.relative_to(source) for file in source.rglob("*") if file.is_file()
    }
    return all(copy.is_file() and copy.read_bytes() == file.read_bytes() for file, copy in copies.items())


def read_settings(mods: Path) -> ModSettings:
    path = mods / SETTINGS_NAME
    try:
        return ModSettings.model_validate_json(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return ModSettings()
    except (ValidationError, UnicodeDecodeError):
        raise ValueError(f"{path} is damaged or from a later release: delete it and install again") from None


def configure(mods: Path, connect: TransportName | None, record: Path | None) -> None:
    """With neither a transport nor a folder for recordings, the mod does nothing."""
    path = mods / SETTINGS_NAME
    if not connect and not record:
        path.unlink(missing_ok=True)
        return
    settings = ModSettings()
    if connect == "zmq":
        # A game that is already running keeps working.
        settings.connect = ATTACH_ADDRESS
        settings.password = read_settings(mods).password or secrets.token_hex()
    elif connect == "files":
        (mods.parent / MAILBOX_NAME).mkdir(mode=0o700, exist_ok=True)
        settings.connect = _as_the_game_spells(mods.parent / MAILBOX_NAME, mods)
    if record:
        record.mkdir(parents=True, exist_ok=True)
        settings.record = _as_the_game_spells(record, mods)
    write_atomically(path, json.dumps(settings.model_dump(), indent=2) + "\n", private=True)


def attachment(mods: Path) -> tuple[str, str]:
    """The address and password on which to wait for the game that the user starts."""
    settings = read_settings(mods)
    if not settings.connect:
        raise ValueError(
            f"the mod in {mods} is not set to connect: run `balatro-rl game install --connect zmq`"
        )
    address = settings.connect if "://" in settings.connect else str(mods.parent / MAILBOX_NAME)
    return address, settings.password


def _as_the_game_spells(path: Path, mods: Path) -> str:
    if steam.is_on_windows(mods):
        return steam.wsl_path(path.absolute(), "-w")
    return steam.wine_path(path) if "drive_c" in mods.parts else str(path.absolute())
