"""Sample rounds dealt from the deck. Every build that is compared is scored on the same ones."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.blinds import Psychic
from balatro_engine.content.jokers_cards import Ancient, Idol
from balatro_engine.content.jokers_counting import (
    Abstract,
    BlueJoker,
    Bootstraps,
    Bull,
    DriversLicense,
    Erosion,
    FortuneTeller,
    PerEnhanced,
    Stencil,
    Supernova,
    Swashbuckler,
    Throwback,
)
from balatro_engine.content.jokers_growing import Obelisk
from balatro_engine.content.jokers_hands import LoyaltyCard
from balatro_engine.content.jokers_rules import Burglar
from balatro_engine.core.cards import MAX_HAND, MAX_PLAYED, STEEL, Card, count_bits
from balatro_engine.core.joker_kind import DISCARDED, JokerKind
from balatro_engine.core.kinds import NO_BOSS, BlindKind
from balatro_engine.core.poker import (
    BASE_CHIPS,
    BASE_MULT,
    FLUSH,
    FULL_HOUSE,
    HAND_TYPES,
    HIGH_CARD,
    LEVEL_CHIPS,
    LEVEL_MULT,
    NO_HAND,
    PAIR,
    STRAIGHT,
    THREE_OF_A_KIND,
    TWO_PAIR,
    classify,
)
from balatro_engine.core.state import EMPTY_CENSUS, State
from balatro_engine.lookahead.facts.dice import Dice, mix, sample_order
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_engine.lookahead.frozen.tools.gauge import CONTAINED_IN
from balatro_engine.lookahead.frozen.tools.routine import (
    Routine,
    open_hands,
    replace_cards,
    under_boss,
)
from balatro_engine.lookahead.frozen.tools.shapes import Shapes
from balatro_engine.rules.rounds import Selection, refill_allowances

# The hand types that a build can be played toward.
GOALS: Final = vec[i64]([HIGH_CARD, PAIR, TWO_PAIR, THREE_OF_A_KIND, STRAIGHT, FLUSH, FULL_HOUSE])
_USUAL_HANDS: Final = 4
_MOST_HANDS: Final = 8
_MOST_DISCARDS: Final = 10
_MOST_KNOWN: Final = 2000
_KEPT_SAMPLES: Final = 6


@final
@mypyc_attr(acyclic=True)
class SampleHand:
    """A hand about to be played, with the play that the goal asks for and one other, or 0."""

    def __init__(
        self, cards: vec[Card], played: i64, other: i64, discards_used: i64, drawn: i64, bent: i64
    ) -> None:
        self.cards = cards
        self.played = played
        self.other = other
        self.played_as = classify(cards, played, bent)
        self.other_as = classify(cards, other, bent)
        self.discards_used = discards_used
        self.drawn = drawn


@final
@mypyc_attr(acyclic=True)
class RoundScore:
    """Of sample rounds: the mean and the spread of the log of their score, and their hands' mean scores."""

    def __init__(self) -> None:
        self.mean = 0.0
        self.spread = 0.0
        self.first_hand = 0.0
        self.chips = 0.0
        self.glance = 0.0  # What `Samples.glance` gives.


def _dealt_with(start: State) -> tuple[i64, i64, i64]:
    """The hands, the discards and the hand size of sample rounds."""
    hands = max(1, min(_MOST_HANDS, start.hands_left))
    return hands, min(_MOST_DISCARDS, start.discards_left), max(1, min(MAX_HAND, start.hand_size()))


