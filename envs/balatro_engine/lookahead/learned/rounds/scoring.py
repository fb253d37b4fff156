"""What a build makes of each card and each hand type, so that a hand can be scored before it is drawn."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.blinds import Fish, Serpent
from balatro_engine.content.jokers_growing import RideTheBus
from balatro_engine.content.jokers_hands import Blackboard
from balatro_engine.core.cards import (
    BLACK_SUITS,
    BLUE_SEAL,
    CLUBS,
    DIAMONDS,
    GLASS,
    GOLD,
    HEARTS,
    MAX_PLAYED,
    PURPLE_SEAL,
    RED_SEAL,
    SPADES,
    STEEL,
    Card,
    first_position,
)
from balatro_engine.core.poker import HAND_TYPES, PAIR
from balatro_engine.core.row import Row
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.fair import blank_card, trial_copy
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_engine.lookahead.frozen.tools.gauge import CARDS_IN_HAND_TYPE, CONTAINED_IN
from balatro_engine.lookahead.learned.rounds.odds import Unseen
from balatro_engine.lookahead.learned.rounds.prices import Prices
from balatro_engine.rules.scoring import close_hand, open_hand
from balatro_engine.rules.table import is_face

_ORDINARY_CARDS: Final = vec[Card](
    [Card(0, 9 - place, suit, suit) for place, suit in enumerate([SPADES, HEARTS, CLUBS, DIAMONDS, HEARTS])]
)
# A hand type is measured with this many chips from its cards, and then with more chips or more mult.
_CHIPS: Final = 30.0
_MORE_CHIPS: Final = 40.0
_MORE_MULT: Final = 8.0
_GOLD_PAY: Final = 3.0
HUGE: Final = 1e300
# More than these are planned as if they were not there.
MOST_HANDS: Final = 8
MOST_DISCARDS: Final = 7
# These were tuned by play.
SCORE_WORTH: Final = 0.1  # Of 1 more in the log of one hand's score.
_KEPT_SCORED: Final = 0.38  # A card that is kept may never be scored.
_CARRY_HELD: Final = 0.3
_CARRY_SCORED: Final = 0.12
_PRECIOUS_HELD: Final = 0.04
_PRECIOUS_SCORED: Final = 0.7


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class CardWorth:
    def __init__(self) -> None:
        # When it scores. `lead` is the factor that it adds only if it is the first.
        self.chips = 0.0
        self.mult = 0.0
        self.xmult = 1.0
        self.lead = 1.0
        # These are in logs of a hand's score. The last two rank cards.
        self.scored = 0.0
        self.held = 0.0
        self.to_score = -1.0
        self.to_keep = -1.0
        self.carry = 0.0  # What keeping it, in place of a mean card, adds to the hands to come.
        self.precious = False  # It is too good to be junk.
        # These last beyond the round.
        self.held_pay = 0.0
        self.planets = 0.0
        self.discard_pay = 0.0
        self.wear = 0.0

    def add(self, other: "CardWorth", share: float) -> None:
        self.chips += share * other.chips
        self.mult += share * other.mult
        self.xmult *= 1.0 + share * (other.xmult - 1.0)
        self.lead = max(self.lead, 1.0 + min(1.0, share) * (other.lead - 1.0))


@final
@mypyc_attr(acyclic=True)
class TypeScore:
    """A hand type's score, and the share that each chip and each mult from its cards adds."""

    def __init__(self) -> None:
        self.score = 0.0
        self.base_mult = 0.0
        self.chip = 0.0
        self.mult = 0.0
        self.gain = 0.0  # Growth and money.

    def with_cards(self, cards: CardWorth) -> float:
        mult = (self.base_mult + cards.mult) * cards.xmult - self.base_mult
        chips = max(0.1, 1.0 + self.chip * (cards.chips - _CHIPS))
        return min(HUGE, self.score * chips * (1.0 + self.mult * mult) * cards.lead)


