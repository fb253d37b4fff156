"""Our network as an RLModule. It suits stock RLlib too, as `balatro_cluster.MaskedModule`."""

import copy
from os import PathLike
from pathlib import Path
from typing import Any

from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import (
    TARGET_NETWORK_ACTION_DIST_INPUTS,
    TargetNetworkAPI,
    ValueFunctionAPI,
)
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor

import balatro_envs
from balatro_envs.design import DESIGNS
from balatro_envs.files import write_atomically
from balatro_policies.network import BaseNetwork, build_network
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.saved import policy_bytes


class MaskedModule(TorchRLModule, ValueFunctionAPI, TargetNetworkAPI):
    """A policy that never takes an illegal action, and its value, for PPO, APPO and IMPALA.

    `model_config["network"]` may hold an experiment's `network` keys. The env is known by its spaces.
    """

    def setup(self) -> None:
        encodings = map(balatro_envs.encoding_named, DESIGNS)
        fitting = (each for each in encodings if each.observation_space == self.observation_space)
        encoding = next(fitting, None)
        if encoding is None:
            raise ValueError(f"MaskedModule needs the unchanged observations of one of {', '.join(DESIGNS)}")
        self.network = build_network(encoding, NetworkSettings(**self.model_config.get("network", {})))
        # In a plain dict, these copies stay out of the weights that are optimised and sent to runners.
        self.frozen: dict[str, BaseNetwork] = {}

    def save_policy(self, path: str | PathLike[str], **env_settings: Any) -> None:
        """Writes a policy file for `eval`. Give the settings of the env that it was trained in."""
        settings = balatro_envs.settings_class(self.network.encoding.name).of(env_settings)
        policy = policy_bytes(self.network, settings, experiment=Path(path).stem, steps=0)
        write_atomically(Path(path), policy)

    def freeze(self, name: str) -> BaseNetwork:
        self.frozen[name] = copy.deepcopy(self.network).requires_grad_(False)
        return self.frozen[name]

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        return {Columns.ACTION_DIST_INPUTS: self.network(batch[Columns.OBS])[0]}

    def _forward_train(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        log_probabilities, values = self.network(batch[Columns.OBS])
        return {Columns.ACTION_DIST_INPUTS: log_probabilities, Columns.EMBEDDINGS: values}

    def compute_values(self, batch: dict[str, Any], embeddings: Tensor | None = None) -> Tensor:
        """RLlib hands back the `embeddings` of `_forward_train`, which are the values already."""
        return self.network(batch[Columns.OBS])[1] if embeddings is None else embeddings

    def make_target_networks(self) -> None:
        self.freeze("target")

    def get_target_network_pairs(self) -> list[tuple[BaseNetwork, BaseNetwork]]:
        return [(self.network, self.frozen["target"])]

    def forward_target(self, batch: dict[str, Any]) -> dict[str, Tensor]:
        return {TARGET_NETWORK_ACTION_DIST_INPUTS: self.frozen["target"](batch[Columns.OBS])[0]}
