"""Look-ahead's front door: the candidates for any position."""

from typing import Final

from mypy_extensions import i64

from balatro_engine.actions import CASH_OUT, SELL, SKIP_BLIND, USE, Action
from balatro_engine.content.blinds import VerdantLeaf
from balatro_engine.content.jokers_rules import Luchador
from balatro_engine.content.spectrals import Aura
from balatro_engine.content.tarots import ChangesTargets, Death
from balatro_engine.core.kinds import FROM_TRAY, NO_BOSS
from balatro_engine.core.state import GAME_OVER, IN_PACK, ROUND_EVAL, SELECTING_HAND, SHOP, State
from balatro_engine.game import Game, state_of
from balatro_engine.lookahead.facts.dice import mix
from balatro_engine.lookahead.facts.fair import SeenDeck, fair_copy, trial_copy
from balatro_engine.lookahead.frozen.heuristic.appraisal import Appraiser
from balatro_engine.lookahead.frozen.heuristic.offers import Valuer
from balatro_engine.lookahead.frozen.heuristic.outlook import Outlook
from balatro_engine.lookahead.frozen.heuristic.weights import Weights
from balatro_engine.lookahead.frozen.search.rollout import Rollouts, RolloutStats
from balatro_engine.lookahead.frozen.search.round_moves import RoundPlanner
from balatro_engine.lookahead.frozen.search.shop_moves import (
    blind_candidates,
    pack_candidates,
    shop_candidates,
    use_candidate,
)
from balatro_engine.lookahead.frozen.tools.candidates import Candidate, best_of
from balatro_engine.lookahead.frozen.tools.gauge import favourite_hand
from balatro_engine.lookahead.frozen.tools.samples import SampleCache
from balatro_engine.rules.moves import apply

MAX_EFFORT: Final = 64


