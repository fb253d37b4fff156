"""The kinds of stage. Each says how a runner plays, which rows that makes, and what the learner minimises."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.nodes.sent_files import located
from balatro_cluster.training.launch.sources import located_agent
from balatro_cluster.training.ppo.rollout import (
    Arrays,
    Collector,
    Fragment,
    Rollout,
    arrange,
    estimate_advantages,
)
from balatro_cluster.training.schedule import Hyperparameters
from balatro_cluster.workers.remote_batch import RemoteBatch
from balatro_policies.lessons import ReplayLessons, Teacher
from balatro_policies.network import MASK, BaseNetwork, draw_actions, entropy

Batch = dict[str, Any]
"""A fragment's columns as tensors, and its observations under `obs`."""
Tensors = dict[str, Tensor]

TARGETS = "targets"
CLONE = "clone_logp"
LOSS = "loss/total"


class StageKind:
    """Each runner and each learner makes one when the stage begins. This base learns the value alone."""

    clones_at_start = False
    clones_at_end = False
    """When the network is copied as the clone, which later stages may be pulled toward."""
    trains_policy = True
    """If not, the weights that only the policy uses are left alone, weight decay included."""

    def __init__(self, experiment: Experiment, name: str | None) -> None:
        self.experiment = experiment
        self.settings = experiment.stage_named(name)
        self.ppo = experiment.ppo_in(self.settings)

    # In a runner.

    def sample(self, collector: Collector, steps: int) -> Fragment:
        rollout = collector.play(steps, self.act, self.ppo.gamma)
        rows = collector.generator.permutation(rollout.rewards.size).reshape(rollout.rewards.shape)
        return Fragment(*arrange(rollout.observations, self.columns(collector, rollout), rows))

    def act(self, collector: Collector) -> Arrays:
        """The `actions` for `collector.observation`, and whatever else `columns` needs of this step."""
        log_probabilities, values = collector.network.predict(collector.observation)
        actions = draw_actions(log_probabilities, collector.generator)
        action_logp = log_probabilities.gather(1, actions[:, None])[:, 0]
        return {"actions": actions.numpy(), "action_logp": action_logp.numpy(), "values": values.numpy()}

    def columns(self, collector: Collector, rollout: Rollout) -> Arrays:
        """What the loss needs beside the observations, as arrays of [time, game, ...]."""
        columns, ppo = dict(rollout.choices), self.ppo
        values = np.vstack([columns.pop("values"), collector.values(rollout.observations[-1])])
        estimate = partial(estimate_advantages, rollout.rewards, values, rollout.ended, ppo.gamma)
        advantages = estimate(ppo.gae_lambda)
        surplus = advantages if ppo.value_lambda is None else estimate(ppo.value_lambda)
        return columns | {"advantages": advantages, "value_targets": surplus + values[:-1]}

    # In a learner.

    def prepare(self, batch: Batch, network: BaseNetwork, clone: BaseNetwork | None) -> None:
        """May change an iteration's whole batch before it is cut into minibatches."""
        if clone is not None:
            size, seen = self.ppo.minibatch, batch["obs"]
            starts = range(0, len(seen[MASK]), size)
            parts = ({key: seen[key][at : at + size] for key in seen} for at in starts)
            batch[CLONE] = torch.cat([clone(part)[0] for part in parts])

    def minibatch_rows(self) -> int:
        return self.ppo.minibatch // self.experiment.learner.count

    def forward(self, network: BaseNetwork, batch: Batch) -> Tensors:
        """Every use of the network's weights belongs here, where several learners can share its gradients."""
        log_probabilities, values = network(batch["obs"])
        return {"log_probabilities": log_probabilities, "values": values}

    def loss(self, batch: Batch, outputs: Tensors, now: Hyperparameters) -> Tensors:
        """The minibatch's figures, by their names in TensorBoard. `LOSS` is the one that is minimised."""
        figures = self._about_policy(batch, outputs)
        if (returns := batch.get("value_targets")) is None:
            return figures | {LOSS: outputs["values"].new_zeros(())}
        errors = outputs["values"] - returns
        figures["loss/value"] = errors.square().mean()
        figures["learner/explained_variance"] = (1 - errors.detach().var() / returns.var()).clamp(min=-1)
        return figures | {LOSS: now.ppo.value_weight * figures["loss/value"]}

    def _about_policy(self, batch: Batch, outputs: Tensors) -> Tensors:
        figures = {"learner/entropy": entropy(outputs["log_probabilities"]).mean()}
        if (clone := batch.get(CLONE)) is not None:
            gaps = clone - outputs["log_probabilities"]
            figures["learner/kl_to_clone"] = (clone.softmax(dim=1) * gaps).sum(dim=1).mean()
        return figures


