"""A learner's state as one safetensors file. RLlib's own checkpoints are pickles, tied to its version."""

from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

FILE = "learner.safetensors"
_VERSION = "1"


def save_learner(
    folder: Path, network: nn.Module, clone: nn.Module | None, adam: torch.optim.Optimizer
) -> None:
    parts = {"network": network.state_dict(), "clone": {} if clone is None else clone.state_dict()}
    for name, weight in network.named_parameters():
        parts[f"adam/{name}"] = adam.state.get(weight, {})
    tensors = {f"{part}/{key}": each.cpu().clone() for part in parts for key, each in parts[part].items()}
    safetensors.torch.save_file(tensors, folder / FILE, {"version": _VERSION})


def restore_learner(folder: Path, network: nn.Module, adam: torch.optim.Optimizer) -> dict[str, Tensor]:
    """Returns the clone's weights, which are empty if there was no clone."""
    parts: dict[str, dict[str, Tensor]] = {}
    try:
        with safetensors.safe_open(folder / FILE, framework="pt") as saved:
            if (version := (saved.metadata() or {}).get("version")) != _VERSION:
                raise ValueError(f"the checkpoint has version {version}; upgrade balatro-rl")
            for name in saved.keys():  # noqa: SIM118
                part, _, key = name.rpartition("/")
                parts.setdefault(part, {})[key] = saved.get_tensor(name).clone()
    except safetensors.SafetensorError as error:
        raise ValueError(f"the checkpoint {folder.name} is damaged: {error}") from error
    network.load_state_dict(parts["network"])
    # The optimiser numbers the weights in its own order.
    names = {weight: f"adam/{name}" for name, weight in network.named_parameters()}
    order = [names[weight] for group in adam.param_groups for weight in group["params"]]
    moments = {number: parts[name] for number, name in enumerate(order) if name in parts}
    adam.load_state_dict(adam.state_dict() | {"state": moments})
    return parts.get("clone", {})
