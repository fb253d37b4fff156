"""RLlib's PPO, with a lesson for each iteration in place of fixed settings."""

from typing import Any

import ray
from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.core import COMPONENT_LEARNER, COMPONENT_RL_MODULE
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, LEARNER_RESULTS

from balatro_cluster.experiment import Experiment
from balatro_cluster.training.learner import StagedLearner
from balatro_cluster.training.reports import Tally
from balatro_cluster.training.rllib_parts import BatchedRunner, MaskedModule
from balatro_cluster.training.schedule import Lesson
from balatro_envs.seeds import seed_list


def fitted(config: AlgorithmConfig, experiment: Experiment, first_stream: int | None, gpu: bool) -> Any:
    """Runner `n` plays seed stream `first_stream + n`; with None, every runner plays a random one."""
    rollout = experiment.rollout
    model = {"encoding": experiment.env_id, "network": experiment.network.model_dump()}
    return (
        config.environment(env_config={"experiment": experiment, "first_stream": first_stream})
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule, model_config=model))
        .env_runners(
            env_runner_cls=BatchedRunner,
            num_env_runners=rollout.runners,
            num_envs_per_env_runner=rollout.envs,
            rollout_fragment_length="auto" if experiment.real_games.role == "alone" else rollout.steps,
            sample_timeout_s=600,
            # The runners have no connector state, and exchanging it would wait on the slowest.
            merge_env_runner_states=False,
            broadcast_env_runner_states=False,
        )
        .learners(
            # A remote learner would listen on every interface, outside Ray's authentication.
            num_learners=0,
            num_gpus_per_learner=int(gpu),
            add_default_connectors_to_learner_pipeline=False,
        )
        .training(train_batch_size_per_learner=experiment.batch)
        .fault_tolerance(delay_between_env_runner_restarts_s=0)
        .reporting(log_gradients=False)
    )


def ppo_config(experiment: Experiment, first_stream: int | None, gpu: bool) -> Any:
    config = fitted(PPOConfig(), experiment, first_stream, gpu)
    return config.learners(learner_class=StagedLearner).training(minibatch_size=experiment.batch)


class StagedPPO(PPO):
    """Set `lesson` before each iteration."""

    lesson: Lesson

    @property
    def learner(self) -> StagedLearner:
        learner: StagedLearner = self.learner_group._learner
        return learner

    def training_step(self) -> None:
        lesson = self.lesson

        def sample(runner: BatchedRunner) -> Any:
            try:
                return runner.sample(lesson), runner.get_metrics()
            except ValueError as error:  # RLlib would replace the runner, again and again.
                return error

        answers = self.env_runner_group.foreach_env_runner(
            sample,
            local_env_runner=not self.config.num_env_runners,
            timeout_seconds=self.config.sample_timeout_s,
        )
        for answer in answers:
            if isinstance(answer, ValueError):
                raise answer
        fragments = [fragment for sampled, _ in answers for fragment in sampled]
        if not fragments:
            return
        self.metrics.aggregate([metrics for _, metrics in answers], key=ENV_RUNNER_RESULTS)
        results = self.learner_group.update(
            batch=self.learner.prepare(lesson, fragments),
            num_epochs=lesson.ppo.epochs,
            minibatch_size=lesson.ppo.minibatch,
            # `prepare` has shuffled. RLlib's own shuffling would take a tenth of the time.
            shuffle_batch_per_epoch=False,
        )
        self.metrics.aggregate(results, key=LEARNER_RESULTS)
        share_weights(self)


def share_weights(algorithm: Any) -> None:
    """Waits for the runners. RLlib's `sync_weights` skips one that has not yet taken the last weights."""
    part = f"{COMPONENT_LEARNER}/{COMPONENT_RL_MODULE}"
    state = algorithm.learner_group.get_state(components=part, inference_only=True)[COMPONENT_LEARNER]
    if algorithm.config.num_env_runners:
        stored = ray.put(state)
        algorithm.env_runner_group.foreach_env_runner(
            lambda runner: runner.set_state(ray.get(stored)), local_env_runner=False
        )
    algorithm.env_runner.set_state(state)


def validate(algorithm: Any, games: int) -> Tally:
    """Plays each of the first validation seeds once, shared out among the runners."""
    seeds, group = seed_list("validation", games), algorithm.env_runner_group
    runners = group.healthy_worker_ids() or [0]
    shares = {runner: seeds[place :: len(runners)] for place, runner in enumerate(runners)}
    played = dict(
        group.foreach_env_runner(
            lambda runner: (runner.worker_index, runner.validate(shares[runner.worker_index])),
            local_env_runner=False,
        )
    )
    total = Tally()
    for runner, share in shares.items():
        # The learner's process plays the share of a runner that has died.
        total.merge(played[runner] if runner in played else algorithm.env_runner.validate(share))
    return total
