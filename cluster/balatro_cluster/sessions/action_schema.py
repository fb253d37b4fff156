"""The JSON Schema of every action, for documentation. The engine makes the checks, with better messages."""

from balatro_cluster.sessions.api_names import RENAMED
from balatro_cluster.sessions.protocol import Json
from balatro_engine.actions import HAND_SORTS
from balatro_engine.core.state import BLIND_NAMES


def _one_of(*choices: str) -> Json:
    return {"type": "string", "enum": list(choices), "examples": [choices[0]]}


_INDEX: Json = {"type": "integer", "minimum": 0, "description": "A position, from 0.", "examples": [0]}
_POSITIONS: Json = {"type": "array", "items": _INDEX, "uniqueItems": True}
_CARDS = _POSITIONS | {"description": "Positions in the hand.", "examples": [[0, 1]]}
_ORDER = _POSITIONS | {"description": "Every position once: `new[i] = old[order[i]]`.", "examples": [[1, 0]]}
_USE = {"type": "boolean", "description": "Uses a consumable at once."}
_KEY = {"type": "string", "description": "The key of a joker in the shop.", "examples": ["j_joker"]}
_BLIND = _one_of(*BLIND_NAMES) | {"description": "It must be the next blind."}

# Each action's meaning and arguments. A `?` marks one that may be left out.
_ENGINE: dict[str, tuple[str, Json]] = {
    "select_blind": ("Plays the next blind.", {}),
    "skip_blind": ("Skips the next blind, for its tag.", {}),
    "reroll_boss": ("Pays for another boss, with Director's Cut or Retcon.", {}),
    "play": ("Plays 1 to 5 cards.", {"cards": _CARDS}),
    "discard": ("Discards 1 to 5 cards.", {"cards": _CARDS}),
    "cash_out": ("Takes the round's pay, and enters the shop.", {}),
    "buy": ("Buys one thing.", {"area": _one_of("shop", "voucher", "pack"), "index": _INDEX, "use?": _USE}),
    "sell": ("Sells one thing.", {"area": _one_of("joker", "consumable"), "index": _INDEX}),
    "use": ("Uses a consumable.", {"index": _INDEX, "cards?": _CARDS}),
    "pick": ("Picks a card from the open pack.", {"index": _INDEX, "cards?": _CARDS}),
    "move": ("Reorders a row.", {"area": _one_of("joker", "consumable", "hand"), "order": _ORDER}),
    "reroll": ("Pays for new cards on the shop's shelf.", {}),
    "skip_pack": ("Closes the open pack.", {}),
    "next_round": ("Leaves the shop.", {}),
    "restart_run": ("Ends the game as a loss.", {}),
    "sort": ("Sorts the hand, and the cards that come later.", {"by": _one_of(*HAND_SORTS)}),
}
_ACTIONS = _ENGINE | {
    **{api: (f"Another name for `{engine}`.", _ENGINE[engine][1]) for engine, api in RENAMED.items()},
    "SelectBlind": ("Another name for `select_blind`.", {"blind?": _BLIND}),
    "SkipBlind": ("Another name for `skip_blind`.", {"blind?": _BLIND}),
    "BuyJoker": ("Buys a joker, and puts it in `slot`.", {"joker_id": _KEY, "slot?": _INDEX}),
    "SellJoker": ("Sells a joker.", {"slot": _INDEX}),
    "MoveJoker": ("Moves one joker.", {"from": _INDEX, "to": _INDEX}),
    "BuyPack": ("Buys a pack.", {"index": _INDEX}),
}


def _required(arguments: Json) -> Json:
    return {name: schema for name, schema in arguments.items() if not name.endswith("?")}


ACTION_SCHEMA: Json = {
    "oneOf": [
        {
            "title": kind,
            "description": meaning,
            "type": "object",
            "properties": {"type": {"const": kind}}
            | {name.rstrip("?"): each for name, each in arguments.items()},
            "required": ["type", *_required(arguments)],
            "additionalProperties": False,
        }
        for kind, (meaning, arguments) in _ACTIONS.items()
    ]
}
EXAMPLE_ACTIONS: list[Json] = [
    {"type": kind} | {name: schema["examples"][0] for name, schema in _required(arguments).items()}
    for kind, (_, arguments) in _ACTIONS.items()
]
