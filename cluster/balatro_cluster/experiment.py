"""What an experiment file holds. docs/experiments.md explains every key."""

import hashlib
from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, SerializeAsAny, field_validator, model_validator

from balatro_cluster.real.settings import RealGames
from balatro_cluster.workers.sockets import check_address
from balatro_envs import EnvSettings
from balatro_policies.network_settings import NetworkSettings

DEFAULT_ENV = "Balatro-v0"


def split_list(text: str) -> list[str]:
    """A list as an override spells it: `a,b` or `[a, b]`."""
    return [item.strip() for item in text.removeprefix("[").removesuffix("]").split(",") if item.strip()]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Ppo(Section):
    lr: float = Field(default=1e-3, gt=0, le=1)
    gamma: float = Field(default=0.997, ge=0, le=1)
    gae_lambda: float = Field(default=0.95, ge=0, le=1)
    clip: float = Field(default=0.2, gt=0)
    entropy: float = Field(default=0.003, ge=0)
    value_weight: float = Field(default=0.5, ge=0)
    max_grad_norm: float = Field(default=0.5, gt=0)
    epochs: int = Field(default=2, ge=1, le=100)
    minibatch: int = Field(default=1024, ge=2)


class Rollout(Section):
    runners: int = Field(default=0, ge=0, le=10_000)
    envs: int = Field(default=256, ge=1, le=65_536)
    steps: int = Field(default=32, ge=1, le=65_536)

    @property
    def batch(self) -> int:
        """The env steps of one iteration."""
        return max(self.runners, 1) * self.envs * self.steps


class Learner(Section):
    cpus: int = Field(default=1, ge=1)
    gpu: bool = True


class Workers(Section):
    addresses: list[str] | None = None
    snapshot_seconds: float = Field(default=20, ge=0, le=3600)

    @field_validator("addresses", mode="before")
    @classmethod
    def _listed(cls, addresses: object) -> object:
        return split_list(addresses) if isinstance(addresses, str) else addresses

    @field_validator("addresses")
    @classmethod
    def _well_formed(cls, addresses: list[str] | None) -> list[str] | None:
        for address in addresses or ():
            check_address(address)
        return addresses or None


class Stop(Section):
    steps: int | None = Field(default=None, ge=1)
    seconds: float | None = Field(default=None, gt=0)

    def reached(self, steps: int, seconds: float) -> str | None:
        """The key of a bound that has been reached, if any."""
        if self.steps is not None and steps >= self.steps:
            return "stop.steps"
        if self.seconds is not None and seconds >= self.seconds:
            return "stop.seconds"
        return None


class Checkpoint(Section):
    seconds: float = Field(default=30, ge=0)
    keep: int = Field(default=2, ge=1)
    storage: str | None = None

    @field_validator("storage")
    @classmethod
    def _the_same_everywhere(cls, storage: str | None) -> str | None:
        if storage is not None and "://" not in storage and not Path(storage).is_absolute():
            raise ValueError("should be an absolute path that every machine has, or a URI")
        if storage is not None and urlsplit(storage).password:
            raise ValueError("should hold no password, since run folders get shared; use the environment")
        return storage


class Experiment(Section):
    version: int = Field(default=1, ge=1, le=1)
    name: str = Field(min_length=1, max_length=100)
    seed: str = "1"
    env_id: str = DEFAULT_ENV
    env: SerializeAsAny[EnvSettings] = EnvSettings()
    backend: Literal["local", "workers"] = "local"
    workers: Workers = Workers()
    network: NetworkSettings = NetworkSettings()
    ppo: Ppo = Ppo()
    rollout: Rollout = Rollout()
    learner: Learner = Learner()
    real_games: RealGames = RealGames()
    stop: Stop = Stop()
    checkpoint: Checkpoint = Checkpoint()
    redis: str | None = None

    @property
    def batch(self) -> int:
        """The fewest env steps of one iteration."""
        real = self.real_games
        return real.games * real.steps if real.role == "alone" else self.rollout.batch

    @model_validator(mode="after")
    def _minibatch_fits(self) -> Self:
        if self.real_games.role == "alone" and self.ppo.minibatch > self.batch:
            raise ValueError(
                f"ppo.minibatch is {self.ppo.minibatch}, but an iteration has only {self.batch} steps "
                "(real_games.count times real_games.steps)"
            )
        if self.ppo.minibatch > self.batch:
            raise ValueError(
                f"ppo.minibatch is {self.ppo.minibatch}, but an iteration has only {self.rollout.batch} "
                "steps (rollout.envs times rollout.steps, for each runner)"
            )
        return self

    def seed_for(self, purpose: Literal["games", "torch", "actions"], stream: int = 0) -> int:
        """A 32-bit seed that follows from the experiment's own, which is any text."""
        return int.from_bytes(hashlib.sha256(f"{purpose} {stream} {self.seed}".encode()).digest()[:4])
