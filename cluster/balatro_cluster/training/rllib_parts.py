"""The parts that fit RLlib to a batched env: a module and an env runner."""

import gc
from pathlib import Path
from typing import Any

import ray
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from torch import Tensor

import balatro_envs
from balatro_cluster.experiments.schema import Experiment, Stage
from balatro_cluster.training.losses import TARGETS
from balatro_cluster.training.real_games import RealFeed
from balatro_cluster.training.reports import Tally
from balatro_cluster.training.rollout import Collector, Fragment, make_env
from balatro_cluster.training.schedule import Lesson
from balatro_cluster.training.validation import play_seeds
from balatro_policies.lessons import ReplayLessons, Teacher
from balatro_policies.network import build_network
from balatro_policies.network_settings import NetworkSettings

TALLIES = "tallies"


class MaskedModule(TorchRLModule):
    def setup(self) -> None:
        encoding = balatro_envs.encoding_named(self.model_config["encoding"])
        self.network = build_network(encoding, NetworkSettings(**self.model_config["network"]))

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        log_probabilities, values = self.network(batch[Columns.OBS])
        return {Columns.ACTION_DIST_INPUTS: log_probabilities, Columns.VF_PREDS: values}


class BatchedRunner(SingleAgentEnvRunner):
    """Steps all its games as one batch. RLlib's own runner unpacks every step into episodes."""

    _real: RealFeed | None = None
    _teacher: Teacher | None = None
    _replays: ReplayLessons | None = None

    def make_env(self) -> None:
        # Look-ahead makes many short-lived objects, and each collection scans those of all the games.
        gc.set_threshold(100_000)
        self._experiment: Experiment = self.config.env_config["experiment"]
        self._collector: Collector | None = None
        self._stage = Stage()
        self.env = make_env(self._experiment, (self.worker_index or 1) - 1)
        self.num_envs = self.env.num_envs

    def sample(self, lesson: Lesson, **_: Any) -> list[Fragment]:
        """Every call brings its lesson, so a runner that replaces a dead one has nothing to catch up on."""
        if lesson.stage != self._stage:
            self._enter(lesson.stage)
        rollout = self._experiment.rollout
        fragments, tally = [], Tally()
        if self._replays is not None:
            observations, targets = self._replays.take(rollout.envs * rollout.steps)
            fragments.append(Fragment(observations, {TARGETS: targets}))
        elif self._experiment.real_games.role != "alone":
            if self._collector is None:
                self._collector = Collector(self.env, self.module.network, self._experiment, self._stream())
            fragment, tally = self._collector.collect(rollout.steps, lesson.ppo, self._teacher)
            fragments.append(fragment)
        if self._experiment.real_games.games:
            if self._real is None:
                self._real = RealFeed(self._experiment, self.module.network, (self.worker_index or 1) - 1)
            played, tally.real = self._real.gather()
            fragments += played
        tally.source = self.worker_index or 0
        for fragment in fragments:
            fragment.source = tally.source
        self._increase_sampled_metrics(sum(map(len, fragments)), tally.episodes)
        # Wins travel with the metrics, so a runner needs no way to the store, on any machine.
        self.metrics.log_value(TALLIES, tally, reduce="item_series")
        return fragments

    def validate(self, seeds: list[str]) -> Tally:
        return play_seeds(self.module.network, self.config.env_config["experiment"].env, seeds)

    def stop(self) -> None:
        if self._real is not None:
            self._real.close()
        super().stop()

    def _enter(self, stage: Stage) -> None:
        experiment = self._experiment
        if stage.curriculum != self._stage.curriculum:
            self.env.set_curriculum(stage.curriculum)
        self._teacher = self._replays = None
        if stage.teacher is not None:
            self._teacher = Teacher(self.env, stage.teacher, stage.temperature)
        if stage.replays is not None:
            seed = experiment.seed_for("replays", self._stream() or self.worker_index or 0)
            self._replays = ReplayLessons(Path(stage.replays), experiment.env_id, experiment.env, seed)
        self._stage = stage

    def _stream(self) -> int | None:
        first: int | None = self.config.env_config["first_stream"]
        replacement = self.worker_index and ray.get_runtime_context().was_current_actor_reconstructed
        # A runner that replaces a dead one must not play that one's games again.
        return None if first is None or replacement else first + (self.worker_index or 0)