class Lookahead:
    """Its candidates depend only on a game's view, the weights, `effort` and `seed`.

    Time grows about in step with `effort`, which sets the numbers of rollouts, sample rounds and swaps tried.
    """

    def __init__(self, weights: Weights, effort: int, seed: int) -> None:
        if not 0 <= effort <= MAX_EFFORT:
            raise ValueError(f"effort must be from 0 to {MAX_EFFORT}, not {effort}")
        self.weights = weights
        self.seed: i64 = seed % (1 << 60)
        self.rollouts: i64 = max(4, 12 * effort)
        self.width: i64 = 2 if effort < 2 else 3 if effort < 4 else 5
        self.swaps: i64 = 1 if effort < 2 else 2 if effort < 4 else 4
        self.tries_every_play = effort > 0
        self.samples = SampleCache(2 + effort, self.seed, weights.caution)
        self.seen_deck = SeenDeck()
        self.valuer: Valuer | None = None  # Of the latest position, if that was between rounds.

    def candidates(self, game: Game) -> list[Candidate]:
        """At least one, unless the game is over."""
        phase = state_of(game).phase
        self.valuer = None
        if phase == GAME_OVER:
            return []
        if phase == ROUND_EVAL:
            return [Candidate(Action(CASH_OUT))]
        fair = fair_copy(state_of(game), self.seen_deck)
        outlook = Outlook(fair, self.weights)
        if phase == SELECTING_HAND:
            return self._in_round(fair, outlook)
        return self._between_rounds(fair, outlook)

    def greedy_move(self, game: Game) -> Action:
        """The play that scores most, or between rounds the move that adds most to the next round's score."""
        if state_of(game).phase == SELECTING_HAND:
            fair = fair_copy(state_of(game), self.seen_deck)
            return RoundPlanner(fair, Outlook(fair, self.weights), self.seed, True).highest_play()
        if game.over:
            raise ValueError("the game is over, so there is no move to make")
        candidates = self.candidates(game)
        best = candidates[0]  # It moves on.
        for candidate in candidates:
            if candidate.now > best.now + 1e-9 and candidate.move().code != SKIP_BLIND:
                best = candidate
        return best.moves[0]

    def _valuer(self, fair: State, outlook: Outlook) -> Valuer:
        appraiser = Appraiser(fair, outlook, self.samples)
        appraiser.start()
        return Valuer(appraiser)

    def _between_rounds(self, fair: State, outlook: Outlook) -> list[Candidate]:
        self.valuer = valuer = self._valuer(fair, outlook)
        if fair.phase == SHOP:
            return shop_candidates(valuer, self.swaps)
        return pack_candidates(valuer, self.swaps) if fair.phase == IN_PACK else blind_candidates(valuer)

    def _in_round(self, fair: State, outlook: Outlook) -> list[Candidate]:
        seed = mix(self.seed, (fair.round * 64 + fair.hands_used) * 64 + fair.discards_used)
        found = self._plays_and_discards(fair, outlook, seed)
        sides = self._side_moves(fair, outlook)
        if sides:
            self._judge_side_moves(sides, best_of(found), fair, outlook, seed)
        return found + sides

    def _plays_and_discards(self, fair: State, outlook: Outlook, seed: i64) -> list[Candidate]:
        return RoundPlanner(fair, outlook, seed, self.tries_every_play).candidates(self.rollouts, self.width)

    def _side_moves(self, fair: State, outlook: Outlook) -> list[Candidate]:
        lifters = boss_lifters(fair)
        if not len(fair.consumables) and not lifters:
            return []
        valuer = self._valuer(fair, outlook)
        sides = [sale for sale in valuer.sales() if sale.move().index in lifters][:2] if lifters else []
        for index, item in enumerate(fair.consumables):
            use = use_candidate(valuer, USE, index, item, FROM_TRAY)
            if use is not None:
                sides.append(use)
        return sides

    def _prospects(self, state: State, outlook: Outlook, seed: i64) -> RolloutStats:
        stats = RolloutStats()
        rollouts = Rollouts(state, outlook, seed, favourite_hand(state))
        rollouts.run(stats, state.hand, 0, False, self.rollouts // 2)
        return stats

    def _judge_side_moves(
        self, sides: list[Candidate], best: Candidate, fair: State, outlook: Outlook, seed: i64
    ) -> None:
        """A use or a sale takes no turn, so it is worth the best play or discard, and what it changes."""
        before: RolloutStats | None = None
        for side in sides:
            gain = side.value + side.risk  # Rollouts judge this round's danger better than the appraisal.
            side.risk = 0.0
            side.clear, side.progress, side.hands_left = best.clear, best.progress, best.hands_left
            trial = changed_round(side, fair, False)
            if trial is not None:
                before = before or self._prospects(fair, outlook, seed)
                after = self._prospects(trial, outlook, seed)
                gain += after.mean(after.value) - before.mean(before.value)
                side.clear = max(
                    0.0, min(1.0, best.clear + after.mean(after.cleared) - before.mean(before.cleared))
                )
            side.value = best.value + gain


def changed_round(side: Candidate, fair: State, known: bool) -> State | None:
    """The round as a use or a sale leaves it, if the round goes on and the change is plain or `known`."""
    plain = isinstance(side.item, (ChangesTargets, Death)) and not isinstance(side.item, Aura)
    if not (side.move().code == SELL or plain or known):
        return None
    trial = trial_copy(fair)
    for move in side.moves:
        apply(trial, move)
    return trial if trial.phase == SELECTING_HAND else None


def boss_lifters(fair: State) -> list[int]:
    """The slots of the jokers whose sale would disable the boss."""
    slots: list[int] = []
    if fair.active_boss is not NO_BOSS:
        for slot, joker in enumerate(fair.jokers):
            if isinstance(fair.active_boss, VerdantLeaf) or (
                isinstance(joker.rules, Luchador) and not joker.debuff
            ):
                slots.append(slot)
    return slots
