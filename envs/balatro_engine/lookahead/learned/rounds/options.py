"""A hand's options: its plays and discards, each with what it brings and what it leaves."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.content.blinds import Mouth
from balatro_engine.content.jokers_cards import Bloodstone
from balatro_engine.content.jokers_creating import Dna, SixthSense, Vagabond
from balatro_engine.content.jokers_hands import Misprint
from balatro_engine.content.jokers_money import Faceless, TradingCard
from balatro_engine.content.jokers_rules import Burnt
from balatro_engine.core.cards import LUCKY, MAX_PLAYED, count_bits, first_position
from balatro_engine.core.poker import HIGH_CARD, NO_HAND
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.preview import Previewer
from balatro_engine.lookahead.learned.rounds.draws import Draws
from balatro_engine.lookahead.learned.rounds.hand import Hand
from balatro_engine.lookahead.learned.rounds.odds import Unseen
from balatro_engine.lookahead.learned.rounds.scoring import HUGE, SCORE_WORTH, Scoring
from balatro_engine.rules.inventory import has_consumable_room
from balatro_engine.rules.table import is_face

# These were tuned by play.
_DOUBT_OF_LUCK: Final = 0.38
_CASHED: Final = 0.87  # The share of the drawn cards that pay for a discard, and that then get one.
_STALE_AFTER_PLAY: Final = -0.03  # The cards that stay were chosen, so they are better than fresh ones.
_STALE_AFTER_JUNK: Final = 0.0
_STALE_AFTER_DISCARD: Final = 0.05
_STALE_A_CARD: Final = 0.045  # For each card fewer than five that is drawn.


@final
@mypyc_attr(acyclic=True)
class Option:
    def __init__(self, mask: i64, is_play: bool) -> None:
        self.mask = mask
        self.is_play = is_play
        self.hand: i64 = HIGH_CARD
        self.scoring: i64 = 0
        self.score = 0.0
        self.doubt = 0.0  # The share by which the score may be off.
        # What it brings that lasts, if the round goes on and if it ends.
        self.gain = 0.0
        self.winning_gain = 0.0
        # Of the best play that stays in hand. Two plays can keep each other, so a reference would leak both.
        self.kept_hand: i64 = NO_HAND
        self.kept_score = 0.0  # Were its hand type new to the round.
        self.kept_doubt = 0.0
        self.kept_gain = 0.0
        self.outcomes = vec[float]()  # As a `Draw` has them.
        self.staleness = 0.0  # How much worse than a fresh hand the next one is, as a share of its score.
        self.value = -1.0  # The plan sets it.


@final
@mypyc_attr(acyclic=True)
class Reader:
    """`read` lists a hand's `options`. The other methods add to them, until the next `read`."""

    def __init__(self, scoring: Scoring, unseen: Unseen) -> None:
        self.scoring = scoring
        self.prices = scoring.prices
        state = scoring.state
        self.chancy = self.copies = self.senses = self.wanders = self.special_discards = False
        for slot in state.row.acting:
            rules = state.jokers[slot].rules
            self.chancy = self.chancy or isinstance(rules, (Misprint, Bloodstone))
            self.copies = self.copies or isinstance(rules, Dna)
            self.senses = self.senses or isinstance(rules, SixthSense)
            self.wanders = self.wanders or isinstance(rules, Vagabond)
            self.special_discards = self.special_discards or isinstance(rules, (TradingCard, Burnt, Faceless))
        # Of the latest hand.
        self.state = state
        self.hand = Hand(scoring)
        self.unseen = unseen
        self.previewer = scoring.previewer
        self.row = state.row
        self.options = vec[Option]()
        self.made = vec[Option]()
        self.best = Option(0, True)  # Of the made hands.
        self.of_a_draw = 0.0

    def read(self, state: State, unseen: Unseen) -> None:
        """It lists the draws that spend a hand only if there is no discard."""
        growth = self.previewer.growth_worth if state.row is self.row else self.prices.of_growth(state)
        self.state, self.row, self.unseen, self.previewer = state, state.row, unseen, Previewer(state)
        self.previewer.growth_worth = growth
        mean = self.scoring.mean
        self.of_a_draw = mean.held_pay + (_CASHED * mean.discard_pay if state.discards_left > 1 else 0.0)
        self.hand.read(state)
        self._add_made_hands()
        if state.hands_left > 1:
            self.add_junk_play(self.scoring.junk_size)
            if state.hands_used == 0 and (self.copies or self.senses):
                self._add_single_card()
        if state.discards_left > 0:
            self.add_draws(False, 0)
            self.add_redraw(self.best.scoring)
            if self.special_discards:
                self._add_special_discards()
        elif state.hands_left > 1:
            self.add_draws(True, 0)

    def _add_made_hands(self) -> None:
        self.options, self.made = vec[Option](capacity=12), vec[Option](capacity=8)
        top = -HUGE
        for made in self.hand.made_hands():
            option = self.preview(self.hand.padded(made, self.scoring.play_size))
            self.made = append(self.made, option)
            merit = option.score * (1.0 + option.gain / SCORE_WORTH)
            if merit > top or len(self.made) == 1:
                self.best, top = option, merit
        for option in self.made:
            self.add(option)

    def preview(self, mask: i64) -> Option:
        """A play, which is not yet listed."""
        hand, prices, play = self.hand, self.prices, self.previewer.play
        option = Option(hand.with_forced(mask), True)
        option.score = min(HUGE, self.previewer.score(hand.cards, option.mask))
        option.hand, option.scoring = play.hand, play.scoring
        option.doubt = _DOUBT_OF_LUCK if self.chancy else 0.0
        gain = prices.of_play(self.previewer) + self.scoring.of_a_play
        if self.wanders and play.money <= 4 and has_consumable_room(self.state):
            gain += prices.tarot
        planets, carry = 0.0, hand.carry
        rest = option.mask | hand.precious
        while rest:
            card, position = hand.cards[first_position(rest)], rest & -rest
            worth = self.scoring.of(card)
            if option.mask & position:
                carry -= worth.carry
                gain -= worth.held_pay + (worth.wear if play.scoring & position else 0.0)
                if card.face_down or (card.enhancement == LUCKY and play.scoring & position):
                    option.doubt = _DOUBT_OF_LUCK
            else:
                planets += worth.planets
            rest ^= position
        option.gain = gain + self.of_a_draw * float(count_bits(option.mask))
        option.winning_gain = gain + planets * (prices.levels[play.hand] - prices.levels[prices.favourite])
        option.staleness = _staleness(_STALE_AFTER_PLAY, option.mask, carry)
        return option

    def add(self, option: Option) -> Option:
        state, repeated = self.state, self.scoring.repeated
        locks = option.is_play and isinstance(state.active_boss, Mouth) and state.first_hand == NO_HAND
        best = 0.0
        for made in self.made:
            if made.scoring & option.mask or (locks and made.hand != option.hand):
                continue
            seen = state.round_hands >> made.hand & 1 != 0
            plain = made.score / repeated if made.score and seen else made.score
            score = plain * repeated if seen or (option.is_play and made.hand == option.hand) else plain
            if score > best:
                best, option.kept_hand, option.kept_score = score, made.hand, plain
                option.kept_doubt, option.kept_gain = made.doubt, made.winning_gain
        self.options = append(self.options, option)
        return option

    def add_junk_play(self, size: i64) -> None:
        """It leaves the best play in hand."""
        hand, keep = self.hand, self.best.scoring
        mask = hand.junk(~keep & ~hand.precious, size)
        if mask and self.scoring.needs_exactly(size):
            mask |= hand.junk(~mask & ~keep, size - count_bits(mask))
        if mask and not self._has(mask, True):
            self.add(self.preview(mask)).staleness += _STALE_AFTER_JUNK - _STALE_AFTER_PLAY

    def add_draws(self, is_play: bool, also: i64) -> None:
        state, scoring = self.state, self.scoring
        to_beat = self.best.score / scoring.context(state.hands_left, state.discards_left)
        if scoring.repeated != 1.0 or isinstance(state.active_boss, Mouth):
            to_beat = 0.0  # What a hand type scores depends on what is played before it.
        for draw in Draws(self.hand, self.unseen, to_beat, also).found:
            thrown = draw.thrown
            if is_play and not scoring.scores_small:
                thrown = self.hand.padded(thrown, MAX_PLAYED)
            self.add(self.preview(thrown) if is_play else self.discard(thrown)).outcomes = draw.outcomes

    def add_redraw(self, keep: i64) -> None:
        thrown = self.hand.thrown(keep)
        if thrown and not self._has(thrown, False):
            self.add(self.discard(thrown))

    def add_without_care(self) -> None:
        """Options that give up even the precious cards."""
        hand, state = self.hand, self.state
        precious, hand.precious = hand.precious, 0
        if state.hands_left > 1:
            self.add(self.preview(hand.padded(self.best.scoring, self.scoring.play_size)))
        if state.discards_left:
            self.add_redraw(self.best.scoring)
        if state.discards_left or state.hands_left > 1:
            self.add_draws(not state.discards_left, 0)
        hand.precious = precious

    def _add_single_card(self) -> None:
        """DNA copies it, and Sixth Sense turns a 6 into a Spectral."""
        best: i64 = 0
        most = 0.0
        for position in range(len(self.hand.cards)):
            card = self.hand.cards[position]
            gain = self.prices.of_card(card) if self.copies else 0.0
            if self.senses and card.rank_bit == 1 << 6 and has_consumable_room(self.state):
                gain += 2.0 * self.prices.tarot - self.prices.of_card(card)
            if not card.face_down and (gain > most or (self.copies and not best)):
                best, most = 1 << position, gain
        if best:
            option = self.add(self.preview(best))
            option.gain, option.winning_gain = option.gain + most, option.winning_gain + most

    def _add_special_discards(self) -> None:
        """Those that Faceless Joker, Trading Card and Burnt Joker pay for."""
        faces: i64 = 0
        worst: i64 = 0
        least = HUGE
        for position in range(len(self.hand.cards)):
            card = self.hand.cards[position]
            if card.face_down:
                return
            faces |= i64(is_face(self.state, card)) << position
            if self.prices.of_card(card) < least:
                worst, least = 1 << position, self.prices.of_card(card)
        masks = [self.hand.junk(faces, 3)] if count_bits(faces) > 2 else []
        if self.state.discards_used == 0:
            masks += [worst, *[made.mask for made in self.made if made.hand == self.prices.favourite][:1]]
        for mask in masks:
            gain = self.prices.of_discard(self.state, self.hand.with_forced(mask))
            if gain > 0.0:
                option = self.add(self.discard(mask))
                option.gain = max(option.gain, gain + self.of_a_draw * float(count_bits(mask)))

    def discard(self, mask: i64) -> Option:
        """It is not yet listed."""
        option = Option(self.hand.with_forced(mask), False)
        rest, carry = option.mask, self.hand.carry
        option.gain = self.scoring.of_a_discard + self.of_a_draw * float(count_bits(rest))
        while rest:
            worth = self.scoring.of(self.hand.cards[first_position(rest)])
            option.gain += worth.discard_pay - worth.held_pay
            carry -= worth.carry
            rest &= rest - 1
        option.staleness = _staleness(_STALE_AFTER_DISCARD, option.mask, carry)
        return option

    def _has(self, mask: i64, is_play: bool) -> bool:
        for option in self.options:
            if option.mask == mask and option.is_play == is_play:
                return True
        return False


def _staleness(usual: float, gone: i64, carry: float) -> float:
    carry = max(-0.5, min(0.5, carry))
    stale = 1.0 + usual + _STALE_A_CARD * float(MAX_PLAYED - count_bits(gone))
    return stale * (1.0 - carry + 0.5 * carry * carry) - 1.0
