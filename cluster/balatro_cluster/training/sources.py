"""What an experiment learns from besides its games: a saved policy, teachers and replays."""

from pathlib import Path
from typing import TYPE_CHECKING

import balatro_policies
from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.schedule import Position, Schedule
from balatro_policies.lessons import check_replays
from balatro_policies.loading import AGENTS
from balatro_policies.network_settings import NetworkSettings

if TYPE_CHECKING:
    from balatro_policies.network import BaseNetwork


def with_sources(experiment: Experiment, position: Position) -> Experiment:
    """Checks those that are still to be used, and makes their paths absolute, for other processes."""
    schedule = Schedule(experiment)
    stages = dict(experiment.stages)
    for name in list(stages)[max(schedule.number(schedule.onward(position)) - 1, 0) :]:
        stage = stages[name]
        try:
            if stage.replays is not None:
                check_replays(Path(stage.replays).expanduser())
                stages[name] = stage.model_copy(update={"replays": _absolute(stage.replays)})
            if stage.teacher is not None:
                balatro_policies.load(stage.teacher)
                stages[name] = stage.model_copy(update={"teacher": _agent(stage.teacher)})
        except ValueError as error:
            raise ValueError(f"stages.{name}: {error}") from error
    experiment = experiment.model_copy(update={"stages": stages})
    if experiment.start_from is None or position.steps:
        return experiment
    network = starting_network(experiment).settings
    if experiment.network not in (network, NetworkSettings()):
        raise ValueError(f"start_from {experiment.start_from} has another network; leave `network` out")
    return experiment.model_copy(update={"start_from": _agent(experiment.start_from), "network": network})


def starting_network(experiment: Experiment) -> "BaseNetwork":
    from balatro_policies.saved import SavedPolicy  # It brings torch.

    assert experiment.start_from is not None
    try:
        policy = balatro_policies.load(experiment.start_from)
    except ValueError as error:
        raise ValueError(f"start_from: {error}") from error
    if not isinstance(policy, SavedPolicy):
        raise ValueError(f"start_from: {experiment.start_from} is not a saved policy; imitate it in a stage")
    if (env_id := policy.network.encoding.name) != experiment.env_id:
        raise ValueError(f"start_from: {experiment.start_from} plays {env_id}, not {experiment.env_id}")
    return policy.network


def _agent(name_or_path: str) -> str:
    return name_or_path if name_or_path in AGENTS else _absolute(name_or_path)


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())
