"""`Balatro-v0`: select cards slot by slot, then commit a move."""

import numpy as np
from gymnasium import spaces

from balatro_engine.actions import ACTION_NAMES as MOVE_NAMES
from balatro_engine.encodings.slots_v0 import hand, items, layout, position
from balatro_engine.encodings.slots_v0.controls import SlotControls, new_buffers
from balatro_engine.episodes.batch import Controls
from balatro_envs.batched import Encoding, Observation, Table
from balatro_envs.design import Design, live_views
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


def _bytes(*shape: int) -> spaces.Box:
    return spaces.Box(0, 255, shape, np.uint8)


ENCODING = Encoding(
    name="Balatro-v0",
    observation_space=spaces.Dict(
        state=spaces.Box(-position.STATE_BOUND, position.STATE_BOUND, (position.STATE_WIDTH,), np.float32),
        context=_bytes(position.CONTEXT_WIDTH),
        hand=_bytes(layout.HAND_ROWS, hand.WIDTH),
        items=_bytes(layout.ITEM_ROWS, items.WIDTH),
        item_ids=spaces.Box(0, int(items.VOCABULARY.size) - 1, (layout.ITEM_ROWS,), np.int16),
        action_mask=spaces.MultiBinary(layout.ACTIONS),
    ),
    action_space=spaces.Discrete(layout.ACTIONS),
    tables=(
        Table("hand", layout.FIRST_HAND_ACTION, layout.HAND_ACTIONS),
        Table("items", layout.FIRST_ITEM_ACTION, layout.ITEM_ACTIONS, ids="item_ids"),
    ),
)


def _attach(settings: EnvSettings, games: int) -> tuple[list[Controls], Observation]:
    buffers = new_buffers(games)
    return [
        SlotControls(buffers, n, settings.allow_restart, settings.max_free_moves) for n in range(games)
    ], live_views(ENCODING, buffers, games)


def _option(_: Controls, action: int) -> dict[str, str]:
    verb, _bracket, row = ACTION_NAMES[action].replace("_", " ").partition("[")
    return {"label": f"{verb} #{int(row[:-1]) + 1}" if row else verb}


DESIGN = Design(ENCODING, EnvSettings, _attach, _option)
