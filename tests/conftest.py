import signal
from typing import NamedTuple

import pytest
import redis

from balatro_cluster.runtime.machine import collect_garbage_less_often
from balatro_rl.cli import main
from tests.support import ROOT, RedisServer, shared_game_folder

# A shell's background job ignores SIGINT, and so would the commands to which tests send Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
collect_garbage_less_often()

QUICK = "engine envs foresight golden lookahead policies released replays samples saves store"


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help=f"nothing with Ray, and unless you name others, only: {QUICK}"
    )


def pytest_ignore_collect(collection_path, config):
    if config.getoption("quick") and collection_path.parent == ROOT / "tests":
        return collection_path.name not in QUICK.split() or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """In a parallel run a file's tests stay together and in order, and at most two Rays run at once."""
    if config.getoption("quick"):
        items[:] = [item for item in items if not item.get_closest_marker("ray")]

    def lane_of(item):
        if marker := item.get_closest_marker("ray"):
            return f"ray-{marker.kwargs.get('lane', 'main')}"
        if item.path.parent.name == "web":  # They share one server and one browser.
            return "web"
        return item.path.stem + "-" + item.path.parent.name

    for item in items:
        item.add_marker(pytest.mark.xdist_group(lane_of(item)))
    # The long lanes start first, so that short files fill the end.
    items.sort(key=lambda item: (not item.get_closest_marker("ray"), lane_of(item) != "web"))


@pytest.fixture(autouse=True)
def _keep_out_of_the_users_redis(monkeypatch):
    monkeypatch.delenv("BALATRO_RL_REDIS", raising=False)
    monkeypatch.delenv("BALATRO_RL_KEYS", raising=False)


@pytest.fixture(scope="session")
def shared_game():
    """The folder of reference recordings and vectors."""
    return shared_game_folder()


@pytest.fixture(scope="session")
def _common_redis(tmp_path_factory):
    server = RedisServer(tmp_path_factory.mktemp("redis")).start()
    yield server
    server.kill()


@pytest.fixture
def redis_url(_common_redis):
    """The URL of an empty, real Redis."""
    with redis.Redis.from_url(_common_redis.url) as client:
        client.flushall()
    return _common_redis.url


@pytest.fixture
def redis_server(tmp_path_factory):
    """A durable Redis of the test's own, which it may `kill()` and `start()` again."""
    server = RedisServer(tmp_path_factory.mktemp("redis"), durable=True).start()
    yield server
    server.kill()


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs `balatro-rl` in this process: `cli("replays", "list")` gives its status, out and err."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return Outcome(ending.value.code, *capsys.readouterr())

    return run
