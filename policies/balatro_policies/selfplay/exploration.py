"""Random biases that last for a whole game. Random single moves would never find a build."""

import numpy as np

from balatro_engine.core.kinds import GROUPS, JOKER, VOUCHER
from balatro_engine.encodings.assisted_v1.items import VOCABULARY
from balatro_policies.evaluator import Floats
from balatro_policies.features import Afterstates
from balatro_policies.search import Indices
from balatro_policies.selfplay.settings import SelfPlay

# Each of these is in units of `exploration`.
_STRONGEST_BIAS = 20.0
_BIAS_FOR_SAVINGS = (-1.0, 3.0)  # For each $10.
_GUMBEL_NOISE = 0.125

_MEAN_FAVOUR = 0.25  # In logits: about the largest errors that a network makes in an item's worth.
_MAY_BE_FAVOURED = [VOCABULARY.id_of(kind) for kind in GROUPS[JOKER] + GROUPS[VOUCHER]]


class Exploration:
    """For the games in a player's seats."""

    def __init__(self, settings: SelfPlay, seats: int, generator: np.random.Generator) -> None:
        self._settings, self._generator = settings, generator
        self._items = np.zeros((seats, VOCABULARY.size), np.float32)
        self._savings = np.zeros(seats, np.float32)

    def renew(self, seat: int) -> None:
        generator, scale, count = self._generator, self._settings.exploration, len(_MAY_BE_FAVOURED)
        biases = generator.standard_t(2, VOCABULARY.size - 1).clip(-_STRONGEST_BIAS, _STRONGEST_BIAS)
        self._items[seat, 1:] = scale * biases
        self._savings[seat] = scale * generator.uniform(*_BIAS_FOR_SAVINGS)
        # An item that is overrated gets bought, and so corrected. One that is underrated would stay so.
        favoured = generator.random(count) < self._settings.optimism
        self._items[seat, _MAY_BE_FAVOURED] += favoured * generator.exponential(_MEAN_FAVOUR, count)

    def has_gifts(self) -> bool:
        return self._generator.random() < self._settings.gifts

    def budgets(self, games: int) -> list[int]:
        """The simulations for each game's next move."""
        searched = self._generator.random(games) < self._settings.search_share
        return [self._settings.simulations * each for each in searched.tolist()]

    def biases(self, seats: Indices, found: Afterstates) -> Floats:
        """In logits, for the candidates of the games in these seats."""
        seats = seats[found.owners]
        ids = (found.fact(name).astype(np.int64) for name in ("gained_id", "lost_id", "open_id"))
        gained, lost, left_open = (self._items[seats, each] for each in ids)
        noise = self._settings.exploration * _GUMBEL_NOISE * self._generator.gumbel(size=len(seats))
        bias: Floats = gained - lost + 0.5 * left_open + self._savings[seats] * found.fact("savings")
        return bias + noise.astype(np.float32)
