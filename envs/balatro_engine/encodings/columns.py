"""Names for the features of an observation."""

from typing import final

from mypy_extensions import i64


@final
class Columns:
    """Names the features of one array as it hands out their places."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def add(self, name: str, width: i64 = 1) -> i64:
        first: i64 = len(self.names)
        self.names += [name] if width == 1 else [f"{name}[{offset}]" for offset in range(width)]
        return first
