"""Saved policies: one safetensors file that names its encoding, and the agent that plays it."""

import hashlib
import heapq
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch
from numpy.typing import NDArray
from pydantic import BaseModel
from torch.overrides import TorchFunctionMode

import balatro_envs
from balatro_engine import Action, Game
from balatro_envs import Encoding, EnvSettings
from balatro_envs.assisted import AssistedSettings
from balatro_envs.batched import Observation
from balatro_policies.afterstate_policy import AfterstatePolicy
from balatro_policies.agent import LEADING_OPTIONS
from balatro_policies.calibration import Calibration
from balatro_policies.evaluator import Evaluator, build_value_network
from balatro_policies.network import MASK, BaseNetwork, build_network, torch_threads
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.networks.pooled import AfterstateNetwork
from balatro_policies.networks.value import ValueNetwork

# Version 2 has networks of the kind `sets`, which name their features and no env.
FORMAT_VERSIONS = (1, 2)
BEST_POLICY = "best.safetensors"
# One entry, because safetensors writes several in a random order, and equal policies should be equal files.
_METADATA_KEY = "balatro-rl"


class PolicyHeader(BaseModel):
    version: int
    encoding: str
    layout: str
    env: dict[str, Any]
    network: NetworkSettings
    experiment: str
    steps: int
    calibration: Calibration | None = None


class SavedPolicy:
    """Plays the network's likeliest action, under the env settings that it was trained with."""

    def __init__(self, name: str, network: BaseNetwork, settings: EnvSettings) -> None:
        self.name = name
        self.network = network
        self.settings = settings
        self._decider = balatro_envs.Decider(network.encoding.name, settings)
        self._notes: dict[str, Any] = {}

    def reset(self, seed: int) -> None:
        self._decider.reset()

    def act(self, game: Game) -> Action:
        self._notes = {}
        return self._decider.decide(game, self._choose)

    def notes(self) -> dict[str, Any]:
        """The position's value, and the options at the action that completed the move.

        In a round that look-ahead plays, the value is the chance to beat the blind, as it is for `search`.
        """
        leading = heapq.nlargest(LEADING_OPTIONS, self._decider.weighed, key=lambda each: each.value)
        options = [
            {"moves": [move.to_dict() for move in each.moves], "clear": round(each.clear, 3)}
            for each in leading
        ]
        return {"value": options[0]["clear"], "options": options} if options else self._notes

    def _choose(self, observation: Observation) -> int:
        chances, value = self._judge(observation)
        allowed = observation[MASK][0].nonzero()[0]
        self._notes.setdefault("value", round(value, 3))
        self._notes["options"] = [
            self._decider.option(int(action)) | {"probability": round(float(chances[action]), 3)}
            for action in allowed[(-chances[allowed]).argsort(kind="stable")[:LEADING_OPTIONS]]
        ]
        return int(chances.argmax())

    def _judge(self, observation: Observation) -> tuple[NDArray[np.float32], float]:
        # On one position, more threads only spin.
        with torch_threads(1):
            log_probabilities, value = self.network.predict(observation)
        return log_probabilities[0].softmax(dim=0).numpy(), float(value[0])


def policy_bytes(
    network: BaseNetwork | ValueNetwork,
    settings: EnvSettings,
    *,
    experiment: str,
    steps: int,
    calibration: Calibration | None = None,
) -> bytes:
    encoding, layout = _inputs_of(network)
    header = PolicyHeader(
        version=2 if isinstance(network, ValueNetwork) else 1,
        encoding=encoding,
        layout=layout,
        env=settings.model_dump(),
        network=network.settings,
        experiment=experiment,
        steps=steps,
        calibration=calibration,
    )
    weights = {name: tensor.cpu() for name, tensor in network.state_dict().items()}
    return safetensors.torch.save(weights, {_METADATA_KEY: header.model_dump_json()})


def policy_file(path: Path) -> Path:
    """A run folder stands for its best policy."""
    return path / BEST_POLICY if path.is_dir() else path


