"""Reading an experiment from YAML and `key=value` overrides.

YAML's own guessing of types is never used. Every value is read as the text typed, and the key's type
decides what it means: `1E5` is a number for `stop.steps` and text for `seed`.
"""

import difflib
import itertools
import math
import pkgutil
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, get_args, get_origin

import yaml
from pydantic import BaseModel, ValidationError
from yaml._yaml import CParser

import balatro_envs
from balatro_cluster.experiments.schema import DEFAULT_ENV, Experiment, Stage, split_list
from balatro_envs.files import shipped_folder
from balatro_envs.plugins import load_class

MAX_BYTES = 1 << 20
_MAX_KEYS = 10_000
MAX_TRIALS = 64
_MAX_STAGES = 100
ANY_STAGE = "NAME"
_SWEEP = "sweep"
_STAGES = "stages"
_UNSWEPT = (("name",), ("redis",), ("checkpoint", "storage"))
# The keys that name a user's class, with its base. The base is imported only if needed: one brings torch.
_PLUGINS = {
    ("env", "custom_reward"): "balatro_envs:RewardTerm",
    ("network", "custom"): "balatro_policies.network:BaseNetwork",
}
_NULLS = ("", "~", "null", "Null", "NULL")

Key = tuple[str, ...]


@dataclass
class _Entry:
    value: str | list[Any] | None
    place: str


@dataclass
class _Entries:
    """Every value by its full key. A section that is named counts too, with no value."""

    by_key: dict[Key, _Entry] = field(default_factory=dict)

    def add_node(self, node: yaml.Node, key: Key, source: str, line: int | None) -> None:
        place = source if line is None else f"{source}, line {line}"
        if len(self.by_key) > _MAX_KEYS:
            raise ValueError(f"{source} has more than {_MAX_KEYS:,} keys")
        if isinstance(node, yaml.ScalarNode):
            is_null = not node.style and node.value in _NULLS
            self.by_key[key] = _Entry(None if is_null else node.value, place)
        elif isinstance(node, yaml.SequenceNode):
            self.by_key[key] = _Entry([_text(item, place) for item in node.value], place)
        else:
            self.by_key[key] = _Entry(None, place)
            for name, value in node.value:
                inner = (*key, *_text(name, place).split("."))
                if inner in self.by_key:
                    again = name.start_mark.line + 1
                    raise ValueError(
                        f"{self.by_key[inner].place}: {_dotted(inner)} is set again on line {again}"
                    )
                self.add_node(value, inner, source, name.start_mark.line + 1)

    def add_override(self, override: str) -> None:
        name, equals, text = (part.strip() for part in override.partition("="))
        if not equals or not name:
            raise ValueError(f"an override looks like key=value, not {override!r}")
        key = tuple(name.split("."))
        # Giving a swept key one value takes it out of the sweep, and `sweep=null` takes them all out.
        unswept = key if key[0] == _SWEEP else (_SWEEP, *key)
        # An override replaces all that is under its key, so `stop=null` clears the section.
        self.by_key = {
            other: entry
            for other, entry in self.by_key.items()
            # The key itself keeps its place, since stages run in order.
            if other == key or (other[: len(unswept)] != unswept and other[: len(key)] != key)
        }
        self.by_key[key] = _Entry(None if text in _NULLS else text, "command line")


class _Composer(yaml.composer.Composer, CParser, yaml.resolver.BaseResolver):
    """libyaml's parser, which allows tabs, under Python's composer, which survives deep nesting."""

    def __init__(self, data: bytes) -> None:
        CParser.__init__(self, data)
        yaml.composer.Composer.__init__(self)
        yaml.resolver.BaseResolver.__init__(self)


def shipped_experiments() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped_folder("experiments").glob("*.yaml"))}


def find_experiment(name_or_path: str) -> Path:
    """A file wins over a shipped experiment of the same name."""
    path = Path(name_or_path)
    if path.exists() and not path.is_dir():
        return path
    shipped = shipped_experiments()
    if name_or_path not in shipped:
        raise ValueError(
            f"{name_or_path!r} is neither a file nor a shipped experiment ({', '.join(shipped)})"
        )
    return shipped[name_or_path]


