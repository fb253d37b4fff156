"""The game's random numbers, written out plainly and apart from the engine's, to predict or script luck."""

import itertools
import math
import struct

from balatro_engine.catalogue import keys
from balatro_engine.core.kinds import BY_KEY

SEED = "RULES"
FACES = sorted(f"{suit}_{rank}" for suit in "CDHS" for rank in "23456789TJQKA")
ENHANCEMENTS = ["m_bonus", "m_mult", "m_wild", "m_glass", "m_steel", "m_stone", "m_gold", "m_lucky"]
# The nine hand types that are visible from the start, in the order of the Windows game's table.
VISIBLE_HANDS = [
    *("Full House", "Flush", "Pair", "High Card", "Straight Flush", "Straight", "Two Pair"),
    *("Three of a Kind", "Four of a Kind"),
]
# What no pool offers to a plain deck early in a run.
GATED = {
    *("j_steel_joker", "j_stone", "j_lucky_cat", "j_ticket", "j_glass", "j_cavendish"),
    *("c_planet_x", "c_ceres", "c_eris", "c_soul", "c_black_hole"),
}
_WORDS = ((63, 31, 18), (58, 19, 28), (55, 24, 7), (47, 21, 8))
_BITS = 2**64 - 1


def _hash(text):
    h = 1.0
    for place in range(len(text), 0, -1):
        h = (1.1239285023 / h * ord(text[place - 1]) * math.pi + math.pi * place) % 1
    return h


def _outputs(d):
    words = []
    for _ in _WORDS:
        d = d * math.pi + math.e
        words += struct.unpack("<Q", struct.pack("<d", d))
    while True:
        words = [
            ((z << q & _BITS ^ z) >> k - t) ^ (z >> 64 - k << 64 - k << t & _BITS)
            for z, (k, q, t) in zip(words, _WORDS, strict=True)
        ]
        yield (words[0] ^ words[1] ^ words[2] ^ words[3]) % 2**52 / 2**52


class Luck:
    """Streams go by their full names. Items that it has made stay out of its pools, as do those `taken`."""

    def __init__(self, seed=SEED, taken=()):
        self.seed = seed
        self.streams = {}
        self.unavailable = GATED | set(taken)

    def _generator(self, name):
        value = self.streams.get(name, _hash(name + self.seed))
        self.streams[name] = value = float(f"{(2.134453429141 + value * 1.72431234) % 1:.13f}")
        return itertools.islice(_outputs((value + _hash(self.seed)) / 2), 10, None)

    def roll(self, name):
        return next(self._generator(name))

    def hits(self, name, odds, times):
        return [self.roll(name) < 1 / odds for _ in range(times)]

    def pick(self, name, things):
        return things[int(self.roll(name) * len(things))]

    def shuffle(self, name, things):
        things, outputs = list(things), self._generator(name)
        for last in range(len(things) - 1, 0, -1):
            other = int(next(outputs) * (last + 1))
            things[last], things[other] = things[other], things[last]
        return things

    def pool(self, name, pool):
        for stream in itertools.chain([name], (f"{name}_resample{n}" for n in itertools.count(2))):
            if (key := self.pick(stream, pool)) not in self.unavailable:
                self.unavailable.add(key)
                return key

    def consumable(self, group, source, ante=1):
        return self.pool(f"{group.title()}{source}{ante}", keys(group))

    def joker(self, source, rarity=None, ante=1):
        if rarity is None:
            u = self.roll(f"rarity{ante}{source}")
            rarity = 3 if u > 0.95 else 2 if u > 0.7 else 1
        pool = [key for key in keys("joker") if BY_KEY[key].rarity == rarity]
        return self.pool("Joker4" if rarity == 4 else f"Joker{rarity}{source}{ante}", pool)

    def voucher(self, name):
        self.unavailable |= set(keys("voucher")[1::2])
        return self.pool(name, keys("voucher"))

    def sure_edition(self, name):
        u = self.roll(name)
        return "polychrome" if u > 0.85 else "holo" if u > 0.5 else "foil"

    def seal(self, name):
        u = self.roll(name)
        return "Red" if u > 0.75 else "Blue" if u > 0.5 else "Gold" if u > 0.25 else "Purple"


def seed_where(condition):
    """The first seed whose luck meets the condition."""
    return next(seed for seed in map(str, range(1, 100_000)) if condition(Luck(seed)))


def seed_with(name, odds, *outcomes):
    """A seed on which a stream's first chances of 1 in `odds` fall as given."""
    return seed_where(lambda luck: luck.hits(name, odds, len(outcomes)) == list(outcomes))


def seed_rolling(name, low, high=1.0):
    return seed_where(lambda luck: low < luck.roll(name) <= high)
