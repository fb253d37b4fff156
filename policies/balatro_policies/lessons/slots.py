"""Finds the actions of `Balatro-v0` that lead to a plain move."""

from collections.abc import Iterable, Iterator

from balatro_engine import Action
from balatro_engine.actions import (
    CONSUMABLES,
    HAND,
    JOKERS,
    MOVE,
    NO_AREA,
    PACKS,
    PICK,
    SELL,
    SHELF,
    USE,
    VOUCHERS,
    positions_in,
    single_move,
)
from balatro_engine.encodings.slots_v0 import layout
from balatro_engine.encodings.slots_v0.controls import SlotControls

_AREAS = {
    JOKERS: layout.JOKER_AREA,
    CONSUMABLES: layout.CONSUMABLE_AREA,
    SHELF: layout.SHELF_AREA,
    VOUCHERS: layout.VOUCHER_AREA,
    PACKS: layout.PACK_AREA,
}
_VERB_ACTIONS = {code: action for action, code in enumerate(layout.VERBS)}


def one_card_at_a_time(moves: Iterable[Action]) -> Iterator[Action]:
    """The same moves, with each reordering as the moves of single cards that the env can make."""
    for move in moves:
        if move.order is None:
            yield move
            continue
        row = sorted(move.order)
        while tuple(row) != move.order:
            left = [row.index(card) for card in move.order]
            # If no one move finishes it, fetch the card that belongs in the first wrong place.
            fetches = [(card, place) for place, card in enumerate(left) if place != card]
            start, end = (_single_moves(left) or fetches)[0]
            row.insert(end, row.pop(start))
            yield single_move(move.place, len(row), start, end)


def next_actions(controls: SlotControls, move: Action) -> list[int]:
    """The allowed actions that bring `move` nearer: cards can be selected in any order.

    A wrong selection is cleared. There is none for a card that was lifted by mistake.
    """
    if move.code == MOVE:
        wanted = _reordering(controls, move)
    elif move.mask and controls.selected & ~move.mask:
        wanted = [layout.CLEAR_ACTION]
    elif missing := move.mask & ~controls.selected:
        wanted = [_hand_action(card, layout.SELECT) for card in positions_in(missing)]
    elif move.code in _VERB_ACTIONS:
        wanted = [_VERB_ACTIONS[move.code]]
    else:
        area = {USE: layout.CONSUMABLE_AREA, PICK: layout.PACK_CARD_AREA}.get(move.code)
        verb = layout.TRADE if move.code == SELL or move.use else layout.TAKE
        wanted = [_item_action(_AREAS[move.place] if area is None else area, move.index, verb)]
    return [action for action in wanted if controls.allows(action)]


def _reordering(controls: SlotControls, move: Action) -> list[int]:
    ways = _single_moves(list(move.order or ()))
    if controls.lifted_place == NO_AREA:
        rows = [start for start, _ in ways]
    else:
        rows = [end for start, end in ways if (move.place, start) == (controls.lifted_place, controls.lifted)]
    if move.place == HAND:
        return [_hand_action(row, layout.MOVE_CARD) for row in rows]
    return [_item_action(_AREAS[move.place], row, layout.MOVE_ITEM) for row in rows]


def _single_moves(order: list[int]) -> list[tuple[int, int]]:
    """Each way, from where and to where, in which moving one card gives this order."""
    changed = [place for place, card in enumerate(order) if place != card]
    ways = [(changed[0], changed[-1]), (changed[-1], changed[0])] if changed else []
    return [way for way in ways if single_move(HAND, len(order), *way).order == tuple(order)]


def _hand_action(row: int, verb: int) -> int:
    return layout.FIRST_HAND_ACTION + row * layout.HAND_ACTIONS + verb


def _item_action(area: int, index: int, verb: int) -> int:
    return layout.FIRST_ITEM_ACTION + (layout.AREA_STARTS[area] + index) * layout.ITEM_ACTIONS + verb
