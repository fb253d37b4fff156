"""The folder of a run or of a search: everything needed to understand it and to continue it."""

import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Generic, Literal, Self, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from balatro_cluster.experiments.files import dump_experiment, load_experiment
from balatro_cluster.experiments.schema import FIXED_KEYS, Checkpoint, Experiment
from balatro_cluster.experiments.spaces import Params, Space
from balatro_cluster.runtime.machine import describe_machine
from balatro_cluster.training.checkpoint import DamagedCheckpoint, read_checkpoint
from balatro_cluster.training.notices import warn
from balatro_cluster.training.runs.storage import Storage
from balatro_cluster.training.schedule import RunPosition, Schedule
from balatro_cluster.training.stats import EpisodeStats
from balatro_cluster.urls import without_password
from balatro_engine import ENGINE_VERSION
from balatro_envs.files import write_atomically
from balatro_envs.plugins import search_folder

RUN_FILE, SEARCH_FILE = "run.json", "search.json"
_LOCK_SECONDS = 0.5  # The web pages take the lock for an instant, to see whether a trainer holds it.
_LONGEST_STEM_BYTES = 200  # File systems allow a name 255.


class Strength(BaseModel):
    """How a policy did on the validation seeds, or in the training games that it played after `steps`."""

    steps: int
    games: int
    win_rate: float
    mean_return: float
    validated: bool = False
    mean_ante: float | None = None
    """If all the games were endless. Their goal is to go far, so this then counts before the wins."""

    @classmethod
    def of(cls, parts: Sequence[EpisodeStats], steps: int, validated: bool = False) -> Self:
        games = sum(stats.episodes for stats in parts)
        endless = 0 < games == sum(stats.sums["goals"]["endless"] for stats in parts)
        return cls(
            steps=steps,
            games=games,
            win_rate=sum(stats.wins for stats in parts) / max(games, 1),
            mean_return=sum(stats.mean_return * stats.episodes for stats in parts) / max(games, 1),
            validated=validated,
            mean_ante=sum(stats.sums["episode"]["ante"] for stats in parts) / games if endless else None,
        )

    @property
    def rank(self) -> tuple[float, ...]:
        return self.mean_ante or 0, self.win_rate, self.mean_return

    def __str__(self) -> str:
        kind = "validation" if self.validated else "training"
        games = f"{self.win_rate:.1%} of {self.games:,} {kind} games"
        return games if self.mean_ante is None else f"{games} (mean ante {self.mean_ante:.1f})"


class RunState(BaseModel):
    """`run.json`. The steps, the seconds and the stage are the checkpoint's."""

    version: Literal[1] = 1
    status: Literal["running", "finished", "stopped", "interrupted", "failed"] = "running"
    """A search's scheduler may have `stopped` a run that did worse than the others."""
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
    measured: Strength | None = None
    """The best policy's result in the play-off that followed the latest training."""
    best_stage: str | None = None
    """The stage whose training games `best` is of."""
    params: Params = {}
    """The values that a sweep or a search gave it."""
    modules: str | None = None
    """The folder of the experiment's file, in which a user's classes are looked for."""
    losses: list[str] = []
    """The replays that the run keeps in `losses/`, oldest first."""
    streams_used: int = 0
    starts: list[dict[str, Any]] = []
    """When, with which overrides and on what versions the run was started, and each time resumed."""

    @property
    def position(self) -> RunPosition:
        return RunPosition(self.steps, self.seconds, self.stage, self.stage_steps, self.stage_seconds)

    @property
    def strength(self) -> Strength | None:
        """How its best policy did, if it has played any game."""
        return self.measured or (self.best if self.best and self.best.games else None)


class SearchState(BaseModel):
    """`search.json`. The search's runs lie beside its folder."""

    version: Literal[1] = 1
    space: Space = {}
    runs: list[str] = []
    modules: str | None = None


_State = TypeVar("_State", RunState, SearchState)


class _Folder(Generic[_State]):
    """Use it as a context manager, which reads its state and keeps other processes from training there."""

    def __init__(self, path: Path, state_file: str, state: _State) -> None:
        self.path = path
        self.name = path.resolve().name
        self.out = path.parent if path.name == self.name else path.resolve().parent
        self.config = path / "experiment.yaml"
        self.state: _State = state
        self._state_file = path / state_file
        self._lock = FileLock(path / ".lock", timeout=_LOCK_SECONDS)

    def __enter__(self) -> Self:
        try:
            self._lock.acquire()
        except Timeout:
            raise ValueError(f"{self.path} is being trained by another process") from None
        try:
            if self._state_file.exists():
                self.state = self.state.model_validate_json(self._state_file.read_bytes())
        except ValidationError as error:
            self._lock.release()
            raise ValueError(f"{self._state_file} is damaged, or a newer balatro-rl wrote it") from error
        if self.state.modules is not None:
            search_folder(Path(self.state.modules))
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def save_state(self) -> None:
        write_atomically(self._state_file, self.state.model_dump_json(indent=2))


