"""Looks up items, decks and stakes, and reads the settings of a run as people type them."""

import difflib
from collections.abc import Sequence
from typing import Any, Final

from librt.vecs import vec
from mypy_extensions import i64, u8

from balatro_engine.core.kinds import (
    BY_KEY,
    DECK,
    GROUP_NAMES,
    GROUPS,
    KINDS,
    SPECTRAL,
    TAG,
    VOUCHER,
    DeckKind,
)
from balatro_engine.core.poker import HAND_NAMES
from balatro_engine.core.settings import FINAL_ANTE, STAKE_NAMES, Settings
from balatro_engine.errors import InvalidGame

ALL_UNLOCKED: Final = "all_unlocked"
NEW_PROFILE: Final = "new"
MAX_ANTE: Final = 39  # Its targets are not numbers, so no run gets past it.
# The order in which the Windows game's table of hand types happens to be walked.
WINDOWS_HAND_ORDER: Final[tuple[str, ...]] = (
    "Flush House", "Full House", "Flush", "Pair", "High Card", "Straight Flush",
    "Straight", "Two Pair", "Flush Five", "Five of a Kind", "Three of a Kind", "Four of a Kind",
)  # fmt: skip
_WINDOWS_ORDER: Final = vec[i64]([HAND_NAMES.index(name) for name in WINDOWS_HAND_ORDER])

# What a playing card or a joker can carry. The rules for these are part of scoring and of the round.
MODIFIERS: Final = {
    "m_bonus": ("Bonus", "+30 Chips when scored."),
    "m_mult": ("Mult", "+4 Mult when scored."),
    "m_wild": ("Wild Card", "Counts as every suit."),
    "m_glass": ("Glass Card", "×2 Mult when scored, then a 1 in 4 chance of breaking."),
    "m_steel": ("Steel Card", "×1.5 Mult when left in hand."),
    "m_stone": ("Stone Card", "Always scores, for 50 Chips, and has no rank or suit."),
    "m_gold": ("Gold Card", "$3 when left in hand as the round ends."),
    "m_lucky": ("Lucky Card", "When scored, a 1 in 5 chance of +20 Mult and a 1 in 15 chance of $20."),
    "foil": ("Foil", "+50 Chips."),
    "holo": ("Holographic", "+10 Mult."),
    "polychrome": ("Polychrome", "×1.5 Mult."),
    "negative": ("Negative", "Brings its own slot."),
    "Red": ("Red Seal", "The card has its effects once more."),
    "Blue": ("Blue Seal", "Left in hand as the round ends, creates the Planet of the last hand played."),
    "Gold": ("Gold Seal", "$3 when scored."),
    "Purple": ("Purple Seal", "Creates a Tarot when discarded."),
    "eternal": ("Eternal", "Cannot be sold or destroyed."),
    "perishable": ("Perishable", "Debuffed for good after 5 rounds."),
    "rental": ("Rental", "Costs $1, and then $3 after each round."),
}


def keys(group: str) -> list[str]:
    """The keys of a group (`joker`, `tarot`, `voucher`, `blind` and so on), in the game's order."""
    return [kind.key for kind in GROUPS[GROUP_NAMES.index(group)]]


def name_of(key: str) -> str:
    """An item's name. An unknown key is its own name."""
    return BY_KEY[key].name if key in BY_KEY else MODIFIERS.get(key, (key, ""))[0]


def describe(key: str) -> str:
    return BY_KEY[key].text if key in BY_KEY else MODIFIERS.get(key, (key, ""))[1]


def unknown(what: str, text: str, known: Sequence[str]) -> InvalidGame:
    nearest = difflib.get_close_matches(text[:60], known, n=1)
    listed = f"; use {', '.join(known)}" if len(known) < 20 else ""
    hint = f"; did you mean {nearest[0]}?" if nearest else listed
    return InvalidGame(f"unknown {what} {text[:60]!r}{hint}")


def deck_key(text: str) -> str:
    """The key of a deck given as `b_red`, `red` or `Red Deck`."""
    if text in BY_KEY and BY_KEY[text].group == DECK:
        return text
    name = text.strip().lower().removeprefix("b_").removesuffix("deck").strip(" _-")
    names = [key.removeprefix("b_") for key in keys("deck")]
    if name not in names:
        raise unknown("deck", text, names)
    return "b_" + name


