"""What a position between rounds is worth, in look-ahead's nats."""

from typing import Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.actions import Action
from balatro_engine.content.jokers_creating import Perkeo
from balatro_engine.core.cards import Card, count_bits
from balatro_engine.core.items import Item
from balatro_engine.core.kinds import GROUPS, VOUCHER, ConsumableKind
from balatro_engine.core.poker import FULL_HOUSE, HAND_TYPES, NO_HAND
from balatro_engine.core.settings import FINAL_ANTE
from balatro_engine.core.state import State
from balatro_engine.foresight.guide import Guide, scratch_copy
from balatro_engine.foresight.line import Line
from balatro_engine.lookahead.frozen.heuristic.appraisal import Appraiser
from balatro_engine.lookahead.frozen.heuristic.offers import Valuer
from balatro_engine.lookahead.frozen.tools.ordering import is_copier

WISH_WORTH: Final = 20.0
# For Perkeo and each copier of it, if every consumable held is the planet to build on.
_PLANETS_TO_COME: Final = 0.4
_PLANETS_TO_COME_IN_A_LONG_RUN: Final = 2.0
_HOARDED_PLANET: Final = 0.2  # Beyond what it adds to the score today.


@final
@mypyc_attr(acyclic=True)
class ShopJudge:
    """Values the lines that follow from one position, up to the next blind."""

    def __init__(self, guide: Guide, start: State) -> None:
        self.outlook = guide.outlook
        self.appraiser = Appraiser(guide.reference, guide.outlook, guide.samples)
        self.appraiser.fair = scratch_copy(start)
        self.appraiser.start()
        self.valuer = Valuer(self.appraiser)
        self.reference_size = float(len(guide.reference.deck))
        self.reference_card = self._mean_card(guide.reference.deck)
        self.start_census = start.census
        self.start_card = self._mean_card(start.deck)
        self.held_worth: dict[str, float] = {}

    def value(self, line: Line, goal: i64) -> float:
        """`goal` is a hand type that the last move may have favoured, or NO_HAND."""
        state, outlook = line.state, self.outlook
        worth = outlook.weights.worth
        value = self.appraiser.appraise(scratch_copy(state), goal).total
        card = self.start_card if state.census is self.start_census else self._mean_card(state.deck)
        value += self.reference_size * (card - self.reference_card) * max(0.3, outlook.future)
        if state.owned_vouchers:
            for voucher in GROUPS[VOUCHER]:
                if state.owned_vouchers >> voucher.order & 1:
                    value += worth[voucher.index] * outlook.remaining * outlook.future
        for tag in state.tags:
            value += worth[tag.index] * outlook.future
        if len(state.consumables):
            value += self._held(state)
        return value + WISH_WORTH * float(count_bits(line.met))

    def aim(self, state: State, code: i64, index: i64, item: Item) -> list[Action]:
        """The moves that use a consumable on its best targets in the hand; none if it has none."""
        self.valuer.fair = scratch_copy(state)
        candidate = self.valuer.aimed(code, index, item)
        return [] if candidate is None else candidate.moves

    def _mean_card(self, deck: vec[Card]) -> float:
        deck_worth = self.valuer.deck()
        total = 0.0
        for card in deck:
            total += deck_worth.worth(card)
        return total / float(max(1, len(deck)))

    def _held(self, state: State) -> float:
        value = 0.0
        planets = vec[i64]([0] * HAND_TYPES)
        for item in state.consumables:
            kind = cast(ConsumableKind, item.kind)
            if kind.targets:
                if kind.key not in self.held_worth:
                    self.held_worth[kind.key] = self.valuer.tarot_in_store(kind)
                value += self.held_worth[kind.key]
            elif kind.hand != NO_HAND:
                planets[kind.hand] += 1
        return value + self._hoard(state, planets) if has_perkeo(state) else value

    def _hoard(self, state: State, planets: vec[i64]) -> float:
        """Perkeo copies what is held, and with Observatory each planet held multiplies the score."""
        goal, held = self.appraiser.base.goal, float(len(state.consumables))
        if not state.settings.endless and state.settings.ante_end <= FINAL_ANTE:
            return _PLANETS_TO_COME * self.outlook.future * float(planets[goal]) / held
        hoarded = 0.0
        for hand in range(FULL_HOUSE + 1):
            hoarded = max(hoarded, float(planets[hand]) * (1.0 if hand == goal else 0.8))
        perkeos = 1.0
        for joker in state.jokers:
            perkeos += 1.0 if is_copier(joker) else 0.0
        value = _PLANETS_TO_COME_IN_A_LONG_RUN * perkeos * hoarded / held
        return value + _HOARDED_PLANET * hoarded


def has_perkeo(state: State) -> bool:
    for joker in state.jokers:
        if isinstance(joker.rules, Perkeo):
            return True
    return False
