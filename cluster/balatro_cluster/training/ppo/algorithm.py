"""An experiment as an RLlib `AlgorithmConfig`, and RLlib's three algorithms taken through its stages."""

import math
import time
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any, TypeVar

import ray
from ray.rllib.algorithms import APPO, IMPALA, PPO, Algorithm, AlgorithmConfig
from ray.rllib.core import COMPONENT_RL_MODULE
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.utils import force_list
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, LEARNER_RESULTS, WEIGHTS_SEQ_NO

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.launch.plan import Resources
from balatro_cluster.training.ppo.learner import (
    APPOLearner,
    FragmentConnector,
    IMPALALearner,
    PPOLearner,
    StagedLearner,
    StagedModule,
)
from balatro_cluster.training.ppo.runner import ORDERS, SAMPLE_REPORTS, BatchedRunner, Orders
from balatro_cluster.training.reports import RunFailure, SampleReport
from balatro_cluster.training.schedule import Hyperparameters
from balatro_cluster.training.staged import StagedAlgorithm, for_run
from balatro_cluster.training.stats import EpisodeStats, Figures, figures_among
from balatro_cluster.training.validation import validate
from balatro_envs.plugins import load_class

_T = TypeVar("_T")
_SAMPLE_SECONDS = 600
_POLL_SECONDS = 0.1


