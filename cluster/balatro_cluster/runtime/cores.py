"""Spreads tasks over this machine's cores."""

import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from itertools import islice
from multiprocessing.connection import Connection
from pathlib import Path
from queue import Empty, SimpleQueue
from types import ModuleType
from typing import TypeVar

from balatro_cluster.runtime.machine import collect_garbage_less_often, require_unix, usable_cpus

Task = TypeVar("Task")
Result = TypeVar("Result")

_TASKS_A_WORKER = 2
_ONE_STARTS = threading.Lock()


def on_cores(
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: int | None = None
) -> Generator[tuple[Task, Result], None, None]:
    """Yields each task with its result, in any order. With one worker, they run in this process.

    `tasks` is read as it is needed, so it may be endless. Closing the generator ends the workers at once.
    """
    if (workers := workers or usable_cpus()) == 1:
        yield from ((task, work(task)) for task in tasks)
        return
    with closing(in_processes(work, iter(tasks), workers)) as results:
        yield from filter(None, results)


def in_processes(
    work: Callable[[Task], Result], tasks: Iterator[Task], workers: int, patience: float | None = None
) -> Generator[tuple[Task, Result] | None, None, None]:
    """As `on_cores`, but never in this process. It yields None after `patience` seconds without a result."""
    require_unix("working in several processes")
    context = multiprocessing.get_context("spawn")  # A fork would copy torch's threads and locks.
    their_end, lifeline = context.Pipe(duplex=False)
    running: dict[Future[Path], Task] = {}
    # Unlike `concurrent.futures.wait`, this queue holds no lock that Ctrl-C could leave taken.
    done: SimpleQueue[Future[Path]] = SimpleQueue()
    try:
        with (
            tempfile.TemporaryDirectory(prefix="balatro-rl-results-") as folder,
            their_end,
            ProcessPoolExecutor(workers, context, _start_worker, (their_end,)) as pool,
            lifeline,  # Closed first, so that the pool does not wait for the tasks under way.
        ):
            while True:
                for task in islice(tasks, _TASKS_A_WORKER * workers - len(running)):
                    with _ONE_STARTS, _starting_workers():
                        future = pool.submit(_run, work, task, folder)
                    running[future] = task
                    future.add_done_callback(done.put)
                if not running:
                    pool.shutdown()
                    return
                try:
                    future = done.get(timeout=patience)
                except Empty:
                    yield None
                    continue
                result = pickle.loads(future.result().read_bytes())
                future.result().unlink()
                yield running.pop(future), result
    except BrokenProcessPool:
        raise ChildProcessError("a worker process crashed or was killed; is there enough memory?") from None


@contextmanager
def _starting_workers() -> Iterator[None]:
    """A worker started here never hears Ctrl-C, even while it imports, nor runs the user's script again."""
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        sys.modules["__main__"] = script
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _start_worker(lifeline: Connection) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # Read when torch is imported: each worker has one core.
    collect_garbage_less_often()
    threading.Thread(target=_exit_when_cut, args=(lifeline,), daemon=True).start()


def _exit_when_cut(lifeline: Connection) -> None:
    """The parent has closed its end, or has been killed."""
    lifeline.poll(None)
    os._exit(1)


def _run(work: Callable[[Task], Result], task: Task, folder: str) -> Path:
    """The result goes by file: the pool waits for ever if a worker dies halfway through a long message."""
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        pickle.dump(work(task), file)
    return Path(file.name)
