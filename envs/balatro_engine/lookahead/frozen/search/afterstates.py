"""Candidates between rounds, each with its afterstate: the position once all that is certain has happened.

A network prices the afterstates, so bad-looking ones are listed too, and `value` is only a first guess.
"""

from typing import Final, cast, final

from mypy_extensions import i64, mypyc_attr

from balatro_engine.actions import (
    BUY,
    CONSUMABLES,
    JOKERS,
    NEXT_ROUND,
    NO_AREA,
    PACKS,
    PICK,
    REROLL,
    REROLL_BOSS,
    SELL,
    SHELF,
    SKIP_BLIND,
    SKIP_PACK,
    USE,
    VOUCHERS,
    Action,
)
from balatro_engine.content.spectrals import BlackHole, Ectoplasm, Ouija
from balatro_engine.content.tags import TopUp
from balatro_engine.content.tarots import CreatesJoker, Fool, Hermit, Temperance
from balatro_engine.core.items import CardOffer, Item, Joker
from balatro_engine.core.kinds import (
    AT_CHOICE,
    AT_ONCE,
    FROM_PACK,
    FROM_SHOP,
    FROM_TRAY,
    PLANET,
    ConsumableKind,
    Kind,
)
from balatro_engine.core.poker import NO_HAND
from balatro_engine.core.state import BOSS, IN_PACK, SHOP, State
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.frozen.heuristic.deck_worth import DeckWorth
from balatro_engine.lookahead.frozen.heuristic.estimates import book_use
from balatro_engine.lookahead.frozen.heuristic.first_guess import assets, first_guess, unseen_worth
from balatro_engine.lookahead.frozen.heuristic.forecast import Forecast, Forecaster
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.search.shop_moves import selection_moves
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_engine.lookahead.frozen.tools.ordering import LARGE_ROW
from balatro_engine.lookahead.frozen.tools.samples import SampleCache, build_signature
from balatro_engine.rules.inventory import take_consumable
from balatro_engine.rules.legality import forced_mask, reroll_boss_refusal, room_refusal, use_refusal
from balatro_engine.rules.moves import apply
from balatro_engine.rules.prices import affordable, price
from balatro_engine.rules.rounds import BOSS_REROLL_COST
from balatro_engine.rules.shop import sell_joker
from balatro_engine.rules.tags import gain_tag

# What an afterstate leaves open.
SETTLED: Final = 0
EFFECT: Final = 1  # Luck, or a change to the deck, which the sample rounds were dealt without.
NEW_SHELF: Final = 2
PACK_PICKS: Final = 3


@final
@mypyc_attr(acyclic=True)
class Afterstate(Candidate):
    __deletable__ = ("state",)

    def __init__(
        self, move: Action, item: Kind | None, state: State, outlook: Outlook, forecast: Forecast
    ) -> None:
        super().__init__(move, item)
        self.state = state
        self.outlook = outlook
        self.forecast = forecast
        self.assets = assets(state, outlook)
        self.gained: Item | None = None
        self.lost: Item | None = None
        self.open: i64 = SETTLED
        self.changes_deck = False


