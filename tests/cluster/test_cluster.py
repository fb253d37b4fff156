"""One cluster's life, on machines made of namespaces. Ray is slow to start, so the tests are its chapters."""

import json
import re
import signal
import subprocess
import sys

import psutil
import pytest

from balatro_envs import EnvSettings, encoding_named
from balatro_policies.network import Network
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.saved import policy_bytes
from tests.support import ROOT, wait_until
from tests.test_docs import example_files
from tests.training.test_runs import contents, rows, state

pytestmark = pytest.mark.ray(lane="cluster")
PATIENCE = 600
EXPERIMENT = """
backend: workers
env_id: Balatro-v0
workers: {snapshot_seconds: 1}
env: {goal: first_blind, allow_restart: false, max_free_moves: 0}
rollout: {runners: 2, envs: 64, steps: 8}
ppo: {minibatch: 256, gamma: 0.99}
checkpoint: {seconds: 1e6}
"""


class Cluster:
    """The learner and one runner are on `head`, the other runner is on `node`, and `laptop` is the user's."""

    def __init__(self, network):
        self.network = network
        self.head, self.node, self.laptop = (network.add(name) for name in ("head", "node", "laptop"))
        self.run = self.head.home / "runs" / "my-run-1"
        started = self.head.cli("cluster", "up", "--host", "head", "--cpus", 2, "--workers", 1)
        self.settings = dict(re.findall(r"(BALATRO_RL_\w+)=(\S+)", started))
        self.laptop.environment |= self.settings
        self.join(self.node)

    def join(self, machine):
        # The head's folders are not there.
        machine.run("cp", "-r", self.settings["BALATRO_RL_KEYS"], "keys")
        machine.run("mount", "-t", "tmpfs", "none", self.head.home)
        machine.cli("cluster", "up", "--join", "head", "--keys", "keys", "--cpus", 1, "--workers", 1)

    def status(self):
        return self.laptop.json("cluster", "status", "--address", "head")

    def wait_for(self, condition, what):
        def reached():
            assert not (self.run / "error.txt").exists(), (self.run / "error.txt").read_text()
            return condition()

        return wait_until(reached, what, PATIENCE)

    def trains_on(self):
        """Three iterations, so that one both began and ended after now."""
        done = len(rows(self.run))
        self.wait_for(lambda: len(rows(self.run)) >= done + 3, "training to go on")

    def pulled(self, machine, *arguments):
        machine.run("sh", "-c", "rm -rf pulled && mkdir pulled")
        machine.cli("replays", "pull", "pulled", "--redis", self.settings["BALATRO_RL_REDIS"], *arguments)
        return contents(machine.home / "pulled")


def runners_on(machine):
    return machine.processes("ray::BatchedRunner")


def workers_on(machine):
    return machine.processes("balatro_rl worker")


@pytest.fixture(scope="module")
def cluster(network):
    return Cluster(network)


@pytest.fixture(scope="module")
def evaluated(cluster):
    """Wins that the leaderboard has acknowledged before anything is killed, and a policy sent along."""
    policy = cluster.laptop.home / "my policy.safetensors"
    network = Network(encoding_named("Balatro-v0"), NetworkSettings())
    policy.write_bytes(policy_bytes(network, EnvSettings(max_free_moves=0), experiment="untrained", steps=0))
    arguments = ["eval", "search", policy, "--goal", "ante:1", "--games", 6]
    remote = cluster.laptop.json(*arguments, "--address", "head")
    return arguments, remote, cluster.pulled(cluster.laptop, "--goal", "ante:1")


@pytest.fixture(scope="module")
def job(cluster, evaluated):
    """A training job whose terminal has been killed."""
    (cluster.laptop.home / "my run.yaml").write_text(EXPERIMENT)
    terminal = cluster.laptop.start(
        *[sys.executable, "-m", "balatro_rl", "train", "my run.yaml", "--address", "head"],
        stdout=subprocess.PIPE,
        text=True,
    )
    with terminal.stdout:
        name = re.fullmatch(r"Submitted (\S+)\. .*\n", terminal.stdout.readline())[1]
        assert any(line == f"Training in {cluster.run}\n" for line in terminal.stdout)
        (command,) = psutil.Process(terminal.pid).children()
        command.kill()
    terminal.wait()
    return name


