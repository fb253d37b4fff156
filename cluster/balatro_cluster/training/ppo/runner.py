"""The EnvRunner. It steps all its games as one batch, where RLlib's own unpacks every step into episodes."""

import time
import traceback
from typing import Any, NamedTuple

import ray
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.rllib.utils import force_list
from ray.rllib.utils.metrics import NUM_ENV_STEPS_SAMPLED, NUM_ENV_STEPS_SAMPLED_LIFETIME

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.runtime.machine import collect_garbage_less_often
from balatro_cluster.runtime.ray_internals import LOOPBACK
from balatro_cluster.training.ppo.real_games import RealFeed
from balatro_cluster.training.ppo.rollout import Collector, Fragment, PackedFragment, make_env
from balatro_cluster.training.ppo.stages import StageKind, stage_kind
from balatro_cluster.training.reports import SampleReport
from balatro_envs import Curriculum

ORDERS = "orders"
SAMPLE_REPORTS = "sample_reports"


class Orders(NamedTuple):
    """They are part of a runner's state, so RLlib passes them on to a runner that replaces a dead one."""

    stage: str | None
    first_stream: int | None
    """Runner `n` plays seed stream `first_stream + n`. With None, every runner plays a random one."""


class BatchedRunner(SingleAgentEnvRunner):
    _orders: Orders | None = None
    _stage: StageKind | None = None
    _collector: Collector | None = None
    _real: RealFeed | None = None
    _curriculum = Curriculum()

    @property
    def experiment(self) -> Experiment:
        experiment: Experiment = self.config.env_config["experiment"]
        return experiment

    def make_env(self) -> None:
        collect_garbage_less_often()
        self.env = make_env(self.experiment, (self.worker_index or 1) - 1)
        self.num_envs = self.env.num_envs
        self._listeners = [callback() for callback in force_list(self.config.callbacks_class)]

    def get_state(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        return {**super().get_state(*arguments, **options), ORDERS: self._orders}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        if state.get(ORDERS) not in (None, self._orders):
            self._orders, self._stage = state[ORDERS], None

    def sample(self, **_: Any) -> list[Fragment] | list[PackedFragment]:
        if self.env is None:  # APPO and IMPALA ask the algorithm's own process while every runner is dead.
            return []
        if self._orders is None:
            raise ConnectionError("this runner was restarted unnoticed; RLlib restores one that fails")
        report, began = SampleReport(self.worker_index or 0, self._orders.stage), time.monotonic()
        try:
            fragments = self._play(self._orders, report)
            for listener in self._listeners:
                listener.on_sample_end(env_runner=self, metrics_logger=self.metrics, samples=fragments)
        except ConnectionError:
            raise
        except Exception:
            # Such as a damaged replay. RLlib would replace the runner, again and again. It reads the
            # metrics only of runners that give it something, and waits until they have counted a batch.
            fragments, report.failure = [Fragment({}, {})], traceback.format_exc()
            report.steps = self.experiment.batch
        report.seconds = time.monotonic() - began
        self.metrics.log_value(NUM_ENV_STEPS_SAMPLED, report.steps, reduce="sum")
        self.metrics.log_value(NUM_ENV_STEPS_SAMPLED_LIFETIME, report.steps, reduce="lifetime_sum")
        # Wins travel with the metrics, so a runner needs no way to the store, on any machine.
        self.metrics.log_value(SAMPLE_REPORTS, report, reduce="item_series")
        # On one machine, Ray passes arrays through shared memory, which is faster still.
        apart = self.worker_index and ray.util.get_node_ip_address() != LOOPBACK
        return [PackedFragment(fragment) for fragment in fragments] if apart else fragments

    def stop(self) -> None:
        if self._real is not None:
            self._real.close()
        super().stop()

    def _play(self, orders: Orders, report: SampleReport) -> list[Fragment]:
        experiment, fragments = self.experiment, []
        if experiment.real_games.role != "alone":
            stage = self._stage = self._stage or self._enter(orders.stage)
            if self._collector is None:
                self._collector = Collector(self.env, self.module.network, experiment, self._stream(orders))
            fragments.append(stage.sample(self._collector, experiment.rollout.steps))
            report.steps = self.num_envs * experiment.rollout.steps
            report.stats = self._collector.take_stats()
        if experiment.real_games.games:
            self._real = self._real or RealFeed(experiment, self.module.network, (self.worker_index or 1) - 1)
            played, report.real = self._real.gather()
            fragments += played
            report.steps += report.real.trained_steps
        for fragment in fragments:
            fragment.runner, fragment.stage = report.runner, orders.stage
        # PPO deals these out to its learners, whose minibatches together are then those of a single one.
        shares = 1 if experiment.asynchronous else experiment.learner.count
        return [fragment[share::shares] for fragment in fragments for share in range(shares)]

    def _enter(self, name: str | None) -> StageKind:
        stage = stage_kind(self.experiment, name)
        if stage.settings.curriculum != self._curriculum:
            self.env.set_curriculum(stage.settings.curriculum)
            self._curriculum = stage.settings.curriculum
        return stage

    def _stream(self, orders: Orders) -> int | None:
        replacement = self.worker_index and ray.get_runtime_context().was_current_actor_reconstructed
        # A runner that replaces a dead one must not play that one's games again.
        if orders.first_stream is None or replacement:
            return None
        return orders.first_stream + (self.worker_index or 0)
