"""Whole runs of the real command, on real Ray. Each start costs some 20 s of CPU, so tests share them."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import safetensors.numpy
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from balatro_cluster.runtime.machine import usable_cpus
from balatro_policies.saved import load_policy
from tests.support import is_alive, require_program, unavailable, wait_until

pytestmark = pytest.mark.ray
TRAIN = [sys.executable, "-m", "balatro_rl", "train"]
SMALL = ["rollout.envs=128", "rollout.steps=16", "ppo.minibatch=256", "ppo.epochs=2"]
ENDLESS = ["stop.steps=null", "stop.seconds=null", "checkpoint.seconds=1e6"]
BATCH = 128 * 16
UPDATES_PER_ITERATION = 2 * BATCH // 256
STEPS = 20 * BATCH


def rows(run):
    text = (run / "metrics.jsonl").read_text() if (run / "metrics.jsonl").exists() else ""
    return [json.loads(line) for line in text.splitlines(keepends=True) if line.endswith("\n")]


def state(run):
    return json.loads((run / "run.json").read_text())


def curve(run, tag):
    return [(point.step, point.value) for point in EventAccumulator(str(run)).Reload().Scalars(tag)]


def optimiser_updates(run):
    saved = safetensors.numpy.load_file(run / state(run)["checkpoint"] / "learner.safetensors")
    return int(saved["adam/head.weight/step"])


def assert_unbroken(run):
    """Every iteration appears once, in both kinds of curve, and the optimiser has seen them all."""
    expected = list(range(BATCH, state(run)["steps"] + 1, BATCH))
    assert [row["steps"] for row in rows(run)] == expected
    assert [step for step, _ in curve(run, "loss/total")] == expected
    assert optimiser_updates(run) == len(expected) * UPDATES_PER_ITERATION


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class Training:
    def __init__(self, run, arguments, prefix):
        self.run = run
        self.process = psutil.Popen(
            [*prefix, *TRAIN, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.family = []

    def wait_for(self, condition, what):
        def reached():
            assert self.process.poll() is None, self.process.stdout.read()
            return condition()

        wait_until(reached, what, seconds=400)
        self.family += self.process.children(recursive=True)

    def pass_step(self, steps):
        self.wait_for(lambda: any(row["steps"] > steps for row in rows(self.run)), f"step {steps}")

    def actor(self, name):
        return next(p for p in self.family if is_alive(p) and f"ray::{name}" in " ".join(p.cmdline()))

    def signal_group(self, number):
        """As a terminal or `timeout` does. Returns the output."""
        os.killpg(self.process.pid, number)
        return self.process.communicate(timeout=400)[0]


@contextmanager
def training(run, *arguments, prefix=()):
    started = Training(run, arguments, prefix)
    try:
        yield started
    finally:
        for process in (started.process, *started.family):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def traced(log):
    """A command's prefix: it logs socket calls, in a network namespace that nothing can leave."""
    isolated = [require_program("unshare"), "--net", "--map-root-user"]
    if subprocess.run([*isolated, "true"], capture_output=True).returncode:
        unavailable("this user may not make a network namespace")
    isolated += ["sh", "-c", f'{require_program("ip")} link set lo up && exec "$@"', "sh"]
    strace = [require_program("strace"), "-f", "--seccomp-bpf", "-o", log]
    return [*isolated, *strace, "-e", "trace=connect,bind,sendto,sendmsg,sendmmsg"]


def assert_loopback_only(log):
    calls = log.read_text()
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls))
    assert re.search(r"bind\(.*127\.0\.0\.1", calls)
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert "htons(53)" not in calls


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A short run, traced. Its Python's path has spaces."""
    root = tmp_path_factory.mktemp("runs [and] spaces")
    (root / "venv").symlink_to(sys.prefix)
    python = root / "venv" / Path(sys.executable).relative_to(sys.prefix)
    command = [*traced(root / "calls"), python, *TRAIN[1:], "first-blind", *SMALL, f"stop.steps={STEPS}"]
    command += ["--out", root / "home" / ".." / "out"]
    (root / "home").mkdir()
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=600, env=os.environ | {"HOME": str(root / "home")}
    )
    assert done.returncode == 0, done.stderr
    return root / "out" / "first-blind-1", done


def test_a_local_run_listens_on_and_contacts_loopback_only(finished):
    assert_loopback_only(finished[0].parents[1] / "calls")


def test_a_run_leaves_nothing_in_the_home_folder(finished):
    assert list((finished[0].parents[1] / "home").iterdir()) == []


