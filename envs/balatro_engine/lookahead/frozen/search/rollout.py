"""Plays the rest of a round on sampled draws, to tell how a move is likely to turn out."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.blinds import Hook, Wheel
from balatro_engine.core.cards import BLUE_SEAL, GOLD, MAX_PLAYED, Card, count_bits
from balatro_engine.core.kinds import AFTER_DISCARD, AFTER_PLAY, NO_BOSS
from balatro_engine.core.poker import HAND_TYPES, NO_HAND, PAIR
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.dice import Dice, mix, sample_order
from balatro_engine.lookahead.facts.fair import blank_card, trial_copy
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.tools.gauge import CARDS_IN_HAND_TYPE, Gauge
from balatro_engine.lookahead.frozen.tools.routine import (
    Routine,
    open_hands,
    replace_cards,
    under_boss,
)
from balatro_engine.lookahead.frozen.tools.shapes import Shapes

_MOST_MOVES: Final = 14
_HOOK_TAKES: Final = 2


@final
@mypyc_attr(acyclic=True)
class RolloutStats:
    """Sums over rollouts."""

    def __init__(self) -> None:
        self.count: i64 = 0
        self.cleared = 0.0
        self.progress = 0.0
        self.hands_left = 0.0
        self.value = 0.0
        self.values = vec[float]()  # Of each.

    def mean(self, total: float) -> float:
        return total / float(max(1, self.count))


@mypyc_attr(acyclic=True)
class Rollouts:
    """For a fair state in a round. Every move is tried on the same draws."""

    def __init__(self, fair: State, outlook: Outlook, seed: i64, favourite: i64) -> None:
        self.fair = fair
        self.outlook = outlook
        self.seed = seed
        self.scratch = trial_copy(fair)
        self.scratch.hands_used = self.scratch.round_hands = 0  # So that no hand type reads as barred.
        self.scratch.first_hand = NO_HAND
        self.gauge = Gauge(self.scratch, favourite)
        self.previewer = Previewer(self.scratch)
        self.dollar = outlook.next_dollar(fair)
        self.blank = blank_card(len(fair.deck))
        self.unseen = under_boss(fair.pile, fair.active_boss, fair)
        self.orders: list[vec[Card]] = []
        self.routine = _fit_routine(self.gauge, self.unseen, self.dollar, outlook)
        self.burns_discards = _better_without_discards(self.gauge)
        # What a hand or a discard left at the end is worth. The caller adds what jokers make of them.
        self.hand_value = 0.0
        self.discard_value = 0.0
        self.cards = fair.hand
        self.order = self.unseen
        self.drawn: i64 = 0
        self.needed = 0.0

    def run(self, stats: RolloutStats, cards: vec[Card], mask: i64, is_play: bool, samples: i64) -> None:
        """Adds rollouts up to `samples`. Each starts with this move, or the routine's if `mask` is 0."""
        fair, state, weights = self.fair, self.scratch, self.outlook.weights
        self._add_orders(samples)
        while stats.count < samples:
            self._reset(cards, stats.count)
            if mask and is_play:
                self._play(mask, self.previewer.score(cards, mask))
            elif mask:
                self._discard(mask)
            self._finish_round()
            stats.count += 1
            if self.needed <= 0.0:
                stats.cleared += 1.0
                stats.progress += 1.0
                stats.hands_left += float(state.hands_left)
                value = self.win_value(state.hands_left, state.discards_left)
            else:
                reached = 1.0 - self.needed / fair.target if fair.target < 1e300 else 0.0
                stats.progress += reached
                value = weights.clear * weights.near_miss * reached * reached
            stats.value += value
            stats.values = append(stats.values, value)

    def _add_orders(self, samples: i64) -> None:
        fair = self.fair
        most_drawn = min(fair.pile_size, MAX_PLAYED * min(_MOST_MOVES, fair.hands_left + fair.discards_left))
        for index in range(len(self.orders), samples):
            self.orders.append(sample_order(self.unseen, Dice(mix(self.seed, index)), most_drawn))

    def win_value(self, hands_left: i64, discards_left: i64) -> float:
        weights = self.outlook.weights
        value = (
            weights.clear + self.hand_value * float(hands_left) + self.discard_value * float(discards_left)
        )
        return value if hands_left else value - weights.last_hand

    def _reset(self, cards: vec[Card], index: i64) -> None:
        fair, state = self.fair, self.scratch
        self.cards, self.order, self.drawn = cards, self.orders[index], 0
        self.needed = max(1.0, fair.target - fair.chips) if fair.target < 1e300 else 1e300
        state.hand = cards
        state.hands_left, state.discards_left = fair.hands_left, fair.discards_left
        state.hands_used, state.discards_used = fair.hands_used, fair.discards_used
        state.round_hands, state.first_hand, state.pile_size = (
            fair.round_hands,
            fair.first_hand,
            fair.pile_size,
        )

    def _finish_round(self) -> None:
        for _ in range(_MOST_MOVES):
            if self.needed <= 0.0 or self.scratch.hands_left <= 0 or not len(self.cards):
                return
            self._read_hand()
            self._take_turn()

    def _read_hand(self) -> None:
        self.routine.shapes.read(self.cards)
        self.routine.allowed = open_hands(self.scratch.active_boss, self.scratch)

    def _take_turn(self) -> None:
        """The routine's move, once it has read the hand."""
        state, routine = self.scratch, self.routine
        made = routine.best_made()
        played = routine.padded(made, routine.play_size)
        points = self.previewer.score(self.cards, played)
        if points >= self.needed:
            self._play(played, points)
            return
        on_course = points * float(state.hands_left) >= 1.2 * self.needed
        thrown: i64 = 0
        if state.discards_left > 0 and not (on_course and self.discard_value > 0.3 * self.dollar):
            thrown = routine.best_draw(points, self.needed)
            short = points * float(state.hands_left) < self.needed
            if not thrown and (self.burns_discards or (short and state.discards_left >= state.hands_left)):
                thrown = routine.throw(made) or routine.throw(0)
            if thrown:
                self._discard(thrown)
                return
        elif state.hands_left > 1 and not on_course:
            thrown = routine.best_draw(2.0 * points, self.needed)
        if thrown:
            played, points = thrown, self.previewer.score(self.cards, thrown)
        self._play(played, points)

    def _play(self, played: i64, points: float) -> None:
        """Follows the preview of this very play."""
        state = self.scratch
        hand = self.previewer.play.hand
        self.needed -= points
        state.hands_left -= 1
        state.hands_used += 1
        state.round_hands |= 1 << hand
        if state.first_hand == NO_HAND:
            state.first_hand = hand
        if self.needed > 0.0 and state.hands_left > 0:
            if isinstance(state.active_boss, Hook):
                size: i64 = len(self.cards)
                for throw in range(_HOOK_TAKES):
                    played |= 1 << mix(self.drawn, throw) % size
            self._refill(played, AFTER_PLAY)

    def _discard(self, thrown: i64) -> None:
        self.scratch.discards_left -= 1
        self.scratch.discards_used += 1
        self._refill(thrown, AFTER_DISCARD)

    def _refill(self, gone: i64, cause: i64) -> None:
        state = self.scratch
        boss = state.active_boss
        kept: i64 = len(self.cards) - count_bits(gone)
        count = max(0, boss.draw_count(state.hand_size() - kept, cause))
        cards = replace_cards(self.cards, gone, self.order, self.drawn, count)
        size: i64 = len(cards)
        if boss is not NO_BOSS:
            for position in range(kept, size):
                if (
                    (self.drawn + position) % 7 == 3
                    if isinstance(boss, Wheel)
                    else boss.hides(state, cards[position], cause)
                ):
                    cards[position] = self.blank
        self.drawn += size - kept
        state.pile_size -= size - kept
        state.hand = self.cards = cards


