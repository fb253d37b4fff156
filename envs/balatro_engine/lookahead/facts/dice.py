"""Look-ahead's own random numbers, which have nothing to do with a game's."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr, u64

from balatro_engine.core.cards import Card

_ALL_BITS: Final = 0xFFFFFFFFFFFFFFFF


def mix(a: i64, b: i64) -> i64:
    """A well-stirred 60-bit number made from two that are not negative."""
    z: u64 = (u64(a) * 0x9E3779B97F4A7C15 + u64(b) + 1) & _ALL_BITS
    z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & _ALL_BITS
    z = ((z ^ z >> 27) * 0x94D049BB133111EB) & _ALL_BITS
    return i64((z ^ z >> 31) >> 4)


@final
@mypyc_attr(acyclic=True)
class Dice:
    def __init__(self, seed: i64) -> None:
        self.seed = seed
        self.throws: i64 = 0

    def below(self, count: i64) -> i64:
        self.throws += 1
        return (mix(self.seed, self.throws) >> 28) * count >> 32


def sample_order(cards: vec[Card], dice: Dice, count: i64) -> vec[Card]:
    """The top `count` cards of a shuffle."""
    order = cards[:]
    size: i64 = len(order)
    count = min(count, size)
    for place in range(count):
        other = place + dice.below(size - place)
        order[place], order[other] = order[other], order[place]
    return order[:count]
