"""Candidates in a round: plays and discards, compared by rollouts."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.actions import DISCARD, HAND, MOVE, NO_AREA, PLAY, Action
from balatro_engine.content.jokers_counting import Supernova
from balatro_engine.content.jokers_rules import Burnt
from balatro_engine.core.cards import GLASS, MAX_PLAYED, PURPLE_SEAL, Card, count_bits
from balatro_engine.core.poker import HAND_TYPES
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.facts.preview import Previewer, all_plays
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.search.rollout import Rollouts, RolloutStats, round_end_gain
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_engine.lookahead.frozen.tools.gauge import favourite_hand
from balatro_engine.lookahead.frozen.tools.ordering import as_dealt, hand_order, is_unchanged, order_jokers
from balatro_engine.lookahead.frozen.tools.routine import open_hands
from balatro_engine.rules.discarding import discard_cards
from balatro_engine.rules.legality import forced_mask
from balatro_engine.rules.table import is_face

# Larger hands have too many plays to try them all.
_MOST_CARDS_IN_FULL: Final = 11
_STAGES: Final = 3


@final
@mypyc_attr(acyclic=True)
class Contender:
    def __init__(self, candidate: Candidate, mask: i64, is_play: bool) -> None:
        self.candidate = candidate
        self.mask = mask
        self.is_play = is_play
        self.stats = RolloutStats()


@mypyc_attr(acyclic=True)
class RoundPlanner:
    """Works on a copy of a fair state, in which the hand and the jokers are put in their best order."""

    def __init__(self, fair: State, outlook: Outlook, seed: i64, every_play: bool) -> None:
        self.every_play = every_play and len(fair.hand) <= _MOST_CARDS_IN_FULL
        state = trial_copy(fair)
        self.card_order = hand_order(fair)
        state.hand = vec[Card]([fair.hand[position] for position in self.card_order])
        self.reorderings: list[Action] = order_jokers(state)
        self.state = state
        self.outlook = outlook
        self.rollouts = self._new_rollouts(seed)
        self.dollar = self.rollouts.dollar
        self.needed = state.target - state.chips
        self.forced = forced_mask(state)
        self.previewer = Previewer(state)
        scale = outlook.weights.round_growth * outlook.future * outlook.remaining
        self.growth_worth = vec[float]([scale * worth for worth in self.rollouts.gauge.growth_worth()])
        self.previewer.growth_worth = self.growth_worth
        self.discards_matter = len(state.row.discarded) > 0
        self.hand_growth = 0.0
        self.discard_growth = 0.0
        self.contenders: list[Contender] = []

    def _new_rollouts(self, seed: i64) -> Rollouts:
        return Rollouts(self.state, self.outlook, seed, favourite_hand(self.state))

    def candidates(self, samples: i64, width: i64) -> list[Candidate]:
        """`width` is the most plays, and the most discards, that are compared."""
        self._price_hands_and_discards()
        can_clear = self._add_plays(width)
        if self.state.discards_left > 0:
            self._add_paying_discard()
            if not can_clear:
                self._add_discards(width)
        self._compare(samples)
        return [contender.candidate for contender in self.contenders]

    def highest_play(self) -> Action:
        self.rollouts.routine.shapes.read(self.state.hand)
        self.previewer.study(self.state.hand)
        best: i64 = 0
        best_points = -1.0
        for played in self._plays_to_try():
            if not self.forced & ~played and self.previewer.quick_score(played) > best_points:
                best, best_points = played, self.previewer.quick_score(played)
        self._add_play(best)
        return self.contenders[0].candidate.moves[0]

    def _price_hands_and_discards(self) -> None:
        """A hand left over pays money, but a hand played may grow a joker; and likewise a discard."""
        state, rollouts, weights = self.state, self.rollouts, self.outlook.weights
        gauge = rollouts.gauge
        gauge.previewer.growth_worth = self.growth_worth
        gauge.typical_score(gauge.hand, rollouts.routine.play_size)
        self.hand_growth = max(0.0, gauge.previewer.growth)
        for joker in state.jokers:
            if isinstance(joker.rules, Supernova):
                self.hand_growth += (
                    0.5 * gauge.mult * weights.round_growth * self.outlook.future * self.outlook.remaining
                )
        rollouts.hand_value = self._spare_hand_value() - self.hand_growth
        self._price_discards()

    def _spare_hand_value(self) -> float:
        pay = _round_pay(self.state, 1, 0) - _round_pay(self.state, 0, 0)
        return self.dollar * pay + self.outlook.weights.spare_hand

    def _price_discards(self) -> None:
        state = self.state
        for joker in state.jokers:
            self.discards_matter = self.discards_matter or isinstance(joker.rules, Burnt)
        for card in state.hand:
            self.discards_matter = self.discards_matter or card.seal == PURPLE_SEAL
        if self.discards_matter and state.discards_left > 0:
            self.discard_growth = min(0.0, self._discard_gain(state.whole_hand() & 0b11111))
        spare = self.dollar * (_round_pay(state, 0, 1) - _round_pay(state, 0, 0))
        self.rollouts.discard_value = spare + self.outlook.weights.spare_discard - self.discard_growth

    def _plays_to_try(self) -> vec[i64]:
        shapes = self.rollouts.routine.shapes
        if self.every_play:
            return all_plays(len(self.state.hand))
        plays = vec[i64]()
        for index in range(shapes.made.count):
            plays = append(plays, self._with_forced(shapes.made.masks[index]))
            plays = append(
                plays, self._with_forced(self.rollouts.routine.padded(shapes.made.masks[index], MAX_PLAYED))
            )
        return plays

    def _with_forced(self, mask: i64) -> i64:
        if count_bits(mask | self.forced) > MAX_PLAYED:
            mask &= ~self.rollouts.routine.shapes.junk(mask, 1)
        return mask | self.forced

    def _add_plays(self, width: i64) -> bool:
        """The best play of each hand type, and one made for the draw. Returns whether any wins."""
        state, previewer, routine = self.state, self.previewer, self.rollouts.routine
        routine.shapes.read(state.hand)
        previewer.study(state.hand)
        masks = vec[i64]([0] * (HAND_TYPES + 1))
        merits = vec[float]([-1e300] * (HAND_TYPES + 1))
        for played in self._plays_to_try():
            if self.forced & ~played:
                continue
            points = previewer.quick_score(played)
            merit = math.log(min(1e300, points) + 1.0)
            slot = previewer.play.hand
            if points >= self.needed:
                slot, merit = (
                    HAND_TYPES,
                    1e3
                    + self._play_gain(played, True)
                    + 0.02 * min(0.4, merit - math.log(max(1.0, self.needed))),
                )
            elif len(previewer.stored):
                merit += 3.0 * previewer.growth
            if merit > merits[slot]:
                masks[slot], merits[slot] = played, merit
        can_clear = masks[HAND_TYPES] != 0
        if can_clear and (self.rollouts.hand_value >= 0.0 or state.hands_left == 1):
            width = 1
        for _ in range(width):
            best: i64 = 0
            for slot in range(HAND_TYPES + 1):
                if merits[slot] > merits[best]:
                    best = slot
            if merits[best] == -1e300:
                break
            merits[best] = -1e300
            self._add_play(masks[best] if best == HAND_TYPES else self._padded(masks[best]))
            if state.hands_left == 1:
                break
        if not can_clear and state.hands_left > 1:
            routine.allowed = open_hands(state.active_boss, state)
            routine.best_made()
            thrown = routine.best_draw(0.0, 1e300)
            if thrown and (state.discards_left == 0 or width > 2):
                self._add_play(self._with_forced(thrown))
        return can_clear

    def _padded(self, played: i64) -> i64:
        """With as much junk added as costs no score."""
        previewer = self.previewer
        points = previewer.quick_score(played)
        growth = previewer.growth
        for size in range(MAX_PLAYED, count_bits(played), -1):
            padded = self.rollouts.routine.padded(played, size)
            if previewer.quick_score(padded) >= points and previewer.growth >= growth:
                return padded
        return played

    def _play_gain(self, played: i64, wins: bool) -> float:
        """What the play just previewed brings apart from its score."""
        play, outlook = self.previewer.play, self.outlook
        gain = self.previewer.growth + self.dollar * (play.wealth() - float(self.state.money))
        gain += 1e-3 if play.hand == self.rollouts.gauge.hand else 0.0
        position: i64 = 0
        for card in self.state.hand:
            if play.scoring >> position & 1:
                gain -= outlook.weights.glass * outlook.future if card.enhancement == GLASS else 0.0
            elif wins and not played >> position & 1 and (card.enhancement or card.seal):
                gain += round_end_gain(self.state, card, self.dollar, outlook)
            position += 1
        return gain

    def _add_play(self, played: i64) -> None:
        if self._find(played, True) is not None:
            return
        points = self.previewer.score(self.state.hand, played)
        play = self.previewer.play
        candidate = Candidate(Action(PLAY, NO_AREA, 0, as_dealt(played, self.card_order)))
        if not is_unchanged(self.card_order) and self._order_matters(played, points):
            order = tuple(self.card_order)
            candidate.moves = [Action(MOVE, HAND, order=order), Action(PLAY, NO_AREA, 0, played)]
        candidate.moves = self.reorderings + candidate.moves
        self.previewer.score(self.state.hand, played)
        candidate.score, candidate.hand = points, play.hand
        candidate.dollars = play.wealth() - float(self.state.money)
        candidate.lasting = self._play_gain(played, points >= self.needed)
        self.contenders.append(Contender(candidate, played, True))

    def _order_matters(self, played: i64, points: float) -> bool:
        dealt = self.state.hand[:]
        for place, position in enumerate(self.card_order):
            dealt[position] = self.state.hand[place]
        return self.previewer.score(dealt, as_dealt(played, self.card_order)) < points

    def _find(self, mask: i64, is_play: bool) -> Contender | None:
        for contender in self.contenders:
            if contender.mask == mask and contender.is_play == is_play:
                return contender
        return None

    def _add_discards(self, width: i64) -> None:
        routine = self.rollouts.routine
        shapes = routine.shapes
        routine.allowed = open_hands(self.state.active_boss, self.state)
        made = routine.best_made()
        self._add_discard(routine.best_draw(0.0, self.needed))
        draws = shapes.draws
        promises = vec[float]()
        for index in range(draws.count):
            promises = append(
                promises, draws.odds[index] * min(routine.scores[draws.hands[index]], self.needed)
            )
        limit = len(self.contenders) + width - 1
        self._add_discard(routine.throw(made))
        for _ in range(draws.count):
            best: i64 = 0
            for index in range(draws.count):
                if promises[index] > promises[best]:
                    best = index
            promises[best] = -1.0
            if len(self.contenders) < limit:
                self._add_discard(routine.throw(draws.masks[best]))
        if len(self.contenders) < limit:
            self._add_discard(routine.throw(0))

    def _add_paying_discard(self) -> None:
        """The discard that jokers and seals reward most, if any."""
        if not self.discards_matter:
            return
        state, shapes = self.state, self.rollouts.routine.shapes
        paying: i64 = 0
        faces: i64 = 0
        worst = shapes.junk(shapes.everything, 1)
        floor = max(0.0, self._discard_gain(worst)) if state.discards_used == 0 else 0.0
        for position in range(len(state.hand)):
            if self._discard_gain(1 << position) > floor + 1e-9:
                paying |= 1 << position
            if is_face(state, state.hand[position]):
                faces |= 1 << position
        options = [
            shapes.junk(paying, MAX_PLAYED),
            shapes.junk(faces, 3),
            worst,
            shapes.junk(shapes.everything, MAX_PLAYED),
        ]
        options += [shapes.made.masks[index] for index in range(shapes.made.count)]
        best: i64 = 0
        best_gain = 1e-9
        for mask in options:
            gain = self._discard_gain(mask) if mask else 0.0
            if gain > best_gain:
                best, best_gain = mask, gain
        self._add_discard(best)

    def _add_discard(self, mask: i64) -> None:
        if mask:
            mask = self._with_forced(mask)
        if mask and self._find(mask, False) is None:
            candidate = Candidate(Action(DISCARD, NO_AREA, 0, as_dealt(mask, self.card_order)))
            candidate.lasting = self._discard_gain(mask) if self.discards_matter else 0.0
            self.contenders.append(Contender(candidate, mask, False))

    def _discard_gain(self, mask: i64) -> float:
        state, outlook = self.state, self.outlook
        trial = trial_copy(state)
        jokers = trial.jokers
        # A face-down card is in no deck to be destroyed from, and a created card is not looked at.
        if mask & ~_face_up(state.hand):
            return self.discard_growth
        discard_cards(trial, mask, False)
        gain = self.dollar * float(trial.money - state.money)
        gain += (
            0.5
            * outlook.weights.arcana
            * outlook.future
            * float(len(trial.consumables) - len(state.consumables))
        )
        for hand in range(HAND_TYPES):
            if trial.levels[hand] > state.levels[hand]:
                gain += outlook.weights.planet_find * (1.5 if hand == self.rollouts.gauge.hand else 0.1)
        index: i64 = 0
        for slot in state.row.growing:
            gain += (jokers[slot].value - state.jokers[slot].value) * self.growth_worth[index]
            index += 1
        return gain

    def _compare(self, samples: i64) -> None:
        """Rolls out in stages, and drops the worse half of the moves after each."""
        racing = list(self.contenders)
        for stage in range(_STAGES):
            for contender in racing:
                self._roll_out(
                    contender, max(2, samples >> (_STAGES - 1 - stage)) if len(self.contenders) > 1 else 2
                )
            racing.sort(key=by_value)
            leader = racing[0].candidate
            settled = len(racing) == 1 or (stage > 0 and leader.clear == 1.0 and leader.hands_left >= 1.5)
            if settled:
                break
            if stage < _STAGES - 1:
                del racing[max(2, (len(racing) + 1) // 2) :]
        self._rank_dropped_below(racing)

    def _rank_dropped_below(self, racing: list[Contender]) -> None:
        for contender in self.contenders:
            if contender not in racing:  # Its fewer rollouts may flatter it.
                contender.candidate.value = min(contender.candidate.value, racing[0].candidate.value - 1e-6)

    def _surely_wins(self, contender: Contender) -> bool:
        return contender.is_play and contender.candidate.score >= self.needed

    def _roll_out(self, contender: Contender, samples: i64) -> None:
        candidate, stats = contender.candidate, contender.stats
        wins = self._surely_wins(contender)
        self.rollouts.run(stats, self.state.hand, contender.mask, contender.is_play, 1 if wins else samples)
        candidate.clear = stats.mean(stats.cleared)
        candidate.progress = stats.mean(stats.progress)
        candidate.hands_left = stats.mean(stats.hands_left)
        # Rollouts count every hand and discard at the typical growth, so this one adds only the difference.
        typical = self.hand_growth if contender.is_play else self.discard_growth
        candidate.value = stats.mean(stats.value) + candidate.lasting - typical


def by_value(contender: Contender) -> float:
    return -contender.candidate.value


def _face_up(cards: vec[Card]) -> i64:
    mask: i64 = 0
    for position in range(len(cards)):
        if not cards[position].face_down:
            mask |= 1 << position
    return mask


def _round_pay(state: State, hands: i64, discards: i64) -> float:
    """The part of the payout that depends on the hands and discards left."""
    hands_left, discards_left = state.hands_left, state.discards_left
    state.hands_left, state.discards_left = hands, discards
    pay = state.settings.deck.round_bonus(state, 0)
    for joker in state.jokers:
        pay += joker.rules.payout(joker, state)
    state.hands_left, state.discards_left = hands_left, discards_left
    return float(pay)
