"""The size of a network. Apart from the network, so that reading an experiment does not load torch."""

from pydantic import BaseModel, ConfigDict, Field

from balatro_envs.plugins import ClassName


class NetworkSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    width: int = Field(default=128, ge=1, le=4096)
    depth: int = Field(default=2, ge=1, le=16)
    row_width: int = Field(default=32, ge=1, le=4096)
    row_depth: int = Field(default=1, ge=1, le=16)
    separate_value: bool = False
    custom: ClassName | None = None