def algorithm_config(
    experiment: Experiment, resources: Resources, callbacks: Sequence[type] = ()
) -> AlgorithmConfig:
    algorithm, learner = _STAGED[experiment.base_algorithm]
    if experiment.algorithm not in _STAGED:
        algorithm = _extended(algorithm, load_class(experiment.algorithm, Algorithm))
    rollout, count = experiment.rollout, experiment.learner.count
    config = algorithm.get_default_config()
    config.algo_class = algorithm
    config = (
        for_run(config, experiment, resources, callbacks)
        .rl_module(
            rl_module_spec=RLModuleSpec(
                StagedModule, model_config={"network": experiment.network.model_dump()}
            )
        )
        .env_runners(
            env_runner_cls=BatchedRunner,
            num_env_runners=rollout.runners,
            num_envs_per_env_runner=rollout.envs,
            sample_timeout_s=_SAMPLE_SECONDS,
            max_requests_in_flight_per_env_runner=1,
        )
        .learners(
            learner_class=_extended(learner, config.learner_class),
            learner_connector=lambda *spaces: FragmentConnector(),
        )
        .framework(torch_ddp_kwargs={"find_unused_parameters": True})  # Which are used depends on the stage.
        .fault_tolerance(delay_between_env_runner_restarts_s=0)
        .reporting(log_gradients=False)
    )
    # Each stage gives the learner its own epochs and minibatches.
    config.training(minibatch_size=None)
    if not experiment.asynchronous:
        return config.training(train_batch_size_per_learner=experiment.batch // count, use_kl_loss=False)
    rows = rollout.steps + 1  # See `VTrace`.
    if experiment.base_algorithm == "appo":
        config.training(target_network_update_freq=0)  # After every update.
    return config.env_runners(rollout_fragment_length=rows, use_env_runner_state_server=False).training(
        train_batch_size_per_learner=_fragments_per_learner(experiment) * rollout.envs * rows,
        broadcast_interval=0,  # The runners get new weights after every update.
        timeout_s_sampler_manager=_POLL_SECONDS,
        num_gpu_loader_threads=1,
    )


def _fragments_per_learner(experiment: Experiment) -> int:
    """APPO and IMPALA give each learner whole fragments."""
    return math.ceil(max(experiment.rollout.runners, 1) / experiment.learner.count)


def _extended(ours: type, own: type) -> Any:
    """A user's subclass of RLlib's class goes on top of ours, so that its `super()` reaches us."""
    return ours if issubclass(ours, own) else type(own.__name__, (own, ours), {})


class Staged(StagedAlgorithm):
    """RLlib's own training step, on the stage's batches and with the stage's loss."""

    def _enter(self, stage: str | None) -> None:
        orders = self._orders = Orders(stage, self._first_stream)
        self._on_runners(lambda runner: runner.set_state({ORDERS: orders}))

    def _learn(self, now: Hyperparameters) -> tuple[int, Figures]:
        report = self.report
        self._on_learners(lambda learner: learner.begin(now))
        samples, figures = self._run_rllib(self._orders.stage)
        figures |= self._mean_of_learners(StagedLearner.conclude)
        for sample in sorted(samples, key=lambda sample: sample.runner):
            report.stats.merge(sample.stats)
            if sample.real is not None:
                report.real.merge(sample.real)
        figures["throughput/sampling_seconds"] = fmean(sample.seconds for sample in samples)
        figures |= report.real.figures() if self.experiment.real_games.games else {}
        return sum(sample.steps for sample in samples), figures

    def _run_rllib(self, stage: str | None) -> tuple[list[SampleReport], Figures]:
        """Calls RLlib's `step` until it has learned from a batch. The figures are those of a user's code."""
        experiment, deadline = self.experiment, time.monotonic() + _SAMPLE_SECONDS
        fragments = _fragments_per_learner(experiment) * experiment.learner.count
        wanted = fragments if experiment.asynchronous else 1
        samples: list[SampleReport] = []
        figures: Figures = {}
        while len(samples) < wanted:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the runners have not played a batch in {_SAMPLE_SECONDS} seconds")
            results = super(StagedAlgorithm, self).step()
            sampled = results.get(ENV_RUNNER_RESULTS, {})
            figures |= figures_among(results | sampled | results.get(LEARNER_RESULTS, {}))
            samples += [each for each in force_list(sampled.get(SAMPLE_REPORTS)) if each.stage == stage]
            if failure := next((each.failure for each in samples if each.failure), None):
                raise RunFailure(failure)
            if experiment.rollout.runners and not self.env_runner_group.num_healthy_remote_workers():
                time.sleep(_POLL_SECONDS)  # Dead runners are being replaced.
        return samples, figures

    def _validate(self) -> EpisodeStats:
        """Plays each of the first validation seeds once, shared out among the runners."""
        experiment, runners = self.experiment, self.env_runner_group.healthy_worker_ids() or [0]
        numbers = range(experiment.validation.games or 0)
        shares = {runner: numbers[place :: len(runners)] for place, runner in enumerate(runners)}

        def play(runner: BatchedRunner, share: Sequence[int]) -> EpisodeStats:
            return validate(runner.module.network, experiment, share).stats

        played = dict(
            self._on_runners(lambda each: (each.worker_index, play(each, shares.get(each.worker_index, ()))))
        )
        total = EpisodeStats()
        for number, share in shares.items():
            # This process plays in place of a runner that has died.
            total.merge(played.get(number) or play(self.env_runner, share))
        return total

    def _on_runners(self, task: Callable[[BatchedRunner], _T]) -> list[_T]:
        """With the learner's present weights. RLlib's `sync_weights` would skip a runner that is busy."""
        state = self._on_first_learner(lambda learner: learner.get_state(COMPONENT_RL_MODULE))
        del state[WEIGHTS_SEQ_NO]  # A runner ignores weights whose number it has seen.
        shared = ray.put(state)

        def run(runner: BatchedRunner) -> _T:
            runner.set_state(ray.get(shared))
            return task(runner)

        return list(self.env_runner_group.foreach_env_runner(run))


class StagedPPO(Staged, PPO):
    pass


class StagedAPPO(Staged, APPO):
    pass


class StagedIMPALA(Staged, IMPALA):
    pass


_STAGED: dict[str, tuple[Any, type]] = {
    "ppo": (StagedPPO, PPOLearner),
    "appo": (StagedAPPO, APPOLearner),
    "impala": (StagedIMPALA, IMPALALearner),
}
