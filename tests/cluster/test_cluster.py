"""One cluster's life, on machines made of namespaces. Ray is slow to start, so the tests are its chapters."""

import json
import re
import select
import shlex
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from balatro_cluster.dashboard.runs import run_summaries
from balatro_envs import EnvSettings, encoding_named
from balatro_envs.replays.format import write_run
from balatro_envs.replays.record import record
from balatro_envs.seeds import seed_list
from balatro_policies.network import build_network
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.saved import policy_bytes
from tests.cluster.other_ray import OtherRay
from tests.own_modules import working_in
from tests.support import ROOT, wait_until
from tests.test_docs import example_files
from tests.training.test_runs import contents, curve, rows, state

pytestmark = pytest.mark.ray(lane="cluster")
PATIENCE = 600
POLICY = "my policy.safetensors"
# Each node has three CPUs, so each gets one learner and one runner.
EXPERIMENT = f"""
backend: workers
env_id: Balatro-v0
workers: {{snapshot_seconds: 1}}
env: {{goal: first_blind, allow_restart: false, max_free_moves: 0}}
network: {{custom: "my_net:Mine"}}
start_from: {POLICY}
rollout: {{runners: 2, envs: 64, steps: 8}}
learner: {{count: 2, cpus: 2}}
ppo: {{minibatch: 256, gamma: 0.99, lr: 3e-3}}
validation: {{games: 2}}
checkpoint: {{seconds: 10}}
stages:
  read: {{kind: imitate, replays: my lessons, steps: 1024}}
  clone: {{kind: imitate, teacher: greedy, steps: 2048}}
  improve: {{kind: ppo}}
"""
USERS_FILES = {
    "my run.yaml": EXPERIMENT,
    "my_sizes.py": "WIDTH = 32\n",
    "my_net.py": """
from balatro_policies.network import Network


class Mine(Network):
    def __init__(self, encoding, settings):
        from my_sizes import WIDTH

        super().__init__(encoding, settings.model_copy(update={"width": WIDTH}))
        self.settings = settings
""",
    "my_agent.py": example_files(ROOT / "docs/eval.md")["my_agent.py"],
}
# All that `train --resume` does before it starts Ray.
CHECK_RESUME = """
from pathlib import Path
from balatro_cluster.training.launch.launch import resumed_launch
from balatro_cluster.training.launch.sites import ThisMachine
smaller = ["rollout.runners=0", "learner.count=1", "learner.cpus=1"]
with resumed_launch(Path("my-run-1"), smaller, Path("runs"), None, ThisMachine()) as launch:
    print(launch.template.stages["read"].replays, launch.template.redis)
"""


class Cluster:
    """`head` and `node` each have a learner, a runner and an engine worker. `laptop` is the user's."""

    def __init__(self, network):
        self.network = network
        self.head, self.node, self.laptop = (network.add(name) for name in ("head", "node", "laptop"))
        self.run, self.copy = (machine.home / "runs/my-run-1" for machine in (self.head, self.laptop))
        self.other_ray = OtherRay(self.head)
        started = self.head.cli("cluster", "up", "--host", "head", "--cpus", 3, "--workers", 1)
        self.settings = dict(re.findall(r"(BALATRO_RL_\w+)=(\S+)", started))
        self.equip(self.laptop)
        self.join(self.node)

    def equip(self, machine):
        shutil.copytree(self.settings["BALATRO_RL_KEYS"], machine.home / "keys")
        machine.environment |= self.settings | {"BALATRO_RL_KEYS": "keys"}

    def join(self, machine):
        shutil.copytree(self.settings["BALATRO_RL_KEYS"], machine.home / "keys")
        machine.cli("cluster", "up", "--join", "head", "--keys", "keys", "--cpus", 3, "--workers", 1)

    def status(self):
        return self.laptop.json("cluster", "status", "--address", "head")

    def job(self):
        """The latest."""
        return self.status()["jobs"][-1]

    def wait_for(self, condition, what):
        def reached():
            assert not (self.run / "error.txt").exists(), (self.run / "error.txt").read_text()
            return condition() or time.sleep(0.5)

        return wait_until(reached, what, PATIENCE)

    def trains_on(self):
        """Three iterations, so that one both began and ended after now."""
        before = rows(self.run)
        self.wait_for(lambda: sum(row not in before for row in rows(self.run)[-3:]) == 3, "training to go on")

    def pulled(self, machine, *arguments):
        machine.run("sh", "-c", "rm -rf pulled && mkdir pulled")
        machine.cli("replays", "pull", "pulled", "--address", "head", *arguments)
        return contents(machine.home / "pulled")


