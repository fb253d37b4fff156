"""A user's callbacks, and the optional libraries that an experiment needs."""

import importlib.util
from collections.abc import Sequence

from balatro_cluster.experiments.schema import Experiment
from balatro_envs.plugins import load_class


def check_extensions(experiment: Experiment) -> None:
    callback_classes(experiment)
    if experiment.has_selfplay and experiment.real_games.games:
        raise ValueError("self-play plays no real games; remove `real_games`, and measure there with `eval`")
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
    for_rllib = [each for each in classes if issubclass(each, RLlibCallback)]
    return for_rllib, [each for each in classes if issubclass(each, Callback)]
