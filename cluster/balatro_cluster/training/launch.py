"""From a command's arguments to runs that are ready to train. All bad input is refused here, before Ray."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from balatro_cluster.experiments.files import find_experiment, load_experiment, load_trials
from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.store import Store, open_store
from balatro_cluster.training.runs.folder import HIDDEN_PASSWORD, RunFolder
from balatro_cluster.training.schedule import Position
from balatro_cluster.training.sites import Site
from balatro_cluster.training.sources import with_sources
from balatro_cluster.training.storage import Storage
from balatro_cluster.training.wins import WinKeeper


@dataclass(frozen=True, eq=False)
class Launch:
    folder: RunFolder
    experiment: Experiment
    overrides: Sequence[str]
    leaderboard: Store


@contextmanager
def new_runs(
    name_or_path: str, overrides: Sequence[str], out: Path, redis: str | None, site: Site
) -> Iterator[list[Launch]]:
    """One run, or one for each trial of a sweep."""
    experiments = [_with_redis(each, redis) for each in load_trials(find_experiment(name_or_path), overrides)]
    if len(experiments) > 1 and any(each.real_games.games for each in experiments):
        raise ValueError("a sweep's runs cannot share real games: remove `sweep` or `real_games`")
    experiments = [with_sources(each, Position()) for each in experiments]
    for experiment in experiments:
        site.check(experiment)
    _check_storage(experiments[0])
    leaderboard = _reachable_store(experiments[0], out)
    with ExitStack() as stack:
        yield [
            Launch(stack.enter_context(RunFolder.create(out, each.name)), each, overrides, leaderboard)
            for each in experiments
        ]


@contextmanager
def resumed_run(
    run: Path, overrides: Sequence[str], out: Path, redis: str | None, site: Site
) -> Iterator[list[Launch]]:
    with RunFolder.find(run, out) as folder:
        if folder.state.status == "finished":
            # It may have ended while the leaderboard was away, and may be refused below.
            finished = _with_redis(load_experiment(folder.config, overrides), redis)
            WinKeeper(folder, _reachable_store(finished, folder.out)).deliver()
        experiment = with_sources(_with_redis(folder.continuation(overrides), redis), folder.state.position)
        site.check(experiment)
        _check_storage(experiment)
        yield [Launch(folder, experiment, overrides, _reachable_store(experiment, folder.out))]


def _check_storage(experiment: Experiment) -> None:
    if experiment.checkpoint.storage:
        Storage(experiment.checkpoint.storage).check_writable()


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
