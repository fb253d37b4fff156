"""A turn's candidates: the plan's best options, and which of them wins a race of rollouts."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.actions import DISCARD, HAND, MOVE, NO_AREA, PLAY, Action
from balatro_engine.core.cards import MAX_PLAYED, Card, count_bits
from balatro_engine.core.poker import HAND_TYPES
from balatro_engine.core.state import State
from balatro_engine.lookahead.facts.fair import trial_copy
from balatro_engine.lookahead.facts.preview import Previewer, all_plays
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_engine.lookahead.frozen.tools.ordering import as_dealt, hand_order, is_unchanged, order_jokers
from balatro_engine.lookahead.learned.rounds.options import Option
from balatro_engine.lookahead.learned.rounds.plan import Plan
from balatro_engine.lookahead.learned.rounds.race import Contender, by_value, race, rank, spread_of
from balatro_engine.lookahead.learned.rounds.rollouts import Rollouts

_MOST_CARDS_IN_FULL: Final = 10  # Larger hands have too many plays to try them all.
_MOST_CONTENDERS: Final = 14
_WINDOW: Final = 0.06  # An option is tried if the plan puts it no further behind than this and the spread.
_WIDE_SPREAD: Final = 1.6  # Divided by the effort. Above it, the leader's neighbours are tried too.
_NEIGHBOUR_DOUBT: Final = 0.15  # In spreads, how far behind the leader its neighbours begin.


def _key(option: Option) -> int:
    return int(2 * option.mask + i64(option.is_play))


def _winning_merit(option: Option, needed: float) -> float:
    """A play that needs luck should have room to spare."""
    return option.winning_gain - max(0.0, option.doubt - (option.score / needed - 1.0))


@final
@mypyc_attr(acyclic=True)
class Turn:
    """Works on a copy of a fair state, in which the hand and the jokers are put in their best order."""

    def __init__(self, fair: State, plan: Plan, effort: i64, seed: i64) -> None:
        self.state = state = trial_copy(fair)
        self.card_order = hand_order(fair)
        state.hand = vec[Card]([fair.hand[position] for position in self.card_order])
        self.reorderings = order_jokers(state)
        self.plan = plan
        self.reader = plan.reader
        self.effort = effort
        self.seed = seed

    def candidates(self) -> list[Candidate]:
        """The best is first."""
        contenders, effort = self._contenders(), self.effort
        rank(contenders)
        leader, most = contenders[0], min(_MOST_CONTENDERS, 2 + effort)
        window, spread = min(_WINDOW, 0.02 * float(effort)), 0.0
        if effort > 1 or (effort and len(contenders) > 1 and contenders[1].behind <= window):
            rollouts = Rollouts(self.state, self.plan, self.seed)
            spread = spread_of(leader, rollouts) if effort > 1 else 0.0
            racing = [each for each in contenders[:most] if each.behind <= window + spread]
            leader = race(racing, rollouts, effort)
            if spread * float(effort) > _WIDE_SPREAD and len(self.state.hand) <= _MOST_CARDS_IN_FULL:
                leader = self._best_neighbour(leader, contenders, rollouts, spread)
        for contender in contenders:
            contender.value = leader.value - (0.0 if contender is leader else max(1e-9, contender.behind))
        contenders.sort(key=by_value)
        # The coach shows some that lost by far, but self-play has no time to list them.
        return [self._candidate(each) for each in (contenders if effort > 1 else contenders[:most])]

    def _best_neighbour(
        self, leader: Contender, contenders: list[Contender], rollouts: Rollouts, spread: float
    ) -> Contender:
        """The plan lists only the usual moves, and a round in danger may need an odd one.

        If one beats the leader, it joins `contenders`.
        """
        listed = {_key(each.option): each for each in contenders}
        racing = [Contender(leader.option, leader.value)]
        for option in self._neighbours(leader.option):
            if _key(option) not in listed or not len(listed[_key(option)].results.values):
                option.value = leader.option.value
                racing.append(Contender(option, leader.value - _NEIGHBOUR_DOUBT * spread))
        again = racing[0]
        winner = race(racing, rollouts, self.effort)
        if winner is again:
            return leader
        for contender in contenders:
            contender.behind += again.behind
        listed[_key(winner.option)] = winner
        contenders[:] = listed.values()
        return winner

    def _neighbours(self, option: Option) -> list[Option]:
        """With a card more, fewer or changed, or with a play and a discard exchanged."""
        reader, mask = self.reader, option.mask
        self.plan.value_of(self.state)  # Rollouts have had the reader read other hands.
        cards = [1 << position for position in range(len(self.state.hand))]
        masks = [mask ^ card for card in cards]
        masks += [mask ^ out ^ into for out in cards if mask & out for into in cards if not mask & into]
        found = [
            reader.preview(each) if option.is_play else reader.discard(each)
            for each in masks
            if 0 < count_bits(each) <= MAX_PLAYED and not reader.hand.forced & ~each
        ]
        if not option.is_play:
            found.append(reader.preview(mask))
        elif self.state.discards_left:
            found.append(reader.discard(mask))
        return found

    def _contenders(self) -> list[Contender]:
        state, reader, effort = self.state, self.reader, self.effort
        self.plan.value_of(state)
        if len(state.hand) <= _MOST_CARDS_IN_FULL and (effort > 1 or state.hands_left == 1):
            self._add_best_of_all_plays()
        if effort:
            self._add_variants()
        self.plan.table.best_of(reader.options, state)
        found: dict[int, Contender] = {}
        for contender in sorted([Contender(option, option.value) for option in reader.options], key=by_value):
            found.setdefault(_key(contender.option), contender)
        return list(found.values())

    def _add_best_of_all_plays(self) -> None:
        """For each hand type any play that scores more than the natural one, and the best play that wins."""
        reader, needed = self.reader, self.plan.table.needed(self.state)
        previewer = Previewer(self.state)
        previewer.study(self.state.hand)
        best, masks = vec[float]([0.0] * HAND_TYPES), vec[i64]([0] * HAND_TYPES)
        winning: Option | None = None
        for made in reader.made:
            best[made.hand] = max(best[made.hand], made.score)
        for mask in all_plays(len(self.state.hand)):
            if reader.hand.forced & ~mask:
                continue
            points, hand = previewer.quick_score(mask), previewer.play.hand
            if points > best[hand] or (masks[hand] and points == best[hand]):
                best[hand], masks[hand] = points, mask
            if points >= needed:
                option = reader.preview(mask)
                if winning is None or _winning_merit(option, needed) > _winning_merit(winning, needed) + 1e-9:
                    winning = option
        for mask in masks:
            if mask:
                reader.add(reader.preview(mask))
        if winning is not None:
            reader.add(winning)

    def _add_variants(self) -> None:
        """Options that the plan tells apart less well than rollouts do."""
        state, reader, made = self.state, self.reader, self.reader.best.scoring
        if state.hands_left > 1:
            for size in (1, 4, MAX_PLAYED):
                reader.add_junk_play(size)
            reader.add(reader.preview(made | reader.hand.junk(~made, MAX_PLAYED - count_bits(made))))
            if state.discards_left:
                reader.add_draws(True, 0)
        if state.discards_left:
            reader.add_draws(False, made)
            reader.add_redraw(0)
            for other in reader.made:
                reader.add_redraw(other.scoring)
        if reader.hand.precious:
            reader.add_without_care()

    def _candidate(self, contender: Contender) -> Candidate:
        option, results = contender.option, contender.results
        mask = as_dealt(option.mask, self.card_order)
        candidate = Candidate(Action(PLAY if option.is_play else DISCARD, NO_AREA, 0, mask))
        if option.is_play:
            if not is_unchanged(self.card_order) and self._order_matters(option):
                order = Action(MOVE, HAND, order=tuple(self.card_order))
                candidate.moves = [order, Action(PLAY, NO_AREA, 0, option.mask)]
            candidate.moves = self.reorderings + candidate.moves
            candidate.score, candidate.hand = option.score, option.hand
        candidate.value, candidate.clear = contender.value, min(1.0, option.value)
        if len(results.values):
            candidate.clear = results.cleared / float(len(results.values))
            candidate.hands_left = results.hands_left / float(len(results.values))
        return candidate

    def _order_matters(self, option: Option) -> bool:
        dealt = self.state.hand[:]
        for place, position in enumerate(self.card_order):
            dealt[position] = self.state.hand[place]
        return Previewer(self.state).score(dealt, as_dealt(option.mask, self.card_order)) < option.score
