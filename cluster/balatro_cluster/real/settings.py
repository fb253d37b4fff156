"""How real games are reached: the options of the `game` commands, and `real_games:` in an experiment."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_GAMES = 64


class GameSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    count: int = Field(default=1, ge=1, le=MAX_GAMES, description="How many games play at once.")
    gateway: str | None = Field(
        default=None, description="Use the games of a running `game launch` at this URL, and start none."
    )
    attach: bool = Field(default=False, description="Use the game that you start yourself, and start none.")
    mods: Path | None = Field(default=None, description="That game's Mods folder; found if left out.")
    game: Path | None = Field(default=None, description="The folder of Balatro.exe; found if left out.")
    proton: Path | None = Field(default=None, description="Proton's folder or script; found if left out.")
    steamodded: Path | None = Field(default=None, description="A Steamodded folder to load in each game.")
    transport: Literal["zmq", "files"] = Field(default="zmq", description="How the mods reach Python.")
    fast: bool = Field(default=True, description="Run animations as fast as the CPU allows.")
    draw: bool = Field(default=False, description="Draw the game's window.")
    start_seconds: float = Field(default=180, gt=0, description="How long a game may take to reach its menu.")
    hang_seconds: float = Field(
        default=30, gt=0, description="A game that is silent or unsettled for this long is restarted."
    )
    max_memory_mb: float = Field(
        default=2000, gt=0, description="A game that has grown past this is restarted between runs."
    )

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.attach and (self.gateway or self.count > 1):
            raise ValueError("`attach` is your one own game, so it goes with neither `gateway` nor a `count`")
        return self

    @property
    def settle_seconds(self) -> float:
        """How long one move may take. At normal speed, a big hand takes minutes to score."""
        return self.hang_seconds * (1 if self.fast and not self.attach else 10)
