"""A run's curves against env steps, for TensorBoard and as JSON lines."""

import io
import json
import textwrap
import time
from contextlib import suppress
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from balatro_cluster.experiments.schema import Experiment, flattened
from balatro_cluster.training.runs.folder import RunFolder, stored
from balatro_cluster.training.stats import Figures
from balatro_envs.files import write_atomically


class Curves:
    """Continues the run's curves from `steps`, dropping whatever was logged after that."""

    def __init__(self, folder: RunFolder, steps: int) -> None:
        self._lines, self._run = folder.metrics, folder.name
        first_new = steps + 1 if steps else 0  # A baseline at step 0 is measured again.
        kept = []
        for line in self._lines.read_text().splitlines() if self._lines.exists() else ():
            with suppress(json.JSONDecodeError):  # A kill can cut the last line short.
                if json.loads(line)["steps"] < first_new:
                    kept.append(line + "\n")
        write_atomically(self._lines, "".join(kept))
        # Readers take event files in the order of their names.
        number = len(list(folder.path.glob("events.*")))
        self._events = folder.path / f"events.out.tfevents.{int(time.time())}.{number:04}"
        self._write(file_version="brain.Event:2")
        # This tells TensorBoard to forget the points from that step on.
        self._write(step=first_new, session_log=SessionLog(status=SessionLog.START))

    def describe(self, experiment: Experiment, steps: int) -> None:
        """For the Text and HParams tabs."""
        self._write(step=steps, summary=text_pb("experiment", textwrap.indent(stored(experiment), "    ")))
        settings = flattened(experiment.model_dump(mode="json", exclude={"redis"}))
        plain = {
            key: value if isinstance(value, int | float) else str(value) for key, value in settings.items()
        }
        name = self._run.encode(errors="replace").decode()
        self._write(step=steps, summary=hparams_pb(plain, trial_id=name))

    def add(self, steps: int, figures: Figures) -> None:
        _append(self._lines, json.dumps({"steps": steps, **figures}).encode() + b"\n")
        values = [Summary.Value(tag=name, simple_value=value) for name, value in figures.items()]
        self._write(step=steps, summary=Summary(value=values))

    def _write(self, **fields: object) -> None:
        # A SummaryWriter writes in a thread, where a full disk would go unreported.
        record = io.BytesIO()
        RecordWriter(record).write(Event(wall_time=time.time(), **fields).SerializeToString())
        _append(self._events, record.getvalue())


def _append(path: Path, data: bytes) -> None:
    try:
        with path.open("ab") as file:
            file.write(data)
    except OSError as error:  # That of a write names no file.
        raise OSError(error.errno, error.strerror, str(path)) from error
