"""What the way in which a round is won is worth, in look-ahead's nats."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import Card
from balatro_engine.core.kinds import NO_BOSS
from balatro_engine.core.poker import HAND_TYPES
from balatro_engine.core.state import State
from balatro_engine.foresight.guide import Guide, scratch_copy
from balatro_engine.lookahead.frozen.search.rollout import round_end_gain
from balatro_engine.lookahead.frozen.tools.gauge import Gauge, favourite_hand
from balatro_engine.lookahead.frozen.tools.shapes import Shapes

_LOST_JOKER: Final = 0.3


@final
@mypyc_attr(acyclic=True)
class RoundJudge:
    """Values what a round brings apart from its score. It is too rough to compare lines from other deals."""

    def __init__(self, guide: Guide, dealt: State) -> None:
        self.outlook = outlook = guide.outlook
        self.dealt = state = scratch_copy(dealt)
        state.active_boss = NO_BOSS
        self.gauge = Gauge(state, favourite_hand(state))
        self.dollar = outlook.next_dollar(state)
        scale = outlook.weights.round_growth * outlook.future * outlook.remaining
        self.growth_worth = vec[float]([scale * worth for worth in self.gauge.growth_worth()])

    def value(self, state: State) -> float:
        dealt, weights, future = self.dealt, self.outlook.weights, self.outlook.future
        value = self.dollar * float(state.money + (state.payout if state.payout else state.hands_left))
        for joker in state.jokers:
            if joker.rules.grows:
                value += joker.value * self._growth_worth_of(joker.id)
        value += _LOST_JOKER * float(len(state.jokers))
        value += future * 0.5 * weights.arcana * float(len(state.consumables))
        value += future * weights.glass * float(min(len(state.deck), len(dealt.deck)))
        for hand in range(HAND_TYPES):
            share = 1.5 if hand == self.gauge.hand else 0.1
            value += share * weights.planet_find * float(state.levels[hand])
        return value + 1e-3 * float(state.plays[self.gauge.hand])

    def growth_worths(self, state: State) -> vec[float]:
        """For `Previewer`, in the order that the jokers now have."""
        worths = vec[float]()
        for slot in state.row.growing:
            worths = append(worths, self._growth_worth_of(state.jokers[slot].id))
        return worths

    def _growth_worth_of(self, id: i64) -> float:
        index: i64 = 0
        for slot in self.dealt.row.growing:
            if self.dealt.jokers[slot].id == id:
                return self.growth_worth[index]
            index += 1
        return 0.0

    def shapes(self, coming: vec[Card]) -> Shapes:
        """Ranks the hand's cards and the `coming` ones for playing and for holding."""
        dealt = self.dealt
        # The round may yet create a card for each joker and an item for each consumable slot.
        play_value = vec[float]([0.0] * (dealt.next_id + len(dealt.jokers) + dealt.consumable_slots + 1))
        keep_value = play_value[:]
        for cards in (dealt.hand, coming):
            position: i64 = 0
            for card in cards:
                held = self.gauge.card_gain(cards, position, True, self.dollar)
                held += round_end_gain(dealt, card, self.dollar, self.outlook)
                scored = self.gauge.card_gain(cards, position, False, self.dollar) + 1e-4 * float(card.rank)
                play_value[card.id], keep_value[card.id] = scored - held, max(scored, 2.0 * held)
                position += 1
        return Shapes(dealt.row.bent, play_value, keep_value, vec[Card]())