def load_policy(path: Path, effort: int | None = None) -> SavedPolicy | AfterstatePolicy:
    """Loads a policy file, or the best policy of a run folder. `effort` replaces the one it trained at."""
    file = policy_file(path)
    if not file.is_file():
        raise ValueError(f"{file}: no such policy file")
    try:
        with safetensors.safe_open(file, framework="pt") as saved:
            header = _read_header(saved.metadata() or {})
            weights = {name: saved.get_tensor(name).float() for name in saved.keys()}  # noqa: SIM118
        # Sizes come from the file, so nothing is allocated until the weights are known to fit them.
        # A user's own network may hold tensors that the file does not, so it is built for real.
        built_in = header.network.custom is None
        network = _unallocated_network(header) if built_in else _network(header)
        if (header.encoding, header.layout) != _inputs_of(network):
            raise ValueError(
                f"its {header.encoding} has other observations or actions than ours; train again"
            )
        is_value = isinstance(network, ValueNetwork)
        kind = AssistedSettings if is_value else balatro_envs.settings_class(header.encoding)
        settings = kind.model_validate(header.env)
        if _shapes(weights) != _shapes(network.state_dict()):
            raise ValueError("its weights do not fit the network that it names")
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise ValueError("some of its weights are not finite")
    except (ValueError, safetensors.SafetensorError) as error:
        raise ValueError(f"{file} is not a usable policy: {error}") from error
    network.load_state_dict(weights, assign=built_in)
    if effort is not None:
        if "effort" not in header.env:
            raise ValueError(f"{file} is a policy for {header.encoding}, which has no effort to set")
        settings = type(settings).of(header.env | {"effort": effort})
    name = file.resolve().parent.name if file.name == BEST_POLICY else file.stem
    if isinstance(network, ValueNetwork) or type(network) is AfterstateNetwork:
        assert isinstance(settings, AssistedSettings)
        return AfterstatePolicy(name, Evaluator(network, header.calibration, settings.endless), settings)
    return SavedPolicy(name, network, settings)


class _NoInitialValues(TorchFunctionMode):
    """Drawing them on the meta device would import torch's compiler, which takes seconds."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        if getattr(func, "__module__", None) == torch.nn.init.__name__:
            return kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def _network(header: PolicyHeader) -> BaseNetwork | ValueNetwork:
    if header.network.kind == "sets":
        return build_value_network(header.network)
    return build_network(balatro_envs.encoding_named(header.encoding), header.network)


def _unallocated_network(header: PolicyHeader) -> BaseNetwork | ValueNetwork:
    with torch.device("meta"), _NoInitialValues():
        return _network(header)


def _inputs_of(network: BaseNetwork | ValueNetwork) -> tuple[str, str]:
    """The name of what it reads, and a digest of that."""
    if isinstance(network, ValueNetwork):
        return network.settings.features or "cards", network.features.digest()
    return network.encoding.name, _layout(network.encoding)


def _read_header(metadata: dict[str, str]) -> PolicyHeader:
    if _METADATA_KEY not in metadata:
        raise ValueError("balatro-rl did not write it")
    fields = json.loads(metadata[_METADATA_KEY])
    version = fields.get("version") if isinstance(fields, dict) else None
    if version not in FORMAT_VERSIONS:
        raise ValueError(f"it has format version {version} and we read 1 and 2; upgrade balatro-rl")
    return PolicyHeader.model_validate(fields)


def _shapes(weights: dict[str, torch.Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in weights.items()}


def _layout(encoding: Encoding) -> str:
    """A digest of the encoding's shapes, which catches an encoding that changed but kept its name."""
    arrays = sorted((key, space.shape, str(space.dtype)) for key, space in encoding.observation_space.items())
    tables = [(table.key, int(table.first_action), int(table.actions_per_row)) for table in encoding.tables]
    layout = json.dumps([arrays, tables, int(encoding.action_space.n)])
    return hashlib.sha256(layout.encode()).hexdigest()[:16]
