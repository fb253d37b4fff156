"""What a trial needs to know beyond its swept values, and what Ray sets aside for it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

from balatro_cluster.experiments.files import with_values
from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.experiments.spaces import Params
from balatro_cluster.runtime.ray_internals import HEAD_RESOURCE
from balatro_cluster.training.runs.storage import Storage

_T = TypeVar("_T")


@dataclass(frozen=True)
class Resources:
    """Of each learner."""

    cpus: float = 0
    gpus: float = 0


@dataclass(frozen=True)
class Place:
    """Where a run's folder is, and how many runs share the CPUs."""

    folder: Path
    node: str | None
    """The driver's, which alone is sure to have the folder. None is any."""
    runs_at_once: int

    def on_driver(self, function: Callable[..., _T], *arguments: object) -> _T:
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        if self.node in (None, ray.get_runtime_context().get_node_id()):
            return function(*arguments)
        task: Any = ray.remote(num_cpus=0)(lambda: function(*arguments))
        there = NodeAffinitySchedulingStrategy(str(self.node), soft=False)
        return cast(_T, ray.get(task.options(scheduling_strategy=there).remote()))


@dataclass(frozen=True)
class Start:
    """Where a run begins or goes on."""

    experiment: Experiment
    params: Params
    """The swept values that `experiment` has."""
    checkpoint: Storage | None = None
    first_stream: int = 0
    """The first of `rollout.runners + 1` seed streams that the run has not used yet."""


@dataclass(frozen=True)
class Plan:
    starts: dict[str, Start]
    """By the run's name, which is the trial's too."""
    template: Experiment
    """For the runs that a search has yet to draw."""
    callbacks: list[type]
    """RLlib's."""
    one_machine: bool
    gpus: list[dict[str, float]]
    """Ray's resources on each node whose GPUs torch can use."""
    runs_at_once: int
    out: Path = Path()
    """The folder of the runs' folders."""
    node: str | None = None

    def place(self, name: str) -> Place:
        return Place(self.out / name, self.node, self.runs_at_once)

    def start(self, name: str, params: Params) -> Start:
        start = self.starts.get(name, Start(self.template, {}))
        if params == start.params:
            return start
        return replace(start, experiment=with_values(start.experiment, params), params=params)

    def resources(self, experiment: Experiment) -> Resources:
        count = experiment.learner.count
        cpus = math.floor(1000 * learner_cpus(experiment, self.one_machine) / count) / 1000
        gpus = self.gpus_for(experiment)
        if not experiment.learner.gpu or gpus < count:
            return Resources(cpus)
        if count > 1:
            return Resources(cpus, 1)  # NCCL needs one for each learner.
        # All runs and jobs share a single GPU. Several are dealt out in the shares that spread the runs.
        sharers = 1000 if gpus == 1 else math.ceil(self.runs_at_once / gpus)
        return Resources(cpus, math.floor(1000 / sharers) / 1000)

    def gpus_for(self, experiment: Experiment) -> int:
        anywhere = experiment.learner.count > 1 or not experiment.learner_on_head
        return sum(int(node["GPU"]) for node in self.gpus if anywhere or HEAD_RESOURCE in node)

    def bundles(self, params: Params) -> list[dict[str, float]]:
        """In RLlib's order: the algorithm's process, the runners, and the learners if there are several."""
        name = next((name for name, start in self.starts.items() if start.params == params), "")
        experiment = self.start(name, params).experiment
        resources, count = self.resources(experiment), experiment.learner.count
        anything: dict[str, float] = {"memory": 1}  # Ray drops an empty bundle.
        learner = anything | {"CPU": resources.cpus, "GPU": resources.gpus}
        on_head = {HEAD_RESOURCE: 0.001} if experiment.learner_on_head else {}
        main = (learner if count == 1 else anything) | on_head
        return [main, *[{"CPU": 1.0}] * experiment.reserved_runners, *[learner] * (count if count > 1 else 0)]


def learner_cpus(experiment: Experiment, one_machine: bool) -> float:
    """Of all the learners. On one machine, PPO's use the runners' CPUs while those wait for them."""
    borrowed = experiment.reserved_runners if one_machine and not experiment.asynchronous else 0
    return max(experiment.learner.count * experiment.learner.cpus - borrowed, 0)
