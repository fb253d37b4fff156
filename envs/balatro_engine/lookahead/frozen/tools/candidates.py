"""A candidate: one or more plain moves, and what look-ahead worked out about them."""

from mypy_extensions import i64, mypyc_attr

from balatro_engine.actions import Action
from balatro_engine.core.kinds import Kind
from balatro_engine.core.poker import NO_HAND


@mypyc_attr(acyclic=True)
class Candidate:
    """The last move is the point of it; any before it reorder cards or sell something to make room."""

    def __init__(self, move: Action, item: Kind | None = None) -> None:
        self.moves = [move]
        self.item = item  # Bought, picked, used or sold; a skip's tag.
        self.sold: Kind | None = None  # Sold to make room.
        self.edition: i64 = 0
        self.hand: i64 = NO_HAND  # Played; or the build's goal afterwards.
        self.score = 0.0  # A play's expected score.
        self.clear = 0.0  # The chance to beat the blind afterwards.
        self.progress = 0.0  # The expected share of the target reached, at most 1.
        self.hands_left = 0.0  # Expected when the blind is beaten.
        self.dollars = 0.0
        # Changes in the log score against the next blind and some rounds on.
        self.now = 0.0
        self.later = 0.0
        # Changes in nats.
        self.risk = 0.0
        self.wealth = 0.0
        self.lasting = 0.0  # Growth, income, a better deck, and expected finds.
        self.value = 0.0  # All of it, weighed. `search` takes the highest.

    def move(self) -> Action:
        return self.moves[len(self.moves) - 1]


def best_of(candidates: list[Candidate]) -> Candidate:
    best = candidates[0]
    for candidate in candidates:
        if candidate.value > best.value:
            best = candidate
    return best
