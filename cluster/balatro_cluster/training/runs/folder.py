"""A run's folder: everything needed to understand the run and to continue it."""

import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from balatro_cluster.experiments.files import dump_experiment, load_experiment
from balatro_cluster.experiments.schema import Checkpoint, Experiment
from balatro_cluster.runtime.machine import describe_machine
from balatro_cluster.training.schedule import Position, Schedule
from balatro_cluster.training.storage import Storage
from balatro_engine import ENGINE_VERSION
from balatro_envs.files import write_atomically

HIDDEN_PASSWORD = "***"
_LOCK_SECONDS = 0.5  # The web pages take the lock for an instant, to see whether a trainer holds it.
_LONGEST_STEM_BYTES = 200  # File systems allow a name 255.
# Changing these would make the checkpoint useless, or the curves and the best policy incomparable.
_FIXED_KEYS = ("name", "seed", "env_id", "env", "network", "start_from")


class Strength(BaseModel):
    """How a policy did on the validation seeds, or in the training games that ended just before `steps`."""

    steps: int
    games: int
    win_rate: float
    mean_return: float
    validated: bool = False


class RunState(BaseModel):
    """`run.json`. The steps, the seconds and the stage are the checkpoint's."""

    version: Literal[1] = 1
    status: Literal["running", "finished", "interrupted", "failed"] = "running"
    steps: int = 0
    seconds: float = 0.0
    stage: str | None = None
    stage_steps: int = 0
    stage_seconds: float = 0.0
    cpu_seconds: float | None = None
    """Of every process, start-up and lost work included. Only a single run on one machine has it."""
    checkpoint: str | None = None
    storage: str | None = None
    """What `checkpoint` is relative to, if not the run folder."""
    older_checkpoints: list[tuple[str | None, str]] = []
    best: Strength | None = None
    streams_used: int = 0
    starts: list[dict[str, Any]] = []
    """When, with which overrides and on what versions the run was started, and each time resumed."""

    @property
    def position(self) -> Position:
        return Position(self.steps, self.seconds, self.stage, self.stage_steps, self.stage_seconds)


