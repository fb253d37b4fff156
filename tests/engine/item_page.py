"""Writes the reference page of items, from their definitions, to the file named on the command line."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from balatro_engine.catalogue import MODIFIERS, name_of
from balatro_engine.core.kinds import GROUP_NAMES, GROUPS

_INTRODUCTION = """# Items

Every item of the game, in the order of its pool. Views use the keys. "With a Pair" means that the
played cards contain one.

This page is generated: `python -m tests.engine.item_page docs/items.md`.
"""
_RARITIES = ("", "Common", "Uncommon", "Rare", "Legendary")
_Columns = dict[str, Callable[[Any], str]]
_COST: _Columns = {"Cost": lambda kind: f"${kind.cost}"}
_COLUMNS: dict[str, _Columns] = {
    "joker": {
        "Rarity": lambda kind: _RARITIES[kind.rarity],
        **_COST,
        "Copyable": lambda kind: "yes" if kind.copyable else "no",
    },
    "tarot": _COST,
    "planet": _COST,
    "spectral": _COST,
    "voucher": {**_COST, "Needs": lambda kind: name_of(kind.requires)},
    "pack": {**_COST, "Weight": lambda kind: f"{kind.weight:g}"},
    "tag": {"From ante": lambda kind: str(max(1, kind.min_ante))},
    "blind": {
        "Antes": lambda kind: "8, 16, ..." if kind.showdown else f"from {max(1, kind.min_ante)}",
        "Target": lambda kind: f"×{kind.size:g}",
        "Reward": lambda kind: f"${kind.reward}",
    },
    "deck": {},
}


def _section(title: str, headings: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows]]
    return f"\n## {title}\n\n" + "\n".join(lines) + "\n"


def item_page() -> str:
    page = _INTRODUCTION
    for group, columns in _COLUMNS.items():
        rows = [
            [kind.name, f"`{kind.key}`", *(cell(kind) for cell in columns.values()), kind.text]
            for kind in GROUPS[GROUP_NAMES.index(group)]
        ]
        page += _section(f"{group.title()}s", ["Name", "Key", *columns, "Effect"], rows)
    rows = [[name, f"`{key}`", text] for key, (name, text) in MODIFIERS.items()]
    return page + _section("Enhancements, editions, seals and stickers", ["Name", "Key", "Effect"], rows)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(item_page(), encoding="utf-8")
