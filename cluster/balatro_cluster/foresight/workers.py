"""Solves and finds seeds on this machine's cores, or on a cluster."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import count, islice

from balatro_cluster.nodes.finding import head_at
from balatro_cluster.nodes.tasks import on_cluster
from balatro_cluster.runtime.cores import Result, Task, on_cores
from balatro_policies.foresight.attempts import Solution, run_attempt
from balatro_policies.foresight.finder import Findings, Sweep, run_sweep
from balatro_policies.foresight.solver import Schedule

_TASKS_A_JOB = 512
_SWEEP_SECONDS = 1.0


class Workers:
    """`processes` of this machine, by default one for each core; or the cluster at `address`."""

    def __init__(self, processes: int | None, address: str | None) -> None:
        if processes is not None and address is not None:
            raise ValueError("--workers counts this machine's processes, so it does not go with --address")
        self._processes = processes
        self._head = None if address is None else head_at(address)

    def solve(self, schedule: Schedule) -> Generator[Solution | None, None, None]:
        """Yields after each attempt: the solution of the seed that it has finished, if it has."""
        with closing(self._spread(run_attempt, schedule, "solve")) as results:
            while schedule.unfinished:
                yield schedule.record(*next(results))

    def find(self, sweep: Sweep) -> Generator[Findings, None, None]:
        """Yields each piece of the sweep, with only its new hits, until its count or its time is reached."""
        seconds = min(sweep.seconds, _SWEEP_SECONDS)
        seeds: set[str] = set()
        spent = 0.0
        pieces = (replace(sweep, seconds=seconds, share=n, count=sweep.count - len(seeds)) for n in count())
        with closing(self._spread(run_sweep, pieces, "find")) as results:
            while len(seeds) < sweep.count and spent < sweep.seconds:
                _, found = next(results)
                hits = [hit for hit in found.hits if hit.seed not in seeds][: sweep.count - len(seeds)]
                seeds.update(hit.seed for hit in hits)
                spent += found.cpu_seconds
                yield replace(found, hits=hits)

    def _spread(
        self, work: Callable[[Task], Result], tasks: Iterator[Task], name: str
    ) -> Generator[tuple[Task, Result], None, None]:
        if self._head is None:
            yield from on_cores(work, tasks, self._processes)
            return
        while job := list(islice(tasks, _TASKS_A_JOB)):
            yield from on_cluster(work, job, self._head, name)
