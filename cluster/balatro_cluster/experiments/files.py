"""From a YAML file and `key=value` overrides to checked experiments."""

import difflib
import itertools
import math
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, get_args, get_origin

import yaml
from pydantic import BaseModel, ValidationError

import balatro_envs
from balatro_cluster.experiments.entries import (
    NULLS,
    SWEEP,
    Entries,
    Entry,
    Key,
    dotted,
    parse_entries,
    read_entries,
)
from balatro_cluster.experiments.schema import DEFAULT_ENV, SELFPLAY_ENV, Experiment, Stage, split_list
from balatro_cluster.experiments.spaces import Params, Space, check_search, extremes, run_name, take_space
from balatro_envs.files import shipped_folder
from balatro_envs.plugins import load_class, search_folder

MAX_TRIALS = 64
_MAX_STAGES = 100
ANY_STAGE = "NAME"
_STAGES = "stages"


@dataclass(frozen=True)
class Study:
    """All that a file asks for: one run, a sweep over a grid, or a search."""

    name: str
    space: Space
    points: list[tuple[Params, Experiment]]
    """Every run of a grid. For a search, whose runs Tune draws, examples that reach each end of the space."""

    @property
    def is_search(self) -> bool:
        return bool(self.space and self.points[0][1].search.samples)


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
    study = load_study(path, overrides)
    if study.points[1:]:
        raise ValueError(f"{path}: this takes one experiment, and no sweep")
    return study.points[0][1]


def load_study(path: Path, overrides: Sequence[str] = ()) -> Study:
    """Raises a ValueError that names the first wrong key and where it was set."""
    search_folder(path.parent)
    entries = read_entries(path)
    for override in overrides:
        entries.add_override(override)
    space, places = take_space(entries)

    def point(params: Params) -> tuple[Params, Experiment]:
        return params, _build(_with(entries, params, places))

    examples = extremes(space)
    first = point(examples[0])[1]
    check_search(space, first, path)
    _check_played({*space, *(override.partition("=")[0].strip() for override in overrides)}, first)
    if first.search.samples is None:
        lists = [values for values in space.values() if isinstance(values, list)]
        if (count := math.prod(map(len, lists))) > MAX_TRIALS:
            raise ValueError(f"{path}: the sweep has {count:,} trials, and may have {MAX_TRIALS}")
        examples = [dict(zip(space, values, strict=True)) for values in itertools.product(*lists)]
    points = [(params, _named(experiment, params)) for params, experiment in map(point, examples)]
    return Study(first.name, space, points)


def _check_played(given: set[str], experiment: Experiment) -> None:
    """Refuses to override or sweep a goal, a deck or a stake that the file's curriculum would replace."""
    for setting in "goal", "deck", "stake":
        lists = {
            f"stages.{name}.curriculum.{setting}s": getattr(stage.curriculum, f"{setting}s")
            for name, stage in experiment.stages.items()
        }
        if f"env.{setting}" in given and lists and lists[last := [*lists][-1]] and last not in given:
            cleared = " ".join(f"{key}=null" for key in lists if lists[key])
            raise ValueError(f"{last} would be played in place of env.{setting}; add {cleared}")


def with_values(experiment: Experiment, params: Params) -> Experiment:
    """The experiment with the values that a search has chosen."""
    entries = parse_entries(dump_experiment(experiment).encode(), Path(experiment.name))
    return _build(_with(entries, params, dict.fromkeys(params, "the search")))


def _with(entries: Entries, params: Params, places: Mapping[str, str]) -> Entries:
    chosen = {
        tuple(key.split(".")): Entry(None if value in NULLS else str(value), places[key])
        for key, value in params.items()
    }
    return replace(entries, by_key=entries.by_key | chosen)


def _named(experiment: Experiment, params: Params) -> Experiment:
    return experiment.model_copy(update={"name": run_name(experiment.name, params)})


