"""What an experiment learns from besides its games: a saved policy, teachers and replays."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import balatro_policies
from balatro_cluster.experiments.schema import DEFAULT_GAMES, SELFPLAY_ENV, Experiment, flattened
from balatro_cluster.nodes.sent_files import located, origin
from balatro_cluster.training.notices import warn
from balatro_cluster.training.schedule import RunPosition, Schedule
from balatro_policies.lessons import check_replays
from balatro_policies.loading import AGENTS, names_a_class, without_search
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
            if stage.games is not None:
                stored_games(stage.games)
                stages[name] = stage.model_copy(update={"games": str(origin(stage.games))})
            if stage.teacher is not None:
                if stage.is_selfplay:
                    network = selfplay_teacher(stage.teacher).network
                    if experiment.env.endless and network.settings.kind == "afterstate":
                        raise ValueError(f"{stage.teacher} values only a win, so it cannot teach `endless`")
                else:
                    balatro_policies.load(located_agent(stage.teacher))
                stages[name] = stage.model_copy(update={"teacher": _agent(stage.teacher, experiment)})
        except ValueError as error:
            raise ValueError(f"stages.{name}: {error}") from error
    experiment = experiment.model_copy(update={"stages": stages})
    if experiment.start_from is None or position.steps:
        return experiment
    policy = starting_policy(experiment)
    if experiment.network not in (policy.network.settings, NetworkSettings()):
        raise ValueError(f"start_from {experiment.start_from} has another network; leave `network` out")
    if experiment.has_selfplay and not policy.network.settings.values_afterstates:
        raise ValueError(
            f"self-play needs a network that values afterstates, and {experiment.start_from} has none"
        )
    if policy.network.settings.kind == "sets" and not experiment.only_selfplay:
        raise ValueError(f"start_from {experiment.start_from} learns only by stages of `kind: selfplay`")
    if policy.network.settings.features and experiment.backend == "workers":
        raise ValueError("engine workers run no features of your own: set `backend: local`")
    theirs, ours = flattened(policy.settings.model_dump()), flattened(experiment.env.model_dump())
    if experiment.only_selfplay:  # It reads no other settings.
        ours = {key: ours[key] for key in ("goal", "deck", "stake", "autoplay", "effort")}
    if changed := [f"env.{key}={theirs[key]} (here {ours[key]})" for key in ours if ours[key] != theirs[key]]:
        warn(f"start_from {experiment.start_from} learned another task, with {', '.join(changed)}")
    # Without a baseline, fine-tuning could keep as its best a policy that is worse than its start.
    games = experiment.validation.games or DEFAULT_GAMES
    validation = experiment.validation.model_copy(update={"games": games})
    start = {"start_from": _agent(experiment.start_from, experiment), "network": policy.network.settings}
    return experiment.model_copy(update=start | {"validation": validation})


def starting_policy(experiment: Experiment) -> "SavedPolicy | AfterstatePolicy":
    """With the settings that it learned with, which a shipped agent does not play with."""
    from balatro_policies.afterstate_policy import AfterstatePolicy  # These bring torch.
    from balatro_policies.saved import SavedPolicy
    from balatro_policies.trained import WEIGHTS

    assert experiment.start_from is not None
    name = _of_env(experiment.start_from, experiment)
    shipped = WEIGHTS / f"{name}.safetensors"
    is_shipped = name in AGENTS and shipped.exists()
    try:
        policy = balatro_policies.load(shipped if is_shipped else located_agent(name))
    except ValueError as error:
        raise ValueError(f"start_from: {error}") from error
    if not isinstance(policy, SavedPolicy | AfterstatePolicy):
        raise ValueError(f"start_from: {experiment.start_from} is not a saved policy; imitate it in a stage")
    encoding = getattr(policy.network, "encoding", None)
    if (env_id := encoding.name if encoding else SELFPLAY_ENV) != experiment.env_id:
        raise ValueError(f"start_from: {experiment.start_from} plays {env_id}, not {experiment.env_id}")
    return policy


def selfplay_teacher(name: str) -> "AfterstatePolicy":
    from balatro_policies.afterstate_policy import AfterstatePolicy  # It brings torch.

    if not isinstance(teacher := balatro_policies.load(located_agent(name)), AfterstatePolicy):
        raise ValueError(
            f"a teacher of self-play must value afterstates, as `trained` does, and {name} does not"
        )
    return teacher


def stored_games(source: str) -> list[Path]:
    from balatro_policies.selfplay.sources import source_files  # It brings pyarrow.

    return source_files(Path(located(source)).expanduser())


def located_agent(name_or_path: str) -> str:
    plain = without_search(name_or_path)
    return name_or_path if plain in AGENTS else located(plain) + name_or_path.removeprefix(plain)


def _agent(name_or_path: str, experiment: Experiment) -> str:
    plain = without_search(name_or_path)
    if plain in AGENTS or names_a_class(plain):
        return _of_env(name_or_path, experiment)
    return str(origin(plain)) + name_or_path.removeprefix(plain)


def _of_env(name: str, experiment: Experiment) -> str:
    """In an experiment, `trained` is the strongest network that it can use, which is one for its env."""
    if name != "trained":
        return name
    kinds = {experiment.network.kind, *(stage.kind for stage in experiment.stages.values())}
    if experiment.only_selfplay and not kinds & {"afterstate", "td"}:
        return max(each for each in AGENTS if re.fullmatch(r"trained-v\d", each))
    return f"trained-{experiment.env_id.rpartition('-')[2]}"
