"""Sample rounds that follow the build. They are dealt from the same shuffles for every build, and played
once for each `Style`, which most of a shop's candidates share.
"""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.blinds import Psychic
from balatro_engine.core.cards import MAX_PLAYED, Card, count_bits, first_position
from balatro_engine.core.kinds import BlindKind
from balatro_engine.core.poker import HAND_TYPES, HIGH_CARD, NO_HAND, classify
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.dice import mix
from balatro_engine.lookahead.facts.fair import rising_order
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_engine.lookahead.frozen.tools.ordering import hand_order
from balatro_engine.lookahead.frozen.tools.routine import Routine, open_hands, replace_cards
from balatro_engine.lookahead.frozen.tools.samples import (
    RoundScore,
    SampleCache,
    Samples,
    base_score,
    scores_toward,
)
from balatro_engine.lookahead.frozen.tools.shapes import Shapes
from balatro_engine.lookahead.learned.style import Style, style_signature

_MOST_STYLES: Final = 200
_KEPT_SCORED: Final = 0.4  # A card that is kept may never be scored.
# In logs of a hand's score.
_WORTH_A_DISCARD: Final = 0.15
_FAR_BETTER: Final = 0.7
# The discards that one hand takes, from High Card up. Any others go to finding better cards.
_DISCARDS_NEEDED: Final = vec[float]([0.0, 0.15, 0.6, 1.0, 1.0, 1.0, 1.0])


@final
@mypyc_attr(acyclic=True)
class SamplePlay:
    def __init__(self, cards: vec[Card], mask: i64, bent: i64) -> None:
        self.mask = mask
        self.hand, self.contained, self.scoring = classify(cards, mask, bent)
        self.always_tried = False


@final
@mypyc_attr(acyclic=True)
class SampleTurn:
    """A hand about to be played, with the play that the goal asks for and then any others."""

    def __init__(self, cards: vec[Card], discards_used: i64, drawn: i64) -> None:
        self.cards = cards
        self.plays = vec[SamplePlay]()
        self.discards_used = discards_used
        self.drawn = drawn


@final
class BuildSamples(Samples):
    def __init__(self, state: State, boss: BlindKind, signature: i64, cache: SampleCache) -> None:
        super().__init__(state, boss, signature, cache)
        self.orders = _shuffles(state.deck, self.deck, cache.seed, self.count)
        self.styles: dict[int, Dealer] = {}

    def dealt_for(self, state: State, goal: i64) -> list[SampleTurn]:
        key = int(style_signature(state))
        dealer = self.styles.get(key)
        if dealer is None:
            if len(self.styles) >= _MOST_STYLES:
                self.styles.clear()
            dealer = self.styles[key] = Dealer(Style(state, self.deck), self)
        return dealer.turns(goal, self)

    def _score_rounds(self, state: State, goal: i64, discards: i64, rounds: i64) -> RoundScore:
        turns, previewer, measured = self.dealt_for(state, goal), Previewer(state), RoundScore()
        state.active_boss = self.boss
        hands_played = state.hands_played
        logs = squares = 0.0
        for number in range(rounds):
            state.round_hands, state.first_hand, total = 0, NO_HAND, 0.0
            for index in range(self.hands):
                turn = turns[number * self.hands + index]
                state.hand, state.hands_left, state.hands_used = turn.cards, self.hands - index, index
                state.discards_left = max(0, discards - turn.discards_used)
                state.pile_size = len(state.deck) - turn.drawn
                state.hands_played += 1
                points = self._score_turn(state, turn, previewer, measured)
                total += points
                measured.first_hand += 0.0 if index else points
            log = math.log(min(1e300, max(1.0, total)))
            logs, squares = logs + log, squares + log * log
            measured.mean = logs / float(number + 1)
            measured.spread = math.sqrt(max(0.0, squares - logs * measured.mean) / float(max(1, number)))
            if number + 1 == self.few:
                measured.glance = measured.mean - self.caution * measured.spread
        state.hands_played = hands_played
        measured.first_hand /= float(rounds)
        measured.chips /= float(rounds * self.hands)
        return measured

    def _score_turn(
        self, state: State, turn: SampleTurn, previewer: Previewer, measured: RoundScore
    ) -> float:
        best = chips = base = 0.0
        hand: i64 = HIGH_CARD
        for play in turn.plays:
            own = base_score(state, play.hand)
            if best and own <= base and not play.always_tried:
                continue
            classified = play.hand, play.contained, play.scoring
            if state.row.bent != self.shapes.bent:
                classified = classify(turn.cards, play.mask, state.row.bent)
            points = previewer.score_as(turn.cards, play.mask, classified)
            if points > best:
                best, base, hand, chips = points, own, classified[0], previewer.play.chips
        measured.chips += chips
        state.round_hands |= 1 << hand
        state.first_hand = hand if state.first_hand == NO_HAND else state.first_hand
        return best


