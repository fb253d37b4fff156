"""The run file: JSON Lines, with a header, the state before any move, and then one line a move."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar, overload

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from balatro_engine.actions import ALL_ACTION_NAMES
from balatro_envs.files import write_atomically
from balatro_envs.replays.words import DOES_NOT_FIT, MISFITS, move_in_words

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_LINE_LENGTH = 4 * 2**20
MAX_LINES = 250_000
SUFFIXES = (".jsonl", ".jsonl.gz")
# A parsed step takes ten times the memory of its line, so those past this much of a file stay compressed.
_PARSED_BYTES = 4 * 2**20
_STEPS_A_BLOCK = 128
_GZIP_MAGIC = b"\x1f\x8b"

Origin = Literal["engine", "real"]
# JSON has no infinity, so a score that is not finite is spelled out, as in views.
Score = int | float | Literal["inf", "nan"]


def is_score(value: object) -> bool:
    """A whole number in JSON may be past the largest float, where the game's own have become infinite."""
    if type(value) is int:
        return abs(value) <= sys.float_info.max
    return isinstance(value, float) or value in ("inf", "nan")


class BadRunFile(ValueError):
    """A file that cannot be read as a run. The message names the file and the line."""


class Result(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)

    won: bool
    ante: int  # The furthest ante in which a blind was played.
    score: Score  # The chips of the last round.
    moves: int

    @field_validator("score", mode="before")
    @classmethod
    def _possible(cls, score: object) -> object:
        if not is_score(score):
            raise ValueError("no game can have this score")
        return score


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
    foresight: bool = False  # Whether the moves were chosen knowing what a player cannot see.
    rewound: bool = False  # Whether a player undid a move, or took the game over from a replay.
    depends_on_hand_order: bool = False  # The solver works this out; other replays do not say.
    result: Result


class Step(BaseModel):
    """Other fields, such as an agent's `value` and `options`, are kept."""

    model_config = ConfigDict(strict=True, extra="allow")

    action: dict[str, Any] | None
    after: dict[str, Any]
    resync: list[str] = Field(default_factory=list)


def _line(record: BaseModel) -> bytes:
    return json.dumps(record.model_dump(exclude_unset=True), separators=(",", ":")).encode() + b"\n"


class _LongSteps(Sequence[Step]):
    """The steps of a long file. Those after `parsed` are parsed at each use, and keep no edit."""

    def __init__(self, parsed: list[Step]) -> None:
        self._parsed = parsed
        self._blocks: list[bytes] = []
        self._last_lines: list[bytes] = []
        self._opened: tuple[int, list[bytes]] = (-1, [])

    def append(self, step: Step) -> None:
        self._last_lines.append(_line(step))
        if len(self._last_lines) == _STEPS_A_BLOCK:
            self._blocks.append(zlib.compress(b"".join(self._last_lines), 1))
            self._last_lines = []

    def __len__(self) -> int:
        return len(self._parsed) + len(self._blocks) * _STEPS_A_BLOCK + len(self._last_lines)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        number = range(len(self))[index]
        if isinstance(number, range):
            return [self[each] for each in number]
        if number < len(self._parsed):
            return self._parsed[number]
        block, place = divmod(number - len(self._parsed), _STEPS_A_BLOCK)
        return Step.model_validate(json.loads(self._lines_of(block)[place]))

    def _lines_of(self, block: int) -> list[bytes]:
        if block == len(self._blocks):
            return self._last_lines
        opened, lines = self._opened
        if opened != block:
            self._opened = _, lines = block, zlib.decompress(self._blocks[block]).splitlines()
        return lines


@dataclass
class Run:
    """`steps[0]` is the state before any move, so `steps[n]` is move n."""

    header: ReplayHeader | RecordingHeader
    steps: list[Step] | _LongSteps
    # The line of the file that holds each step.
    lines: list[int] = field(default_factory=list, compare=False)

    def line_of(self, step: int) -> int:
        return self.lines[step] if self.lines else step + 2

    def whole(self) -> "Run":
        return self

    def to_bytes(self, *, compress: bool = True) -> bytes:
        data = _line(self.header) + b"".join(map(_line, self.steps))
        return gzip.compress(data, compresslevel=6, mtime=0) if compress else data


