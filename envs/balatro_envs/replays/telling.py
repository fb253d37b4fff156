"""Tells a run in words, so that a person can follow it in the real game.

It reads only the file's own states, so a replay from another engine version can still be told.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from balatro_engine.catalogue import name_of
from balatro_envs.replays.format import AnyRun, ReplayHeader, Run, is_score
from balatro_envs.replays.verify import compare_steps, game_of
from balatro_envs.replays.words import (
    DOES_NOT_FIT,
    HAND_ORDER_WARNING,
    MISFITS,
    State,
    blind_name,
    card_in_words,
    is_won,
    move_in_words,
    number,
    row_of,
    setting_in_words,
)
from balatro_envs.text import position_in_words

_OWNED = ("jokers", "consumables", "tags")
_DECK = ("hand", "draw_pile", "discard_pile")


class _ImpossibleFigure(ValueError):
    """Its argument is the field."""


def tell(run: AnyRun) -> Iterator[str]:
    """The lines of the story."""
    header, (moves, last) = run.header, _moves(run)
    yield f"Seed {header.seed}, {setting_in_words(header.deck, header.stake)}"
    if isinstance(header, ReplayHeader):
        result, outcome = header.result, "won" if is_won(header.goal, last) else "not won"
        end = f"ante {result.ante}, {number(result.score)} chips in the last round"
        yield f"Goal {header.goal}, played by {header.agent}: {outcome}, {end}"
        if header.foresight:
            yield "Found with foresight: the moves were chosen knowing every draw and shop to come."
        if getattr(header, "edited", False):
            yield "A bot changed this game by other means than moves, so its seed does not lead to it."
        if header.depends_on_hand_order:
            yield HAND_ORDER_WARNING
    hand_sort = getattr(header, "hand_sort", "rank")
    yield f"Start with the hand sorted by {hand_sort}. #n is a card's place from the left."
    yield from moves


def _moves(run: AnyRun) -> tuple[list[str], State]:
    """Their lines, and the position that they end in."""
    ante, lines, last = None, list[str](), State()
    for index, (previous, step) in enumerate(pairwise(run.steps), 1):
        before, last = previous.after, step.after
        action = step.action or {}
        try:
            if before.get("ante", ante) != ante and before.get("phase") == "blind_select":
                ante = before["ante"]
                held = _listed(_holdings(before, [field for field in _OWNED if field in before]))
                lines += ["", f"Ante {ante}" + (f", with {held}" if held else "")]
            words = move_in_words(action, before)
            facts = _outcome(action, before, step.after), *_changes(action, before, step.after)
            results = "; ".join(filter(None, facts))
            lines.append(f"{index:>4}. {words}" + (f"  -> {results}" if results else ""))
        except _ImpossibleFigure as field:
            raise ValueError(f"line {run.line_of(index)}: `{field}` is not a possible score") from None
        except MISFITS:
            raise ValueError(f"line {run.line_of(index)}: {DOES_NOT_FIT}") from None
    return lines, last


def position_after(run: Run, move: int) -> str:
    """A recording holds only parts of each position, so the engine plays it up to there."""
    if move >= len(run.steps):
        raise ValueError(f"there is no move {move}; the last is {len(run.steps) - 1}")
    if "unseen" in (view := run.steps[move].after):
        try:
            return position_in_words(view)
        except MISFITS:
            raise ValueError(f"line {run.line_of(move)}: `after` is not a whole position") from None
    game = game_of(run)
    if mismatch := compare_steps(Run(run.header, run.steps[: move + 1], run.lines), game):
        raise ValueError(str(mismatch))
    return position_in_words(game.view())


def _figure(after: State, *path: str) -> str:
    value: Any = after
    for field in path:
        value = value[field]
    if not is_score(value):
        raise _ImpossibleFigure(".".join(("after", *path)))
    return number(value)


def _outcome(action: dict[str, Any], before: State, after: State) -> str:
    kind = action["type"]
    if kind == "select_blind" and "target" in after:
        blind = f"{blind_name(after)}, " if after.get("blind") else ""
        return f"{blind}{_figure(after, 'target')} to beat"
    if kind == "play" and after.get("last_hand"):
        total = f", {_figure(after, 'chips')} in all" if "chips" in after else ""
        return f"{after['last_hand']['type']} for {_figure(after, 'last_hand', 'score')}{total}"
    if kind == "reroll_boss" and after.get("boss"):
        return name_of(after["boss"])
    paid = kind in ("cash_out", "buy", "sell", "reroll") or before.get("money") != after.get("money")
    return f"${after['money']}" if paid and "money" in after else ""


def _changes(action: dict[str, Any], before: State, after: State) -> Iterator[str]:
    """The items and cards that come and go, but for the one that the move names."""
    fields = [field for field in _OWNED if field in before and field in after]
    if all(field in before and field in after for field in _DECK):
        fields += _DECK
    had, has = _holdings(before, fields), _holdings(after, fields)
    kind = action["type"]
    if "index" in action and (row := row_of(action)) in before:
        named = Counter([card_in_words(before[row][action["index"]], stickers=True)])
        had, has = (had - named, has) if kind in ("sell", "use") else (had, has - (named & (has - had)))
    gained, lost = has - had, had - has
    if kind == "skip_blind":  # A tag that acts at once is never held.
        offered = dict(zip(("Small", "Big"), before.get("skip_tags", ()), strict=False))
        gained |= Counter([name_of(tag)] if (tag := offered.get(before.get("blind", ""))) else [])
    yield from (f"{verb} {_listed(names)}" for verb, names in (("gain", gained), ("lose", lost)) if names)


def _holdings(state: State, fields: list[str]) -> Counter[str]:
    return Counter(
        name_of(card) if field == "tags" else card_in_words(card, stickers=True)
        for field in fields
        for card in state[field]
    )


def _listed(names: Counter[str]) -> str:
    return ", ".join(names.elements())
