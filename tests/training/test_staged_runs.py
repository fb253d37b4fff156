"""Stages and the three algorithms through RLlib, on one real Ray."""

import itertools
import json
import os
import shutil
import subprocess
import sys

import pytest
import safetensors.torch
import torch

from balatro_cluster.runtime.machine import usable_cpus
from balatro_cluster.training.checkpoint import load_parts
from balatro_engine import Game
from balatro_envs.replays.format import write_run
from balatro_envs.replays.record import record
from balatro_policies import load
from balatro_policies.calibration import Calibration
from tests.envs.support import first_blinds
from tests.own_modules import working_in
from tests.support import ROOT, unavailable
from tests.test_docs import example_files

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
SMALL = ["rollout.envs=128", "rollout.steps=16", "ppo.minibatch=256", "validation.games=20"]
SMALL += ["stages.a.kind=critic", "stages.a.steps=2048", "stages.b.steps=36864"]
SELFPLAY = """
env: {goal: "ante:2", stake: gold}
rollout: {envs: 8, steps: 16}
ppo: {minibatch: 32}
stages:
  taught: {kind: selfplay, teacher: trained, steps: 256}
  read: {kind: selfplay, games: own/default, steps: 100}
  learn: {kind: selfplay, steps: 600, final_lr: 0, selfplay: {search_share: 0.1, simulations: 4}}
"""
MIXED = """
env_id: BalatroAssisted-v1
env: {goal: "ante:2", autoplay: cards}
network: {kind: afterstate, width: 8, row_width: 8}
rollout: {envs: 8, steps: 16}
ppo: {minibatch: 32}
stages:
  clone: {kind: imitate, teacher: search, steps: 1}
  learn: {kind: td, steps: 300}
  improve: {steps: 1, pull: 1}
"""
TINY = ["rollout.envs=8", "rollout.steps=16", "ppo.minibatch=32", "env.goal=ante:2"]
GUIDE = ROOT / "docs/extending.md"
FIRST_BLIND = str(ROOT / "experiments/first-blind.yaml")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if usable_cpus() < 2:
        unavailable("APPO's runner needs a second CPU")
    folder = tmp_path_factory.mktemp("staged")
    (folder / "staged.yaml").write_text(STAGED)
    (folder / "selfplay.yaml").write_text(SELFPLAY)
    (folder / "mixed.yaml").write_text(MIXED)
    shutil.copy(ROOT / "tests/samples/run-1-td/experiment.yaml", folder / "td.yaml")
    shutil.copytree(next((ROOT / "tests/samples/run-1-td").glob("checkpoints/*")), folder / "td")
    for name, code in example_files(GUIDE).items():
        (folder / name).write_text(code)
    (folder / "replays").mkdir()
    for number, episode in enumerate(first_blinds(4)):
        replay = record(episode.config, episode.moves, goal=episode.goal, agent="test")
        write_run(replay, folder / "replays" / f"{number}.jsonl")
    shutil.copytree(folder / "replays", folder / "damaged")
    for path in (folder / "damaged").iterdir():
        path.write_text(path.read_text().replace('"select_blind"', '"cash_out"'))
    shutil.copy(ROOT / "tests/samples/run-1/experiment.yaml", folder / "released.yaml")
    shutil.copytree(next((ROOT / "tests/samples/run-1").glob("checkpoints/*/*/*")), folder / "released")
    tuned = ["name=tuned", "start_from=staged-learned-1152", "stages=null", "stages.a.steps=128"]
    runs = [
        ("staged", ["staged.yaml"], [256, 384, 512, 896]),
        ("tuned", ["staged.yaml", *tuned, "stages.a.pull=1", "ppo.lr=1e-9"], []),
        ("appo", [FIRST_BLIND, *SMALL, "algorithm=appo", "rollout.runners=1"], []),
        ("impala", [FIRST_BLIND, *SMALL, "algorithm=impala"], []),
        ("ppo.lr", [FIRST_BLIND, "ppo.lr=1", "network.depth=8", "ppo.epochs=4"], []),
        ("reward", [FIRST_BLIND, "env.reward.loss=-1e30", "algorithm=impala"], []),
        ("damaged", ["staged.yaml", "stages.read.replays=damaged"], []),
        ("mine", ["mine.yaml", "rollout.envs=32", "stop.steps=1024"], []),
        ("released", ["released.yaml", "algorithm=appo", "stages.improve.steps=256"], []),
        ("own", ["own.yaml", *TINY, "stages.learn.steps=640", "validation.games=4"], [384]),
        ("selfplay", ["selfplay.yaml"], [700]),
        ("mixed", ["mixed.yaml"], []),
        ("td", ["td.yaml", "stages.learn.steps=1500"], []),
    ]
    command = [sys.executable, str(ROOT / "tests/training/trials.py"), json.dumps(runs)]
    subprocess.run(command, cwd=folder, env=os.environ | {"HOME": str(folder)}, check=True, timeout=900)
    return folder


@pytest.fixture(scope="module")
def results(folder):
    return json.loads((folder / "results.json").read_text())


def assert_same_weights(*files):
    torch.testing.assert_close(*(safetensors.torch.load(file.read_bytes()) for file in files))


