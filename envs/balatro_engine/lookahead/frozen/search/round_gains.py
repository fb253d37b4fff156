"""What a round's moves bring apart from their score: growth, money and Planets. All are in nats."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.jokers_counting import Supernova
from balatro_engine.content.jokers_money import MailInRebate
from balatro_engine.core.cards import BLUE_SEAL, GLASS, GOLD, PURPLE_SEAL, RED_SEAL, Card, first_position
from balatro_engine.core.poker import LEVEL_CHIPS, LEVEL_MULT
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.tools.gauge import Gauge

EVERY_CARD: Final = -1
_GOLD_PAY: Final = 3.0
_STRENGTH: Final = 7.0  # The worth of 1 more in the log of the score, near the end of the run.
_DILUTION: Final = 8.0  # With this many rounds left, growth still to come halves that.
_CASHED: Final = 0.7  # The share of the drawn cards that pay for a discard, and that then get one.
_OTHER_HAND: Final = 0.15  # What the build makes of a gain to a hand type that it does not favour.


def _pays_when_held(card: Card) -> bool:
    return (card.enhancement == GOLD or card.seal == BLUE_SEAL) and not card.debuff


def paying_when_held(cards: vec[Card]) -> i64:
    positions: i64 = 0
    for position in range(len(cards)):
        if _pays_when_held(cards[position]):
            positions |= 1 << position
    return positions


@final
@mypyc_attr(acyclic=True)
class RoundGains:
    """For a fair state in a round, whose `gauge` reads the hand type that the build favours."""

    def __init__(self, gauge: Gauge, outlook: Outlook, dollar: float, unseen: vec[Card]) -> None:
        state = self.state = gauge.state
        self.favourite = hand = gauge.hand
        self.dollar = dollar
        self.glass = outlook.weights.glass * outlook.future
        self.strength = _STRENGTH * min(1.0, outlook.rounds) / (1.0 + outlook.rounds / _DILUTION)
        self.level = self.strength * math.log(
            1.0 + LEVEL_CHIPS[hand] * gauge.chip + LEVEL_MULT[hand] * gauge.mult
        )
        self.count = 0.0  # Of one more play in the count of a hand type.
        for joker in state.jokers:
            if isinstance(joker.rules, Supernova) and not joker.debuff:
                self.count += self.strength * gauge.mult
        golds, planets = self.held_pay(unseen, EVERY_CARD)
        self.golds_a_card = golds / float(max(1, len(unseen)))
        self.planets_a_card = planets / float(max(1, len(unseen)))
        self.held_cards_pay = golds + planets + self.of_holding(state.hand, EVERY_CARD, hand) > 0.0
        tarot = 0.5 * outlook.weights.arcana * outlook.future
        self.discard_pay_a_card = _CASHED * self._discard_pay(unseen, tarot) / float(max(1, len(unseen)))
        self.of_draw = self.at_end(self.golds_a_card, self.planets_a_card, hand) + self.discard_pay_a_card
        self.junk_builds = self.of_draw + self.count > 0.0 or len(state.row.before) > 0

    def _discard_pay(self, cards: vec[Card], tarot: float) -> float:
        rebate = 0.0
        for slot in self.state.row.discarded:
            rules = self.state.jokers[slot].rules
            rebate += self.dollar * float(rules.dollars) if isinstance(rules, MailInRebate) else 0.0
        pay = 0.0
        for card in cards:
            pay += tarot if card.seal == PURPLE_SEAL else 0.0
            pay += rebate if card.rank == self.state.mail_rank else 0.0
        return pay

    def of_play(self, previewer: Previewer) -> float:
        """For the previewer's latest play. Its `growth_worth` must be in log score."""
        play, state = previewer.play, self.state
        for_hand = self.count + self.level * (play.level - float(state.levels[play.hand]))
        gain = self.strength * previewer.growth + self._use_of(play.hand) * for_hand
        scoring = play.scoring if state.census.enhanced[GLASS] else 0
        while scoring:
            gain -= self.glass if play.cards[first_position(scoring)].enhancement == GLASS else 0.0
            scoring &= scoring - 1
        return gain + self.dollar * (play.wealth() - float(state.money))

    def of_junk(self, previewer: Previewer) -> float:
        """For the previewer's latest play, and the cards that it draws."""
        return self.of_play(previewer) + self.of_draw * float(previewer.play.size())

    def of_holding(self, cards: vec[Card], positions: i64, last_hand: i64) -> float:
        golds, planets = self.held_pay(cards, positions)
        return self.at_end(golds, planets, last_hand)

    def held_pay(self, cards: vec[Card], positions: i64) -> tuple[float, float]:
        """How often Gold cards would pay, and Blue Seals make a Planet, if these were held to the end."""
        golds = planets = 0.0
        for card in cards:
            if positions & 1 and _pays_when_held(card):
                triggers = float(self.state.row.held_repeats + (2 if card.seal == RED_SEAL else 1))
                golds += triggers if card.enhancement == GOLD else 0.0
                planets += triggers if card.seal == BLUE_SEAL else 0.0
            positions >>= 1
        return golds, planets

    def at_end(self, golds: float, planets: float, last_hand: i64) -> float:
        room = float(self.state.consumable_slots - len(self.state.consumables))
        return _GOLD_PAY * self.dollar * golds + min(planets, room) * self.level * self._use_of(last_hand)

    def _use_of(self, hand: i64) -> float:
        return 1.0 if hand == self.favourite else _OTHER_HAND
