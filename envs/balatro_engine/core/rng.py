"""The game's random numbers: named streams, each use of which seeds LuaJIT's generator."""

import math
import zlib
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr, u64

Words = tuple[u64, u64, u64, u64]

MAX_RESAMPLE: Final = 4095
_PI: Final = 3.141592653589793
_E: Final = 2.718281828459045
_TWO_TO_52: Final = 4503599627370496.0
_ALL_BITS: Final = 0xFFFFFFFFFFFFFFFF
_FRACTION_BITS: Final = 0xFFFFFFFFFFFFF
_NO_SEED_PARTS: Final = vec[float]([-1.0] * 48)  # No stream has a longer name.
_BYTES: Final = vec[float]([float(byte) for byte in range(256)])


def floor(x: float) -> float:
    """Rounds down a number that is not negative. Infinity and NaN pass through, as in Lua."""
    if not x < _TWO_TO_52:
        return x
    nearest = x + _TWO_TO_52 - _TWO_TO_52  # Doubles that large have no fraction.
    return nearest - (1.0 if nearest > x else 0.0)  # This form compiles without a branch.


def _fraction(x: float) -> float:
    """`x - floor(x)` for a number that is at least 1. A hash waits on this at every letter."""
    part = x - (x + (_TWO_TO_52 - 0.5) - _TWO_TO_52)
    # The shortcut fails only for some whole numbers, and where doubles have too few places for the half.
    return part if part < 1.0 and x < 0.5 * _TWO_TO_52 else x - floor(x)


def text_hash(text: str) -> float:
    return _hash_on(1.0, text, 0)


def _hash_on(h: float, text: str, offset: i64) -> float:
    """The game hashes a text from its end. This carries on through a part that starts at `offset`."""
    index: i64 = len(text)
    position = float(offset + index)
    while index > 0:
        if h == 0.0:
            return math.nan  # The game divides by zero here and carries on.
        index -= 1
        h = _fraction(1.1239285023 / h * _BYTES[ord(text[index])] * _PI + _PI * position)
        position -= 1.0
    return h


def checked_stream_value(value: float) -> float:
    """For a value that comes from a file."""
    if value < 0 or value > 1:  # NaN is a value that real streams take.
        raise ValueError("a random stream's value is from 0 to 1")
    return value


def advance(value: float) -> float:
    """A stream's next value. The game rounds it by printing 13 decimals."""
    if value != value:
        return value
    value = _fraction(2.134453429141 + value * 1.72431234)
    scaled = value * 1e13
    whole = floor(scaled)
    if scaled - whole == 0.5:
        return round(value, 13)  # Only here can the scaling have hidden which way to go.
    return (whole + 1.0 if scaled - whole > 0.5 else whole) / 1e13


def _bit_pattern(d: float, power: i64) -> u64:
    """Of a double that is at least `2**power`, and under four times that."""
    if d != d:
        return 0x7FF8000000000000
    digits = i64(d * (_TWO_TO_52 / float(1 << power)))
    over = digits >> 53
    return u64((1022 + power + over) << 52) + u64(digits >> over)


def next_words(words: Words) -> Words:
    a, b, c, d = words
    return (
        ((((a << 31) & _ALL_BITS) ^ a) >> 45) ^ (((a & 0xFFFFFFFFFFFFFFFE) << 18) & _ALL_BITS),
        ((((b << 19) & _ALL_BITS) ^ b) >> 30) ^ (((b & 0xFFFFFFFFFFFFFFC0) << 28) & _ALL_BITS),
        ((((c << 24) & _ALL_BITS) ^ c) >> 48) ^ (((c & 0xFFFFFFFFFFFFFE00) << 7) & _ALL_BITS),
        ((((d << 21) & _ALL_BITS) ^ d) >> 39) ^ (((d & 0xFFFFFFFFFFFE0000) << 8) & _ALL_BITS),
    )