def stake_number(stake: int | str) -> int:
    """The number of a stake given as 1 to 8, `gold` or `Gold Stake`."""
    name = str(stake).strip().lower().removeprefix("stake").removesuffix("stake").strip(" _-")
    for number, known in enumerate(STAKE_NAMES, 1):
        if name == str(number) or name == known.lower():
            return number
    raise InvalidGame(f"unknown stake {str(stake)[:60]!r}; use 1 to 8, or {', '.join(STAKE_NAMES).lower()}")


def normal_seed(text: str) -> str:
    seed = text.strip()
    if not (0 < len(seed) <= 8 and seed.isascii() and seed.isalnum()):
        raise InvalidGame(f"the seed {text[:60]!r} must be 1 to 8 letters and digits")
    return seed.upper()


def typed_seed(text: str) -> str:
    """The seed that a player gets by typing this into the game, whose seed box turns a zero into an O."""
    return normal_seed(text).replace("0", "O")


def _hand_order(names: Sequence[str] | None) -> vec[i64]:
    if names is None:
        return _WINDOWS_ORDER
    if len(names) != len(HAND_NAMES) or any(name not in names for name in HAND_NAMES):
        raise InvalidGame(f"hand_order must name each hand type once: {', '.join(HAND_NAMES)}")
    return vec[i64]([HAND_NAMES.index(name) for name in names])


def _locked_flags(profile: str | Sequence[str]) -> vec[u8]:
    if isinstance(profile, str):
        if profile == ALL_UNLOCKED:
            return vec[u8]()
        if profile != NEW_PROFILE:
            raise unknown("profile", profile, [ALL_UNLOCKED, NEW_PROFILE, "or a list of locked keys"])
        profile = [kind.key for kind in KINDS if kind.locked]
    lockable = [kind.key for kind in KINDS if kind.group <= SPECTRAL or kind.group in (VOUCHER, TAG)]
    flags = vec[u8](bytes(len(KINDS) if profile else 0))
    for key in list[object](profile):
        if not isinstance(key, str) or key not in lockable:
            raise unknown("item to lock", str(key), lockable)
        flags[BY_KEY[key].index] = 1
    return flags


def make_settings(
    deck: str = "b_red",
    stake: int | str = 1,
    hand_sort: str = "rank",
    ante_start: int = 1,
    ante_end: int = FINAL_ANTE,
    endless: bool = False,
    hand_order: Sequence[str] | None = None,
    profile: str | Sequence[str] = ALL_UNLOCKED,
) -> Settings:
    if hand_sort != "rank" and hand_sort != "suit":
        raise unknown("hand_sort", hand_sort, ["rank", "suit"])
    if not 1 <= ante_start <= MAX_ANTE:
        raise InvalidGame(f"ante_start must be from 1 to {MAX_ANTE}")
    if not 1 <= ante_end <= MAX_ANTE or (ante_end < ante_start and not endless):
        raise InvalidGame(f"ante_end must be from ante_start ({ante_start}) to {MAX_ANTE}")
    kind = BY_KEY[deck_key(deck)]
    assert isinstance(kind, DeckKind)
    number = stake if type(stake) is int and 1 <= stake <= len(STAKE_NAMES) else stake_number(stake)
    order, locked = _hand_order(hand_order), _locked_flags(profile)
    return Settings(kind, number, hand_sort == "suit", ante_start, ante_end, endless, order, locked)


def spell_settings(settings: Settings) -> dict[str, Any]:
    """The arguments of `make_settings`."""
    order = [HAND_NAMES[hand] for hand in settings.hand_order]
    profile: str | list[str] = ALL_UNLOCKED
    if len(settings.locked):
        locked = [kind.key for kind in KINDS if settings.locked[kind.index]]
        profile = NEW_PROFILE if locked == [kind.key for kind in KINDS if kind.locked] else locked
    return {
        "deck": settings.deck.key,
        "stake": settings.stake,
        "hand_sort": "suit" if settings.sort_by_suit else "rank",
        "ante_start": settings.ante_start,
        "ante_end": settings.ante_end,
        "endless": settings.endless,
        "hand_order": None if tuple(order) == WINDOWS_HAND_ORDER else order,
        "profile": profile,
    }
