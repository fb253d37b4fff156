"""Stages and APPO through RLlib, on one real Ray."""

import json
import os
import subprocess
import sys

import pytest
import safetensors.torch
import torch

from balatro_cluster.runtime.machine import usable_cpus
from balatro_envs.replays.format import write_run
from balatro_envs.replays.record import record
from tests.envs.support import first_blinds
from tests.support import ROOT, unavailable

pytestmark = pytest.mark.ray

BATCH = 128
STAGED = """
env: {goal: "ante:2", allow_restart: false}
network: {width: 32, separate_value: true}
rollout: {envs: 8, steps: 16}
ppo: {minibatch: 32, lr: 1e-3}
stages:
  read: {kind: imitate, replays: replays, steps: 128}
  clone: {kind: imitate, teacher: search, temperature: 0.03, steps: 256, ppo: {lr: 3e-3}}
  warm: {kind: critic, steps: 256}
  improve: {steps: 512, pull: 0.4, final_lr: 2e-4, curriculum: {stakes: [1, 8], goals: [first_blind]}}
validation: {games: 3}
"""
APPO = ["algorithm=appo", "rollout.runners=1", "rollout.envs=128", "rollout.steps=16", "ppo.minibatch=256"]
APPO += ["stages.a.steps=4096", "stages.b.steps=36864", "validation.games=20"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if usable_cpus() < 2:
        unavailable("APPO's runner needs a second CPU")
    folder = tmp_path_factory.mktemp("staged")
    (folder / "staged.yaml").write_text(STAGED)
    (folder / "replays").mkdir()
    for number, episode in enumerate(first_blinds(4)):
        replay = record(episode.config, episode.moves, goal=episode.goal, agent="test")
        write_run(replay, folder / "replays" / f"{number}.jsonl")
    tuned = ["name=tuned", "start_from=staged-learned-1152", "stages=null", "stages.a.steps=128"]
    runs = [
        ("staged", ["staged.yaml"], [256, 384, 512, 896]),
        ("tuned", ["staged.yaml", *tuned, "stages.a.pull=1", "ppo.lr=1e-9"], []),
        ("appo", [str(ROOT / "experiments/first-blind.yaml"), *APPO], []),
    ]
    command = [sys.executable, str(ROOT / "tests/training/trials.py"), json.dumps(runs)]
    subprocess.run(command, cwd=folder, env=os.environ | {"HOME": str(folder)}, check=True, timeout=900)
    return folder


@pytest.fixture(scope="module")
def results(folder):
    return json.loads((folder / "results.json").read_text())


def test_a_run_resumed_in_every_kind_of_stage_keeps_its_place_and_its_schedules(results):
    rows = results["staged"]
    assert [row["steps"] for row in rows] == list(range(BATCH, 10 * BATCH, BATCH))
    assert [row["stage"] for row in rows] == ["read", *2 * ["clone"], *2 * ["warm"], *4 * ["improve"]]
    rates = [1e-3, 3e-3, 3e-3, 1e-3, 1e-3, 1e-3, 8e-4, 6e-4, 4e-4]
    assert [row["learner/lr"] for row in rows] == pytest.approx(rates)
    assert [row["learner/pull"] for row in rows[5:]] == pytest.approx([0.4, 0.3, 0.2, 0.1])
    assert [row.get("validation/count") for row in rows] == [3, None, 3, *5 * [None], 3]


def test_a_resumed_run_plays_on_with_the_weights_that_it_saved(folder):
    for steps in (256, 384, 512, 896):
        played = folder / f"staged-played-{steps + BATCH}"
        assert played.read_bytes() == (folder / f"staged-learned-{steps}").read_bytes()


def test_the_clone_is_the_network_that_imitation_left_and_outlives_a_checkpoint(results):
    distances = [row.get("learner/kl_to_clone") for row in results["staged"]]
    assert distances[:3] == [None] * 3
    assert distances[3:5] == pytest.approx([0, 0], abs=1e-7)
    assert min(distances[5:]) > 1e-5


def test_replays_play_no_games_and_a_curriculum_reaches_the_runner(results):
    read, *_, improved = results["staged"]
    assert (read["episodes/count"], "loss/value" in read, "loss/imitation" in read) == (0, False, True)
    assert {"win_rate_by_stake/1", "win_rate_by_stake/8"} <= improved.keys()


def test_start_from_gives_the_first_weights_the_runners_policy_and_the_clone(folder, results):
    files = (folder / "tuned-played-128", folder / "staged-learned-1152")
    torch.testing.assert_close(*(safetensors.torch.load(file.read_bytes()) for file in files))
    (row,) = results["tuned"]
    assert (row["learner/kl_to_clone"], row["learner/approx_kl"]) == pytest.approx((0, 0), abs=1e-6)


def test_appo_learns(results):
    played = [row for row in results["appo"] if row["episodes/count"]]
    assert played[-1]["episodes/win_rate"] > played[2]["episodes/win_rate"] + 0.2
    assert results["appo"][-1]["validation/count"] == 20
