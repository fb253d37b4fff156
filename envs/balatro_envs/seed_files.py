"""Reads a user's own seeds from a file: a list as people type one, or a table with a `seed` column."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from balatro_engine import catalogue
from balatro_engine.core.settings import STAKE_NAMES

MAX_BYTES = 16 * 2**20
_MOST_LINES_TO_A_HEADING = 50
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_QUOTES = "\"'`‘’“”"
_WORD = re.compile(rf"[^\s,;|\[\]{_QUOTES}]+")
_BULLET_AND_LABEL = re.compile(r"^\s*(?:(?:[-*•]|\d+[.)])\s+)?(?:seeds?\s*:)?", re.IGNORECASE)
_HEADING = re.compile(r"(?:[\w ]{0,40}[ _])?seeds?(?:[ _](?:id|code|\(.*\)))?:?", re.IGNORECASE)
# A table may number its rows under a `#`, and a spreadsheet writes errors such as #N/A and #DIV/0!.
_COMMENT = re.compile(r"(?:^|\s)#(?!(?:#* *|N/\w|NV|[^\s,;|]{1,12}[!?])[,;\t|]|\d).*")
_UNMISTAKABLE = re.compile(r"(?=.*\d)(?=.*[A-Z])[A-Z\d]{7}")  # A seed that is short of one character.
_RULE = re.compile(r"[\s|:+=,;\"-]*")
_TOTALS = ("total", "totals", "sum", "mean", "average")
_SETTINGS = {name.removeprefix("b_").lower() for name in (*catalogue.keys("deck"), *STAKE_NAMES)}
_ADVICE = "put one seed on each line, or head their column `seed`"


class _Word(NamedTuple):
    line: int
    text: str


class _Heading(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]


def looks_generated(word: str) -> bool:
    """As nearly all of the game's own seeds do, and hardly any other word."""
    return len(word) == 8 and word.isalnum() and not word.isalpha() and not word.isdigit()


def read_seeds(path: Path) -> list[str]:
    """The seeds in a file, in order, each once. Almost any word is a seed, so what is unclear is refused."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path}: a list of seeds may hold at most {MAX_BYTES >> 20} MB")
    if data.startswith(_WORKBOOKS):
        raise ValueError(f"{path}: this is a workbook or an archive; save the sheet as CSV")
    # Seeds are ASCII, so another column's accents may be lost.
    lines = re.split(r"\r\n?|\n", data.decode(json.detect_encoding(data), "replace").rstrip("\x1a"))
    try:
        seeds = list(dict.fromkeys(map(_seed, _words(lines))))
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
    except csv.Error as error:
        raise ValueError(f"{path}: {error}; is a quote left open?") from None
    if not seeds:
        raise ValueError(f"{path}: the file holds no seed")
    return seeds


def _words(lines: list[str]) -> list[_Word]:
    heading = _find_heading(lines[:_MOST_LINES_TO_A_HEADING])
    if heading is None:
        words = _listed(lines, 0)
        _refuse_a_caption(words)
        return words
    for number, line in enumerate(lines[: heading.line], 1):
        if any(map(looks_generated, _WORD.findall(_COMMENT.sub("", line)))):
            raise ValueError(f"line {number}: a seed stands beside or above the heading; {_ADVICE}")
    return _listed(lines, heading.line) if len(heading.cells) == 1 else list(_column(lines, heading))


def _find_heading(lines: list[str]) -> _Heading | None:
    """The last different one, since a title may speak of seeds too."""
    found = None
    for number, line in enumerate(lines, 1):
        text = _COMMENT.sub("", line[:10_000])
        readings = [_Heading(number, mark, next(_rows([text], mark))[1]) for mark in "\t;,| "]
        if headings := [each for each in readings if any(map(_HEADING.fullmatch, each.cells))]:
            widest = max(headings, key=lambda each: len(each.cells))
            found = found if found and found.cells == widest.cells else widest
    return found


def _rows(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's last line and its cells. Between aligned columns, `delimiter` is a space."""
    lines = ["" if _COMMENT.match(line.lstrip()) else line for line in lines]
    if delimiter == " ":
        lines, delimiter = [re.sub(r" {2,}", "\t", line.strip()) for line in lines], "\t"
    ended = (f"{line}\n" for line in lines)  # Or a line break within a cell would vanish.
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=len(lines) > 1)
    for row in reader:
        yield reader.line_num, [cell.strip().removeprefix("=").strip(_QUOTES + "*") for cell in row]


