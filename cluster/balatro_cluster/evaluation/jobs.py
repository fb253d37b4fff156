"""Splits an evaluation into jobs, and plays them on this machine."""

import multiprocessing
import os
import secrets
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, cast

from balatro_cluster.runtime.machine import usable_cpus
from balatro_envs import EnvSettings
from balatro_envs.files import write_atomically
from balatro_policies import Agent, load
from balatro_policies.loading import AGENTS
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
    effort: int | None


# Calls `play_job` for each job, wherever it likes, and yields the results in any order.
Runner = Callable[[Sequence[Job]], Generator[tuple[Job, list[PlayedGame]], None, None]]


def play_job(job: Job, agent: Agent | None = None) -> list[PlayedGame]:
    agent = agent or _loaded(job.agent, job.effort)
    return [play(agent, seed, job.settings, with_replay=job.with_replays) for seed in job.seeds]


_loaded = lru_cache(maxsize=4)(load)


def plan(
    agent: str,
    settings: EnvSettings,
    seeds: Sequence[str],
    with_replays: bool = False,
    effort: int | None = None,
) -> list[Job]:
    size = max(1, min(_MOST_GAMES_A_JOB, len(seeds) // _FEWEST_JOBS))
    return [
        Job(agent, settings, tuple(seeds[i : i + size]), with_replays, effort)
        for i in range(0, len(seeds), size)
    ]


def copy_of_agent(agent: str, folder: Path) -> str:
    """Copies a saved policy into `folder` and returns the copy's path. A built-in agent stays a name."""
    if agent in AGENTS:
        return agent
    from balatro_policies.saved import BEST_POLICY

    path = Path(agent).expanduser()
    file = path / BEST_POLICY if path.is_dir() else path
    # A policy goes by the name of its file or of its folder, so the copy keeps both.
    copy = folder / secrets.token_hex(4) / file.resolve().parent.name / file.name
    write_atomically(copy, file.read_bytes())
    return str(copy)


@dataclass(frozen=True)
class LocalRunner:
    """Plays on this machine's cores, or in this process if `workers` is 1."""

    workers: int | None = None

    def __call__(self, jobs: Sequence[Job]) -> Generator[tuple[Job, list[PlayedGame]], None, None]:
        workers = min(self.workers or usable_cpus(), len(jobs))
        if workers <= 1:
            agents = {key: load(*key) for key in {(job.agent, job.effort) for job in jobs}}
            yield from ((job, play_job(job, agents[job.agent, job.effort])) for job in jobs)
            return
        yield from _play_in_processes(jobs, workers)


def _play_in_processes(
    jobs: Sequence[Job], workers: int
) -> Generator[tuple[Job, list[PlayedGame]], None, None]:
    """Plain pipes, since the standard pools can deadlock if Ctrl-C lands while a lock is held."""
    context = multiprocessing.get_context("spawn")  # A fork would copy torch's threads and locks.
    processes = []
    waiting = iter(jobs)
    playing: dict[Any, Job] = {}

    def hand_out(pipe: Any) -> None:
        if (job := next(waiting, None)) is not None:
            pipe.send(job)
            playing[pipe] = job

    try:
        for _ in range(workers):
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs,), daemon=True)
            with _ignoring_ctrl_c():
                process.start()
                processes.append(process)
            theirs.close()
            hand_out(ours)
        while playing:
            for pipe in cast(list[Any], wait(playing)):
                job, games = playing.pop(pipe), pipe.recv()
                hand_out(pipe)
                yield job, games
    except (EOFError, ConnectionError):
        raise ChildProcessError(
            "an evaluation process crashed or was killed; is there enough memory?"
        ) from None
    finally:
        for process in processes:
            process.kill()
            process.join()


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """A process started here ignores it from birth, even while it imports. Its parent ends it instead."""
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _serve(pipe: Connection) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # Read when torch is imported: each worker has one core.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(play_job(pipe.recv()))


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
