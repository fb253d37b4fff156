"""A run's remote runners, which come and go with the cluster's free CPUs.

RLlib's own group ties each runner to a CPU that Tune has reserved at the start, so it cannot grow.
"""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import ray

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.selfplay.runner import Orders, SelfPlayRunner
from balatro_cluster.training.selfplay.sources import Batch
from balatro_cluster.training.validation import Validated

_LOOK_SECONDS = 5
_RemoteRunner: Any = ray.remote(num_cpus=1)(SelfPlayRunner)


class RunnerPool:
    def __init__(self, config: Any, runs_at_once: int) -> None:
        self._config, self._runs_at_once = config, runs_at_once
        self._experiment: Experiment = config.env_config["experiment"]
        self._asked: dict[Any, Any] = {}
        """Runners by the reply that they owe."""
        self._answered: list[Any] = []
        self._looked_at, self._started = -math.inf, 0
        self.at_work: set[Any] = set()
        """Those that have sent a batch."""
        self.trouble: str | None = None

    def send(self, orders: Orders) -> None:
        """To the runners that owe nothing. They have played on meanwhile."""
        if self._experiment.rollout.runners:
            self._orders = ray.put(orders)
        while self._answered:
            self._ask(self._answered.pop())

    def collect(self, wanted: int, seconds: float) -> list[Batch]:
        """Those that have come, once `wanted` have or the time is up."""
        if not self._experiment.rollout.runners:
            return []
        self._grow()
        batches = []
        for reply in self._ready(len(self._asked), 0) if self._ready(wanted, seconds) else ():
            runner = self._asked.pop(reply)
            try:
                batches += ray.get(reply)
            except ray.exceptions.RayError as error:
                self._drop(runner, error)
            else:
                self.at_work.add(runner)
                self._answered.append(runner)
        return batches

    def validate(self, local: SelfPlayRunner, policy: bytes, numbers: Sequence[int]) -> Validated:
        """This process plays a share too, and that of any runner that dies."""
        runners = list(self.at_work)[: len(numbers) - 1]
        own, *shares = (numbers[first :: len(runners) + 1] for first in range(len(runners) + 1))
        shared = ray.put(policy)
        replies = [each.validate.remote(shared, share) for each, share in zip(runners, shares, strict=True)]
        result = local.validate(policy, own)
        for reply, share in zip(replies, shares, strict=True):
            try:
                result.merge(ray.get(reply))
            except ray.exceptions.RayError:
                result.merge(local.validate(policy, share))
        return result

    def close(self) -> None:
        for runner in (*self._asked.values(), *self._answered):
            with suppress(ray.exceptions.RayError):
                ray.kill(runner)
        self._asked, self._answered, self.at_work = {}, [], set()

    def _grow(self) -> None:
        if time.monotonic() - self._looked_at < _LOOK_SECONDS:
            return
        self._looked_at, experiment = time.monotonic(), self._experiment
        room, place = experiment.rollout.runners - len(self._asked) - len(self._answered), {}
        if room and not experiment.reserved_runners:  # Otherwise they take those of the run's PPO stages.
            # The runs of a sweep get equal shares.
            share = ray.cluster_resources()["CPU"] // self._runs_at_once
            share -= experiment.learner.count * experiment.learner.cpus + experiment.rollout.runners - room
            room = int(min(room, share, ray.available_resources().get("CPU", 0)))
            place = {"scheduling_strategy": "DEFAULT"}
        for _ in range(room):
            self._started += 1
            self._ask(_RemoteRunner.options(**place).remote(config=self._config, worker_index=self._started))

    def _ready(self, wanted: int, seconds: float) -> list[Any]:
        owed = list(self._asked)
        return ray.wait(owed, num_returns=min(wanted, len(owed)), timeout=seconds)[0] if owed else []

    def _ask(self, runner: Any) -> None:
        self._asked[runner.sample.remote(orders=self._orders)] = runner

    def _drop(self, runner: Any, error: Exception) -> None:
        if runner not in self.at_work and getattr(error, "actor_init_failed", False):
            self.trouble = f"a runner could not start: {str(error).strip().splitlines()[-1]}"
        self.at_work.discard(runner)
        ray.kill(runner)
