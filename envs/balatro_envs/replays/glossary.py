"""What the pages know of the game itself: every item's name and rule, and what each hand type scores."""

import re
from typing import Any

from balatro_engine import HAND_NAMES, catalogue
from balatro_engine.core import poker
from balatro_engine.core.joker_kind import JokerKind
from balatro_engine.core.kinds import GROUP_NAMES, KINDS, ConsumableKind, Kind
from balatro_engine.rules.rounds import BOSS_REROLL_COST

Json = dict[str, Any]

_RARITIES = ("", "Common", "Uncommon", "Rare", "Legendary")
# A joker's icon shows the first of these that its rule speaks of.
_EFFECTS = {
    "xmult": "×|Multiplies",
    "mult": "Mult",
    "chips": "Chips",
    "creates": "[Cc]reat|Adds a|duplicate|copy",
    "money": r"\$|free|cost nothing",
    "repeats": "(once|twice) more|Acts as",
}


def glossary() -> Json:
    items: Json = {key: {"name": name, "text": text} for key, (name, text) in catalogue.MODIFIERS.items()}
    items |= {kind.key: _entry(kind) for kind in KINDS if kind.text}
    columns = (poker.BASE_CHIPS, poker.BASE_MULT, poker.LEVEL_CHIPS, poker.LEVEL_MULT)
    hands = {name: [column[hand] for column in columns] for hand, name in enumerate(HAND_NAMES)}
    return {"items": items, "hands": hands, "boss_reroll_cost": BOSS_REROLL_COST}


def _entry(kind: Kind) -> Json:
    entry: Json = {"name": kind.name, "text": kind.text, "group": GROUP_NAMES[kind.group]}
    if isinstance(kind, JokerKind):
        effects = (effect for effect, words in _EFFECTS.items() if re.search(words, kind.text))
        entry |= {"rarity": _RARITIES[kind.rarity], "effect": next(effects, "other")}
    if isinstance(kind, ConsumableKind):
        entry["targets"] = kind.targets
    return entry
