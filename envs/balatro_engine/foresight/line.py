"""A line: the moves made so far in the true game, and where they have led."""

from typing import final

from mypy_extensions import i64, mypyc_attr

from balatro_engine.actions import BUY, PICK, SELECT_BLIND, SHELF, Action
from balatro_engine.core.items import Item
from balatro_engine.core.state import State
from balatro_engine.foresight.wishes import Wish
from balatro_engine.rules.legality import refusal
from balatro_engine.rules.moves import apply


@final
@mypyc_attr(acyclic=True)
class Line:
    def __init__(self, state: State, wishes: list[Wish]) -> None:
        self.state = state
        self.wishes = wishes
        self.met: i64 = 0  # One bit for each wish.
        self.ante = state.ante  # The furthest in which a blind was played.
        # Forks share the moves before the latest blind. A linked list would share more, but freeing a deep
        # chain that holds acyclic objects, as moves are, corrupts the heap under mypyc.
        self.earlier: list[Action] = []
        self.recent: list[Action] = []
        self.value = 0.0  # Set by whichever search is comparing it with others.

    def fork(self) -> "Line":
        twin = Line(self.state.clone(), self.wishes)
        twin.met, twin.ante, twin.value = self.met, self.ante, self.value
        twin.earlier, twin.recent = self.earlier, self.recent.copy()
        return twin

    def allows(self, move: Action) -> bool:
        return not refusal(self.state, move)

    def wishes_for(self, item: Item) -> bool:
        return any(wish.fits(item) for wish in self.wishes)

    def make(self, move: Action) -> None:
        """Extends this very line by a legal move."""
        if move.code == SELECT_BLIND:
            self.ante = max(self.ante, self.state.ante)
            self.earlier, self.recent = self.moves(), []
        taken: Item | None = None
        if move.code == PICK:
            taken = self.state.pack_cards[move.index]
        elif move.code == BUY and move.place == SHELF:
            taken = self.state.shop[move.index]
        apply(self.state, move)
        self.recent.append(move)
        met: i64 = 0
        bit: i64 = 1
        for wish in self.wishes:
            if wish.is_met(self.state, move, taken, self.met & bit != 0):
                met |= bit
            bit <<= 1
        self.met = met

    def then(self, move: Action) -> "Line":
        line = self.fork()
        line.make(move)
        return line

    def moves(self) -> list[Action]:
        return self.earlier + self.recent


def _by_value(line: Line) -> float:
    return -line.value


def best_lines(lines: list[Line], count: i64) -> list[Line]:
    """Lines of equal value are taken for the same moves in another order, and only the first is kept."""
    best: list[Line] = []
    for line in sorted(lines, key=_by_value):
        if len(best) < count and (not best or best[-1].value - line.value > 1e-9):
            best.append(line)
    return best
