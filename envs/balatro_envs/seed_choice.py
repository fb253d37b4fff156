"""The seeds that a user asks for: a fixed list by its name, a file, or the seeds themselves."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import cast, get_args

from balatro_engine import catalogue
from balatro_envs.seed_files import looks_generated, read_seeds
from balatro_envs.seeds import LIST_LENGTH, SeedList, TrainingSeeds, seed_list

DEFAULT_GAMES = 1000
LIST_NAMES = (*get_args(SeedList), "training")
SeedSource = str | os.PathLike[str] | Iterable[str]


def chosen_seeds(source: SeedSource, games: int | None = None, default: int = DEFAULT_GAMES) -> list[str]:
    """The first `games` of them. Without it, `default` of a fixed list, or all of a user's own."""
    if games is not None and games < 1:
        raise ValueError(f"games must be at least 1, not {games}")
    if isinstance(source, str) and source in LIST_NAMES:
        return _fixed(source, games or default)
    own = _own(source)
    if not own:
        raise ValueError("name at least one seed")
    if games is not None and games > len(own):
        raise ValueError(
            f"--games asks for {games} seeds, but your list holds only {len(own)} different seeds"
        )
    return own[:games]


def _fixed(name: str, count: int) -> list[str]:
    if name != "training":
        return seed_list(cast(SeedList, name), count)
    if count > LIST_LENGTH:
        raise ValueError(
            f"--games asks for {count:,} seeds, but one evaluation takes at most {LIST_LENGTH:,} seeds"
        )
    return list(islice(TrainingSeeds(0), count))


def _own(source: SeedSource) -> list[str]:
    # Unlike pathlib, `os.path` takes a text that is too long for a file's name.
    if isinstance(source, str) and re.fullmatch(r"[A-Za-z0-9, ]+", source) and not os.path.isfile(source):  # noqa: PTH113
        words = source.replace(",", " ").split()
        # A misspelt file or list would be a valid seed too.
        if not (source == source.upper() or "," in source or all(map(looks_generated, words))):
            raise ValueError(
                f"{source!r} is neither a file nor one of {', '.join(get_args(SeedList))} and training; "
                "if it is a seed, write it in capitals"
            )
        source = words
    if isinstance(source, str | os.PathLike):
        return read_seeds(Path(source).expanduser())
    return list(dict.fromkeys(map(catalogue.normal_seed, source)))
