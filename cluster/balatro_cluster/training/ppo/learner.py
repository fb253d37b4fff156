"""From fragments to a gradient step: the learner connector, and the Learner of every kind of stage."""

import math
import os
import time
from typing import Any

import torch
from ray.rllib.algorithms.appo.torch.appo_torch_learner import APPOTorchLearner
from ray.rllib.algorithms.impala.torch.impala_torch_learner import IMPALATorchLearner
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.connectors.connector_v2 import ConnectorV2
from ray.rllib.core import COMPONENT_RL_MODULE, DEFAULT_MODULE_ID, Columns
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from torch import Tensor
from torch.nn.utils import clip_grad_norm_

from balatro_cluster.runtime.ray_internals import WEIGHTS_AFTER_UPDATE
from balatro_cluster.training.checkpoint import learner_bytes, load_parts, restore_adam
from balatro_cluster.training.ppo.module import MaskedModule
from balatro_cluster.training.ppo.rollout import Fragment, PackedFragment, joined
from balatro_cluster.training.ppo.stages import LOSS, Batch, StageKind, Tensors, VTrace, stage_kind
from balatro_cluster.training.reports import RunFailure
from balatro_cluster.training.schedule import Hyperparameters
from balatro_cluster.training.staged import RunLearner
from balatro_cluster.training.stats import Figures
from balatro_policies.evaluator import tensors
from balatro_policies.network import entropy

_CLONE = "clone"
# A value error of some 30 million. No reward is meant to be that large, and float32 cannot mend it.
_DIVERGED_LOSS = 1e15


class _Policy:
    """What RLlib's V-trace losses ask of a distribution, several times faster than torch's `Categorical`."""

    def __init__(self, log_probabilities: Tensor) -> None:
        self._log_probabilities = log_probabilities

    @classmethod
    def from_logits(cls, logits: Tensor) -> "_Policy":
        return cls(logits)

    def logp(self, actions: Tensor) -> Tensor:
        return self._log_probabilities.gather(1, actions[:, None])[:, 0]

    def entropy(self) -> Tensor:
        return entropy(self._log_probabilities)


class StagedModule(MaskedModule):
    """In a learner, the stage decides how the network is called."""

    stage: StageKind
    stage_name: str | None

    def _forward_train(self, batch: Batch, **_: Any) -> Tensors:
        return self.stage.forward(self.network, batch)

    def get_train_action_dist_cls(self) -> type[_Policy]:
        return _Policy


class FragmentConnector(ConnectorV2):
    """Makes the train batch. It stands in for all of RLlib's learner connectors."""

    def __call__(
        self, *, rl_module: Any, episodes: list[Fragment | PackedFragment], **_: Any
    ) -> dict[str, Batch]:
        module: StagedModule = rl_module[DEFAULT_MODULE_ID].unwrapped()
        # Under APPO and IMPALA, fragments of the stage before may still arrive.
        fragments = [each.unpacked() for each in episodes if len(each) and each.stage == module.stage_name]
        device = next(module.parameters()).device
        size = torch.tensor(sum(map(len, fragments)), device=device)
        if module.stage.experiment.learner.count > 1:
            # A learner with one minibatch more than the others would wait for them for ever.
            torch.distributed.all_reduce(size, torch.distributed.ReduceOp.MIN)
        if not size:
            return {}
        rows = joined(fragments)[: int(size)]
        batch: Batch = tensors(rows.columns, device)
        batch[Columns.OBS] = tensors(rows.observations, device)
        module.stage.prepare(batch, module.network, module.frozen.get(_CLONE))
        return {DEFAULT_MODULE_ID: batch}