def test_a_run_resumed_in_every_kind_of_stage_keeps_its_place_and_its_schedules(results):
    rows = results["staged"]
    assert [row["steps"] for row in rows] == list(range(BATCH, 10 * BATCH, BATCH))
    assert [row["stage"] for row in rows] == ["read", *2 * ["clone"], *2 * ["warm"], *4 * ["improve"]]
    rates = [1e-3, 3e-3, 3e-3, 1e-3, 1e-3, 1e-3, 8e-4, 6e-4, 4e-4]
    assert [row["learner/lr"] for row in rows] == pytest.approx(rates)
    assert [row["learner/pull"] for row in rows[5:]] == pytest.approx([0.4, 0.3, 0.2, 0.1])
    assert [row.get("validation/count") for row in rows] == [3, None, 3, *5 * [None], 3]


def test_a_resumed_run_goes_on_with_the_weights_that_it_saved(folder, results):
    before, after = (safetensors.torch.load_file(folder / f"staged-learned-{steps}") for steps in (384, 512))
    assert torch.equal(before["head.weight"], after["head.weight"])  # A critic stage leaves the policy.
    # Had the runner other weights than the learner, their probabilities would differ from the start.
    assert results["tuned"][1]["learner/approx_kl"] == pytest.approx(0, abs=1e-6)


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
    assert_same_weights(folder / "tuned-learned-0", folder / "staged-learned-1152")
    baseline, row = results["tuned"]
    assert (baseline["steps"], baseline["validation/score"]) == (0, results["staged"][-1]["validation/score"])
    assert (row["learner/kl_to_clone"], row["learner/approx_kl"]) == pytest.approx((0, 0), abs=1e-6)


@pytest.mark.parametrize("algorithm", ["appo", "impala"])
def test_rllibs_other_algorithms_learn(results, algorithm):
    played = [row for row in results[algorithm] if row["episodes/count"]]
    assert played[-1]["episodes/win_rate"] > played[2]["episodes/win_rate"] + 0.2
    assert results[algorithm][-1]["validation/count"] == 20


def test_a_released_checkpoint_goes_on_under_appo(results):
    assert [row["steps"] for row in results["released"]] == [256, 320]
    assert all("loss/policy" in row for row in results["released"])


@pytest.mark.parametrize("cause", ["ppo.lr", "reward"])
def test_a_run_that_diverges_stops_with_the_cause(results, cause):
    assert "it diverged, with a loss of" in results[cause][-1]["failure"]
    assert not any(row.get("episodes/illegal_actions") for row in results[cause])


def test_what_stock_rllib_trains_is_a_policy_for_eval(folder, cli):
    policy = folder / "stock.safetensors"
    result = json.loads(cli("eval", policy, "--games", 5, "--workers", 1, "--json", "--out", folder).out)
    assert (result["goal"], result["games"], result["failures"]) == ("first_blind", 5, {})


def test_the_guides_own_reward_and_network_train_and_the_policy_plays(folder, results):
    assert "reward/custom" in results["mine"][-1]
    with working_in(folder, {}):
        agent, game = load("mine-learned-1024"), Game("7LB2WVPK")
        assert type(agent.network).__name__ == "Flat"
        game.step(agent.act(game))


def test_the_manuals_own_selfplay_classes_train_keep_their_state_and_search(folder, results):
    rows = [row for row in results["own"] if "loss/modesty" in row]
    assert [row["mine/iterations"] for row in rows] == list(range(1, len(rows) + 1))
    assert rows[0]["steps"] < 384 + BATCH < rows[-1]["steps"]
    with working_in(folder, {}):
        agent, game = load(f"own-learned-{rows[-1]['steps']}+search"), Game("7LB2WVPK")
        assert (type(agent.network).__name__, agent.evaluator.features.own) == ("Attention", ["in_debt"])
        assert agent.evaluator.calibration != Calibration()
        game.step(agent.act(game))


def test_selfplay_learns_from_a_teacher_and_from_games_of_other_features_and_resumes_its_window(results):
    rows = results["selfplay"]
    assert not any(row["failure"] or row["trouble"] for row in rows)
    taught, read, learn = (
        [row for row in rows if row["stage"] == name] for name in ("taught", "read", "learn")
    )
    assert taught[-1]["loss/search"] > 0 and not any(row["episodes/count"] for row in [*taught, *read])
    assert (
        read[-1]["selfplay/window"] - taught[-1]["selfplay/window"] == read[-1]["steps"] - taught[-1]["steps"]
    )
    resumed = next(row for before, row in itertools.pairwise(rows) if before["steps"] >= 700)
    assert resumed["selfplay/window"] > taught[-1]["selfplay/window"] + 100
    windows = [row["selfplay/window"] for row in results["own"]]
    assert windows == sorted(windows) and sum(row["episodes/count"] for row in learn) > 5
    assert learn[-1]["loss/total"] < next(row["loss/total"] for row in rows if "loss/total" in row)


def test_selfplay_may_stand_between_stages_of_ppo(results):
    clone, *learn, improve = results["mixed"]
    assert "loss/imitation" in clone and "loss/clear" in learn[-1] and "learner/kl_to_clone" in improve


def test_a_released_td_run_goes_on_by_selfplay(folder, results):
    last = results["td"][-1]
    assert last["steps"] >= 1500 and results["td"][0]["steps"] > 1024 and "loss/clear" in last
    before = load_parts((folder / "td/learner.safetensors").read_bytes())["network"]
    after = safetensors.torch.load_file(folder / f"td-learned-{last['steps']}")
    moved = [(before[name] - after[name]).abs().max() for name in after if after[name].ndim]
    assert 0 < max(moved) < 0.02


def test_a_fault_in_a_runner_ends_the_run(results):
    assert "damaged" in results["damaged"][-1]["failure"].splitlines()[-1]
