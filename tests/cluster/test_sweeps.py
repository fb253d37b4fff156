import subprocess

import pytest

from balatro_cluster.experiments.files import load_study, shipped_experiments
from tests.support import free_port
from tests.training.test_runs import TRAIN, curve, rows, state

SWEEP = shipped_experiments()["sweep"]


def load_trials(path, overrides=()):
    return [experiment for _, experiment in load_study(path, overrides).points]


def swept(*overrides):
    return [(trial.ppo.lr, trial.seed) for trial in load_trials(SWEEP, overrides)]


def test_a_sweep_is_every_combination_and_overrides_narrow_or_widen_it():
    assert swept() == [(3e-4, "1"), (3e-4, "2"), (1e-3, "1"), (1e-3, "2")]
    assert swept("ppo.lr=0.5") == [(0.5, "1"), (0.5, "2")]
    assert swept("sweep=null", "sweep.seed=[007, 1E5]") == [(1e-3, "007"), (1e-3, "1E5")]
    assert [trial.name for trial in load_trials(SWEEP, ["seed=1"])] == ["sweep,lr=3e-4", "sweep,lr=1e-3"]


def test_swept_keys_may_be_nested(tmp_path):
    (tmp_path / "a.yaml").write_text("sweep:\n  env:\n    stake:\n      - white\n      - gold\n")
    assert [trial.env.stake for trial in load_trials(tmp_path / "a.yaml")] == [1, 8]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["sweep.ppo.lr=1e-3,fast"], "ppo.lr is 'fast'"),
        (["sweep.ppo.rl=1,2"], "the nearest is ppo.lr"),
        (["sweep.seed=1,1"], "different values"),
        (["sweep.name=a,b"], "cannot be swept"),
        (["sweep=1,2"], "holds keys with lists"),
        (["sweep.seed=" + ",".join(map(str, range(100)))], "200 trials"),
        (["sweep.rollout.runners=0,9999"], "this machine has"),
        (["backend=remote"], "'local' or 'workers'"),
        (["workers.addresses=5555"], "tcp://127.0.0.1:5555"),
        (["backend=workers", f"workers.addresses=tcp://127.0.0.1:{free_port()}"], "nothing answers"),
        (["checkpoint.storage=here"], "absolute path"),
        (["checkpoint.storage=nope://bucket"], "cannot be opened"),
        ([f"checkpoint.storage={SWEEP}/below"], "cannot be written"),
        (["--detach"], "needs --address"),
        (["--address", "ray://head:1"], "HOST or HOST:PORT"),
    ],
    ids=range(15),
)
def test_bad_input_is_refused_before_any_trial_has_a_folder(cli, tmp_path, arguments, message):
    status, _, err = cli("train", "sweep", *arguments, "--out", tmp_path / "out")
    assert (status, err.count("\n")) == (2, 1) and message in err
    assert not (tmp_path / "out").exists()


@pytest.mark.ray(lane="cluster")
def test_each_trial_has_its_own_curves_and_both_backends_learn_the_same(tmp_path):
    small = ["rollout.envs=64", "rollout.steps=8", "ppo.minibatch=256", "stop.steps=2048"]
    small += ["stages.a.kind=imitate", "stages.a.teacher=greedy", "stages.a.steps=512", "stages.b.kind=ppo"]
    command = [*TRAIN, "sweep", "sweep=null", "sweep.backend=local,workers"]
    done = subprocess.run([*command, *small], cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    local, remote = runs = [tmp_path / f"runs/sweep,backend={name}-1" for name in ("local", "workers")]
    for run in runs:
        assert f"runs/{run.name} " in done.stdout and state(run)["status"] == "finished"
        assert (run / state(run)["checkpoint"]).is_dir()
        assert [step for step, _ in curve(run, "loss/total")] == [512, 1024, 1536, 2048]

    def learned(run):
        return [{key: value for key, value in row.items() if "throughput" not in key} for row in rows(run)]

    assert learned(local) == learned(remote) and sum(row["episodes/count"] for row in rows(local)) > 0
    assert "backend: workers" in (remote / "experiment.yaml").read_text()
