"""Random gifts for a new training game, from which a network learns the worth of what it would not buy."""

import random
from collections.abc import Callable

from balatro_engine import HAND_NAMES, Game
from balatro_engine.core.cards import ACE, ENHANCEMENT_KEYS, SEAL_KEYS, SUIT_NAMES, Card
from balatro_engine.core.joker_kind import JokerKind
from balatro_engine.core.kinds import KINDS
from balatro_engine.core.state import State
from balatro_engine.game import state_of
from balatro_engine.rules.inventory import gain_joker, has_joker_room
from balatro_engine.rules.pools import new_joker
from balatro_engine.rules.table import destroy_card, store_card

_MOST_GIFTS = 4
_FEWEST_CARDS = 30
_SECRET_HANDS = 3


def give_gifts(game: Game, dice: random.Random) -> None:
    """For a game that has had no move. Its seed no longer explains it."""
    state = state_of(game)
    for gift in dice.choices(_GIFTS, k=dice.randint(1, _MOST_GIFTS)):
        gift(state, dice)
    state.set_pile(state.deck[:])  # Every round begins with a shuffle.


def _cards(state: State, dice: random.Random, most: int) -> list[Card]:
    return dice.sample(list(state.deck), dice.randint(1, most))


def _thinner_deck(state: State, dice: random.Random) -> None:
    for card in _cards(state, dice, 12)[: len(state.deck) - _FEWEST_CARDS]:
        destroy_card(state, card, False)


def _changed_cards(what: str, values: range, most: int) -> Callable[[State, random.Random], None]:
    def gift(state: State, dice: random.Random) -> None:
        value = dice.choice(values)
        for card in _cards(state, dice, most):
            store_card(state, card.changed(**{what: value}))

    return gift


def _levels(state: State, dice: random.Random) -> None:
    state.level_up(dice.randrange(len(HAND_NAMES) - _SECRET_HANDS), dice.randint(1, 3))


def _joker(state: State, dice: random.Random) -> None:
    if has_joker_room(state):
        jokers = [kind for kind in KINDS if isinstance(kind, JokerKind)]
        gain_joker(state, new_joker(state, dice.choice(jokers)))


_enhancements = _changed_cards("enhancement", range(1, len(ENHANCEMENT_KEYS)), 8)
# An entry that is repeated has more kinds to learn about.
_GIFTS = (
    *[_joker] * 3,
    *[_enhancements] * 2,
    _changed_cards("seal", range(1, len(SEAL_KEYS)), 3),
    _changed_cards("rank", range(2, ACE + 1), 12),
    _changed_cards("suit", range(len(SUIT_NAMES)), 20),
    _thinner_deck,
    _levels,
)
