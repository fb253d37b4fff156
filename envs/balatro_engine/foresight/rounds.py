"""Searches a round, knowing the order of the draw pile.

Each step ends in a play: either of cards at hand, or of a target further down the pile, which discards and
then spare hands dig for.
"""

import math
from typing import Final, final

from librt.vecs import append, extend, vec
from mypy_extensions import i64

from balatro_engine.actions import DISCARD, NO_AREA, Action
from balatro_engine.content.jokers_rules import Burnt
from balatro_engine.core.cards import (
    MAX_HAND,
    MAX_PLAYED,
    PURPLE_SEAL,
    Card,
    cards_at,
    count_bits,
    position_of,
)
from balatro_engine.core.poker import HAND_TYPES
from balatro_engine.core.state import ROUND_EVAL, SELECTING_HAND, State
from balatro_engine.foresight.arranging import play_arranged
from balatro_engine.foresight.guide import Guide, scratch_copy
from balatro_engine.foresight.line import Line
from balatro_engine.foresight.round_judge import RoundJudge
from balatro_engine.lookahead.facts.preview import Previewer, all_plays
from balatro_engine.rules.legality import forced_mask

_MOST_CARDS_IN_FULL: Final = 9  # Larger hands have too many plays to try them all.
_DEEPEST_DIG: Final = 8
_FAVOURITE_CARDS: Final = 7


def _coming(state: State, count: i64) -> vec[Card]:
    """The next cards to be drawn, as the boss will leave them."""
    cards = vec[Card]()
    for depth in range(min(count, state.pile_size)):
        card = state.pile[state.pile_size - 1 - depth]
        cards = append(cards, card.flagged(state.active_boss.debuffs(state, card), False))
    return cards


def _by_chips(line: Line) -> float:
    return -line.state.chips


