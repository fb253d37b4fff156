import json
import platform
import stat

import pytest

from balatro_cluster.real import install
from balatro_cluster.real.launcher import Programs
from balatro_cluster.real.settings import GameSettings
from balatro_cluster.real.steam import SAVES_IN_PREFIX, game_folder, mods_folder
from tests.support import ROOT

PREFIX = "steamapps/compatdata/2379780"


def make(folder):
    folder.mkdir(parents=True)
    return folder


@pytest.mark.parametrize(
    "root", [".steam/steam", ".local/share/Steam", ".var/app/com.valvesoftware.Steam/.steam/steam"]
)
def test_the_mods_folder_is_inside_the_proton_prefix(home, root):
    make(home / root / PREFIX / "pfx")
    assert mods_folder() == home / root / PREFIX / SAVES_IN_PREFIX / "Mods"


@pytest.mark.parametrize("entry", ['"1"\n{{\n"path"\t\t"{}"\n"apps"\n{{\n"2379780" "1"\n}}\n}}', '"1" "{}"'])
@pytest.mark.parametrize("start, newline", [("", "\n"), ("\ufeff", "\r\n")])
def test_the_game_is_found_in_another_library(home, tmp_path, entry, start, newline):
    library = tmp_path / "Spiele für später"
    (make(library / "steamapps/common/Balatro") / "Balatro.exe").touch()
    make(library / PREFIX / "pfx")
    make(home / ".steam/steam" / PREFIX / "pfx")  # Left behind when the game was moved.
    listing = f'{start}"libraryfolders"\n{{\n"contentstatsid" "5"\n{entry.format(library)}\n}}\n'
    (home / ".steam/steam/steamapps/libraryfolders.vdf").write_text(listing, "utf-8", newline=newline)

    assert game_folder() == library / "steamapps/common/Balatro"
    assert mods_folder() == library / PREFIX / SAVES_IN_PREFIX / "Mods"


def test_the_mods_folder_on_windows_and_macos(home, monkeypatch):
    monkeypatch.setenv("APPDATA", str(home / "Roaming"))
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    assert mods_folder() == home / "Roaming/Balatro/Mods"
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    assert mods_folder() == home / "Library/Application Support/Balatro/Mods"


WSLPATH = r"""#!/bin/sh
case $1 in
-w) printf '%s\n' "$2" | sed 's|^MNT/\(.\)|\U\1:|; s|/|\\|g' ;;
-u) printf '%s\n' "$2" | sed 's|\\|/|g; s|^\(.\):|MNT/\L\1|' ;;
esac
"""


def test_under_wsl_the_windows_game_is_found_and_given_windows_paths(cli, tmp_path, monkeypatch):
    drives, tools = tmp_path / "mnt", make(tmp_path / "tools")
    data = make(drives / "c/Users/Zoë K/AppData/Roaming/Balatro")
    (make(drives / "d/My Games/steamapps/common/Balatro") / "Balatro.exe").touch()
    listing = '"libraryfolders"\n{\n"1"\n{\n"path" "D:\\\\My Games"\n}\n}\n'
    (make(drives / "c/Program Files (x86)/Steam/steamapps") / "libraryfolders.vdf").write_text(listing)
    monkeypatch.setenv("PATH", f"{tools}:/usr/bin:/bin")
    (tools / "wslpath").write_text(WSLPATH.replace("MNT", str(drives)))
    (tools / "wslpath").chmod(0o755)

    assert game_folder() == drives / "d/My Games/steamapps/common/Balatro"
    assert cli("game", "install", "--connect", "files", "--record", drives / "d/my runs").status == 0
    saved = install.read_settings(data / "Mods")
    assert saved.connect == r"C:\Users\Zoë K\AppData\Roaming\Balatro\rlbridge-messages"
    assert saved.record == r"D:\my runs" and install.is_current(data / "Mods")
    assert install.attachment(data / "Mods")[0] == str(data / "rlbridge-messages")
    assert "leave out --link" in cli("game", "install", "--link").err
    with pytest.raises(ValueError, match="use --attach"):
        Programs.find(GameSettings())


def test_lovely_is_found_under_its_new_name(steam):
    game = steam / "common/Balatro"
    (game / "version.dll").rename(game / "winmm.dll")
    assert Programs.find(GameSettings()).game == game


def test_without_a_game_install_says_what_to_do(cli):
    status, _, err = cli("game", "install")
    assert status == 2 and "--mods" in err


def test_install_copies_or_links_and_replaces_either(cli, steam):
    mod = mods_folder() / "RLBridge"
    assert cli("game", "install", "--link").status == 0
    assert mod.readlink() == ROOT / "RLBridge"

    assert cli("game", "install").status == 0
    assert not mod.is_symlink() and install.is_current(mod.parent)
    assert (ROOT / "RLBridge/lovely.toml").is_file()

    (mod / "left over.lua").touch()
    assert cli("game", "install").status == 0
    assert not (mod / "left over.lua").exists()
    assert [path.name for path in mod.parent.iterdir()] == ["RLBridge"]


def test_another_mod_of_the_same_name_is_left_alone(cli, tmp_path):
    (make(tmp_path / "RLBridge") / "init.lua").write_text("mine")
    status, _, err = cli("game", "install", "--mods", tmp_path)
    assert status == 2 and "move it away" in err
    assert (tmp_path / "RLBridge/init.lua").read_text() == "mine"


def test_settings_are_private_keep_their_password_and_use_windows_paths(cli, steam, tmp_path):
    path = mods_folder() / "rlbridge.settings"
    cli("game", "install", "--connect", "zmq")
    address, password = install.attachment(path.parent)
    assert address == "tcp://127.0.0.1:5571" and len(password) == 64
    assert stat.S_IMODE(path.stat().st_mode) == 0o600

    cli("game", "install", "--connect", "zmq", "--record", tmp_path / "my runs")
    saved = json.loads(path.read_text())
    assert saved["password"] == password
    assert saved["record"] == "Z:" + str(tmp_path / "my runs").replace("/", "\\")

    cli("game", "install")
    with pytest.raises(ValueError, match="--connect"):
        install.attachment(path.parent)


def test_doctor_names_each_missing_piece(cli, steam, monkeypatch):
    def missing():
        lines = cli("doctor").out.splitlines()
        subjects = {line[9:].split(":")[0] for line in lines if line.startswith("optional")}
        return subjects & {"Balatro", "Lovely injector", "RLBridge", "Proton", "display"}

    assert missing() == {"RLBridge"}
    cli("game", "install")
    assert missing() == set()

    (mods_folder() / "RLBridge/boot.lua").write_text("-- an older release")
    (steam / "common/Balatro/version.dll").unlink()
    (steam / "common/Proton 9.0 (Beta)/proton").unlink()
    monkeypatch.delenv("DISPLAY")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    assert missing() == {"RLBridge", "Lovely injector", "Proton", "display"}

    (steam / "common/Balatro/Balatro.exe").unlink()
    assert missing() == {"Balatro"}
