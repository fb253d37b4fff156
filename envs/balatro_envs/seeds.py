"""Game seeds for training, evaluation, validation and tuning.

Every seed that the game can generate has one number. The three fixed lists and training each own a range
of numbers, so they cannot share a seed.
"""

import hashlib
import secrets
from typing import Literal, get_args

# The characters of the game's own seeds: no zero and no letter O.
_ALPHABET = "123456789ABCDEFGHIJKLMNPQRSTUVWXYZ"
LETTER_PAIRS = [first + second for first in _ALPHABET for second in _ALPHABET]
_SEEDS = len(LETTER_PAIRS) ** 4
# Coprime to _SEEDS, so multiplying is a bijection; near the golden section, so neighbours look unrelated.
_STRIDE = 1_103_681_329_579
_SHIFT = 731_906_248_517

SeedList = Literal["evaluation", "validation", "tuning"]
_LISTS: tuple[SeedList, ...] = get_args(SeedList)
LIST_LENGTH = 1_000_000
_FIRST_TRAINING = len(_LISTS) * LIST_LENGTH
_TRAINING_SEEDS = _SEEDS - _FIRST_TRAINING
STREAM_LENGTH = 1 << 25


def _seed_at(number: int) -> str:
    high, low = divmod((number * _STRIDE + _SHIFT) % _SEEDS, len(LETTER_PAIRS) ** 2)
    first, second = divmod(high, len(LETTER_PAIRS))
    third, fourth = divmod(low, len(LETTER_PAIRS))
    return LETTER_PAIRS[first] + LETTER_PAIRS[second] + LETTER_PAIRS[third] + LETTER_PAIRS[fourth]


def seed_list(name: SeedList, count: int, start: int = 0) -> list[str]:
    """`count` seeds of a fixed list, from its position `start`."""
    if count < 0 or start < 0 or start + count > LIST_LENGTH:
        raise ValueError(f"the {name} list has {LIST_LENGTH:,} seeds; cannot take {count:,} from {start:,}")
    first = _LISTS.index(name) * LIST_LENGTH + start
    return [_seed_at(number) for number in range(first, first + count)]


def list_of(seed: str) -> SeedList | None:
    """The fixed list that holds this seed, if any."""
    seed = seed.upper()
    if len(seed) != 8 or not set(seed) <= set(_ALPHABET):
        return None
    value = 0
    for character in seed:
        value = value * len(_ALPHABET) + _ALPHABET.index(character)
    number = (value - _SHIFT) * pow(_STRIDE, -1, _SEEDS) % _SEEDS
    return _LISTS[number // LIST_LENGTH] if number < _FIRST_TRAINING else None


class TrainingSeeds:
    """Fresh game seeds, none of them in a fixed list. `position` is the whole state.

    One `seed` has 53,000 streams that share nothing for `STREAM_LENGTH` games each: give every worker,
    and every restart of one, its own. Without a `seed` the start is random.
    """

    def __init__(self, seed: int | None = None, stream: int = 0) -> None:
        entropy = secrets.token_bytes(16) if seed is None else hashlib.sha256(str(seed).encode()).digest()
        self.position = (int.from_bytes(entropy) + stream * STREAM_LENGTH) % _TRAINING_SEEDS

    def __iter__(self) -> "TrainingSeeds":
        return self

    def __next__(self) -> str:
        self.position = (self.position + 1) % _TRAINING_SEEDS
        return training_seed(self.position)


def training_seed(position: int) -> str:
    return _seed_at(_FIRST_TRAINING + position % _TRAINING_SEEDS)
