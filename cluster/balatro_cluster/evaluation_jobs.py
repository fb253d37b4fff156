"""Splits an evaluation into jobs, and plays them on this machine."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import lru_cache

from balatro_cluster.machine import usable_cpus
from balatro_envs import EnvSettings
from balatro_policies import Agent, load
from balatro_policies.play import PlayedGame, play

_MOST_GAMES_A_JOB = 10
_FEWEST_JOBS = 100


@dataclass(frozen=True)
class Job:
    """A few games for one agent. It is plain data, so any process or machine can play it."""

    agent: str  # A name or a path, for `load`.
    settings: EnvSettings
    seeds: tuple[str, ...]
    with_replays: bool


# Calls `play_job` for each job, wherever it likes, and yields the results in any order.
Runner = Callable[[Sequence[Job]], Generator[tuple[Job, list[PlayedGame]], None, None]]


def play_job(job: Job, agent: Agent | None = None) -> list[PlayedGame]:
    agent = agent or _loaded(job.agent)
    return [play(agent, seed, job.settings, with_replay=job.with_replays) for seed in job.seeds]


_loaded = lru_cache(maxsize=4)(load)


def plan(agent: str, settings: EnvSettings, seeds: Sequence[str], with_replays: bool = False) -> list[Job]:
    size = max(1, min(_MOST_GAMES_A_JOB, len(seeds) // _FEWEST_JOBS))
    return [
        Job(agent, settings, tuple(seeds[i : i + size]), with_replays) for i in range(0, len(seeds), size)
    ]


@dataclass(frozen=True)
class LocalRunner:
    """Plays on this machine's cores, or in this process if `workers` is 1."""

    workers: int | None = None

    def __call__(self, jobs: Sequence[Job]) -> Generator[tuple[Job, list[PlayedGame]], None, None]:
        workers = min(self.workers or usable_cpus(), len(jobs))
        if workers <= 1:
            agents = {name: load(name) for name in {job.agent for job in jobs}}
            yield from ((job, play_job(job, agents[job.agent])) for job in jobs)
            return
        # Forking would copy torch's threads and the progress bar's lock.
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
        try:
            futures = {pool.submit(play_job, job): job for job in jobs}
            for future in as_completed(futures):
                yield futures.pop(future), future.result()
        except BrokenProcessPool:
            raise ChildProcessError("an evaluation process was killed; is there enough memory?") from None
        finally:
            pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, and silently.
    os.environ["OMP_NUM_THREADS"] = "1"  # Read when torch is imported: each worker has one core.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
