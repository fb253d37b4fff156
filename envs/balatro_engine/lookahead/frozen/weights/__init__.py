"""Look-ahead's weights, one file for each version. An env names its own, so a released file never changes."""

import json
from functools import cache
from pathlib import Path

from balatro_engine.lookahead.frozen.heuristic.weights import Weights


def shipped_values(version: str) -> dict[str, float]:
    values: dict[str, float] = json.loads(Path(__file__).with_name(f"{version}.json").read_bytes())["weights"]
    return values


@cache
def shipped_weights(version: str) -> Weights:
    return Weights(shipped_values(version))
