"""Positions and shortcuts for the look-ahead tests."""

import random

from balatro_engine import HAND_NAMES, Game, catalogue
from balatro_engine.lookahead.frozen.search.planner import Lookahead
from balatro_engine.lookahead.frozen.tools.candidates import best_of
from balatro_engine.lookahead.frozen.weights import shipped_weights

BOSSES = catalogue.keys("blind")[2:]
CONSUMABLES = [key for group in ("tarot", "planet", "spectral") for key in catalogue.keys(group)]
FACES = [f"{suit}_{rank}" for suit in "SHCD" for rank in "23456789TJQKA"]
ENHANCEMENTS = [key for key in catalogue.MODIFIERS if key.startswith("m_")]


def best_move(planner, game):
    return best_of(planner.candidates(game)).moves[0]


def lookahead(effort=1, seed=0):
    return Lookahead(shipped_weights("v0"), effort, seed)


def described(candidates):
    """Everything that an agent could read from them."""
    numbers = (
        "hand",
        "score",
        "clear",
        "progress",
        "hands_left",
        "dollars",
        "now",
        "later",
        "risk",
        "lasting",
        "value",
    )
    return [(c.moves, c.item, c.sold, *(getattr(c, name) for name in numbers)) for c in candidates]


def moves_until(game, *last_types, effort=4):
    """Lets look-ahead play up to and including a move of one of these types."""
    planner, moves = lookahead(effort), []
    while not moves or moves[-1]["type"] not in last_types:
        assert len(moves) < 30, moves
        moves.append(best_move(planner, game).to_dict())
        game.step(moves[-1])
    return moves


def rich_game(number, **fields):
    """A late position with a random build, deck and boss, strong enough to last some rounds."""
    luck = random.Random(number)
    cards = [
        {
            "key": luck.choice(FACES),
            "enhancement": luck.choice([None] * 6 + ENHANCEMENTS),
            "edition": luck.choice([None] * 12 + ["foil", "holo", "polychrome"]),
            "seal": luck.choice([None] * 12 + ["Red", "Blue", "Gold", "Purple"]),
        }
        for _ in range(luck.randint(12, 60))
    ]
    jokers = catalogue.keys("joker")
    view = {
        "deck": catalogue.keys("deck")[number % 15],
        "stake": number % 8 + 1,
        "ante": 3,
        "ante_end": 4,
        "blind": "Boss",
        "boss": BOSSES[number % len(BOSSES)],
        "money": luck.choice([0, 30, 120]),
        "unseen": cards,
        "jokers": [jokers[(4 * number + offset) % len(jokers)] for offset in range(4)],
        "consumables": [CONSUMABLES[(2 * number + offset) % len(CONSUMABLES)] for offset in range(2)],
        "hand_levels": {name: luck.randint(4, 12) for name in HAND_NAMES},
    }
    return Game.from_view(view | fields, seed=str(number))