def runners_on(machine):
    return machine.processes("ray::BatchedRunner")


def workers_on(machine):
    return machine.processes("balatro_rl worker")


def hint(log, *words):
    """The command that the log suggests, and that begins with these words."""
    return shlex.split(re.findall(rf"balatro-rl ({' '.join(words)} .*)", log)[-1])


@pytest.fixture(scope="module")
def cluster(network):
    made = Cluster(network)
    with working_in(made.laptop.home, USERS_FILES) as home:
        own = build_network(encoding_named("Balatro-v0"), NetworkSettings(custom="my_net:Mine"))
    settings = EnvSettings(goal="first_blind", allow_restart=False, max_free_moves=0)
    (home / POLICY).write_bytes(policy_bytes(own, settings, experiment="untrained", steps=0))
    lesson = record({"seed": seed_list("tuning", 1)[0]}, [{"type": "select_blind"}], goal="run", agent="me")
    write_run(lesson, home / "my lessons/a.jsonl")
    return made


@pytest.fixture(scope="module")
def evaluated(cluster):
    """Wins that the leaderboard has acknowledged before anything is killed, and a user's code sent along."""
    arguments = ["eval", "search", POLICY, "my_agent:Mine", "--goal", "ante:1", "--games", 6]
    remote = cluster.laptop.json(*arguments, "--address", "head")
    return arguments, remote, cluster.pulled(cluster.laptop, "--goal", "ante:1")


@pytest.fixture(scope="module")
def job(cluster, evaluated):
    """A training job whose terminal has been killed. The laptop follows its run, as the job has hinted."""
    terminal = cluster.laptop.start(
        *[sys.executable, "-m", "balatro_rl", "train", "my run.yaml", "--address", "head"],
        stdout=subprocess.PIPE,
        text=True,
    )
    with terminal.stdout:
        name = re.fullmatch(r"Submitted (\S+)\. .*\n", terminal.stdout.readline())[1]
        log = ""
        while "Watch it" not in log:
            line = terminal.stdout.readline()
            assert line, log
            log += line
        (command,) = psutil.Process(terminal.pid).children()
        command.kill()
    terminal.wait()
    cluster.follower = cluster.laptop.start(sys.executable, "-m", "balatro_rl", *hint(log, "runs", "pull"))
    return name


@pytest.fixture(scope="module")
def witness(cluster):
    """A client that steps a session throughout, starting on the node's worker."""
    addresses = sorted((worker["address"] for worker in cluster.status()["workers"]), reverse=True)
    cluster.equip(machine := cluster.network.add("client"))
    machine.environment["PYTHONPATH"] = str(ROOT)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = machine.start(sys.executable, "-m", "tests.cluster.stepper", *addresses, **pipes)
    assert process.stdout.readline() == "started\n"
    return process


def test_status_shows_both_machines_and_nothing_is_open_without_the_keys(cluster):
    status, laptop = cluster.status(), cluster.laptop
    hosts = [cluster.head.address, cluster.node.address]
    assert [(node["host"], node["cpus"]) for node in status["nodes"]] == [(host, 3) for host in hosts]
    assert [worker["address"].split(":")[1][2:] for worker in status["workers"] if worker["answers"]] == hosts
    for machine in cluster.head, cluster.node:
        machine.run("test", "-e", laptop.home, status=1)
    assert "NOAUTH" in laptop.run("redis-cli", "-h", "head", "-p", 8267, "ping")
    laptop.cli("keys", "other")
    refusal = laptop.cli("cluster", "status", "--address", "head", "--keys", "other", status=1)
    assert "has other keys" in refusal and "cannot use Redis" in refusal
    assert "has other keys" in laptop.cli("cluster", "up", "--join", "head", "--keys", "other", status=2)
    assert "already up" in cluster.head.cli("cluster", "up", status=2)


def test_eval_on_the_cluster_gives_what_it_gives_here(cluster, evaluated, cli, tmp_path):
    arguments, remote, replays = evaluated
    with working_in(cluster.laptop.home, {}):
        local = cli(*arguments, "--json", "--workers", 1, "--out", tmp_path).out
    untimed = (
        re.sub(r'(?<="cpu_seconds_per_game": )[\d.e-]+', "0", each) for each in (local, json.dumps(remote))
    )
    assert json.loads(next(untimed)) == json.loads(next(untimed)) and "my_agent:Mine" in local
    cli("replays", "pull", tmp_path / "pulled", "--out", tmp_path)
    assert replays and replays == contents(tmp_path / "pulled")


