"""The Compose profile. There is no Docker engine here, so its command runs as a plain process."""

import shlex
import subprocess
import sys

import yaml

from balatro_cluster.keys import Keys
from balatro_cluster.real.client import RealGame
from tests.real_game.dealer import Dealer
from tests.support import ROOT, free_port, require_program


def test_the_profile_mounts_the_users_game_and_serves_it_with_keys(
    steam, serve, tmp_path, monkeypatch, cleanup
):
    (tmp_path / "my smods/lovely").mkdir(parents=True)
    folders = {"BALATRO": steam / "common/Balatro", "PROTON": steam / "common/Proton 9.0 (Beta)"}
    for name, folder in (folders | {"STEAMODDED": tmp_path / "my smods"}).items():
        monkeypatch.setenv(f"{name}_DIR", str(folder))
    compose = [require_program("docker-compose"), "--profile", "real-game", "config"]
    service = yaml.safe_load(subprocess.check_output(compose, cwd=ROOT))["services"]["real-game"]
    mounts = {m["target"]: m for m in service["volumes"] if isinstance(m, dict) and m["type"] == "bind"}
    assert service["profiles"] == ["real-game"] and "ports" not in service and mounts["/game"]["read_only"]

    image = (ROOT / service["build"]["dockerfile"]).read_text().partition("AS real-game")[2]
    for setting in image.partition("\nENV ")[2].splitlines()[0].split():
        name, target = setting.split("=")
        monkeypatch.setenv(name, mounts[target]["source"])
    monkeypatch.setenv("HOME", str(tmp_path))  # A container has no Steam library.
    monkeypatch.setenv("BALATRO_RL_KEYS", str(tmp_path / "keys"))
    Keys(tmp_path / "keys").generate()
    serve(Dealer(steamodded=True))

    address = f"tcp://127.0.0.1:{free_port()}"
    words = shlex.split(service["command"]) if isinstance(service["command"], str) else service["command"]
    outside = {"tcp://0.0.0.0:5570": address, "/steamodded": mounts["/steamodded"]["source"]}
    arguments = [outside.get(word, word) for word in words[words.index("balatro-rl") + 1 :]]
    assert address in arguments
    command = [sys.executable, "-m", "balatro_rl", *arguments]
    process = cleanup.enter_context(
        subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
    )
    cleanup.callback(process.terminate)
    assert any(line.startswith("Serving at") for line in process.stdout)

    with RealGame(address) as game:
        assert game.start({"seed": "BBBBBBBB"}).view()["boss"] == "bl_goad"
    assert (tmp_path / "runs/real-games/game-1/Mods/smods/lovely").is_dir()
