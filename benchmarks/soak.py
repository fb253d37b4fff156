"""Makes random legal moves from rich positions of every deck and stake, to look for crashes.

python benchmarks/soak.py 10000000
"""

import itertools
import random
import sys

from balatro_engine import HAND_NAMES, Game, catalogue
from balatro_engine.benchmark import play_randomly

STEPS_FROM_EACH = 2000
CONSUMABLES = [key for group in ("tarot", "planet", "spectral") for key in catalogue.keys(group)]


def rich_position(number: int, deck: str, stake: int) -> Game:
    luck = random.Random(number)
    view = {
        "deck": deck,
        "stake": stake,
        "endless": luck.random() < 0.5,
        "ante": luck.randint(1, 8),
        "blind": luck.choice(["Small", "Big", "Boss"]),
        "money": luck.choice([0, 50, 1000]),
        "hand_levels": dict.fromkeys(HAND_NAMES, luck.choice([1, 30, 1000])),
        "jokers": luck.choices(catalogue.keys("joker"), k=luck.randint(0, 10)),
        "joker_slots": 10,
        "consumables": luck.choices(CONSUMABLES, k=luck.randint(0, 4)),
        "consumable_slots": 4,
        "owned_vouchers": luck.sample(catalogue.keys("voucher"), luck.randint(0, 8)),
    }
    return Game.from_view(view, seed=str(number))


def main(steps: int) -> None:
    settings = itertools.cycle(itertools.product(catalogue.keys("deck"), range(1, 9)))
    positions = steps // STEPS_FROM_EACH
    for number, (deck, stake) in zip(range(positions), settings, strict=False):
        play_randomly(rich_position(number, deck, stake), STEPS_FROM_EACH, number, from_position=True)
    print(f"{positions * STEPS_FROM_EACH:,} steps from {positions:,} positions, and no crash")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000)
