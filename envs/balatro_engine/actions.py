"""Moves as typed values, and their spelling as dicts."""

import operator
from collections.abc import Mapping
from typing import Any, Final, final

from mypy_extensions import i64, mypyc_attr

from balatro_engine.core.cards import MAX_HAND
from balatro_engine.errors import IllegalAction

SELECT_BLIND: Final = 0
SKIP_BLIND: Final = 1
REROLL_BOSS: Final = 2
PLAY: Final = 3
DISCARD: Final = 4
CASH_OUT: Final = 5
BUY: Final = 6
SELL: Final = 7
USE: Final = 8
PICK: Final = 9
MOVE: Final = 10
REROLL: Final = 11
SKIP_PACK: Final = 12
NEXT_ROUND: Final = 13
RESTART_RUN: Final = 14
SORT: Final = 15
# Each type's name and its arguments.
_SPELLINGS: Final[list[tuple[str, list[str]]]] = [
    ("select_blind", []),
    ("skip_blind", []),
    ("reroll_boss", []),
    ("play", ["cards"]),
    ("discard", ["cards"]),
    ("cash_out", []),
    ("buy", ["area", "index", "use"]),
    ("sell", ["area", "index"]),
    ("use", ["index", "cards"]),
    ("pick", ["index", "cards"]),
    ("move", ["area", "order"]),
    ("reroll", []),
    ("skip_pack", []),
    ("next_round", []),
    ("restart_run", []),
    ("sort", ["by"]),
]
ALL_ACTION_NAMES: Final[tuple[str, ...]] = tuple([name for name, _ in _SPELLINGS])
# The types that `legal_actions` lists, and that encodings have a column for.
ACTION_NAMES: Final[tuple[str, ...]] = ALL_ACTION_NAMES[:SORT]
_CODES: Final = {name: code for code, name in enumerate(ALL_ACTION_NAMES)}
HAND_SORTS: Final[tuple[str, ...]] = ("rank", "suit")


def _types_with(argument: str) -> i64:
    return sum(1 << _CODES[name] for name, arguments in _SPELLINGS if argument in arguments)


_WITH_AREA: Final = _types_with("area")
_WITH_INDEX: Final = _types_with("index")
_WITH_CARDS: Final = _types_with("cards")

NO_AREA: Final = 0
SHELF: Final = 1
VOUCHERS: Final = 2
PACKS: Final = 3
JOKERS: Final = 4
CONSUMABLES: Final = 5
HAND: Final = 6
AREA_NAMES: Final[tuple[str, ...]] = ("", "shop", "voucher", "pack", "joker", "consumable", "hand")
_AREAS_OF: Final = {
    BUY: [SHELF, VOUCHERS, PACKS],
    SELL: [JOKERS, CONSUMABLES],
    MOVE: [HAND, JOKERS, CONSUMABLES],
}
_MAX_INDEX: Final = 100_000


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Action:
    """A move. Get one from `Game.legal_actions` or `Action.from_dict`.

    `code` and `place` are the type and the area as numbers, and `mask` has one bit for each hand position.
    A sort's `index` is its place in HAND_SORTS.
    """

    def __init__(
        self,
        code: i64,
        place: i64 = NO_AREA,
        index: i64 = 0,
        mask: i64 = 0,
        use: bool = False,
        order: tuple[int, ...] | None = None,
    ) -> None:
        self.code: Final = code
        self.place: Final = place
        self.index: Final = index
        self.mask: Final = mask
        self.use: Final = use
        self.order: Final = order

    @property
    def type(self) -> str:
        return ALL_ACTION_NAMES[self.code]

    @property
    def area(self) -> str:
        return AREA_NAMES[self.place]

    @property
    def by(self) -> str:
        return HAND_SORTS[self.index] if self.code == SORT else ""

    @property
    def cards(self) -> list[int]:
        return positions_in(self.mask)

    def to_dict(self) -> dict[str, Any]:
        spelled: dict[str, Any] = {"type": self.type}
        if _WITH_AREA >> self.code & 1:
            spelled["area"] = self.area
        if _WITH_INDEX >> self.code & 1:
            spelled["index"] = self.index
        if _WITH_CARDS >> self.code & 1:
            spelled["cards"] = self.cards
        if self.order is not None:
            spelled["order"] = list(self.order)
        if self.use:
            spelled["use"] = True
        if self.code == SORT:
            spelled["by"] = self.by
        return spelled

    @staticmethod
    def from_dict(spelled: object) -> "Action":
        """Checks the form of a move. Whether it is legal is for a game to say."""
        return _parse(spelled)

    def _fields(self) -> tuple[object, ...]:
        return (self.code, self.place, self.index, self.mask, self.use, self.order)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Action) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self._fields())

    def __reduce__(self) -> tuple[Any, ...]:
        return (Action, self._fields())

    def __repr__(self) -> str:
        return f"Action({self.to_dict()})"