@pytest.fixture(scope="module")
def witness(cluster):
    """A client that steps a session throughout, starting on the node's worker."""
    addresses = sorted((worker["address"] for worker in cluster.status()["workers"]), reverse=True)
    machine = cluster.network.add("client")
    machine.environment |= cluster.settings | {"PYTHONPATH": str(ROOT)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = machine.start(sys.executable, "-m", "tests.cluster.stepper", *addresses, **pipes)
    assert process.stdout.readline() == "started\n"
    return process


def test_status_shows_both_machines_and_nothing_is_open_without_the_keys(cluster):
    status, laptop = cluster.status(), cluster.laptop
    hosts = [cluster.head.address, cluster.node.address]
    assert [(node["host"], node["cpus"]) for node in status["nodes"]] == list(zip(hosts, (2, 1), strict=True))
    assert [worker["address"].split(":")[1][2:] for worker in status["workers"] if worker["answers"]] == hosts
    assert "NOAUTH" in laptop.run("redis-cli", "-h", "head", "-p", 8267, "ping")
    laptop.cli("keys", "other")
    refusal = laptop.cli("cluster", "status", "--address", "head", "--keys", "other", status=1)
    assert "has other keys" in refusal and "cannot use Redis" in refusal
    assert "has other keys" in laptop.cli("cluster", "up", "--join", "head", "--keys", "other", status=2)
    assert "already up" in cluster.head.cli("cluster", "up", status=2)


def test_eval_on_the_cluster_gives_what_it_gives_here(evaluated, cli, tmp_path):
    arguments, remote, replays = evaluated
    local = json.loads(cli(*arguments, "--json", "--workers", 1, "--out", tmp_path).out)
    for report in local, local["rival"], remote, remote["rival"]:
        del report["cpu_seconds_per_game"]
    assert local == remote
    cli("replays", "pull", tmp_path / "pulled", "--out", tmp_path)
    assert replays and replays == contents(tmp_path / "pulled")


def test_an_agent_in_the_working_folder_travels_with_its_evaluation(cluster):
    (cluster.laptop.home / "my_agent.py").write_text(example_files(ROOT / "docs/eval.md")["my_agent.py"])
    arguments = ["my_agent:Mine", "--goal", "ante:8", "--deck", "red,blue", "--games", 2, "--address", "head"]
    cells = cluster.laptop.json("eval", *arguments)["cells"]
    assert [(cell["games"], cell["failures"]) for cell in cells] == [(2, {}), (2, {})]


def test_seeds_are_found_and_solved_on_the_cluster(cluster):
    laptop, remotely = cluster.laptop, ["--address", "head"]
    hits = laptop.json("seeds", "find", "--want", "Perkeo@1", "--count", 2, *remotely)["seeds"]
    seeds = [hit["seed"] for hit in hits]
    assert len(set(seeds)) == 2 and all(hit["moves"] for hit in hits)
    solved = laptop.json("solve", *seeds, "--goal", "ante:2", "--seconds", 3, "--save", "solved", *remotely)
    assert [solved["results"][seed]["won"] for seed in seeds] == [True, True]
    assert "2 of 2 files verified" in laptop.cli("replays", "verify", "solved")


def test_a_job_outlives_its_terminal_and_trains_across_both_nodes(cluster, job, witness):
    cluster.trains_on()
    assert len(runners_on(cluster.head)) == len(runners_on(cluster.node)) == 1
    status = cluster.status()
    assert {"name": job, "status": "running"} in status["jobs"]
    assert [worker["batch_games"] for worker in status["workers"]] == [64, 64]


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


def test_training_goes_on_when_a_whole_node_dies_and_uses_the_next_one(cluster, job, witness):
    assert cluster.node.attempts_to_leave() == 0
    cluster.node.pull_the_plug()
    cluster.join(spare := cluster.network.add("spare"))
    cluster.trains_on()
    cluster.wait_for(
        lambda: spare.processes("ray::BatchedRunner.apply"), "a runner to sample on the new node"
    )
    assert [node["host"] for node in cluster.status()["nodes"]] == [cluster.head.address, spare.address]
    cluster.node = spare


def test_no_session_step_was_lost_or_doubled(witness):
    steps, _ = witness.communicate(timeout=PATIENCE)
    assert witness.returncode == 0 and int(steps) > 20


def test_a_stopped_job_has_a_checkpoint_and_its_replays_verify_on_another_host(cluster, job, evaluated):
    laptop = cluster.laptop
    assert f"{job}: stopped" in laptop.cli("cluster", "stop", job, "--address", "head")
    log = laptop.cli("cluster", "logs", job, "--address", "head")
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


def test_a_resumed_job_is_checked_against_the_cluster_and_checkpoints_at_down(cluster, job):
    resume, done = ["train", "--resume", cluster.run.name, "--address", "head"], state(cluster.run)["steps"]
    assert "but the cluster has 3" in cluster.laptop.cli(*resume, "rollout.runners=3", status=2)
    cluster.laptop.cli(*resume, "rollout.runners=0", "--detach")
    cluster.trains_on()
    assert "Stopping my-run-1-" in cluster.head.cli("cluster", "down")
    assert state(cluster.run)["status"] == "interrupted"
    assert state(cluster.run)["steps"] == rows(cluster.run)[-1]["steps"] > done


def test_down_leaves_no_process_and_nothing_tried_to_leave_the_network(cluster):
    assert cluster.node.processes() and "Stopped" in cluster.node.cli("cluster", "down")
    for machine in cluster.node, cluster.head:
        wait_until(lambda: not machine.processes(), "the last process")  # noqa: B023
        assert "No cluster is up" in machine.cli("cluster", "status", status=1)
    assert [machine.attempts_to_leave() for machine in (cluster.head, cluster.node, cluster.laptop)] == [
        0
    ] * 3
