"""The batched form of the protocol: its requests, and observations as binary frames."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from balatro_cluster.sessions.protocol import At, Json, Request
from balatro_envs.batched import Encoding, Observation

ACTIONS, REWARDS, RETRY_COUNTS = np.dtype("<i4"), np.dtype("<f4"), np.dtype("<i8")
TARGETS = np.dtype("<f4")


class Open(Request):
    """Makes games `first` to `first + size` of a batch of `total`, in place of any under that name."""

    engine: str
    env: str
    settings: Json
    size: int = Field(ge=1)
    first: int = Field(ge=0)
    total: int = Field(ge=1)


class Upload(Request):
    """A piece of a snapshot, which as a whole may be too large for one message."""

    offset: At


class Restore(Request):
    source: Literal["redis", "upload"]
    at: At
    """That of the upload, or the earliest that will do from Redis."""


class Advance(Request):
    at: At
    observe: bool = True
    """False while the client is only catching a worker up."""
    curriculum: Json | None = None
    """It holds for the games that this request and later ones start."""


class Reset(Advance):
    seed: int | None = Field(default=None, ge=0)
    options: Json = Field(default_factory=dict)


class Step(Advance):
    pass


class Teach(Request):
    """Asks a built-in agent what it would do in each game."""

    teacher: str
    temperature: float = Field(default=0, ge=0)


class Snapshot(Request):
    to: Literal["redis", "client"]
    """The client also gets it if Redis cannot."""


class Close(Request):
    forget: bool = True
    """False keeps the snapshot in Redis, for the worker that takes over."""


OPERATIONS: dict[str, type[Request]] = {
    "batch_open": Open,
    "batch_upload": Upload,
    "batch_restore": Restore,
    "batch_reset": Reset,
    "batch_step": Step,
    "batch_teach": Teach,
    "batch_snapshot": Snapshot,
    "batch_close": Close,
}


class Layout:
    """Observations as one frame: each array in turn, by key, in C order and little-endian."""

    def __init__(self, encoding: Encoding) -> None:
        self._arrays = [
            (key, np.dtype(space.dtype).newbyteorder("<"), space.shape or ())
            for key, space in sorted(encoding.observation_space.spaces.items())
        ]
        self._row_bytes = [dtype.itemsize * int(np.prod(shape)) for _, dtype, shape in self._arrays]

    def pack(self, parts: Sequence[Observation]) -> bytes:
        """The parts are batches or single observations, and become the rows of one batch."""
        return b"".join(
            np.ascontiguousarray(part[key], dtype).data for key, dtype, _ in self._arrays for part in parts
        )

    def unpack(self, frames: Sequence[memoryview]) -> Observation:
        """The frames' rows together, in new arrays."""
        parts: dict[str, list[NDArray[Any]]] = {key: [] for key, _, _ in self._arrays}
        for frame in frames:
            rows, offset = len(frame) // sum(self._row_bytes), 0
            for (key, dtype, shape), size in zip(self._arrays, self._row_bytes, strict=True):
                parts[key].append(np.ndarray((rows, *shape), dtype, frame, offset))
                offset += rows * size
        return {key: np.concatenate(arrays) for key, arrays in parts.items()}
