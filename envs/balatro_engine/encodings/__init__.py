"""What each env version shows and what its actions mean. A released folder's results never change."""

import json
from pathlib import Path

from balatro_engine.core.kinds import GROUP_NAMES


def listed_items(name: str) -> list[list[str]]:
    """The keys in one of this folder's lists of items, group by group."""
    groups = json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())
    return [groups[group] for group in GROUP_NAMES]
