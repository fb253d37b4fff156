"""A checkpoint: the learner as safetensors and the run's position as JSON.

RLlib's own checkpoints are pickles, which would not outlive an upgrade of Ray.
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import safetensors

from balatro_cluster.training.schedule import RunPosition

if TYPE_CHECKING:  # A run folder is checked without torch.
    from torch import Tensor, nn, optim

FILES = _LEARNER, _POSITION = ("learner.safetensors", "position.json")
_VERSION = "1"


class DamagedCheckpoint(ValueError):
    pass


def learner_bytes(network: "nn.Module", clone: "nn.Module | None", adam: "optim.Optimizer") -> bytes:
    from safetensors.torch import save

    parts = {"network": network.state_dict(), "clone": {} if clone is None else clone.state_dict()}
    for name, weight in network.named_parameters():
        parts[f"adam/{name}"] = adam.state.get(weight, {})
    tensors = {f"{part}/{key}": each.cpu().clone() for part in parts for key, each in parts[part].items()}
    return save(tensors, {"version": _VERSION})


def restore_learner(saved: bytes, network: "nn.Module", adam: "optim.Optimizer") -> dict[str, "Tensor"]:
    """Returns the clone's weights, which are empty if there was no clone."""
    from safetensors.torch import load

    parts: dict[str, dict[str, Tensor]] = {}
    for name, tensor in load(saved).items():
        part, _, key = name.rpartition("/")
        parts.setdefault(part, {})[key] = tensor.clone()
    network.load_state_dict(parts["network"])
    # The optimiser numbers the weights in its own order.
    names = {weight: f"adam/{name}" for name, weight in network.named_parameters()}
    order = [names[weight] for group in adam.param_groups for weight in group["params"]]
    moments = {number: parts[name] for number, name in enumerate(order) if name in parts}
    adam.load_state_dict(adam.state_dict() | {"state": moments})
    return parts.get("clone", {})


def write_checkpoint(folder: Path, learner: bytes, position: RunPosition) -> None:
    (folder / _LEARNER).write_bytes(learner)
    (folder / _POSITION).write_text(json.dumps(asdict(position)))


def read_checkpoint(folder: Path) -> tuple[bytes, RunPosition]:
    try:
        position = RunPosition(**json.loads((folder / _POSITION).read_bytes()))
        with safetensors.safe_open(folder / _LEARNER, framework="numpy") as saved:
            version = (saved.metadata() or {}).get("version")
    except FileNotFoundError as error:
        raise DamagedCheckpoint("is missing") from error
    except (safetensors.SafetensorError, ValueError, TypeError) as error:
        raise DamagedCheckpoint(f"is damaged ({error})") from error
    if version != _VERSION:
        raise ValueError(f"the checkpoint has version {version}; upgrade balatro-rl")
    return (folder / _LEARNER).read_bytes(), position