def test_a_job_outlives_its_terminal_and_trains_the_users_network_across_both_nodes(cluster, job, witness):
    cluster.wait_for(lambda: any(row.get("stage/number") == 3 for row in rows(cluster.run)), "the last stage")
    for machine in cluster.head, cluster.node:
        assert len(runners_on(machine)) == len(machine.processes("ray::_WrappedExecutable")) == 1
    taught = [row for row in rows(cluster.run) if "loss/imitation" in row]
    assert [row["stage/number"] for row in taught] == [1, 2, 2]
    assert all(row["imitation/labelled"] > 0.1 for row in taught)
    cluster.wait_for(lambda: cluster.job()["runs"][0]["stage"] == "improve", "the job's record")
    status = cluster.status()
    assert [worker["batch_games"] for worker in status["workers"]] == [64, 64]
    assert status["jobs"][-1].items() >= {"name": job, "status": "running", "waiting": False}.items()
    (run,) = status["jobs"][-1]["runs"]
    assert run["name"] == "my-run-1" and run["steps"] > 3072 and run["steps_per_s"] > 0
    assert "of 2 validation games" in run["best"]


def test_the_laptop_sees_the_curves_grow(cluster, job):
    later = rows(cluster.run)[-1]["steps"] + 1
    cluster.wait_for(lambda: any(row["steps"] >= later for row in rows(cluster.copy)), "the copy to grow")
    cluster.wait_for(lambda: curve(cluster.copy, "loss/total")[-1][0] >= later, "TensorBoard's curve")
    (shown,) = wait_until(lambda: run_summaries(cluster.copy.parent), "the copy's state")
    assert shown["status"] == "running" and shown["steps"] >= later


def test_with_redis_killed_wins_wait_on_disk_and_arrive_later(cluster, job, witness):
    def own():
        return {path.name for path in (cluster.run / "replays").glob("*.jsonl*")}

    (supervisor,), (redis,) = (cluster.head.processes(words) for words in ("supervisor", "redis-server"))
    supervisor.send_signal(signal.SIGSTOP)  # Or it would bring Redis back at once.
    redis.kill()
    cluster.trains_on()
    before = own()
    cluster.wait_for(lambda: own() - before, "a new best win")
    supervisor.send_signal(signal.SIGCONT)
    wait_until(lambda: cluster.head.cli("cluster", "status", status=None)[0] == 0, "Redis to be back")
    cluster.wait_for(
        lambda: set(cluster.pulled(cluster.laptop, "--goal", "first_blind")) - before, "the wins"
    )


def test_a_killed_engine_worker_costs_no_runner_and_is_started_again(cluster, job, witness):
    (worker,), runners = workers_on(cluster.node), runners_on(cluster.head) + runners_on(cluster.node)
    worker.kill()
    cluster.trains_on()
    cluster.wait_for(lambda: set(workers_on(cluster.node)) - {worker}, "a new worker")
    assert runners == runners_on(cluster.head) + runners_on(cluster.node)


def test_a_killed_rollout_worker_is_replaced(cluster, job, witness):
    (runner,) = runners_on(cluster.head)
    runner.kill()
    cluster.wait_for(lambda: set(runners_on(cluster.head)) - {runner}, "a new runner")
    cluster.trains_on()


def test_when_a_whole_node_dies_the_job_waits_for_cpus_and_goes_on_with_the_next_node(cluster, job, witness):
    assert cluster.node.attempts_to_leave() == 0
    cluster.node.pull_the_plug()
    (record_file,) = (cluster.head.home / ".balatro-rl/cluster/jobs").glob("*.json")
    cluster.wait_for(lambda: json.loads(record_file.read_text())["waiting"], "the job to miss its learner")
    status = cluster.laptop.cli("cluster", "status", "--address", "head")
    assert re.search(rf"{job} +waiting for CPUs +my-run-1 +improve +[\d,]+ ", status)
    cluster.join(spare := cluster.network.add("spare"))
    cluster.trains_on()
    assert runners_on(spare)
    assert [node["host"] for node in cluster.status()["nodes"]] == [cluster.head.address, spare.address]
    cluster.node = spare


def test_no_session_step_was_lost_or_doubled(witness):
    steps, _ = witness.communicate(timeout=PATIENCE)
    assert witness.returncode == 0 and int(steps) > 20


