"""The kind and size of a network. Apart from the network, so that reading an experiment needs no torch."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from balatro_envs.plugins import ClassName

NETWORKS = {
    "tables": "balatro_policies.network:Network",
    "afterstate": "balatro_policies.networks.pooled:AfterstateNetwork",
    "sets": "balatro_policies.networks.sets:SetNetwork",
}


class NetworkSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["tables", "afterstate", "sets"] = "tables"
    width: int = Field(default=128, ge=1, le=4096)
    depth: int = Field(default=2, ge=1, le=16)
    row_width: int = Field(default=32, ge=1, le=4096)
    row_depth: int = Field(default=1, ge=1, le=16)
    separate_value: bool = False
    custom: ClassName | None = None
    features: ClassName | None = None

    def check(self, env_id: str) -> None:
        if self.kind != "tables" and env_id != "BalatroAssisted-v1":
            raise ValueError(f"an afterstate network plays BalatroAssisted-v1, not {env_id}")
        if self.features is not None and self.kind != "sets":
            raise ValueError("network.features needs `network.kind: sets`")

    @property
    def values_afterstates(self) -> bool:
        """Whether search and self-play can use it. Of the kind `sets`, `custom` names a `ValueNetwork`."""
        return self.kind == "sets" or (self.kind == "afterstate" and self.custom is None)
