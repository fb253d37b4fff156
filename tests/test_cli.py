import subprocess
import sys

import pytest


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
        (["bench", "--seconds", "soon"], "--seconds"),
        (["bench", "--only", "[red]nothing"], "[red]nothing"),
        (["bench", "--\x1b[2J"], "\\x1b[2J"),
    ],
)
def test_bad_input_exits_2_with_one_line_that_names_it(cli, arguments, culprit):
    status, out, err = cli(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert culprit in err


def test_doctor_fails_when_the_runs_folder_cannot_be_made(cli, tmp_path):
    (tmp_path / "file").touch()
    assert "ok       runs folder" in cli("doctor", "--out", tmp_path / "runs").out
    status, out, _ = cli("doctor", "--out", tmp_path / "file" / "runs")
    assert status == 1
    assert "MISSING  runs folder" in out


def test_doctor_tells_a_live_redis_from_a_dead_one(cli, redis_server):
    assert "ok       leaderboard" in cli("doctor", "--redis", redis_server.url).out
    redis_server.kill()
    assert "MISSING  leaderboard" in cli("doctor", "--redis", redis_server.url).out
