"""Prices any legal move: the agent plays on from it, in copies with all that is hidden dealt afresh.

From a round or the choice of a blind, it plays until the round is over. From a shop, a pack or a cash-out,
it plays until it would select the next blind. There the network says how the run stands.
"""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from balatro_engine import Action, Game, IllegalAction
from balatro_engine.actions import CASH_OUT, PLAY, SELECT_BLIND
from balatro_engine.core.poker import NO_HAND
from balatro_engine.game import state_of
from balatro_policies.afterstate_policy import AfterstatePolicy
from balatro_policies.coach.expert import SURE, is_familiar, most_seconds, searched
from balatro_policies.coach.prices import Outcome, Price
from balatro_policies.evaluator import Values
from balatro_policies.search import Context, Decision, still_legal, win_logits

_FEWEST, _FEWEST_TO_SETTLE, _MOST = 8, 16, 64
_LONGEST_VISIT = 12  # Decisions. A rich player could go on rerolling for hundreds.
_AT_ONCE = 32
_UNFAMILIAR_AT_ONCE = 2  # One such position can take long, and time is checked only between searches.


@dataclass
class _Playout:
    game: Game
    context: Context
    outcome: Outcome
    decisions: int = 0


class Futures:
    """Every move meets the same futures, so that luck cancels between moves. Only the view decides them.

    Past the fewest, it deals only as many as the agent can play in about that many `decisions`.
    """

    def __init__(self, agent: AfterstatePolicy, position: Game, decisions: int, predicts_antes: bool) -> None:
        self._agent, self._position, self._decisions_left = agent, position, float(decisions)
        self._deadline, self._redeal = time.thread_time() + most_seconds(position), cache(position.redeal)
        self._familiar = is_familiar(position)
        self._predicts_antes = predicts_antes and self._familiar
        self._plays_round = position.phase in ("selecting_hand", "blind_select")
        self._shared_context = self._new_context()

    def settle(self, prices: Sequence[Price]) -> None:
        """Deals more futures the closer the matter is between the first and the others."""
        for count in self.batches(prices):
            settled = all(price.is_settled and price.is_compared_with(prices[0]) for price in prices)
            moot = not self._predicts_antes and all((p.mean("win_chance") or 0) >= SURE for p in prices)
            if settled and (count >= _FEWEST_TO_SETTLE or (moot and not self._plays_round)):
                return

    def batches(self, prices: Sequence[Price]) -> Iterator[int]:
        """Adds a batch of futures to each price, again and again, and yields how many each then has."""
        if not (self._familiar or self._plays_round):
            return
        for count in range(_FEWEST, _MOST + 1, _FEWEST):
            dealt = [
                (price, number, _Playout(game, self._context(), Outcome()))
                for price in prices
                for number, game in self._after(price.moves, range(price.futures, count))
            ]
            if not self._play([playout for *_, playout in dealt]):
                return  # Short playouts end first, so a part of a batch would be biased.
            for price, number, playout in dealt:
                price.outcomes[number] = playout.outcome
            for price in prices:
                price.futures = count
            spent = sum(playout.decisions for *_, playout in dealt) * self._decision_weight()
            self._decisions_left -= spent
            yield count
            if spent > self._decisions_left:
                return

    def involve_luck(self, moves: Sequence[Action]) -> bool:
        """Whether what the player sees next depends on anything hidden."""
        views = (game.view() for _, game in self._after(moves, range(2 * _FEWEST_TO_SETTLE)))
        first = next(views, None)
        return any(view != first for view in views)

    def _after(self, moves: Sequence[Action], numbers: range) -> Iterator[tuple[int, Game]]:
        for number in numbers:
            game = self._redeal(number).clone()
            # In some futures a face-down card forbids a move, as an Eternal joker does a sale.
            with suppress(IllegalAction):
                _follow(moves, game)
                yield number, game

    def _decision_weight(self) -> float:
        """In a round, the time of a decision grows with the effort. This is against one in a shop."""
        return (2 + self._agent.settings.effort) / 6 if self._plays_round else 1.0

    def _context(self) -> Context:
        """In a round, a context holds the prices of one game. Between rounds it only saves work."""
        return self._new_context() if self._plays_round else self._shared_context

    def _new_context(self) -> Context:
        return Context(self._agent.evaluator, self._agent.settings.effort, 0)

    def _play(self, waiting: list[_Playout]) -> bool:
        """Returns whether all had ended in time."""
        at_once = _AT_ONCE if self._familiar else _UNFAMILIAR_AT_ONCE
        while waiting := [playout for playout in waiting if self._goes_on(playout)]:
            if time.thread_time() > self._deadline:
                return False
            batch, waiting = waiting[:at_once], waiting[at_once:]
            shared = self._shared_context
            contexts = [each.context if each.game.phase == "selecting_hand" else shared for each in batch]
            result = searched(self._agent, [each.game for each in batch], contexts)
            for playout, decision in zip(batch, result.decisions, strict=True):
                if self._has_arrived(playout, decision):
                    self._judge(playout, decision, result.values)
                else:
                    _make(decision, playout)
                    waiting.append(playout)
        return True

    def _goes_on(self, playout: _Playout) -> bool:
        """It notes the end of a round or of the game, and cashes out."""
        game, outcome = playout.game, playout.outcome
        if game.phase != "round_eval" and not game.over:
            return True
        cleared = not game.over or (game.won and not self._position.won)
        if self._plays_round:
            outcome.clear_chance = float(cleared)
            outcome.hands_left = float(state_of(game).hands_left) if cleared else math.nan
        if game.over or game.won:
            outcome.win_chance = float(game.won)
        if not cleared and self._predicts_antes:
            outcome.furthest_ante = float(state_of(game).ante)
        if game.over or not self._familiar:
            return False
        game.step(Action(CASH_OUT))
        return True

    def _has_arrived(self, playout: _Playout, decision: Decision) -> bool:
        if self._plays_round:
            return playout.outcome.clear_chance == 1
        return decision.moves[-1].code == SELECT_BLIND or playout.decisions >= _LONGEST_VISIT

    def _judge(self, playout: _Playout, decision: Decision, values: Values) -> None:
        assert decision.rows is not None
        chance = self._agent.evaluator.calibration.chances(win_logits(values, decision)[decision.choice])
        playout.outcome.win_chance = 1.0 if playout.game.won else float(chance)
        # The prediction counts a pack's price and not its cards, so it is at least that of moving on.
        antes = values.furthest_ante[decision.rows][[0, decision.choice]]
        if self._predicts_antes:
            playout.outcome.furthest_ante = max(float(antes.max()), float(state_of(playout.game).ante))


def _make(decision: Decision, playout: _Playout) -> None:
    chosen, outcome = decision.candidates[decision.choice], playout.outcome
    if chosen.move().code == PLAY and outcome.next_hand == NO_HAND:
        outcome.next_hand, outcome.next_score = chosen.hand, chosen.score
    playout.decisions += 1
    _follow(chosen.moves, playout.game)


def _follow(moves: Sequence[Action], game: Game) -> None:
    """A plan that luck spoils stays made as far as it went, since that risk is a part of its price."""
    game.step(moves[0])
    for move in still_legal(game, moves[1:]):
        game.step(move)