def load_experiment(path: Path, overrides: Sequence[str] = ()) -> Experiment:
    """Raises a ValueError that names the first wrong key and where it was set."""
    experiment, *others = load_trials(path, overrides)
    if others:
        raise ValueError(f"{path}: this takes one experiment, and no sweep")
    return experiment


def load_trials(path: Path, overrides: Sequence[str] = ()) -> list[Experiment]:
    """The experiment, or one for each combination of the values under `sweep`, named after them."""
    entries = _read(path)
    for override in overrides:
        entries.add_override(override)
    swept = _take_sweep(entries)
    if (count := math.prod(map(len, swept.values()))) > MAX_TRIALS:
        raise ValueError(f"{path}: the sweep has {count:,} trials, and may have {MAX_TRIALS}")
    trials = []
    for values in itertools.product(*swept.values()):
        chosen = dict(zip(swept, values, strict=True))
        experiment = _build(_Entries(entries.by_key | chosen), path)
        labels = [f"{key[-1]}={entry.value}" for key, entry in chosen.items()]
        trials.append(experiment.model_copy(update={"name": ",".join([experiment.name, *labels])[:100]}))
    return trials


def _take_sweep(entries: _Entries) -> dict[Key, list[_Entry]]:
    """Removes what is under `sweep`, and returns each swept key's values."""
    found = {key[1:]: entries.by_key.pop(key) for key in list(entries.by_key) if key[0] == _SWEEP}
    swept = {}
    for key, entry in found.items():
        if entry.value is None:
            continue
        if not key:
            raise ValueError(f"{entry.place}: sweep holds keys with lists, such as ppo.lr: [1e-3, 3e-4]")
        if key in _UNSWEPT:
            raise ValueError(f"{entry.place}: {_dotted(key)} cannot be swept")
        values = split_list(entry.value) if isinstance(entry.value, str) else entry.value
        if not values or len(set(values)) < len(values):
            raise ValueError(f"{entry.place}: sweep.{_dotted(key)} must list one or more different values")
        swept[key] = [_Entry(None if value in _NULLS else value, entry.place) for value in values]
    return swept


def _build(entries: _Entries, path: Path) -> Experiment:
    env_id = entries.by_key.get(("env_id",), _Entry(DEFAULT_ENV, str(path)))
    stages = list(dict.fromkeys(key[1] for key in entries.by_key if key[0] == _STAGES and key[1:]))
    if len(stages) > _MAX_STAGES:
        raise ValueError(f"{path} has {len(stages):,} stages, and may have {_MAX_STAGES}")
    try:
        types = key_types(str(env_id.value), stages or [ANY_STAGE])
    except ValueError as error:
        raise ValueError(f"{env_id.place}: env_id: {error}") from error

    tree: dict[str, Any] = {"name": path.stem[:100]}
    for key, entry in entries.by_key.items():
        if key not in types:
            nearest = _nearest(key, types | {(_SWEEP,): None})
            raise ValueError(f"{entry.place}: unknown key {_dotted(key)}; the nearest is {nearest}")
        if _holds_keys(types[key]):
            if entry.value is not None:
                example = next(other for other in types if other[:-1] == key)
                raise ValueError(f"{entry.place}: {_dotted(key)} holds keys, such as {_dotted(example)}")
            continue
        section = tree
        for name in key[:-1]:
            section = section.setdefault(name, {})
        section[key[-1]] = _typed(entry.value, types[key])

    # A stage with no keys, such as one set to null, is left out.
    tree[_STAGES] = {name: tree[_STAGES][name] for name in stages if name in tree.get(_STAGES, ())}
    tree["env"] = _validate(types["env",], tree.get("env", {}), ("env",), entries, path)
    experiment: Experiment = _validate(Experiment, tree, (), entries, path)
    for key, base in _PLUGINS.items():
        if (plugin := entries.by_key.get(key)) and isinstance(plugin.value, str):
            try:
                load_class(plugin.value, pkgutil.resolve_name(base))
            except ValueError as error:
                raise ValueError(f"{plugin.place}: {_dotted(key)}: {error}") from error
    return experiment