@final
@mypyc_attr(acyclic=True)
class Afterstates:
    """Lists them for one fair state. The first one moves on. A new joker can replace one of `swaps`."""

    def __init__(self, fair: State, outlook: Outlook, cache: SampleCache, swaps: i64) -> None:
        self.fair = fair
        self.outlook = outlook
        self.forecaster = Forecaster(fair, outlook, cache)
        self.base = self.forecaster.base
        self.base_guess = first_guess(fair, outlook, self.base) + assets(fair, outlook)
        self.signature = build_signature(fair)
        self.found: list[Candidate] = []
        self.least_loss = -1.0  # The least that a sale costs the later log score, or -1 if none is listed.
        self._deck: DeckWorth | None = None
        self._swaps = swaps
        self._sales: list[Afterstate] | None = None

    def listed(self) -> list[Candidate]:
        phase = self.fair.phase
        if phase == SHOP:
            self._shop()
        elif phase == IN_PACK:
            self._pack()
        else:
            self._blind()
        self._tray()
        return self.found

    def _shop(self) -> None:
        fair = self.fair
        self._add(Action(NEXT_ROUND), None, fair, self.base)
        for index, item in enumerate(fair.shop):
            move = Action(BUY, SHELF, index)
            if isinstance(item, Joker):
                self._take_joker(move, item, price(fair, item))
            elif not affordable(fair, price(fair, item)):
                continue
            elif isinstance(item, CardOffer):
                self._take_card(move, item)
            else:
                self._buy_consumable(move, item)
        for index, item in enumerate(fair.vouchers):
            if affordable(fair, price(fair, item)):
                self._made(Action(BUY, VOUCHERS, index), item.kind).gained = item
        for index, item in enumerate(fair.packs):
            if affordable(fair, price(fair, item)):
                trial = self._paid(price(fair, item))
                self._leave_open(self._add_cheap(Action(BUY, PACKS, index), item.kind, trial), PACK_PICKS)
        if affordable(fair, fair.reroll_cost):
            trial = self._paid(fair.reroll_cost)
            for slot in trial.row.growing:
                trial.jokers[slot].rules.rerolled(trial.jokers[slot])
            self._leave_open(self._add_cheap(Action(REROLL), None, trial), NEW_SHELF)
        for sale in self._joker_sales():
            self.found.append(sale)
            loss = max(0.0, -sale.later)
            self.least_loss = loss if self.least_loss < 0.0 else min(self.least_loss, loss)

    def _buy_consumable(self, move: Action, item: Item) -> None:
        fair = self.fair
        self._use(Action(BUY, SHELF, move.index, 0, True), item, FROM_SHOP)
        if not room_refusal(fair, item) and (item.kind.group != PLANET or fair.planet_xmult != 1.0):
            trial = trial_copy(fair)
            apply(trial, move)
            self._add_cheap(move, item.kind, trial).gained = item

    def _pack(self) -> None:
        skipped = trial_copy(self.fair)
        for slot in skipped.row.growing:
            skipped.jokers[slot].rules.pack_skipped(skipped.jokers[slot])
        self._add_cheap(Action(SKIP_PACK), None, skipped)
        for index, item in enumerate(self.fair.pack_cards):
            move = Action(PICK, NO_AREA, index)
            if isinstance(item, Joker):
                self._take_joker(move, item, 0)
            elif isinstance(item, CardOffer):
                self._take_card(move, item)
            else:
                self._use(move, item, FROM_PACK)

    def _blind(self) -> None:
        fair = self.fair
        moves = selection_moves(fair)
        self._add(moves[len(moves) - 1], None, fair, self.base).moves = moves
        if fair.blind != BOSS:
            self._skip()
        if not reroll_boss_refusal(fair):
            trial = self._paid(BOSS_REROLL_COST)
            self._leave_open(self._add_cheap(Action(REROLL_BOSS), None, trial), EFFECT)

    def _skip(self) -> None:
        tag = self.fair.skip_tags[self.fair.blind]
        trial = trial_copy(self.fair)
        lucky = tag.moment == AT_CHOICE or isinstance(tag, TopUp)
        if tag.moment == AT_ONCE and not lucky:
            apply(trial, Action(SKIP_BLIND))
        else:
            trial.skips += 1
            trial.blind += 1
            if not lucky:
                gain_tag(trial, tag)
        skip = self._add_variant(Action(SKIP_BLIND), tag, trial, NO_HAND)
        if lucky:
            self._leave_open(skip, PACK_PICKS if tag.gives else EFFECT)
        elif tag.moment != AT_ONCE:
            skip.gained = Item(tag, 0)
        skip.value -= self.outlook.weights.skip

    def _tray(self) -> None:
        for index, item in enumerate(self.fair.consumables[:LARGE_ROW]):
            self._use(Action(USE, NO_AREA, index), item, FROM_TRAY)
            if self.fair.phase == SHOP or self.fair.phase == IN_PACK:
                sale = Action(SELL, CONSUMABLES, index)
                trial = trial_copy(self.fair)
                apply(trial, sale)
                self._add_cheap(sale, item.kind, trial).lost = item

    def _take_joker(self, move: Action, joker: Joker, cost: i64) -> None:
        """Outright if that can be done, or else in place of each joker that can be sold."""
        if affordable(self.fair, cost) and not room_refusal(self.fair, joker):
            self._made(move, joker.kind, joker.rules.hand).gained = joker
            return
        for sale in self._dispensable():
            trial = sale.state
            if affordable(trial, price(trial, joker) if cost else 0) and not room_refusal(trial, joker):
                trial = trial_copy(trial)
                apply(trial, move)
                swap = self._add_variant(move, joker.kind, trial, joker.rules.hand)
                swap.gained = joker
                self._sell_first(swap, sale)

    def _take_card(self, move: Action, offer: CardOffer) -> None:
        taken = self._made(move, offer.kind)
        taken.changes_deck = True
        self._leave_open(taken, EFFECT, self._deck_worth().gain_of_adding(offer.card))

    def _use(self, move: Action, item: Item, origin: i64) -> None:
        fair, kind = self.fair, cast(ConsumableKind, item.kind)
        if kind.targets:
            if origin != FROM_SHOP:
                self._aim(move, item, origin)
        elif not use_refusal(fair, item, 0, origin):
            used = self._use_on(trial_copy(fair), move, item, origin)
            if origin == FROM_TRAY:
                used.lost = item
        elif isinstance(kind, CreatesJoker) and origin != FROM_TRAY:
            for sale in self._dispensable():
                if not use_refusal(sale.state, item, 0, origin):
                    self._sell_first(self._use_on(trial_copy(sale.state), move, item, origin), sale)

    def _use_on(self, trial: State, move: Action, item: Item, origin: i64) -> Afterstate:
        kind = cast(ConsumableKind, item.kind)
        repeated = trial.last_consumable
        if kind.group == PLANET or isinstance(kind, (Hermit, Temperance, BlackHole, Fool)):
            apply(trial, move)
            if not isinstance(kind, Fool) or repeated is None:
                return self._add_variant(move, kind, trial, kind.hand)
            return self._after_fool(move, kind, trial, cast(ConsumableKind, repeated))
        if origin == FROM_SHOP:
            trial.money -= price(trial, item)
        elif origin == FROM_TRAY:
            take_consumable(trial, move.index)
        hand_size = trial.base_hand_size
        _apply_what_is_certain(trial, kind)
        if trial.base_hand_size == hand_size:
            used = self._add_cheap(move, kind, trial)
        else:
            used = self._add_variant(move, kind, trial, NO_HAND)
        self._leave_open(used, EFFECT)
        return used

    def _after_fool(self, move: Action, fool: Kind, trial: State, made: ConsumableKind) -> Afterstate:
        """A Planet or a payment that it makes counts as used, since that can follow at once."""
        if len(trial.consumables) and (made.group == PLANET or isinstance(made, (Hermit, Temperance))):
            apply(trial, Action(USE, NO_AREA, len(trial.consumables) - 1))
            return self._add_variant(move, fool, trial, made.hand)
        used = self._add_variant(move, fool, trial, NO_HAND)
        used.gained = Item(made, 0)
        return used

    def _aim(self, move: Action, item: Item, origin: i64) -> None:
        fair = self.fair
        if not len(fair.hand):
            return
        aim = self._deck_worth().aim(cast(ConsumableKind, item.kind), fair.hand, forced_mask(fair))
        moves = aim.moves(move.code, move.index, len(fair.hand))
        if not moves or (len(moves) == 1 and use_refusal(fair, item, moves[0].mask, origin)):
            return
        trial = trial_copy(fair)
        for each in moves:
            apply(trial, each)
        aimed = self._add_cheap(move, item.kind, trial)
        aimed.moves, aimed.changes_deck = moves, True
        if origin == FROM_TRAY:
            aimed.lost = item
        self._leave_open(aimed, EFFECT, aim.gain)

    def _deck_worth(self) -> DeckWorth:
        if self._deck is None:
            self._deck = DeckWorth(self.fair, self.outlook, self.base.goal)
        return self._deck

    def _joker_sales(self) -> list[Afterstate]:
        """They are not yet listed. Swaps share their states, so copy one before changing it."""
        if self._sales is None:
            sales: list[Afterstate] = []
            self._sales = sales
            for slot, joker in enumerate(self.fair.jokers[:LARGE_ROW]):
                if not joker.eternal:
                    trial = trial_copy(self.fair)
                    sell_joker(trial, slot)
                    forecast = self.forecaster.variant(trial, self.outlook, NO_HAND)
                    sales.append(self._afterstate(Action(SELL, JOKERS, slot), joker.kind, trial, forecast))
                    sales[-1].lost = joker
        return self._sales

    def _dispensable(self) -> list[Afterstate]:
        sales = self._joker_sales()
        return (
            sales if len(sales) <= self._swaps else sorted(sales, key=lambda sale: -sale.value)[: self._swaps]
        )

    def _paid(self, cost: i64) -> State:
        trial = trial_copy(self.fair)
        trial.money -= cost
        return trial

    def _sell_first(self, candidate: Afterstate, sale: Afterstate) -> None:
        candidate.moves.insert(0, sale.move())
        candidate.lost, candidate.sold = sale.lost, sale.item

    def _leave_open(self, candidate: Afterstate, what: i64, card_gain: float = 0.0) -> None:
        candidate.open, candidate.lasting = what, card_gain
        candidate.value += card_gain + unseen_worth(candidate.item, candidate.state, self.outlook)

    def _made(self, move: Action, item: Kind, favoured: i64 = NO_HAND) -> Afterstate:
        trial = trial_copy(self.fair)
        apply(trial, move)
        return self._add_variant(move, item, trial, favoured)

    def _add_cheap(self, move: Action, item: Kind | None, trial: State) -> Afterstate:
        """For a change of money, consumables or stored values, which most builds score the same without."""
        if build_signature(trial) == self.signature:
            return self._add(move, item, trial, self.base)
        return self._add_variant(move, item, trial, NO_HAND)

    def _add_variant(self, move: Action, item: Kind | None, trial: State, favoured: i64) -> Afterstate:
        same_time = trial.ante == self.fair.ante and trial.blind == self.fair.blind
        outlook = self.outlook if same_time else Outlook(trial, self.outlook.weights)
        added = self._add(move, item, trial, self.forecaster.variant(trial, outlook, favoured))
        added.outlook = outlook
        return added

    def _add(self, move: Action, item: Kind | None, trial: State, forecast: Forecast) -> Afterstate:
        added = self._afterstate(move, item, trial, forecast)
        self.found.append(added)
        return added

    def _afterstate(self, move: Action, item: Kind | None, trial: State, forecast: Forecast) -> Afterstate:
        added = Afterstate(move, item, trial, self.outlook, forecast)
        added.hand, added.dollars = forecast.goal, float(trial.money - self.fair.money)
        added.now, added.later = forecast.now - self.base.now, forecast.later - self.base.later
        if trial is not self.fair:
            added.value = first_guess(trial, self.outlook, forecast) + added.assets - self.base_guess
        return added


def _apply_what_is_certain(trial: State, kind: ConsumableKind) -> None:
    """Of a consumable whose main effect is left to luck."""
    book_use(trial, kind)
    if isinstance(kind, Ouija):
        trial.base_hand_size -= 1
    elif isinstance(kind, Ectoplasm):
        trial.joker_slots += 1
        trial.base_hand_size -= trial.ectoplasms_used + 1
