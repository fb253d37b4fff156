"""Self-play's form of the protocol. The worker plays and searches, and the client values its positions.

So a worker needs no weights, and runs none of a user's code.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from balatro_cluster.sessions.protocol import Json, Request

VALUES = np.dtype("<f4")
# The values of this many games' candidates fit into one request.
MOST_GAMES = 64
FeaturesName = Literal["cards", "assisted"]


class Open(Request):
    """Its reply has the first afterstates to value."""

    engine: str
    env: Json
    settings: Json
    curriculum: Json
    features: FeaturesName
    student: FeaturesName | None = None
    guidance: float
    calibration: Json
    size: int = Field(ge=1, le=MOST_GAMES)
    seed: int = Field(ge=0)


class Values(Request):
    """Brings the values that the latest reply asked for. Its own reply has the next afterstates."""

    collect: bool = False
    """Whether the reply should also have the games that have ended."""
    drain: bool = False
    """Whether to deal no more games. The reply after the last has `done`, and collects."""


OPERATIONS: dict[str, type[Request]] = {"selfplay_open": Open, "selfplay_values": Values}
