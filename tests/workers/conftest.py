import pytest

from balatro_cluster.keys import Keys
from tests.workers.support import WorkerProcess, WorkerThread


@pytest.fixture
def serve():
    """Starts a worker in this process: `serve(redis=url)`."""
    started = []

    def start(bind="tcp://127.0.0.1:*", **settings):
        started.append(WorkerThread(bind, **settings))
        return started[-1]

    yield start
    for worker in started:
        worker.stop.set()
    for worker in started:
        worker.end()


@pytest.fixture
def spawn():
    """Starts `balatro-rl worker` with these arguments."""
    started = []

    def start(*arguments):
        started.append(WorkerProcess(*arguments))
        return started[-1]

    yield start
    for worker in started:
        worker.kill()


@pytest.fixture
def keys(tmp_path):
    made = Keys(tmp_path / "my keys")
    made.generate()
    return made