def test_the_output_is_progress_and_then_the_next_commands(finished):
    _, done = finished
    progress = (
        r"[\d,]+ steps  [\d,]+ steps/s  (won [\d.]+% of the last [\d,]+ training games  )?\d+:\d\d:\d\d left"
    )
    assert done.stderr and all(re.fullmatch(progress, line) for line in done.stderr.splitlines()), done.stderr
    *_, tensorboard, listing, showing = done.stdout.splitlines()
    assert re.search(r"tensorboard.? --logdir", tensorboard)
    assert "replays list" in listing
    assert "replays show" in showing


def test_the_policy_learns_without_an_illegal_action(finished):
    played = [row for row in rows(finished[0]) if row["episodes/count"]]
    assert played[-1]["episodes/win_rate"] > played[2]["episodes/win_rate"] + 0.2
    assert {row["episodes/illegal_actions"] for row in played} == {0}


def test_tensorboard_has_every_curve_against_env_steps(finished):
    run, _ = finished
    terms = ["win", "loss", "progress", "hand_quality", "hands_saved", "retries"]
    tags = ["episodes/win_rate", "episodes/ante", "episodes/score", "hand_types/flush", "loss/policy"]
    tags += ["loss/value", "throughput/steps_per_s", *(f"reward/{term}" for term in terms)]
    last = rows(run)[-1]
    assert [curve(run, tag)[-1] for tag in tags] == [(STEPS, pytest.approx(last[tag])) for tag in tags]


def test_the_run_folder_explains_itself_and_its_replays_verify(finished, cli):
    run, _ = finished
    assert state(run)["status"] == "finished"
    assert state(run)["starts"][0]["packages"]["ray"] == "2.61.0"
    assert f"steps: {STEPS}" in (run / "experiment.yaml").read_text()
    assert len(list((run / "replays").iterdir())) == 5
    assert cli("replays", "verify", run / "replays").status == 0
    assert cli("replays", "pull", run.parent / "pulled", "--out", run.parent).status == 0
    assert contents(run.parent / "pulled") == contents(run / "replays")


def test_the_closing_figure_is_the_saved_policys_own(finished, cli):
    run, done = finished
    games = state(run)["measured"]["games"]
    arguments = ["--seeds", "validation", "--games", games, "--workers", 1, "--json"]
    status, out, err = cli("eval", run, *arguments, "--out", run.parent / "eval")
    assert status == 0, err
    assert f"won {json.loads(out)['win_rate']:.1%} of {games:,} validation games." in done.stdout


def test_tensorboard_says_why_games_are_lost_and_what_was_trained(finished, cli):
    run, _ = finished
    events = EventAccumulator(str(run)).Reload()
    assert curve(run, "losses_by_ante/1")[-1][1] == curve(run, "losses_by_blind/bl_small")[-1][1] == 1
    last = rows(run)[-1]
    assert last["learner/grad_norm"] > 0 and last["episodes/money"] > 0
    parts = last["throughput/sampling_seconds"] + last["throughput/learning_seconds"]
    assert 0 < parts <= BATCH / last["throughput/steps_per_s"]
    assert b"goal: first_blind" in events.Tensors("experiment")[0].tensor_proto.string_val[0]
    assert b"ppo.minibatch" in events.PluginTagToContent("hparams")["_hparams_/session_start_info"]
    losses = list((run / "losses").iterdir())
    assert losses and cli("replays", "verify", *losses).status == 0


def test_two_learners_learn_as_one_stay_on_loopback_and_outlive_a_kill(finished, tmp_path):
    run, log = tmp_path / "first-blind-1", tmp_path / "calls"
    settings = [*SMALL, "learner.count=2", "learner.cpus=0.5", "checkpoint.seconds=0"]
    settings.append(f"stop.steps={10 * BATCH}")
    with training(run, "first-blind", *settings, "--out", tmp_path, prefix=traced(log)) as pair:
        pair.pass_step(3 * BATCH)
        pair.actor("_WrappedExecutable").kill()
        output = pair.process.communicate(timeout=400)[0]
    assert pair.process.returncode == 0, output
    assert_unbroken(run)
    assert_loopback_only(log)
    for two, one in zip(rows(run)[:2], rows(finished[0]), strict=False):
        for name in "loss/total", "learner/grad_norm", "learner/approx_kl", "episodes/count":
            assert two[name] == pytest.approx(one[name], rel=1e-3)


