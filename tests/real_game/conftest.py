import os
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from balatro_cluster.real.install import install_mod
from balatro_cluster.real.link import Link
from balatro_envs.replays.format import read_run
from tests.real_game.dealer import Dealer, RecordedRules
from tests.support import require_program

LOVELY = Path(__file__).with_name("lovely.py")
PASSWORD = "open sesame"
PRODUCT_VARIABLES = ("BALATRO_RL_GAME", "BALATRO_RL_PROTON", "BALATRO_RL_KEYS")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home, so that no test finds the Steam of whoever runs it."""
    folder = tmp_path / "home of a player"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setattr("balatro_cluster.real.steam.WSL_DRIVES", tmp_path / "mnt")
    for name in list(os.environ):
        if name.startswith(("RLBRIDGE_", "LOVELY_", "XDG_DATA")) or name in PRODUCT_VARIABLES:
            monkeypatch.delenv(name)
    return folder


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(cleanup, monkeypatch):
    """`serve(dealer)` makes it the rules of every stand-in game that the test starts."""

    def start(dealer):
        require_program("love")
        monkeypatch.setenv("STANDIN_DEALER", str(dealer.serve()))
        cleanup.callback(dealer.close)
        return dealer

    return start


@pytest.fixture
def short_run(shared_game):
    return read_run(shared_game / "runs/zhzhang-M3F6LPGY-3.jsonl.gz")


@pytest.fixture
def recorded(serve, short_run):
    """A dealer of the short recording, which also holds its `config` and its `moves`."""
    dealer = serve(Dealer(lambda *_: RecordedRules(short_run)))
    dealer.config = {"seed": short_run.header.seed, "hand_sort": "suit"}
    dealer.moves = [step.action for step in short_run.steps[1:]]
    return dealer


@pytest.fixture(params=["zmq", "files"])
def transport(request):
    return request.param


@pytest.fixture
def open_link(tmp_path, cleanup):
    """`open_link("zmq")`, `open_link("files")`, or `open_link(address)`."""

    def start(where):
        address = {"zmq": "tcp://127.0.0.1:*", "files": str(tmp_path / "mail box")}.get(where, where)
        link = Link(address, PASSWORD)
        cleanup.callback(link.close)
        return link

    return start


@pytest.fixture
def mods(tmp_path):
    install_mod(tmp_path / "Mods")
    return tmp_path / "Mods"


@pytest.fixture
def start_game(tmp_path, mods, cleanup):
    """Starts the stand-in in real LÖVE, as a user would. Keywords become RLBRIDGE_* variables."""

    def start(**settings):
        settings = {"password": PASSWORD, "fast": 1, "draw": 0} | settings
        environment = os.environ | {f"RLBRIDGE_{key.upper()}": str(value) for key, value in settings.items()}
        with (tmp_path / "game.log").open("ab") as log:
            command = [sys.executable, "-S", LOVELY, mods, tmp_path / "game"]
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        cleanup.callback(process.wait)
        cleanup.callback(process.kill)
        return process

    return start


@pytest.fixture
def steam(home, monkeypatch):
    """The `steamapps` of a library with the game, Lovely, the user's saves and a stand-in Proton."""
    apps = home / ".local/share/Steam/steamapps"
    proton = apps / "common/Proton 9.0 (Beta)"
    files = {
        apps / "common/Balatro/Balatro.exe": "",
        apps / "common/Balatro/version.dll": "",
        apps / "compatdata/2379780/pfx/drive_c/users/steamuser/AppData/Roaming/Balatro/1/save.jkr": "my run",
        proton / "proton": f'#!/bin/sh\nexec {shlex.join([sys.executable, "-S", str(LOVELY)])} "$@"\n',
        proton / "files/bin/wineserver": '#!/bin/sh\necho "$1 $WINEPREFIX" >> "$HOME/wineserver.log"\n',
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
    monkeypatch.setenv("DISPLAY", ":nothing-is-drawn")
    return apps
