"""What each hand type and each card is roughly worth to a build, from previews of made-up plays."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import CLUBS, DIAMONDS, HEARTS, SPADES, STEEL, Card
from balatro_engine.core.poker import (
    FIVE_OF_A_KIND,
    FLUSH,
    FLUSH_FIVE,
    FLUSH_HOUSE,
    FOUR_OF_A_KIND,
    FULL_HOUSE,
    HAND_TYPES,
    HIGH_CARD,
    PAIR,
    STRAIGHT,
    STRAIGHT_FLUSH,
    THREE_OF_A_KIND,
    TWO_PAIR,
)
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_engine.rules.scoring import close_hand, open_hand, score, score_card

CARDS_IN_HAND_TYPE: Final = vec[i64]([1, 2, 4, 3, 5, 5, 5, 4, 5, 5, 5, 5])
_PARTS: Final = {
    TWO_PAIR: [PAIR],
    THREE_OF_A_KIND: [PAIR],
    FULL_HOUSE: [PAIR, TWO_PAIR, THREE_OF_A_KIND],
    FOUR_OF_A_KIND: [PAIR, THREE_OF_A_KIND],
    STRAIGHT_FLUSH: [STRAIGHT, FLUSH],
    FIVE_OF_A_KIND: [PAIR, THREE_OF_A_KIND, FOUR_OF_A_KIND],
    FLUSH_HOUSE: [PAIR, TWO_PAIR, THREE_OF_A_KIND, FULL_HOUSE, FLUSH],
    FLUSH_FIVE: [PAIR, THREE_OF_A_KIND, FOUR_OF_A_KIND, FIVE_OF_A_KIND, FLUSH],
}
CONTAINED_IN: Final = vec[i64](
    [sum(1 << part for part in {HIGH_CARD, hand, *_PARTS.get(hand, [])}) for hand in range(HAND_TYPES)]
)
_ORDINARY_FACES: Final = [
    (9, SPADES),
    (12, HEARTS),
    (6, CLUBS),
    (3, DIAMONDS),
    (10, HEARTS),
    (5, CLUBS),
    (7, DIAMONDS),
]
_ORDINARY_CARDS: Final = vec[Card]([Card(0, rank, suit, suit) for rank, suit in _ORDINARY_FACES])


def favourite_hand(state: State) -> i64:
    favourite: i64 = TWO_PAIR
    for hand in range(HAND_TYPES):
        if 3 * state.levels[hand] + state.plays[hand] > 3 * state.levels[favourite] + state.plays[favourite]:
            favourite = hand
    return favourite


def main_hand(state: State) -> i64:
    """As `favourite_hand`, for a player who spends spare hands on junk, which is mostly a High Card."""
    main: i64 = PAIR
    most: i64 = 0
    for hand in range(HAND_TYPES):
        plays = state.plays[hand] // 3 if hand == HIGH_CARD else state.plays[hand]
        if 4 * (state.levels[hand] - 1) + plays > most:
            main, most = hand, 4 * (state.levels[hand] - 1) + plays
    return main


@final
@mypyc_attr(acyclic=True)
class Gauge:
    """`chip` and `mult` are the nats that one more of each adds to a play of `hand`, if a card brings it."""

    def __init__(self, state: State, hand: i64) -> None:
        self.state = state
        self.hand = hand
        self.previewer = Previewer(state)
        self.chip = 0.01
        self.mult = 0.1
        self._take_readings()

    def _take_readings(self) -> None:
        base = self._bumped_score(0.0, 0.0)
        if 0.0 < base < 1e300:
            self.chip = (self._bumped_score(10.0, 0.0) / base - 1.0) / 10.0
            self.mult = self._bumped_score(0.0, 1.0) / base - 1.0

    def _pretend(self, hand: i64, size: i64) -> None:
        play = self.previewer.play
        play.begin(_ORDINARY_CARDS, (1 << size) - 1)
        play.hand, play.contained = hand, CONTAINED_IN[hand]
        play.level = float(self.state.levels[hand])
        play.scoring = play.played if play.scoring == play.played else (1 << CARDS_IN_HAND_TYPE[hand]) - 1

    def _bumped_score(self, chips: float, mult: float) -> float:
        play = self.previewer.play
        self._pretend(self.hand, CARDS_IN_HAND_TYPE[self.hand])
        points = 0.0
        if open_hand(play):
            for position in range(CARDS_IN_HAND_TYPE[self.hand]):
                score_card(play, position)
            play.chips += chips
            play.mult += mult
            close_hand(play)
            points = play.chips * play.mult
        self.previewer.restore()
        return points

    def typical_score(self, hand: i64, size: i64) -> float:
        """For a play of `size` ordinary cards that counts as `hand`."""
        self._pretend(hand, max(size, CARDS_IN_HAND_TYPE[hand]))
        points = score(self.previewer.play)
        self.previewer.restore()
        return points

    def card_gain(self, cards: vec[Card], position: i64, held: bool, dollar: float) -> float:
        """The nats that this card adds when scored, or when held."""
        if held and cards[position].enhancement != STEEL and not len(self.state.row.held):
            return 0.0
        card, row = cards[position], self.state.row
        is_plain = not (card.enhancement or card.edition or card.seal or card.debuff)
        if is_plain and not (held or len(row.scored) or len(row.retriggers)):
            return math.log(1.0 + card.chips * self.chip)
        chips, earned, scale, shift = self.previewer.card_effect(cards, position, held)
        return math.log((1.0 + chips * self.chip) * (scale + shift * self.mult)) + earned * dollar

    def growth_worth(self) -> vec[float]:
        """For each growing joker, the nats that a unit of its stored value adds."""
        worth = vec[float]()
        for slot in self.state.row.growing:
            joker = self.state.jokers[slot]
            if joker.rules.stores_xmult:
                worth = append(worth, 1.0 / max(1.0, joker.value))
            else:
                worth = append(worth, self.chip if joker.rules.stores_chips else self.mult)
        return worth