@pytest.fixture(scope="module")
def finder(cluster, job):
    """`seeds find`, sent while training holds every CPU."""
    command = ["seeds", "find", "--want", "Perkeo@1", "--count", 2, "--json", "--address", "head"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return cluster.laptop.start(sys.executable, "-m", "balatro_rl", *command, **pipes)


def test_a_job_of_tasks_says_that_it_waits_for_cpus(cluster, finder):
    assert select.select([finder.stderr], [], [], PATIENCE)[0]
    assert "Waiting for CPUs" in finder.stderr.readline()
    assert cluster.job()["waiting"]


def test_a_stopped_job_has_a_checkpoint_and_its_replays_verify_on_another_host(cluster, job, evaluated):
    laptop = cluster.laptop
    assert f"{job}: stopped" in laptop.cli("cluster", "stop", "my-run-1", "--address", "head")
    log = cluster.log = laptop.cli("cluster", "logs", "my-run-1", "--address", "head")
    assert "wins are waiting" in log and "Interrupted. The checkpoint holds" in log
    steps = [row["steps"] for row in rows(cluster.run)]
    assert steps == sorted(set(steps)) and state(cluster.run)["steps"] == steps[-1]
    assert (cluster.run / state(cluster.run)["checkpoint"]).is_dir()

    assert cluster.pulled(laptop, "--goal", "ante:1") == evaluated[2]
    replays = cluster.pulled(laptop, "--goal", "first_blind")
    assert len(replays) == 5 and replays == contents(cluster.run / "replays")
    laptop.cli("replays", "verify", "pulled")
    password = (cluster.node.home / "keys/redis.password").read_bytes().strip()
    assert not any(password in path.read_bytes() for path in cluster.run.rglob("*") if path.is_file())


def test_seeds_are_found_and_solved_on_the_cluster(cluster, finder):
    laptop, hits = cluster.laptop, json.loads(finder.communicate(timeout=PATIENCE)[0])["seeds"]
    seeds = [hit["seed"] for hit in hits]
    assert len(set(seeds)) == 2 and all(hit["moves"] for hit in hits)
    options = ["--goal", "ante:2", "--seconds", 3, "--save", "solved", "--address", "head"]
    solved = laptop.json("solve", *seeds, *options)
    assert [solved["results"][seed]["won"] for seed in seeds] == [True, True]
    assert "2 of 2 files verified" in laptop.cli("replays", "verify", "solved")


def test_the_laptops_copy_is_whole_and_is_evaluated_there_and_on_the_cluster(cluster, job):
    assert cluster.follower.wait(PATIENCE) == 0
    assert state(cluster.copy) == state(cluster.run) and rows(cluster.copy) == rows(cluster.run)
    assert curve(cluster.copy, "loss/total") == curve(cluster.run, "loss/total")
    (listed,) = cluster.laptop.json("runs", "list", "--address", "head")
    assert (listed["name"], listed["status"]) == ("my-run-1", "interrupted")
    here = cluster.laptop.json("eval", "my-run-1", "greedy", "--games", 4, "--workers", 1)
    assert (
        cluster.laptop.run(sys.executable, "-c", CHECK_RESUME) == f"{cluster.laptop.home}/my lessons None\n"
    )
    shutil.rmtree(cluster.copy)
    there = cluster.laptop.json(*hint(cluster.log, "eval"), "--games", 4)
    assert [there[key] for key in ("agent", "games", "wins")] == [here["agent"], 4, here["wins"]]


def test_a_resumed_job_is_checked_against_the_cluster_and_checkpoints_at_down(cluster, job):
    resume, done = hint(cluster.log, "train", "--resume"), state(cluster.run)["steps"]
    assert "but the cluster has 6" in cluster.laptop.cli(*resume, "rollout.runners=3", "--detach", status=2)
    assert "but the cluster has 6" in (refused := cluster.job())["failure"]
    assert refused["failure"] in cluster.laptop.cli(
        "cluster", "logs", refused["name"], "--address", "head", status=2
    )
    cluster.laptop.cli(*resume, "rollout.runners=0", "learner.count=1", "--detach")
    cluster.trains_on()
    assert "Stopping my-run-1-" in cluster.head.cli("cluster", "down")
    assert state(cluster.run)["status"] == "interrupted"
    assert state(cluster.run)["steps"] == rows(cluster.run)[-1]["steps"] > done


def test_another_ray_on_the_heads_machine_was_neither_dialled_nor_stopped(cluster):
    assert cluster.other_ray.new_connections() == 0
    cluster.other_ray.kill()


def test_down_leaves_no_process_and_nothing_tried_to_leave_the_network(cluster):
    assert cluster.node.processes() and "Stopped" in cluster.node.cli("cluster", "down")
    for machine in cluster.node, cluster.head:
        wait_until(lambda: not machine.processes(), "the last process")  # noqa: B023
        assert "No cluster is up" in machine.cli("cluster", "status", status=1)
    assert [machine.attempts_to_leave() for machine in (cluster.head, cluster.node, cluster.laptop)] == [
        0
    ] * 3
