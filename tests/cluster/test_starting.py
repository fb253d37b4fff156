"""A machine whose services are slow to start, or fail to. Small processes stand in for Ray."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from balatro_cluster.keys import Keys
from balatro_cluster.nodes import supervisor
from balatro_cluster.nodes.address import Address
from balatro_cluster.nodes.head import Head
from balatro_cluster.nodes.services import NodePlan, Service, stages_of
from balatro_cluster.nodes.supervisor import NodeState, Running, supervise
from tests.support import free_port, is_alive, wait_until

# Each start leaves a child behind, and notes its id. The first few then fail.
STUMBLING = """
import pathlib, subprocess, sys, time
children, failures = pathlib.Path(sys.argv[1]), int(sys.argv[2])
with children.open("a") as file:
    print(subprocess.Popen(["sleep", "5"]).pid, file=file)
if len(children.read_text().split()) <= failures:
    sys.exit("error: the node timed out")
children.with_name("ready").touch()
time.sleep(60)
"""


@pytest.fixture
def plan(tmp_path, redis_url):
    Keys(tmp_path / "keys").generate()
    return NodePlan(
        host="127.0.0.1",
        head=Address("127.0.0.1", free_port()),
        is_head=False,
        keys=tmp_path / "keys",
        redis=redis_url,
        ray_cpus=1,
        workers=0,
        metrics_port=None,
    )


def stumbling_ray(plan, folder, failures):
    _, (ray,) = stages_of(plan, folder, str(folder))
    command = [sys.executable, "-c", STUMBLING, str(folder / "children"), str(failures)]
    service = ray._replace(command=command, serves=lambda pid: (folder / "ready").exists())
    return Running(service, folder, None, lambda pid: None)


def test_ray_gets_three_tries_and_what_a_failed_one_left_is_ended(plan, tmp_path):
    ray = stumbling_ray(plan, tmp_path, failures=2)
    ray.wait_until_ready(threading.Event())
    children = list(map(int, (tmp_path / "children").read_text().split()))
    living = [each for each in psutil.process_iter() if each.pid in children and is_alive(each)]
    ray.ask_to_end()
    ray.wait()
    for each in living:
        each.kill()
    assert (ray.state.ready, ray.state.restarts) == (True, 2)
    assert [each.pid for each in living] == children[2:]


def test_the_third_failure_is_reported_in_its_own_words(plan, tmp_path):
    with pytest.raises(ChildProcessError, match="ray did not start: the node timed out"):
        stumbling_ray(plan, tmp_path, failures=3).wait_until_ready(threading.Event())
    assert len((tmp_path / "children").read_text().split()) == 3


def test_status_fails_until_every_service_here_has_started(plan, tmp_path, cli, monkeypatch):
    """Ray's job server answers before its node is up, and Compose takes `status` for a health check."""
    ready, up, stop = threading.Event(), threading.Event(), threading.Event()
    slow = Service("ray", ["sleep", "60"], lambda pid: ready.is_set())
    monkeypatch.setattr(supervisor, "stages_of", lambda *_: [[slow]])
    monkeypatch.setattr(Head, "nodes", lambda head: [])
    monkeypatch.setattr(Head, "jobs", lambda head: [])
    monkeypatch.setattr(Head, "ask", lambda head, op: {"jobs": {}})
    with ThreadPoolExecutor() as threads:
        threads.submit(supervise, plan, tmp_path, stop, up.set)
        try:
            wait_until(lambda: NodeState.read(tmp_path), "the supervisor")
            status, _, err = cli("cluster", "status", "--dir", tmp_path)
            assert (status, err) == (1, "error: this machine's services are still starting\n")
            ready.set()
            assert up.wait(60)
            assert cli("cluster", "status", "--dir", tmp_path).status == 0
        finally:
            stop.set()


class HangingUp(BaseHTTPRequestHandler):
    """A job server that lists its jobs, and dies at any other request."""

    def do_GET(self):
        if self.path == "/api/jobs/":
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n[]")
        elif self.path == "/api/version":
            self.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n{"ray_version": "2.61.0"}')


def test_a_head_that_dies_while_a_job_is_sent_is_named(plan, tmp_path):
    (files := tmp_path / "parcel").mkdir()
    with HTTPServer(plan.head, HangingUp) as server, ThreadPoolExecutor() as threads:
        threads.submit(server.serve_forever)
        try:
            with pytest.raises(ConnectionError, match=f"the cluster at {plan.head} has stopped answering"):
                Head(plan.head, Keys(plan.keys)).submit("job", "true", {}, files)
        finally:
            server.shutdown()
