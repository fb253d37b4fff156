"""What tests in several folders share. The fixtures are in conftest.py."""

import itertools
import os
import random
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import redis

ROOT = Path(__file__).resolve().parents[1]


def unavailable(reason):
    """Skips the test and says why. In CI, where everything must run, it fails instead."""
    if os.environ.get("CI", "").lower() in ("true", "1"):
        pytest.fail(f"{reason}, and CI may skip nothing", pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def require_program(name):
    return shutil.which(name) or unavailable(f"the program `{name}` is not installed")


def shared_game_folder():
    folder = ROOT.parent / "shared" / "game"
    if not folder.parent.exists():  # It is no part of the repository, so even CI may lack it.
        pytest.skip("the reference recordings in ../shared are not here", allow_module_level=True)
    if not folder.is_dir():
        unavailable("../shared has no folder `game`")
    return folder


def _own_ports():
    """Each test process has its own, below those that the system hands out, so none is taken meanwhile."""
    first = 20_000 + 1_500 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 8)
    return itertools.cycle(random.SystemRandom().sample(range(first, first + 1_500), 1_500))


_PORTS = _own_ports()


def free_port():
    for port in itertools.islice(_PORTS, 1_500):
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port
    raise OSError("no port is free")


def wait_until(condition, what, seconds=120):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)
    return value


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class RedisServer:
    """A real Redis on loopback. With `durable`, it keeps its data across `kill` and `start`."""

    def __init__(self, folder, durable=False):
        self.folder = folder
        self.durable = durable
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = [require_program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port)]
        command += ["--save", "", "--appendonly", "yes" if self.durable else "no", "--appendfsync", "always"]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_until(self._answers, "redis-server to answer")
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, "redis-server ended at once"
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False
