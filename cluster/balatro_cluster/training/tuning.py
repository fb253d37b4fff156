"""Runs a trial under Tune, on a Ray that is already connected, and hands its results to the recorder."""

import logging
import os
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ray
from pyarrow.fs import LocalFileSystem
from ray import tune

from balatro_cluster.experiment import Experiment, Stop
from balatro_cluster.training.interruption import Interruption
from balatro_cluster.training.recorder import Progress, Recorder
from balatro_cluster.training.reports import Iteration
from balatro_cluster.training.run_folder import RunFolder
from balatro_cluster.training.trial import ITERATION, Plan, Trial

_TRIAL_RESTARTS = 2
_START_SECONDS = 600
_TUNE_SETTINGS = {
    # Tune's own handler stops without a checkpoint, and its loggers plot against iterations.
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "RAY_AIR_NEW_OUTPUT": "0",
}


def run_trial(
    folder: RunFolder,
    experiment: Experiment,
    first_stream: int,
    recorder: Recorder,
    on_progress: Callable[[Progress], None],
    interruption: Interruption,
) -> None:
    checkpoint = folder.state.checkpoint
    plan = Plan(
        # Tune writes the plan into the run folder, where a password must not be.
        experiment=experiment.model_copy(update={"redis": None}),
        checkpoint=checkpoint and str(folder.path.resolve() / checkpoint),
        first_stream=first_stream,
        gpu=experiment.learner.gpu and ray.cluster_resources().get("GPU", 0) >= 1,
    )
    listener = _Listener(recorder, on_progress)
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    with patch.dict(os.environ, _TUNE_SETTINGS), warnings.catch_warnings(action="ignore"):
        analysis = tune.run(
            Trial,
            config={"plan": plan},
            resources_per_trial=plan.resources(),
            stop=_Stopper(experiment.stop, interruption, listener),
            callbacks=[listener],
            storage_path=str(folder.checkpoints.resolve()),
            storage_filesystem=LocalFileSystem(),
            name=f"start-{len(folder.state.starts):04}",
            trial_dirname_creator=lambda trial: "trial",
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=True),
            max_failures=_TRIAL_RESTARTS,
            raise_on_failed_trial=False,
            verbose=0,
        )
    if listener.error is not None:
        raise listener.error
    (trial,) = analysis.trials
    if trial.status == trial.ERROR:
        raise RuntimeError(trial.get_error())


class _Stopper(tune.Stopper):
    def __init__(self, stop: Stop, interruption: Interruption, listener: "_Listener") -> None:
        self._stop = stop
        self._interruption = interruption
        self._listener = listener

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        iteration: Iteration = result[ITERATION]
        reached = self._stop.reached(iteration.steps, iteration.seconds)
        return bool(reached or self._interruption.signal or self._listener.error)

    def stop_all(self) -> bool:
        """Ends a wait for the trial's process, which Tune would keep up for ever."""
        waiting_since = self._listener.waiting_since
        if waiting_since is None:
            return False
        if time.monotonic() - waiting_since > _START_SECONDS:
            self._listener.error = TimeoutError(
                f"Ray did not start the trial within {_START_SECONDS} seconds"
            )
        return bool(self._interruption.signal or self._listener.error)

    def __getstate__(self) -> dict[str, Any]:
        """Tune files the stopper with its own state, which is never restored. Open files cannot go there."""
        return {}


class _Listener(tune.Callback):
    """Keeps the first error for later, so that the trial still stops with a checkpoint."""

    def __init__(self, recorder: Recorder, on_progress: Callable[[Progress], None]) -> None:
        self._recorder = recorder
        self._on_progress = on_progress
        self.error: Exception | None = None
        self.waiting_since: float | None = time.monotonic()

    def on_trial_start(self, **_: Any) -> None:
        self.waiting_since = None

    def on_trial_result(self, *, result: dict[str, Any], **_: Any) -> None:
        self._attempt(lambda: self._on_progress(self._recorder.add(result.pop(ITERATION))))

    def on_checkpoint(self, *, checkpoint: Any, **_: Any) -> None:
        self._attempt(lambda: self._recorder.checkpointed(Path(checkpoint.path)))

    def on_trial_recover(self, **_: Any) -> None:
        self.waiting_since = time.monotonic()
        self._attempt(self._recorder.rewind)

    def _attempt(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:
            self.error = self.error or error
