"""Rollouts that count what the round builds, and that roll their luck instead of taking its mean."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.blinds import Mark
from balatro_engine.content.jokers_cards import Bloodstone, HangingChad
from balatro_engine.content.jokers_growing import RideTheBus
from balatro_engine.content.jokers_hands import Blackboard, Misprint, Space
from balatro_engine.core.cards import BLACK_SUITS, LUCKY, Card, first_position
from balatro_engine.core.joker_kind import JokerKind
from balatro_engine.core.poker import PAIR
from balatro_engine.core.settings import STAKE_NAMES
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.dice import Dice, mix
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.search.rollout import Rollouts
from balatro_engine.lookahead.frozen.search.round_gains import EVERY_CARD, RoundGains, paying_when_held
from balatro_engine.lookahead.frozen.tools.gauge import main_hand
from balatro_engine.lookahead.frozen.tools.ordering import hand_order
from balatro_engine.rules.play import Play
from balatro_engine.rules.scoring import score
from balatro_engine.rules.table import is_face

_TOP_STAKE: Final = len(STAKE_NAMES)
_FINENESS: Final = 1 << 30
_RIVAL_SHARE: Final = 0.3  # A hand type is previewed if it typically scores this share of the best play.
_SLACK_DECAY: Final = 0.8  # For each hand or discard that a win leaves.
_DISCARDED: Final = -1.0  # In place of a score.
_HAND_COST: Final = 1.5  # A hand is spent on drawing only for this many times what it could score.


@final
@mypyc_attr(acyclic=True)
class BuildingRollouts(Rollouts):
    def __init__(self, fair: State, outlook: Outlook, seed: i64) -> None:
        super().__init__(fair, outlook, seed, main_hand(fair))
        self.gains = RoundGains(self.gauge, outlook, self.dollar, self.unseen)
        self.previewer.growth_worth = self.gauge.growth_worth()
        self.scratch.streams = fair.streams.copy()
        # The likelier a run is to be won as it stands, the less is worth risking for a gain.
        self.caution = math.pow(float(_TOP_STAKE - fair.settings.stake), 2.0) / float(_TOP_STAKE)
        self.narrow_win = 0.0  # What a win with nothing to spare costs. The caller sets it.
        self.jokers_roll = self.order_matters = False
        for slot in fair.row.acting:
            self._heed(fair.jokers[slot].rules)
        # Of the rollout under way.
        self.dice = Dice(seed)
        self.gained = self.golds = self.planets = 0.0

    def _heed(self, rules: JokerKind) -> None:
        """Takes in what the scores of single cards do not show."""
        shapes = self.routine.shapes
        if isinstance(rules, (Misprint, Bloodstone, Space)):
            self.jokers_roll = True
        elif isinstance(rules, HangingChad):
            self.order_matters = True
        elif isinstance(rules, Blackboard):
            for card in self.fair.deck:
                if not card.suits & BLACK_SUITS:
                    shapes.keeping[card.id] -= 1.0
                    shapes.liking[card.id] += 0.2
        elif isinstance(rules, RideTheBus):
            for card in self.fair.deck:
                if is_face(self.fair, card):
                    shapes.keeping[card.id] -= 1.0
                    shapes.liking[card.id] -= 1.0

    def is_chancy(self, cards: vec[Card], played: i64) -> bool:
        """Whether the play may score otherwise than its preview."""
        while played:
            card = cards[first_position(played)]
            if card.face_down or card.enhancement == LUCKY:
                return True
            played &= played - 1
        return self.jokers_roll

    def win_value(self, hands_left: i64, discards_left: i64) -> float:
        weights = self.outlook.weights
        gained = self.gained + self.gains.at_end(self.golds, self.planets, self.previewer.play.hand)
        safety = weights.clear if hands_left else weights.clear - weights.last_hand
        narrowness = self.narrow_win * math.exp(-_SLACK_DECAY * float(hands_left + discards_left))
        return super().win_value(hands_left, discards_left) + gained + self.caution * safety - narrowness

    def _reset(self, cards: vec[Card], index: i64) -> None:
        super()._reset(cards, index)
        self.scratch.hands_played = self.fair.hands_played
        self.dice.seed, self.dice.throws = mix(index, self.seed), 0
        self.gained = 0.0
        if self.gains.held_cards_pay:
            self.golds, self.planets = self.gains.held_pay(cards, EVERY_CARD)

    def routine_move(self, cards: vec[Card]) -> tuple[i64, bool]:
        """The cards that a rollout would choose now, and whether it would play them."""
        self._add_orders(1)
        self._reset(cards, 0)
        self._read_hand()
        mask, points = self._choose()
        return mask, points != _DISCARDED

    def _take_turn(self) -> None:
        mask, points = self._choose()
        if points == _DISCARDED:
            self._discard(mask)
        else:
            self._play(mask, points)

    def _choose(self) -> tuple[i64, float]:
        """Some cards and their score. A play is the latest to be previewed."""
        state, routine = self.scratch, self.routine
        made, played, points = self._best_play()
        on_course = points * float(state.hands_left) >= self.needed
        if points >= self.needed:
            return self._win_or_stall(made, played, points)
        if on_course and not self._has_idle_discard():
            return played, points
        if state.discards_left > 0:
            thrown = routine.best_draw(points, self.needed)
            if not thrown and (self.burns_discards or (not on_course and self._has_idle_discard())):
                thrown = routine.throw(made if on_course or routine.made_hand > PAIR else 0)
            return (thrown, _DISCARDED) if thrown else (played, points)
        thrown = routine.best_draw(_HAND_COST * points, self.needed) if state.hands_left > 1 else 0
        return (thrown, self.previewer.score(self.cards, thrown)) if thrown else (played, points)

    def _win_or_stall(self, made: i64, played: i64, points: float) -> tuple[i64, float]:
        """The winning cards wait in hand while junk builds more than a spare hand is worth."""
        shapes, hands = self.routine.shapes, self.scratch.hands_left
        spare = shapes.everything & ~made
        if self.gains.held_cards_pay:
            spare &= ~paying_when_held(self.cards)
        if self.gains.junk_builds and hands > 1 and spare:
            junk = shapes.junk(spare, self.routine.play_size)
            little = self.previewer.score(self.cards, junk)
            cost = self.hand_value + (self.outlook.weights.last_hand if hands == 2 else 0.0)
            if little < self.needed and self.gains.of_junk(self.previewer) > cost:
                return junk, little
            self.previewer.score(self.cards, played)
        return played, points

    def _has_idle_discard(self) -> bool:
        """Whether there is one for every hand that is left."""
        return self.scratch.discards_left >= (1 if self.burns_discards else self.scratch.hands_left)

    def _best_play(self) -> tuple[i64, i64, float]:
        """The cards that make it, the same with junk, and its score. It is the latest to be previewed."""
        routine, options = self.routine, self.routine.shapes.made
        made = usual = routine.best_made()
        played = routine.padded(made, routine.play_size)
        points = self.previewer.score(self.cards, played)
        is_latest = True
        for index in range(options.count if points < self.needed else 0):
            hand, mask = options.hands[index], options.masks[index]
            may_lead = routine.scores[hand] > _RIVAL_SHARE * min(points, routine.made_score)
            if may_lead and mask != usual and routine.allowed >> hand & 1:
                padded = routine.padded(mask, routine.play_size)
                rival = self.previewer.score(self.cards, padded)
                is_latest = rival > points
                if is_latest:
                    made, played, points, routine.made_hand = mask, padded, rival, hand
        return made, played, points if is_latest else self.previewer.score(self.cards, played)

    def _play(self, played: i64, points: float) -> None:
        self.gained += self.gains.of_play(self.previewer)
        if self.is_chancy(self.cards, played):
            points = self._rolled(played)
        self.scratch.hands_played += 1
        self._let_go(played)
        super()._play(played, points)

    def _discard(self, thrown: i64) -> None:
        self._let_go(thrown)
        super()._discard(thrown)

    def _let_go(self, gone: i64) -> None:
        if self.gains.held_cards_pay:
            golds, planets = self.gains.held_pay(self.cards, gone)
            self.golds, self.planets = self.golds - golds, self.planets - planets

    def _refill(self, gone: i64, cause: i64) -> None:
        """A drawn card pays the mean of the unseen ones, since a few rollouts would miss a rare seal."""
        before = self.drawn
        super()._refill(gone, cause)
        drawn = float(self.drawn - before)
        self.golds += drawn * self.gains.golds_a_card
        self.planets += drawn * self.gains.planets_a_card
        if self.scratch.discards_left > 0:
            self.gained += drawn * self.gains.discard_pay_a_card
        if self.order_matters:
            order = hand_order(self.scratch)
            self.scratch.hand = self.cards = vec[Card]([self.cards[position] for position in order])

    def _rolled(self, played: i64) -> float:
        """Scores the play for real, on luck of our own and with a guess at each face-down card."""
        state, cards = self.scratch, self.cards
        for position in range(len(cards)):
            if played >> position & 1 and cards[position].face_down:
                cards = cards[:]
                cards[position] = self._guess()
        slots, state.consumable_slots = state.consumable_slots, 0  # So that it creates nothing.
        for stream in range(len(state.streams.values)):  # So that every move is tried on the same luck.
            state.streams.values[stream] = float(self.dice.below(_FINENESS)) / float(_FINENESS)
        play = Play(state, False)
        play.begin(cards, played)
        points = score(play)
        state.consumable_slots = slots
        self.previewer.restore()
        self.previewer.play.hand = play.hand
        return points

    def _guess(self) -> Card:
        card = self.blank
        for _ in range(len(self.unseen)):
            card = self.unseen[self.dice.below(len(self.unseen))]
            if not isinstance(self.fair.active_boss, Mark) or is_face(self.fair, card):
                break
        return card
