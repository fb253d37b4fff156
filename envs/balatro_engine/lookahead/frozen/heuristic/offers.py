"""Prices what the player could take, use or sell, by trying it on a copy where a trial can show it."""

import math
from typing import Final, cast, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.actions import JOKERS, SELL, Action
from balatro_engine.content.jokers_counting import FortuneTeller
from balatro_engine.content.spectrals import Ankh, BlackHole, Hex
from balatro_engine.content.tarots import Fool, Hermit, Temperance
from balatro_engine.core.cards import Card
from balatro_engine.core.items import CardOffer, Item, Joker
from balatro_engine.core.kinds import (
    FROM_PACK,
    JOKER,
    PLANET,
    PLAYING_CARD,
    TAROT,
    ConsumableKind,
    PackKind,
)
from balatro_engine.core.poker import HAND_TYPES, NO_HAND
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.frozen.heuristic.appraisal import Appraiser
from balatro_engine.lookahead.frozen.heuristic.deck_worth import DeckWorth
from balatro_engine.lookahead.frozen.heuristic.estimates import book_use
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_engine.lookahead.frozen.tools.ordering import LARGE_ROW
from balatro_engine.rules.inventory import gain_joker, use_consumable
from balatro_engine.rules.legality import forced_mask
from balatro_engine.rules.pools import PLANET_OF_HAND
from balatro_engine.rules.shop import owns_voucher, sell_joker
from balatro_engine.rules.table import announce_new_card

_TYPICAL_JOKER_PRICE: Final = 6
_TYPICAL_HAND: Final = 8