def _fit_routine(gauge: Gauge, unseen: vec[Card], dollar: float, outlook: Outlook) -> Routine:
    state = gauge.state
    liking = vec[float]([-1.0] * (len(state.deck) + 1))
    keeping = liking[:]
    for cards in (state.hand, unseen):
        position: i64 = 0
        for card in cards:
            if not card.face_down:
                held = gauge.card_gain(cards, position, True, dollar) + round_end_gain(
                    state, card, dollar, outlook
                )
                scored = gauge.card_gain(cards, position, False, dollar) + 1e-4 * float(card.rank)
                liking[card.id], keeping[card.id] = scored - held, max(scored, 2.0 * held)
            position += 1
    size = _play_size(gauge)
    scores = vec[float](capacity=HAND_TYPES)
    for hand in range(HAND_TYPES):
        scores = append(scores, gauge.typical_score(hand, size))
    return Routine(Shapes(state.row.bent, liking, keeping, unseen), scores, size, outlook.weights.dig)


def round_end_gain(state: State, card: Card, dollar: float, outlook: Outlook) -> float:
    """What a card brings if it is in hand when the round is won."""
    if card.debuff:
        return 0.0
    gain = 3.0 * dollar if card.enhancement == GOLD else 0.0
    if card.seal == BLUE_SEAL and len(state.consumables) < state.consumable_slots:
        gain += outlook.weights.planet_find * outlook.future
    return gain


def _play_size(gauge: Gauge) -> i64:
    """The most cards that a Pair can be padded to without scoring less."""
    best = 0.0
    chosen: i64 = MAX_PLAYED
    for size in range(CARDS_IN_HAND_TYPE[PAIR], MAX_PLAYED + 1):
        points = gauge.typical_score(PAIR, size)
        if points >= best:
            best, chosen = points, size
    return chosen


def _better_without_discards(gauge: Gauge) -> bool:
    state = gauge.state
    discards = state.discards_left
    with_them = gauge.typical_score(gauge.hand, 1)
    state.discards_left = 0
    without = gauge.typical_score(gauge.hand, 1)
    state.discards_left = discards
    return without > 1.15 * with_them
