"""A sweep or a search in Tune's terms: its `param_space`, its searcher and its scheduler."""

import json
import math
from collections import deque
from statistics import fmean
from types import SimpleNamespace
from typing import Any

from ray import tune
from ray.tune.schedulers import ASHAScheduler, PopulationBasedTraining
from ray.tune.search.basic_variant import BasicVariantGenerator

from balatro_cluster.experiments.spaces import Params, Range, Space
from balatro_cluster.training.launch.launch import Launch
from balatro_cluster.training.runs.folder import RunFolder
from balatro_cluster.training.stats import JUDGED_GAMES, Figures

OBJECTIVE = "objective"
"""In every result of a search: the value by which runs are compared."""
_MEETING = "meeting"
_NO_LIMIT = 2**50
_MOST_LISTED = 20


class Objective:
    """The latest value of a curve. A mean over episodes is taken over enough of them, not one iteration's."""

    def __init__(self, metric: str) -> None:
        self._metric = metric
        self._pooled = metric.startswith(("episodes/", "reward/")) and metric != "episodes/count"
        self._points: deque[tuple[float, float]] = deque()

    def after(self, figures: Figures) -> float:
        """It is NaN until the curve has a point."""
        points = self._points
        if self._metric in figures:
            weight = figures["episodes/count"] if self._pooled else JUDGED_GAMES
            points.append((figures[self._metric], weight))
            while sum(games for _, games in points) - points[0][1] >= JUDGED_GAMES:
                points.popleft()
        return fmean(*zip(*points, strict=True)) if points else math.nan


class Population(PopulationBasedTraining):  # type: ignore[misc]
    """Its runs meet once all have passed the next multiple of `interval` steps.

    Ray's clock here is the count of meetings. On a clock of steps, which come in batches and need not start
    at 0, it can set the next meeting at a time that every run has reached, and then runs none.
    """

    def __init__(self, interval: int, furthest: int, **options: Any) -> None:
        super().__init__(
            _MEETING, OBJECTIVE, perturbation_interval=1, synch=True, log_config=False, **options
        )
        self._interval, self._meetings = interval, 0
        self._steps: dict[Any, int] = {}
        self._plan_meeting(furthest)

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> str:
        if arrived := result["steps"] >= self._meeting_steps:
            self._steps[trial] = result["steps"]
        clocked = result | {_MEETING: self._meetings + arrived}
        decision: str = super().on_trial_result(tune_controller, trial, clocked)
        if arrived and self._steps.keys() >= set(tune_controller.get_live_trials()):
            self._meetings += 1
            self._plan_meeting(max(self._steps.values()))
        return decision

    def choose_trial_to_run(self, tune_controller: Any) -> Any:
        """If the run that all waited for has ended, one goes on, and its next result holds the meeting."""
        live = list(tune_controller.get_live_trials())
        stuck = live and all(trial.status == trial.PAUSED for trial in live)
        return super().choose_trial_to_run(tune_controller) or (live[0] if stuck else None)

    def _plan_meeting(self, furthest: int) -> None:
        self._meeting_steps = (furthest // self._interval + 1) * self._interval
        self._steps.clear()


def tuning_of(launch: Launch) -> tuple[dict[str, Any], dict[str, Any]]:
    """Tune's `param_space`, and the options of its `TuneConfig`."""
    if launch.search is None:
        return {key: tune.grid_search(values) for key, values in launch.space.items()}, {}
    search, space = launch.template.search, _domains(launch.space)
    unfinished = [run.params for run in launch.runs]
    seed = launch.template.seed_for("search", len(launch.search.state.runs))
    samples = max((search.samples or 0) - len(launch.ended), len(unfinished))
    options = {"num_samples": samples, "scheduler": _scheduler(launch)}
    if search.searcher == "random":
        return space, options | {"search_alg": BasicVariantGenerator(unfinished, random_state=seed)}
    from optuna import logging as optuna_logging
    from optuna.samplers import TPESampler
    from ray.tune.search.optuna import OptunaSearch

    optuna_logging.set_verbosity(optuna_logging.ERROR)
    # Optuna's own ten draws at random would be the whole of a small search.
    sampler = TPESampler(n_startup_trials=min(10, math.ceil((search.samples or 0) / 3)), seed=seed)
    optuna = OptunaSearch(space, OBJECTIVE, search.mode, unfinished, sampler)
    for folder in launch.ended:
        if history := objective_history(folder, search.metric):
            optuna.add_evaluated_point(folder.state.params, history[-1][1])
    return {}, options | {"search_alg": optuna}


def objective_history(folder: RunFolder, metric: str) -> list[tuple[int, float]]:
    """The steps and the objective at each point of a run's curve."""
    lines = folder.metrics.read_text().split("\n")[:-1] if folder.metrics.exists() else []
    objective = Objective(metric)
    return [(row["steps"], objective.after(row)) for row in map(json.loads, lines) if metric in row]


def _domains(space: Space) -> dict[str, Any]:
    return {
        key: getattr(tune, values.distribution)(values.low, values.high)
        if isinstance(values, Range)
        else tune.choice(values)
        for key, values in space.items()
    }


def _scheduler(launch: Launch) -> Any:
    search, space = launch.template.search, launch.space
    if search.scheduler == "asha":
        asha = ASHAScheduler("steps", OBJECTIVE, search.mode, _NO_LIMIT, search.interval, reduction_factor=2)
        for folder in launch.ended:  # A resumed search compares its runs with those that have ended too.
            trial = SimpleNamespace(trial_id=folder.name)
            asha.on_trial_add(None, trial)
            for steps, value in objective_history(folder, search.metric):
                asha.on_trial_result(None, trial, {"steps": steps, OBJECTIVE: value})
        return asha
    if search.scheduler == "pbt":
        ranges = {key: values.ends for key, values in space.items() if isinstance(values, Range)}

        def within_ranges(params: Params) -> Params:
            return params | {key: min(max(params[key], low), high) for key, (low, high) in ranges.items()}

        furthest = max((run.folder.state.steps for run in launch.runs), default=0)
        return Population(
            search.interval or 1,
            furthest,
            mode=search.mode,
            hyperparam_mutations=mutations(space),
            custom_explore_fn=within_ranges,
        )
    return None


def mutations(space: Space) -> dict[str, Any]:
    """PBT steps along a list. A number it multiplies by 0.8 or 1.2 and rounds, so 1 and 2 would stay."""
    varied = _domains(space)
    for key, values in space.items():
        if isinstance(values, list):
            varied[key] = values
        elif values.distribution == "randint" and values.high - values.low <= _MOST_LISTED:
            varied[key] = list(range(int(values.low), int(values.high)))
    return varied
