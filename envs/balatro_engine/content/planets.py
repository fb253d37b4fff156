"""Planets: each raises one hand type by a level."""

from mypy_extensions import i64

from balatro_engine.core.kinds import (
    PLANET,
    ConsumableKind,
    define,
)
from balatro_engine.core.poker import (
    FIVE_OF_A_KIND,
    FLUSH,
    FLUSH_FIVE,
    FLUSH_HOUSE,
    FOUR_OF_A_KIND,
    FULL_HOUSE,
    HAND_NAMES,
    HIGH_CARD,
    PAIR,
    STRAIGHT,
    STRAIGHT_FLUSH,
    THREE_OF_A_KIND,
    TWO_PAIR,
)
from balatro_engine.core.state import State


class Planet(ConsumableKind):
    def in_pool(self, state: State) -> bool:
        return self.hand < FIVE_OF_A_KIND or state.plays[self.hand] > 0

    def use(self, state: State, targets: i64) -> None:
        state.level_up(self.hand, 1)


def _planet(order: i64, key: str, name: str, hand: i64) -> None:
    define(Planet(PLANET, order, key, name, hand=hand), f"{HAND_NAMES[hand]} gains a level.")


_planet(1, "c_mercury", "Mercury", PAIR)
_planet(2, "c_venus", "Venus", THREE_OF_A_KIND)
_planet(3, "c_earth", "Earth", FULL_HOUSE)
_planet(4, "c_mars", "Mars", FOUR_OF_A_KIND)
_planet(5, "c_jupiter", "Jupiter", FLUSH)
_planet(6, "c_saturn", "Saturn", STRAIGHT)
_planet(7, "c_uranus", "Uranus", TWO_PAIR)
_planet(8, "c_neptune", "Neptune", STRAIGHT_FLUSH)
_planet(9, "c_pluto", "Pluto", HIGH_CARD)
_planet(10, "c_planet_x", "Planet X", FIVE_OF_A_KIND)
_planet(11, "c_ceres", "Ceres", FLUSH_HOUSE)
_planet(12, "c_eris", "Eris", FLUSH_FIVE)
