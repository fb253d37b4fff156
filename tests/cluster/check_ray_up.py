"""`ray up` for real, over SSH to machines made of namespaces. It takes minutes, so CI does not collect it:

    ./run test tests/cluster/check_ray_up.py

It needs root, sshd and rsync. The machines reach no registry, so they link to this venv and install nothing.
"""

import json
import os
import pwd
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from balatro_cluster.runtime.local_ray import QUIET_RAY
from tests.cluster.other_ray import OtherRay
from tests.support import ROOT, require_program, wait_until

USER = pwd.getpwuid(os.getuid())
PATIENCE = 600


def give_own_account(machine):
    """SSH finds a user's home in /etc/passwd."""
    passwd = machine.home.parent / "passwd"
    passwd.write_text(Path("/etc/passwd").read_text().replace(f":{USER.pw_dir}:", f":{machine.home}:"))
    machine.run("mount", "--bind", passwd, "/etc/passwd")


def serve_ssh(machine, public_key):
    folder = machine.home.parent
    shutil.copy(public_key, folder / "admitted")
    machine.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "host_key")
    machine.run("sh", "-c", "mount -t tmpfs none /run && mkdir /run/sshd")
    options = {
        "ListenAddress": machine.address,
        "HostKey": folder / "host_key",
        "AuthorizedKeysFile": folder / "admitted",
        "PasswordAuthentication": "no",
        "StrictModes": "no",
    }
    (folder / "sshd_config").write_text("".join(f"{name} {value}\n" for name, value in options.items()))
    machine.run(require_program("sshd"), "-f", folder / "sshd_config")


def filled_in(head, workers):
    text = (ROOT / "cluster/deploy/ray-up.yaml").read_text()
    places = {"HEAD_IP": head.address, "WORKER_IP_1": workers[0].address, "WORKER_IP_2": workers[1].address}
    for name, value in (places | {"USER": USER.pw_name, "KEY_FILE": "~/key"}).items():
        text = re.sub(rf"\b{name}\b", value, text)
    config = yaml.safe_load(text)
    rest = [command for command in config["setup_commands"] if not re.search("-m venv|pip install", command)]
    return config | {"setup_commands": [f"ln -sfn {sys.prefix} ~/balatro-rl/venv", *rest]}


def test_ray_up_twice_and_the_teardown(network):
    require_program("rsync")
    laptop, *hosts = (network.add(name) for name in ("laptop", "head", "worker-1", "worker-2"))
    head, *workers = hosts
    laptop.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key")
    for machine in laptop, *hosts:
        give_own_account(machine)
    other_ray = OtherRay(head)
    for machine in hosts:
        serve_ssh(machine, laptop.home / "key.pub")
    head.start("redis-server", "--bind", "127.0.0.1", stdout=subprocess.DEVNULL)  # As Debian's starts itself.
    laptop.cli("keys", "keys")
    (laptop.home / "dist").mkdir()
    shutil.copy(ROOT / "constraints.txt", laptop.home)
    (laptop.home / "ray-up.yaml").write_text(yaml.safe_dump(filled_in(head, workers)))
    laptop.environment |= QUIET_RAY
    reach = ["--address", head.address, "--keys", "keys"]

    def supervisors():
        return [machine.processes("balatro_cluster.nodes.supervisor") for machine in hosts]

    def all_joined(earlier):
        time.sleep(5)
        if any(not now or now == before for now, before in zip(supervisors(), earlier, strict=True)):
            return False
        failed, output = laptop.cli("cluster", "status", *reach, "--json", status=None)
        status = {"nodes": [], "workers": []} if failed else json.loads(output)
        answering = {each["address"].split(":")[1][2:] for each in status["workers"] if each["answers"]}
        return [node["host"] for node in status["nodes"]] == sorted(answering) == [m.address for m in hosts]

    for _ in range(2):
        earlier = supervisors()
        laptop.run(
            Path(sys.executable).with_name("ray"), "up", "ray-up.yaml", "--yes", "--disable-usage-stats"
        )
        wait_until(lambda: all_joined(earlier), "every machine to join afresh", PATIENCE)  # noqa: B023
        joined = supervisors()
        assert laptop.json("eval", "greedy", "--goal", "first_blind", "--games", 4, *reach)["games"] == 4
    time.sleep(60)  # The autoscaler starts a worker again that it has not heard of for 30 seconds.
    assert supervisors() == joined

    ssh = ["ssh", "-i", "key", "-o", "StrictHostKeyChecking=no", "-l", USER.pw_name]
    for machine in hosts:
        assert "Stopped." in laptop.run(*ssh, machine.address, "balatro-rl/venv/bin/balatro-rl cluster down")
    assert other_ray.new_connections() == 0
    other_ray.kill()

    def left():
        with suppress(psutil.NoSuchProcess):  # One is still ending.
            return {process.name() for machine in hosts for process in machine.processes()} - {"sshd", "ssh"}

    wait_until(lambda: left() == {"redis-server"} and len(head.processes("redis-server")) == 1, "the end")
    assert [machine.attempts_to_leave() for machine in (laptop, *hosts)] == [0] * 4