class Imitate(StageKind):
    """Learns a teacher's choices, or those in replays. A teacher only labels positions: the network plays."""

    clones_at_end = True
    _teacher: Teacher | None = None
    _replays: ReplayLessons | None = None

    def sample(self, collector: Collector, steps: int) -> Fragment:
        if self.settings.replays is None:
            return super().sample(collector, steps)
        if self._replays is None:
            env, seed = collector.env, int(collector.generator.integers(2**32))
            folder = located(self.settings.replays)
            self._replays = ReplayLessons(folder, env.encoding.name, env.settings, seed)
        observations, targets = self._replays.take(collector.env.num_envs * steps)
        rows = collector.generator.permutation(len(targets))[None]
        return Fragment(*arrange([observations], {TARGETS: targets[None]}, rows))

    def act(self, collector: Collector) -> Arrays:
        env, teacher, temperature = collector.env, self.settings.teacher, self.settings.temperature
        assert teacher is not None
        if isinstance(env, RemoteBatch):  # The teacher must be where the games are.
            return {TARGETS: env.targets(teacher, temperature)} | super().act(collector)
        self._teacher = self._teacher or Teacher(env, located_agent(teacher), temperature)
        return {TARGETS: self._teacher.targets()} | super().act(collector)

    def prepare(self, batch: Batch, network: BaseNetwork, clone: BaseNetwork | None) -> None:
        pass

    def loss(self, batch: Batch, outputs: Tensors, now: Hyperparameters) -> Tensors:
        figures = super().loss(batch, outputs, now)
        targets, log_probabilities = batch[TARGETS], outputs["log_probabilities"]
        labelled = targets.sum(dim=1)  # A row of zeros has no label, and counts for nothing.
        count = labelled.sum().clamp(min=1)
        cross_entropy = -(targets * log_probabilities).sum()
        chosen = targets.gather(1, log_probabilities.argmax(dim=1, keepdim=True))[:, 0]
        return figures | {
            "loss/imitation": cross_entropy / count,
            "imitation/agreement": (labelled * (chosen == targets.amax(dim=1))).sum() / count,
            "imitation/labelled": labelled.mean(),
            LOSS: figures[LOSS] + cross_entropy / len(targets),
        }


class Critic(StageKind):
    """Learns the value of a policy that stays as it is."""

    clones_at_start = True
    trains_policy = False
    # It holds the weights that the policy shares with the value.
    _KL_COEFF = 10.0

    def forward(self, network: BaseNetwork, batch: Batch) -> Tensors:
        outputs = super().forward(network, batch)
        if network.settings.separate_value and not network.settings.custom:
            outputs["log_probabilities"] = outputs["log_probabilities"].detach()
        return outputs

    def loss(self, batch: Batch, outputs: Tensors, now: Hyperparameters) -> Tensors:
        figures = super().loss(batch, outputs, now)
        return figures | {LOSS: figures[LOSS] + self._KL_COEFF * figures["learner/kl_to_clone"]}


