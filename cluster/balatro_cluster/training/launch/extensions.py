"""A user's callbacks, and the experiment trackers that Ray integrates."""

import importlib.util
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from balatro_cluster.experiments.schema import Experiment
from balatro_envs.plugins import load_class

_TRACKER_DEFAULTS = {
    # Both libraries would otherwise report on their own use.
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "WANDB_ERROR_REPORTING": "false",
    "MLFLOW_ALLOW_FILE_STORE": "true",  # A folder is the only store that mlflow-skinny has without a server.
}


def check_extensions(experiment: Experiment) -> None:
    callback_classes(experiment)
    for tracker, wanted in experiment.tracking:
        if wanted and importlib.util.find_spec(tracker) is None:
            raise ValueError(f"tracking.{tracker} needs its library: pip install 'balatro-rl[{tracker}]'")
    if experiment.search.searcher == "optuna" and importlib.util.find_spec("optuna") is None:
        raise ValueError("search.searcher needs its library: pip install 'balatro-rl[optuna]'")


def check_trackers(experiment: Experiment) -> None:
    """Such as for a missing key or a wrong URI, which would otherwise fail every run."""
    try:
        for logger in trackers(experiment):
            logger.setup()
    except Exception as error:  # Each library has errors of its own.
        raise ValueError(f"tracking: {error}") from error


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
    for_rllib = [each for each in classes if issubclass(each, RLlibCallback)]
    return for_rllib, [each for each in classes if issubclass(each, Callback)]


def trackers(experiment: Experiment) -> list[Any]:
    tracking, loggers = experiment.tracking, []
    if tracking.wandb or tracking.mlflow:
        os.environ.update(_TRACKER_DEFAULTS | dict(os.environ))
    if tracking.wandb:
        from ray.air.integrations.wandb import WandbLoggerCallback

        # Its own folder would be Tune's, which goes with the run.
        folder = os.environ.get("WANDB_DIR", Path.cwd())
        loggers.append(WandbLoggerCallback(project=tracking.wandb, group=experiment.name, dir=str(folder)))
    if tracking.mlflow:
        from ray.air.integrations.mlflow import MLflowLoggerCallback

        loggers.append(MLflowLoggerCallback(tracking_uri=tracking.mlflow, experiment_name=experiment.name))
    return loggers