def dump_experiment(experiment: Experiment) -> str:
    return yaml.safe_dump(experiment.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def key_types(env_id: str, stages: Sequence[str] = (ANY_STAGE,)) -> dict[Key, Any]:
    """Every key, sections included, with its type. The env decides what `env` holds."""

    def walk(model: type[BaseModel], section: Key) -> Iterator[tuple[Key, Any]]:
        for name, definition in model.model_fields.items():
            key = (*section, name)
            kind: Any = balatro_envs.settings_class(env_id) if key == ("env",) else definition.annotation
            yield key, kind
            if _is_section(kind):
                yield from walk(kind, key)
            for stage in stages if key == (_STAGES,) else ():
                yield (*key, stage), Stage
                yield from walk(Stage, (*key, stage))

    return dict(walk(Experiment, ()))


def _read(path: Path) -> _Entries:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} is larger than an experiment file may be ({MAX_BYTES >> 20} MB)")
    entries = _Entries()
    try:
        # YAML forbids a tab at the start of a line, even of a line that holds nothing else.
        root = _Composer(re.sub(rb"(?m)^[ \t]+(?=#|\r?$)", b"", data)).get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise ValueError(f"{path} must hold `key: value` lines")
        entries.add_node(root, (), str(path), None)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        lines = data.decode(errors="replace").splitlines()
        problem = error.problem
        if line < len(lines) and re.match(r" *\t", lines[line]):
            problem = "indent with spaces, not tabs"
        elif ":\N{NO-BREAK SPACE}" in "".join(lines[max(line - 1, 0) : line + 1]):
            problem = "a colon here or on the line before is followed by a no-break space; type a plain one"
        raise ValueError(f"{path}, line {line + 1}: {problem}") from error
    except yaml.reader.ReaderError as error:
        raise ValueError(f"{path}: {error.reason} at byte {error.position}; save it as UTF-8") from error
    except RecursionError as error:
        raise ValueError(f"{path} is nested too deeply") from error
    del entries.by_key[()]
    return entries


def _validate(model: Any, values: dict[str, Any], section: Key, entries: _Entries, path: Path) -> Any:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = (*section, *(name for name in first["loc"] if isinstance(name, str)))
        reason = first["msg"].removeprefix("Value error, ").replace("Input should", "should")
        reason = reason.partition(", unable to")[0]
        entry = entries.by_key.get(key)
        if any(other[:-1] == key for other in entries.by_key) or entry is None:
            place = entry.place if entry else path
            raise ValueError(f"{place}: {_dotted(key)}: {reason}" if key else f"{path}: {reason}") from error
        given = "empty" if entry.value is None else repr(entry.value)
        raise ValueError(f"{entry.place}: {_dotted(key)} is {given}: {reason}") from error


def _text(node: yaml.Node, place: str) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise ValueError(f"{place}: expected a plain value on line {node.start_mark.line + 1}")
    return str(node.value)


def _typed(value: object, kind: Any) -> object:
    if get_origin(kind) in (list, tuple):
        return split_list(value or "") if isinstance(value, str | None) else value
    return _whole_number(value) if _takes_int(kind) else value


def _whole_number(value: object) -> object:
    """Reads `1e6` and `2.5e5`. Anything else is left for pydantic to take or refuse."""
    try:
        number = Decimal(value) if isinstance(value, str) else None
    except InvalidOperation:
        return value
    if number is not None and number.is_finite() and number.adjusted() < 19 and number == int(number):
        return int(number)
    return value


def _takes_int(kind: Any) -> bool:
    return int in (kind, *get_args(kind))


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _holds_keys(kind: Any) -> bool:
    return _is_section(kind) or get_origin(kind) is dict


def _nearest(key: Key, valid: dict[Key, Any]) -> str:
    def likeness(other: Key) -> float:
        # The last name counts most, so that a key in the wrong section is found too.
        last = difflib.SequenceMatcher(None, key[-1].lower()[:100], other[-1]).ratio()
        return 2 * last + difflib.SequenceMatcher(None, _dotted(key).lower()[:100], _dotted(other)).ratio()

    return _dotted(max(valid, key=likeness))


def _dotted(key: Key) -> str:
    return ".".join(key)
