"""An episode's accounts: its reward terms, steps and illegal actions. It knows no encoding."""

from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from balatro_engine.actions import PLAY, Action
from balatro_engine.core.poker import HAND_NAMES, HAND_TYPES, NO_HAND
from balatro_engine.episodes.playthrough import Advance, Playthrough
from balatro_engine.game import Game, state_of

TERMS: Final[tuple[str, ...]] = ("win", "loss", "progress", "hand_quality", "hands_saved", "retries")
_WIN: Final = 0
_LOSS: Final = 1
_PROGRESS: Final = 2
_HAND_QUALITY: Final = 3
_HANDS_SAVED: Final = 4
_RETRIES: Final = 5

# The share of the target that each of the usual four hands must score. Only more than that is strong.
_PAR: Final = 0.25
_NO_BLIND: Final = -1_000_000
_NOTHING_PAID: Final = vec[float]([0.0] * len(TERMS))
_NO_PLAYS: Final = vec[i64]([0] * HAND_TYPES)


@final
class Terms:
    """What all the episodes of an env share."""

    def __init__(self, weights: dict[str, float], max_retries: i64) -> None:
        self.weights = vec[float]([weights[term] for term in TERMS])
        self.max_retries = max_retries


@final
class Ledger(Playthrough):
    def __init__(self, game: Game, terms: Terms, first_blind: bool) -> None:
        super().__init__(game, first_blind)
        self.terms = terms
        self.reward = 0.0  # Of the current step.
        self.paid = _NOTHING_PAID[:]
        self.plays = _NO_PLAYS[:]
        self.steps: i64 = 0
        self.illegal_actions: i64 = 0
        self.retry_count: i64 = 0
        self.truncation = ""
        self.furthest_blind: i64 = _NO_BLIND
        self.furthest_share = 0.0  # Of that blind's target; 1 once it is beaten.

    def accept(self) -> None:
        """Opens a step whose action is legal."""
        self.reward = 0.0
        self.steps += 1
        self.retry_count = 0

    def refuse(self) -> None:
        """A whole step whose action is not."""
        self.reward = 0.0
        self.steps += 1
        self.illegal_actions += 1
        self.retry_count += 1
        self._pay(_RETRIES, float(self.retry_count))
        if self.retry_count >= self.terms.max_retries:
            self.truncation = f"{self.retry_count} illegal actions in a row"

    def commit(self, action: Action, advance: Advance | None) -> None:
        """Makes a move. A step may make any number of them."""
        had_won = self.won
        self.step(action, advance)
        if self.won and not had_won:
            self._pay(_WIN, 1.0)
        elif self.done and not self.won:
            self._pay(_LOSS, 1.0)

    def round_went_on(self, action: Action, blind: i64, target: float, beaten: bool) -> None:
        state = state_of(self.game)
        played = action.code == PLAY and state.last_hand != NO_HAND
        if played:
            self.plays[state.last_hand] += 1
        if blind > self.furthest_blind:
            self.furthest_blind, self.furthest_share = blind, 0.0
        # Hieroglyph brings old blinds back, and they must not pay twice.
        if blind < self.furthest_blind or self.furthest_share >= 1.0:
            return
        share = 1.0 if beaten else _share(state.chips, target)
        if share > self.furthest_share:
            self._pay(_PROGRESS, share - self.furthest_share)
            self.furthest_share = share
        if played:
            self._pay(_HAND_QUALITY, max(0.0, _share(state.last_score, target) - _PAR) / (1.0 - _PAR))
        if beaten:
            self._pay(_HANDS_SAVED, float(state.hands_left))

    def _pay(self, term: i64, amount: float) -> None:
        amount *= self.terms.weights[term]
        self.reward += amount
        self.paid[term] += amount

    def ended(self) -> bool:
        return self.done or bool(self.truncation)

    def rewards(self) -> dict[str, float]:
        return {TERMS[term]: self.paid[term] for term in range(len(TERMS))}

    def hand_types(self) -> dict[str, int]:
        return {HAND_NAMES[hand]: self.plays[hand] for hand in range(HAND_TYPES) if self.plays[hand]}

    def spelled_moves(self) -> list[dict[str, Any]]:
        return [move.to_dict() for move in self.moves]

    def saved(self) -> dict[str, Any]:
        """All but the game, ready for JSON."""
        return {
            "moves": self.spelled_moves(),
            "result": [self.won, self.done, self.ante, self.score, self.truncation],
            "paid": list(self.paid),
            "plays": list(self.plays),
            "counts": [self.steps, self.illegal_actions, self.retry_count],
            "furthest": [self.furthest_blind, self.furthest_share],
        }

    def resume(self, saved: dict[str, Any]) -> None:
        self.moves = [Action.from_dict(move) for move in saved["moves"]]
        self.won, self.done, self.ante, self.score, self.truncation = saved["result"]
        self.paid = vec[float](saved["paid"])
        self.plays = vec[i64](saved["plays"])
        self.steps, self.illegal_actions, self.retry_count = saved["counts"]
        self.furthest_blind, self.furthest_share = saved["furthest"]


def _share(chips: float, target: float) -> float:
    """From 0 to 1, even when a score or a target is not a number."""
    share = chips / target if target > 0.0 else 0.0
    return min(share, 1.0) if share > 0.0 else 0.0