def test_a_run_repeats_exactly_and_ctrl_c_leaves_a_checkpoint_and_no_process(
    finished, cli, tmp_path, redis_url
):
    run = tmp_path / "first-blind-1"
    with training(run, "first-blind", *SMALL, *ENDLESS, "--out", tmp_path, "--redis", redis_url) as again:
        again.pass_step(8 * BATCH)
        status, _, err = cli("train", "--resume", run)
        assert (status, "another process" in err) == (2, True)
        assert "train --resume" in again.signal_group(signal.SIGINT)
        assert again.process.returncode == 130
        assert again.family and not any(map(is_alive, again.family))
    assert_unbroken(run)
    for ours, theirs in zip(rows(run), rows(finished[0]), strict=False):
        assert all(key.startswith("throughput/") for key in ours if ours[key] != theirs[key])
    assert len(json.loads(cli("replays", "list", "--json", "--redis", redis_url).out)) == 5
    assert not (tmp_path / "leaderboard.sqlite").exists()


def test_a_finished_run_is_extended_through_kill_9_a_dead_runner_and_sigterm(finished, cli, tmp_path):
    if usable_cpus() < 2:
        unavailable("a remote runner needs a second CPU")
    run = shutil.copytree(finished[0], tmp_path / "moved")
    status, _, err = cli("train", "--resume", run)
    assert (status, "has reached stop.steps" in err) == (2, True)

    with training(run, "--resume", "moved", "--out", tmp_path, *ENDLESS, "ppo.lr=2e-5") as killed:
        killed.pass_step(STEPS + 2 * BATCH)
        killed.signal_group(signal.SIGKILL)
        wait_until(lambda: not any(map(is_alive, killed.family)), "Ray to end with its driver", seconds=30)
    lost = rows(run)[-1]["steps"]
    assert state(run)["steps"] == STEPS < lost

    added = ["stages.more.kind=ppo", "validation.games=9", f"validation.steps={2 * BATCH}"]
    with training(run, "--resume", run, "rollout.runners=1", *added) as resumed:
        resumed.pass_step(lost)
        resumed.actor("BatchedRunner").kill()
        resumed.pass_step(rows(run)[-1]["steps"] + 2 * BATCH)
        assert "SIGTERM" not in resumed.signal_group(signal.SIGTERM)
        assert resumed.process.returncode == 143
        assert not any(map(is_alive, resumed.family))
    assert_unbroken(run)
    assert {row["learner/lr"] for row in rows(run) if row["steps"] > STEPS} == {2e-5}
    assert (state(run)["status"], state(run)["streams_used"]) == ("interrupted", 4)
    assert (state(run)["stage"], state(run)["stage_steps"]) == ("more", state(run)["steps"] - STEPS)
    assert {value for _, value in curve(run, "validation/count")} == {9}
    validated = [
        (row["validation/win_rate"], row["validation/return"], row["steps"])
        for row in rows(run)
        if "validation/count" in row
    ]
    assert state(run)["best"]["steps"] in (max(validated)[2], state(run)["steps"])
    assert load_policy(run / "latest.safetensors").settings.goal == "first_blind"
    assert state(run)["cpu_seconds"] > state(finished[0])["cpu_seconds"] > 0
    assert len(list(run.glob("checkpoints/*"))) == 2


def test_bench_reports_training_beside_the_bare_loop():
    briefly = (
        "from balatro_cluster.benchmarks import training; from balatro_rl.__main__ import start;"
        "training._WARM_UP_ITERATIONS = training._LEAST_ITERATIONS = 1; start()"
    )
    command = [sys.executable, "-c", briefly, "bench", "--only", "train", "--seconds", "0.01", "--json"]
    report = json.loads(subprocess.run(command, check=True, capture_output=True, timeout=600).stdout)
    assert report["train_steps_per_s"] > 0
    assert report["bare_torch_steps_per_s"] > 0
    assert report["train_games_per_cpu_s"] > 0
    assert report["machine"]["cpus"] >= 1


COUNTS_OBJECTS = """
import sys
import balatro_cluster
import ray.tune

class CountsObjects(ray.tune.Callback):
    def on_trial_result(self, **_):
        print(len(ray._private.worker.global_worker.core_worker.get_all_reference_counts()))

balatro_cluster.train("first-blind", sys.argv[2:], out=sys.argv[1], callbacks=[CountsObjects])
"""


def test_the_results_of_past_iterations_leave_rays_object_store(tmp_path):
    """Each holds a policy and its games, so they would fill the memory and then the disk."""
    command = [sys.executable, "-c", COUNTS_OBJECTS, tmp_path, *SMALL, f"stop.steps={STEPS}"]
    held = list(map(int, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()))
    assert len(held) == STEPS // BATCH
    assert max(held) <= held[0] + 2
