"""Spreads tasks over a cluster, as one Ray job.

The job collects the results of its Ray tasks as lines of JSON in a file, which the head's file server serves.
"""

import logging
import pkgutil
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from balatro_cluster.nodes.head import ENDED, Head, job_name, last_words
from balatro_cluster.nodes.job_records import JobRecord, JobsFolder
from balatro_cluster.runtime.cores import Result, Task
from balatro_cluster.runtime.local_ray import join_the_jobs_ray
from balatro_cluster.runtime.machine import collect_garbage_less_often
from balatro_engine import ENGINE_VERSION

_ORDER_FILE = "tasks.json"
_POLL_SECONDS = 0.3
_PATIENCE_SECONDS = 3  # A job that has just ended holds its CPUs for a moment.
_WAITING = "waiting"
_EXACT_JSON = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")
_log = logging.getLogger(__name__)


class _Order(BaseModel):
    engine: str
    work: str
    tasks: list[str]
    job: str
    jobs: JobsFolder


def on_cluster(
    work: Callable[[Task], Result], tasks: Sequence[Task], head: Head, name: str, files: Path | None = None
) -> Generator[tuple[Task, Result], None, None]:
    """Yields each task with its result, in any order. Closing the generator stops the job.

    Both travel as JSON, by the type annotations of `work`. `files` becomes the tasks' working folder.
    """
    task_model, result_model = _models(work)
    job = job_name(name)
    order = _Order(
        engine=ENGINE_VERSION,
        work=f"{work.__module__}:{work.__qualname__}",
        tasks=[task_model(value=task).model_dump_json() for task in tasks],
        job=job,
        jobs=JobsFolder(path=head.ask("places")["jobs"]),
    )
    with tempfile.TemporaryDirectory() as empty:
        files = files or Path(empty)
        (files / _ORDER_FILE).write_text(order.model_dump_json(), encoding="utf-8")
        head.submit(job, f"python -m {__name__}", {"OMP_NUM_THREADS": "1"}, files)
    waiting = dict(enumerate(tasks))
    try:
        for line in _results(head, job):
            if line == _WAITING.encode():
                _log.warning("Waiting for CPUs to come free; `cluster status` lists the jobs that hold them")
                continue
            number, _, result = line.partition(b" ")
            yield waiting.pop(int(number)), result_model.model_validate_json(result).value
    finally:
        with suppress(OSError):
            if waiting:
                head.stop(job, wait=False)
            head.ask("forget", job=job)
    if waiting:
        raise ChildProcessError(f"the job {job} ended before its last task: {last_words(head.job(job))}")


def _results(head: Head, job: str) -> Iterator[bytes]:
    offset, rest, ended = 0, b"", False
    while (data := head.ask("results", job=job, offset=offset)["data"]) or not ended:
        *lines, rest = (rest + data).split(b"\n")
        yield from lines
        offset += len(data)
        if not data and not (ended := head.job(job)["status"] in ENDED):
            time.sleep(_POLL_SECONDS)


@cache
def _models(work: Callable[[Any], Any]) -> list[Any]:
    """For its one argument, and for what it returns."""
    kinds = get_type_hints(work).values()
    return [create_model("Value", __config__=_EXACT_JSON, value=(kind, ...)) for kind in kinds]


def _run(name: str, number: int, task: str) -> str:
    collect_garbage_less_often()
    work = pkgutil.resolve_name(name)
    task_model, result_model = _models(work)
    result = work(task_model.model_validate_json(task).value)
    return f"{number} {result_model(value=result).model_dump_json()}"


def _main() -> None:
    import ray

    order = _Order.model_validate_json(Path(_ORDER_FILE).read_bytes())
    if order.engine != ENGINE_VERSION:
        sys.exit(f"the cluster has engine version {ENGINE_VERSION}, not {order.engine}")
    join_the_jobs_ray()
    run = ray.remote(_run)  # Ray runs a task again if its machine dies.
    full = ray.available_resources().get("CPU", 0) < 1
    waiting = [run.remote(order.work, number, task) for number, task in enumerate(order.tasks)]
    with order.jobs.results(order.job).open("w", encoding="utf-8") as results:
        if full and not ray.wait(waiting, timeout=_PATIENCE_SECONDS)[0]:
            order.jobs.write(order.job, JobRecord(waiting=True))
            print(_WAITING, file=results, flush=True)
            ray.wait(waiting)
            order.jobs.write(order.job, JobRecord())
        while waiting:
            (done,), waiting = ray.wait(waiting)
            print(ray.get(done), file=results, flush=True)


if __name__ == "__main__":
    # Under its own name, Ray's workers import the functions instead of getting copies.
    from balatro_cluster.nodes import tasks

    tasks._main()
