"""Reads what a player has yet to unlock from the real game's `meta.jkr`."""

from balatro_engine.core.kinds import GROUPS, JOKER, VOUCHER
from balatro_engine.errors import InvalidGame
from balatro_engine.storage.lua_table import read_table

# Each of these tags is offered only once that item has been discovered.
_AWAITED = {
    "tag_rare": "j_blueprint",
    "tag_negative": "e_negative",
    "tag_foil": "e_foil",
    "tag_holo": "e_holo",
    "tag_polychrome": "e_polychrome",
}


def locked_keys(data: bytes) -> list[str]:
    """The `profile` of a game."""
    meta = read_table(data)
    unlocked, discovered = meta.get("unlocked"), meta.get("discovered")
    if not isinstance(unlocked, dict) or not isinstance(discovered, dict):
        raise InvalidGame("this Balatro file lists no unlocks")
    kinds = GROUPS[JOKER] + GROUPS[VOUCHER]
    items = [kind.key for kind in kinds if kind.locked and not unlocked.get(kind.key)]
    return items + [tag for tag, item in _AWAITED.items() if not discovered.get(item)]
