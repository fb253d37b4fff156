"""Searches, trackers and a user's own classes, as the manual shows them."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

import balatro_cluster
from balatro_cluster.experiments.files import load_study, shipped_experiments
from balatro_cluster.experiments.spaces import Range
from tests.support import ROOT
from tests.test_docs import blocks, example_files
from tests.training.test_runs import TRAIN, assert_loopback_only, rows, state, traced, training

TUNE = shipped_experiments()["tune"]
BATCH = 512
SMALL = ["rollout.envs=32", "rollout.steps=16", "ppo.minibatch=256", "search.metric=episodes/return"]


@pytest.mark.parametrize("page", ["experiments", "search", "training"])
def test_the_manuals_experiments_load(page, tmp_path):
    examples = blocks(ROOT / f"docs/{page}.md", "yaml")
    assert examples
    for example in examples:
        (tmp_path / "a.yaml").write_text(example)
        assert load_study(tmp_path / "a.yaml").points


def test_ranges_are_read_from_a_file_and_from_overrides():
    overrides = ["sweep.ppo.epochs=randint(1, 5)", "sweep.ppo.clip=choice(0.1, 0.3)", "ppo.entropy=0"]
    assert load_study(TUNE, overrides).space == {
        "ppo.lr": Range("loguniform", 1e-4, 1e-2),
        "ppo.epochs": Range("randint", 1, 5),
        "ppo.clip": ["0.1", "0.3"],
    }


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("search=null", "is a range, so set search.samples"),
        ("sweep.ppo.lr=loguniform(0,1)", "must be above 0"),
        ("sweep.ppo.lr=normal(0,1)", "one of choice, uniform"),
        ("sweep.ppo.lr=uniform(0.5,2)", "ppo.lr is '"),
        ("sweep.ppo.epochs=uniform(1,4)", "should be a valid integer"),
        ("stop=null", "runs must end"),
        ("search.interval=null", "set search.interval"),
        ("search.scheduler=pbt sweep.network.width=8,16", "cannot change then"),
        ("tracking.mlflow=http://me:hunter2@127.0.0.1", "should hold no password"),
        ("tracking.mlflow=nope://here", "tracking: .*nope://here"),
        ("callbacks=builtins:dict", "must be a subclass of RLlibCallback"),
        ("algorithm=builtins:dict", "must be a subclass of RLlib's PPO"),
    ],
    ids=range(12),
)
def test_what_cannot_be_trained_is_refused_before_anything_is_made(tmp_path, overrides, message):
    with pytest.raises(ValueError, match=message):
        balatro_cluster.train("tune", overrides.split(), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.ray
def test_the_manuals_study_runs_with_its_own_classes_and_says_why_it_loses(tmp_path):
    files = example_files(ROOT / "docs/eval.md") | example_files(ROOT / "docs/extending.md")
    for name, code in files.items():
        (tmp_path / name).write_text(code)
    command = [*traced(tmp_path / "calls"), sys.executable, "study.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert_loopback_only(tmp_path / "calls")
    # Which run is best depends on timing, and one that skips blinds loses at later ones too.
    assert "losses_by_ante/1: 100% of the losses" in done.stdout and "losses_by_blind/bl_small" in done.stdout
    assert (done.stdout.count(" ended after "), done.stdout.count(" stake ")) == (4, 4)
    runs = list(tmp_path.glob("runs/idea,*"))
    assert {state(run)["status"] for run in runs} == {"finished", "stopped"}
    first, *_, last = rows(runs[0])
    assert first["imitation/labelled"] > 0.5
    assert last["mine/weight_norm"] > 0 and last["mine/penalty"] > 0 and "reward/custom" in last


@pytest.mark.ray
def test_a_killed_optuna_search_resumes_and_reports_to_trackers_offline(tmp_path, monkeypatch):
    def runs():
        listed = tmp_path / "runs/tune-1/search.json"
        names = json.loads(listed.read_text())["runs"] if listed.exists() else []
        return [tmp_path / "runs" / name for name in names]

    monkeypatch.chdir(tmp_path)
    settings = ["search.searcher=optuna", "search.samples=1", "search.interval=1e6", "checkpoint.seconds=0"]
    with training(None, "tune", *SMALL, *settings, f"stop.steps={20 * BATCH}") as killed:
        killed.wait_for(lambda: runs() and len(rows(runs()[0])) > 2, "a checkpoint")
        killed.signal_group(signal.SIGKILL)
    before = state(runs()[0])
    assert 0 < before["steps"] < 20 * BATCH

    command = [*traced(tmp_path / "calls"), *TRAIN, "--resume", "tune-1", "search.samples=2"]
    command += ["tracking.wandb=mine", f"tracking.mlflow={tmp_path / 'mlruns'}"]
    offline = os.environ | {"WANDB_MODE": "offline", "HOME": str(tmp_path)}
    done = subprocess.run(command, env=offline, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert_loopback_only(tmp_path / "calls")
    first, second = map(state, runs())
    assert first["params"] == before["params"] != second["params"]
    assert first["measured"]["games"] >= 400 <= second["measured"]["games"]
    assert first["starts"][1]["from_steps"] == before["steps"]
    for run in runs():
        assert [row["steps"] for row in rows(run)] == list(range(BATCH, 21 * BATCH, BATCH))

    in_mlflow = [path.read_text().split()[-2] for path in tmp_path.glob("mlruns/*/*/metrics/loss/total")]
    assert sorted(map(float, in_mlflow)) == sorted(rows(run)[-1]["loss/total"] for run in runs())
    in_wandb = [path.read_bytes() for path in tmp_path.glob("wandb/offline-run-*/*.wandb")]
    assert len(in_wandb) == 2 and all(b"episodes/win_rate" in logged for logged in in_wandb)


@pytest.mark.ray
def test_in_a_population_the_weaker_run_takes_over_from_the_stronger(tmp_path):
    """Its callback lies beside the YAML, and the working folder has a file named as a package of RLlib's."""
    (tmp_path / "tree.py").write_text("raise SystemExit")
    (ideas := tmp_path / "ideas").mkdir()
    (ideas / "my_callbacks.py").write_text(example_files(ROOT / "docs/extending.md")["my_callbacks.py"])
    shutil.copy(shipped_experiments()["pbt"], ideas)
    settings = ["search.samples=2", "search.interval=600", f"stop.steps={5 * BATCH}", "validation.games=5"]
    settings += [f"tracking.mlflow={tmp_path / 'mlruns'}"]
    settings += ["search.metric=learner/lr"]  # So it is known which is the stronger.
    command = [sys.executable, "-P", *TRAIN[1:], "ideas/pbt.yaml", *SMALL, *settings]
    command += ["callbacks=my_callbacks:WeightNorm"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    weaker, stronger = sorted(tmp_path.glob("runs/pbt,*"), key=lambda run: rows(run)[0]["learner/lr"])
    for run in weaker, stronger:
        assert state(run)["status"] == "finished"
        assert [row["steps"] for row in rows(run)] == list(range(BATCH, 6 * BATCH, BATCH))
        assert rows(run)[-1]["mine/weight_norm"] > 0
    assert len({row["learner/lr"] for row in rows(stronger)[:3]}) == 1
    rates = [row["learner/lr"] for row in rows(weaker)]
    assert rates[0] == rates[1] != rates[2] and rates[-1] == state(weaker)["params"]["ppo.lr"]
    assert "warning" not in done.stderr
    assert str(rates[-1]) in [path.read_text() for path in tmp_path.glob("mlruns/*/*/params/ppo.lr")]
