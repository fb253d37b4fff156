"""Where an evaluation's jobs are played: in this process, on this machine's cores, or on a cluster."""

import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from balatro_cluster.evaluation.evaluation import Evaluation
from balatro_cluster.evaluation.jobs import Job, PlayedJobs, Runner, play_job
from balatro_cluster.nodes.finding import head_at
from balatro_cluster.nodes.head import Head
from balatro_cluster.nodes.tasks import on_cluster
from balatro_cluster.runtime.cores import on_cores
from balatro_cluster.runtime.machine import usable_cpus
from balatro_envs.plugins import own_source
from balatro_policies.loading import names_a_class


def runner_for(evaluation: Evaluation, workers: int | None, address: str | None) -> Runner:
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    if evaluation.objects and (address is not None or (workers or 1) > 1):
        raise ValueError(
            f"{evaluation.objects[0]} is an object, so only this process can play it; "
            "put its class in a file and name it as module:Class"
        )
    if address is not None:
        if workers is not None:
            raise ValueError("--workers counts this machine's processes, so it does not go with --address")
        return partial(_play_on_cluster, head_at(address, None))
    workers = min(workers or usable_cpus(), evaluation.total_games)
    if evaluation.objects or workers == 1:
        return evaluation.play_here
    return partial(on_cores, play_job, workers=workers)


def _play_on_cluster(head: Head, jobs: Sequence[Job]) -> PlayedJobs:
    """The evaluation's folder travels with the job, with the saved policies and users' own agents in it."""
    folder = jobs[0].folder
    for source in {own_source(job.agent) for job in jobs if names_a_class(job.agent)}:
        if source is not None:
            (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / source.name)
    sent = [replace(job, folder=Path()) for job in jobs]
    with closing(on_cluster(play_job, sent, head, "eval", folder)) as played:
        yield from played
