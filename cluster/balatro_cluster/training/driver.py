"""Trains a run, or a sweep's runs: has Ray ready, runs the trials under Tune, and keeps their results."""

import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from balatro_cluster.real.gateway import served
from balatro_cluster.real.settings import RealGames
from balatro_cluster.training.cpu_meter import CpuMeter
from balatro_cluster.training.interruption import Interruption
from balatro_cluster.training.launch import Launch
from balatro_cluster.training.recorder import Progress, Recorder
from balatro_cluster.training.schedule import Schedule
from balatro_cluster.training.sites import Site, ThisMachine
from balatro_envs.files import write_atomically


@dataclass(eq=False)
class Run:
    launch: Launch
    first_stream: int
    recorder: Recorder
    real_games: RealGames = field(default_factory=RealGames)
    """With the address of their gateway, once it is up."""
    error: Exception | None = None

    @property
    def failure(self) -> str | None:
        if self.error is None:
            return None
        cause = (str(self.error).strip() or type(self.error).__name__).splitlines()[-1]
        return f"training failed: {cause} (the traceback is in {self.launch.folder.error})"


def train(
    launches: Sequence[Launch],
    site: Site,
    on_progress: Callable[[Launch, Progress], None],
    interruption: Interruption,
) -> list[Run]:
    """Trains each from its folder's checkpoint, if it has one, until its end or an interruption.

    A run that breaks has an `error`, and does not stop the others.
    """
    runs = []
    # A sweep's runs share their processes, and a cluster's are out of sight.
    meter = CpuMeter() if len(launches) == 1 and isinstance(site, ThisMachine) else None
    for launch in launches:
        first_stream = launch.folder.begin(launch.experiment, launch.overrides)
        recorder = Recorder(launch.folder, launch.experiment, launch.leaderboard, meter)
        runs.append(Run(launch, first_stream, recorder))
    try:
        with ExitStack() as stack:
            for run in runs:
                stack.enter_context(closing(run.recorder))
                run.real_games = stack.enter_context(
                    served(run.launch.experiment.real_games, run.launch.folder.out)
                )
            own_workers = stack.enter_context(site.running([launch.experiment for launch in launches]))
            from balatro_cluster.training.tuning import run_trials

            if interruption.signal is None:
                run_trials(runs, own_workers, site, on_progress, interruption)
    except KeyboardInterrupt:
        pass
    except Exception as error:
        for run in runs:
            run.error = run.error or error
    finally:
        for run in runs:
            _conclude(run)
    return runs


def _conclude(run: Run) -> None:
    folder, state = run.launch.folder, run.launch.folder.state
    if run.error is not None:
        state.status = "failed"
        write_atomically(folder.error, "".join(traceback.format_exception(run.error)))
    else:
        finished = Schedule(run.launch.experiment).ending(state.position)
        state.status = "finished" if finished else "interrupted"
    folder.save_state()
