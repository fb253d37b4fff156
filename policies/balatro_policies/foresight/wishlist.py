"""Reads wishes as people type them, and refuses those that no seed can meet."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from balatro_engine import catalogue
from balatro_engine.core.cards import (
    ALL_SUITS,
    FACE_RANKS,
    FACES,
    FOIL,
    HOLO,
    NEGATIVE,
    POLYCHROME,
    RANK_NAMES,
    SUIT_NAMES,
    suit_bit,
)
from balatro_engine.core.joker_kind import LEGENDARY, JokerKind
from balatro_engine.core.kinds import (
    BLIND,
    BY_KEY,
    GROUP_NAMES,
    KINDS,
    TAG,
    VOUCHER,
    BlindKind,
    ConsumableKind,
    DeckKind,
    Kind,
    TagKind,
    VoucherKind,
)
from balatro_engine.core.poker import FIVE_OF_A_KIND, HAND_NAMES
from balatro_engine.core.settings import (
    ETERNAL_STAKE,
    FINAL_ANTE,
    PERISHABLE_STAKE,
    RENTAL_STAKE,
    STAKE_NAMES,
    Settings,
)
from balatro_engine.foresight.wishes import ETERNAL, PERISHABLE, RENTAL, DeckWish, Wish
from balatro_envs.goals import HIGHEST_ANTE

MOST_WISHES = 32
_WISHABLE = "joker, consumable, voucher, tag or boss"
_EDITIONS = {"foil": FOIL, "holographic": HOLO, "holo": HOLO, "polychrome": POLYCHROME, "negative": NEGATIVE}
_STICKERS = {"eternal": ETERNAL, "perishable": PERISHABLE, "rental": RENTAL}
_FIRST_STAKES = {ETERNAL: ETERNAL_STAKE, PERISHABLE: PERISHABLE_STAKE, RENTAL: RENTAL_STAKE}
_EACH_ANTE = {BLIND: (1, "one boss"), VOUCHER: (1, "one voucher"), TAG: (2, "two tags")}
# These are in the singular.
_RANKS = {name.lower(): 1 << rank for rank, name in enumerate(RANK_NAMES, 2)} | {"facecard": FACE_RANKS}
_SUITS = {name.lower().removesuffix("s"): suit_bit(suit) for suit, name in enumerate(SUIT_NAMES)}
_ALL_RANKS = (1 << 15) - 1


def read_wishes(wants: Sequence[str], settings: Settings) -> tuple[list[Wish], list[DeckWish]]:
    """Each is `ITEM`, `ITEM@ANTE` or `COUNT CARDS`. A joker's name may follow an edition and stickers."""
    if not 1 <= len(wants) <= MOST_WISHES:
        raise ValueError(f"name from 1 to {MOST_WISHES} wanted items")
    wishes: list[Wish] = []
    cards: list[DeckWish] = []
    for want in wants:
        counted = re.fullmatch(r"(\d{1,9})\s+(.+)", want.strip())
        if counted and _plain(want.partition("@")[0]) not in _by_name():  # As 8 Ball is.
            cards.append(_deck_wish(int(counted[1]), counted[2]))
            reason = _deck_obstacle(cards, settings.deck)
        else:
            wishes.append(_wish(want))
            reason = _obstacle(wishes[-1], settings.deck) or _sticker_obstacle(wishes[-1], settings.stake)
        if reason:
            raise ValueError(f"no seed can meet {want.strip()!r}: {reason}")
    _refuse_a_crowd(wishes, settings.deck)
    return wishes, cards


def _deck_wish(count: int, name: str) -> DeckWish:
    first, of, second = (_plain(part).removesuffix("s") for part in name.lower().partition(" of "))
    if count and not of and first in _SUITS:
        return DeckWish(count, _ALL_RANKS, _SUITS[first])
    if count and first in _RANKS and (not of or second in _SUITS):
        return DeckWish(count, _RANKS[first], _SUITS[second] if of else ALL_SUITS)
    raise ValueError(
        f"'{count} {name[:60]}' names no cards of a starting deck; write them as in '8 Aces', '7 10s', "
        "'20 Hearts', '20 face cards' or '4 Kings of Spades'"
    )


def _deck_obstacle(cards: list[DeckWish], deck: DeckKind) -> str:
    if deck.key != "b_erratic":
        return f"the {deck.name} has the same cards on every seed; add --deck erratic"
    apart: list[DeckWish] = []
    for wish in sorted(cards, key=lambda wish: -wish.count):
        if not any(wish.ranks & other.ranks and wish.suits & other.suits for other in apart):
            apart.append(wish)
    needed = sum(wish.count for wish in apart)
    return f"that takes {needed} cards in all, and the deck has {len(FACES)}" if needed > len(FACES) else ""


def _plain(name: str) -> str:
    """Without case, accents, spaces, punctuation or a leading `The`."""
    letters = unicodedata.normalize("NFKD", name).casefold().strip().removeprefix("the ")
    return "".join(filter(str.isalnum, letters))


