"""Plays an evaluation's games on a cluster, as a Ray job that reports them in its log."""

import os
import sys
import tempfile
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from balatro_cluster.evaluation.jobs import Job, copy_of_agent, play_job
from balatro_cluster.nodes.head import Head
from balatro_engine import ENGINE_VERSION
from balatro_policies.play import PlayedGame

_ORDER_FILE = "evaluation.json"
_MARK = "played: "


class _Order(BaseModel):
    engine: str
    jobs: list[Job]


class _Played(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")

    job: int
    games: list[PlayedGame]


@dataclass(frozen=True)
class ClusterRunner:
    """Saved policies travel with the job, so the cluster needs no copy of them."""

    head: Head

    def __call__(self, jobs: Sequence[Job]) -> Generator[tuple[Job, list[PlayedGame]], None, None]:
        with tempfile.TemporaryDirectory() as folder:
            names = {
                agent: copy_of_agent(agent, Path(folder)).removeprefix(folder + os.sep)
                for agent in {job.agent for job in jobs}
            }
            order = _Order(engine=ENGINE_VERSION, jobs=[replace(job, agent=names[job.agent]) for job in jobs])
            Path(folder, _ORDER_FILE).write_text(order.model_dump_json())
            name = self.head.submit("eval", f"python -m {__name__}", {"OMP_NUM_THREADS": "1"}, Path(folder))
        waiting, last_words = dict(enumerate(jobs)), ""
        try:
            for line in self.head.follow(name):
                if line.startswith(_MARK):
                    played = _Played.model_validate_json(line.removeprefix(_MARK))
                    yield waiting.pop(played.job), played.games
                else:
                    last_words = line.strip() or last_words
        finally:
            if waiting:
                with suppress(OSError):
                    self.head.stop(name, wait=False)
        if waiting:
            raise ChildProcessError(f"the job {name} ended before its last game: {last_words}")


def _play(number: int, job: Job) -> str:
    return _Played(job=number, games=play_job(job)).model_dump_json()


def _main() -> None:
    import ray

    order = _Order.model_validate_json(Path(_ORDER_FILE).read_bytes())
    if order.engine != ENGINE_VERSION:
        sys.exit(f"the cluster has engine version {ENGINE_VERSION}, not {order.engine}")
    ray.init(address=os.environ["RAY_ADDRESS"], log_to_driver=False)
    # Ray plays a task again if its machine dies.
    play = ray.remote(_play)
    waiting = [play.remote(number, job) for number, job in enumerate(order.jobs)]
    while waiting:
        (done,), waiting = ray.wait(waiting)
        print(_MARK + ray.get(done), flush=True)


if __name__ == "__main__":
    # Under its own name, Ray's workers import the functions instead of getting copies.
    from balatro_cluster.nodes import evaluating

    evaluating._main()
