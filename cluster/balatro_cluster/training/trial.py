"""The Tune trial: it owns the PPO algorithm, and may run on any machine of a cluster."""

import json
import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ray import tune

from balatro_cluster.experiment import Experiment
from balatro_cluster.training.reports import Iteration
from balatro_cluster.training.sites import HEAD_RESOURCE
from balatro_cluster.training.storage import Storage

if TYPE_CHECKING:
    from balatro_cluster.training.learning import Learning

ITERATION = "iteration"
_COUNTERS = "counters.json"


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    checkpoint: tuple[Storage, str] | None
    """Where to continue from."""
    first_stream: int
    """The first of `rollout.runners + 1` seed streams that the run has not used yet."""
    gpu: bool
    on_head: bool

    def resources(self) -> tune.PlacementGroupFactory:
        learner: dict[str, float] = {"CPU": self.experiment.learner.cpus, "GPU": int(self.gpu)}
        if self.on_head:
            learner[HEAD_RESOURCE] = 0.001
        return tune.PlacementGroupFactory([learner, *[{"CPU": 1}] * self.experiment.rollout.runners])


class Trial(tune.Trainable):
    def setup(self, config: dict[str, Any]) -> None:
        self._plan: Plan = config["plan"]
        # Built on first use, since after a failure Tune first loads a later checkpoint than the plan's.
        self._learning: Learning | None = None
        self._steps = 0
        self._seconds = 0.0
        self._clock = 0.0
        self._saved_at = -math.inf

    def step(self) -> dict[str, Any]:
        learning = self._learning or self._start()
        policy = learning.policy_bytes(self._steps)
        steps, tally, scalars = learning.iterate()
        now = time.monotonic()
        elapsed, self._clock = now - self._clock, now
        self._steps += steps
        self._seconds += elapsed
        scalars["throughput/steps_per_s"] = steps / elapsed
        due = now - self._saved_at >= self._plan.experiment.checkpoint.seconds
        return {
            ITERATION: Iteration(self._steps, self._seconds, tally, scalars, policy),
            "should_checkpoint": due,
        }

    def save_checkpoint(self, checkpoint_dir: str) -> None:
        assert self._learning is not None
        self._learning.save(checkpoint_dir)
        Path(checkpoint_dir, _COUNTERS).write_text(json.dumps([self._steps, self._seconds]))
        self._saved_at = time.monotonic()
        # Tune files the latest result with each checkpoint, and this one holds a whole policy.
        self._last_result.pop(ITERATION, None)

    def load_checkpoint(self, checkpoint: str) -> None:
        """Tune calls this after a failure. The plan's seed streams have been played by then."""
        self._build(checkpoint, None)

    def cleanup(self) -> None:
        if self._learning is not None:
            self._learning.stop()

    def _start(self) -> "Learning":
        if self._plan.checkpoint is None:
            return self._build(None, self._plan.first_stream)
        storage, path = self._plan.checkpoint
        with storage.fetched(path) as checkpoint:
            return self._build(checkpoint, self._plan.first_stream)

    def _build(self, checkpoint: str | None, first_stream: int | None) -> "Learning":
        # Imported here, because the driver imports this module and has no use for torch.
        from balatro_cluster.training.learning import Learning

        self._learning = Learning(self._plan.experiment, first_stream, self._plan.gpu, self._storage)
        if checkpoint is not None:
            self._learning.restore(checkpoint)
            self._steps, self._seconds = json.loads(Path(checkpoint, _COUNTERS).read_text())
            self._saved_at = time.monotonic()
        self._clock = time.monotonic()
        return self._learning