@final
@mypyc_attr(acyclic=True)
class Valuer:
    """For one fair state."""

    def __init__(self, appraiser: Appraiser) -> None:
        self.appraiser = appraiser
        self.fair = appraiser.fair
        self.outlook = appraiser.outlook
        self.base = appraiser.base
        self._deck: DeckWorth | None = None
        self._sales: list[Candidate] | None = None

    def deck(self) -> DeckWorth:
        if self._deck is None:
            self._deck = DeckWorth(self.fair, self.outlook, self.base.goal)
        return self._deck

    def paid(self, cost: i64) -> State:
        trial = trial_copy(self.fair)
        trial.money -= cost
        return trial

    def judged(
        self, candidate: Candidate, trial: State, unseen_gain: float = 0.0, goal: i64 = NO_HAND
    ) -> Candidate:
        """Fills in a candidate that leads to `trial`, plus `unseen_gain` that the trial does not show."""
        base, standing = self.base, self.appraiser.appraise(trial, goal)
        candidate.hand = standing.goal
        candidate.dollars = float(trial.money - self.fair.money)
        candidate.now, candidate.later = standing.now - base.now, standing.later - base.later
        candidate.risk, candidate.wealth = standing.risk - base.risk, standing.wealth - base.wealth
        candidate.lasting = standing.assets - base.assets + unseen_gain
        candidate.value = standing.total - base.total + unseen_gain
        return candidate

    def guessed(self, candidate: Candidate, cost: i64, gain: float) -> Candidate:
        """Fills in a candidate whose only certain effect is its cost."""
        candidate.dollars = float(-cost)
        candidate.wealth = -self.outlook.cost(self.fair, cost)
        candidate.lasting = gain
        candidate.value = gain + candidate.wealth
        return candidate

    def sales(self) -> list[Candidate]:
        """Selling each joker that can be sold, the most dispensable first."""
        if self._sales is None:
            sales: list[Candidate] = []
            slot: i64 = 0
            for joker in self.fair.jokers:
                if not joker.eternal and not joker.face_down and len(sales) < LARGE_ROW:
                    trial = trial_copy(self.fair)
                    sell_joker(trial, slot)
                    sales.append(
                        self.judged(
                            Candidate(Action(SELL, JOKERS, slot), joker.kind), trial, -self._swap_margin()
                        )
                    )
                slot += 1
            self._sales = sorted(sales, key=lambda sale: -sale.value)
        return self._sales

    def _swap_margin(self) -> float:
        """Samples are noisy, so a joker is given up only for a clear gain."""
        return self.outlook.weights.swap_margin * self.base.urgency

    def take_joker(self, move: Action, joker: Joker, cost: i64, sale: Candidate | None) -> Candidate:
        trial = self.paid(cost)
        candidate = Candidate(move, joker.kind)
        candidate.edition = joker.edition
        if sale is not None:
            sell_joker(trial, sale.move().index)
            candidate.moves.insert(0, sale.move())
            candidate.sold = sale.item
        gain_joker(trial, joker.copy())
        margin = 0.0 if sale is None else self._swap_margin()
        return self.judged(candidate, trial, -margin, joker.rules.hand)

    def take_card(self, move: Action, offer: CardOffer, cost: i64) -> Candidate:
        trial = self.paid(cost)
        announce_new_card(trial)
        candidate = Candidate(move, offer.kind)
        candidate.edition = offer.edition
        return self.judged(candidate, trial, self.deck().gain_of_adding(offer.card) * self.outlook.future)

    def use(self, move: Action, item: Item, cost: i64) -> Candidate:
        """For a consumable that takes no targets."""
        kind = cast(ConsumableKind, item.kind)
        trial = self.paid(cost)
        gain = self._try_using(trial, kind)
        return self.judged(Candidate(move, kind), trial, gain, kind.hand)

    def _try_using(self, trial: State, kind: ConsumableKind) -> float:
        """Applies what is certain about it, and returns the worth of the rest."""
        if isinstance(kind, Fool) and isinstance(trial.last_consumable, ConsumableKind):
            trial.tarots_used += 1
            repeated = trial.last_consumable
            if repeated.targets:
                return self.tarot_in_store(repeated)
            return 0.0 if repeated is kind else self._try_using(trial, repeated)
        if kind.group == PLANET or isinstance(kind, (Hermit, Temperance, BlackHole)):
            use_consumable(trial, Item(kind, 0), 0, FROM_PACK)
            return 0.0
        book_use(trial, kind)
        if isinstance(kind, (Hex, Ankh)) and len(trial.jokers) > 1:
            return -0.5 * float(len(trial.jokers))
        return self.outlook.weights.worth[kind.index] * max(0.3, self.outlook.future)

    def aimed(self, code: i64, index: i64, item: Item) -> Candidate | None:
        """For a consumable that takes targets, with a hand dealt."""
        fair = self.fair
        kind = cast(ConsumableKind, item.kind)
        aim = self.deck().aim(kind, fair.hand, forced_mask(fair))
        moves = aim.moves(code, index, len(fair.hand))
        if not moves:
            return None
        candidate = Candidate(moves[0], kind)
        candidate.moves = moves
        return self.guessed(
            candidate, 0, (aim.gain + self._tarot_bonus(kind.group)) * max(0.3, self.outlook.future)
        )

    def _tarot_bonus(self, group: i64) -> float:
        for joker in self.fair.jokers:
            if group == TAROT and isinstance(joker.rules, FortuneTeller):
                return self.deck().gauge.mult
        return 0.0

    def tarot_in_store(self, kind: ConsumableKind) -> float:
        """The worth of holding a consumable that needs targets, judged on a spread of the deck."""
        deck = self.fair.deck
        size: i64 = len(deck)
        spread = vec[Card]()
        for index in range(min(size, _TYPICAL_HAND)):
            spread = append(spread, deck[(2 * index + 1) * size // (2 * _TYPICAL_HAND)])
        gain = max(0.0, self.deck().aim(kind, spread, 0).gain) + self._tarot_bonus(kind.group)
        return gain * self.outlook.weights.hold_tarot * self.outlook.future

    def joker_find(self, seen: float, money: i64) -> float:
        """The expected gain from seeing `seen` random jokers, with `money` to pay for one."""
        fair, weights = self.fair, self.outlook.weights
        gain = weights.joker_find * math.pow(seen, 0.7)
        if len(fair.jokers) >= fair.joker_slots:
            sales = self.sales()
            if not sales:
                return 0.0
            weakest = max(
                0.0,
                -(
                    weights.now * sales[0].now
                    + weights.later * sales[0].later
                    + sales[0].lasting
                    + self._swap_margin()
                ),
            )
            gain *= math.exp(-weakest / weights.find_scale)
            money += int(sales[0].dollars)
        affordable = max(0.0, min(1.0, float(money - 2) / float(_TYPICAL_JOKER_PRICE)))
        return gain * self.base.urgency * affordable

    def pack_find(self, pack: PackKind) -> float:
        weights, group = self.outlook.weights, pack.holds
        if group == JOKER:
            return self.joker_find(float(pack.size), 1000) * (1.0 if pack.picks == 1 else 1.2)
        if group == PLANET:
            return weights.celestial * self._planet_find(pack)
        each = (
            weights.arcana
            if group == TAROT
            else weights.standard
            if group == PLAYING_CARD
            else weights.spectral
        )
        each += self._growth_from(group)
        size = math.sqrt(float(pack.size) / 3.0) * (1.0 if pack.picks == 1 else 1.6)
        return each * size * (0.3 * self.base.urgency + 0.7 * self.outlook.future * self.outlook.remaining)

    def _growth_from(self, group: i64) -> float:
        """What the jokers gain from one pick of this kind, or from skipping the pack."""
        if not len(self.fair.row.growing) and group != TAROT:
            return 0.0
        gauge = self.deck().gauge
        trial = trial_copy(self.fair)
        gain = self._tarot_bonus(group)
        worth = gauge.growth_worth()
        index: i64 = 0
        for slot in trial.row.growing:
            joker = trial.jokers[slot]
            if group == PLAYING_CARD:
                joker.rules.card_added(joker)
            joker.rules.pack_skipped(joker)
            gain += (joker.value - self.fair.jokers[slot].value) * worth[index]
            index += 1
        return gain

    def _planet_find(self, pack: PackKind) -> float:
        """The expected worth of the best picks among random planets."""
        fair, base = self.fair, self.base
        offered: i64 = 0
        gains: list[float] = []
        idle = -1.0  # What any planet gives, even one for a hand that is never played.
        for hand in range(HAND_TYPES):
            planet = cast(ConsumableKind, PLANET_OF_HAND[hand])
            if planet.in_pool(fair):
                offered += 1
                useful = (self.appraiser.goals_now | self.appraiser.goals_later) >> hand & 1
                if useful or idle < 0.0:
                    trial = trial_copy(fair)
                    self._try_using(trial, planet)
                    gain = max(0.0, self.appraiser.appraise(trial).total - base.total)
                    idle = idle if useful else gain
                gains.append(gain if useful else idle)
        gains.sort(reverse=True)
        expected = 0.0
        none_yet = 1.0
        for index, gain in enumerate(gains):
            telescope = index == 0 and owns_voucher(fair, "v_telescope")
            shown = 1.0 if telescope else min(1.0, float(pack.size) / float(offered - index))
            expected += none_yet * shown * gain
            none_yet *= 1.0 - shown
        return expected * (1.0 if pack.picks == 1 else 1.4)
