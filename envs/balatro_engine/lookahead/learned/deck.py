"""A deck's features: what its cards are, how they combine, and what the jokers make of them."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.core.cards import ACE, FACE_RANKS, Card
from balatro_engine.core.kinds import NO_BOSS
from balatro_engine.core.state import State
from balatro_engine.encodings.columns import Columns, bounded
from balatro_engine.lookahead.facts.dice import mix
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.frozen.tools.gauge import Gauge
from balatro_engine.lookahead.learned.build import Build
from balatro_engine.lookahead.learned.style import style_signature

DECK: Final = Columns()
_SIZE: Final = DECK.add("size")
_ENHANCEMENTS: Final = DECK.add("enhancement", 8)
_SEALS: Final = DECK.add("seal", 4)
_EDITIONS: Final = DECK.add("editions")
_RANKS: Final = DECK.add("rank", 13)
_SUITS: Final = DECK.add("suit", 4)
_FACES: Final = DECK.add("faces")
_PAIRS: Final = DECK.add("chance_of_pair")
_TRIPLES: Final = DECK.add("chance_of_triple")
_STRAIGHTS: Final = DECK.add("chance_of_straight")
_FLUSHES: Final = DECK.add("chance_of_flush")
# What the mean card does under this build's jokers, when it is scored and when it is held.
_SCORED_CHIPS: Final = DECK.add("scored_chips")
_SCORED_MULT: Final = DECK.add("scored_mult")
_SCORED_XMULT: Final = DECK.add("scored_xmult")
_SCORED_DOLLARS: Final = DECK.add("scored_dollars")
_HELD_MULT: Final = DECK.add("held_mult")
_HELD_XMULT: Final = DECK.add("held_xmult")
_HELD_DOLLARS: Final = DECK.add("held_dollars")
DECK_WIDTH: Final[i64] = len(DECK.names)

_MOST_KNOWN: Final = 200
_USUAL_SIZE: Final = 52.0


@final
class Decks:
    """Works out decks' features, and remembers them, since few moves change the deck or what reads it."""

    def __init__(self) -> None:
        self.known: dict[int, list[vec[float]]] = {}

    def write(self, buffer: vec[float], at: i64, state: State, build: Build) -> None:
        key = int(_signature(state))
        if key not in self.known:
            if len(self.known) >= _MOST_KNOWN:
                self.known.clear()
            self.known[key] = [_features(state)]
        features = self.known[key][0]
        for column in range(DECK_WIDTH):
            buffer[at + column] = bounded(features[column])
        # Chips and mult count for as much as the build lacks them.
        buffer[at + _SCORED_CHIPS] = _as_gain(features[_SCORED_CHIPS] * build.chip)
        buffer[at + _SCORED_MULT] = _as_gain(features[_SCORED_MULT] * build.mult)
        buffer[at + _HELD_MULT] = _as_gain(features[_HELD_MULT] * build.mult)


def _as_gain(share: float) -> float:
    return bounded(2.0 * math.log(1.0 + 3.0 * max(0.0, share)))


def _signature(state: State) -> i64:
    """All that `_features` depends on."""
    signature = mix(style_signature(state), state.row.bent)
    for card in state.deck:
        signature = mix(signature, card.appearance())
    return signature


def _features(state: State) -> vec[float]:
    features = vec[float]([0.0] * DECK_WIDTH)
    size = float(max(1, len(state.deck)))
    features[_SIZE] = 4.0 * math.log(size / _USUAL_SIZE)
    _count_cards(features, state.deck, _USUAL_SIZE / size)
    _try_cards(features, state, 1.0 / size)
    return features


def _count_cards(features: vec[float], deck: vec[Card], weight: float) -> None:
    """Counts are for a deck of the usual size, so a thinner deck shows as more of what is left."""
    ranks, suits = vec[float]([0.0] * (ACE + 1)), vec[float]([0.0] * 4)
    for card in deck:
        if card.enhancement:
            features[_ENHANCEMENTS + card.enhancement - 1] += 0.25 * weight
        if card.seal:
            features[_SEALS + card.seal - 1] += 0.5 * weight
        if card.edition:
            features[_EDITIONS] += 0.5 * weight
        if card.rank_bit:
            ranks[card.rank] += 1.0
            features[_FACES] += 0.1 * weight if card.rank_bit & FACE_RANKS else 0.0
            for suit in range(4):
                suits[suit] += float(card.suits >> 4 * suit & 1)
    features[_FACES] -= 1.2
    pairs = triples = straights = flushes = 1e-3
    for rank in range(2, ACE + 1):
        count = ranks[rank]
        features[_RANKS + rank - 2] = 0.25 * (count * weight - 4.0)
        pairs += count * (count - 1.0)
        triples += count * (count - 1.0) * (count - 2.0)
    ranks[1] = ranks[ACE]
    for low in range(1, ACE - 3):
        straights += ranks[low] * ranks[low + 1] * ranks[low + 2] * ranks[low + 3] * ranks[low + 4]
    for suit in range(4):
        features[_SUITS + suit] = 0.1 * (suits[suit] * weight - 13.0)
        flushes += math.pow(suits[suit], 5.0)
    # Logs, against the usual deck.
    scale = math.log(weight)
    features[_PAIRS] = 3.0 * (math.log(pairs / 156.0) + 2.0 * scale)
    features[_TRIPLES] = math.log(0.1 + triples / 312.0) + 3.0 * scale
    features[_STRAIGHTS] = math.log(0.1 + straights / 10240.0) + 5.0 * scale
    features[_FLUSHES] = math.log(0.1 + flushes / 1485172.0) + 5.0 * scale


def _try_cards(features: vec[float], state: State, weight: float) -> None:
    trial = trial_copy(state)
    trial.active_boss, trial.hands_left, trial.hands_used, trial.money = NO_BOSS, 2, 0, 0
    previewer, deck = Gauge(trial, 0).previewer, state.deck
    for position in range(len(deck)):
        alone = deck[position : position + 1]
        chips, earned, scale, shift = previewer.card_effect(alone, 0, False)
        features[_SCORED_CHIPS] += weight * chips
        features[_SCORED_MULT] += weight * shift
        features[_SCORED_XMULT] += 5.0 * weight * math.log(max(1.0, scale))
        features[_SCORED_DOLLARS] += 2.0 * weight * earned
        if len(state.row.held) or deck[position].enhancement:
            _, earned, scale, shift = previewer.card_effect(alone, 0, True)
            features[_HELD_MULT] += weight * shift
            features[_HELD_XMULT] += 20.0 * weight * math.log(max(1.0, scale))
            features[_HELD_DOLLARS] += 5.0 * weight * earned
