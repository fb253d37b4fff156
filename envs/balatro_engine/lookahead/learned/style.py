"""How a build wants its cards played. It depends only on the jokers that answer single cards."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.jokers_cards import Ancient, Idol
from balatro_engine.content.jokers_growing import RideTheBus
from balatro_engine.content.jokers_hands import Blackboard, Half, MysticSummit
from balatro_engine.core.cards import BLACK_SUITS, MAX_PLAYED, STEEL, Card, first_position
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.dice import mix
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_engine.lookahead.frozen.tools.ordering import hand_order, is_unchanged
from balatro_engine.rules.table import is_face

_FEW_CARDS: Final = 1
_NO_FACES: Final = 2
_BLACK_IN_HAND: Final = 4
_NO_DISCARDS: Final = 8
# The share that one chip, and one mult, adds to an ordinary build's score.
_CHIP: Final = 0.008
_MULT: Final = 0.06
# Standard deviations above the deck's mean.
_GOOD_TO_SCORE: Final = 0.5
_GOOD_TO_HOLD: Final = 0.7


def _habits(state: State) -> i64:
    habits: i64 = 0
    for joker in state.jokers:
        rules = joker.rules
        if not joker.debuff:
            habits |= _FEW_CARDS if isinstance(rules, Half) else 0
            habits |= _NO_FACES if isinstance(rules, RideTheBus) else 0
            habits |= _BLACK_IN_HAND if isinstance(rules, Blackboard) else 0
            habits |= _NO_DISCARDS if isinstance(rules, MysticSummit) else 0
    return habits


def style_signature(state: State) -> i64:
    """All that a single card's effect depends on, apart from the card and the boss."""
    row = state.row
    signature = mix(
        _habits(state) + 16 * i64(row.cards_interact) + 32 * row.held_repeats, i64(min(1e9, row.luck))
    )
    for slots in (row.scored, row.held, row.retriggers):
        for slot in slots:
            rules = state.jokers[slot].rules
            signature = mix(signature, rules.index)
            if isinstance(rules, Idol):
                signature = mix(signature, 4 * state.idol_rank + state.idol_suit)
            elif isinstance(rules, Ancient):
                signature = mix(signature, state.ancient_suit + 1)
    return signature


@final
@mypyc_attr(acyclic=True)
class Style:
    """For each card of `deck`, by its id: the log of what it adds to an ordinary build, if scored or held."""

    def __init__(self, state: State, deck: vec[Card]) -> None:
        habits = _habits(state)
        self.play_size: i64 = 3 if habits & _FEW_CARDS else MAX_PLAYED
        self.burns_discards = habits & _NO_DISCARDS != 0
        self.first_card_counts = state.row.cards_interact
        self.scored = vec[float]()
        self.held = vec[float]()
        self.state = trial = trial_copy(state)
        trial.hands_left, trial.hands_used, trial.hand = 2, 1, deck
        self.ordered = not is_unchanged(hand_order(trial))
        previewer = Previewer(trial)
        for position in range(len(deck)):
            card = deck[position]
            scored, held = _log_gain(previewer, deck, position, False), 0.0
            if len(state.row.held) or card.enhancement == STEEL:
                held = _log_gain(previewer, deck[position : position + 1], 0, True)
            if habits & _NO_FACES and is_face(state, card):
                scored -= 0.7
            if habits & _BLACK_IN_HAND and not card.suits & BLACK_SUITS:
                held -= 0.6
            self.scored, self.held = append(self.scored, scored), append(self.held, held)
        self.good_to_score = _above_mean(self.scored, _GOOD_TO_SCORE)
        self.good_to_hold = _above_mean(self.held, _GOOD_TO_HOLD)

    def lack(self, cards: vec[Card], scoring: i64, held: i64) -> float:
        """How far a play falls short of one with good cards."""
        total = 0.0
        best = -1e9
        while scoring:
            gain = self.scored[cards[first_position(scoring)].id] - self.good_to_score
            total, best = total + gain, max(best, gain)
            scoring &= scoring - 1
        total = best if self.first_card_counts else total
        while held:
            total += self.held[cards[first_position(held)].id] - self.good_to_hold
            held &= held - 1
        return -total


def _log_gain(previewer: Previewer, cards: vec[Card], position: i64, held: bool) -> float:
    chips, _, xmult, mult = previewer.card_effect(cards, position, held)
    return math.log(max(1.0, min(1e300, (1.0 + _CHIP * chips) * (xmult + _MULT * mult))))


def _above_mean(values: vec[float], deviations: float) -> float:
    total = squares = 0.0
    for value in values:
        total, squares = total + value, squares + value * value
    count = float(max(1, len(values)))
    return total / count + deviations * math.sqrt(max(0.0, squares / count - total * total / (count * count)))
