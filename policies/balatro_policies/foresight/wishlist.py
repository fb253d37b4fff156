"""Reads wishes as people type them, and refuses those that no seed can meet."""

import unicodedata
from collections.abc import Sequence
from functools import cache

from balatro_engine import catalogue
from balatro_engine.core.cards import FOIL, HOLO, NEGATIVE, POLYCHROME
from balatro_engine.core.kinds import (
    BLIND,
    BY_KEY,
    GROUP_NAMES,
    JOKER,
    KINDS,
    TAG,
    VOUCHER,
    BlindKind,
    DeckKind,
    Kind,
    TagKind,
    VoucherKind,
)
from balatro_engine.core.settings import FINAL_ANTE
from balatro_engine.foresight.wishes import Wish
from balatro_envs.goals import HIGHEST_ANTE

MOST_WISHES = 32
_EDITIONS = {"foil": FOIL, "holographic": HOLO, "holo": HOLO, "polychrome": POLYCHROME, "negative": NEGATIVE}
_EACH_ANTE = {BLIND: (1, "one boss"), VOUCHER: (1, "one voucher"), TAG: (2, "two tags")}


def read_wishes(wants: Sequence[str], deck: DeckKind) -> list[Wish]:
    """Each is `ITEM` or `ITEM@ANTE`, where a joker's name may follow an edition."""
    if not 1 <= len(wants) <= MOST_WISHES:
        raise ValueError(f"name from 1 to {MOST_WISHES} wanted items")
    wishes = [_wish(want) for want in wants]
    for want, wish in zip(wants, wishes, strict=True):
        if reason := _obstacle(wish, deck):
            raise ValueError(f"no seed can meet {want.strip()!r}: {reason}")
    _refuse_a_crowd(wishes, deck)
    return wishes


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
    return kind.group in (JOKER, VOUCHER, TAG)


def _wish(want: str) -> Wish:
    name, at, ante = (part.strip() for part in want.partition("@"))
    if at and not (ante.isdecimal() and len(ante) < 3 and 1 <= int(ante) <= HIGHEST_ANTE):
        raise ValueError(f"in {want[:60]!r}, an ante from 1 to {HIGHEST_ANTE} must follow the @")
    first, _, rest = name.partition(" ")
    edition = 0
    if _plain(name) not in _by_name() and _plain(first) in _EDITIONS and rest:
        name, edition = rest.strip(), _EDITIONS[_plain(first)]
    if _plain(name) not in _by_name():
        names = [kind.name for kind in KINDS if _can_be_wished_for(kind)]
        raise catalogue.unknown("joker, voucher, tag or boss", name.title(), names)
    return Wish(_by_name()[_plain(name)], edition, int(ante) if at else FINAL_ANTE)


def _obstacle(wish: Wish, deck: DeckKind) -> str:
    kind = wish.kind
    if kind.key == "c_soul":
        return "name the Legendary joker that The Soul should give"
    if not _can_be_wished_for(kind):
        return f"{kind.name} is a {GROUP_NAMES[kind.group]}, and a wish is a joker, voucher, tag or boss"
    if wish.edition and kind.group != JOKER:
        return "only a joker has an edition"
    if kind.key in deck.starts_with:
        return f"the {deck.name} starts with it, so no shop offers it"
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
                rivals = [kind for kind in inside if kind.group == group]
                showdowns = sum(isinstance(kind, BlindKind) and kind.showdown for kind in rivals)
                if showdowns > last // FINAL_ANTE:
                    words = "one boss, which is a final boss in every eighth"
                elif len(rivals) <= places * (last - first + 1):
                    continue
                names = ", ".join(kind.name for kind in rivals)
                raise ValueError(f"no seed has room for {names} by ante {last}: each ante has {words}")
