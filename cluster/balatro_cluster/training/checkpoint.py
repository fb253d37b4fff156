"""A checkpoint: the learner as safetensors and the run's position as JSON.

RLlib's own checkpoints are pickles, which would not outlive an upgrade of Ray.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import safetensors

from balatro_cluster.training.schedule import RunPosition

if TYPE_CHECKING:  # A run folder is checked without torch.
    from torch import Tensor, nn, optim

FILES = _LEARNER, _POSITION = ("learner.safetensors", "position.json")
_VERSION = "1"
Parts = dict[str, dict[str, "Tensor"]]


class DamagedCheckpoint(ValueError):
    pass


def learner_bytes(modules: "Mapping[str, nn.Module]", adam: "optim.Optimizer | None" = None) -> bytes:
    """The module `network` is the one that plays."""
    from safetensors.torch import save

    parts = {part: module.state_dict() for part, module in modules.items()}
    if adam is not None:
        parts |= {name: adam.state.get(weight, {}) for weight, name in _moment_names(modules, adam).items()}
    tensors = {f"{part}/{key}": each.cpu().clone() for part in parts for key, each in parts[part].items()}
    return save(tensors, {"version": _VERSION})


def load_parts(saved: bytes) -> Parts:
    from safetensors.torch import load

    parts: Parts = {}
    for name, tensor in load(saved).items():
        part, _, key = name.rpartition("/")
        parts.setdefault(part, {})[key] = tensor.clone()
    return parts


def restore_adam(parts: Parts, modules: "Mapping[str, nn.Module]", adam: "optim.Optimizer") -> None:
    names = _moment_names(modules, adam).values()
    moments = {number: parts[name] for number, name in enumerate(names) if name in parts}
    adam.load_state_dict(adam.state_dict() | {"state": moments})


def _moment_names(modules: "Mapping[str, nn.Module]", adam: "optim.Optimizer") -> dict["Tensor", str]:
    """Of the optimiser's weights, in its own order."""
    names: dict[Tensor, str] = {
        weight: f"adam/{name}" if part in ("network", "trained") else f"adam/{part}/{name}"
        for part, module in modules.items()
        for name, weight in module.named_parameters()
    }
    return {weight: names[weight] for group in adam.param_groups for weight in group["params"]}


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
