"""Stored games: Parquet files with a row for each game. Reading them needs no torch."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from balatro_engine import ENGINE_VERSION, Action, Game
from balatro_envs.goals import Goal

FORMAT_VERSION = 1
GAMES_FOLDER = "games"
_METADATA_KEY = b"balatro-rl"
_GAMES_AT_ONCE = 256

_TARGET = pa.struct(
    [
        ("move", pa.int32()),
        ("length", pa.int8()),
        ("value", pa.float32()),
        ("outcome", pa.float32()),
        ("visit_gain", pa.float32()),
        ("options", pa.list_(pa.list_(pa.string()))),
        ("option_values", pa.list_(pa.float32())),
    ]
)
_SCHEMA = pa.schema(
    [
        ("version", pa.int8()),
        ("seed", pa.string()),
        ("deck", pa.string()),
        ("stake", pa.int8()),
        ("goal", pa.string()),
        ("won", pa.bool_()),
        ("ante", pa.int16()),
        ("moves", pa.list_(pa.string())),
        ("start", pa.binary()),
        ("targets", pa.list_(_TARGET)),
        ("examples", pa.list_(pa.binary())),
    ]
)


@dataclass
class Target:
    """What search made of one decision between rounds. Its numbers are logits."""

    move: int
    """How many moves came before it."""
    length: int
    """How many moves its choice took, such as two for a sale and then a purchase."""
    value: float
    """Of the afterstate that was chosen."""
    outcome: float | None = None
    """The value once all that the move left open had shown."""
    visit_gain: float | None = None
    """The rise in the chance to win, from here to the start of the next round."""
    options: list[list[Action]] = field(default_factory=list)
    """The candidates that were searched, or that a teacher valued."""
    option_values: list[float] = field(default_factory=list)


class Examples(NamedTuple):
    """A game's rows to learn from, packed. They follow from the rest of it, and are kept to save time."""

    rounds: bytes
    moves: bytes
    options: bytes


@dataclass
class StoredGame:
    seed: str
    deck: str
    stake: int
    goal: str
    won: bool
    ante: int
    moves: list[Action]
    targets: list[Target] = field(default_factory=list)
    start: bytes | None = None
    """For a game that began with gifts or late in an earlier one, which its seed does not explain."""
    examples: Examples | None = None

    @property
    def config(self) -> dict[str, Any]:
        return self.first_position().config()

    def first_position(self) -> Game:
        if self.start is not None:
            return Game.from_bytes(self.start)
        return Game(self.seed, self.deck, self.stake, **Goal.parse(self.goal).game_arguments())


def games_bytes(games: Sequence[StoredGame], features: str = "") -> bytes:
    """A whole file. `features` is the key of those with which the games' `examples` were made."""
    header = {"version": FORMAT_VERSION, "engine": ENGINE_VERSION, "features": features}
    rows = [
        vars(game)
        | {
            "version": FORMAT_VERSION,
            "moves": list(map(_spelled, game.moves)),
            "targets": [
                vars(target) | {"options": [list(map(_spelled, moves)) for moves in target.options]}
                for target in game.targets
            ],
        }
        for game in games
    ]
    table = pa.Table.from_pylist(rows, _SCHEMA.with_metadata({_METADATA_KEY: json.dumps(header)}))
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", write_statistics=False, row_group_size=_GAMES_AT_ONCE)
    return bytes(sink.getvalue())


def game_files(path: Path) -> list[Path]:
    """Those of a run folder or of a folder of games, oldest first, or else the one file."""
    if not path.is_dir():
        return [path]
    return sorted((path / GAMES_FOLDER if (path / GAMES_FOLDER).is_dir() else path).glob("*.parquet"))


def read_games(source: Path | bytes) -> Iterator[StoredGame]:
    """From a file, its bytes, or any folder that `game_files` takes. They come without their `examples`."""
    for each in [source] if isinstance(source, bytes) else game_files(source):
        for row in _rows(each, [name for name in _SCHEMA.names if name not in ("version", "examples")]):
            for target in row["targets"]:
                target["options"] = [list(map(_parsed, moves)) for moves in target["options"]]
            row["moves"] = list(map(_parsed, row["moves"]))
            row["targets"] = [Target(**target) for target in row["targets"]]
            yield StoredGame(**row)


def read_seeds(source: Path | bytes) -> list[str]:
    """Of the games that began from one."""
    return [row["seed"] for row in _rows(source, ["seed", "start"]) if row["start"] is None]


def read_examples(source: Path | bytes, features: str) -> list[Examples] | None:
    """One file's, if they were made with the features of this key."""
    file, header = _opened(source)
    if header.get("features") != features or "examples" not in file.schema_arrow.names:
        return None
    return [Examples(*row["examples"]) for row in _rows(source, ["examples"])]


def _rows(source: Path | bytes, columns: list[str]) -> Iterator[dict[str, Any]]:
    file, _ = _opened(source)
    try:
        for batch in file.iter_batches(_GAMES_AT_ONCE, columns=columns, use_threads=False):
            yield from batch.to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{_name(source)} is damaged: {error}") from error


def _opened(source: Path | bytes) -> tuple[Any, dict[str, Any]]:
    try:
        file = pq.ParquetFile(pa.BufferReader(source) if isinstance(source, bytes) else source)
    except pa.ArrowException as error:
        raise ValueError(f"{_name(source)} is not a file of stored games: {error}") from error
    header = json.loads((file.schema_arrow.metadata or {}).get(_METADATA_KEY, "{}"))
    # Tools such as pandas drop the header when they save a selection of games, but keep the columns.
    if missing := [name for name in _SCHEMA.names if name not in (*file.schema_arrow.names, "examples")]:
        raise ValueError(f"{_name(source)} is not a file of stored games: it has no column `{missing[0]}`")
    if newer := set(file.read(["version"], use_threads=False)["version"].to_pylist()) - {FORMAT_VERSION}:
        versions = f"format version {newer.pop()} and we read {FORMAT_VERSION}"
        raise ValueError(f"{_name(source)} has {versions}; upgrade balatro-rl")
    return file, header


def _name(source: Path | bytes) -> str:
    return "the data" if isinstance(source, bytes) else str(source)


@lru_cache(1 << 14)
def _spelled(move: Action) -> str:
    return json.dumps(move.to_dict(), separators=(",", ":"))


@lru_cache(1 << 14)
def _parsed(text: str) -> Action:
    return Action.from_dict(json.loads(text))
