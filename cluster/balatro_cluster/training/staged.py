"""What a run adds around an RLlib algorithm's training step, for PPO and for self-play alike."""

import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ray.rllib.algorithms import Algorithm, AlgorithmConfig

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.runtime.ray_internals import learners_on_rays_network
from balatro_cluster.training.checkpoint import read_checkpoint, write_checkpoint
from balatro_cluster.training.launch.sources import starting_policy
from balatro_cluster.training.reports import IterationReport, RunFailure
from balatro_cluster.training.schedule import RunPosition, Schedule
from balatro_cluster.training.stats import EpisodeStats, Figures, LossExplainer

_T = TypeVar("_T")


class StagedAlgorithm(Algorithm):  # type: ignore[misc]
    """Stages, validation, flat figures and our checkpoints. Its learners have `start_from`, `saved` and
    `restore`.

    Call `start` before the first iteration. After each, `report` holds what is not a number.
    """

    report: IterationReport

    def setup(self, config: AlgorithmConfig) -> None:
        self.experiment: Experiment = config.env_config["experiment"]
        with learners_on_rays_network(Path(self.logdir, f"learners-{secrets.token_hex(8)}")):
            super().setup(config)
        self.schedule, self.position = Schedule(self.experiment), RunPosition()
        self._explainer = LossExplainer()

    def start(self, checkpoint: Path | None, first_stream: int | None) -> None:
        self._first_stream, self._needs_baseline = first_stream, False
        if checkpoint is not None:
            self.load_checkpoint(str(checkpoint))
        elif self.experiment.start_from is not None:
            weights = starting_policy(self.experiment).network.state_dict()
            self._on_learners(lambda learner: learner.start_from(weights))
            self._needs_baseline = True
        self._entered, self._clock = False, time.monotonic()

    def step(self) -> dict[str, Any]:
        before = self.position
        self.report = report = IterationReport(before.steps, before)
        try:
            figures = {} if self._needs_baseline else self._iterate(report)
            if self._needs_baseline or self.schedule.validates(before, report.position):
                self._needs_baseline, report.validation = False, self._validate()
                report.position = report.position.after(0, seconds := self._lap())
                figures |= report.validation.means("validation") | {"throughput/validation_seconds": seconds}
        except RunFailure as failure:
            report.failure = str(failure)
            return {"steps": before.steps, "done": True}
        position = self.position = report.position
        report.policy = self._policy()
        done = self.schedule.ending(position) is not None
        figures |= self._explainer.figures(report.stats, done) | {"throughput/seconds": position.seconds}
        return {"steps": position.steps, "done": done} | figures

    def save_checkpoint(self, checkpoint_dir: str) -> None:
        saved = self._on_first_learner(lambda learner: learner.saved())
        write_checkpoint(Path(checkpoint_dir), saved, self.position)

    def load_checkpoint(self, checkpoint_dir: str) -> None:
        saved, self.position = read_checkpoint(Path(checkpoint_dir))
        self._on_learners(lambda learner: learner.restore(saved))
        self._entered = False
        for callback in self.callbacks:
            callback.on_checkpoint_loaded(algorithm=self)

    def _iterate(self, report: IterationReport) -> Figures:
        previous, position = self.position.stage, self.schedule.next_start(self.position)
        if not self._entered or position.stage != previous:
            self._enter(position.stage, previous)
            self._entered = True
        steps, figures = self._learn(position, report)
        report.position = position.after(steps, seconds := self._lap())
        figures["throughput/steps_per_s"] = steps / seconds
        if position.stage is not None:
            figures["stage/number"] = self.schedule.number(position)
        return figures | report.stats.figures()

    def _enter(self, stage: str | None, previous: str | None) -> None:
        """`previous` is the stage of the latest iteration, which is the same one in a resumed run."""
        raise NotImplementedError

    def _learn(self, position: RunPosition, report: IterationReport) -> tuple[int, Figures]:
        """One iteration of playing and learning. Returns its steps, and puts its games in the report."""
        raise NotImplementedError

    def _validate(self) -> EpisodeStats:
        raise NotImplementedError

    def _policy(self) -> bytes:
        """As a file."""
        raise NotImplementedError

    def _on_learners(self, task: Callable[[Any], _T], **options: Any) -> list[_T]:
        answers = list(self.learner_group.foreach_learner(task, healthy_only=False, **options))
        for answer in answers:
            if not answer.ok:
                cause = getattr(answer.get(), "cause", None)
                raise cause if isinstance(cause, RunFailure) else answer.get()
        return [answer.get() for answer in answers]

    def _on_first_learner(self, task: Callable[[Any], _T]) -> _T:
        return self._on_learners(task, remote_actor_ids=[0])[0]

    def _lap(self) -> float:
        before, self._clock = self._clock, time.monotonic()
        return self._clock - before