class SearchFolder(_Folder[SearchState]):
    def __init__(self, path: Path) -> None:
        super().__init__(path, SEARCH_FILE, SearchState())

    def save(self, template: Experiment) -> None:
        write_atomically(self.config, stored(template))
        self.save_state()


class RunFolder(_Folder[RunState]):
    def __init__(self, path: Path) -> None:
        super().__init__(path, RUN_FILE, RunState())
        self.metrics = path / "metrics.jsonl"
        self.best_policy = path / "best.safetensors"
        self.start_policy = path / "start.safetensors"
        self.latest_policy = path / "latest.safetensors"
        self.replays = path / "replays"
        self.losses = path / "losses"
        self.error = path / "error.txt"

    @classmethod
    def create(cls, out: Path, name: str) -> Self:
        return cls(numbered_folder(out, name))

    def continuation(self, overrides: Sequence[str]) -> Experiment:
        """The run's experiment with `overrides`, if the run can go on under it."""
        before, experiment = load_experiment(self.config), load_experiment(self.config, overrides)
        for key in FIXED_KEYS:
            if getattr(experiment, key) != getattr(before, key):
                raise ValueError(f"a resumed run cannot change `{key}`; start a new run for that")
        self._find_whole_checkpoint()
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
        return experiment

    def begin(self, experiment: Experiment, overrides: Sequence[str]) -> int:
        """Records a start. Returns the first of the seed streams that are set aside for it."""
        first_stream = self.state.streams_used
        self.state.streams_used += experiment.reserved_runners + 1
        if self.state.status == "failed":
            self.error.unlink(missing_ok=True)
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
        write_atomically(self.config, stored(experiment))
        self.save_state()
        return first_stream

    def latest_checkpoint(self) -> Storage | None:
        state = self.state
        return None if state.checkpoint is None else self._stored(state.storage, state.checkpoint)

    def keep_checkpoint(self, source: Path, position: RunPosition, rule: Checkpoint) -> None:
        """Only a checkpoint that `run.json` names is known to be whole. Older ones go after it does."""
        state = self.state
        # Runs from other folders and clusters may share a storage, and have the same name.
        parent = self.name if rule.storage else "checkpoints"
        path = f"{parent}/step-{position.steps:012}-{secrets.token_hex(4)}"
        self._stored(rule.storage, path).put(source)
        if state.checkpoint is not None:
            state.older_checkpoints.append((state.storage, state.checkpoint))
        self._stand_at(rule.storage, path, position)
        self.save_state()
        for location, old in state.older_checkpoints[: max(len(state.older_checkpoints) + 1 - rule.keep, 0)]:
            try:
                self._stored(location, old).delete()
                state.older_checkpoints.remove((location, old))
            except (OSError, ValueError) as error:
                warn(f"the old checkpoint {old} will be deleted later, since that failed now: {error}")

    def _find_whole_checkpoint(self) -> None:
        """Goes back to the newest checkpoint that can be read."""
        state = self.state
        if state.checkpoint is None:
            return
        listed, faults = [*state.older_checkpoints, (state.storage, state.checkpoint)], []
        for location, path in reversed(listed):
            try:
                with self._stored(location, path).fetched() as folder:
                    _, position = read_checkpoint(folder)
            except DamagedCheckpoint as error:
                faults.append(f"the checkpoint {path} in {location or self.path} {error}")
                continue
            if faults:
                warn(f"{faults[0]}; going on from the older one, at step {position.steps:,}")
                # The damaged ones come first, so that they are the first to be deleted.
                place = listed.index((location, path))
                state.older_checkpoints = listed[place + 1 :] + listed[:place]
                self._stand_at(location, path, position)
            return
        raise ValueError(f"{faults[0]}, and the run has no whole one to go on from")

    def _stand_at(self, location: str | None, checkpoint: str, position: RunPosition) -> None:
        self.state.storage, self.state.checkpoint = location, checkpoint
        for name, value in asdict(position).items():
            setattr(self.state, name, value)

    def _stored(self, location: str | None, checkpoint: str) -> Storage:
        return Storage(location or self.path.resolve().as_posix(), checkpoint)


def _kinds(experiment: Experiment) -> list[tuple[str, str]]:
    return [(name, stage.kind) for name, stage in experiment.stages.items()]


def is_run_or_search(folder: Path) -> bool:
    return (folder / RUN_FILE).is_file() or (folder / SEARCH_FILE).is_file()


def is_training(folder: Path) -> bool:
    """Whether a process holds the folder. One that was killed has left its lock free."""
    if not (folder / ".lock").exists():
        return False
    with suppress(OSError), FileLock(folder / ".lock", blocking=False):
        return False
    return True


def numbered_folder(out: Path, name: str) -> Path:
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
            return out / f"{stem}-{number}"


def stored(experiment: Experiment) -> str:
    """As YAML. Run folders get shared, so it has no password."""
    redis = experiment.redis and without_password(experiment.redis)
    return dump_experiment(experiment.model_copy(update={"redis": redis}))
