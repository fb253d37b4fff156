"""Names and scales for the features of an observation."""

import math
from typing import Final, final

from mypy_extensions import i64

BOUND: Final = 10.0


@final
class Columns:
    """Names the features of one array as it hands out their places."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def add(self, name: str, width: i64 = 1) -> i64:
        first: i64 = len(self.names)
        self.names += [name] if width == 1 else [f"{name}[{offset}]" for offset in range(width)]
        return first

    def include(self, prefix: str, other: "Columns") -> i64:
        first: i64 = len(self.names)
        self.names += [f"{prefix}.{name}" for name in other.names]
        return first


def bounded(x: float) -> float:
    """Linear up to 5, and then slowly on toward the bound. NaN reads as 0."""
    if -5.0 <= x <= 5.0:
        return x
    return 0.0 if x != x else math.copysign(BOUND - 25.0 / abs(x), x)


def softened(nats: float) -> float:
    """Most choices turn on hundredths of a nat, and a few on whole ones."""
    return bounded(math.copysign(0.5 * math.log(1.0 + 10.0 * abs(nats)), nats))
