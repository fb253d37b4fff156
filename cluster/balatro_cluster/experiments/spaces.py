"""What is under `sweep`: for each key, a list of values or a range. It becomes Tune's `param_space`."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from balatro_cluster.experiments.entries import NULLS, SWEEP, Entries, dotted
from balatro_cluster.experiments.schema import FIXED_KEYS, Experiment, split_list

_MOST_VALUES = 100
_MOST_KEYS = 30
# These hold for all the runs of a command.
_UNSWEPT = r"name|redis|checkpoint\.storage|callbacks|(search|tracking)\..*"
# What these name is looked into before Ray starts, and so before a search has drawn it.
_UNSEARCHED = r"env_id|start_from|backend|stages\..*\.(teacher|replays|games)"


@dataclass(frozen=True)
class Range:
    distribution: str
    """The name of Tune's function: `uniform`, `loguniform` or `randint`, which leaves out `high`."""
    low: int | float
    high: int | float

    @property
    def ends(self) -> list[float]:
        return [self.low, self.high - 1 if self.distribution == "randint" else self.high]


Space = dict[str, list[str] | Range]
Params = dict[str, str | int | float]
"""One run's values of the swept keys."""


def take_space(entries: Entries) -> tuple[Space, dict[str, str]]:
    """Removes what is under `sweep`. Returns the space, and where each of its keys was set."""
    found = {dotted(key[1:]): entries.by_key.pop(key) for key in list(entries.by_key) if key[0] == SWEEP}
    space: Space = {}
    for key, entry in found.items():
        if entry.value is None:
            continue
        if not key:
            raise ValueError(f"{entry.place}: sweep holds keys with lists, such as ppo.lr: [1e-3, 3e-4]")
        if re.fullmatch(_UNSWEPT, key):
            raise ValueError(f"{entry.place}: {key} cannot be swept")
        if len(space) == _MOST_KEYS:
            raise ValueError(f"{entry.place}: a sweep may have {_MOST_KEYS} keys")
        try:
            space[key] = _values(entry.value)
        except ValueError as error:
            raise ValueError(f"{entry.place}: sweep.{key} {error}") from None
    return space, {key: entry.place for key, entry in found.items()}


def _values(given: str | list[str]) -> list[str] | Range:
    if isinstance(given, str):
        call = re.fullmatch(r"(\w+) ?\((.*)\)", given)
        if call and call[1] != "choice":
            return _range(call[1], split_list(call[2]))
        given = split_list(call[2] if call else given)
    if not given or len(set(given)) < len(given):
        raise ValueError("must list one or more different values")
    if len(given) > _MOST_VALUES:
        raise ValueError(f"may list {_MOST_VALUES} values")
    return given


def _range(distribution: str, ends: list[str]) -> Range:
    if distribution not in ("uniform", "loguniform", "randint"):
        raise ValueError("must be a list, or one of choice, uniform, loguniform and randint")
    try:
        low, high = map(float, ends)
    except ValueError:
        raise ValueError(f"needs two numbers, as in {distribution}(1, 5)") from None
    if not (0 if distribution == "loguniform" else -math.inf) < low < high < math.inf:
        raise ValueError("needs the lower end first, and a loguniform range must be above 0")
    if distribution != "randint":
        return Range(distribution, low, high)
    if low % 1 or high % 1:
        raise ValueError("needs whole numbers")
    return Range(distribution, int(low), int(high))


def extremes(space: Space) -> list[Params]:
    """A few points that between them have every listed value and both ends of every range."""
    lists = {key: _examples(values) for key, values in space.items()}
    return [
        {key: values[min(place, len(values) - 1)] for key, values in lists.items()}
        for place in range(max(map(len, lists.values()), default=1))
    ]


def _examples(values: list[str] | Range) -> list[str] | list[float]:
    if isinstance(values, list):
        return values
    # The point between shows a range of fractions that was given to a key for whole numbers.
    between = [] if values.distribution == "randint" else [values.low + (values.high - values.low) / math.e]
    return [*between, *values.ends]


def check_search(space: Space, experiment: Experiment, path: Path) -> None:
    search = experiment.search
    for key, values in space.items():
        if search.samples is None and isinstance(values, Range):
            raise ValueError(f"{path}: sweep.{key} is a range, so set search.samples, the number of runs")
        if search.samples and re.fullmatch(_UNSEARCHED, key):
            raise ValueError(f"{path}: {key} can be swept, but not searched; give it one value")
        if search.scheduler == "pbt" and key.partition(".")[0] in FIXED_KEYS:
            raise ValueError(f"{path}: pbt changes values in mid-run, and {key} cannot change then")
    stages = list(experiment.stages.values())
    if space and search.samples and not (experiment.stop.ends or (stages and stages[-1].ends)):
        raise ValueError(f"{path}: a search's runs must end, so set stop.steps")


def run_name(name: str, params: Params) -> str:
    def label(value: str | float) -> object:
        return f"{value:.3g}" if isinstance(value, float) else None if value in NULLS else value

    return ",".join([name, *(f"{key.rpartition('.')[2]}={label(params[key])}" for key in params)])[:100]
