"""The run file: JSON Lines, with a header, the state before any move, and then one line a move."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from balatro_envs.files import write_atomically

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 256 * 2**20
SUFFIXES = (".jsonl", ".jsonl.gz")
_GZIP_MAGIC = b"\x1f\x8b"
_FIRST_LINE = re.compile(rb"(?:\xef\xbb\xbf)?+\s*+[^\r\n]++[\r\n]")

Origin = Literal["engine", "real"]
# JSON has no infinity, so a score that is not finite is spelled out, as in views.
Score = int | float | Literal["inf", "nan"]


class BadRunFile(ValueError):
    """A file that cannot be read as a run. The message names the file and the line."""


class Result(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)

    won: bool
    ante: int  # The furthest ante in which a blind was played.
    score: Score  # The chips of the last round.
    moves: int


class Header(BaseModel):
    """What every run file starts with. Other fields, such as the rest of `Game`'s arguments, are kept."""

    model_config = ConfigDict(strict=True, extra="allow")

    seed: str
    deck: str
    stake: int


class RecordingHeader(Header):
    card_fields: dict[str, list[str]] = {}


class ReplayHeader(Header):
    format_version: int
    engine_version: str | int
    goal: str
    agent: str
    origin: Origin = "engine"
    result: Result


class Step(BaseModel):
    """Other fields, such as an agent's `value` and `options`, are kept."""

    model_config = ConfigDict(strict=True, extra="allow")

    action: dict[str, Any] | None
    after: dict[str, Any]
    resync: list[str] = Field(default_factory=list)


@dataclass
class Run:
    """`steps[0]` is the state before any move, so `steps[n]` is move n."""

    header: ReplayHeader | RecordingHeader
    steps: list[Step]
    # The line of the file that holds each step.
    lines: list[int] = field(default_factory=list, compare=False)

    def line_of(self, step: int) -> int:
        return self.lines[step] if self.lines else step + 2

    def to_bytes(self, *, compress: bool = True) -> bytes:
        records = [record.model_dump(exclude_unset=True) for record in (self.header, *self.steps)]
        data = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records).encode()
        return gzip.compress(data, compresslevel=6, mtime=0) if compress else data


def replay_file_name(goal: str, deck: str, stake: int, seed: str) -> str:
    return re.sub(r"[^\w-]", "", f"{goal}-{deck}-stake{stake}-{seed}") + ".jsonl.gz"


def write_run(run: Run, path: Path) -> None:
    """Gzips the file if its name ends in `.gz`."""
    write_atomically(path, run.to_bytes(compress=path.suffix == ".gz"))


def read_run(path: Path) -> Run:
    return _parse(read_text(path), str(path))


def read_header(path: Path) -> ReplayHeader | RecordingHeader:
    """Reads no further than it must."""
    with path.open("rb") as file:
        return _parse(_unpack(file, str(path), header_only=True), str(path), header_only=True).header


def read_text(path: Path) -> str:
    """A plain or gzipped file's text, within the size limit."""
    with path.open("rb") as file:
        return _unpack(file, str(path))


def run_from_bytes(data: bytes, name: str = "the replay") -> Run:
    return _parse(_unpack(io.BufferedReader(io.BytesIO(data)), name), name)


def find_runs(paths: Iterable[Path]) -> list[Path]:
    """The given files, and the run files anywhere under the given folders."""
    found: list[Path] = []
    for path in paths:
        if not path.is_dir():
            path.stat()  # Refuses a missing file before any work is done.
            found.append(path)
            continue
        inside = sorted(file for file in path.rglob("*") if _is_run_file(file))
        if not inside:
            raise BadRunFile(f"{path}: this folder holds no {' or '.join(SUFFIXES)} file")
        found += inside
    return list(dict.fromkeys(found))


def _is_run_file(path: Path) -> bool:
    if path.name == "metrics.jsonl":  # A training run's curves, beside its replays.
        return False
    return path.name.lower().endswith(SUFFIXES) and not path.name.startswith(".") and path.is_file()


def _unpack(file: "io.BufferedReader[Any]", name: str, header_only: bool = False) -> str:
    source = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP_MAGIC else file
    data = bytearray()

    def refusal(offset: int, problem: str) -> BadRunFile:
        line = data.count(b"\n", 0, offset) + 1
        return BadRunFile(f"{name}, line {line}: {problem}")

    try:
        # Unlike `read`, `read1` hands over everything before a cut, so the line can be named.
        while chunk := source.read1(2**12 if header_only and not data else 2**20):
            data += chunk
            if header_only and (line := _FIRST_LINE.match(data)):
                return line[0].decode("utf-8-sig")
            if len(data) > MAX_UNPACKED_BYTES:
                raise BadRunFile(f"{name}: a run file may hold at most {MAX_UNPACKED_BYTES >> 20} MB")
        return data.decode("utf-8-sig")
    except EOFError:
        raise refusal(len(data), "the gzipped file is cut off") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise refusal(len(data), f"the gzipped file is damaged ({error})") from None
    except UnicodeDecodeError as error:
        raise refusal(error.start, "this is not UTF-8 text") from None


def _parse(text: str, name: str, header_only: bool = False) -> Run:
    run: Run | None = None
    number, position = 1, 0
    for line in re.finditer(r"\S[^\r\n]*", text):
        number += text.count("\n", position, line.start())
        position = line.start()
        try:
            if run is None:
                if line[0].startswith("["):
                    raise ValueError(
                        "each line must be one JSON object; for a replays.json, use `replays import`"
                    )
                run = Run(_header(_json_object(line[0])), [])
            else:
                run.steps.append(_step(_json_object(line[0]), first=not run.steps))
                run.lines.append(number)
        except ValueError as error:
            raise BadRunFile(f"{name}, line {number}: {error}") from None
    if run is None:
        raise BadRunFile(f"{name}: the file is empty")
    if not run.steps and not header_only:
        raise BadRunFile(f"{name}, line {number}: the file is cut off after its header")
    return run


def _json_object(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"the line is cut off or not JSON ({error.msg}, column {error.colno})") from None
    except RecursionError:
        raise ValueError("the line is nested too deeply") from None
    if not isinstance(record, dict):
        raise ValueError("each line must be one JSON object")
    return record


def _header(record: dict[str, Any]) -> ReplayHeader | RecordingHeader:
    if "format_version" not in record:
        return _validated(RecordingHeader, record)
    if record["format_version"] != FORMAT_VERSION:
        raise ValueError(
            f"the format version is {record['format_version']!r:.20}, but this release reads "
            f"{FORMAT_VERSION}; upgrade balatro-rl"
        )
    return _validated(ReplayHeader, record)


def _step(record: dict[str, Any], first: bool) -> Step:
    step = _validated(Step, record)
    if first and step.action is not None:
        raise ValueError('the state before any move, with "action": null, must follow the header')
    if not first and step.action is None:
        raise ValueError("only the line after the header may have no action")
    return step


_Model = TypeVar("_Model", bound=BaseModel)


def _validated(model: type[_Model], record: dict[str, Any]) -> _Model:
    try:
        return model.model_validate(record)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"`{'.'.join(map(str, first['loc']))}`: {first['msg'].lower()}") from None
