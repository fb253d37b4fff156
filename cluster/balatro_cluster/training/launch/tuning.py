"""A sweep or a search in Tune's terms: its `param_space`, its searcher and its scheduler."""

import json
from types import SimpleNamespace
from typing import Any

from ray import tune
from ray.tune.schedulers import ASHAScheduler, PopulationBasedTraining
from ray.tune.search.basic_variant import BasicVariantGenerator

from balatro_cluster.experiments.spaces import Params, Range, Space
from balatro_cluster.training.launch.launch import Launch
from balatro_cluster.training.runs.folder import RunFolder

OBJECTIVE = "objective"
"""In every result of a search: the latest value of `search.metric`, which not every iteration has."""
_NO_LIMIT = 2**50


def tuning_of(launch: Launch) -> tuple[dict[str, Any], dict[str, Any]]:
    """Tune's `param_space`, and the options of its `TuneConfig`."""
    if launch.search is None:
        return {key: tune.grid_search(values) for key, values in launch.space.items()}, {}
    search, space = launch.template.search, _domains(launch.space)
    unfinished = [run.params for run in launch.runs]
    seed = launch.template.seed_for("search", len(launch.search.state.runs))
    options = {
        "num_samples": max((search.samples or 0) - len(launch.ended), len(unfinished)),
        "scheduler": _scheduler(launch),
    }
    if search.searcher == "random":
        return space, options | {"search_alg": BasicVariantGenerator(unfinished, random_state=seed)}
    from optuna import logging as optuna_logging
    from ray.tune.search.optuna import OptunaSearch

    optuna_logging.set_verbosity(optuna_logging.ERROR)
    optuna = OptunaSearch(space, OBJECTIVE, search.mode, unfinished, seed=seed)
    for folder in launch.ended:
        if history := objective_history(folder, search.metric):
            optuna.add_evaluated_point(folder.state.params, history[-1][1])
    return {}, options | {"search_alg": optuna}


def objective_history(folder: RunFolder, metric: str) -> list[tuple[int, float]]:
    """The steps and the value of each point of a run's curve."""
    lines = folder.metrics.read_text().split("\n")[:-1] if folder.metrics.exists() else []
    return [(row["steps"], row[metric]) for row in map(json.loads, lines) if metric in row]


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

        return PopulationBasedTraining(
            "steps",
            OBJECTIVE,
            search.mode,
            perturbation_interval=search.interval,
            hyperparam_mutations={
                key: each if key in ranges else space[key] for key, each in _domains(space).items()
            },
            custom_explore_fn=within_ranges,
            synch=True,  # Runs are compared at the same step, though they take turns on few CPUs.
            log_config=False,
        )
    return None