class Samples:
    """For each goal, `count` rounds played toward it without regard to the jokers' scoring."""

    def __init__(self, state: State, boss: BlindKind, signature: i64, cache: "SampleCache") -> None:
        """`state` stands as a round begins."""
        self.signature = signature
        self.boss = boss
        self.caution = cache.caution
        self.thrifty = cache.thrifty
        self.hands, self.discards, self.hand_size = _dealt_with(state)
        self.count = cache.count * max(1, _USUAL_HANDS // self.hands) if cache.thrifty else cache.count
        self.few = (self.count + 1) // 3 if cache.thrifty else self.count
        self.deck = under_boss(state.deck, boss, state)
        liking = vec[float]([_plain_liking(card) for card in self.deck])
        keeping = vec[float]([abs(value) for value in liking])
        self.shapes = Shapes(state.row.bent, liking, keeping, self.deck)
        self.seed = cache.seed
        self.orders: list[vec[Card]] = []
        self.known: dict[int, RoundScore] = {}
        self.by_goal: list[list[SampleHand]] = [[] for _ in range(HAND_TYPES)]

    def resemble(self, start: State) -> bool:
        """Whether a round from `start` is played so like these that a rule of thumb covers the difference."""
        hands, discards, hand_size = _dealt_with(start)
        return (
            start.row.bent == self.shapes.bent
            and -1 <= hands - self.hands <= 1
            and -1 <= discards - self.discards <= 1
            and -1 <= hand_size - self.hand_size <= 1
        )

    def _deal(self, state: State, goal: i64) -> None:
        wanted = self.hand_size + MAX_PLAYED * (self.hands + self.discards)
        for index in range(len(self.orders), self.count):
            self.orders.append(sample_order(self.deck, Dice(mix(self.seed, index)), wanted))
        routine = Routine(self.shapes, scores_toward(goal), MAX_PLAYED, 1.0)
        for order in self.orders:
            self._deal_round(state, routine, goal, order)

    def _deal_round(self, state: State, routine: Routine, goal: i64, order: vec[Card]) -> None:
        cards = order[: self.hand_size]
        drawn: i64 = len(cards)
        hands: i64 = 0
        discards: i64 = 0
        state.round_hands, state.first_hand = 0, NO_HAND
        while hands < self.hands:
            self.shapes.read(cards)
            routine.allowed = open_hands(self.boss, state)
            played = routine.best_made()
            gone = 0 if routine.made_score > 10.0 else routine.best_draw(routine.made_score, 1e300)
            if gone and discards < self.discards:
                discards += 1
            else:
                other = self._other_play(routine, played)
                if gone and hands + 1 < self.hands:  # With no discards left, a hand is spent on drawing.
                    played, other = gone, 0
                else:
                    gone = routine.padded(played, MAX_PLAYED)
                    state.round_hands |= 1 << routine.made_hand
                    state.first_hand = routine.made_hand if state.first_hand == NO_HAND else state.first_hand
                if isinstance(self.boss, Psychic):
                    played, other = gone, 0
                self.by_goal[goal].append(SampleHand(cards, played, other, discards, drawn, self.shapes.bent))
                hands += 1
            kept: i64 = len(cards) - count_bits(gone)
            cards = replace_cards(cards, gone, order, drawn, self.hand_size - kept)
            drawn += len(cards) - kept

    def _other_play(self, routine: Routine, played: i64) -> i64:
        """The highest hand type at hand, or else the other pair."""
        made = self.shapes.made
        best: i64 = 0
        for index in range(made.count):
            if made.hands[index] > made.hands[best]:
                best = index
        return 0 if made.masks[best] == played else made.masks[best]

    def log_score(self, state: State, goal: i64, discards: i64) -> float:
        """A cautious mean of the log of a round's score."""
        measured = self.measure(state, goal, discards)
        return measured.mean - self.caution * measured.spread

    def glance(self, state: State, goal: i64, discards: i64) -> float:
        """`log_score` on the first `few` rounds. It is enough to compare builds that are much alike."""
        return self._known(state, build_signature(state), goal, discards, self.few).glance

    def measure(self, state: State, goal: i64, discards: i64) -> RoundScore:
        """For the build in `state`, which is scratch space."""
        return self.measure_signed(state, build_signature(state), goal, discards)

    def measure_signed(self, state: State, signature: i64, goal: i64, discards: i64) -> RoundScore:
        return self._known(state, signature, goal, discards, self.count)

    def _known(self, state: State, signature: i64, goal: i64, discards: i64, rounds: i64) -> RoundScore:
        key = int(mix(signature + rounds, discards * HAND_TYPES + goal))
        known = self.known.get(key)
        if known is None:
            if len(self.known) >= _MOST_KNOWN:
                self.known.clear()
            known = self.known[key] = self._score_rounds(state, goal, discards, rounds)
        return known

    def _score_rounds(self, state: State, goal: i64, discards: i64, rounds: i64) -> RoundScore:
        if not self.by_goal[goal]:
            self._deal(state, goal)
        same_rules = state.row.bent == self.shapes.bent
        previewer = Previewer(state)
        state.active_boss = self.boss
        deck_size: i64 = len(state.deck)
        hands_played = state.hands_played
        logs = squares = total = first_hands = chips = 0.0
        measured = RoundScore()
        index: i64 = 0
        done: i64 = 0
        for sample in self.by_goal[goal]:
            if index == 0:
                state.round_hands, state.first_hand, total = 0, NO_HAND, 0.0
            state.hand = sample.cards
            state.hands_left, state.hands_used = self.hands - index, index
            state.discards_left = max(0, discards - sample.discards_used)
            state.pile_size = deck_size - sample.drawn
            state.hands_played += 1
            classified = (
                sample.played_as if same_rules else classify(sample.cards, sample.played, state.row.bent)
            )
            points = previewer.score_as(sample.cards, sample.played, classified) if sample.played else 0.0
            hand = previewer.play.hand
            chips += previewer.play.chips
            if sample.other and not (self.thrifty and points and _leads(state, hand, sample.other_as[0])):
                classified = (
                    sample.other_as if same_rules else classify(sample.cards, sample.other, state.row.bent)
                )
                other = previewer.score_as(sample.cards, sample.other, classified)
                if other > points:
                    points, hand = other, previewer.play.hand
            total += points
            state.round_hands |= 1 << hand
            if index == 0:
                state.first_hand = hand
                first_hands += points
            index += 1
            if index == self.hands:
                log = math.log(min(1e300, max(1.0, total)))
                logs += log
                squares += log * log
                index, done = 0, done + 1
                measured.mean = logs / float(done)
                measured.spread = math.sqrt(
                    max(0.0, squares - logs * measured.mean) / float(max(1, done - 1))
                )
                if done == self.few:
                    measured.glance = measured.mean - self.caution * measured.spread
                if done == rounds:
                    break
        state.hands_played = hands_played
        measured.first_hand, measured.chips = first_hands / float(rounds), chips / float(rounds * self.hands)
        return measured


class SampleCache:
    """Keeps samples from one decision to the next, since the deck seldom changes."""

    def __init__(self, count: i64, seed: i64, caution: float) -> None:
        self.caution = caution
        self.count = count
        self.seed = seed
        # If so, scoring goes where it tells most: a glance takes a third of the rounds, a hand's other play
        # is scored only if its type is worth more, and rounds of one or two hands are dealt more often.
        self.thrifty = False
        self.kept: list[Samples] = []
        self._census = EMPTY_CENSUS  # Of the deck that `_deck_signature` stands for.
        self._deck_signature: i64 = 0

    def samples_for(self, state: State, boss: BlindKind) -> Samples:
        return self.samples_from(round_start(state, boss), boss)

    def samples_from(self, start: State, boss: BlindKind) -> Samples:
        signature = self._signature(start, boss)
        for samples in self.kept:
            if samples.signature == signature:
                return samples
        samples = self._dealt(start, boss, signature)
        self.kept = [samples, *self.kept[: _KEPT_SAMPLES - 1]]
        return samples

    def _dealt(self, start: State, boss: BlindKind, signature: i64) -> Samples:
        return Samples(start, boss, signature, self)

    def _signature(self, start: State, boss: BlindKind) -> i64:
        """Equal for states that get the same samples."""
        if start.census is not self._census:
            self._census, self._deck_signature = start.census, 0
            for card in start.deck:
                self._deck_signature = mix(self._deck_signature, card.appearance())
        signature = mix(self._deck_signature + boss.order, start.row.bent)
        signature = mix(mix(signature, start.hands_left + 100 * start.discards_left), start.hand_size())
        for position in range(0 if boss is NO_BOSS else len(start.deck)):
            if boss.debuffs(start, start.deck[position]):
                signature = mix(signature, position)
        return signature


def scores_toward(goal: i64) -> vec[float]:
    """For a `Routine`: the goal comes first, and then the hand types that contain it."""
    scores = vec[float]()
    for hand in range(HAND_TYPES):
        liked = 20.0 if hand == goal else 10.0 if CONTAINED_IN[hand] >> goal & 1 else 0.0
        scores = append(scores, liked + math.log(BASE_CHIPS[hand] * BASE_MULT[hand]) * 0.1)
    return scores


def round_start(state: State, boss: BlindKind) -> State:
    """A trial copy with the hands, discards and hand size that a round against `boss` would begin with."""
    start = trial_copy(state)
    begin_round(start, boss)
    return start


def begin_round(state: State, boss: BlindKind) -> None:
    state.round_hand_size = 0
    refill_allowances(state)
    boss.begin(state)
    for slot in state.row.acting:
        joker = state.jokers[slot]
        if isinstance(joker.rules, Burglar):
            joker.rules.selected(joker, state, Selection())


def _leads(state: State, hand: i64, other: i64) -> bool:
    return base_score(state, hand) >= base_score(state, other)


def base_score(state: State, hand: i64) -> float:
    raised = float(state.levels[hand] - 1)
    return (BASE_CHIPS[hand] + LEVEL_CHIPS[hand] * raised) * (BASE_MULT[hand] + LEVEL_MULT[hand] * raised)


def _plain_liking(card: Card) -> float:
    if card.debuff:
        return 0.0
    if card.enhancement == STEEL:
        return -40.0
    return float(card.rank) + (10.0 if card.enhancement else 0.0) + (10.0 if card.edition else 0.0)


def build_signature(state: State) -> i64:
    """All that a sample's score depends on. The deck and the history count only where a joker reads them."""
    row = state.row
    signature = mix(state.joker_slots + 1000 * state.discount, state.settings.deck.order)
    signature = mix(signature + row.bent, row.held_repeats + 1024 * i64(min(1e9, row.luck)))
    signature = _folded(mix(signature, min(1, state.census.enhanced[STEEL])), state.levels)
    every_joker_counts = _reads_the_row(state)
    for joker in state.jokers:
        if not (every_joker_counts or joker.edition or joker.rules.hooks & ~DISCARDED):
            continue
        flags = (
            (joker.kind.index * 8 + joker.edition) * 4
            + (2 if joker.rental else 0)
            + (1 if joker.debuff else 0)
        )
        signature = mix(
            mix(signature + flags, i64(min(1e15, abs(joker.value) * 1e6))),
            abs(joker.count) * 4096 + abs(joker.extra_sell) + _history_read_by(joker.rules, state),
        )
    if state.planet_xmult != 1.0:
        for item in state.consumables:
            signature = mix(signature, item.kind.index)
    return signature


def _reads_the_row(state: State) -> bool:
    for joker in state.jokers:
        if isinstance(joker.rules, (Abstract, Stencil, Swashbuckler)) or joker.rules.copies(1) != 1:
            return True
    return len(state.row.beside) > 0


def _history_read_by(rules: JokerKind, state: State) -> i64:
    if isinstance(rules, (Bull, Bootstraps)):
        return mix(state.money + (1 << 50), state.ox_hand)
    if isinstance(rules, (Supernova, Obelisk)):
        return _folded(0, state.plays)
    if isinstance(rules, (Idol, Ancient)):
        return mix(state.idol_rank * 4 + state.idol_suit, state.ancient_suit + 1)
    if isinstance(rules, (PerEnhanced, DriversLicense, BlueJoker, Erosion)):
        return _folded(state.starting_deck_size, state.census.enhanced)
    if isinstance(rules, (FortuneTeller, Throwback)):
        return mix(state.tarots_used, state.skips)
    return mix(state.hands_played, 0) if isinstance(rules, LoyaltyCard) else i64(0)


def _folded(signature: i64, counts: vec[i64]) -> i64:
    for count in counts:
        signature = mix(signature, count)
    return signature