class Reinforce(StageKind):
    """Improves the policy by PPO's clipped surrogate."""

    def prepare(self, batch: Batch, network: BaseNetwork, clone: BaseNetwork | None) -> None:
        super().prepare(batch, network, clone)
        advantages = batch["advantages"].double()
        count = advantages.new_tensor(len(advantages))
        sums = torch.stack([count, advantages.sum(), advantages.square().sum()])
        if self.experiment.learner.count > 1:
            torch.distributed.all_reduce(sums)
        mean, mean_square = sums[1:] / sums[0]
        deviation = (mean_square - mean**2).clamp(min=0).sqrt()
        batch["advantages"] = ((advantages - mean) / (deviation + 1e-8)).float()

    def loss(self, batch: Batch, outputs: Tensors, now: Hyperparameters) -> Tensors:
        figures, clip = super().loss(batch, outputs, now), now.ppo.clip
        logp = outputs["log_probabilities"].gather(1, batch["actions"][:, None])[:, 0]
        change = logp - batch["action_logp"]
        ratio, advantages = change.exp(), batch["advantages"]
        surrogate = -torch.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip)).mean()
        loss = figures[LOSS] + surrogate - now.ppo.entropy * figures["learner/entropy"]
        ratio, change = ratio.detach(), change.detach()
        return figures | {
            "loss/policy": surrogate,
            "learner/clip_fraction": ((ratio - 1).abs() > clip).float().mean(),
            "learner/approx_kl": (ratio - 1 - change).mean(),
            LOSS: _pulled(loss, figures, now),
        }


class VTrace(StageKind):
    """Improves the policy by RLlib's loss for APPO or IMPALA, which the learner puts among the outputs.

    That loss takes each game's steps in order, and then one row that only gives the last position's value.
    """

    # With this as its log-probability, the last row's importance ratio is 0, and so is its error.
    _UNPLAYED_LOGP = 30.0

    def sample(self, collector: Collector, steps: int) -> Fragment:
        rollout = collector.play(steps, self.act, self.ppo.gamma)
        games = collector.env.num_envs

        def then(column: Any, last: Any) -> Any:
            return np.vstack([column, np.broadcast_to(last, games).astype(column.dtype)])

        columns = {
            "actions": then(rollout.choices["actions"], rollout.observations[-1][MASK].argmax(axis=1)),
            "action_logp": then(rollout.choices["action_logp"], self._UNPLAYED_LOGP),
            "rewards": then(rollout.rewards, 0),
            "terminateds": then(rollout.ended, False),
            "loss_mask": then(np.ones_like(rollout.ended), False),
        }
        rows = np.arange(games * (steps + 1)).reshape(games, -1).T
        return Fragment(*arrange(rollout.observations, columns, rows), shuffled=False)

    def minibatch_rows(self) -> int:
        steps = self.experiment.rollout.steps
        return max(super().minibatch_rows() // steps, 1) * (steps + 1)

    def loss(self, batch: Batch, outputs: Tensors, now: Hyperparameters) -> Tensors:
        figures = self._about_policy(batch, outputs)
        figures |= {name: outputs[name] for name in ("loss/policy", "loss/value")}
        return figures | {LOSS: _pulled(outputs[LOSS], figures, now)}


class _AfterSelfPlay(StageKind):
    """Self-play has an algorithm of its own. This stands for it as the stage before."""

    clones_at_end = True


def stage_kind(experiment: Experiment, name: str | None) -> StageKind:
    """To add a kind, subclass `StageKind`, list it here, and give `Stage` its keys."""
    kinds = {"imitate": Imitate, "critic": Critic, "ppo": VTrace if experiment.asynchronous else Reinforce}
    return kinds.get(experiment.stage_named(name).kind, _AfterSelfPlay)(experiment, name)


def _pulled(loss: Tensor, figures: Tensors, now: Hyperparameters) -> Tensor:
    return loss + now.kl_coeff * figures["learner/kl_to_clone"] if now.kl_coeff else loss