class RunFolder:
    """Use it as a context manager, which keeps other processes from training the same run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.resolve().name
        self.out = path.parent if path.name == self.name else path.resolve().parent
        self.config = path / "experiment.yaml"
        self.metrics = path / "metrics.jsonl"
        self.best_policy = path / "best.safetensors"
        self.latest_policy = path / "latest.safetensors"
        self.replays = path / "replays"
        self.checkpoints = path / "checkpoints"
        self.error = path / "error.txt"
        self._state_file = path / "run.json"
        self._lock = FileLock(path / ".lock", timeout=_LOCK_SECONDS)
        self.state = RunState()

    @classmethod
    def create(cls, out: Path, name: str) -> Self:
        """Makes `NAME-1`, or the first number after those that exist."""
        safe = re.sub(r"[^\w.,=-]+", "-", name).strip(".-")
        stem = safe.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore") or "run"
        out.mkdir(parents=True, exist_ok=True)
        taken = (re.fullmatch(rf"{re.escape(stem)}-([0-9]+)", path.name) for path in out.iterdir())
        number = max((int(match[1]) for match in taken if match), default=0)
        while True:
            number += 1
            with suppress(FileExistsError):
                (out / f"{stem}-{number}").mkdir()
                return cls(out / f"{stem}-{number}")

    @classmethod
    def find(cls, run: Path, out: Path) -> Self:
        """A run by its path, or by its name under `out`."""
        for path in (run, out / run):
            folder = cls(path)
            if folder._state_file.is_file():
                return folder
        raise ValueError(f"{run} is not a run folder, here or under {out}: it has no run.json")

    def __enter__(self) -> Self:
        try:
            self._lock.acquire()
        except Timeout:
            raise ValueError(f"{self.path} is being trained by another process") from None
        try:
            if self._state_file.exists():
                self.state = RunState.model_validate_json(self._state_file.read_bytes())
        except ValidationError as error:
            self._lock.release()
            raise ValueError(f"{self._state_file} is damaged, or a newer balatro-rl wrote it") from error
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def continuation(self, overrides: Sequence[str]) -> Experiment:
        """The run's experiment with `overrides`, if the run can go on under it."""
        before, experiment = load_experiment(self.config), load_experiment(self.config, overrides)
        for key in _FIXED_KEYS:
            if getattr(experiment, key) != getattr(before, key):
                raise ValueError(f"a resumed run cannot change `{key}`; start a new run for that")
        begun = Schedule(before).number(self.state.position)
        if _kinds(experiment)[:begun] != _kinds(before)[:begun]:
            raise ValueError(
                f"the run has begun {self.state.stage}; stages up to it must keep their names and kinds"
            )
        if bound := Schedule(experiment).ending(self.state.position):
            raise ValueError(
                f"{self.path} has reached {bound}, after {self.state.steps} steps in "
                f"{self.state.seconds:.0f} seconds; to train on, add {bound}=N with a larger total"
            )
        if (latest := self.latest_checkpoint()) and not latest[0].has_folder(latest[1]):
            raise ValueError(f"the run's checkpoint {latest[1]} is missing from {latest[0].location}")
        return experiment

    def begin(self, experiment: Experiment, overrides: Sequence[str]) -> int:
        """Records a start. Returns the first of the seed streams that are set aside for it."""
        first_stream = self.state.streams_used
        self.state.streams_used += experiment.rollout.runners + 1
        self.state.status = "running"
        self.state.starts.append(
            {
                "time": datetime.now(UTC).isoformat(timespec="seconds"),
                "from_steps": self.state.steps,
                "overrides": [without_password(override) for override in overrides],
                "engine": ENGINE_VERSION,
                **describe_machine(),
            }
        )
        redis = experiment.redis and without_password(experiment.redis)
        write_atomically(self.config, dump_experiment(experiment.model_copy(update={"redis": redis})))
        self.error.unlink(missing_ok=True)
        self.save_state()
        return first_stream

    def save_state(self) -> None:
        write_atomically(self._state_file, self.state.model_dump_json(indent=2))

    def latest_checkpoint(self) -> tuple[Storage, str] | None:
        if self.state.checkpoint is None:
            return None
        return self._storage(self.state.storage), self.state.checkpoint

    def next_checkpoints(self, experiment: Experiment) -> tuple[Storage, str, str]:
        """Where this start's checkpoints go: the storage, a folder in it, and a new one in that."""
        location, start = experiment.checkpoint.storage, f"start-{len(self.state.starts):04}"
        if location is None:
            return self._storage(None), self.checkpoints.name, start
        # Runs from other folders and clusters may have the same name.
        return Storage(location), self.name, f"{start}-{secrets.token_hex(4)}"

    def record_checkpoint(self, checkpoint: Path | str, position: Position, rule: Checkpoint) -> None:
        """Only a checkpoint named here is known to be whole. Older ones go after it is."""
        state = self.state
        path = self._storage(rule.storage).relative(Path(checkpoint).as_posix())
        if state.checkpoint is not None and (state.storage, state.checkpoint) != (rule.storage, path):
            state.older_checkpoints.append((state.storage, state.checkpoint))
        state.storage, state.checkpoint = rule.storage, path
        for name, value in asdict(position).items():
            setattr(state, name, value)
        self.save_state()
        while len(state.older_checkpoints) >= rule.keep:
            location, old = state.older_checkpoints.pop(0)
            self._storage(location).delete(old)

    def _storage(self, location: str | None) -> Storage:
        return Storage(location or self.path.resolve().as_posix())


def _kinds(experiment: Experiment) -> list[tuple[str, str]]:
    return [(name, stage.kind) for name, stage in experiment.stages.items()]


def without_password(text: str) -> str:
    """Run folders get shared, so a URL is stored without its password."""
    text = re.sub(r"(://[^:/@]*:).+@", rf"\1{HIDDEN_PASSWORD}@", text)
    return re.sub(r"([?&]password=)[^&]*", rf"\1{HIDDEN_PASSWORD}", text)