def seeded_words(seed: float) -> Words:
    """The generator as `math.randomseed(seed)` leaves it, for a seed from 0 to 1."""
    a = seed * _PI + _E
    b = a * _PI + _E
    c = b * _PI + _E
    d = c * _PI + _E
    words = (_bit_pattern(a, 1), _bit_pattern(b, 3), _bit_pattern(c, 5), _bit_pattern(d, 6))
    thrown_away: i64 = 0
    while thrown_away < 10:
        words = next_words(words)
        thrown_away += 1
    return words


def _output(words: Words) -> i64:
    a, b, c, d = words
    return i64((a ^ b ^ c ^ d) & _FRACTION_BITS)


def uniform(words: Words) -> float:
    return float(_output(words)) / _TWO_TO_52


def below(words: Words, count: i64) -> i64:
    """`floor(uniform(words) * count)`. Small enough to inline, so a shuffle keeps its words in registers."""
    return _scaled(_output(words), count)


def _scaled(output: i64, count: i64) -> i64:
    """In whole numbers wherever the product's rounding cannot matter."""
    if count < 2048:
        product = output * count
        if product & _FRACTION_BITS < _FRACTION_BITS - 2048:
            return product >> 52
    return i64(float(output) / _TWO_TO_52 * float(count))


@final
class Stream:
    """A stream's name, in which `{A}` stands for the ante."""

    def __init__(self, template: str) -> None:
        self.template = template
        self.per_ante = "{A}" in template
        self.usual_names = [template.replace("{A}", str(ante)) for ante in range(10)]
        # Saved games hold this number, so it must depend on the name alone.
        self.code: i64 = zlib.crc32(template.encode())
        STREAMS.append(self)

    def key(self, ante: i64, resample: i64) -> i64:
        """Stands for the name in `Streams`."""
        key = self.code << 28 | resample
        return key | (ante & 0xFFFF) << 12 if self.per_ante else key

    def name(self, ante: i64, resample: i64) -> str:
        if 0 <= ante < len(self.usual_names):
            name = self.usual_names[ante]
        else:
            name = self.template.replace("{A}", str(ante))
        return name + "_resample" + str(resample) if resample else name


STREAMS: Final[list[Stream]] = []  # All that the rules use, so that a real save's can be found by name.


@final
@mypyc_attr(acyclic=True)
class Streams:
    """The current value of every stream that a run has used.

    A stream starts from the hash of its name and the seed. The seed's part of that depends only on the
    name's length, so `seed_parts` keeps it by length, for all copies; -1 is not yet worked out.
    """

    def __init__(self, seed: str, seed_parts: vec[float], keys: vec[i64], values: vec[float]) -> None:
        self.seed = seed
        self.seed_hash = seed_parts[0]
        self.keys = keys
        self.values = values
        self.seed_parts = seed_parts

    def copy(self) -> "Streams":
        return Streams(self.seed, self.seed_parts, self.keys[:], self.values[:])

    def generator(self, stream: Stream, ante: i64, resample: i64 = 0) -> Words:
        """Advances a stream and returns the generator that it seeds."""
        key = stream.key(ante, resample)
        keys = self.keys
        slot: i64 = len(keys) - 1
        while slot >= 0 and keys[slot] != key:  # Backwards: this ante's streams are the newest.
            slot -= 1
        if slot < 0:
            slot = len(keys)
            self.keys = append(keys, key)
            name = stream.name(ante, resample)
            length: i64 = len(name)
            if self.seed_parts[length] == -1.0:
                self.seed_parts[length] = _hash_on(1.0, self.seed, length)
            self.values = append(self.values, _hash_on(self.seed_parts[length], name, 0))
        value = advance(self.values[slot])
        self.values[slot] = value
        return seeded_words((value + self.seed_hash) / 2.0)

    def roll(self, stream: Stream, ante: i64, resample: i64 = 0) -> float:
        return uniform(next_words(self.generator(stream, ante, resample)))


def fresh_streams(seed: str) -> Streams:
    seed_parts = _NO_SEED_PARTS[:]
    seed_parts[0] = text_hash(seed)
    return Streams(seed, seed_parts, vec[i64](capacity=24), vec[float](capacity=24))
