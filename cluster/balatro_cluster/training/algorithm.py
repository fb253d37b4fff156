"""RLlib algorithms that follow a lesson for each iteration, in place of fixed settings."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import ray
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.rllib.core import COMPONENT_LEARNER, COMPONENT_RL_MODULE
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, LEARNER_RESULTS

from balatro_cluster.experiments.schema import Experiment, Stage
from balatro_cluster.training.learner import StagedLearner
from balatro_cluster.training.reports import Tally
from balatro_cluster.training.rllib_parts import BatchedRunner, MaskedModule
from balatro_cluster.training.rollout import Fragment
from balatro_cluster.training.schedule import Lesson
from balatro_envs.seeds import seed_list

SAMPLE_SECONDS = 600
_POLL_SECONDS = 0.02
_SAMPLING = "sampling"


def ppo_config(experiment: Experiment, first_stream: int | None, gpu: bool) -> PPOConfig:
    """Runner `n` plays seed stream `first_stream + n`; with None, every runner plays a random one."""
    rollout = experiment.rollout
    model = {"encoding": experiment.env_id, "network": experiment.network.model_dump()}
    return (
        PPOConfig()
        .environment(env_config={"experiment": experiment, "first_stream": first_stream})
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule, model_config=model))
        .env_runners(
            env_runner_cls=BatchedRunner,
            num_env_runners=rollout.runners,
            num_envs_per_env_runner=rollout.envs,
            rollout_fragment_length="auto" if experiment.real_games.role == "alone" else rollout.steps,
            max_requests_in_flight_per_env_runner=1,
            # The runners have no connector state, and exchanging it would wait on the slowest.
            merge_env_runner_states=False,
            broadcast_env_runner_states=False,
        )
        .learners(
            learner_class=StagedLearner,
            # A remote learner would listen on every interface, outside Ray's authentication.
            num_learners=0,
            num_gpus_per_learner=int(gpu),
            add_default_connectors_to_learner_pipeline=False,
        )
        .training(train_batch_size_per_learner=experiment.batch, minibatch_size=experiment.batch)
        .fault_tolerance(delay_between_env_runner_restarts_s=0)
        .reporting(log_gradients=False)
    )


class _Answer(NamedTuple):
    stage: Stage
    fragments: list[Fragment]
    metrics: Any
    refusal: ValueError | None = None


def _sample(runner: BatchedRunner, lesson: Lesson) -> _Answer:
    try:
        return _Answer(lesson.stage, runner.sample(lesson), runner.get_metrics())
    except ValueError as error:  # Such as a damaged replay. RLlib would replace the runner, again and again.
        return _Answer(lesson.stage, [], None, error)


class StagedPPO(PPO):
    """The runners and the learner take turns. Set `lesson` before each iteration."""

    lesson: Lesson

    @property
    def learner(self) -> StagedLearner:
        learner: StagedLearner = self.learner_group._learner
        return learner

    def training_step(self) -> None:
        answers = self._gather(self.lesson)
        for answer in answers:
            if answer.refusal is not None:
                raise answer.refusal
        fragments = [fragment for answer in answers for fragment in answer.fragments]
        if not fragments:
            return
        self.metrics.aggregate([answer.metrics for answer in answers], key=ENV_RUNNER_RESULTS)
        results = self.learner_group.update(
            batch=self.learner.prepare(self.lesson, fragments),
            num_epochs=self.lesson.ppo.epochs,
            minibatch_size=self.lesson.ppo.minibatch,
            # `prepare` has shuffled. RLlib's own shuffling would take a tenth of the time.
            shuffle_batch_per_epoch=False,
        )
        self.metrics.aggregate(results, key=LEARNER_RESULTS)

    def validate_policy(self, games: int) -> Tally:
        """Plays each of the first validation seeds once, shared out among the runners."""
        seeds, runners = seed_list("validation", games), self.env_runner_group.healthy_worker_ids() or [0]
        shares = {runner: seeds[place :: len(runners)] for place, runner in enumerate(runners)}
        task = self._with_weights(
            lambda runner: (runner.worker_index, runner.validate(shares[runner.worker_index]))
        )
        played = dict(self.env_runner_group.foreach_env_runner(task, local_env_runner=False))
        total = Tally()
        for number, share in shares.items():
            # Without runners, or in place of one that has died, the learner's process plays.
            total.merge(played[number] if number in played else self._current_runner().validate(share))
        return total

    def _gather(self, lesson: Lesson) -> list[_Answer]:
        if not self.config.num_env_runners:
            return [_sample(self._current_runner(), lesson)]
        answers: list[_Answer] = self.env_runner_group.foreach_env_runner(
            self._with_weights(lambda runner: _sample(runner, lesson)),
            local_env_runner=False,
            timeout_seconds=SAMPLE_SECONDS,
        )
        return answers

    def _with_weights(self, task: Callable[[BatchedRunner], Any]) -> Callable[[BatchedRunner], Any]:
        """The weights travel with each task. RLlib's `sync_weights` would skip a runner that is busy."""
        weights = ray.put(self._weights())

        def run(runner: BatchedRunner) -> Any:
            runner.set_state(ray.get(weights))
            return task(runner)

        return run

    def _current_runner(self) -> BatchedRunner:
        runner: BatchedRunner = self.env_runner
        runner.set_state(self._weights())
        return runner

    def _weights(self) -> Any:
        part = f"{COMPONENT_LEARNER}/{COMPONENT_RL_MODULE}"
        return self.learner_group.get_state(components=part, inference_only=True)[COMPONENT_LEARNER]


class StagedAPPO(StagedPPO):
    """The runners play on while the learner learns, and a batch is made of whichever answer first."""

    def _gather(self, lesson: Lesson) -> list[_Answer]:
        group, deadline = self.env_runner_group, time.monotonic() + SAMPLE_SECONDS
        task = self._with_weights(lambda runner: _sample(runner, lesson))
        answers: list[_Answer] = []
        while True:
            group.foreach_env_runner_async(task, tag=_SAMPLING)  # Only idle runners get it.
            enough = len(answers) >= self.config.num_env_runners
            if enough or not group.num_healthy_remote_workers() or time.monotonic() > deadline:
                return answers
            ready = group.fetch_ready_async_reqs(tags=_SAMPLING, timeout_seconds=_POLL_SECONDS)
            answers += [answer for _, answer in ready if answer.stage == lesson.stage]
