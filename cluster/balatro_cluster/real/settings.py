"""How real games are reached, by the `game` commands or an experiment. docs/experiments.md has each key."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_GAMES = 64


class GameSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    count: int = Field(default=1, ge=1, le=MAX_GAMES)
    gateway: str | None = None
    attach: bool = False
    mods: Path | None = None
    game: Path | None = None
    proton: Path | None = None
    steamodded: Path | None = None
    transport: Literal["zmq", "files"] = "zmq"
    fast: bool = True
    draw: bool = False
    start_seconds: float = Field(default=180, gt=0)
    hang_seconds: float = Field(default=30, gt=0)
    max_memory_mb: float = Field(default=2000, gt=0)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.attach and (self.gateway or self.count > 1):
            raise ValueError("real_games.attach is your one own game: it goes with neither gateway nor count")
        return self

    @property
    def settle_seconds(self) -> float:
        """How long one move may take. At normal speed, a big hand takes minutes to score."""
        return self.hang_seconds * (1 if self.fast and not self.attach else 10)


class RealGames(GameSettings):
    """An experiment's `real_games:`."""

    count: int = Field(default=0, ge=0, le=MAX_GAMES)
    role: Literal["train", "evaluate", "alone"] = "train"
    steps: int = Field(default=16, ge=2, le=65_536)
    max_staleness: int = Field(default=8, ge=1)

    @property
    def games(self) -> int:
        return self.count or int(self.attach or self.gateway is not None)

    @model_validator(mode="after")
    def _has_games(self) -> Self:
        if self.role != "train" and not self.games:
            raise ValueError(f"real_games.role is {self.role}, so real_games.count must be at least 1")
        return self
