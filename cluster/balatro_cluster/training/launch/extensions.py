"""A user's callbacks and network, and the optional libraries that an experiment needs."""

import importlib.util
import traceback
from collections.abc import Sequence

from balatro_cluster.experiments.schema import Experiment
from balatro_engine import Game
from balatro_envs.plugins import load_class
from balatro_policies.network_settings import NetworkSettings


def check_extensions(experiment: Experiment) -> None:
    callback_classes(experiment)
    if experiment.network.kind == "sets" and (experiment.network.custom or experiment.network.features):
        _try_network(experiment.network)
    if experiment.has_selfplay and experiment.real_games.games:
        raise ValueError("self-play plays no real games; remove `real_games`, and measure there with `eval`")
    for tracker, wanted in experiment.tracking:
        if wanted and importlib.util.find_spec(tracker) is None:
            raise ValueError(f"tracking.{tracker} needs its library: pip install 'balatro-rl[{tracker}]'")
    if experiment.search.searcher == "optuna" and importlib.util.find_spec("optuna") is None:
        raise ValueError("search.searcher needs its library: pip install 'balatro-rl[optuna]'")


def _try_network(settings: NetworkSettings) -> None:
    """A fault then shows at once, and leaves no dead run behind."""
    from balatro_policies.evaluator import Evaluator, build_value_network  # These bring torch.
    from balatro_policies.search import Context, search

    try:
        evaluator = Evaluator(build_value_network(settings))
        search(evaluator, [Game("A")], [Context(evaluator, 0, 0)])
    except Exception as error:  # The user's class may raise anything.
        raise ValueError(f"the network fails on a new game:\n{traceback.format_exc()}") from error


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
