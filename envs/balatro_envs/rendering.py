"""A position as text."""

from typing import Any

from balatro_engine.catalogue import name_of
from balatro_envs.replays.words import card_in_words, number

_ROWS = ("jokers", "consumables", "shop", "vouchers", "packs", "pack_cards", "hand")
_ON_SALE = ("shop", "vouchers", "packs")


def render_view(view: dict[str, Any]) -> str:
    phase, boss = view["phase"].replace("_", " "), name_of(view["boss"])
    lines = [f"Ante {view['ante']}, round {view['round']}, ${view['money']}, {phase}. Boss: {boss}"]
    if view["phase"] in ("selecting_hand", "round_eval", "game_over"):
        lines.append(
            f"{number(view['chips'])} of {number(view['target'])} chips, "
            f"{view['hands_left']} hands and {view['discards_left']} discards left"
        )
    for row in _ROWS:
        cards = [card_in_words(c) + (f" ${c['cost']}" if row in _ON_SALE else "") for c in view.get(row, ())]
        if cards:
            lines.append(f"{row.replace('_', ' ')}: {(' ' if row == 'hand' else ', ').join(cards)}")
    return "\n".join(lines)
