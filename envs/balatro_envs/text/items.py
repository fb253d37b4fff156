"""An item's rule, with the values that it depends on as they stand."""

from collections.abc import Callable
from typing import Any

from balatro_engine import HAND_NAMES
from balatro_engine.catalogue import describe, name_of
from balatro_engine.core import poker
from balatro_engine.core.kinds import BY_KEY, ConsumableKind
from balatro_envs.replays.words import State, card_in_words, number

Card = dict[str, Any]

_COUNTERS = {
    "chips": "Now +{} Chips.",
    "mult": "Now +{} Mult.",
    "xmult": "Now ×{} Mult.",
    "dollars": "Now ${}.",
    "hands": "Hands left: {}.",
    "hand_size": "Now +{} hand size.",
    "remaining": "{} to go.",
    "rounds": "Rounds held: {}.",
}


def _skips(view: State) -> str:
    return f"Skipped so far: {view['skips']}."


def _in_deck(name: str, fits: Callable[[Card], object]) -> Callable[[State], str]:
    return lambda view: f"{name} in the deck: {sum(1 for card in whole_deck(view) if fits(card))}."


# What a rule refers to that its card does not carry.
_HISTORY: dict[str, Callable[[State], str]] = {
    "j_steel_joker": _in_deck("Steel cards", lambda card: card.get("enhancement") == "m_steel"),
    "j_stone": _in_deck("Stone cards", lambda card: card.get("enhancement") == "m_stone"),
    "j_drivers_license": _in_deck("Enhanced cards", lambda card: card.get("enhancement")),
    "j_cloud_9": _in_deck("Nines", lambda card: card_in_words(card).startswith("9")),
    "j_erosion": lambda view: f"Lost so far: {max(0, view['starting_deck_size'] - len(whole_deck(view)))}.",
    "j_fortune_teller": lambda view: f"Used so far: {view['tarots_used']}.",
    "j_satellite": lambda view: f"Used so far: {len(view['planets_used'])}.",
    "j_throwback": _skips,
    "tag_skip": _skips,
    "tag_handy": lambda view: f"Played so far: {sum(view['hand_plays'].values())}.",
    "tag_garbage": lambda view: f"Left over so far: {view['unused_discards']}.",
    "c_fool": lambda view: f"Used last: {name_of(view['last_consumable'] or 'none')}.",
    "c_ectoplasm": lambda view: f"Used so far: {view['ectoplasms_used']}.",
    "bl_ox": lambda view: f"That is {view['ox_hand']}.",
}


def rule_of(card: Card, view: State) -> str:
    """Of a joker, consumable, voucher, pack, tag or blind, without its edition and stickers."""
    key = card["key"]
    sentences = [describe(key)]
    for name, value in card.get("counters", {}).items():
        sentences.append(_COUNTERS[name].format(f"{value:g}" if isinstance(value, float) else number(value)))
    if target := card.get("target"):
        named = "10" if target == "T" else card_in_words({"key": target})
        sentences.append(f"It names {named}.")
    if key in _HISTORY:
        sentences.append(_HISTORY[key](view))
    kind = BY_KEY.get(key)
    if isinstance(kind, ConsumableKind) and kind.hand != poker.NO_HAND:
        level = view["hand_levels"][HAND_NAMES[kind.hand]]
        gain = f"+{poker.LEVEL_CHIPS[kind.hand]:g} Chips and +{poker.LEVEL_MULT[kind.hand]:g} Mult"
        sentences.append(f"It is at level {level}, and a level is {gain}.")
    return " ".join(sentences)


def modifiers_of(card: Card) -> list[str]:
    """The keys of its enhancement, edition, seal and stickers."""
    keys = [card[field] for field in ("enhancement", "edition", "seal") if field in card]
    return keys + [sticker for sticker in ("eternal", "perishable", "rental") if sticker in card]


def hand_values(name: str, level: int) -> tuple[float, float]:
    """The chips and mult that a hand type starts from."""
    hand = HAND_NAMES.index(name)
    chips = poker.BASE_CHIPS[hand] + poker.LEVEL_CHIPS[hand] * (level - 1)
    return chips, poker.BASE_MULT[hand] + poker.LEVEL_MULT[hand] * (level - 1)


def skip_tag(view: State, blind: int) -> Card:
    return {"key": view["skip_tags"][blind], "target": view["orbital_hands"][blind]}


def whole_deck(view: State) -> list[Card]:
    """`unseen` has the face-down cards of the hand."""
    seen = [card for card in view["hand"] if not card.get("face_down")]
    return [*seen, *view["unseen"], *view["discard_pile"]]
