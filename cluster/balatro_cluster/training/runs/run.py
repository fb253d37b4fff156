"""One run, as the driver holds it from the start of a command to its end."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from balatro_cluster.experiments.files import with_values
from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.experiments.spaces import Params
from balatro_cluster.runtime.cpu_meter import CpuMeter
from balatro_cluster.store import Store
from balatro_cluster.training.runs.folder import RunFolder
from balatro_cluster.training.runs.recorder import Progress, Recorder
from balatro_cluster.training.schedule import Schedule
from balatro_envs.files import write_atomically


@dataclass(eq=False)
class Run:
    folder: RunFolder
    experiment: Experiment
    params: Params
    """Its point of the space that Tune goes over."""
    progress: Progress | None = None
    error: Exception | None = None

    def begin(self, overrides: Sequence[str], leaderboard: Store, meter: CpuMeter | None = None) -> None:
        self.first_stream = self.folder.begin(self.experiment, overrides)
        self.recorder = Recorder(self.folder, self.experiment, leaderboard, meter)

    def change(self, params: Params) -> None:
        self.experiment = with_values(self.experiment, params)
        self.params = self.folder.state.params = dict(params)
        self.recorder.follow(self.experiment)

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        """Keeps the first for later, so that the trial stops with a checkpoint, and the others go on."""
        try:
            yield
        except Exception as error:
            self.error = self.error or error

    def conclude(self, stopped: bool = False) -> None:
        """`stopped` says that a scheduler has ended it, unless it has reached its own end."""
        state = self.folder.state
        with self.noting_errors():
            self.recorder.wins.deliver()
        if self.error is not None:
            state.status = "failed"
            with self.noting_errors():
                write_atomically(self.folder.error, "".join(traceback.format_exception(self.error)))
        elif Schedule(self.experiment).ending(state.position):
            state.status = "finished"
        else:
            state.status = "stopped" if stopped else "interrupted"
        with self.noting_errors():
            self.folder.save_state()

    @property
    def failure(self) -> str | None:
        if (error := self.error) is None:
            return None
        if isinstance(error, OSError) and error.filename:
            cause = f"cannot write {error.filename}: {error.strerror}"
        else:
            cause = (str(error).strip() or type(error).__name__).splitlines()[-1]
        notes = [f"the traceback is in {self.folder.error}"] if self.folder.error.exists() else []
        if self.folder.state.checkpoint:
            notes.append(f"the checkpoint of step {self.folder.state.steps:,} is kept")
        return f"training failed: {cause}" + (f" ({'; '.join(notes)})" if notes else "")
