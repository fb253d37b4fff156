"""Reads a move from words: those of `move_in_words`, and the looser ones that people and models write."""

import re
from collections.abc import Sequence
from typing import Any

from balatro_engine import Action, IllegalAction
from balatro_envs.replays.words import PLAIN_MOVES, ROWS, State, card_in_words

LONGEST_MOVE = 4_000
_SUIT_LETTERS = str.maketrans("♠♥♣♦", "shcd")
_PLAIN = {words: kind for kind, words in PLAIN_MOVES.items()} | {
    words: kind
    for kind, spellings in {
        "select_blind": ("select", "select blind"),
        "skip_blind": ("skip blind",),
        "reroll_boss": ("reroll boss",),
        "reroll": ("reroll", "reroll shop"),
        "skip_pack": ("skip pack", "skip the pack"),
        "next_round": ("leave", "leave shop", "next round"),
    }.items()
    for words in spellings
}
_TRAITS_AND_PLACE = r"(?: ?\([^()]*\))?(?: ?#\d{1,4}\b)?"
_HAND_CARD = re.compile(
    rf"(?:(?:10|[2-9tjqka])[shcd]|stone|face-down card)\b{_TRAITS_AND_PLACE}|#\d{{1,4}}\b"
)
_FORMS = {
    "blind_select": ["select the blind", "skip the blind"],
    "selecting_hand": ["play CARDS", "discard CARDS"],
    "round_eval": ["cash out"],
    "shop": ["buy NAME", "buy and use NAME", "reroll the shop", "leave the shop"],
    "pack": ["pick NAME", "pick NAME on CARDS", "skip the rest of the pack"],
}


def move_forms(view: State) -> str:
    """How to write the moves of this phase."""
    if view["phase"] == "game_over":
        return "There are no moves, since the run is over."
    forms = list(_FORMS[view["phase"]])
    if view["phase"] == "blind_select":
        forms = forms[:1] if view["blind"] == "Boss" else forms
        forms += ["reroll the boss"] if "v_directors_cut" in view["owned_vouchers"] else []
    forms += ["use NAME", "use NAME on CARDS"] if view["consumables"] else []
    forms += ["sell NAME"] if view["jokers"] or view["consumables"] else []
    forms += ["reorder the jokers: NAME, NAME, ..."] if len(view["jokers"]) > 1 else []
    forms += ["reorder the hand: CARDS"] if view["hand"] else []
    cards = " CARDS are cards in hand, such as `K♠ 10♥`, `KS 10H` or `#1 #4`." if view["hand"] else ""
    return f"Moves: {' | '.join(forms)}.{cards} Where two have the same name, add the place, as in `NAME #2`."


def move_from_words(text: str, view: State) -> Action:
    """Raises `IllegalAction` if the words name no move. Whether it is legal is for `Game.step` to say."""
    if len(text) > LONGEST_MOVE:
        raise IllegalAction(f"a move has at most {LONGEST_MOVE:,} characters")
    words = _plain(re.sub(r"\[[^\[\]]*\]", "", text)).strip(" .`*\"'")
    return Action.from_dict(_move(words, view))


def _plain(text: str) -> str:
    text = text.lower().translate(_SUIT_LETTERS).replace("\ufe0f", "").replace("’", "'").replace("_", " ")
    return " ".join(text.split())


def _move(words: str, view: State) -> dict[str, Any]:
    if words == "skip":
        return {"type": "skip_pack" if view["phase"] == "pack" else "skip_blind"}
    if words in _PLAIN:
        return {"type": _PLAIN[words]}
    if found := re.fullmatch(r"sort (?:the )?(?:hand )?by (rank|suit)", words):
        return {"type": "sort", "by": found[1]}
    if found := re.fullmatch(r"(play|discard):? (.+)", words):
        return {"type": found[1], "cards": _hand_cards(found[2], view)}
    if found := re.fullmatch(r"reorder (?:the )?(hand|joker|consumable)s?:? (.+)", words):
        return {"type": "move", "area": found[1], "order": _order(found[2], view, found[1])}
    if found := re.fullmatch(r"(buy and use|buy|sell) (.+)", words):
        verb = found[1].split()[0]
        areas = ("shop", "voucher", "pack") if verb == "buy" else ("joker", "consumable")
        area, index = _among_areas(found[2], view, areas)
        return {"type": verb, "area": area, "index": index} | ({} if verb == found[1] else {"use": True})
    if found := re.fullmatch(r"(use|pick) (.+?)(?: on (.+))?", words):
        _, index = _find(found[2], view, ["consumables" if found[1] == "use" else "pack_cards"])
        return {"type": found[1], "index": index, "cards": _hand_cards(found[3] or "", view)}
    raise IllegalAction(f"{words!r:.80} is not a move. {move_forms(view)}")


def _hand_cards(words: str, view: State) -> list[int]:
    if rest := re.sub(r",|\band\b", " ", _HAND_CARD.sub(" ", words)).split():
        raise IllegalAction(f"{rest[0]!r:.40} is not a card; write one as K♠ or KS, or by its place as #1")
    return _each(_HAND_CARD.findall(words), view, "hand")


def _order(words: str, view: State, area: str) -> list[int]:
    if area == "hand":
        return _hand_cards(words, view)
    only_places = re.fullmatch(r"(#\d+[, ]*)+", words)
    names = re.findall(r"#\d+" if only_places else r"(?:\([^()]*\)|[^,])+", words)
    return _each([name.strip() for name in names], view, ROWS[area])


def _each(names: list[str], view: State, row: str) -> list[int]:
    """A name that is repeated takes the next card of that name."""
    placed = [_find(name, view, [row])[1] if "#" in name else None for name in names]
    for number, name in enumerate(names):
        if placed[number] is None:
            placed[number] = _find(name, view, [row], taken=placed)[1]
    return [index for index in placed if index is not None]


def _among_areas(words: str, view: State, areas: Sequence[str]) -> tuple[str, int]:
    """`pack #2` is a place in one area."""
    areas = [area for area in areas if re.fullmatch(rf"{area} ?#\d+", words)] or areas
    rows = [ROWS[area] for area in areas]
    row, index = _find(words.removeprefix(areas[0]) if len(areas) == 1 else words, view, rows)
    return areas[rows.index(row)], index


def _find(words: str, view: State, rows: Sequence[str], taken: Sequence[int | None] = ()) -> tuple[str, int]:
    """The row and index of the card that a name, a place or both stand for."""
    name, _, place = (part.strip() for part in words.partition("#"))
    name = re.sub(r"^t(?=[shcd]\b)", "10", name).replace("(", " (").replace("  ", " ")
    cards = {(row, index): card for row in rows for index, card in enumerate(view[row])}
    names = {spot: _plain(card_in_words(card, stickers=True)) for spot, card in cards.items()}
    free = [spot for spot in cards if spot[1] not in taken and place in ("", str(spot[1] + 1))]
    bare = {spot: names[spot].partition(" (")[0].removeprefix("the ") for spot in free}
    found = [spot for spot in free if name in ("", names[spot])]
    found = found or [spot for spot in free if name.removeprefix("the ") == bare[spot]]
    if found and all(spot[0] == found[0][0] and cards[spot] == cards[found[0]] for spot in found):
        return found[0]
    listed = ", ".join(f"{card_in_words(cards[spot], True)} #{spot[1] + 1}" for spot in found or cards)
    if found:
        raise IllegalAction(f"{words.strip()!r:.80} could be any of {listed}")
    raise IllegalAction(f"there is no {words.strip()!r:.80} to choose; there is {listed or 'nothing'}")