@cache
def _by_name() -> dict[str, Kind]:
    # A name that two items share, such as `The Wheel` and `Wheel`, goes to the one that can be wished for.
    kinds = sorted(KINDS, key=_can_be_wished_for)
    return {_plain(name): kind for kind in kinds for name in (kind.key, kind.name)}


def _can_be_wished_for(kind: Kind) -> bool:
    if isinstance(kind, BlindKind):
        return kind.showdown or kind.min_ante > 0
    return kind.group <= VOUCHER or kind.group == TAG


def _wish(want: str) -> Wish:
    name, at, ante = (part.strip() for part in want.partition("@"))
    if at and not (ante.isdecimal() and len(ante) < 3 and 1 <= int(ante) <= HIGHEST_ANTE):
        raise ValueError(f"in {want[:60]!r}, an ante from 1 to {HIGHEST_ANTE} must follow the @")
    edition = stickers = 0
    while _plain(name) not in _by_name():
        first, _, rest = name.partition(" ")
        if rest and _plain(first) in _STICKERS:
            stickers |= _STICKERS[_plain(first)]
        elif rest and _plain(first) in _EDITIONS and not edition:
            edition = _EDITIONS[_plain(first)]
        else:
            names = [kind.name for kind in KINDS if _can_be_wished_for(kind)]
            raise catalogue.unknown(_WISHABLE, name.title(), names)
        name = rest.strip()
    return Wish(_by_name()[_plain(name)], edition, stickers, int(ante) if at else FINAL_ANTE)


def _sticker_obstacle(wish: Wish, stake: int) -> str:
    kind = wish.kind
    if not wish.stickers or not isinstance(kind, JokerKind):
        return ""
    if kind.rarity == LEGENDARY:
        return "The Soul puts no sticker on its joker"
    if wish.stickers & ETERNAL and wish.stickers & PERISHABLE:
        return "no joker is both Eternal and Perishable"
    allowed = {ETERNAL: kind.can_be_eternal, PERISHABLE: kind.can_perish, RENTAL: True}
    for name, sticker in reversed(_STICKERS.items()):
        if wish.stickers & sticker and not allowed[sticker]:
            return f"{kind.name} is never {name.title()}"
        if wish.stickers & sticker and stake < _FIRST_STAKES[sticker]:
            return f"{name.title()} jokers begin at --stake {STAKE_NAMES[_FIRST_STAKES[sticker] - 1].lower()}"
    return ""


def _obstacle(wish: Wish, deck: DeckKind) -> str:
    kind = wish.kind
    if not _can_be_wished_for(kind):
        return f"{kind.name} is a {GROUP_NAMES[kind.group]}, and a wish is a {_WISHABLE}"
    if (wish.edition or wish.stickers) and not isinstance(kind, JokerKind):
        return "only a joker has an edition or a sticker"
    if kind.key in deck.starts_with:
        return f"the {deck.name} starts with it"
    if isinstance(kind, ConsumableKind) and kind.hand >= FIVE_OF_A_KIND:
        return f"it comes only once {HAND_NAMES[kind.hand]} has been played, which a search cannot count on"
    if wish.ante < (first := _first_ante(kind, deck)):
        base = _base_to_buy(kind, deck)
        return f"it comes no earlier than ante {first}" + (f", after {base.name} is bought" if base else "")
    return ""


def _first_ante(kind: Kind, deck: DeckKind) -> int:
    if isinstance(kind, BlindKind) and kind.showdown:
        return FINAL_ANTE
    if isinstance(kind, BlindKind | TagKind):
        return kind.min_ante
    return 2 if _base_to_buy(kind, deck) else 1


def _base_to_buy(kind: Kind, deck: DeckKind) -> Kind | None:
    if isinstance(kind, VoucherKind) and kind.requires and kind.requires not in deck.starts_with:
        return BY_KEY[kind.requires]
    return None


def _refuse_a_crowd(wishes: Sequence[Wish], deck: DeckKind) -> None:
    """Some span of antes may have fewer places than the wishes that must fall within it."""
    due: dict[Kind, int] = {}
    for wish in wishes:
        for kind, ante in ((wish.kind, wish.ante), (_base_to_buy(wish.kind, deck), wish.ante - 1)):
            if kind is not None:
                due[kind] = min(ante, due.get(kind, ante))
    for last in sorted(set(due.values())):
        for first in range(1, last + 1):
            inside = [kind for kind in due if due[kind] <= last and max(1, _first_ante(kind, deck)) >= first]
            for group, (places, words) in _EACH_ANTE.items():
                competing = [kind for kind in inside if kind.group == group]
                showdowns = sum(isinstance(kind, BlindKind) and kind.showdown for kind in competing)
                if showdowns > last // FINAL_ANTE:
                    words = "one boss, which is a final boss in every eighth"
                elif len(competing) <= places * (last - first + 1):
                    continue
                names = ", ".join(kind.name for kind in competing)
                raise ValueError(f"no seed has room for {names} by ante {last}: each ante has {words}")
