"""Reads a list of seeds as people type one."""

import re
from pathlib import Path

from balatro_engine import catalogue

MAX_BYTES = 16 * 2**20
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_LABEL = re.compile(r"^\s*seeds?\s*:", re.IGNORECASE)
_WORD = re.compile(r"""[^\s,;|\[\]"'`‘’“”]+""")


def read_seeds(path: Path) -> list[str]:
    """The seeds in a file, in order, each once.

    Lines, spaces, commas or semicolons part them. Case, quotes, brackets, bullets, `#` comments and a
    `seed` heading are all fine.
    """
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path}: a list of seeds may hold at most {MAX_BYTES >> 20} MB")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    seeds: dict[str, None] = {}
    for number, line in enumerate(text.splitlines(), 1):
        words = _WORD.findall(_LABEL.sub("", _BULLET.sub("", line.partition("#")[0])))
        if not seeds and any(word.lower() in ("seed", "seeds") for word in words):
            if len(words) > 1:
                raise ValueError(f"{path}, line {number}: this looks like a table; keep only the seeds")
            continue
        for word in words:
            try:
                seeds[catalogue.normal_seed(word)] = None
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}") from None
    if not seeds:
        raise ValueError(f"{path}: the file holds no seed")
    return list(seeds)