def _build(entries: Entries) -> Experiment:
    path = entries.source
    entries = replace(entries, by_key=_selfplay_defaults(entries) | entries.by_key)
    env_id = entries.by_key.get(("env_id",), Entry(DEFAULT_ENV, str(path)))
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
            nearest = _nearest(key, types | {(SWEEP,): None})
            raise ValueError(f"{entry.place}: unknown key {dotted(key)}; the nearest is {nearest}")
        if _holds_keys(types[key]):
            if entry.value is not None:
                example = next(other for other in types if other[:-1] == key)
                raise ValueError(f"{entry.place}: {dotted(key)} holds keys, such as {dotted(example)}")
            continue
        section = tree
        for name in key[:-1]:
            section = section.setdefault(name, {})
        section[key[-1]] = _typed(entry.value, types[key])

    # A stage with no keys, such as one set to null, is left out.
    tree[_STAGES] = {name: tree[_STAGES][name] for name in stages if name in tree.get(_STAGES, ())}
    tree["env"] = _validate(types["env",], tree.get("env", {}), ("env",), entries)
    experiment: Experiment = _validate(Experiment, tree, (), entries)
    for key, base in _plugins(experiment).items():
        if (plugin := entries.by_key.get(key)) and isinstance(plugin.value, str) and ":" in plugin.value:
            try:
                load_class(plugin.value, pkgutil.resolve_name(base))
            except ValueError as error:
                raise ValueError(f"{plugin.place}: {dotted(key)}: {error}") from error
    return experiment


def _selfplay_defaults(entries: Entries) -> dict[Key, Entry]:
    """With a stage of self-play, these keys default to what it needs."""
    kinds = (entry.value for key, entry in entries.by_key.items() if key[::2] == (_STAGES, "kind"))
    if not any(kind == "selfplay" or ":" in str(kind) for kind in kinds):
        return {}
    defaults: dict[Key, str] = {("env_id",): SELFPLAY_ENV, ("env", "autoplay"): "cards"}
    if entries.by_key.get(("start_from",), Entry(None, "")).value is None:
        defaults["network", "kind"] = "sets"
    return {key: Entry(value, str(entries.source)) for key, value in defaults.items()}


def _plugins(experiment: Experiment) -> dict[Key, str]:
    """The keys that may name a user's class, with its base. A base is imported only if it is needed."""
    network = "networks.value:ValueNetwork" if experiment.network.kind == "sets" else "network:BaseNetwork"
    plugins: dict[Key, str] = {
        ("env", "custom_reward"): "balatro_envs:RewardTerm",
        ("network", "custom"): f"balatro_policies.{network}",
        ("network", "features"): "balatro_policies.features:Features",
    }
    for name in experiment.stages:
        plugins[_STAGES, name, "kind"] = "balatro_cluster.training.selfplay.stage:SelfPlayStage"
        plugins[_STAGES, name, "selfplay", "loss"] = "balatro_policies.selfplay.loss:Loss"
    return plugins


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


def _validate(model: Any, values: dict[str, Any], section: Key, entries: Entries) -> Any:
    path = entries.source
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
            raise ValueError(f"{place}: {dotted(key)}: {reason}" if key else f"{path}: {reason}") from error
        given = "empty" if entry.value is None else repr(entry.value)[:200]
        raise ValueError(f"{entry.place}: {dotted(key)} is {given}: {reason}") from error


def _typed(value: object, kind: Any) -> object:
    kinds = kind, *get_args(kind)  # It may be optional.
    if {list, tuple} & set(map(get_origin, kinds)):
        return split_list(value or "") if isinstance(value, str | None) else value
    return _whole_number(value) if int in kinds else value


def _whole_number(value: object) -> object:
    """Reads `1e6` and `2.5e5`. Anything else is left for pydantic to take or refuse."""
    try:
        number = Decimal(value) if isinstance(value, str) else None
    except InvalidOperation:
        return value
    if number is not None and number.is_finite() and number.adjusted() < 19 and number == int(number):
        return int(number)
    return value


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _holds_keys(kind: Any) -> bool:
    return _is_section(kind) or get_origin(kind) is dict


def _nearest(key: Key, valid: dict[Key, Any]) -> str:
    def likeness(other: Key) -> float:
        # The last name counts most, so that a key in the wrong section is found too.
        last = difflib.SequenceMatcher(None, key[-1].lower()[:100], other[-1]).ratio()
        return 2 * last + difflib.SequenceMatcher(None, dotted(key).lower()[:100], dotted(other)).ratio()

    return dotted(max(valid, key=likeness))