def _column(lines: list[str], heading: _Heading) -> Iterator[_Word]:
    named = [n for n, cell in enumerate(heading.cells) if _HEADING.fullmatch(cell)]
    exact = [n for n in named if heading.cells[n].lower() in ("seed", "seeds")]
    column, *others = exact or named
    if others:
        raise ValueError(f"line {heading.line}: several columns are headed as seeds; keep only one")
    width = len(heading.cells)
    for offset, cells in _rows(lines[heading.line :], heading.delimiter):
        line, filled = heading.line + offset, [cell for cell in cells if cell]
        if cells == heading.cells or _RULE.fullmatch("".join(cells)):
            continue
        if filled[0].lower() in _TOTALS and not any(map(looks_generated, cells[column : column + 1])):
            continue
        if any(cells[width:]) or (heading.delimiter == " " and len(cells) < width):
            raise ValueError(f"line {line}: the row has {len(cells)} cells, but the heading has {width}")
        if len(cells) < width and len(filled) == 1 and not looks_generated(filled[0]):
            raise ValueError(f"line {line}: this is no row of the table; remove it, or put # before it")
        if column >= len(cells) or not cells[column]:
            raise ValueError(f"line {line}: the row has no seed")
        yield _Word(line, cells[column].partition("#")[0].strip() or cells[column])


def _listed(lines: list[str], skipped: int) -> list[_Word]:
    """Several seeds may share a line, unless the lines could as well be the rows of a table."""
    rows, heading = {}, lines[skipped - 1] if skipped else None
    for number, line in enumerate(lines[skipped:], skipped + 1):
        row = _WORD.findall(_BULLET_AND_LABEL.sub("", line.partition("#")[0]))
        if row and not _RULE.fullmatch(line) and line != heading:
            rows[number] = row
    lengths = {8 if _UNMISTAKABLE.fullmatch(word) else len(word) for row in rows.values() for word in row}
    uneven = len(rows) > 1 and len(lengths) > 1
    for number, row in rows.items():
        known = any(word.lower() in _SETTINGS or _HEADING.fullmatch(word) for word in row)
        if len(row) > 1 and (uneven or known):
            raise ValueError(f"line {number}: this could be a title, or a row of a table; {_ADVICE}")
    return [_Word(number, word) for number, row in rows.items() for word in row]


def _refuse_a_caption(words: list[_Word]) -> None:
    """A first or last word unlike all the others, such as `Results`, or the `0` that pandas writes."""
    for word, others in ((words[0], words[1:]), (words[-1], words[:-1])) if len(words) > 1 else ():
        prose = word.text == "0" or (not word.text.isupper() and word.text[0].isalpha())
        if prose and not looks_generated(word.text) and all(o.text == o.text.upper() for o in others):
            raise ValueError(
                f"line {word.line}: {word.text[:60]!r} could be a title or a seed; "
                "put # before it, or a line `seed` above the seeds"
            )


def _seed(word: _Word) -> str:
    try:
        return catalogue.normal_seed(word.text)
    except ValueError as error:
        rewritten = re.fullmatch(r"\d[\d.,]*(E\+\d+)?", word.text, re.IGNORECASE)
        hint = "; a spreadsheet may have made it a number, so format the column as text" if rewritten else ""
        raise ValueError(f"line {word.line}: {error}{hint}") from None
