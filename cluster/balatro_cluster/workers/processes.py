"""Engine workers as children of this process, for a run on one machine and for benchmarks."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen
from typing import NamedTuple

from balatro_cluster.keys import Keys
from balatro_cluster.store.redis import REDIS_VARIABLE
from balatro_cluster.workers.server import Worker, WorkerSettings


class Child(NamedTuple):
    address: str
    pid: int


@contextmanager
def child_workers(
    count: int, redis_url: str | None = None, keys: Keys | None = None
) -> Iterator[list[Child]]:
    """They listen on loopback, and end with the block or with this process, however it ends."""
    command = [sys.executable, "-P", "-m", __name__, *([str(keys.folder)] if keys else [])]
    environment = os.environ | {REDIS_VARIABLE: redis_url or "", "OMP_NUM_THREADS": "1"}
    with ExitStack() as stack:
        # Out of our process group, they outlive a Ctrl-C for long enough to checkpoint.
        start = partial(Popen, command, stdin=PIPE, stdout=PIPE, env=environment, start_new_session=True)
        processes = [stack.enter_context(start(text=True)) for _ in range(count)]
        children = [Child(next(each.stdout or iter(()), "").strip(), each.pid) for each in processes]
        if not all(child.address for child in children):
            raise ChildProcessError("an engine worker ended as it started")
        yield children


def _serve_while_stdin_is_open(keys: Keys | None) -> None:
    stop = threading.Event()

    def watch() -> None:
        sys.stdin.read()
        stop.set()

    threading.Thread(target=watch, daemon=True).start()
    settings = WorkerSettings("tcp://127.0.0.1:*", os.environ[REDIS_VARIABLE], keys, announce=False)
    Worker(settings).serve(stop, lambda addresses: print(addresses["address"], flush=True))


if __name__ == "__main__":
    _serve_while_stdin_is_open(Keys(Path(sys.argv[1])) if sys.argv[1:] else None)
