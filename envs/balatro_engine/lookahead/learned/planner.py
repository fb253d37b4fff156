"""The look-ahead of the `cards` features, in which the network prices rounds and aims Tarots."""

from typing import Final, cast, final

from mypy_extensions import i64

from balatro_engine.actions import NO_AREA, SELL, USE, Action
from balatro_engine.content.spectrals import Cryptid
from balatro_engine.content.tarots import HangedMan
from balatro_engine.core.kinds import FROM_TRAY, NO_BOSS, ConsumableKind
from balatro_engine.core.settings import Settings
from balatro_engine.core.state import SELECTING_HAND, State
from balatro_engine.game import Game, state_of
from balatro_engine.lookahead.facts.dice import mix
from balatro_engine.lookahead.facts.fair import fair_copy, trial_copy
from balatro_engine.lookahead.frozen.heuristic.deck_worth import DeckWorth
from balatro_engine.lookahead.frozen.heuristic.estimates import log_of
from balatro_engine.lookahead.frozen.heuristic.forecast import Forecaster
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.heuristic.weights import Weights
from balatro_engine.lookahead.frozen.search.afterstate_planner import AfterstateLookahead
from balatro_engine.lookahead.frozen.search.afterstates import EFFECT, Afterstate, Afterstates
from balatro_engine.lookahead.frozen.search.planner import Lookahead, changed_round
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_engine.lookahead.frozen.tools.ordering import LARGE_ROW
from balatro_engine.lookahead.frozen.tools.samples import Samples
from balatro_engine.lookahead.learned.aims import other_aims
from balatro_engine.lookahead.learned.build import Builds
from balatro_engine.lookahead.learned.deck import Decks
from balatro_engine.lookahead.learned.rounds.plan import Plan
from balatro_engine.lookahead.learned.rounds.prices import Prices
from balatro_engine.lookahead.learned.rounds.turn import Turn
from balatro_engine.lookahead.learned.samples import BuildSampleCache
from balatro_engine.rules.legality import forced_mask, use_refusal
from balatro_engine.rules.moves import apply

# In nats.
_LEAST_CARD_GAIN: Final = 0.001  # A Tarot waits for cards on which it gains more than this.
_SALE_COST: Final = 0.3
_MOST_AIMED: Final = 4  # Consumables whose aims the network weighs in one turn.
_ENDLESS_ANTES: Final = 3


