"""Finds where a state in a run file differs from the engine's view."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_ABSENT = object()
_LONGEST_VALUE = 160


@dataclass(frozen=True)
class Difference:
    field: str
    recorded: Any
    actual: Any

    def __str__(self) -> str:
        return f"{self.field} is {_brief(self.recorded)} in the file but {_brief(self.actual)} in the engine"


def exact_differences(recorded: Any, actual: Any, field: str = "") -> Iterator[Difference]:
    """Everything counts, a field that only one side has included."""
    if recorded == actual:
        return
    if isinstance(recorded, dict) and isinstance(actual, dict):
        for key in recorded | actual:
            inner = f"{field}.{key}" if field else key
            yield from exact_differences(recorded.get(key, _ABSENT), actual.get(key, _ABSENT), inner)
    elif isinstance(recorded, list) and isinstance(actual, list) and len(recorded) == len(actual):
        for index, pair in enumerate(zip(recorded, actual, strict=True)):
            yield from exact_differences(*pair, field=f"{field}[{index}]")
    else:
        yield Difference(field, recorded, actual)


def recorded_differences(
    recorded: Mapping[str, Any], view: Mapping[str, Any], card_fields: Mapping[str, Sequence[str]]
) -> Iterator[Difference]:
    """Only what a recorder wrote down counts. `card_fields` names the card attributes that it knew."""
    for field, value in recorded.items():
        actual = view.get(field, _ABSENT)
        if _is_card_list(value) and _is_card_list(actual):
            yield from _card_differences(field, value, actual, card_fields.get(field, ()))
        elif isinstance(value, dict) and isinstance(actual, dict):
            yield from exact_differences(value, {key: actual.get(key, _ABSENT) for key in value}, field)
        else:
            yield from exact_differences(value, actual, field)


def _is_card_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(card, dict) for card in value)


def _card_differences(
    field: str, recorded: list[dict[str, Any]], actual: list[dict[str, Any]], attributes: Sequence[str]
) -> Iterator[Difference]:
    # A card without a key is a Stone whose face was not recorded.
    keys_fit = len(recorded) == len(actual) and all(
        card.get("key") in (None, other.get("key")) for card, other in zip(recorded, actual, strict=True)
    )
    if not keys_fit:
        yield Difference(field, [card.get("key") for card in recorded], [card.get("key") for card in actual])
        return
    for index, (card, other) in enumerate(zip(recorded, actual, strict=True)):
        for attribute in attributes:
            if (card.get(attribute) or None) != (other.get(attribute) or None):
                where = f"{field}[{index}].{attribute} ({other.get('key')})"
                yield Difference(where, card.get(attribute, _ABSENT), other.get(attribute, _ABSENT))


def _brief(value: Any) -> str:
    if value is _ABSENT:
        return "absent"
    if isinstance(value, list) and all(isinstance(item, str) and item.isidentifier() for item in value):
        return f"[{' '.join(value)}]"
    text = json.dumps(value, separators=(",", ":"))
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "..."