@final
class Dealer:
    """Plays the sample rounds in one style."""

    def __init__(self, style: Style, samples: BuildSamples) -> None:
        self.style = style
        liking, keeping = vec[float](), vec[float]()
        for id in range(len(style.scored)):
            liking = append(liking, style.scored[id] - style.held[id])
            keeping = append(keeping, _KEPT_SCORED * style.scored[id] + style.held[id])
        self.shapes = Shapes(samples.shapes.bent, liking, keeping, samples.deck)
        self.play_size: i64 = MAX_PLAYED if isinstance(samples.boss, Psychic) else style.play_size
        self.by_goal: list[list[SampleTurn]] = [[] for _ in range(HAND_TYPES)]

    def turns(self, goal: i64, samples: BuildSamples) -> list[SampleTurn]:
        if not self.by_goal[goal]:
            routine = Routine(self.shapes, scores_toward(goal), self.play_size, 1.0)
            for order in samples.orders:
                self._play_round(samples, routine, goal, order)
        return self.by_goal[goal]

    def _play_round(self, samples: BuildSamples, routine: Routine, goal: i64, order: vec[Card]) -> None:
        state, shapes = self.style.state, self.shapes
        cards = order[: samples.hand_size]
        drawn: i64 = len(cards)
        hands, discards = samples.hands, samples.discards
        state.round_hands, state.first_hand = 0, NO_HAND
        while hands:
            if self.style.ordered:
                state.hand = cards
                cards = vec[Card]([cards[position] for position in hand_order(state)])
            shapes.read(cards)
            routine.allowed = open_hands(samples.boss, state)
            made = routine.best_made()
            gone = 0 if routine.made_score > 10.0 else routine.best_draw(routine.made_score, 1e300)
            played = 0 if gone and discards else self._padded(routine, made)
            if not gone and float(discards) >= 1.0 + _DISCARDS_NEEDED[goal] * float(hands - 1):
                gone = self._for_better_cards(routine, made, played)
            if not gone and discards and self.style.burns_discards:
                gone = routine.throw(made)
            if gone and discards:
                discards -= 1
            else:
                turn = SampleTurn(cards, samples.discards - discards, drawn)
                if gone and hands > 1:  # With no discards left, a hand is spent on drawing.
                    gone = routine.padded(gone, MAX_PLAYED) if isinstance(samples.boss, Psychic) else gone
                    turn.plays = append(turn.plays, SamplePlay(cards, gone, shapes.bent))
                else:
                    gone = played
                    self._list_plays(turn, routine, played)
                    state.round_hands |= 1 << routine.made_hand
                    state.first_hand = routine.made_hand if state.first_hand == NO_HAND else state.first_hand
                self.by_goal[goal].append(turn)
                hands -= 1
            kept: i64 = len(cards) - count_bits(gone)
            cards = replace_cards(cards, gone, order, drawn, samples.hand_size - kept)
            drawn += len(cards) - kept

    def _for_better_cards(self, routine: Routine, made: i64, played: i64) -> i64:
        """The cards to throw, if the play has poor ones."""
        style, cards = self.style, self.shapes.cards
        if style.lack(cards, made, self.shapes.everything & ~played) < _WORTH_A_DISCARD:
            return 0
        return routine.throw(
            made if style.lack(cards, made, 0) < _WORTH_A_DISCARD or count_bits(made) > 3 else 0
        )

    def _padded(self, routine: Routine, made: i64) -> i64:
        """With junk, but not with a card that does good in the hand or that would score in its place."""
        shapes, style = self.shapes, self.style
        if self.play_size != style.play_size or not made:
            return routine.padded(made, self.play_size)
        single, spare = shapes.cards[first_position(made)], shapes.everything & ~made
        taken: i64 = 0
        for position in range(len(shapes.cards)):
            if made >> position & 1:
                taken |= shapes.cards[position].rank_bit
        taken = taken if made & (made - 1) else -single.rank_bit
        for position in range(len(shapes.cards)):
            card = shapes.cards[position]
            if style.held[card.id] > max(0.05, style.good_to_hold) or taken & card.rank_bit:
                spare &= ~(1 << position)
            elif spare >> position & 1:
                taken |= card.rank_bit
        room = self.play_size - count_bits(made)
        return made | shapes.junk(spare, room) if room > 0 else made

    def _list_plays(self, turn: SampleTurn, routine: Routine, played: i64) -> None:
        """Then the highest hand type, and the best single card if it is far better than those."""
        shapes, style, cards = self.shapes, self.style, turn.cards
        if not played:
            return
        first = SamplePlay(cards, played, shapes.bent)
        turn.plays = append(turn.plays, first)
        highest: i64 = 0
        for index in range(shapes.made.count):
            if shapes.made.hands[index] > shapes.made.hands[highest]:
                highest = index
        lack = style.lack(cards, first.scoring, 0)
        if shapes.made.hands[highest] != first.hand:
            other = SamplePlay(cards, self._padded(routine, shapes.made.masks[highest]), shapes.bent)
            other.always_tried = lack - style.lack(cards, other.scoring, 0) > _FAR_BETTER
            turn.plays = append(turn.plays, other)
        single = shapes.made.masks[0]
        if not single & first.scoring and lack - style.lack(cards, single, 0) > _FAR_BETTER:
            turn.plays = append(turn.plays, SamplePlay(cards, self._padded(routine, single), shapes.bent))
            turn.plays[len(turn.plays) - 1].always_tried = True


@final
class BuildSampleCache(SampleCache):
    def __init__(self, count: i64, seed: i64, caution: float) -> None:
        super().__init__(count, seed, caution)
        self.thrifty = True

    def _dealt(self, start: State, boss: BlindKind, signature: i64) -> Samples:
        return BuildSamples(start, boss, signature, self)


def _shuffles(deck: vec[Card], drawn_as: vec[Card], seed: i64, count: i64) -> list[vec[Card]]:
    """A card's place depends only on its face, so a change to the deck leaves the rest as it was. Every
    second shuffle is the one before it backwards, so that each card is drawn about as often.
    """
    seen, names = vec[i64]([0] * 64), vec[i64](capacity=len(deck))
    for card in deck:
        face = 4 * card.rank + card.suit
        names = append(names, face + 64 * seen[face])
        seen[face] += 1
    orders: list[vec[Card]] = []
    last: i64 = len(deck) - 1
    for index in range(0, count, 2):
        luck = mix(seed, index)
        places = rising_order(vec[i64]([mix(luck, name) for name in names]))
        orders.append(vec[Card]([drawn_as[place] for place in places]))
        orders.append(vec[Card]([drawn_as[places[last - at]] for at in range(last + 1)]))
    return orders[:count]
