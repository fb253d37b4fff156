"""`Balatro-v0`: select cards slot by slot, then commit a move."""

from gymnasium import spaces

from balatro_engine.actions import ACTION_NAMES as MOVE_NAMES
from balatro_engine.encodings.slots_v0 import hand, items, layout, position
from balatro_engine.encodings.slots_v0.controls import Buffers, SlotControls
from balatro_engine.episodes.batch import Controls
from balatro_envs.batched import Encoding, Table
from balatro_envs.design import Design, byte_space, feature_space, id_space
from balatro_envs.settings import EnvSettings

FEATURE_NAMES = {
    "state": position.STATE.names,
    "context": position.CONTEXT.names,
    "hand": hand.COLUMNS.names,
    "items": items.COLUMNS.names,
}

# What TAKE, TRADE and MOVE_ITEM are called in each area. The unnamed ones are never legal.
_ITEM_VERBS = {
    "jokers": ("", "sell", "move"),
    "consumables": ("use", "sell", "move"),
    "shop": ("buy", "buy_and_use", ""),
    "vouchers": ("buy", "", ""),
    "packs": ("buy", "", ""),
    "pack_cards": ("pick", "", ""),
}
ACTION_NAMES = (
    *(MOVE_NAMES[code] for code in layout.VERBS),
    "clear_selection",
    *(f"{verb} hand[{row}]" for row in range(layout.HAND_ROWS) for verb in ("select", "move")),
    *(
        f"{verb or 'unused'} {area}[{row}]"
        for area, rows in zip(layout.AREA_NAMES, layout.AREA_ROWS, strict=True)
        for row in range(rows)
        for verb in _ITEM_VERBS[area]
    ),
)


ENCODING = Encoding(
    name="Balatro-v0",
    observation_space=spaces.Dict(
        state=feature_space(position.STATE_WIDTH),
        context=byte_space(position.CONTEXT_WIDTH),
        hand=byte_space(layout.HAND_ROWS, hand.WIDTH),
        items=byte_space(layout.ITEM_ROWS, items.WIDTH),
        item_ids=id_space(items.VOCABULARY, layout.ITEM_ROWS),
        action_mask=spaces.MultiBinary(layout.ACTIONS),
    ),
    action_space=spaces.Discrete(layout.ACTIONS),
    tables=(
        Table("hand", layout.FIRST_HAND_ACTION, layout.HAND_ACTIONS),
        Table("items", layout.FIRST_ITEM_ACTION, layout.ITEM_ACTIONS, ids="item_ids"),
    ),
)


def _controls(buffers: Buffers, index: int, settings: EnvSettings) -> Controls:
    return SlotControls(buffers, index, settings.allow_restart, settings.max_free_moves)


def _option(_: Controls, action: int) -> dict[str, str]:
    verb, _bracket, row = ACTION_NAMES[action].replace("_", " ").partition("[")
    return {"label": f"{verb} #{int(row[:-1]) + 1}" if row else verb}


DESIGN = Design(ENCODING, EnvSettings, Buffers, _controls, _option)
