"""From a command's arguments to a run that is ready to train. All bad input is refused here, before Ray."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from gymnasium.vector.utils import create_empty_array

import balatro_envs
from balatro_cluster.experiment import Experiment
from balatro_cluster.experiment_file import find_experiment, load_experiment
from balatro_cluster.machine import usable_cpus
from balatro_cluster.store import Store, open_store
from balatro_cluster.training.run_folder import HIDDEN_PASSWORD, RunFolder

# The learner holds a batch about this many times over: as sampled, joined, and shuffled.
_BATCH_COPIES = 4


@dataclass(frozen=True)
class Launch:
    folder: RunFolder
    experiment: Experiment
    overrides: Sequence[str]
    leaderboard: Store


@contextmanager
def new_run(name_or_path: str, overrides: Sequence[str], out: Path, redis: str | None) -> Iterator[Launch]:
    experiment = _with_redis(load_experiment(find_experiment(name_or_path), overrides), redis)
    check_fits_this_machine(experiment)
    leaderboard = _reachable_store(experiment, out)
    with RunFolder.create(out, experiment.name) as folder:
        yield Launch(folder, experiment, overrides, leaderboard)


@contextmanager
def resumed_run(run: Path, overrides: Sequence[str], out: Path, redis: str | None) -> Iterator[Launch]:
    with RunFolder.find(run, out) as folder:
        experiment = _with_redis(folder.continuation(overrides), redis)
        check_fits_this_machine(experiment)
        yield Launch(folder, experiment, overrides, _reachable_store(experiment, folder.out))


def check_fits_this_machine(experiment: Experiment) -> None:
    """Ray would wait for ever for CPUs that do not exist."""
    runners, learner = experiment.rollout.runners, experiment.learner.cpus
    if runners + learner > usable_cpus():
        raise ValueError(
            f"rollout.runners ({runners}) and learner.cpus ({learner}) need {runners + learner} CPUs, "
            f"but this machine has {usable_cpus()}"
        )
    observation = create_empty_array(balatro_envs.encoding_named(experiment.env_id).observation_space)
    assert isinstance(observation, dict)
    needed = _BATCH_COPIES * experiment.rollout.batch * sum(array.nbytes for array in observation.values())
    if needed > (memory := psutil.virtual_memory().total):
        raise ValueError(
            f"rollout.envs and rollout.steps make a batch that needs {needed / 1e9:,.0f} GB, "
            f"but this machine has {memory / 1e9:,.0f} GB"
        )


def _with_redis(experiment: Experiment, redis: str | None) -> Experiment:
    return experiment.model_copy(update={"redis": redis}) if redis else experiment


def _reachable_store(experiment: Experiment, out: Path) -> Store:
    if experiment.redis and HIDDEN_PASSWORD in experiment.redis:
        raise ValueError(
            f"redis is {experiment.redis}, without its password; give the whole URL with --redis"
        )
    store = open_store(out, experiment.redis)
    store.boards()
    return store
