"""The rules of Balatro 1.0.1o: seed-exact, in typed Python that mypyc compiles."""

from pathlib import Path

from balatro_engine._native import select_build

COMPILED = select_build(Path(__file__).parent)
# Rises whenever a seed and its moves could give another run, or a view changes.
ENGINE_VERSION = "1"

from balatro_engine import catalogue, content  # noqa: E402, F401 (`content` defines the items)
from balatro_engine.actions import Action  # noqa: E402
from balatro_engine.core.poker import HAND_NAMES  # noqa: E402
from balatro_engine.errors import IllegalAction, InvalidGame  # noqa: E402
from balatro_engine.game import Game  # noqa: E402

__all__ = [
    "COMPILED",
    "ENGINE_VERSION",
    "HAND_NAMES",
    "Action",
    "Game",
    "IllegalAction",
    "InvalidGame",
    "catalogue",
]
