"""Arrays in a worker's reply. Each travels as a frame of its own, and the JSON says how to read it."""

from collections.abc import Sequence
from typing import Any

import lz4.block
import numpy as np


def packed(value: Any, frames: list[bytes]) -> Any:
    """Moves the arrays in nested dicts to `frames`. They are compressed, being mostly padding."""
    if isinstance(value, dict):
        return {key: packed(each, frames) for key, each in value.items()}
    if not isinstance(value, np.ndarray):
        return value
    frames.append(lz4.block.compress(np.ascontiguousarray(value)))
    return {"$frame": len(frames) - 1, "dtype": value.dtype.str, "shape": value.shape}


def unpacked(value: Any, frames: Sequence[memoryview]) -> Any:
    if not isinstance(value, dict):
        return value
    if "$frame" not in value:
        return {key: unpacked(each, frames) for key, each in value.items()}
    data = lz4.block.decompress(frames[value["$frame"]], return_bytearray=True)
    return np.frombuffer(data, value["dtype"]).reshape(value["shape"])
