"""Runs trials under Tune, on a Ray that is already connected, and hands their results to the recorders."""

import logging
import os
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any
from unittest.mock import patch

import ray
from ray import tune

from balatro_cluster.training.driver import Run
from balatro_cluster.training.interruption import Interruption
from balatro_cluster.training.launch import Launch
from balatro_cluster.training.recorder import Progress
from balatro_cluster.training.reports import Iteration
from balatro_cluster.training.schedule import Schedule
from balatro_cluster.training.sites import HEAD_RESOURCE, Site
from balatro_cluster.training.trial import ITERATION, Plan, Trial

_TRIAL_RESTARTS = 2
_TUNE_SETTINGS = {
    # Tune's own handler stops without a checkpoint, and its loggers plot against iterations.
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "RAY_AIR_NEW_OUTPUT": "0",
}


def run_trials(
    runs: Sequence[Run],
    own_workers: list[str] | None,
    site: Site,
    on_progress: Callable[[Launch, Progress], None],
    interruption: Interruption,
) -> None:
    """Tune runs as many at a time as there are CPUs for."""
    listener = _Listener(runs, site.start_seconds, on_progress, interruption)
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    with patch.dict(os.environ, _TUNE_SETTINGS), warnings.catch_warnings(action="ignore"):
        # An experiment of Tune's for each run, so that each has its own folder and its own resources.
        experiments = [
            _experiment(number, run, own_workers, site, listener) for number, run in enumerate(runs)
        ]
        analysis = tune.run(experiments, callbacks=[listener], raise_on_failed_trial=False, verbose=0)
    for trial in analysis.trials:
        if trial.status == trial.ERROR:
            run = listener.run_of(trial)
            run.error = run.error or RuntimeError(trial.get_error())


def _experiment(
    number: int, run: Run, own_workers: list[str] | None, site: Site, listener: "_Listener"
) -> Any:
    folder, experiment = run.launch.folder, run.launch.experiment
    workers = experiment.workers.model_copy(update={"addresses": experiment.workers.addresses or own_workers})
    anywhere = not experiment.learner_on_head
    hosts = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    plan = Plan(
        # Tune writes the plan into the run folder, where a password must not be.
        experiment=experiment.model_copy(
            update={"redis": None, "workers": workers, "real_games": run.real_games}
        ),
        checkpoint=folder.latest_checkpoint(),
        first_stream=run.first_stream,
        learner_cpus=site.learner_cpus(experiment),
        gpu=experiment.learner.gpu
        and any(host.get("GPU", 0) >= 1 for host in hosts if anywhere or HEAD_RESOURCE in host),
        on_head=not anywhere,
    )
    storage, parent, name = folder.next_checkpoints(experiment)
    filesystem, root = storage.opened()
    return tune.Experiment(
        name=name,
        run=Trial,
        config={"plan": plan, "run": number},
        resources_per_trial=plan.resources(),
        stop=_Stopper(listener),
        storage_path=f"{root}/{parent}",
        storage_filesystem=filesystem,
        trial_dirname_creator=lambda trial: "trial",
        checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=True),
        max_failures=_TRIAL_RESTARTS,
    )


class _Listener(tune.Callback):
    """Keeps a run's first error for later, so that its trial still stops with a checkpoint."""

    def __init__(
        self,
        runs: Sequence[Run],
        start_seconds: float,
        on_progress: Callable[[Launch, Progress], None],
        interruption: Interruption,
    ) -> None:
        self._runs, self._on_progress, self._interruption = runs, on_progress, interruption
        self._under_way: set[Run] = set()
        self._start_seconds, self._idle_since = start_seconds, time.monotonic()

    def run_of(self, trial: Any) -> Run:
        number: int = trial.config["run"]
        return self._runs[number]

    def should_stop(self, result: dict[str, Any]) -> bool:
        run: Run = self._runs[result["config"]["run"]]
        iteration: Iteration = result[ITERATION]
        reached = Schedule(run.launch.experiment).ending(iteration.position)
        return bool(self._interruption.signal or run.error or reached)

    def should_stop_all(self) -> bool:
        """Ends a wait for a trial's process, which Tune would keep up for ever."""
        if self._under_way:
            self._idle_since = time.monotonic()
            return False
        if time.monotonic() - self._idle_since > self._start_seconds:
            raise TimeoutError(f"Ray did not start the trial within {self._start_seconds:g} seconds")
        return self._interruption.signal is not None

    def on_trial_start(self, *, trial: Any, **_: Any) -> None:
        self._under_way.add(self.run_of(trial))

    def on_trial_result(self, *, trial: Any, result: dict[str, Any], **_: Any) -> None:
        run = self.run_of(trial)
        self._attempt(run, lambda: self._on_progress(run.launch, run.recorder.add(result.pop(ITERATION))))

    def on_checkpoint(self, *, trial: Any, checkpoint: Any, **_: Any) -> None:
        run = self.run_of(trial)
        self._attempt(run, lambda: run.recorder.checkpointed(checkpoint.path))

    def on_trial_recover(self, *, trial: Any, **_: Any) -> None:
        self._under_way.discard(run := self.run_of(trial))
        self._attempt(run, run.recorder.rewind)

    def on_trial_complete(self, *, trial: Any, **_: Any) -> None:
        self._under_way.discard(self.run_of(trial))

    on_trial_error = on_trial_complete

    def _attempt(self, run: Run, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:
            run.error = run.error or error


class _Stopper(tune.Stopper):
    def __init__(self, listener: _Listener) -> None:
        self._listener = listener

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return self._listener.should_stop(result)

    def stop_all(self) -> bool:
        return self._listener.should_stop_all()

    def __getstate__(self) -> dict[str, Any]:
        """Tune files the stopper with its own state, which is never restored. Open files cannot go there."""
        return {}