class StagedLearner(RunLearner):
    """The algorithm calls `enter` when a stage begins, and `begin` and `conclude` around each iteration."""

    _reach: tuple[set[Tensor], set[Tensor]] | None = None
    """The weights that the policy depends on, and those that the value does."""

    def build(self) -> None:
        if self.config.num_gpus_per_learner:
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            torch.use_deterministic_algorithms(True, warn_only=True)
        super().build()
        self._own: StagedModule = self.module[DEFAULT_MODULE_ID].unwrapped()

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        weights = self.get_parameters(self.module[module_id])
        adam = torch.optim.AdamW(weights, fused=True)
        self.register_optimizer(module_id=module_id, optimizer=adam, params=weights)

    def start_from(self, weights: dict[str, Tensor]) -> None:
        super().start_from(weights)
        self._own.freeze(_CLONE)

    def restore(self, saved: bytes) -> None:
        parts = load_parts(saved)
        self.network.load_state_dict(parts["network"])
        restore_adam(parts, {"network": self.network}, self.get_optimizer())
        if _CLONE in parts:
            self._own.freeze(_CLONE).load_state_dict(parts[_CLONE])

    def saved(self) -> bytes:
        clone = {name: each for name, each in self._own.frozen.items() if name == _CLONE}
        return learner_bytes({"network": self.network} | clone, self.get_optimizer())

    def enter(self, name: str | None, previous: str | None) -> None:
        """`previous` is the stage of the latest iteration, which is the same one in a resumed run."""
        old, new = stage_kind(self.experiment, previous), stage_kind(self.experiment, name)
        if name != previous and (old.clones_at_end or new.clones_at_start):
            self._own.freeze(_CLONE)
        if type(old) is not type(new):
            self.get_optimizer().state.clear()  # Adam's scales for one loss are wrong for another.
        self._own.stage, self._own.stage_name, self._reach = new, name, None

    def begin(self, now: Hyperparameters) -> None:
        self._now, self._seconds = now, 0.0
        self._figures: list[Tensors] = []
        self._divergence: str | None = None
        for group in self.get_optimizer().param_groups:
            group.update(lr=now.ppo.lr, weight_decay=now.ppo.weight_decay)

    def update(self, *, training_data: Any, timesteps: Any = None, **_: Any) -> Any:
        began, stage = time.monotonic(), self._own.stage
        # Not through `super`: IMPALA's hands the work to a thread, and waits for ever if that raises.
        results = TorchLearner.update(
            self,
            training_data=training_data,
            timesteps=timesteps,
            num_epochs=stage.ppo.epochs,
            minibatch_size=stage.minibatch_rows(),
            shuffle_batch_per_epoch=False,  # The runners have shuffled.
        )
        self._seconds += time.monotonic() - began
        return results

    def compute_loss_for_module(self, *, batch: Batch, fwd_out: Tensors, **_: Any) -> Tensor:
        self._reach = self._reach or self._trace(batch)
        figures = self._own.stage.loss(batch, fwd_out, self._now)
        self._figures.append({name: figure.detach() for name, figure in figures.items()})
        return figures[LOSS]

    def postprocess_gradients(self, gradients_dict: dict[Any, Tensor | None]) -> dict[Any, Tensor | None]:
        """Clips the weights that only the value uses on their own, so that neither loss starves the other."""
        assert self._reach is not None
        policy, value = self._reach
        if not self._own.stage.trains_policy:
            for weight in policy - value:
                weight.grad = None
        weights, most = self.get_optimizer().param_groups[0]["params"], self._now.ppo.max_grad_norm
        towers = [w for w in weights if w in policy], [w for w in weights if w not in policy]
        norms = [float(clip_grad_norm_(tower, most, foreach=True)) for tower in towers if tower]
        self._figures[-1]["learner/grad_norm"] = torch.tensor(math.hypot(*norms))
        return gradients_dict

    def apply_gradients(self, gradients_dict: dict[Any, Tensor | None]) -> None:
        """A divergence is only noted here: a learner that raised would leave the others waiting for it."""
        loss, norm = float(self._figures[-1][LOSS]), float(self._figures[-1]["learner/grad_norm"])
        if not (abs(loss) < _DIVERGED_LOSS and math.isfinite(norm)):
            self._divergence = self._divergence or f"a loss of {loss:.3g} and a gradient norm of {norm:.3g}"
        if self._divergence is None:
            self.get_optimizer().step()

    def conclude(self) -> Figures:
        """The means over the iteration's minibatches."""
        if self._divergence is not None:
            raise RunFailure(
                f"it diverged, with {self._divergence}; lower ppo.lr, or the size of the rewards"
            )
        names = self._figures[0] if self._figures else {}
        means = {name: float(torch.stack([each[name] for each in self._figures]).nanmean()) for name in names}
        means |= {"learner/lr": self._now.ppo.lr, "throughput/learning_seconds": self._seconds}
        return means | ({"learner/pull": self._now.kl_coeff} if self._own.stage.settings.pull else {})

    def _trace(self, batch: Batch) -> tuple[set[Tensor], set[Tensor]]:
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]

        def behind(output: Tensor | None) -> set[Tensor]:
            if output is None or not output.requires_grad:
                return set()
            gradients = torch.autograd.grad(output.sum(), weights, retain_graph=True, allow_unused=True)
            return {weight for weight, found in zip(weights, gradients, strict=True) if found is not None}

        outputs = self._own.stage.forward(self.network, batch)
        return behind(outputs.get("log_probabilities")), behind(outputs.get("values"))


class _VTraceLearner(StagedLearner):
    """In a `ppo` stage, the loss is that of RLlib's own learner."""

    _loss_keys: tuple[str, str]
    """Under which RLlib logs the policy's loss and the value's."""

    def enter(self, name: str | None, previous: str | None) -> None:
        super().enter(name, previous)
        self._own.make_target_networks()
        ppo, config = self._own.stage.ppo, self.config
        # RLlib halves the squared value error.
        config.gamma, config.vf_loss_coeff = ppo.gamma, 2 * ppo.value_weight
        config.clip_param, config.entropy_coeff = ppo.clip, ppo.entropy
        self.entropy_coeff_schedulers_per_module.clear()

    def update(self, *, return_state: bool = False, **options: Any) -> Any:
        results = super().update(**options)
        if return_state:
            state = self.get_state(components=COMPONENT_RL_MODULE, inference_only=True)
            results[WEIGHTS_AFTER_UPDATE] = state
        return results

    def compute_loss_for_module(self, *, batch: Batch, fwd_out: Tensors, **options: Any) -> Tensor:
        if isinstance(self._own.stage, VTrace):
            theirs = {
                Columns.ACTION_DIST_INPUTS: fwd_out["log_probabilities"],
                Columns.EMBEDDINGS: fwd_out["values"],
            }
            loss = super(StagedLearner, self).compute_loss_for_module(batch=batch, fwd_out=theirs, **options)
            logged = (self.metrics.peek((DEFAULT_MODULE_ID, key)) for key in self._loss_keys)
            policy, value = map(torch.as_tensor, logged)
            fwd_out = fwd_out | {LOSS: loss, "loss/policy": policy, "loss/value": 2 * value}
        return super().compute_loss_for_module(batch=batch, fwd_out=fwd_out)


class PPOLearner(StagedLearner, PPOTorchLearner):
    pass


class APPOLearner(_VTraceLearner, APPOTorchLearner):
    _loss_keys = ("policy_loss", "vf_loss")


class IMPALALearner(_VTraceLearner, IMPALATorchLearner):
    _loss_keys = ("mean_pi_loss", "mean_vf_loss")
