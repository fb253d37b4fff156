"""What each kind of stage minimises. Nothing here knows Ray."""

from collections.abc import Mapping

import torch
from torch import Tensor

from balatro_cluster.training.schedule import Lesson
from balatro_policies.network import entropy

TARGETS = "targets"
CLONE = "clone_logp"
# The pull of a critic stage. It matters only where the policy and the value share weights.
HOLD = 10.0


def stage_loss(
    lesson: Lesson, batch: Mapping[str, Tensor], log_probabilities: Tensor, values: Tensor
) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss, and figures by their names in TensorBoard."""
    ppo, kind = lesson.ppo, lesson.stage.kind
    figures = {"learner/entropy": entropy(log_probabilities).mean()}
    if CLONE in batch:
        clone = batch[CLONE]
        figures["learner/kl_to_clone"] = (clone.softmax(dim=1) * (clone - log_probabilities)).sum(1).mean()

    if kind == "imitate":
        figures |= _imitation(batch[TARGETS], log_probabilities)
        loss = figures["loss/imitation"]
    elif kind == "critic":
        loss = HOLD * figures["learner/kl_to_clone"]
    else:
        figures |= _surrogate(batch, log_probabilities, ppo.clip)
        loss = figures["loss/policy"] - ppo.entropy * figures["learner/entropy"]
        if lesson.pull:
            loss = loss + lesson.pull * figures["learner/kl_to_clone"]

    if "value_targets" in batch:  # Replays have none.
        returns = batch["value_targets"]
        figures["loss/value"] = (values - returns).square().mean()
        figures["learner/explained_variance"] = (1 - (returns - values).var() / returns.var()).clamp(min=-1)
        loss = loss + ppo.value_weight * figures["loss/value"]
    return loss, {name: figure.detach() for name, figure in (figures | {"loss/total": loss}).items()}


def _imitation(targets: Tensor, log_probabilities: Tensor) -> dict[str, Tensor]:
    """A row of zeros has no label, and counts for nothing."""
    labelled = targets.sum(dim=1)
    count = labelled.sum().clamp(min=1)
    chosen = targets.gather(1, log_probabilities.argmax(dim=1, keepdim=True))[:, 0]
    return {
        "loss/imitation": -(targets * log_probabilities).sum() / count,
        "imitation/agreement": (labelled * (chosen == targets.amax(dim=1))).sum() / count,
        "imitation/labelled": labelled.mean(),
    }


def _surrogate(batch: Mapping[str, Tensor], log_probabilities: Tensor, clip: float) -> dict[str, Tensor]:
    change = log_probabilities.gather(1, batch["actions"][:, None])[:, 0] - batch["action_logp"]
    ratio, advantages = change.exp(), batch["advantages"]
    return {
        "loss/policy": -torch.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip)).mean(),
        "learner/clip_fraction": ((ratio - 1).abs() > clip).float().mean(),
        "learner/approx_kl": (ratio - 1 - change).mean(),
    }
