"""Unpacks the real game's save: raw DEFLATE around one Lua table, which is parsed and never run."""

import re
import zlib
from typing import Any

from balatro_engine.errors import InvalidGame

MAX_FILE_BYTES = 1 << 20
MAX_TEXT_BYTES = 4 << 20
MAX_DEPTH = 32

LuaTable = dict[str | int | float, Any]

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_NUMBER = r"-?(?:\d{1,40}+(?:\.\d{0,40}+)?(?:[eE][-+]?\d{1,4})?|inf|nan)"
_START = re.compile(r"\s*+return\s*+\{")
# The end of a table, or a key with its value or with the start of a table.
_ENTRY = re.compile(
    rf"\s*+(?:\}}\s*+,?|\[({_STRING}|{_NUMBER})\]\s*+=\s*+(?:\{{|({_STRING}|{_NUMBER}|true|false)\s*+(?:,|(?=\}}))))",
    re.DOTALL | re.ASCII,
)
_ESCAPE = re.compile(r"\\(\d{1,3}|.)", re.DOTALL | re.ASCII)
_LETTER_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read_table(data: bytes) -> LuaTable:
    """Lists stay tables with the keys 1 to n."""
    return parse_table(_inflate(data).decode(errors="replace"))


def value_at(table: object, path: str) -> object:
    """The value at a path such as `extra.chips`, or None."""
    for name in path.split("."):
        table = table.get(name) if isinstance(table, dict) else None
    return table


def _inflate(data: bytes) -> bytes:
    if not data:
        raise InvalidGame("this save is empty")
    if len(data) > MAX_FILE_BYTES:
        raise InvalidGame(f"a save has at most {MAX_FILE_BYTES:,} bytes, and this file has more")
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        text = inflater.decompress(data, MAX_TEXT_BYTES + 1)
    except zlib.error:
        raise InvalidGame("this is not a Balatro save, or it is damaged: it cannot be unpacked") from None
    if len(text) > MAX_TEXT_BYTES:
        raise InvalidGame(f"a save unpacks to at most {MAX_TEXT_BYTES:,} bytes, and this one unpacks to more")
    if not inflater.eof:
        raise InvalidGame("this is not a Balatro save, or it is damaged: it is cut short")
    return text


def parse_table(text: str) -> LuaTable:
    start = _START.match(text)
    if start is None:
        raise InvalidGame(
            "this is not a Balatro save, or a mod has put code in it: it does not begin with `return {`"
        )
    root: LuaTable = {}
    open_tables = [root]
    position = start.end()
    while open_tables:
        entry = _ENTRY.match(text, position)
        if entry is None:
            found = repr(text[position : position + 40]) if position < len(text) else "the end of the text"
            raise InvalidGame(
                f"this save is damaged: at character {position:,}, {found} is not a table entry"
            )
        position = entry.end()
        key, value = entry.groups()
        if key is None:
            open_tables.pop()
        elif value is not None:
            open_tables[-1][_scalar(key)] = _scalar(value)
        elif len(open_tables) < MAX_DEPTH:
            open_tables[-1][_scalar(key)] = inner = LuaTable()
            open_tables.append(inner)
        else:
            raise InvalidGame(f"a save's tables are nested at most {MAX_DEPTH} deep, and these go deeper")
    if text[position:].strip():
        raise InvalidGame(f"this save is damaged: more text follows its table, at character {position:,}")
    return root


def _scalar(token: str) -> str | int | float:
    if token[0] == '"':
        return _ESCAPE.sub(_unescape, token[1:-1]) if "\\" in token else token[1:-1]
    if token in ("true", "false"):
        return token == "true"
    return int(token) if token.lstrip("-").isdigit() else float(token)


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code)) if code[0] in "0123456789" else _LETTER_ESCAPES.get(code, code)
