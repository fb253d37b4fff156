"""Ties Tune's trials to our runs: it hands each result and checkpoint to the run's recorder."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ray import tune

from balatro_cluster.training.launch.interruption import Interruption
from balatro_cluster.training.launch.launch import Launch
from balatro_cluster.training.launch.tuning import OBJECTIVE
from balatro_cluster.training.reports import REPORT, IterationReport, RunFailure
from balatro_cluster.training.runs.recorder import Progress
from balatro_cluster.training.runs.run import Run

OnProgress = Callable[[Run, Progress], None]


class TrialEvents(tune.Callback, tune.Stopper):  # type: ignore[misc]
    def __init__(
        self, launch: Launch, start_seconds: float, on_progress: OnProgress, interruption: Interruption
    ) -> None:
        self._launch, self._on_progress, self._interruption = launch, on_progress, interruption
        self._runs: dict[str, Run] = {}
        self._under_way = False
        self._start_seconds, self._idle_since = start_seconds, time.monotonic()

    def __getstate__(self) -> dict[str, Any]:
        """Tune files its callbacks with its own state, which is never restored. Locks cannot go there."""
        return {}

    def name_trial(self, trial: Any) -> str:
        """Gives a new trial its run, and that run's name."""
        launch = self._launch
        unstarted = (run for run in launch.runs if run not in self._runs.values())
        waiting = (run for run in unstarted if run.params == trial.config)
        if (run := next(waiting, None)) is None:
            run = launch.add_run(trial.config)
            run.begin(launch.overrides, launch.leaderboard)
        self._runs[trial.trial_id] = run
        return run.folder.name

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        """Whether the trial should stop, with a checkpoint."""
        return bool(self._interruption.signal or self._runs[trial_id].error)

    def stop_all(self) -> bool:
        """Ends a wait for a trial's process, which Tune would keep up for ever."""
        if self._under_way:
            self._idle_since = time.monotonic()
        elif time.monotonic() - self._idle_since > self._start_seconds:
            raise TimeoutError(f"Ray did not start the trial within {self._start_seconds:g} seconds")
        return self._interruption.signal is not None and not self._under_way

    def on_step_begin(self, *, trials: list[Any], **_: Any) -> None:
        self._under_way = any(trial.status == trial.RUNNING for trial in trials)

    def on_trial_start(self, *, trial: Any, **_: Any) -> None:
        self._under_way, run = True, self._runs[trial.trial_id]
        with run.noting_errors():
            if trial.config != run.params:
                run.change(trial.config)

    def on_trial_result(self, *, trial: Any, result: dict[str, Any], **_: Any) -> None:
        run = self._runs[trial.trial_id]
        report: IterationReport = result.pop(REPORT)
        with run.noting_errors():
            if report.failure is not None:
                raise RunFailure(report.failure)
            run.progress = run.recorder.add(report, result)
            self._on_progress(run, run.progress)
            if result["done"] and not self._interruption.signal and math.isnan(result.get(OBJECTIVE, 0)):
                raise RunFailure(
                    f"search.metric is {run.experiment.search.metric}, but the run has no such curve"
                )

    def on_checkpoint(self, *, trial: Any, checkpoint: Any, **_: Any) -> None:
        run = self._runs[trial.trial_id]
        if not isinstance(run.error, RunFailure):  # Such a run keeps its last sound checkpoint.
            with run.noting_errors(), checkpoint.as_directory() as folder:
                run.recorder.keep_checkpoint(Path(folder))

    def on_trial_complete(self, *, trial: Any, **_: Any) -> None:
        self._runs[trial.trial_id].conclude(stopped=self._interruption.signal is None)

    def on_trial_error(self, *, trial: Any, **_: Any) -> None:
        run = self._runs[trial.trial_id]
        # `trial.get_error()` reads the storage, which gets this file only later.
        run.error = run.error or RuntimeError(Path(trial.error_file).read_text(errors="replace"))
        run.conclude()