@final
class LearnedLookahead(Lookahead):
    """Call `afterstates` in every position. In a round, give their gains to `price`, if there are any, and
    then play the best of `candidates`. With `endless` it plays to go far.
    """

    def __init__(self, weights: Weights, effort: int, seed: int, endless: bool = False) -> None:
        super().__init__(weights, effort, seed)
        self.effort: i64 = effort
        self.endless = endless
        self.frozen = AfterstateLookahead(weights, effort, seed)
        # A network learns to distrust the forecasts of only a few sample rounds.
        self.samples = BuildSampleCache(min(5 + 3 * effort, 16 + effort // 2), self.seed, weights.caution)
        self.builds, self.decks = Builds(), Decks()
        # Of the latest position that had afterstates.
        self.usual: Samples | None = None
        self.base_guess = 0.0
        self.least_loss = 0.0
        self.aims: list[Afterstate] = []
        # Of the round under way.
        self.signature: i64 = 0
        self.moves_made: i64 = 0
        self.prices: Prices | None = None
        self.plan: Plan | None = None

    def afterstates(self, game: Game) -> list[Afterstate]:
        """Between rounds, the candidates. In a round, the position, any probes of prices, and each aim."""
        state = state_of(game)
        self.aims = []
        signature = _round_signature(state) if state.phase == SELECTING_HAND else 0
        if signature != self.signature or _moves_made(state) < self.moves_made:
            self.prices = self.plan = None
        self.signature, self.moves_made = signature, _moves_made(state)
        if self.prices is not None and not _aimable(state):
            return []
        fair = fair_copy(state, self.seen_deck)
        if self.endless:
            _look_further(fair)
        outlook = Outlook(fair, self.weights)
        return self._aims(fair, outlook) if fair.phase == SELECTING_HAND else self._moves(fair, outlook)

    def price(self, logit: float, gains: list[float]) -> None:
        """What a logit of the value is worth, and what each of `afterstates` adds to the first. All are
        shares of what beating the blind is worth.
        """
        assert self.prices is not None
        probes = len(self.prices.probes)
        if probes:
            self.prices.settle(logit, gains[1 : 1 + probes])
        for index, aim in enumerate(self.aims):
            aim.value = gains[1 + probes + index]

    def _moves(self, fair: State, outlook: Outlook) -> list[Afterstate]:
        listing = Afterstates(fair, outlook, self.samples, self.frozen.swaps)
        listed = [cast(Afterstate, candidate) for candidate in listing.listed()]
        self.usual = listing.forecaster.usual
        self.base_guess, self.least_loss = listing.base_guess, listing.least_loss
        deck: DeckWorth | None = None
        for index in range(len(listed)):
            if listed[index].changes_deck and isinstance(listed[index].item, ConsumableKind):
                deck = deck or DeckWorth(fair, outlook, listing.base.goal)
                listed += other_aims(fair, listed[index], deck)
        return listed

    def _aims(self, fair: State, outlook: Outlook) -> list[Afterstate]:
        forecaster = Forecaster(fair, outlook, self.samples)
        self.usual, self.least_loss = forecaster.usual, -1.0
        if self.prices is None:
            self.prices = Prices(fair, outlook, forecaster)
        deck = self.prices.deck
        for index in _aimable(fair):
            item = fair.consumables[index]
            aim = deck.aim(cast(ConsumableKind, item.kind), fair.hand, forced_mask(fair))
            moves = aim.moves(USE, index, len(fair.hand))
            if not moves or (len(moves) == 1 and use_refusal(fair, item, moves[0].mask, FROM_TRAY)):
                continue
            trial = trial_copy(fair)
            for move in moves:
                apply(trial, move)
            usual = Afterstate(Action(USE, NO_AREA, index), item.kind, trial, outlook, forecaster.base)
            usual.moves, usual.open, usual.changes_deck = moves, EFFECT, True
            usual.value = usual.lasting = aim.gain
            self.aims += [usual, *other_aims(fair, usual, deck)]
        kept: list[Afterstate] = []
        for aimed in self.aims:
            if aimed.state.phase == SELECTING_HAND:
                # Were it weighed against keeping the card, a card that is overrated would never be used.
                aimed.state.consumables, aimed.state.active_boss = fair.consumables, NO_BOSS
                aimed.state.consumable_slots = fair.consumable_slots
                kept.append(aimed)
        self.aims = kept
        return [Afterstate(Action(USE), None, fair, outlook, forecaster.base), *self.prices.probes, *kept]

    def _in_round(self, fair: State, outlook: Outlook) -> list[Candidate]:
        prices = self.prices
        assert prices is not None, "`afterstates` and `price` come first"
        seed = mix(self.seed, 4096 * fair.round + _moves_made(fair))
        if self.plan is None:
            self.plan = Plan(fair, prices, self.effort, seed)
        found, sides = Turn(fair, self.plan, self.effort, seed).candidates(), self._side_moves(fair, outlook)
        before = self.plan.value_of(fair) if sides else 0.0
        for side in sides:
            gain = side.value * found[0].clear
            trial = changed_round(side, fair, isinstance(side.item, (HangedMan, Cryptid)))
            if trial is not None:
                plan = Plan(trial, prices, self.effort, seed) if side.move().code == SELL else self.plan
                gain += plan.value_of(trial) - before
            side.clear, side.value = found[0].clear, found[0].value + gain
        for candidate in found + sides:
            candidate.value *= self.weights.clear  # In nats, as every look-ahead has them.
        return found + sides

    def _side_moves(self, fair: State, outlook: Outlook) -> list[Candidate]:
        """Uses and sales, which take no turn. Each has the value that lasts beyond the round."""
        assert self.prices is not None
        aimed = [aim.move().index for aim in self.aims]
        sides: list[Candidate] = []
        for side in self.frozen._side_moves(fair, outlook):
            if side.move().code != USE or side.move().index not in aimed:
                side.value = self.prices.nat * (side.value if side.move().code == USE else -_SALE_COST) - 1e-9
                sides.append(side)
        for aim in self.aims:
            side = Candidate(aim.move(), aim.item)
            side.moves, side.value = aim.moves, aim.value - _LEAST_CARD_GAIN * self.prices.nat
            sides.append(side)
        return sides


def _look_further(fair: State) -> None:
    """Forecasts and prices then count on a run that does not end with its win."""
    s = fair.settings
    end = max(s.ante_end, fair.ante + _ENDLESS_ANTES)
    fair.settings = Settings(s.deck, s.stake, s.sort_by_suit, s.ante_start, end, True, s.hand_order, s.locked)


def _round_signature(state: State) -> i64:
    """It changes when the prices and the plan no longer hold. Sums hide the order of what is face down."""
    signature = mix(mix(state.round, state.active_boss.index), i64(1e6 * log_of(state.target)))
    signature = mix(
        mix(signature, state.hands_left + state.hands_used), state.discards_left + state.discards_used
    )
    for level in state.levels:
        signature = mix(signature, level)
    signature = mix(signature + len(state.consumables), 8 * state.settings.deck.order + state.settings.stake)
    for joker in state.jokers:
        signature += mix(joker.kind.index, 2 * joker.edition + i64(joker.debuff)) >> 20
    for card in state.deck:
        signature += mix(card.appearance() >> 32, 0) >> 20
    return signature


def _moves_made(state: State) -> i64:
    return 64 * state.hands_used + state.discards_used


def _aimable(state: State) -> list[int]:
    """The consumables in the tray that take cards."""
    tray = state.consumables[:LARGE_ROW]
    return [index for index, item in enumerate(tray) if cast(ConsumableKind, item.kind).targets][:_MOST_AIMED]
