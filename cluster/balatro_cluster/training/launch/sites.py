"""Where runs are trained: on a private Ray on this machine, or as a job on a cluster."""

import math
import os
import socket
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple
from unittest.mock import patch

from gymnasium.vector.utils import create_empty_array

import balatro_envs
from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.keys import Keys
from balatro_cluster.real.gateway import check_real_games
from balatro_cluster.runtime.local_ray import join_the_jobs_ray, local_ray
from balatro_cluster.runtime.machine import BRIEF_SPINNING, usable_cpus, usable_memory
from balatro_cluster.runtime.ray_internals import HEAD_RESOURCE
from balatro_cluster.sessions.cache import REDIS_SECONDS
from balatro_cluster.store.redis import REDIS_VARIABLE, connect, reported
from balatro_cluster.training.launch.plan import learner_cpus
from balatro_cluster.training.runs.storage import Storage
from balatro_cluster.workers import Client, SessionError
from balatro_cluster.workers.processes import child_workers
from balatro_cluster.workers.registry import live_workers

# The learner holds a batch about this many times over: as sampled, joined, and shuffled.
_BATCH_COPIES = 4
_BYTES_A_ROUND = 1200  # With its share of the moves and options.
_BYTES_A_TAUGHT_ROUND, _STEPS_A_ROUND = 45_000, 6
_WORKER_SECONDS = 5


class Provided(NamedTuple):
    scratch: Storage
    """For Tune's own files, which no later run needs."""
    workers: list[str] | None = None
    """The addresses of any engine workers that were started."""


class Site(ABC):
    start_seconds: float
    """How long Ray may take to start a trial while none is running."""
    one_machine: bool

    def _check_cpus(self, experiment: Experiment, cpus: int, place: str) -> None:
        runners, learner = experiment.reserved_runners, experiment.learner
        if (needed := runners + learner_cpus(experiment, self.one_machine)) > cpus:
            raise ValueError(
                f"rollout.runners ({runners}), learner.count ({learner.count}) and learner.cpus "
                f"({learner.cpus:g}) need {needed:g} CPUs, but {place} has {cpus}"
            )

    @abstractmethod
    def check(self, experiment: Experiment) -> None:
        """Refuses what cannot run here. Ray would wait for ever for CPUs that do not exist."""

    @abstractmethod
    @contextmanager
    def running(self, experiments: Sequence[Experiment]) -> Iterator[Provided]:
        """Has Ray connected for the block."""


class ThisMachine(Site):
    start_seconds = 600
    one_machine = True

    def check(self, experiment: Experiment) -> None:
        self._check_cpus(experiment, usable_cpus(), "this machine")
        _check_memory(experiment, usable_memory(), "this machine")
        _check_addresses(experiment)
        check_real_games(experiment.real_games)

    @contextmanager
    def running(self, experiments: Sequence[Experiment]) -> Iterator[Provided]:
        url = experiments[0].redis
        unserved = [each for each in experiments if each.backend == "workers" and not each.workers.addresses]
        with ExitStack() as stack:
            # Runners find Redis in their environment, which keeps its password out of Tune's files.
            stack.enter_context(patch.dict(os.environ, {REDIS_VARIABLE: url or ""}))
            stack.enter_context(patch.dict(os.environ, BRIEF_SPINNING | dict(os.environ)))
            addresses = None
            if unserved and not (url and _announced(url)):
                count = min(max(1, *(each.rollout.runners for each in unserved)), usable_cpus())
                children = stack.enter_context(child_workers(count, url, Keys.given()))
                addresses = [child.address for child in children]
            yield Provided(Storage(stack.enter_context(local_ray())), addresses)


class ThisCluster(Site):
    """For a process that Ray has started as a job."""

    start_seconds = math.inf  # Other jobs may hold the CPUs.
    one_machine = False

    def __init__(self) -> None:
        import ray

        join_the_jobs_ray()
        self._nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]

    def check(self, experiment: Experiment) -> None:
        self._check_cpus(experiment, int(sum(node.get("CPU", 0) for node in self._nodes)), "the cluster")
        hosts = [node for node in self._nodes if not experiment.learner_on_head or HEAD_RESOURCE in node]
        place = "the head" if experiment.learner_on_head else "the cluster's largest node"
        cpus = int(max(node.get("CPU", 0) for node in hosts))
        if experiment.learner.count == 1 and experiment.learner.cpus > cpus:
            raise ValueError(
                f"learner.cpus is {experiment.learner.cpus:g}, but {place} has {cpus} CPUs "
                "(a learner runs on the head unless checkpoint.storage is set)"
            )
        _check_memory(experiment, max(node.get("memory", 0) for node in hosts), place)
        _check_addresses(experiment)
        if experiment.real_games.games and not experiment.real_games.gateway:
            raise ValueError("runners may be on any node, so run `game launch` and set real_games.gateway")
        check_real_games(experiment.real_games)
        url = os.environ.get(REDIS_VARIABLE)
        if experiment.backend == "workers" and not experiment.workers.addresses:
            if not url:
                raise ValueError(f"set workers.addresses, or {REDIS_VARIABLE} on {socket.gethostname()}")
            if not _announced(url):
                raise ValueError("backend is `workers`, but the cluster has no engine worker")

    @contextmanager
    def running(self, experiments: Sequence[Experiment]) -> Iterator[Provided]:
        # A trial is kept on the head, where this job runs, unless every machine has a storage.
        with Storage(experiments[0].checkpoint.storage or tempfile.gettempdir()).scratch() as scratch:
            yield Provided(scratch)


def _check_memory(experiment: Experiment, memory: float, place: str) -> None:
    for name, stage in experiment.stages.items():
        window = experiment.selfplay_in(stage).window if stage.is_selfplay else 0
        # A teacher's games hold its value of every candidate.
        taught = min(window, (stage.steps or math.inf) / _STEPS_A_ROUND) if stage.teacher else 0
        # Several learners may be on as many machines.
        needed = (_BYTES_A_ROUND * window + _BYTES_A_TAUGHT_ROUND * taught) / experiment.learner.count
        if needed > memory:
            key = f"stages.{name}.{'td.replay' if stage.kind == 'td' else 'selfplay.window'}"
            raise ValueError(f"{key} needs {needed / 1e9:,.1f} GB, but {place} has {memory / 1e9:,.1f} GB")
    if experiment.only_selfplay:
        return
    observation = create_empty_array(balatro_envs.encoding_named(experiment.env_id).observation_space)
    assert isinstance(observation, dict)
    needed = _BATCH_COPIES * experiment.rollout.batch * sum(array.nbytes for array in observation.values())
    if needed > memory:
        raise ValueError(
            f"rollout.envs and rollout.steps make a batch that needs {needed / 1e9:,.0f} GB, "
            f"but {place} has {memory / 1e9:,.0f} GB"
        )


def _check_addresses(experiment: Experiment) -> None:
    """One worker that answers is enough to start."""
    if experiment.backend == "workers" and (addresses := experiment.workers.addresses):
        try:
            with Client(addresses, timeout=_WORKER_SECONDS / 2, patience=_WORKER_SECONDS) as client:
                client.request({"op": "status"})
        except SessionError as error:
            raise ValueError(f"workers.addresses: {error}") from None


def _announced(url: str) -> list[str]:
    with connect(url, REDIS_SECONDS) as client, reported(client):
        return live_workers(client)
