"""Seeded random games. Run as a module, it replays the games on its input and prints their digests."""

import hashlib
import json
import random
import sys

from balatro_engine import COMPILED, HAND_NAMES, Game
from balatro_engine.catalogue import keys
from tests.engine.luck import ENHANCEMENTS, FACES

CONSUMABLES = keys("tarot") + keys("planet") + keys("spectral")
VOUCHER_PAIRS = [keys("voucher")[first : first + 2] for first in range(0, 32, 2)]
EDITIONS = ["foil", "holo", "polychrome"]
DECKS_AND_STAKES = [(deck, stake) for deck in keys("deck") for stake in range(1, 9)]


def _sometimes(chooser, share, **options):
    return {name: chooser.choice(values) for name, values in options.items() if chooser.random() < share}


def rich_view(number):
    """A late-game position with plenty of everything. Successive numbers go through every joker and boss."""
    chooser = random.Random(number)
    deck, stake = DECKS_AND_STAKES[number % len(DECKS_AND_STAKES)]
    jokers = [keys("joker")[(2 * number + n) % 150] for n in range(2)] + chooser.sample(keys("joker"), 4)
    jokers += chooser.choices(["j_blueprint", "j_brainstorm", "j_oops"], k=chooser.randrange(3))
    stickers = {"edition": [*EDITIONS, "negative"], "eternal": [True], "perishable": [1, 2], "rental": [True]}
    extras = {"enhancement": ENHANCEMENTS, "edition": EDITIONS, "seal": ["Red", "Blue", "Gold", "Purple"]}
    faces = chooser.choices(FACES, k=chooser.choice([12, 40, 60]))
    return {
        "deck": deck,
        "stake": stake,
        "hand_sort": chooser.choice(["rank", "suit"]),
        "endless": number % 3 > 0,
        "ante": chooser.randint(2, 9),
        "blind": chooser.choice(["Small", "Big", "Boss", "Boss"]),
        "boss": keys("blind")[2 + number % 28],
        "money": chooser.choice([0, 30, 300]),
        "jokers": [
            {"key": key, **_sometimes(chooser, 0.2, **stickers)}
            for key in chooser.sample(jokers, len(jokers))
        ],
        "joker_slots": 9,
        "consumables": chooser.choices(CONSUMABLES, k=3),
        "consumable_slots": 4,
        "unseen": [{"key": key, **_sometimes(chooser, 0.4, **extras)} for key in faces],
        "tags": chooser.choices(keys("tag"), k=3),
        "owned_vouchers": [
            key for pair in chooser.sample(VOUCHER_PAIRS, 6) for key in pair[: chooser.randint(1, 2)]
        ],
        "hand_levels": dict.fromkeys(HAND_NAMES, chooser.choice([20, 100, 400])),
    }


def rich_game(number):
    return Game.from_view(rich_view(number), f"R{number}")


def fresh_game(number):
    return Game(f"F{number}", *DECKS_AND_STAKES[number % len(DECKS_AND_STAKES)])


def walk(game, number, steps):
    """Yields each move before making it. Kinds of move that get on with the run are favoured."""
    chooser = random.Random(number)
    weights = {"sell": 0.15, "move": 0.2, "restart_run": 0.002, "buy": 3, "pick": 3, "skip_blind": 0.4}
    for _ in range(steps):
        if game.over:
            return
        legal = game.legal_actions()
        types = sorted({action.type for action in legal})
        [chosen] = chooser.choices(types, [weights.get(name, 1) for name in types])
        action = chooser.choice([action for action in legal if action.type == chosen])
        yield action
        game.step(action)


def digest(number, moves):
    """Of all that the rich game shows and stores along these moves."""
    game, total = rich_game(number), hashlib.sha256()
    for move in moves:
        log = []
        game.step(move, log)
        total.update(json.dumps([game.view(), log]).encode() + game.to_bytes())
    return total.hexdigest()


if __name__ == "__main__":
    print(
        json.dumps([COMPILED, [digest(number, moves) for number, moves in enumerate(json.load(sys.stdin))]])
    )
