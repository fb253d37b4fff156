"""Where an evaluation's jobs are played: in this process, on this machine's cores, or on a cluster."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from balatro_cluster.evaluation.contest import Contest
from balatro_cluster.evaluation.entrants import AgentOrName, is_name
from balatro_cluster.evaluation.jobs import Job, PlayedJobs, Runner, play_job
from balatro_cluster.nodes.finding import head_at
from balatro_cluster.nodes.head import Head
from balatro_cluster.nodes.pull import pulled_run
from balatro_cluster.nodes.sent_files import Parcel, classes_of
from balatro_cluster.nodes.tasks import on_cluster
from balatro_cluster.runtime.cores import on_cores
from balatro_cluster.runtime.machine import usable_cpus
from balatro_policies.loading import names_a_class, without_search

_Given = TypeVar("_Given", bound=AgentOrName)


def agent_at(agent: _Given, out: Path, address: str | None) -> _Given | Path:
    """A run may go by its name under `out`. With an `address`, one on the cluster is pulled into `out`."""
    if not isinstance(agent, str) or is_name(agent) or Path(name := without_search(agent)).exists():
        return agent
    pulled = None if address is None else pulled_run(head_at(address), name, out)
    run = pulled or out / name
    return Path(f"{run}{agent.removeprefix(name)}") if name and run.is_dir() else agent


def runner_for(contest: Contest, workers: int | None, address: str | None) -> Runner:
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    objects = [each.label for each in contest.entrants if not each.travels]
    if objects and (address is not None or (workers or 1) > 1):
        raise ValueError(
            f"{objects[0]} is an object, so only this process can play it; "
            "put its class in a file and name it as module:Class"
        )
    if address is not None:
        if workers is not None:
            raise ValueError("--workers counts this machine's processes, so it does not go with --address")
        return partial(_play_on_cluster, contest, head_at(address))
    workers = min(workers or usable_cpus(), contest.total_games)
    if objects or workers == 1:
        return contest.play_here
    return partial(on_cores, play_job, workers=workers)


def _play_on_cluster(contest: Contest, head: Head, jobs: Sequence[Job]) -> PlayedJobs:
    """The evaluation's folder travels with the job, with the saved policies and users' own agents in it."""
    parcel = Parcel(contest.folder)
    for entrant in contest.entrants:
        if entrant.is_policy:
            parcel.add_classes(classes_of(entrant.agent))
        elif names_a_class(name := without_search(entrant.label)):
            parcel.add_classes([name])
    sent = [replace(job, agent=job.agent.removeprefix(f"{contest.folder}/")) for job in jobs]
    yield from on_cluster(play_job, sent, head, "eval", contest.folder)
