"""The three parts that fit stock PPO to a batched env: a module, an env runner and a learner connector."""

from collections.abc import Sequence
from typing import Any, Self

import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.connectors.connector_v2 import ConnectorV2
from ray.rllib.core import DEFAULT_MODULE_ID, Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from torch import Tensor

import balatro_envs
from balatro_cluster.experiment import Experiment
from balatro_cluster.real.feed import RealFeed
from balatro_cluster.training.reports import Tally
from balatro_cluster.training.rollout import Collector, Fragment, make_env, training_batch
from balatro_policies.network import build_network, entropy
from balatro_policies.network_settings import NetworkSettings

TALLIES = "tallies"


def ppo_config(experiment: Experiment, first_stream: int | None, gpu: bool) -> PPOConfig:
    """Runner `n` plays seed stream `first_stream + n`; with None, every runner plays a random one."""
    ppo, rollout = experiment.ppo, experiment.rollout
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
            sample_timeout_s=600,
            # The runners have no connector state, and exchanging it would wait on the slowest.
            merge_env_runner_states=False,
            broadcast_env_runner_states=False,
        )
        .learners(
            # A remote learner would listen on every interface, outside Ray's authentication.
            num_learners=0,
            num_gpus_per_learner=int(gpu),
            learner_connector=lambda *spaces, device=None: FragmentsToBatch(),
            add_default_connectors_to_learner_pipeline=False,
        )
        .training(
            lr=ppo.lr,
            gamma=ppo.gamma,
            lambda_=ppo.gae_lambda,
            clip_param=ppo.clip,
            entropy_coeff=ppo.entropy,
            vf_loss_coeff=ppo.value_weight,
            # RLlib clamps the squared error, which would leave a badly wrong value without a gradient.
            vf_clip_param=float("inf"),
            use_kl_loss=False,
            kl_coeff=0.0,
            grad_clip=ppo.max_grad_norm,
            grad_clip_by="global_norm",
            num_epochs=ppo.epochs,
            minibatch_size=ppo.minibatch,
            # The connector has shuffled. RLlib's own shuffling would take a tenth of the time.
            shuffle_batch_per_epoch=False,
            train_batch_size_per_learner=experiment.batch,
        )
        .fault_tolerance(delay_between_env_runner_restarts_s=0)
        .reporting(log_gradients=False)
    )


class MaskedCategorical:
    """As much of an action distribution as PPO's loss uses. The network has masked and normalised already."""

    def __init__(self, log_probabilities: Tensor) -> None:
        self._log_probabilities = log_probabilities

    @classmethod
    def from_logits(cls, logits: Tensor) -> Self:
        return cls(logits)

    def logp(self, actions: Tensor) -> Tensor:
        return self._log_probabilities.gather(1, actions[:, None])[:, 0]

    def entropy(self) -> Tensor:
        return entropy(self._log_probabilities)


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        encoding = balatro_envs.encoding_named(self.model_config["encoding"])
        self.network = build_network(encoding, NetworkSettings(**self.model_config["network"]))
        self.action_dist_cls = MaskedCategorical

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        log_probabilities, values = self.network(batch[Columns.OBS])
        # PPO hands the embeddings back to `compute_values`, so the network runs once.
        return {Columns.ACTION_DIST_INPUTS: log_probabilities, Columns.EMBEDDINGS: values}

    def compute_values(self, batch: dict[str, Any], embeddings: Tensor | None = None) -> Tensor:
        return self._forward(batch)[Columns.EMBEDDINGS] if embeddings is None else embeddings


class BatchedRunner(SingleAgentEnvRunner):
    """Steps all its games as one batch. RLlib's own runner unpacks every step into episodes."""

    _real: RealFeed | None = None

    def make_env(self) -> None:
        self._experiment: Experiment = self.config.env_config["experiment"]
        self._collector: Collector | None = None
        self.env = make_env(self._experiment, (self.worker_index or 1) - 1)
        self.num_envs = self.env.num_envs

    def sample(self, **_: Any) -> list[Fragment]:
        fragments, tally = [], Tally()
        if self._experiment.real_games.role != "alone":
            if self._collector is None:
                self._collector = Collector(self.env, self.module.network, self._experiment, self._stream())
            fragment, tally = self._collector.collect(self._experiment.rollout.steps)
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

    def stop(self) -> None:
        if self._real is not None:
            self._real.close()
        super().stop()

    def _stream(self) -> int | None:
        first: int | None = self.config.env_config["first_stream"]
        replacement = self.worker_index and ray.get_runtime_context().was_current_actor_reconstructed
        # A runner that replaces a dead one must not play that one's games again.
        return None if first is None or replacement else first + (self.worker_index or 0)


class FragmentsToBatch(ConnectorV2):
    def __call__(self, *, rl_module: Any, episodes: Sequence[Fragment], **_: Any) -> dict[str, Any]:
        device = next(rl_module[DEFAULT_MODULE_ID].parameters()).device
        batch = training_batch(episodes, device)
        # The loss wants this column, but looks into it only for the KL term, which is off.
        batch[Columns.ACTION_DIST_INPUTS] = torch.zeros(len(batch[Columns.ACTIONS]), 1, device=device)
        return {DEFAULT_MODULE_ID: batch}
