"""What a playing card is worth to the build, and so where a Tarot or Spectral is best aimed."""

from typing import final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.actions import HAND, NO_AREA, Action, single_move
from balatro_engine.content.spectrals import Aura, Cryptid
from balatro_engine.content.tarots import ChangesTargets, Death, HangedMan
from balatro_engine.core.cards import (
    ACE,
    BLUE_SEAL,
    GLASS,
    GOLD,
    HOLO,
    PURPLE_SEAL,
    WILD,
    Card,
    first_position,
)
from balatro_engine.core.kinds import NO_BOSS, ConsumableKind
from balatro_engine.core.poker import FLUSH, PAIR
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.tools.gauge import CARDS_IN_HAND_TYPE, CONTAINED_IN, Gauge


@final
@mypyc_attr(acyclic=True)
class Aim:
    """Hand positions to target, and the gain. For Death, `victim` is the one that must stand on the left."""

    def __init__(self, targets: i64, gain: float, victim: i64 = -1) -> None:
        self.targets = targets
        self.gain = gain
        self.victim = victim

    def moves(self, code: i64, index: i64, hand_size: i64) -> list[Action]:
        """The use or the pick, after any reordering that it needs. With no targets there is none."""
        if not self.targets:
            return []
        if self.victim < 0 or not self.targets & ((1 << self.victim) - 1):
            return [Action(code, NO_AREA, index, self.targets)]
        model = self.targets & ~(1 << self.victim)
        return [single_move(HAND, hand_size, self.victim, 0), Action(code, NO_AREA, index, 1 | model << 1)]


@final
@mypyc_attr(acyclic=True)
class DeckWorth:
    def __init__(self, fair: State, outlook: Outlook, goal: i64) -> None:
        self.state = trial_copy(fair)
        self.state.active_boss = NO_BOSS
        self.outlook = outlook
        self.goal = goal
        self.gauge = Gauge(self.state, goal)
        self.suit_counts = vec[float]([0.0] * 4)
        self.rank_counts = vec[float]([0.0] * (ACE + 1))
        for card in fair.deck:
            if card.rank_bit:
                self.suit_counts[card.suit] += 1.0
                self.rank_counts[card.rank] += 1.0
        self.known_average = False
        self.average = 0.0

    def worth(self, card: Card) -> float:
        """In nats, for the rest of the run."""
        outlook, weights = self.outlook, self.outlook.weights
        cards = vec[Card]([card.flagged(False, False)])
        use = weights.card_use * (0.5 + 0.1 * float(CARDS_IN_HAND_TYPE[self.goal]))
        dollar = 2.5 * outlook.income_rounds * outlook.dollar  # For a dollar in every hand.
        worth = (
            use * self.gauge.card_gain(cards, 0, False, dollar) * (0.6 if card.enhancement == GLASS else 1.0)
        )
        worth += weights.card_held * self.gauge.card_gain(cards, 0, True, dollar)
        if card.enhancement == GOLD:
            worth += weights.card_held * 1.5 * dollar
        if card.seal == BLUE_SEAL or card.seal == PURPLE_SEAL:
            worth += (
                weights.blue_seal if card.seal == BLUE_SEAL else weights.purple_seal
            ) * outlook.remaining
        if not card.rank_bit:
            return worth - 0.01 * float(CARDS_IN_HAND_TYPE[self.goal])
        if self.goal == FLUSH:
            most = max(
                max(self.suit_counts[0], self.suit_counts[1]), max(self.suit_counts[2], self.suit_counts[3])
            )
            if card.enhancement == WILD or card.suit == self._main_suit(most):
                worth += weights.suit_match
        elif CONTAINED_IN[self.goal] >> PAIR & 1:
            worth += weights.rank_match * self.rank_counts[card.rank] / 4.0
        return worth

    def _main_suit(self, most: float) -> i64:
        for suit in range(4):
            if self.suit_counts[suit] == most:
                return suit
        return 0

    def gain_of_adding(self, card: Card) -> float:
        if not self.known_average:
            self.known_average = True
            deck = self.state.deck
            for other in deck:
                self.average += self.worth(other) / float(len(deck))
        return self.worth(card) - self.average

    def aim(self, kind: ConsumableKind, cards: vec[Card], forced: i64) -> Aim:
        """The best targets among `cards`; none if it cannot be aimed."""
        if isinstance(kind, Death):
            return self._aim_death(cards, forced)
        gains = vec[float]()
        for card in cards:
            gains = append(gains, self._gain_on(kind, card))
        aim = Aim(0, 0.0)
        for _ in range(kind.targets):
            best: i64 = -1
            for position in range(len(cards)):
                if not aim.targets >> position & 1 and (best < 0 or gains[position] > gains[best]):
                    best = position
            if forced and not aim.targets:
                best = first_position(forced)
            if best < 0 or cards[best].face_down or (aim.targets and gains[best] <= 0.0):
                break
            aim.targets |= 1 << best
            aim.gain += gains[best]
        return aim

    def _gain_on(self, kind: ConsumableKind, card: Card) -> float:
        if card.face_down or (isinstance(kind, Aura) and card.edition):
            return -1e9
        if isinstance(kind, HangedMan):
            return -self.gain_of_adding(card) if len(self.state.deck) > 30 else -1.0
        if isinstance(kind, Cryptid):
            return float(kind.amount) * self.gain_of_adding(card)
        assert isinstance(kind, ChangesTargets)
        changed = card.changed(edition=HOLO) if isinstance(kind, Aura) else kind.changed(self.state, card)
        # On a tie, improve the card that is played more.
        return self.worth(changed) - self.worth(card) + 1e-4 * float(changed.rank)

    def _aim_death(self, cards: vec[Card], forced: i64) -> Aim:
        worths = vec[float]([self.worth(card) for card in cards])
        aim = Aim(0, -1e9)
        for victim in range(len(cards)):
            for model in range(len(cards)):
                targets: i64 = 1 << victim | 1 << model
                hidden = cards[victim].face_down or cards[model].face_down
                # A pair that needs no move wins a tie, so that a move is never undone.
                gain = worths[model] - worths[victim] - (0.0 if victim < model else 1e-9)
                if victim != model and not hidden and not forced & ~targets and gain > aim.gain:
                    aim = Aim(targets, gain, victim)
        return aim