@final
@mypyc_attr(acyclic=True)
class Scoring:
    """`state` is scratch space in a round, and `deck` has its cards as they would be drawn."""

    def __init__(self, state: State, deck: vec[Card], counted: Unseen, prices: Prices) -> None:
        self.state = state
        self.prices = prices
        self.previewer = Previewer(state)
        self.previewer.growth_worth = prices.of_growth(state)
        # Plays are padded with junk, to draw more cards: to one size for their score, and one for gain.
        self.play_size = self._best_size(SCORE_WORTH)
        self.junk_size = self._best_size(1e-3 * SCORE_WORTH)
        self.types = vec[TypeScore]([self._of_type(hand) for hand in range(HAND_TYPES)])
        self.scores_small = self._measure(PAIR, 2, _CHIPS, 0.0)[0] > 0.0
        self.correction = 1.0  # What previews of real hands have over these estimates.
        self.repeated = 1.0  # The factor on a hand type that the round has seen.
        self.by_hands, self.by_discards = self._contexts()
        self.equal_ranks = counted.chance_of_equal_ranks()
        worn = trial_copy(state)
        for slot in worn.row.growing:
            worn.jokers[slot].rules.after(worn.jokers[slot])
        # Whatever its cards.
        self.of_a_play = prices.of_state(worn, state) - prices.of_state(state, state)
        self.of_a_discard = 0.0
        if len(state.row.discarded):
            self.of_a_discard = self._discard_pay(vec[Card]([blank_card(0)]))
        self.unknown = CardWorth()
        self.cards = vec[CardWorth]()
        self.mean = CardWorth()
        self._measure_cards(deck)

    def of(self, card: Card) -> CardWorth:
        return self.unknown if card.face_down or card.id >= len(self.cards) else self.cards[card.id]

    def total(self, cards: vec[Card], positions: i64) -> CardWorth:
        total = CardWorth()
        while positions:
            total.add(self.of(cards[first_position(positions)]), 1.0)
            positions &= positions - 1
        return total

    def context(self, hands: i64, discards: i64) -> float:
        """The factor on a score with this many left, against the position that was measured."""
        by_hands, by_discards = self.by_hands, self.by_discards
        return by_hands[min(hands, len(by_hands) - 1)] * by_discards[min(discards, len(by_discards) - 1)]

    def needs_exactly(self, size: i64) -> bool:
        """Four cards are chosen only for Square Joker, and The Psychic takes no fewer than five."""
        return size == 4 or not self.scores_small

    def typical(self, hand: i64) -> float:
        cards = CardWorth()
        cards.add(self.mean, float(CARDS_IN_HAND_TYPE[hand]))
        return self.types[hand].with_cards(cards)

    def _measure(self, hand: i64, size: i64, chips: float, mult: float) -> tuple[float, float, float]:
        """Of `size` cards that add only `chips` and `mult`: the score, the base mult, and the gain."""
        play, previewer = self.previewer.play, self.previewer
        play.begin(_ORDINARY_CARDS, (1 << max(size, CARDS_IN_HAND_TYPE[hand])) - 1)
        play.hand, play.contained, play.level = hand, CONTAINED_IN[hand], float(self.state.levels[hand])
        play.scoring, play.held = (1 << CARDS_IN_HAND_TYPE[hand]) - 1, 0
        points = base_mult = 0.0
        if open_hand(play):
            base_mult = play.mult
            play.chips += chips
            play.mult += mult
            points = min(HUGE, close_hand(play))
        previewer.restore()
        return points, base_mult, self.prices.of_play(previewer)

    def _contexts(self) -> tuple[vec[float], vec[float]]:
        state, hand = self.state, self.prices.favourite
        hands, discards, played = state.hands_left, state.discards_left, state.hands_played
        usual = self._usual_score()
        by_hands, by_discards = vec[float](), vec[float]()
        for left in range(min(discards, MOST_DISCARDS) + 1):
            state.discards_left = left
            by_discards = append(by_discards, self._usual_score() / usual)
        state.discards_left = discards
        for left in range(min(hands, MOST_HANDS) + 1):
            state.hands_left, state.hands_played = left, played + hands - left
            by_hands = append(by_hands, self._usual_score() / usual)
        state.hands_left, state.hands_played, state.round_hands = hands, played, 1 << hand
        self.repeated = self._usual_score() / usual
        state.round_hands = 0
        return by_hands, by_discards

    def _usual_score(self) -> float:
        return max(1.0, self._measure(self.prices.favourite, self.play_size, _CHIPS, 0.0)[0])

    def _best_size(self, score_worth: float) -> i64:
        chosen: i64 = MAX_PLAYED
        best = -HUGE
        boss = self.state.active_boss
        # The Fish hides the cards that a play draws, and The Serpent gives back only three.
        most: i64 = 2 if isinstance(boss, Fish) else 3 if isinstance(boss, Serpent) else MAX_PLAYED
        for size in range(i64(2), most + 1):
            points, _, gain = self._measure(PAIR, size, _CHIPS, 0.0)
            merit = score_worth * (math.log(1.0 + points) + 0.02 * float(size)) + (gain if points else -1.0)
            if merit > best:
                chosen, best = size, merit
        return chosen

    def _of_type(self, hand: i64) -> TypeScore:
        found, size = TypeScore(), self.play_size
        found.score, found.base_mult, found.gain = self._measure(hand, size, _CHIPS, 0.0)
        if found.score:
            more_chips = self._measure(hand, size, _CHIPS + _MORE_CHIPS, 0.0)[0]
            found.chip = (more_chips / found.score - 1.0) / _MORE_CHIPS
            found.mult = (self._measure(hand, size, _CHIPS, _MORE_MULT)[0] / found.score - 1.0) / _MORE_MULT
        return found

    def _measure_cards(self, deck: vec[Card]) -> None:
        apart = self.previewer  # It lacks the jokers whose effect on a card depends on the others.
        if self.state.row.cards_interact:
            state = trial_copy(self.state)
            for joker in state.jokers:
                joker.debuff = joker.debuff or joker.rules.depends_on_other_cards()
            state.row = Row(state.jokers)
            apart = Previewer(state)
        share, mean = 1.0 / float(max(1, len(deck))), self.mean
        for position in range(len(deck)):
            card = deck[position]
            worth = self._of_card(deck[position : position + 1], apart)
            while len(self.cards) <= card.id:
                self.cards = append(self.cards, worth)
            mean.chips += share * worth.chips
            mean.mult += share * worth.mult
            mean.xmult += share * (worth.xmult - 1.0)
            mean.lead += share * (worth.lead - 1.0)
            mean.held_pay += share * worth.held_pay
            mean.discard_pay += share * worth.discard_pay
            mean.scored += share * worth.scored
            mean.held += share * worth.held
        for worth in self.cards:
            above_mean = worth.scored - mean.scored
            worth.carry = _CARRY_HELD * (worth.held - mean.held) + _CARRY_SCORED * above_mean
            worth.precious = worth.precious or above_mean > _PRECIOUS_SCORED
        self.unknown.carry = -0.05

    def _of_card(self, alone: vec[Card], apart: Previewer) -> CardWorth:
        state, card, worth = self.state, alone[0], CardWorth()
        worth.chips, earned, worth.xmult, worth.mult = apart.card_effect(alone, 0, False)
        scored = self._log_gain(worth.chips, earned, worth.xmult, worth.mult)
        held = kept = 0.0
        if card.enhancement == STEEL or len(state.row.held):
            held = kept = self._effect(apart, alone, True)
        if apart is not self.previewer:
            first = self._effect(self.previewer, alone, False)
            worth.lead = math.exp(min(50.0, first - scored))
            scored = first + self.previewer.growth / SCORE_WORTH
            kept = self._effect(self.previewer, alone, True)
        self._price_card(worth, alone)
        worth.scored, worth.held = scored, kept
        held += worth.held_pay / SCORE_WORTH
        worth.precious = held > _PRECIOUS_HELD
        worth.to_score = scored - held - worth.wear / SCORE_WORTH + 1e-4 * float(card.rank)
        worth.to_keep = _KEPT_SCORED * scored + kept + worth.held_pay / SCORE_WORTH + 1e-4 * float(card.rank)
        for slot in state.row.acting:
            rules = state.jokers[slot].rules
            if isinstance(rules, Blackboard) and not card.suits & BLACK_SUITS:
                worth.to_keep, worth.to_score = worth.to_keep - 1.0, worth.to_score + 0.2
                worth.precious, worth.held = False, worth.held - 0.3
        for slot in state.row.growing:
            if isinstance(state.jokers[slot].rules, RideTheBus) and is_face(state, card):
                worth.to_keep, worth.to_score = worth.to_keep - 0.3, worth.to_score - 1.0
                worth.scored -= 1.0
        return worth

    def _price_card(self, worth: CardWorth, alone: vec[Card]) -> None:
        state, prices, card = self.state, self.prices, alone[0]
        if card.debuff:
            return
        triggers = float(state.row.held_repeats + (2 if card.seal == RED_SEAL else 1))
        if card.seal == BLUE_SEAL:
            worth.planets = max(0.0, min(triggers, float(state.consumable_slots - len(state.consumables))))
            worth.held_pay = worth.planets * prices.levels[prices.favourite]
        if card.enhancement == GOLD:
            worth.held_pay += triggers * _GOLD_PAY * prices.dollar
        if card.enhancement == GLASS:
            worth.wear = max(0.0, 0.25 * state.row.luck * prices.of_card(card))
        if card.seal == PURPLE_SEAL or len(state.row.discarded):
            worth.discard_pay = self._discard_pay(vec[Card]([card, blank_card(0)])) - self.of_a_discard

    def _effect(self, previewer: Previewer, alone: vec[Card], held: bool) -> float:
        chips, earned, xmult, mult = previewer.card_effect(alone, 0, held)
        return self._log_gain(chips, earned, xmult, mult)

    def _log_gain(self, chips: float, earned: float, xmult: float, mult: float) -> float:
        usual = self.types[self.prices.favourite]
        factor = (1.0 + usual.chip * chips) * (1.0 + usual.mult * (mult + usual.base_mult * (xmult - 1.0)))
        return math.log(max(1.0, min(HUGE, factor))) + earned * self.prices.dollar / SCORE_WORTH

    def _discard_pay(self, cards: vec[Card]) -> float:
        """As a later discard than the first, by when Green Joker has something to lose."""
        start = trial_copy(self.state)
        for slot in start.row.growing:
            start.jokers[slot].value += start.jokers[slot].rules.step
        start.hand, start.discards_used = cards, 1
        return self.prices.of_discard(start, start.whole_hand())
