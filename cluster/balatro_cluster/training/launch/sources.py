"""What an experiment learns from besides its games: a saved policy, teachers and replays."""

from typing import TYPE_CHECKING

import balatro_policies
from balatro_cluster.experiments.schema import DEFAULT_GAMES, Experiment, flattened
from balatro_cluster.nodes.sent_files import located, origin
from balatro_cluster.training.notices import warn
from balatro_cluster.training.schedule import RunPosition, Schedule
from balatro_policies.lessons import check_replays
from balatro_policies.loading import AGENTS, names_a_class
from balatro_policies.network_settings import NetworkSettings

if TYPE_CHECKING:
    from balatro_policies.afterstate_policy import AfterstatePolicy
    from balatro_policies.saved import SavedPolicy


def with_sources(experiment: Experiment, position: RunPosition) -> Experiment:
    """Checks those that are still to be used, and makes their paths absolute, for other processes."""
    schedule = Schedule(experiment)
    stages = dict(experiment.stages)
    for name in list(stages)[max(schedule.number(schedule.next_start(position)) - 1, 0) :]:
        stage = stages[name]
        try:
            if stage.replays is not None:
                check_replays(located(stage.replays))
                stages[name] = stage.model_copy(update={"replays": str(origin(stage.replays))})
            if stage.teacher is not None:
                balatro_policies.load(located_agent(stage.teacher))
                stages[name] = stage.model_copy(update={"teacher": _agent(stage.teacher, experiment.env_id)})
        except ValueError as error:
            raise ValueError(f"stages.{name}: {error}") from error
    experiment = experiment.model_copy(update={"stages": stages})
    if experiment.start_from is None or position.steps:
        return experiment
    policy = starting_policy(experiment)
    if experiment.network not in (policy.network.settings, NetworkSettings()):
        raise ValueError(f"start_from {experiment.start_from} has another network; leave `network` out")
    theirs, ours = flattened(policy.settings.model_dump()), flattened(experiment.env.model_dump())
    if changed := [f"env.{key}={theirs[key]} (here {ours[key]})" for key in ours if ours[key] != theirs[key]]:
        warn(f"start_from {experiment.start_from} learned another task, with {', '.join(changed)}")
    # Without a baseline, fine-tuning could keep as its best a policy that is worse than its start.
    games = experiment.validation.games or DEFAULT_GAMES
    return experiment.model_copy(
        update={
            "start_from": _agent(experiment.start_from, experiment.env_id),
            "network": policy.network.settings,
            "validation": experiment.validation.model_copy(update={"games": games}),
        }
    )


def starting_policy(experiment: Experiment) -> "SavedPolicy | AfterstatePolicy":
    """With the settings that it learned with, which a shipped agent does not play with."""
    from balatro_policies.afterstate_policy import AfterstatePolicy  # These bring torch.
    from balatro_policies.saved import SavedPolicy
    from balatro_policies.trained import WEIGHTS

    assert experiment.start_from is not None
    name = _of_env(experiment.start_from, experiment.env_id)
    shipped = WEIGHTS / f"{name}.safetensors"
    try:
        policy = balatro_policies.load(
            shipped if name in AGENTS and shipped.exists() else located_agent(name)
        )
    except ValueError as error:
        raise ValueError(f"start_from: {error}") from error
    if not isinstance(policy, SavedPolicy | AfterstatePolicy):
        raise ValueError(f"start_from: {experiment.start_from} is not a saved policy; imitate it in a stage")
    if (env_id := policy.network.encoding.name) != experiment.env_id:
        raise ValueError(f"start_from: {experiment.start_from} plays {env_id}, not {experiment.env_id}")
    return policy


def located_agent(name_or_path: str) -> str:
    return name_or_path if name_or_path in AGENTS else located(name_or_path)


def _agent(name_or_path: str, env_id: str) -> str:
    is_named = name_or_path in AGENTS or names_a_class(name_or_path)
    return _of_env(name_or_path, env_id) if is_named else str(origin(name_or_path))


def _of_env(name: str, env_id: str) -> str:
    """In an experiment, `trained` is the network for its env's version, whichever is the strongest."""
    return f"trained-{env_id.rpartition('-')[2]}" if name == "trained" else name