def positions_in(mask: i64) -> list[int]:
    positions: list[int] = []
    position: i64 = 0
    while mask >> position:
        if mask >> position & 1:
            positions.append(position)
        position += 1
    return positions


def single_move(place: i64, size: i64, start: i64, end: i64) -> Action:
    """Takes the card at `start` and puts it down so that it stands at `end`."""
    order = list(range(int(size)))
    order.insert(end, order.pop(start))
    return Action(MOVE, place, order=tuple(order))


def _shown(value: object) -> str:
    if isinstance(value, int) and abs(value) > 10**18:
        return "a huge number"
    return repr(value)[:60] if isinstance(value, str | int | float | None) else f"a {type(value).__name__}"


def _position(value: Any, name: str) -> int:
    if type(value) is not int and (isinstance(value, bool) or not hasattr(value, "__index__")):
        raise IllegalAction(f"`{name}` takes whole numbers, not {_shown(value)}")
    number: int = operator.index(value)
    if not 0 <= number < _MAX_INDEX:
        raise IllegalAction(f"`{name}` counts from 0, and there is nothing at {_shown(number)}")
    return number


def _positions(value: object, name: str) -> list[int]:
    if not isinstance(value, (list, tuple)):
        raise IllegalAction(f"`{name}` must be a list of positions, not {_shown(value)}")
    positions = [_position(item, name) for item in value]
    if len(set(positions)) != len(positions):
        raise IllegalAction(f"`{name}` names a position twice")
    return positions


def _parse(spelled: object) -> Action:
    if not isinstance(spelled, dict) and not isinstance(spelled, Mapping):
        raise IllegalAction(f"an action is a dict with a `type`, not {_shown(spelled)}")
    name = spelled.get("type")
    if not isinstance(name, str) or name not in _CODES:
        raise IllegalAction(
            f"unknown action type {_shown(name)}; the types are {', '.join(ALL_ACTION_NAMES)}"
        )
    code = _CODES[name]
    arguments = _SPELLINGS[code][1]
    for key in spelled:
        if key != "type" and key not in arguments:
            raise IllegalAction(f"{name} takes no argument {_shown(key)}")
    place = index = mask = 0
    if "area" in arguments:
        area = spelled.get("area")
        allowed = [AREA_NAMES[number] for number in _AREAS_OF[code]]
        if not isinstance(area, str) or area not in allowed:
            raise IllegalAction(f"`area` of {name} must be one of {', '.join(allowed)}, not {_shown(area)}")
        place = AREA_NAMES.index(area)
    if "index" in arguments:
        index = _position(spelled.get("index"), "index")
    if code == SORT:
        by = spelled.get("by")
        if not isinstance(by, str) or by not in HAND_SORTS:
            raise IllegalAction(f"`by` of sort must be rank or suit, not {_shown(by)}")
        index = HAND_SORTS.index(by)
    if "cards" in spelled:
        for position in _positions(spelled["cards"], "cards"):
            if position >= MAX_HAND:
                raise IllegalAction(f"the hand has no card at position {position}")
            mask |= 1 << position
    use = spelled.get("use", False)
    if not isinstance(use, bool):
        raise IllegalAction(f"`use` must be true or false, not {_shown(use)}")
    order = tuple(_positions(spelled.get("order"), "order")) if code == MOVE else None
    return Action(code, place, index, mask, use, order)
