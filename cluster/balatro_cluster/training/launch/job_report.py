"""Keeps a training job's record on the head current, for `cluster status`."""

import sys
import threading
from contextlib import suppress
from typing import Self

from balatro_cluster.nodes.job_records import JobRecord, RunProgress
from balatro_cluster.runtime.ray_internals import waits_for_resources
from balatro_cluster.training.launch.launch import Launch
from balatro_cluster.training.launch.submission import Submission
from balatro_cluster.training.runs.run import Run

_SECONDS = 2


class JobReport:
    """A context manager around the whole job. A thread writes, since a waiting job has no iterations."""

    def __init__(self, submission: Submission) -> None:
        self.submission = submission
        self._launch: Launch | None = None
        self._written: JobRecord | None = None
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._keep_current, daemon=True)

    def begin(self, launch: Launch) -> None:
        self._launch = launch
        self._write()
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._ended.set()
        if self._thread.is_alive():
            self._thread.join()
        self._write(failure=str(error) if isinstance(error, ValueError | OSError) else None)

    def _keep_current(self) -> None:
        pending = 0
        while not self._ended.wait(_SECONDS):
            pending = pending + 1 if waits_for_resources() else 0
            if pending == 2:  # Every trial is pending for a moment.
                print("Waiting for CPUs, or a GPU, to come free", file=sys.stderr, flush=True)
            self._write(waiting=pending >= 2)

    def _write(self, waiting: bool = False, failure: str | None = None) -> None:
        record = JobRecord(waiting=waiting, failure=failure)
        if launch := self._launch:
            folders = [launch.search, *launch.folders]
            record.folders = [str(folder.path.absolute()) for folder in folders if folder]
            record.runs = [self._progress_of(run) for run in list(launch.runs)]
        if record != self._written:
            with suppress(OSError):  # Training matters more, and reports a full disk itself.
                self.submission.jobs.write(self.submission.job, record)
                self._written = record

    def _progress_of(self, run: Run) -> RunProgress:
        state = run.folder.state
        live = run.progress if state.status == "running" else None
        best = state.strength
        return RunProgress(
            name=run.folder.name,
            status=state.status,
            stage=(live or state).stage,
            steps=(live or state).steps,
            steps_per_s=live.steps_per_s if live else None,
            best=str(best) if best else None,
            best_win_rate=best.win_rate if best else None,
            failure=run.failure,
        )