class StreamedRun:
    """A run that is read while `steps` is iterated, once, so memory follows one step and not the file."""

    def __init__(self, file: "io.BufferedReader[Any]", name: str) -> None:
        self.name = name
        self.lines: list[int] = []
        self._size = 0
        numbered = enumerate(_text_lines(file, name, MAX_LINE_LENGTH), 1)
        self._rest = ((number, line.strip()) for number, line in numbered if not line.isspace())
        number, line = next(self._rest, (0, ""))
        if not line:
            raise BadRunFile(f"{name}: the file is empty")
        with _blaming(name, number):
            self.header = _header(line)
        self.steps = self._read_steps(number)

    def line_of(self, step: int) -> int:
        return self.lines[step]

    def whole(self) -> Run:
        """What no engine can have written is refused at its line, before the rest fills the memory."""
        steps: list[Step] | _LongSteps = []
        before: dict[str, Any] = {}
        for step in self.steps:
            if step.action is not None:
                with _blaming(self.name, self.lines[-1]):
                    self._check_move(len(steps), step.action, before)
            if self._size > _PARSED_BYTES and isinstance(steps, list):
                steps = _LongSteps(steps)
            steps.append(step)
            before = step.after
        return Run(self.header, steps, self.lines)

    def _check_move(self, number: int, action: dict[str, Any], before: dict[str, Any]) -> None:
        if action.get("type") not in ALL_ACTION_NAMES:
            raise ValueError("`action.type` is not a type of move")
        if isinstance(self.header, ReplayHeader) and number > self.header.result.moves:
            raise ValueError(f"this is move {number}, but the header has {self.header.result.moves} moves")
        try:
            move_in_words(action, before)
        except MISFITS:
            raise ValueError(DOES_NOT_FIT) from None

    def _read_steps(self, header_line: int) -> Iterator[Step]:
        for number, line in self._rest:
            with _blaming(self.name, number):
                step = _step(line, first=not self.lines)
            self.lines.append(number)
            self._size += len(line)
            yield step
        if not self.lines:
            raise BadRunFile(f"{self.name}, line {header_line}: the file is cut off after its header")


AnyRun = Run | StreamedRun


def replay_file_name(goal: str, deck: str, stake: int, seed: str, foresight: bool = False) -> str:
    label = "foresight-" if foresight else ""
    return re.sub(r"[^\w-]", "", f"{label}{goal}-{deck}-stake{stake}-{seed}") + ".jsonl.gz"


def write_run(run: Run, path: Path) -> None:
    """Gzips the file if its name ends in `.gz`."""
    write_atomically(path, run.to_bytes(compress=path.suffix == ".gz"))


@contextmanager
def open_run(path: Path) -> Iterator[StreamedRun]:
    with path.open("rb") as file:
        yield StreamedRun(file, str(path))


def read_run(path: Path) -> Run:
    with open_run(path) as run:
        return run.whole()


def read_header(path: Path) -> ReplayHeader | RecordingHeader:
    with open_run(path) as run:
        return run.header


def read_text(path: Path) -> str:
    """A plain or gzipped file's text, within the limits on a whole run file."""
    with path.open("rb") as file:
        return "".join(_text_lines(file, str(path), MAX_UNPACKED_BYTES))


def run_from_bytes(data: bytes, name: str = "the replay") -> Run:
    return StreamedRun(io.BufferedReader(io.BytesIO(data)), name).whole()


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


def _text_lines(file: "io.BufferedReader[Any]", name: str, longest: int) -> Iterator[str]:
    source = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP_MAGIC else file
    # Bad bytes are let through here, so that the line that holds them can be named.
    with io.TextIOWrapper(source, "utf-8-sig", "surrogateescape") as text:
        number, size = 1, 0
        try:
            while line := text.readline(longest + 1):
                size += len(line.encode())
                if size > MAX_UNPACKED_BYTES:
                    raise BadRunFile(f"{name}: a run file may hold at most {MAX_UNPACKED_BYTES >> 20} MB")
                if number > MAX_LINES:
                    raise BadRunFile(f"{name}: a run file may hold at most {MAX_LINES:,} lines")
                if len(line) > longest:
                    raise BadRunFile(f"{name}, line {number}: a line may hold at most {longest >> 20} MB")
                yield line
                number += 1
        except EOFError:
            raise BadRunFile(f"{name}, line {number}: the gzipped file is cut off") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise BadRunFile(f"{name}, line {number}: the gzipped file is damaged ({error})") from None
        except UnicodeError:
            raise BadRunFile(f"{name}, line {number}: this is not UTF-8 text; save it as UTF-8") from None


@contextmanager
def _blaming(name: str, line: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise BadRunFile(f"{name}, line {line}: {error}") from None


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


def _header(line: str) -> ReplayHeader | RecordingHeader:
    if line.startswith("["):
        raise ValueError("each line must be one JSON object; for a replays.json, use `replays import`")
    if line == "{":
        raise ValueError("each line must be one JSON object, but this one is spread over several lines")
    record = _json_object(line)
    if "format_version" not in record:
        return _validated(RecordingHeader, record)
    if type(record["format_version"]) is int and record["format_version"] != FORMAT_VERSION:
        raise ValueError(
            f"the format version is {record['format_version']!r:.20}, but this release reads "
            f"{FORMAT_VERSION}; upgrade balatro-rl"
        )
    return _validated(ReplayHeader, record)


def _step(line: str, first: bool) -> Step:
    step = _validated(Step, _json_object(line))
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
        problem = first["msg"].lower().removeprefix("value error, ")
        raise ValueError(f"`{'.'.join(map(str, first['loc']))}`: {problem}") from None
