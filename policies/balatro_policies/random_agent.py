"""The baseline that everything should beat."""

import random
from collections import defaultdict

from balatro_engine import Action, Game


class RandomAgent:
    """Picks a kind of move, then one of that kind, both uniformly. It never reorders or restarts."""

    name = "random"

    def __init__(self) -> None:
        self._random = random.Random()

    def reset(self, seed: int) -> None:
        self._random.seed(seed)

    def act(self, game: Game) -> Action:
        kinds: dict[str, list[Action]] = defaultdict(list)
        for action in game.legal_actions():
            kinds[action.type].append(action)
        useful = [actions for kind, actions in kinds.items() if kind not in ("move", "restart_run")]
        if not kinds:
            raise ValueError("the game is over, so there is no move to make")
        return self._random.choice(self._random.choice(useful or [kinds["restart_run"]]))
