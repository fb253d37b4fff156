"""The look-ahead of the `cards` features, which leaves the aim of every Tarot to the network."""

from typing import Final, cast, final

from mypy_extensions import i64

from balatro_engine.actions import NO_AREA, USE, Action
from balatro_engine.core.kinds import FROM_TRAY, NO_BOSS, ConsumableKind
from balatro_engine.core.state import SELECTING_HAND, State
from balatro_engine.game import Game, state_of
from balatro_engine.lookahead.facts.fair import fair_copy, trial_copy
from balatro_engine.lookahead.frozen.heuristic.deck_worth import DeckWorth
from balatro_engine.lookahead.frozen.heuristic.forecast import Forecaster
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.heuristic.weights import Weights
from balatro_engine.lookahead.frozen.search.afterstate_planner import AfterstateLookahead
from balatro_engine.lookahead.frozen.search.afterstates import EFFECT, Afterstate, Afterstates
from balatro_engine.lookahead.frozen.search.planner import Lookahead
from balatro_engine.lookahead.frozen.search.round_race import RoundRace
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_engine.lookahead.frozen.tools.ordering import LARGE_ROW
from balatro_engine.lookahead.frozen.tools.samples import Samples
from balatro_engine.lookahead.learned.aims import other_aims
from balatro_engine.lookahead.learned.build import Builds
from balatro_engine.lookahead.learned.deck import Decks
from balatro_engine.rules.legality import forced_mask, use_refusal
from balatro_engine.rules.moves import apply

_LEAST_CARD_GAIN: Final = 0.004  # A Tarot waits for cards on which it gains more than this.
_MOST_AIMED: Final = 4  # Consumables whose aims the network weighs in one turn.
_MOST_SAMPLES: Final = 64


@final
class LearnedLookahead(Lookahead):
    """Call `afterstates` in every position. In a round, give their gains to `price_aims`, and then play
    the best of `candidates`.
    """

    def __init__(self, weights: Weights, effort: int, seed: int) -> None:
        super().__init__(weights, effort, seed)
        self.frozen = AfterstateLookahead(weights, effort, seed)
        self.samples, self.rollouts = self.frozen.samples, self.frozen.rollouts
        # A network that learns from the forecasts of only a few sample rounds learns to distrust them.
        self.samples.count = min(_MOST_SAMPLES, 5 + 3 * effort)
        self.builds, self.decks = Builds(), Decks()
        # Of the latest position that had afterstates.
        self.usual: Samples | None = None
        self.base_guess = 0.0
        self.least_loss = 0.0
        self.aims: list[Afterstate] = []

    def afterstates(self, game: Game) -> list[Afterstate]:
        """Between rounds, the candidates. In a round with Tarots to aim, the position and each aim."""
        state = state_of(game)
        self.aims = []
        if state.phase == SELECTING_HAND and not _aimable(state):
            return []
        fair = fair_copy(state, self.seen_deck)
        outlook = Outlook(fair, self.weights)
        return self._aims(fair, outlook) if fair.phase == SELECTING_HAND else self._moves(fair, outlook)

    def price_aims(self, gains: list[float]) -> None:
        """`gains` has one for each of `afterstates`, as a share of what beating the blind is worth."""
        for index, aim in enumerate(self.aims):
            aim.value = self.weights.clear * gains[1 + index]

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
        deck = DeckWorth(fair, outlook, forecaster.base.goal)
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
        return [Afterstate(Action(USE), None, fair, outlook, forecaster.base), *kept]

    def _plays_and_discards(self, fair: State, outlook: Outlook, seed: i64) -> list[Candidate]:
        return RoundRace(fair, outlook, seed, self.frozen.budget).raced()

    def _side_moves(self, fair: State, outlook: Outlook) -> list[Candidate]:
        aimed = [aim.move().index for aim in self.aims]
        sides = [
            side
            for side in self.frozen._side_moves(fair, outlook)
            if side.move().code != USE or side.move().index not in aimed
        ]
        for index in sorted(set(aimed)):
            best = max([aim for aim in self.aims if aim.move().index == index], key=lambda aim: aim.value)
            side = Candidate(best.move(), best.item)
            side.moves, side.value = best.moves, best.value - _LEAST_CARD_GAIN
            sides.append(side)
        return sides


def _aimable(state: State) -> list[int]:
    """The consumables in the tray that take cards."""
    tray = state.consumables[:LARGE_ROW]
    return [index for index, item in enumerate(tray) if cast(ConsumableKind, item.kind).targets][:_MOST_AIMED]
