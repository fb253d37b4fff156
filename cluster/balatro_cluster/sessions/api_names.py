"""Translates actions between the wire and the engine. The wire may use the engine's names or the API's."""

from collections.abc import Callable
from typing import NamedTuple, Self

from balatro_cluster.sessions.protocol import Json, Names
from balatro_engine import Action, IllegalAction
from balatro_engine.actions import JOKERS, single_move


class Position(NamedTuple):
    """As much of a view as the API names refer to."""

    blind: str
    shop: tuple[str | None, ...]
    jokers: int

    @classmethod
    def of(cls, view: Json) -> Self:
        return cls(view["blind"], tuple([offer.get("key") for offer in view["shop"]]), len(view["jokers"]))


def to_engine(action: Json, position: Position) -> list[Action]:
    """The moves that an action stands for: one, or two for a `BuyJoker` with a `slot`.

    Raises `IllegalAction` if it is malformed. Whether the moves are legal is for the engine to say.
    """
    name = action.get("type")
    if isinstance(name, str) and name in _ENGINE_NAMES:
        return [Action.from_dict({**action, "type": _ENGINE_NAMES[name]})]
    if not isinstance(name, str) or name not in _API:
        return [Action.from_dict(action)]
    arguments, translate = _API[name]
    for key in action:
        if key != "type" and key not in arguments:
            raise IllegalAction(f"{name} takes no argument {key!r:.60}")
    return [Action.from_dict(move) for move in translate(action, position)]


def to_api(move: Action, position: Position) -> Json:
    """A legal move under its API name, or under its own where no API action means exactly it."""
    spelled = move.to_dict()
    match spelled["type"], spelled.get("area"):
        case kind, None if kind in RENAMED:
            return spelled | {"type": RENAMED[kind]}
        case "select_blind", _:
            return {"type": "SelectBlind", "blind": position.blind}
        case "skip_blind", _:
            return {"type": "SkipBlind", "blind": position.blind}
        case "buy", "pack":
            return {"type": "BuyPack", "index": move.index}
        case "buy", "shop":
            key = position.shop[move.index]
            if _is_joker(key) and position.shop.index(key) == move.index:
                return {"type": "BuyJoker", "joker_id": key}
        case "sell", "joker":
            return {"type": "SellJoker", "slot": move.index}
        case "move", "joker":
            return _as_single_move(spelled["order"]) or spelled
    return spelled


def spell(moves: list[Action], position: Position, names: Names | None) -> list[Json]:
    return [to_api(move, position) if names == "api" else move.to_dict() for move in moves]


def _is_joker(key: object) -> bool:
    return isinstance(key, str) and key.startswith("j_")


def _slot(action: Json, name: str, slots: int) -> int:
    slot = action.get(name)
    if type(slot) is not int or not 0 <= slot < slots:
        wrong = f"must be 0 to {slots - 1}, not {slot!r:.20}"
        allowed = wrong if slots else "names a joker, and there is none"
        raise IllegalAction(f"`{name}` of {action['type']} {allowed}")
    return slot


def _as_single_move(order: list[int]) -> Json | None:
    moved = [slot for slot, source in enumerate(order) if slot != source] or [0]
    for start, end in (moved[0], moved[-1]), (moved[-1], moved[0]):
        if order and single_move(JOKERS, len(order), start, end).order == tuple(order):
            return {"type": "MoveJoker", "from": start, "to": end}
    return None


def _blind(action: Json, position: Position) -> list[Json]:
    if action.get("blind", position.blind) != position.blind:
        raise IllegalAction(f"the blind on deck is {position.blind}, not {action['blind']!r:.60}")
    return [{"type": "select_blind" if action["type"] == "SelectBlind" else "skip_blind"}]


def _buy_joker(action: Json, position: Position) -> list[Json]:
    key, last = action.get("joker_id"), position.jokers
    if not _is_joker(key) or key not in position.shop:
        raise IllegalAction(f"`joker_id` must be the key of a joker in the shop, not {key!r:.60}")
    moves: list[Json] = [{"type": "buy", "area": "shop", "index": position.shop.index(key)}]
    if "slot" in action and (slot := _slot(action, "slot", last + 1)) != last:
        moves.append(single_move(JOKERS, last + 1, last, slot).to_dict())
    return moves


def _sell_joker(action: Json, position: Position) -> list[Json]:
    return [{"type": "sell", "area": "joker", "index": _slot(action, "slot", position.jokers)}]


def _move_joker(action: Json, position: Position) -> list[Json]:
    size = position.jokers
    return [single_move(JOKERS, size, _slot(action, "from", size), _slot(action, "to", size)).to_dict()]


def _buy_pack(action: Json, position: Position) -> list[Json]:
    return [action | {"type": "buy", "area": "pack"}]


# The API names whose arguments differ from the engine's, with those arguments.
_API: dict[str, tuple[tuple[str, ...], Callable[[Json, Position], list[Json]]]] = {
    "SelectBlind": (("blind",), _blind),
    "SkipBlind": (("blind",), _blind),
    "BuyJoker": (("joker_id", "slot"), _buy_joker),
    "SellJoker": (("slot",), _sell_joker),
    "MoveJoker": (("from", "to"), _move_joker),
    "BuyPack": (("index",), _buy_pack),
}
RENAMED = {
    "play": "PlayHand",
    "discard": "Discard",
    "use": "UseConsumable",
    "reroll": "Reroll",
    "cash_out": "EndRound",
    "next_round": "NextRound",
}
_ENGINE_NAMES = {api: engine for engine, api in RENAMED.items()}
