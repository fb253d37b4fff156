"""What a job leaves on the head for its user: a record of its progress, or its results."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from balatro_envs.files import write_atomically


class RunProgress(BaseModel):
    name: str
    status: str
    stage: str | None = None
    steps: int = 0
    steps_per_s: float | None = None
    best: str | None = None
    """How its best policy did, in words."""
    best_win_rate: float | None = None
    failure: str | None = None


class JobRecord(BaseModel):
    version: Literal[1] = 1
    folders: list[str] = []
    """Where its runs are on the head. A search's own folder comes first."""
    runs: list[RunProgress] = []
    waiting: bool = False
    """For CPUs or GPUs that other jobs hold, or that have left the cluster."""
    failure: str | None = None


class JobsFolder(BaseModel):
    path: Path

    def write(self, job: str, record: JobRecord) -> None:
        write_atomically(self.path / f"{job}.json", record.model_dump_json())

    def records(self) -> dict[str, JobRecord]:
        """By job. They outlive Ray's own list, and tell where a job with `--out` put its runs."""
        records = {}
        for file in sorted(self.path.glob("*.json")):
            with suppress(OSError, ValidationError):
                records[file.stem] = JobRecord.model_validate_json(file.read_bytes())
        return records

    def results(self, job: str) -> Path:
        return self.path / f"{job}.results"
