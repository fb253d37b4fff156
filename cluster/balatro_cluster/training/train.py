"""Trains what a command has launched: each run is a Tune trial, and each trial holds an RLlib algorithm."""

import logging
import math
import os
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

import ray
from ray import tune

from balatro_cluster.experiments.files import load_experiment
from balatro_cluster.experiments.schema import DEFAULT_GAMES, Experiment
from balatro_cluster.real.gateway import served
from balatro_cluster.runtime.cpu_meter import CpuMeter
from balatro_cluster.runtime.gpus import nodes_with_gpus
from balatro_cluster.runtime.ray_internals import forgetting_results, saving_once, without_tracker_imports
from balatro_cluster.training.checkpoint import read_checkpoint
from balatro_cluster.training.launch.extensions import callback_classes
from balatro_cluster.training.launch.interruption import Interruption
from balatro_cluster.training.launch.launch import Launch
from balatro_cluster.training.launch.plan import Plan, Start, learner_cpus
from balatro_cluster.training.launch.sites import Site
from balatro_cluster.training.launch.trackers import trackers
from balatro_cluster.training.launch.tuning import OBJECTIVE, Objective, tuning_of
from balatro_cluster.training.notices import warn
from balatro_cluster.training.reports import REPORT
from balatro_cluster.training.runs.playoff import settle_best
from balatro_cluster.training.runs.storage import Storage
from balatro_cluster.training.schedule import RunPosition, Schedule
from balatro_cluster.training.stats import figures_among
from balatro_cluster.training.trial_events import OnProgress, TrialEvents

if TYPE_CHECKING:
    from balatro_cluster.training.staged import StagedAlgorithm

_TRIAL_RESTARTS = 2
_RANKING_GAMES = 400
_PATIENCE_SECONDS = 20  # This long after Ctrl-C, a play-off is cut short.
# Population-based training may still want a checkpoint that is not a trial's latest.
_TUNE_CHECKPOINTS = 4
_TUNE_SETTINGS = {
    # Tune's own handler stops without a checkpoint, and its loggers plot against iterations.
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "RAY_AIR_NEW_OUTPUT": "0",
    # A run is resumed from its folder, so Tune need not keep saving its own state.
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000",
}


def train(
    launch: Launch,
    site: Site,
    on_progress: OnProgress,
    interruption: Interruption,
    callbacks: Sequence[type] = (),
) -> None:
    """Trains each run from its folder's checkpoint, if it has one, until its end or an interruption.

    A run that breaks has an `error`, and does not stop the others.
    """
    template = launch.template
    for_rllib, for_tune = callback_classes(template, callbacks)
    # A sweep's runs share their processes, and a cluster's are out of sight.
    meter = CpuMeter() if site.one_machine and not launch.space else None
    for run in launch.runs:
        run.begin(launch.overrides, launch.leaderboard, meter)
    try:
        with ExitStack() as stack:
            real_games = stack.enter_context(served(template.real_games, launch.out))
            experiments = [template, *(run.experiment for run in launch.runs)]
            scratch, workers = stack.enter_context(site.running(experiments))

            def for_trial(experiment: Experiment) -> Experiment:
                addresses = experiment.workers.addresses or workers
                own = experiment.workers.model_copy(update={"addresses": addresses})
                # Tune writes the plan into its files, where a password must not be.
                return experiment.model_copy(update={"redis": None, "workers": own, "real_games": real_games})

            starts = {}
            for run in launch.runs:
                saved = run.folder.latest_checkpoint()
                starts[run.folder.name] = Start(
                    for_trial(run.experiment), run.params, saved, run.first_stream
                )
            gpus, runs_at_once = _gpus(launch, site)
            out, node = launch.out.absolute(), ray.get_runtime_context().get_node_id()
            plan = Plan(
                starts, for_trial(template), for_rllib, site.one_machine, gpus, runs_at_once, out, node
            )
            events = TrialEvents(launch, site.start_seconds, on_progress, interruption)
            if interruption.signal is None:
                _tune(launch, plan, scratch, events, [*(each() for each in for_tune), *trackers(template)])
        _settle(launch, lambda: interruption.older_than(_PATIENCE_SECONDS))
    except KeyboardInterrupt:
        pass
    except Exception as error:
        if not (unfinished := [run for run in launch.runs if run.folder.state.status == "running"]):
            raise
        for run in unfinished:
            run.error = run.error or error
    finally:
        for run in launch.runs:
            if run.folder.state.status == "running":
                run.conclude()


def _settle(launch: Launch, hurry: Callable[[], bool]) -> None:
    """Every run gets its figure on the same validation games, unless Ctrl-C leaves no time for them."""
    ended = [(folder, load_experiment(folder.config)) for folder in launch.ended]
    trained = [(run.folder, run.experiment) for run in launch.runs if not run.error]
    for folder, experiment in ended + trained:
        games = experiment.validation.games or (_RANKING_GAMES if launch.space else DEFAULT_GAMES)
        settle_best(folder, experiment, games, hurry)


