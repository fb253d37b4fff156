"""A user's callbacks, and the experiment trackers that Ray integrates."""

import importlib.util
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from balatro_cluster.experiments.schema import Experiment
from balatro_envs.plugins import load_class

# Both libraries would otherwise report on their own use.
_NO_TELEMETRY = {"MLFLOW_DISABLE_TELEMETRY": "true", "WANDB_ERROR_REPORTING": "false"}


def check_extensions(experiment: Experiment) -> None:
    callback_classes(experiment)
    for tracker, wanted in experiment.tracking:
        if wanted and importlib.util.find_spec(tracker) is None:
            raise ValueError(f"tracking.{tracker} needs its library: pip install 'balatro-rl[{tracker}]'")
    if experiment.search.searcher == "optuna" and importlib.util.find_spec("optuna") is None:
        raise ValueError("search.searcher needs its library: pip install 'balatro-rl[optuna]'")


def callback_classes(experiment: Experiment, given: Sequence[type] = ()) -> tuple[list[type], list[type]]:
    """RLlib's and Tune's, from the experiment's `callbacks` and from those `given` in Python."""
    if not (classes := [*(load_class(name, object) for name in experiment.callbacks), *given]):
        return [], []
    from ray.rllib.callbacks.callbacks import RLlibCallback
    from ray.tune import Callback

    for each in classes:
        if not (isinstance(each, type) and issubclass(each, RLlibCallback | Callback)):
            raise ValueError(
                f"callbacks: {each!r} must be a subclass of RLlibCallback or of ray.tune.Callback"
            )
    return [c for c in classes if issubclass(c, RLlibCallback)], [
        c for c in classes if issubclass(c, Callback)
    ]


def trackers(experiment: Experiment) -> list[Any]:
    tracking, loggers = experiment.tracking, []
    if tracking.wandb or tracking.mlflow:
        os.environ.update(_NO_TELEMETRY | dict(os.environ))
    if tracking.wandb:
        from ray.air.integrations.wandb import WandbLoggerCallback

        # Its own folder would be Tune's, which goes with the run.
        folder = os.environ.get("WANDB_DIR", Path.cwd())
        loggers.append(WandbLoggerCallback(project=tracking.wandb, group=experiment.name, dir=str(folder)))
    if tracking.mlflow:
        from ray.air.integrations.mlflow import MLflowLoggerCallback

        loggers.append(MLflowLoggerCallback(tracking_uri=tracking.mlflow, experiment_name=experiment.name))
    return loggers
