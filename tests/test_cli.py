import os
import signal
import subprocess
import sys

import pytest
import redis

from tests.support import free_port


def test_help_loads_none_of_the_heavy_packages():
    command = [sys.executable, "-X", "importtime", "-m", "balatro_rl", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "doctor" in done.stdout
    assert "typer" in imported
    assert not imported & {"ray", "torch", "numpy", "gymnasium", "pydantic", "balatro_engine"}


@pytest.mark.parametrize(
    ("arguments", "culprit"),
    [
        (["benhc"], "benhc"),
        (["bench", "--jsn"], "--jsn"),
        (["keys", "~no-such-user/keys"], "no such user"),
        (["bench", "--seconds", "soon"], "--seconds"),
        (["bench", "--only", "[red]nothing"], "[red]nothing"),
        (["bench", "--\x1b[2J"], "\\x1b[2J"),
    ],
)
def test_bad_input_exits_2_with_one_line_that_names_it(cli, arguments, culprit):
    status, out, err = cli(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert culprit in err


@pytest.mark.parametrize(("group", "command"), [("cluster", "up"), ("game", "install"), ("replays", "pull")])
def test_a_group_without_a_command_prints_its_help(cli, group, command):
    status, out, err = cli(group)
    assert (status, err) == (0, "") and f"\n  {command} " in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--join", "127.0.0.1", "--port", 9000], "--join HOST:PORT"), (["--redis", "nowhere"], "redis://")],
)
def test_cluster_up_refuses_options_that_could_not_work(cli, tmp_path, arguments, message):
    status, _, err = cli("cluster", "up", "--no-ray", "--workers", 0, "--dir", tmp_path / "node", *arguments)
    assert status == 2 and message in err
    assert not (tmp_path / "node").exists()


def test_the_export_line_of_cluster_up_works_without_showing_a_password(cli, tmp_path, redis_server):
    url, folder = redis_server.url.replace("//", "//default:it's$secret@"), tmp_path / "my node"
    options = ["--no-ray", "--workers", 0, "--port", free_port()]
    try:
        started = cli("cluster", "up", *options, "--redis", url, "--dir", folder)
    finally:
        cli("cluster", "down", "--dir", folder)
    (line,) = (line for line in started.out.splitlines() if line.startswith("  export "))
    exported = subprocess.check_output(["sh", "-c", f"{line}; printenv BALATRO_RL_REDIS"], text=True)
    assert exported == f"{url}\n"
    assert "$secret" not in started.out
    assert (folder / "redis.url").stat().st_mode & 0o077 == 0


def test_ctrl_c_while_the_command_line_loads_is_quiet(tmp_path):
    (tmp_path / "typer.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    done = subprocess.run(
        [sys.executable, "-m", "balatro_rl", "--help"],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.returncode, done.stderr) == (130, b"")


def test_doctor_fails_when_the_runs_folder_cannot_be_made(cli, tmp_path):
    (tmp_path / "file").touch()
    assert "ok       runs folder" in cli("doctor", "--out", tmp_path / "runs").out
    status, out, _ = cli("doctor", "--out", tmp_path / "file" / "runs")
    assert status == 1
    assert "MISSING  runs folder" in out


def test_doctor_tells_a_sound_redis_from_one_that_evicts_or_is_dead(cli, redis_server):
    out = cli("doctor", "--redis", redis_server.url).out
    assert "ok       leaderboard" in out and "noeviction" not in out
    with redis.Redis.from_url(redis_server.url) as client:
        client.config_set("maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
    assert "Set maxmemory-policy noeviction" in cli("doctor", "--redis", redis_server.url).out
    redis_server.kill()
    assert "MISSING  leaderboard" in cli("doctor", "--redis", redis_server.url).out


def test_doctor_tries_the_gpu_that_torch_counts(cli, monkeypatch):
    import torch

    def too_old(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", too_old)
    out = cli("doctor").out
    assert "no kernel image" in out and "CUDA 12.6" in out