@final
class RoundSearch:
    """`breadth` is how many lines it carries on with for each number of hands and discards left."""

    def __init__(self, guide: Guide, dealt: Line, breadth: i64) -> None:
        self.judge = RoundJudge(guide, dealt.state)
        self.shapes = self.judge.shapes(_coming(dealt.state, dealt.state.pile_size))
        self.breadth = breadth
        self.dealt = dealt
        self.waiting: list[Line] = []
        self.win: Line | None = None
        self.loss: Line | None = None

    def best(self) -> Line:
        """The win that brings the most, or else the loss with the most chips."""
        self._keep(self.dealt)
        while self.waiting:
            for line in self._next_lines():
                self._expand(line)
        return self.win or self.loss or self.dealt

    def _keep(self, line: Line) -> None:
        state = line.state
        line.value = self.judge.value(state)
        if state.phase == SELECTING_HAND:
            self.waiting.append(line)
        elif state.phase == ROUND_EVAL or (state.won and not state.settings.endless):
            if self.win is None or line.value > self.win.value:
                self.win = line
        elif self.loss is None or state.chips > self.loss.state.chips:
            self.loss = line

    def _next_lines(self) -> list[Line]:
        """The best of those with the most hands left. After a win, only profit is a reason to go on."""
        hands: i64 = 0
        for line in self.waiting:
            hands = max(hands, line.state.hands_left)
        level = [line for line in self.waiting if line.state.hands_left == hands]
        self.waiting = [line for line in self.waiting if line.state.hands_left != hands]
        if self.win is not None:
            level = [line for line in level if line.value > self.dealt.value + 1e-9]
        level.sort(key=_by_chips)
        chosen: list[Line] = []
        richest: Line | None = None
        for line in level:
            if richest is None or line.value > richest.value:
                richest = line
            ahead: i64 = 0
            for other in chosen:
                if other.state.discards_left >= line.state.discards_left:
                    same = (
                        other.state.chips == line.state.chips
                        and other.state.pile_size == line.state.pile_size
                    )
                    ahead += self.breadth if same else 1
            if ahead < self.breadth and self.win is None:
                chosen.append(line)
        return chosen if richest is None or richest in chosen else [*chosen, richest]

    def _expand(self, line: Line) -> None:
        state = scratch_copy(line.state)
        previewer = Previewer(state)
        previewer.growth_worth = self.judge.growth_worths(state)
        previewer.study(state.hand)
        plays = self._plays_at_hand(previewer)
        won = False
        for played in plays:
            after = line.fork()
            play_arranged(after, played)
            self._keep(after)
            won = won or after.state.phase == ROUND_EVAL
        if state.discards_left > 0:
            self._discard_for_profit(line, plays[0])
        if not won:
            self._dig_for_targets(line, previewer, previewer.quick_score(plays[0]))

    def _plays_at_hand(self, previewer: Previewer) -> vec[i64]:
        """The best play of each of the best hand types, and the most profitable one that ends nothing."""
        state, play = previewer.state, previewer.play
        needed, forced = state.target - state.chips, forced_mask(state)
        masks = vec[i64]([0] * HAND_TYPES)
        merits = vec[float]([-1e300] * HAND_TYPES)
        stall: i64 = 0
        stall_profit = self.judge.dollar
        for played in self._plays_to_try(state):
            if forced & ~played:
                continue
            points = previewer.quick_score(played)
            profit = previewer.growth + self.judge.dollar * play.earned
            # A win should leave cards in hand, where some pay. Any other play should draw new ones.
            cards = 1e-4 * float(count_bits(played))
            progress = 1e3 if points >= needed else math.log(min(1e300, points) + 1.0)
            merit = progress + profit + (-cards if points >= needed else cards)
            if merit > merits[play.hand]:
                masks[play.hand], merits[play.hand] = played, merit
            if points < needed and profit - 1e-4 * points / needed > stall_profit:
                stall, stall_profit = played, profit - 1e-4 * points / needed
        plays = vec[i64]()
        for _ in range(self.breadth + 1):
            best: i64 = 0
            for hand in range(HAND_TYPES):
                if merits[hand] > merits[best]:
                    best = hand
            if merits[best] > -1e300:
                plays = append(plays, masks[best])
            merits[best] = -1e300
        if stall and stall not in plays and state.hands_left > 1:
            plays = append(plays, stall)
        return plays if len(plays) else vec[i64]([forced or 1])

    def _plays_to_try(self, state: State) -> vec[i64]:
        plays = vec[i64]()
        if len(state.hand) <= _MOST_CARDS_IN_FULL:
            return all_plays(len(state.hand))
        self.shapes.read(state.hand)
        for index in range(self.shapes.made.count):
            for size in range(1, MAX_PLAYED + 1):
                plays = append(plays, self._padded(state, self.shapes.made.masks[index], size))
        return plays

    def _padded(self, state: State, played: i64, size: i64) -> i64:
        """With the card that the boss forces, and junk up to `size` cards."""
        shapes, forced = self.shapes, forced_mask(state)
        shapes.cards = state.hand
        played = forced | shapes.best(played & ~forced, MAX_PLAYED - count_bits(forced))
        return played | shapes.junk(state.whole_hand() & ~played, max(0, size - count_bits(played)))

    def _discard_for_profit(self, line: Line, best_play: i64) -> None:
        state = line.state
        if not (
            len(state.row.discarded)
            or any(isinstance(joker.rules, Burnt) for joker in state.jokers)
            or any(card.seal == PURPLE_SEAL for card in state.hand)
        ):
            return
        paying: i64 = 0
        for position in range(len(state.hand)):
            if self._discarded(line, 1 << position).value > line.value:
                paying |= 1 << position
        self.shapes.cards = state.hand
        best = line
        for thrown in (self.shapes.junk(paying, 1), self.shapes.junk(paying, MAX_PLAYED), best_play):
            after = self._discarded(line, thrown)
            if after.value > best.value:
                best = after
        if best is not line:
            self._keep(best)

    def _discarded(self, line: Line, thrown: i64) -> Line:
        """`line` itself if the discard is illegal."""
        move = Action(DISCARD, NO_AREA, 0, thrown)
        if not line.allows(move):
            return line
        after = line.then(move)
        after.value = self.judge.value(after.state)
        return after

    def _dig_for_targets(self, line: Line, previewer: Previewer, at_hand: float) -> None:
        """Looks five cards deeper each time, for hands that beat all the nearer ones."""
        state, shapes = previewer.state, self.shapes
        held: i64 = len(state.hand)
        digs = min(_DEEPEST_DIG, state.discards_left + state.hands_left - 1)
        reach = extend(state.hand[:], _coming(state, min(MAX_PLAYED * digs, MAX_HAND - held)))
        seen = vec[i64]()
        size = held
        to_beat = at_hand
        while size < len(reach):
            size = min(len(reach), size + MAX_PLAYED)
            targets: list[tuple[float, int]] = []
            for target in self._hands_in(reach[:size]):
                if target >> held and target not in seen:
                    seen = append(seen, target)
                    shapes.cards = reach
                    others = state.whole_hand() & ~target
                    kept = target | others & ~shapes.junk(others, count_bits(target >> held))
                    points = previewer.score(cards_at(reach, kept), _within(target, kept))
                    if points == 0.0:  # The boss may ask for five cards.
                        padding = shapes.junk(kept & ~target, MAX_PLAYED - count_bits(target))
                        points = previewer.score(cards_at(reach, kept), _within(target | padding, kept))
                    if points > to_beat * (0.6 if self.breadth > 1 else 1.0):
                        targets.append((-points, target))
            targets.sort()
            for loss, target in targets[: self.breadth + 1]:
                to_beat = max(to_beat, -loss)
                after = self._dig(line, cards_at(reach, target))
                self._keep(after)
                if after.state.phase == ROUND_EVAL and after.state.hands_used == state.hands_used + 1:
                    return

    def _hands_in(self, cards: vec[Card]) -> vec[i64]:
        """The hands that all these cards make, and those that the build's favourites among them make."""
        shapes = self.shapes
        shapes.read(cards)
        hands = shapes.made.masks[: shapes.made.count]
        hands = append(hands, shapes.best(shapes.everything, MAX_PLAYED))
        favourites = shapes.best(shapes.everything, _FAVOURITE_CARDS)
        shapes.read(cards_at(cards, favourites))
        for index in range(shapes.made.count):
            hands = append(hands, _spread(shapes.made.masks[index], favourites))
        return hands

    def _dig(self, start: Line, target: vec[Card]) -> Line:
        """Throws other cards until the target is at hand or out of reach, and plays what there is of it."""
        line = start.fork()
        state = line.state
        while state.phase == SELECTING_HAND:
            found: i64 = 0
            for card in target:
                position = position_of(state.hand, card.id)
                if position >= 0:
                    found |= 1 << position
            spare = state.whole_hand() & ~found
            can_throw = spare != 0 and state.pile_size > 0 and state.discards_left + state.hands_left > 1
            if count_bits(found) == len(target) or not can_throw:
                play_arranged(line, self._best_padding(state, found))
                break
            self.shapes.cards = state.hand
            thrown = self._padded(state, self.shapes.junk(spare, MAX_PLAYED), 1)
            if state.discards_left > 0:
                line.make(Action(DISCARD, NO_AREA, 0, thrown))
            else:
                play_arranged(line, thrown)
        return line

    def _best_padding(self, state: State, played: i64) -> i64:
        previewer = Previewer(scratch_copy(state))
        best: i64 = 0
        best_points = -1.0
        for size in range(max(1, count_bits(played)), MAX_PLAYED + 1):
            padded = self._padded(state, played, size)
            points = previewer.score(state.hand, padded)
            if not points < best_points:
                best, best_points = padded, points
        return best


def _within(positions: i64, kept: i64) -> i64:
    """Where these positions stand once only the `kept` ones are left."""
    result: i64 = 0
    bit: i64 = 1
    while kept:
        if positions & kept & -kept:
            result |= bit
        kept &= kept - 1
        bit <<= 1
    return result


def _spread(positions: i64, kept: i64) -> i64:
    """The reverse of `_within`."""
    result: i64 = 0
    while kept:
        if positions & 1:
            result |= kept & -kept
        kept &= kept - 1
        positions >>= 1
    return result
