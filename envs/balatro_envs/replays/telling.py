"""Tells a run in words, so that a person can follow it in the real game.

It reads only the file's own states, so a replay from another engine version can still be told.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from balatro_engine.catalogue import name_of
from balatro_envs.replays.format import AnyRun, ReplayHeader, is_score
from balatro_envs.replays.words import (
    DOES_NOT_FIT,
    HAND_ORDER_WARNING,
    MISFITS,
    State,
    blind_name,
    move_in_words,
    number,
    stake_name,
)


class _ImpossibleFigure(ValueError):
    """Its argument is the field."""


def tell(run: AnyRun) -> Iterator[str]:
    """The lines of the story."""
    header = run.header
    yield f"Seed {header.seed}, {name_of(header.deck)}, {stake_name(header.stake)}"
    if isinstance(header, ReplayHeader):
        result = header.result
        yield (
            f"Goal {header.goal}, played by {header.agent}: {'won' if result.won else 'not won'}, "
            f"ante {result.ante}, {number(result.score)} chips in the last round"
        )
        if header.foresight:
            yield "Found with foresight: the moves were chosen knowing every draw and shop to come."
        if header.depends_on_hand_order:
            yield HAND_ORDER_WARNING
    hand_sort = getattr(header, "hand_sort", "rank")
    yield f"Keep the hand sorted by {hand_sort}. #n is a card's place from the left."
    ante = None
    for index, (previous, step) in enumerate(pairwise(run.steps), 1):
        before = previous.after
        if before.get("ante", ante) != ante and before.get("phase") == "blind_select":
            ante = before["ante"]
            yield from ("", f"Ante {ante}")
        try:
            yield f"{index:>4}. {move_in_words(step.action or {}, before)}{_outcome(step.action, step.after)}"
        except _ImpossibleFigure as field:
            raise ValueError(f"line {run.line_of(index)}: `{field}` is not a possible score") from None
        except MISFITS:
            raise ValueError(f"line {run.line_of(index)}: {DOES_NOT_FIT}") from None


def _figure(after: State, *path: str) -> str:
    value: Any = after
    for field in path:
        value = value[field]
    if not is_score(value):
        raise _ImpossibleFigure(".".join(("after", *path)))
    return number(value)


def _outcome(action: dict[str, Any] | None, after: State) -> str:
    kind = action and action["type"]
    if kind == "select_blind" and "target" in after:
        blind = f"{blind_name(after)}, " if after.get("blind") else ""
        return f"  -> {blind}{_figure(after, 'target')} to beat"
    if kind == "play" and after.get("last_hand"):
        total = f", {_figure(after, 'chips')} in all" if "chips" in after else ""
        return f"  -> {after['last_hand']['type']} for {_figure(after, 'last_hand', 'score')}{total}"
    if kind in ("cash_out", "buy", "sell", "reroll") and "money" in after:
        return f"  -> ${after['money']}"
    return ""
