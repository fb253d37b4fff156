"""Finds the action of an assisted env that does what some plain moves do."""

from collections import defaultdict
from collections.abc import Sequence

from balatro_engine import Action
from balatro_engine.actions import CONSUMABLES, HAND, MOVE, PICK, RESTART_RUN, SELL, USE
from balatro_engine.encodings.candidate_controls import (
    FIRST_CANDIDATE_ACTION,
    RESTART_ACTION,
    CandidateControls,
)

# A move's type, area, item, cards and `use`, with positions as they were before any reordering or sale.
_Effect = tuple[int, int, int, tuple[int, ...], bool]


def candidate_action(controls: CandidateControls, moves: Sequence[Action]) -> tuple[int, int] | None:
    """The action that `moves` begin with, and how many of them it covers.

    A sale and a purchase count as one candidate if there is one. Where no candidate reorders the cards as
    the moves do, one that does the same to the same cards will serve.
    """
    effects, covered = _effects(moves)
    if effects and effects[0][0] == RESTART_RUN:
        return (RESTART_ACTION, covered[0]) if controls.allows(RESTART_ACTION) else None
    best, found = (0, False), None
    for action, candidate in enumerate(controls.candidates, FIRST_CANDIDATE_ACTION):
        own, _ = _effects(candidate.moves)
        fit = len(own), candidate.moves == list(moves[: len(candidate.moves)])
        if own and own == effects[: len(own)] and fit > best:
            best, found = fit, (action, covered[len(own) - 1])
    return found


def is_preparation(move: Action) -> bool:
    """Whether a candidate may go on after this move."""
    return move.code in (MOVE, SELL)


def _effects(moves: Sequence[Action]) -> tuple[list[_Effect], list[int]]:
    """What is done up to the first move that is no preparation, and how many moves each effect has taken."""
    earlier: defaultdict[int, list[Action]] = defaultdict(list)  # By area.
    effects: list[_Effect] = []
    covered: list[int] = []
    for count, move in enumerate(moves, 1):
        place = CONSUMABLES if move.code == USE else move.place
        if move.code != MOVE:
            cards = [_first_position(card, earlier[HAND]) for card in move.cards]
            if move.code not in (USE, PICK):  # Death tells left from right.
                cards.sort()
            item = _first_position(move.index, earlier[place])
            effects.append((move.code, place, item, (*cards,), move.use))
            covered.append(count)
        if not is_preparation(move):
            break
        earlier[place].append(move)
    return effects, covered


def _first_position(position: int, earlier: list[Action]) -> int:
    for move in reversed(earlier):
        if move.order is None:
            position += position >= move.index
        elif position < len(move.order):  # Selling Invisible Joker can add one.
            position = move.order[position]
    return position
