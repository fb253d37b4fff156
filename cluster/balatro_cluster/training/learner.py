"""The RLlib learner for every kind of stage."""

import copy
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from ray.rllib.core import DEFAULT_MODULE_ID, Columns
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from torch import Tensor

from balatro_cluster.training.checkpoint import restore_learner, save_learner
from balatro_cluster.training.losses import CLONE, stage_loss
from balatro_cluster.training.rollout import Fragment, brought_up_to_date, training_batch
from balatro_cluster.training.schedule import Lesson
from balatro_policies.network import BaseNetwork


class StagedLearner(TorchLearner):
    """Call `prepare` before each update. The clone is a frozen copy of the network, which pulls on it."""

    _clone: BaseNetwork | None = None
    _reach: tuple[set[Tensor], set[Tensor]] | None = None
    """The weights that the policy depends on, and those that the value does."""

    @property
    def network(self) -> BaseNetwork:
        network: BaseNetwork = self.module[DEFAULT_MODULE_ID].network
        return network

    def freeze_clone(self) -> BaseNetwork:
        self._clone = copy.deepcopy(self.network).requires_grad_(False)
        return self._clone

    def forget_moments(self) -> None:
        """Adam's scales for one loss are wrong for another."""
        self.get_optimizer().state.clear()

    def prepare(self, lesson: Lesson, fragments: Sequence[Fragment]) -> MultiAgentBatch:
        self._lesson = lesson
        self._figures: list[dict[str, Tensor]] = []
        for group in self.get_optimizer().param_groups:
            group.update(lr=lesson.ppo.lr, weight_decay=lesson.ppo.weight_decay)
        rows = sum(map(len, fragments))
        fragments = [brought_up_to_date(each, self.network, lesson.ppo) for each in fragments]
        batch = training_batch(fragments, self.device)
        if self._clone is not None and lesson.stage.kind != "imitate":
            size, seen = lesson.ppo.minibatch, batch[Columns.OBS]
            parts = ({key: seen[key][at : at + size] for key in seen} for at in range(0, rows, size))
            batch[CLONE] = torch.cat([self._clone(part)[0] for part in parts])
        return MultiAgentBatch({DEFAULT_MODULE_ID: SampleBatch(batch)}, rows)

    def figures(self) -> dict[str, float]:
        """Means over the latest update's minibatches."""
        means = {
            name: float(torch.stack([each[name] for each in self._figures]).nanmean())
            for name in self._figures[0]
        }
        means["learner/lr"] = self.get_optimizer().param_groups[0]["lr"]
        return means | ({"learner/pull": self._lesson.pull} if self._lesson.stage.pull else {})

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        weights = self.get_parameters(self.module[module_id])
        self.register_optimizer(module_id=module_id, optimizer=torch.optim.AdamW(weights), params=weights)

    def compute_loss_for_module(self, *, batch: Any, fwd_out: dict[str, Tensor], **_: Any) -> Tensor:
        log_probabilities, values = fwd_out[Columns.ACTION_DIST_INPUTS], fwd_out[Columns.VF_PREDS]
        policy, value = self._reach = self._reach or (self._behind(log_probabilities), self._behind(values))
        if self._lesson.stage.kind == "critic" and policy.isdisjoint(value):
            log_probabilities = log_probabilities.detach()
        loss, figures = stage_loss(self._lesson, batch, log_probabilities, values)
        self._figures.append(figures)
        return loss

    def postprocess_gradients(self, gradients_dict: dict[Any, Tensor | None]) -> dict[Any, Tensor]:
        """Clips the weights that only the value uses on their own, so that neither loss starves the other."""
        assert self._reach is not None
        policy, value = self._reach
        weights = list(self.network.parameters())
        if self._lesson.stage.kind == "critic":
            for weight in policy - value:
                weight.grad = None
        towers = [w for w in weights if w in policy], [w for w in weights if w not in policy]
        most = self._lesson.ppo.max_grad_norm
        self._norms = [float(torch.nn.utils.clip_grad_norm_(tower, most)) for tower in towers if tower]
        return {self.get_param_ref(weight): weight.grad for weight in weights if weight.grad is not None}

    def apply_gradients(self, gradients_dict: dict[Any, Tensor]) -> None:
        """Skips gradients that are not finite. The norms tell that much sooner than RLlib's check of each."""
        if math.isfinite(sum(self._norms)):
            self.get_optimizer().step()

    def save_to(self, folder: Path) -> None:
        save_learner(folder, self.network, self._clone, self.get_optimizer())

    def restore_from(self, folder: Path) -> None:
        if clone := restore_learner(folder, self.network, self.get_optimizer()):
            self.freeze_clone().load_state_dict(clone)

    def _behind(self, output: Tensor) -> set[Tensor]:
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        gradients = torch.autograd.grad(output.sum(), weights, retain_graph=True, allow_unused=True)
        return {weight for weight, gradient in zip(weights, gradients, strict=True) if gradient is not None}
