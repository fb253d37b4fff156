"""Takes the needless moves out of a line, for the person who will follow it by hand."""

from typing import final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from balatro_engine.actions import (
    BUY,
    CASH_OUT,
    CONSUMABLES,
    HAND,
    JOKERS,
    MOVE,
    NEXT_ROUND,
    PICK,
    SELECT_BLIND,
    SELL,
    SKIP_BLIND,
    SKIP_PACK,
    USE,
    Action,
    positions_in,
)
from balatro_engine.core.items import CardOffer, Item
from balatro_engine.core.state import IN_PACK, State
from balatro_engine.foresight.line import Line
from balatro_engine.rules.legality import offers_in


def _looks_of(item: Item) -> i64:
    return item.card.appearance() if isinstance(item, CardOffer) else -1 - item.kind.index


def _looks_in(state: State, place: i64) -> vec[i64]:
    if place == HAND:
        return vec[i64]([card.appearance() for card in state.hand])
    if place == JOKERS:
        return vec[i64]([_looks_of(joker) for joker in state.jokers])
    items = state.consumables if place == CONSUMABLES else offers_in(state, place)
    return vec[i64]([_looks_of(item) for item in items])


def _looks_for(state: State, move: Action) -> vec[i64]:
    """Of the cards or items among which the move's `index` or `order` counts."""
    if move.code == PICK:
        return vec[i64]([_looks_of(item) for item in state.pack_cards])
    if move.code == USE:
        return _looks_in(state, CONSUMABLES)
    return _looks_in(state, move.place) if move.place else vec[i64]()


def _found_again(positions: list[int], then: vec[i64], now: vec[i64]) -> list[int]:
    """Where those that are still there now stand."""
    found: list[int] = []
    for position in positions:
        if position < len(now) and now[position] == then[position] and position not in found:
            found.append(position)
            continue
        for other in range(len(now)):
            if now[other] == then[position] and other not in found:
                found.append(other)
                break
    return found


@final
@mypyc_attr(acyclic=True)
class Intent:
    """A move by what it names, since positions shift when an earlier move is taken out."""

    def __init__(self, before: Line, move: Action) -> None:
        self.before = before
        self.move = move
        self.cards = _looks_in(before.state, HAND)
        self.items = _looks_for(before.state, move)

    def move_in(self, state: State) -> Action | None:
        """None if there is nothing left to do it with."""
        move = self.move
        code = move.code
        if move.order is not None:
            now = _looks_for(state, move)
            order = _found_again(list(move.order), self.items, now)
            order += [position for position in range(len(now)) if position not in order]
            return None if order == sorted(order) else Action(MOVE, move.place, order=tuple(order))
        index: i64 = 0
        if code == BUY or code == SELL or code == USE or code == PICK:
            found = _found_again([move.index], self.items, _looks_for(state, move))
            if not found:
                return None
            index = found[0]
        elif code == SKIP_PACK and state.phase != IN_PACK:
            return None
        mask: i64 = 0
        if move.mask:
            for position in _found_again(positions_in(move.mask), self.cards, _looks_in(state, HAND)):
                mask |= 1 << position
        return Action(code, move.place, index, mask, move.use)


def pruned(start: Line, found: Line, keeps_score: bool) -> Line:
    """A line from `start` that ends as `found` does, less each move that it can do without."""
    intents = _intents(start, found.moves())
    index: i64 = len(intents) - 1
    while index >= 0:
        code = intents[index].move.code
        if code != SELECT_BLIND and code != SKIP_BLIND and code != CASH_OUT and code != NEXT_ROUND:
            line = _followed(intents[index].before.fork(), intents[index + 1 :])
            if line is not None and _ends_as(line, found, keeps_score):
                found = line
                intents[index:] = _intents(intents[index].before, line.moves()[index:])
        index -= 1
    return found


def _intents(line: Line, moves: list[Action]) -> list[Intent]:
    intents: list[Intent] = []
    for move in moves:
        intents.append(Intent(line, move))
        line = line.then(move)
    return intents


def _followed(line: Line, intents: list[Intent]) -> Line | None:
    for intent in intents:
        move = intent.move_in(line.state)
        if move is not None:
            if not line.allows(move):
                return None
            line.make(move)
    return line


def _ends_as(line: Line, found: Line, keeps_score: bool) -> bool:
    ours, theirs = line.state, found.state
    if (
        ours.phase != theirs.phase
        or ours.won != theirs.won
        or line.ante != found.ante
        or line.met != found.met
    ):
        return False
    return ours.chips >= theirs.chips or not keeps_score
