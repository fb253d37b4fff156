"""Weights & Biases and MLflow, through Ray's integrations. Their faults never end training."""

import math
import os
import time
from pathlib import Path
from typing import Any

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.runtime.ray_internals import raise_wandb_error
from balatro_cluster.training.notices import warn

_DEFAULTS = {
    # Both libraries would otherwise report on their own use.
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "WANDB_ERROR_REPORTING": "false",
    "MLFLOW_ALLOW_FILE_STORE": "true",  # A folder is the only store that mlflow-skinny has without a server.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",  # Training waits for each request.
}
_REST_SECONDS = 60


def check_trackers(experiment: Experiment) -> None:
    """Refuses a wrong URI, or a key that is missing or not accepted."""
    try:
        for name, logger in _loggers(experiment).items():
            logger.setup()
            if name == "wandb":
                import wandb

                if wandb.setup().settings.mode not in ("offline", "disabled"):
                    wandb.login(verify=True, prompt=False)
    except Exception as error:  # Each library has errors of its own.
        raise ValueError(f"tracking: {error}") from error


def trackers(experiment: Experiment) -> list[Any]:
    """Tune's callbacks."""
    loggers = _loggers(experiment)
    for name, logger in loggers.items():
        for hook in "setup", "log_trial_start", "log_trial_result", "log_trial_end":
            setattr(logger, hook, _Guarded(name, logger, hook))
    return list(loggers.values())


class _Guarded:
    """A logger's method, which warns where it would raise. Results are then left out for a while."""

    def __init__(self, name: str, logger: Any, hook: str) -> None:
        self._name, self._logger, self._hook = name, logger, hook
        self._failed_at = -math.inf

    def __call__(self, *arguments: Any, **options: Any) -> None:
        if self._hook == "log_trial_result" and time.monotonic() - self._failed_at < _REST_SECONDS:
            return
        try:
            if self._name == "wandb" and self._hook in ("log_trial_result", "log_trial_end"):
                raise_wandb_error(self._logger, next(each for each in arguments if hasattr(each, "trial_id")))
            getattr(type(self._logger), self._hook)(self._logger, *arguments, **options)
        except Exception as error:  # Each library has errors of its own.
            if self._failed_at == -math.inf:
                cause = (str(error).strip() or repr(error)).splitlines()[-1]
                warn(f"tracking.{self._name} is missing data, which the run folder has: {cause}")
            self._failed_at = time.monotonic()


def _loggers(experiment: Experiment) -> dict[str, Any]:
    tracking, loggers = experiment.tracking, dict[str, Any]()
    if tracking.wandb or tracking.mlflow:
        os.environ.update(_DEFAULTS | dict(os.environ))
    if tracking.wandb:
        from ray.air.integrations.wandb import WandbLoggerCallback

        # Its own folder would be Tune's, which goes with the run.
        folder = os.environ.get("WANDB_DIR", Path.cwd())
        loggers["wandb"] = WandbLoggerCallback(tracking.wandb, experiment.name, dir=str(folder))
    if tracking.mlflow:
        from ray.air.integrations.mlflow import MLflowLoggerCallback

        # MLflow takes a parameter once, and population-based training changes them.
        loggers["mlflow"] = MLflowLoggerCallback(
            tracking.mlflow, experiment_name=experiment.name, log_params_on_trial_end=True
        )
    return loggers
