"""What a run adds around an RLlib algorithm's training step, for PPO and for self-play alike."""

import secrets
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

import torch
from ray.rllib.algorithms import Algorithm, AlgorithmConfig
from ray.rllib.callbacks.callbacks import RLlibCallback
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.learner.torch.torch_learner import TorchLearner

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.runtime.ray_internals import learners_on_rays_network
from balatro_cluster.training.checkpoint import read_checkpoint, write_checkpoint
from balatro_cluster.training.launch.plan import Resources
from balatro_cluster.training.launch.sources import starting_policy
from balatro_cluster.training.reports import IterationReport, RunFailure
from balatro_cluster.training.schedule import Hyperparameters, RunPosition, Schedule
from balatro_cluster.training.stats import EpisodeStats, Figures, LossExplainer
from balatro_policies.calibration import Calibration
from balatro_policies.saved import policy_bytes

_T = TypeVar("_T")


def for_run(
    config: AlgorithmConfig, experiment: Experiment, resources: Resources, callbacks: Sequence[type]
) -> AlgorithmConfig:
    """Adds the settings that every algorithm of ours has."""
    count = experiment.learner.count
    return (
        config.environment(env_config={"experiment": experiment})
        # The runners have no connector state, and merging it would wait on the slowest.
        .env_runners(merge_env_runner_states=False, broadcast_env_runner_states=experiment.asynchronous)
        .learners(
            add_default_connectors_to_learner_pipeline=False,
            num_learners=0 if count == 1 else count,  # A single learner needs no process of its own.
            num_cpus_per_learner=resources.cpus,
            num_gpus_per_learner=resources.gpus,
        )
        .callbacks(list(callbacks) or RLlibCallback)
        .reporting(min_time_s_per_iteration=None)
    )


class RunLearner(TorchLearner):  # type: ignore[misc]
    """A subclass adds `enter` for the start of a stage, and `saved` and `restore` for checkpoints."""

    def build(self) -> None:
        self.experiment: Experiment = self.config.env_config["experiment"]
        torch.set_num_threads(self.experiment.learner.threads)
        torch.manual_seed(self.experiment.seed_for("torch"))
        super().build()
        self.network = self.module[DEFAULT_MODULE_ID].unwrapped().network

    @property
    def playing(self) -> Any:
        """The network that plays."""
        return self.network

    def start_from(self, weights: dict[str, torch.Tensor]) -> None:
        self.network.load_state_dict(weights)


class StagedAlgorithm(Algorithm):  # type: ignore[misc]
    """Stages, validation, flat figures and our checkpoints.

    Call `start` before the first iteration. After each, `report` holds what is not a number.
    """

    report: IterationReport
    _calibration: Calibration | None = None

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
        stage = position.stage
        if not self._entered or stage != previous:
            self._on_learners(lambda learner: learner.enter(stage, previous))
            self._enter(stage)
            self._entered = True
        steps, figures = self._learn(self.schedule.hyperparameters(position))
        report.position = position.after(steps, seconds := self._lap())
        figures["throughput/steps_per_s"] = steps / seconds
        if stage is not None:
            figures["stage/number"] = self.schedule.number(position)
        return figures | report.stats.figures()

    def _enter(self, stage: str | None) -> None:
        """Sets the runners to the stage, which the learners have entered."""
        raise NotImplementedError

    def _learn(self, now: Hyperparameters) -> tuple[int, Figures]:
        """One iteration of playing and learning. Returns its steps, and puts its games in `report`."""
        raise NotImplementedError

    def _validate(self) -> EpisodeStats:
        raise NotImplementedError

    def _policy(self) -> bytes:
        """As a file."""
        experiment, steps, calibration = self.experiment, self.position.steps, self._calibration
        as_file = partial(policy_bytes, experiment=experiment.name, steps=steps, calibration=calibration)
        return self._on_first_learner(lambda learner: as_file(learner.playing, experiment.env))

    def _mean_of_learners(self, task: Callable[[Any], Figures]) -> Figures:
        learned = self._on_learners(task)
        return {name: fmean(each[name] for each in learned) for name in learned[0]}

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
