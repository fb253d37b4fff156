"""What a round's money, growth and cards are worth, by the network's value of positions that have more."""

from typing import Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.actions import USE, Action
from balatro_engine.content.jokers_counting import Supernova
from balatro_engine.core.cards import Card
from balatro_engine.core.items import Joker
from balatro_engine.core.kinds import PLANET, ConsumableKind
from balatro_engine.core.poker import HAND_TYPES, NO_HAND
from balatro_engine.core.state import State, bumped
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_engine.lookahead.frozen.heuristic.deck_worth import DeckWorth
from balatro_engine.lookahead.frozen.heuristic.forecast import Forecaster
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.search.afterstates import Afterstate
from balatro_engine.lookahead.frozen.tools.ordering import LARGE_ROW
from balatro_engine.rules.discarding import discard_cards

# What each probe adds. Less would be lost in the network's steps, such as those of interest.
_DOLLARS: Final = 5
_STEPS: Final = 4
_TRUST: Final = 0.5  # The rest of a price is look-ahead's guess, since a young network's slopes are noise.
_NAT: Final = 0.5  # In logits, for what only that guess prices: changes to the deck.
_TAROT: Final = 3.0  # In dollars.
_OTHER_HAND: Final = 0.15  # Of a level, for a hand type that the build does not favour.
_SPENT_LIFE: Final = 0.8  # In nats, for the joker that saves a lost round.


@final
@mypyc_attr(acyclic=True)
class Prices:
    """Have the network value `probes`, and then call `settle`."""

    def __init__(self, fair: State, outlook: Outlook, forecaster: Forecaster) -> None:
        self.outlook = outlook
        self.favourite = forecaster.base.goal
        self.deck = DeckWorth(fair, outlook, self.favourite)
        self.nat = 0.0  # Of look-ahead's hand-made guesses.
        self.dollar = 0.0
        self.tarot = 0.0
        self.levels = vec[float]([0.0] * HAND_TYPES)
        self.play = 0.0  # One more of the favourite hand, in the run's count.
        self.growth: dict[int, float] = {}  # A unit of a joker's stored value, by its kind.
        self._cards: dict[int, float] = {}
        self.probes: list[Afterstate] = []
        self._list_probes(fair, forecaster)

    def _list_probes(self, fair: State, forecaster: Forecaster) -> None:
        richer, levelled, played = trial_copy(fair), trial_copy(fair), trial_copy(fair)
        richer.money += _DOLLARS
        levelled.level_up(self.favourite, 1)
        self._probe(richer, forecaster).value = -self.outlook.cost(fair, -_DOLLARS)
        self._probe(levelled, forecaster)
        for slot, joker in enumerate(fair.jokers[:LARGE_ROW]):
            rules = joker.rules
            if isinstance(rules, Supernova):
                played.plays = bumped(fair.plays, self.favourite, _STEPS)
                self._probe(played, forecaster)
            elif rules.grows and rules.stores != "hand_size":
                grown = trial_copy(fair)
                grown.jokers[slot].value += float(_STEPS) * rules.step
                self._probe(grown, forecaster).gained = joker

    def _probe(self, state: State, forecaster: Forecaster) -> Afterstate:
        outlook, weights, base = self.outlook, self.outlook.weights, forecaster.base
        forecast = forecaster.variant(state, outlook, NO_HAND)
        probe = Afterstate(Action(USE), None, state, outlook, forecast)
        gain = weights.now * (forecast.now - base.now) + weights.later * (forecast.later - base.later)
        probe.value = gain * outlook.future
        self.probes.append(probe)
        return probe

    def settle(self, logit: float, gains: list[float]) -> None:
        """`logit` is what one logit of the value is worth, and `gains` has what each probe adds."""
        prices = [
            max(0.0, _TRUST * gains[index] + (1.0 - _TRUST) * logit * probe.value)
            for index, probe in enumerate(self.probes)
        ]
        self.nat = _NAT * logit
        self.dollar = prices[0] / float(_DOLLARS)
        self.tarot = _TAROT * self.dollar
        for hand in range(HAND_TYPES):
            self.levels[hand] = prices[1] * (1.0 if hand == self.favourite else _OTHER_HAND)
        for index in range(2, len(prices)):
            joker = self.probes[index].gained
            if joker is None:
                self.play = prices[index] / float(_STEPS)
            else:
                step = cast(Joker, joker).rules.step
                self.growth[int(joker.kind.index)] = prices[index] / (float(_STEPS) * step)
        self.probes = []

    def of_growth(self, state: State) -> vec[float]:
        """For `Previewer.growth_worth`."""
        jokers = state.jokers
        return vec[float]([self.growth.get(int(jokers[slot].kind.index), 0.0) for slot in state.row.growing])

    def of_card(self, card: Card) -> float:
        """Of having it in the deck, in place of a mean card."""
        key = int(card.appearance())
        worth = self._cards.get(key)
        if worth is None:
            worth = self._cards[key] = self.nat * self.deck.gain_of_adding(card)
        return worth

    def of_play(self, previewer: Previewer) -> float:
        """The growth, money and levels from its latest play."""
        play, state = previewer.play, previewer.state
        gain = previewer.growth + self.dollar * (play.wealth() - float(state.money))
        gain += self.levels[play.hand] * (play.level - float(state.levels[play.hand]))
        return gain + (self.play if play.hand == self.favourite else 0.0)

    def of_discard(self, state: State, thrown: i64) -> float:
        trial = state.clone()
        discard_cards(trial, thrown, False)
        return self.of_state(trial, state) - self.of_state(state, state)

    def of_state(self, state: State, start: State) -> float:
        """Only its differences mean anything. `start` is the same round at an earlier time."""
        worth = self.dollar * float(state.money + state.payout) + self.play * float(
            state.plays[self.favourite]
        )
        for hand in range(i64(HAND_TYPES)):
            worth += self.levels[hand] * float(state.levels[hand])
        for joker in state.jokers:
            if joker.rules.grows:
                worth += self.growth.get(int(joker.kind.index), 0.0) * min(1e100, joker.value)
        for item in state.consumables[len(start.consumables) :]:
            kind = cast(ConsumableKind, item.kind)
            worth += max(self.dollar, self.levels[kind.hand]) if kind.group == PLANET else self.tarot
        if state.census is not start.census:
            for card in state.deck:
                worth += self.of_card(card)
            for card in start.deck:
                worth -= self.of_card(card)
        return worth

    def of_a_saved_loss(self) -> float:
        return max(0.3, 1.0 - self.nat * _SPENT_LIFE * self.outlook.future)
