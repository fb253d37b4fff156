"""An experiment file and its `key=value` overrides as plain text, each value under its full key.

YAML's own guessing of types is never used. The key's type decides later what the text means: `1E5` is a
number for `stop.steps` and text for `seed`.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

MAX_BYTES = 1 << 20
_LIMIT = f"an experiment may be ({MAX_BYTES >> 20} MB)"
_MAX_KEYS = 10_000
_MAX_NODES = 100_000
_LONGEST_KEY = 200
_DEEPEST_KEY = 10
_MERGE = "<<"
SWEEP = "sweep"
NULLS = ("", "~", "null", "Null", "NULL")

Key = tuple[str, ...]


@dataclass
class Entry:
    value: str | list[str] | None
    place: str


@dataclass
class Entries:
    """A section that is named counts too, with no value."""

    source: Path
    by_key: dict[Key, Entry] = field(default_factory=dict)
    _characters: int = 0

    def add_override(self, override: str) -> None:
        name, equals, text = (part.strip() for part in override.partition("="))
        if not equals or not name:
            raise ValueError(f"an override looks like key=value, not {override!r}")
        key = tuple(name.split("."))
        # Giving a swept key one value takes it out of the sweep, and `sweep=null` takes them all out.
        unswept = key if key[0] == SWEEP else (SWEEP, *key)
        # An override replaces all that is under its key, so `stop=null` clears the section.
        self.by_key = {
            other: entry
            for other, entry in self.by_key.items()
            # The key itself keeps its place, since stages run in order.
            if other == key or (other[: len(unswept)] != unswept and other[: len(key)] != key)
        }
        self.by_key[key] = Entry(None if text in NULLS else text, "command line")

    def add_mapping(
        self, mapping: yaml.MappingNode, section: Key = (), overriding: tuple[set[Key], ...] = ()
    ) -> None:
        """`overriding` has the keys of each mapping that this one is merged into with `<<`."""
        keys = [self._key(name, section) for name, _ in mapping.value]
        own = set(keys) - {(*section, _MERGE)}
        for key, (name, node) in zip(keys, mapping.value, strict=True):
            line, place = name.start_mark.line + 1, self._place(name)
            if name.value == _MERGE and not name.style:
                if len(overriding) >= _DEEPEST_KEY:
                    raise ValueError(f"{place}: {_MERGE} is nested too deeply")
                for merged in node.value if isinstance(node, yaml.SequenceNode) else [node]:
                    if not isinstance(merged, yaml.MappingNode) or not merged.value:
                        raise ValueError(f"{place}: {_MERGE} takes a section with keys, as in `<<: *NAME`")
                    self.add_mapping(merged, section, (*overriding, own))
                continue
            path = {key[:end] for end in range(1, len(key) + 1)}
            if overriding and (key in self.by_key or any(path & each for each in overriding)):
                continue
            if key in self.by_key:
                raise ValueError(f"{self.by_key[key].place}: {dotted(key)} is set again on line {line}")
            if len(self.by_key) >= _MAX_KEYS:
                raise ValueError(f"{self.source} has more than {_MAX_KEYS:,} keys")
            entry = self.by_key[key] = Entry(None, place)
            if isinstance(node, yaml.MappingNode):
                self.add_mapping(node, key, overriding)
            elif isinstance(node, yaml.SequenceNode):
                entry.value = [self._text(item, place) for item in node.value]
            elif not _is_null(node):
                entry.value = self._text(node, place)

    def _key(self, name: yaml.Node, section: Key) -> Key:
        place = self._place(name)
        if len(text := self._text(name, place)) > _LONGEST_KEY:
            raise ValueError(f"{place}: a key is longer than {_LONGEST_KEY} characters")
        if len(key := (*section, *text.split("."))) > _DEEPEST_KEY:
            raise ValueError(f"{place}: {dotted(key)} is nested too deeply")
        return key

    def _place(self, node: yaml.Node) -> str:
        return f"{self.source}, line {node.start_mark.line + 1}"

    def _text(self, node: yaml.Node, place: str) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise ValueError(f"{place}: expected a plain value on line {node.start_mark.line + 1}")
        self._characters += len(node.value) + 1
        if self._characters > MAX_BYTES:
            raise ValueError(f"{place}: with its aliases written out, the file is larger than {_LIMIT}")
        return str(node.value)


class _Composer(yaml.composer.Composer, yaml.CBaseLoader):
    """libyaml's parser, which allows tabs, under Python's composer, which survives deep nesting."""

    def __init__(self, data: bytes) -> None:
        yaml.CBaseLoader.__init__(self, data)
        yaml.composer.Composer.__init__(self)
        self._nodes = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._nodes += 1
        if self._nodes > _MAX_NODES:
            raise yaml.MarkedYAMLError(
                None, None, f"more than {_MAX_NODES:,} values", parent and parent.start_mark
            )
        return super().compose_node(parent, index)


def read_entries(path: Path) -> Entries:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} is larger than {_LIMIT}")
    return parse_entries(data, path)


def parse_entries(data: bytes, source: Path) -> Entries:
    try:
        # YAML forbids a tab at the start of a line, even of a line that holds nothing else.
        composer, documents = _Composer(re.sub(rb"(?m)^[ \t]+(?=#|\r?$)", b"", data)), list[Any]()
        while composer.check_node():
            documents.append(composer.get_node())
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        raise ValueError(f"{source}, line {line + 1}: {_advice(data, line) or error.problem}") from error
    except yaml.reader.ReaderError as error:
        raise ValueError(f"{source}: {error.reason} at byte {error.position}; save it as UTF-8") from error
    except RecursionError as error:
        raise ValueError(f"{source} is nested too deeply") from error
    documents = [document for document in documents if not _is_null(document)]
    if not documents or not isinstance(documents[0], yaml.MappingNode):
        raise ValueError(f"{source} must hold `key: value` lines")
    if documents[1:]:
        line = documents[1].start_mark.line + 1
        raise ValueError(f"{source}, line {line}: a file holds one experiment, so remove the `---` above")
    entries = Entries(source)
    entries.add_mapping(documents[0])
    return entries


def dotted(key: Key) -> str:
    return ".".join(key)


def _is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in NULLS


def _advice(data: bytes, line: int) -> str | None:
    """For the mistakes that libyaml's own message does not explain."""
    lines = data.decode(errors="replace").splitlines()
    if line < len(lines) and re.match(r" *\t", lines[line]):
        return "indent with spaces, not tabs"
    if line < len(lines) and lines[line].startswith("```"):
        return "remove the ``` lines, which are Markdown"
    for number, text in enumerate(lines[: line + 1], 1):
        if ":\N{NO-BREAK SPACE}" in text.partition("#")[0]:
            return f"the colon on line {number} is followed by a no-break space; type a plain one"
    return None
