"""From a command's arguments to runs that are ready to train. All bad input is refused here, before Ray."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from balatro_cluster.experiments.files import find_experiment, load_experiment, load_study, with_values
from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.experiments.spaces import Params, Space, run_name
from balatro_cluster.nodes.sent_files import located, origin
from balatro_cluster.store import Store
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_cluster.training.launch.extensions import check_extensions
from balatro_cluster.training.launch.sites import Site
from balatro_cluster.training.launch.sources import with_sources
from balatro_cluster.training.launch.trackers import check_trackers
from balatro_cluster.training.runs.folder import (
    RUN_FILE,
    SEARCH_FILE,
    RunFolder,
    SearchFolder,
    is_run_or_search,
    numbered_folder,
)
from balatro_cluster.training.runs.replays import WinKeeper
from balatro_cluster.training.runs.run import Run
from balatro_cluster.training.runs.storage import Storage
from balatro_cluster.training.schedule import RunPosition, Schedule
from balatro_cluster.urls import HIDDEN_PASSWORD


@dataclass
class Launch:
    """All that one command trains: a run, a sweep's runs, or a search, which adds its runs as it goes."""

    template: Experiment
    """Of a search. Otherwise it is the first run's, for the keys that cannot be swept."""
    overrides: Sequence[str]
    out: Path
    locks: ExitStack
    modules: str | None = None
    space: Space = field(default_factory=dict)
    search: SearchFolder | None = None
    runs: list[Run] = field(default_factory=list)
    ended: list[RunFolder] = field(default_factory=list)
    """The runs of a resumed search that need no more training."""

    def __post_init__(self) -> None:
        self.leaderboard = _reachable_store(self.template, self.out)
        check_trackers(self.template)

    @property
    def folders(self) -> list[RunFolder]:
        return [*self.ended, *(run.folder for run in self.runs)]

    @property
    def only_run(self) -> Run | None:
        """None in a sweep or a search."""
        return self.runs[0] if self.search is None and len(self.runs) == 1 else None

    @property
    def unfinished(self) -> list[Path]:
        """What `--resume` could go on with. A search is resumed as a whole."""
        paths = [each.path for each in self.folders if each.state.status in ("interrupted", "failed")]
        return [self.search.path] if self.search and paths else paths

    def add_run(self, params: Params, experiment: Experiment | None = None) -> Run:
        if experiment is None:
            name = run_name(self.template.name, params)
            experiment = with_values(self.template, params).model_copy(update={"name": name})
        folder = self.locks.enter_context(RunFolder.create(self.out, experiment.name))
        folder.state.params, folder.state.modules = dict(params), self.modules
        self.runs.append(Run(folder, experiment, dict(params)))
        if self.search is not None:
            self.search.state.runs.append(folder.name)
            self.search.save(self.template)
        return self.runs[-1]


@contextmanager
def new_launch(
    name_or_path: str, overrides: Sequence[str], out: Path, redis: str | None, site: Site
) -> Iterator[Launch]:
    path = find_experiment(located(name_or_path))
    named = str(path) if located(name_or_path) == name_or_path else name_or_path
    study = load_study(path, overrides)
    if study.points[1:] and any(experiment.real_games.games for _, experiment in study.points):
        raise ValueError("a sweep's runs cannot share real games: remove `sweep` or `real_games`")
    points = [(params, _checked(each, RunPosition(), redis, site)) for params, each in study.points]
    template = points[0][1].model_copy(update={"name": study.name})
    with ExitStack() as locks:
        launch = Launch(template, overrides, out, locks, str(origin(named).parent), study.space)
        if study.is_search:
            launch.search = locks.enter_context(SearchFolder(numbered_folder(out, study.name)))
            launch.search.state.space, launch.search.state.modules = study.space, launch.modules
            launch.search.save(template)
        else:
            for params, experiment in points:
                launch.add_run(params, experiment)
        yield launch


@contextmanager
def resumed_launch(
    run: Path, overrides: Sequence[str], out: Path, redis: str | None, site: Site
) -> Iterator[Launch]:
    if (path := next(filter(is_run_or_search, (run, out / run)), None)) is None:
        raise ValueError(f"{run} is not a run folder, here or under {out}: it has no run.json")
    with ExitStack() as locks:
        if (path / SEARCH_FILE).is_file():
            yield _resumed_search(locks.enter_context(SearchFolder(path)), overrides, redis, site, locks)
            return
        folder = locks.enter_context(RunFolder(path))
        if folder.state.status == "finished":
            # It may have ended while the leaderboard was away, and may be refused below.
            finished = _with_redis(load_experiment(folder.config, overrides), redis)
            WinKeeper(folder, _reachable_store(finished, folder.out)).deliver()
        experiment = _checked(folder.continuation(overrides), folder.state.position, redis, site)
        yield Launch(experiment, overrides, folder.out, locks, runs=[Run(folder, experiment, {})])


def _resumed_search(
    search: SearchFolder, overrides: Sequence[str], redis: str | None, site: Site, locks: ExitStack
) -> Launch:
    state, out = search.state, search.out
    if searched := {override.partition("=")[0].strip() for override in overrides} & state.space.keys():
        raise ValueError(f"the search chooses {searched.pop()}, so it cannot be given")
    template = _checked(load_experiment(search.config, overrides), RunPosition(), redis, site)
    launch = Launch(template, overrides, out, locks, state.modules, state.space, search)
    for path in (out / name for name in state.runs if (out / name / RUN_FILE).is_file()):
        folder = locks.enter_context(RunFolder(path))
        at_end = Schedule(load_experiment(folder.config, overrides)).ending(folder.state.position)
        if at_end or folder.state.status == "stopped":
            launch.ended.append(folder)
        else:
            experiment = _checked(folder.continuation(overrides), folder.state.position, redis, site)
            launch.runs.append(Run(folder, experiment, folder.state.params))
    if not launch.runs and len(launch.ended) >= (template.search.samples or 0):
        raise ValueError(f"{search.path} has ended; to go on, add search.samples=N with a larger total")
    search.save(template)
    return launch


def _checked(experiment: Experiment, position: RunPosition, redis: str | None, site: Site) -> Experiment:
    experiment = with_sources(_with_redis(experiment, redis), position)
    check_extensions(experiment)
    site.check(experiment)
    if experiment.checkpoint.storage:
        with Storage(experiment.checkpoint.storage).scratch():
            pass
    return experiment


def _with_redis(experiment: Experiment, redis: str | None) -> Experiment:
    return experiment.model_copy(update={"redis": redis}) if redis else experiment


def _reachable_store(experiment: Experiment, out: Path) -> Store:
    if experiment.redis and HIDDEN_PASSWORD in experiment.redis:
        raise ValueError(
            f"redis is {experiment.redis}, without its password; give the whole URL with --redis"
        )
    return Leaderboard.open(out, experiment.redis).store
