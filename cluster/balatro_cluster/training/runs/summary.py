"""Runs at a glance, for `runs list` and for what `train` returns. Nothing here changes a run."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from balatro_cluster.experiments.schema import flattened
from balatro_cluster.training.runs.folder import RunFolder, RunState, Strength, is_training


@dataclass
class RunSummary:
    name: str
    path: Path
    status: str
    """That of `run.json`, or `killed`, or `unreadable`."""
    steps: int = 0
    """Those of its checkpoint."""
    best: Strength | None = None
    """How its best policy did: on validation seeds if it has played them, and otherwise in training."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Those in which it differs from the runs that it is listed with."""

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"best": self.best and self.best.model_dump()}


def runs_under(out: Path) -> list[RunSummary]:
    return summarise(sorted(file.parent for file in out.glob("*/run.json")))


def summarise(paths: Iterable[Path]) -> list[RunSummary]:
    runs = [_summary(RunFolder(path)) for path in paths]
    # A key that a run lacks, as one of an older release may, is no difference.
    values: dict[str, set[str]] = {}
    for run in runs:
        for key, value in run.settings.items():
            values.setdefault(key, set()).add(repr(value))
    for run in runs:
        run.settings = {key: value for key, value in run.settings.items() if len(values[key]) > 1}
    return runs


def status_of(path: Path, state: RunState) -> str:
    return "killed" if state.status == "running" and not is_training(path) else state.status


def as_text(path: Path | str) -> str:
    """Bytes that are not UTF-8 are spelled out, since JSON cannot hold them."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _summary(folder: RunFolder) -> RunSummary:
    try:
        state = RunState.model_validate_json((folder.path / "run.json").read_bytes())
        tree = yaml.safe_load(folder.config.read_bytes())
    except (OSError, ValidationError, yaml.YAMLError):
        return RunSummary(folder.name, folder.path, "unreadable")
    settings = flattened(tree) | {"stages": list(tree.get("stages") or ())} if isinstance(tree, dict) else {}
    settings.pop("name", None)
    status = status_of(folder.path, state)
    return RunSummary(folder.name, folder.path, status, state.steps, state.strength, settings)
