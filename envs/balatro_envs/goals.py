"""What counts as winning an episode."""

import re
from dataclasses import dataclass
from typing import Any

from balatro_engine import Game
from balatro_engine.core.settings import FINAL_ANTE
from balatro_engine.episodes.playthrough import Playthrough

# No score can beat a later ante: its targets are past the largest float.
HIGHEST_ANTE = 38


@dataclass(frozen=True)
class Goal:
    """`first_blind`, `ante:N`, `run` or `endless`."""

    name: str
    ante_end: int = FINAL_ANTE

    @staticmethod
    def parse(text: str) -> "Goal":
        name = text.strip().lower().replace("-", "_")
        if name in ("first_blind", "run", "endless"):
            return Goal(name)
        if (ante := re.fullmatch(r"ante: ?([0-9]{1,2})", name)) and 1 <= int(ante[1]) <= HIGHEST_ANTE:
            return Goal(f"ante:{int(ante[1])}", int(ante[1]))
        raise ValueError(
            f"unknown goal {text!r}: use first_blind, ante:N (N from 1 to {HIGHEST_ANTE}), run or endless"
        )

    @property
    def first_blind(self) -> bool:
        return self.name == "first_blind"

    @property
    def last_ante(self) -> int:
        return 1 if self.first_blind else HIGHEST_ANTE if self.name == "endless" else self.ante_end

    def game_arguments(self) -> dict[str, Any]:
        """The `Game` arguments that this goal decides."""
        return {"ante_end": self.ante_end, "endless": self.name == "endless"}

    def follow(self, game: Game) -> Playthrough:
        return Playthrough(game, self.first_blind)