def _tune(launch: Launch, plan: Plan, scratch: Storage, events: TrialEvents, callbacks: list[Any]) -> None:
    """Tune runs as many trials at a time as there are CPUs for."""
    param_space, search = tuning_of(launch)
    filesystem, root = scratch.opened()
    trial = type("Trial", (Trial,), {"plan": plan})
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    with (
        patch.dict(os.environ, _TUNE_SETTINGS),
        warnings.catch_warnings(action="ignore"),
        without_tracker_imports(),
        forgetting_results(),
        saving_once(),
    ):
        tune.Tuner(
            trial,
            param_space=param_space,
            tune_config=tune.TuneConfig(
                **search,
                reuse_actors=True,  # Starting a process, with torch and RLlib, takes seconds.
                trial_name_creator=lambda trial: events.name_trial(trial),
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name="tune",
                storage_path=root,
                storage_filesystem=filesystem,
                callbacks=[events, *callbacks],
                stop=events,
                checkpoint_config=tune.CheckpointConfig(_TUNE_CHECKPOINTS, checkpoint_at_end=True),
                failure_config=tune.FailureConfig(_TRIAL_RESTARTS),
                verbose=0,
            ),
        ).fit()


def _gpus(launch: Launch, site: Site) -> tuple[list[dict[str, float]], int]:
    """The nodes whose GPUs can be used, and how many runs will share them."""
    template = launch.template
    wanted = template.learner.gpu or "learner.gpu" in launch.space
    nodes, trouble = nodes_with_gpus() if wanted else ([], None)
    if trouble:
        warn(f"learning on the CPU, since torch cannot use the GPU: {trouble}")
    elif 0 < (gpus := sum(node["GPU"] for node in nodes)) < template.learner.count:
        warn(f"learning on the CPU, since each learner needs a GPU of its own, and Ray has {gpus:g}")
    cpus_a_run = template.reserved_runners + learner_cpus(template, site.one_machine)
    runs = template.search.samples or 0 if launch.search else len(launch.runs)
    return nodes, max(1, min(int(ray.cluster_resources()["CPU"] // cpus_a_run), runs))


class Trial(tune.Trainable):
    """Its config is the swept values alone, from which it builds the algorithm.

    The algorithm could be the trainable itself, but then one sweep could not cover several algorithms, one
    process could not serve several trials, and the command would have to import torch and RLlib too.
    """

    plan: Plan

    def __init__(self, config: dict[str, Any], storage: Any = None) -> None:
        self._tune_storage = storage  # Without it, RLlib leaves a folder in ~/ray_results.
        super().__init__(config, storage)

    @classmethod
    def default_resource_request(cls, config: dict[str, Any]) -> Any:
        return tune.PlacementGroupFactory(cls.plan.bundles(config))

    def setup(self, config: dict[str, Any]) -> None:
        self._start = self.plan.start(self.trial_name, config)
        # Built on first use, since after a failure or a pause Tune first loads a checkpoint of its own.
        self._algorithm: StagedAlgorithm | None = None
        self._saved_at, self._objective = -math.inf, Objective(self._start.experiment.search.metric)

    def reset_config(self, config: dict[str, Any]) -> bool:
        self.cleanup()
        self.setup(config)
        return True

    def step(self) -> dict[str, Any]:
        if (algorithm := self._algorithm) is None:
            saved = self._start.checkpoint
            with saved.fetched() if saved else nullcontext() as checkpoint:
                algorithm = self._build(checkpoint, self._start.first_stream)
        if self._plays_itself(algorithm.position) != self._is_selfplay:
            with tempfile.TemporaryDirectory() as folder:  # The next stage is of the other algorithm.
                algorithm.save_checkpoint(folder)
                algorithm.stop()
                algorithm = self._build(Path(folder), None)
        results, experiment = algorithm.train(), self._start.experiment
        flat = {"steps": results["steps"], "done": results["done"], **figures_among(results)}
        if experiment.search.samples:
            flat[OBJECTIVE] = self._objective.after(flat)
        due = time.monotonic() - self._saved_at >= experiment.checkpoint.seconds and flat["steps"] > 0
        return flat | {"should_checkpoint": due or algorithm.schedule.stage_over(algorithm.position)}

    def train(self) -> dict[str, Any]:
        """The report goes to the driver, but not into the result that Tune files with each checkpoint."""
        result = super().train()
        assert self._algorithm is not None
        return {**result, REPORT: self._algorithm.report}

    def save_checkpoint(self, checkpoint_dir: str) -> None:
        assert self._algorithm is not None
        self._algorithm.save_checkpoint(checkpoint_dir)
        self._saved_at = time.monotonic()

    def load_checkpoint(self, checkpoint: str) -> None:
        """The seed streams that were set aside for the run have been played by now."""
        self._build(Path(checkpoint), None)

    def cleanup(self) -> None:
        if self._algorithm is not None:
            self._algorithm.stop()

    def _plays_itself(self, position: RunPosition) -> bool:
        """Whether the iteration that follows is one of self-play."""
        schedule = Schedule(self._start.experiment)
        return schedule.stage(schedule.next_start(position)).is_selfplay

    def _build(self, checkpoint: Path | None, first_stream: int | None) -> "StagedAlgorithm":
        from balatro_cluster.training.ppo.algorithm import algorithm_config  # These two bring RLlib.
        from balatro_cluster.training.selfplay.algorithm import selfplay_config

        experiment, plan = self._start.experiment, self.plan
        position = read_checkpoint(checkpoint)[1] if checkpoint else RunPosition()
        self._is_selfplay = self._plays_itself(position)
        if self._is_selfplay:
            place = plan.place(self.trial_name)
            config = selfplay_config(experiment, plan.resources(experiment), place, plan.callbacks)
        else:
            config = algorithm_config(experiment, plan.resources(experiment), plan.callbacks)
        algorithm: StagedAlgorithm = config.algo_class(config, storage=self._tune_storage)
        self._algorithm = algorithm
        algorithm.start(checkpoint, first_stream)
        if checkpoint is not None:
            self._saved_at = time.monotonic()
        return algorithm
