"""`balatro_cluster.train`: the `train` command, from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike, environ, fspath
from pathlib import Path

from balatro_cluster.experiments.schema import flattened
from balatro_cluster.store.redis import REDIS_VARIABLE
from balatro_cluster.training import train as training
from balatro_cluster.training.launch.interruption import catching_signals
from balatro_cluster.training.launch.launch import new_launch, resumed_launch
from balatro_cluster.training.launch.sites import ThisMachine
from balatro_cluster.training.runs.summary import RunSummary, summarise


@dataclass(frozen=True)
class TrainingResult:
    runs: list[RunSummary]

    @property
    def best(self) -> RunSummary:
        """The run whose best policy did best. Those measured on validation seeds come before the others."""
        return max(self.runs, key=lambda run: (run.best.validated, *run.best.rank) if run.best else ())


def train(
    experiment: str | PathLike[str] | None = None,
    overrides: Mapping[str, object] | Sequence[str] = (),
    *,
    resume: str | PathLike[str] | None = None,
    out: str | PathLike[str] = "runs",
    redis: str | None = None,
    callbacks: Sequence[type] = (),
) -> TrainingResult:
    """Trains a YAML file or a shipped experiment on this machine, or goes on with the run or search `resume`.

    `overrides` is `{"ppo.lr": 3e-4}` or `["ppo.lr=3e-4"]`, and `callbacks` are RLlib's or Tune's classes.
    Bad input raises ValueError. If every run fails, that raises RuntimeError; otherwise see each `status`.
    Ctrl-C writes a checkpoint, and returns the runs as `interrupted`.
    """
    if isinstance(overrides, Mapping):
        overrides = [f"{key}={_spelled(value)}" for key, value in flattened(dict(overrides)).items()]
    site = ThisMachine()
    listed = [overrides] if isinstance(overrides, str) else overrides
    rest = listed, Path(out).expanduser(), redis or environ.get(REDIS_VARIABLE), site
    if experiment is not None and resume is None:
        opened = new_launch(fspath(experiment), *rest)
    elif resume is not None and experiment is None:
        opened = resumed_launch(Path(resume).expanduser(), *rest)
    else:
        raise ValueError("give either an experiment or `resume`")
    with opened as launch, catching_signals() as interruption:
        training.train(launch, site, lambda run, progress: None, interruption, callbacks)
    if launch.runs and all(run.error for run in launch.runs):
        raise RuntimeError(launch.runs[0].failure) from launch.runs[0].error
    return TrainingResult(summarise(folder.path for folder in launch.folders))


def _spelled(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_spelled, value))}]"
    return "null" if value is None else str(value)
