"""Replays and stored games as one Parquet table, with a row for each move."""

import json
import secrets
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from balatro_envs.replays.format import BadRunFile, ReplayHeader, Run, find_runs, read_run
from balatro_envs.replays.words import MISFITS, is_won, row_of
from balatro_policies.selfplay.games import StoredGame, read_games

Json = dict[str, Any]

_METADATA = {b"balatro-rl-moves": json.dumps({"version": 1}).encode()}
_ROWS_AT_ONCE = 20_000
_KEYS = pa.list_(pa.string())
_AS_IN_THE_VIEW = {
    "phase": pa.string(),
    "ante": pa.int64(),
    "round": pa.int64(),
    "blind": pa.string(),
    "boss": pa.string(),
    "money": pa.int64(),
    "hands_left": pa.int64(),
    "discards_left": pa.int64(),
}
_LISTS = ("hand", "jokers", "consumables", "shop", "pack_cards")
_SCHEMA = pa.schema(
    {
        "game": pa.int64(),
        **dict.fromkeys(("file", "agent", "seed", "deck", "goal"), pa.string()),
        "stake": pa.int64(),
        **dict.fromkeys(("foresight", "won"), pa.bool_()),
        "final_ante": pa.int64(),
        "move": pa.int64(),
        **_AS_IN_THE_VIEW,
        **dict.fromkeys(("chips", "target"), pa.float64()),
        **dict.fromkeys(_LISTS, _KEYS),
        **dict.fromkeys(("action", "item"), pa.string()),
        "cards": _KEYS,
        "hand_type": pa.string(),
        "score": pa.float64(),
    },
    _METADATA,
)


def games_in(paths: Sequence[Path]) -> Iterator[tuple[str, Run | StoredGame]]:
    """Each with the name of its file. A folder may hold replays, stored games or both."""
    files: list[Path] = []
    for path in paths:
        found = sorted(path.rglob("*.parquet")) if path.is_dir() else [path]
        stored = [file for file in found if file.suffix == ".parquet" and not _is_ours(file)]
        try:
            files += found if path.suffix == ".parquet" and path.is_file() else stored + find_runs([path])
        except BadRunFile:
            if not stored:
                raise BadRunFile(f"{path}: this folder holds no replay and no stored games") from None
            files += stored
    for file in {file.resolve(): file for file in files}.values():
        games = read_games(file) if file.suffix == ".parquet" else [read_run(file)]
        yield from ((str(file), game) for game in games)


def write_moves(games: Iterable[tuple[str, Run | StoredGame]], target: Path) -> tuple[int, int]:
    """Returns the numbers of games and of rows. Only a part of the table is in memory at a time."""
    if target.exists() and not _is_ours(target):
        raise ValueError(f"{target} exists and is no earlier export, so it is left alone; name a new file")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft, count, rows, waiting = target.with_name(f".{secrets.token_hex(8)}.tmp"), 0, 0, []
    try:
        with pq.ParquetWriter(draft, _SCHEMA, compression="zstd") as writer:
            for name, game in games:
                try:
                    waiting.append(pa.Table.from_pylist(list(_rows(count, name, game)), _SCHEMA))
                except MISFITS as error:
                    raise ValueError(f"{name}: its moves do not fit its positions ({error})") from None
                count, rows = count + 1, rows + len(waiting[-1])
                if sum(map(len, waiting)) >= _ROWS_AT_ONCE:
                    writer.write_table(pa.concat_tables(waiting))
                    waiting = []
            if waiting:
                writer.write_table(pa.concat_tables(waiting))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return count, rows


def _is_ours(file: Path) -> bool:
    try:
        return _METADATA.keys() <= (pq.read_schema(file).metadata or {}).keys()
    except (pa.ArrowException, OSError):
        return False


def _rows(number: int, name: str, game: Run | StoredGame) -> Iterator[Json]:
    about, moves, views = _of_stored(game) if isinstance(game, StoredGame) else _of_run(game)
    about |= {"game": number, "file": name}
    for count, (move, (before, after)) in enumerate(zip(moves, pairwise(views), strict=True), 1):
        row: Json = about | {field: before.get(field) for field in _AS_IN_THE_VIEW}
        row |= {field: float(before[field]) for field in ("chips", "target") if field in before}
        row |= {field: [card.get("key") for card in before[field]] for field in _LISTS if field in before}
        row |= {"move": count, "action": move["type"], "item": _item(move, before)}
        if "cards" in move and "hand" in row:
            row["cards"] = [before["hand"][place].get("key") for place in move["cards"]]
        if move["type"] == "play" and (played := after.get("last_hand")):
            row |= {"hand_type": played["type"], "score": float(played["score"])}
        yield row


def _of_run(run: Run) -> tuple[Json, list[Any], Iterable[Json]]:
    """A recording has no result in its header."""
    header, views = run.header, [step.after for step in run.steps]
    about = header.model_dump(include={"agent", "seed", "deck", "stake", "goal"})
    if isinstance(header, ReplayHeader):
        won = is_won(header.goal, views[-1])
        about |= {"foresight": header.foresight, "won": won, "final_ante": header.result.ante}
    else:
        antes = [view.get("ante", 0) for view in views if view.get("phase") == "selecting_hand"]
        about |= {"foresight": False, "won": views[-1].get("won"), "final_ante": max(antes, default=None)}
    return about, [step.action for step in run.steps[1:]], views


def _of_stored(stored: StoredGame) -> tuple[Json, list[Any], Iterable[Json]]:
    game = stored.first_position()
    views = [game.view(reveal=True)]
    for move in stored.moves:
        game.step(move)
        views.append(game.view(reveal=True))
    about = {name: getattr(stored, name) for name in ("seed", "deck", "stake", "goal", "won")}
    return about | {"foresight": False, "final_ante": stored.ante}, [m.to_dict() for m in stored.moves], views


def _item(move: Json, before: Json) -> str | None:
    """What was bought, picked, used or sold, or the tag of a skip."""
    if move["type"] == "skip_blind" and "skip_tags" in before and "blind" in before:
        return str(before["skip_tags"][before["blind"] == "Big"])
    row = row_of(move) if "index" in move else None
    return before[row][move["index"]].get("key") if row in before else None
