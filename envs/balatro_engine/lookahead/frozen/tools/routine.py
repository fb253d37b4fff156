"""A quick rule for playing out a round. Rollouts and sample rounds both follow it."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.blinds import Eye, Mouth
from balatro_engine.core.cards import MAX_PLAYED, Card, count_bits
from balatro_engine.core.kinds import NO_BOSS, BlindKind
from balatro_engine.core.poker import FLUSH, HIGH_CARD, NO_HAND, PAIR, STRAIGHT
from balatro_engine.core.state import State
from balatro_engine.lookahead.frozen.tools.shapes import Shapes

EVERY_HAND: Final = 0xFFF


def open_hands(boss: BlindKind, state: State) -> i64:
    """The hand types that the boss would still let score."""
    if isinstance(boss, Eye):
        return EVERY_HAND & ~state.round_hands
    return 1 << state.first_hand if isinstance(boss, Mouth) and state.first_hand != NO_HAND else EVERY_HAND


def under_boss(cards: vec[Card], boss: BlindKind, state: State) -> vec[Card]:
    """Cards of a deck or a pile, as they would be drawn face up."""
    if boss is NO_BOSS:
        return cards
    return vec[Card]([card.flagged(boss.debuffs(state, card), False) for card in cards])


def replace_cards(cards: vec[Card], gone: i64, order: vec[Card], drawn: i64, count: i64) -> vec[Card]:
    """The hand without `gone`, and with up to `count` more from `order`, of which `drawn` are used up."""
    hand = vec[Card](capacity=len(cards) + count)
    for card in cards:
        if not gone & 1:
            hand = append(hand, card)
        gone >>= 1
    for place in range(drawn, min(len(order), drawn + count)):
        hand = append(hand, order[place])
    return hand


def _is_of_sets(hand: i64) -> bool:
    return hand != STRAIGHT and hand != FLUSH


@final
@mypyc_attr(acyclic=True)
class Routine:
    """Chooses by `scores`, a typical score for each hand type. Each method follows a `shapes.read`."""

    def __init__(self, shapes: Shapes, scores: vec[float], play_size: i64, dig: float) -> None:
        self.shapes = shapes
        self.scores = scores
        self.play_size = play_size  # Plays are padded to this with junk, to draw more cards.
        self.dig = dig
        self.allowed: i64 = EVERY_HAND
        self.made_hand: i64 = HIGH_CARD
        self.made_score = 0.0

    def best_made(self) -> i64:
        made = self.shapes.made
        best: i64 = 0
        self.made_score = 0.0
        for index in range(made.count):
            hand = made.hands[index]
            if self.allowed >> hand & 1 and self.scores[hand] > self.made_score:
                best, self.made_score = index, self.scores[hand]
        self.made_hand = made.hands[best]
        return made.masks[best]

    def padded(self, played: i64, size: i64) -> i64:
        """Adds junk that leaves the hand type as it is."""
        shapes = self.shapes
        room = size - count_bits(played)
        if room <= 0:
            return played
        spare = shapes.everything & ~played
        loose = spare & ~(shapes.first_set | shapes.second_set)
        return played | shapes.junk(loose if count_bits(loose) >= room else spare, room)

    def best_draw(self, in_hand: float, needed: float) -> i64:
        """The cards to throw for the draw that best beats a hand worth `in_hand`, or 0 if none does."""
        shapes = self.shapes
        shapes.read_draws()
        draws = shapes.draws
        keep: i64 = -1
        best = self.dig * in_hand
        fallback = 0.6 * min(in_hand, self.scores[PAIR])
        for index in range(draws.count):
            hand = draws.hands[index]
            points = min(self.scores[hand], needed)
            if (
                self.allowed >> hand & 1
                and points > 1.15 * in_hand
                and draws.masks[index] != shapes.everything
            ):
                odds = draws.odds[index]
                keeps_hand = _is_of_sets(hand) and _is_of_sets(self.made_hand)
                promise = odds * points + (1.0 - odds) * (in_hand if keeps_hand else fallback)
                if promise > best:
                    keep, best = draws.masks[index], promise
        return 0 if keep < 0 else self.throw(keep)

    def throw(self, keep: i64) -> i64:
        return self.shapes.junk(self.shapes.everything & ~keep, MAX_PLAYED)
