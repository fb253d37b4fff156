"""The Tune trial: it owns the algorithm, and may run on any machine of a cluster."""

import json
import math
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ray import tune

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.reports import Iteration
from balatro_cluster.training.schedule import Position, Schedule
from balatro_cluster.training.sites import HEAD_RESOURCE
from balatro_cluster.training.storage import Storage

if TYPE_CHECKING:
    from balatro_cluster.training.learning import Learning

ITERATION = "iteration"
_POSITION = "position.json"


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    checkpoint: tuple[Storage, str] | None
    """Where to continue from."""
    first_stream: int
    """The first of `rollout.runners + 1` seed streams that the run has not used yet."""
    learner_cpus: int
    gpu: bool
    on_head: bool

    def resources(self) -> tune.PlacementGroupFactory:
        # Ray drops an empty bundle, and RLlib counts on the learner's being the first.
        learner: dict[str, float] = {"CPU": self.learner_cpus, "GPU": int(self.gpu), "memory": 1}
        if self.on_head:
            learner[HEAD_RESOURCE] = 0.001
        return tune.PlacementGroupFactory([learner, *[{"CPU": 1}] * self.experiment.rollout.runners])


class Trial(tune.Trainable):
    def setup(self, config: dict[str, Any]) -> None:
        self._plan: Plan = config["plan"]
        # Built on first use, since after a failure Tune first loads a later checkpoint than the plan's.
        self._learning: Learning | None = None
        self._schedule = Schedule(self._plan.experiment)
        self._position = Position()
        self._clock = 0.0
        self._saved_at = -math.inf

    def step(self) -> dict[str, Any]:
        learning = self._learning or self._start()
        schedule = self._schedule
        before = schedule.onward(self._position)
        if before.stage != self._position.stage:
            learning.change_stage(schedule.stage(self._position), schedule.stage(before))
        policy = learning.policy_bytes(before.steps)
        steps, tally, scalars = learning.iterate(schedule.lesson(before))
        elapsed = self._lap()
        position, validation = before.after(steps, elapsed), None
        if schedule.validates(before, position):
            validation = learning.validate()
            position = position.after(0, self._lap())
        self._position = position

        scalars["throughput/steps_per_s"] = steps / elapsed
        if position.stage is not None:
            scalars["stage/number"] = schedule.number(position)
        learned = learning.policy_bytes(position.steps)
        due = self._clock - self._saved_at >= self._plan.experiment.checkpoint.seconds
        return {
            ITERATION: Iteration(position, tally, scalars, policy, learned, validation),
            "should_checkpoint": due or schedule.stage_over(position),
        }

    def save_checkpoint(self, checkpoint_dir: str) -> None:
        assert self._learning is not None
        self._learning.save(checkpoint_dir)
        Path(checkpoint_dir, _POSITION).write_text(json.dumps(asdict(self._position)))
        self._saved_at = time.monotonic()
        # Tune files the latest result with each checkpoint, and this one holds a whole policy.
        self._last_result.pop(ITERATION, None)

    def load_checkpoint(self, checkpoint: str) -> None:
        """Tune calls this after a failure. The plan's seed streams have been played by then."""
        self._build(checkpoint, None)

    def cleanup(self) -> None:
        if self._learning is not None:
            self._learning.stop()

    def _lap(self) -> float:
        before, self._clock = self._clock, time.monotonic()
        return self._clock - before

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
        if checkpoint is None:
            self._learning.start()
        else:
            self._learning.restore(checkpoint)
            self._position = Position(**json.loads(Path(checkpoint, _POSITION).read_text()))
            self._saved_at = time.monotonic()
        self._clock = time.monotonic()
        return self._learning
