"""A `train` command on its way to a cluster, where it runs as a Ray job."""

import base64
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from balatro_cluster.experiments.files import find_experiment, load_study
from balatro_cluster.nodes.head import Head

_VARIABLE = "BALATRO_RL_SUBMISSION"
# It travels in an environment variable, which Linux limits to 128 KB.
_MAX_FILE_BYTES = 64_000


class Submission(BaseModel):
    """Its paths are the head's."""

    model_config = ConfigDict(extra="forbid", ser_json_bytes="base64", val_json_bytes="base64")

    version: Literal[1] = 1
    file_name: str = ""
    file: bytes = b""
    overrides: list[str]
    resume: Path | None
    out: Path
    redis: str | None

    @classmethod
    def of(cls, arguments: Sequence[str], resume: Path | None, out: Path, redis: str | None) -> Self:
        """Refuses a bad experiment here, before the cluster hears of it."""
        if resume is not None:
            return cls(overrides=list(arguments), resume=resume, out=out, redis=redis)
        path, overrides = find_experiment(arguments[0]), list(arguments[1:])
        load_study(path, overrides)
        if len(file := path.read_bytes()) > _MAX_FILE_BYTES:
            raise ValueError(f"{path} is larger than a cluster takes ({_MAX_FILE_BYTES // 1000} KB)")
        return cls(file_name=path.name, file=file, overrides=overrides, resume=None, out=out, redis=redis)

    def send(self, head: Head, entrypoint: str) -> str:
        """Returns the job's name."""
        stem = re.sub(r"[^A-Za-z0-9]+", "-", self.resume.name if self.resume else Path(self.file_name).stem)
        # Encoded, because Ray expands what looks like a variable in a variable's value.
        return head.submit(stem.strip("-")[:40] or "train", entrypoint, {_VARIABLE: self._encoded()})

    @classmethod
    def received(cls) -> Self:
        try:
            return cls.model_validate_json(base64.b64decode(os.environ[_VARIABLE]))
        except (KeyError, ValidationError):
            raise ValueError(
                "this job was sent by another release of balatro-rl than the cluster's"
            ) from None

    @contextmanager
    def arguments(self) -> Iterator[list[str]]:
        """Those of `train`, with the experiment as a file again."""
        if self.resume is not None:
            yield self.overrides
            return
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, Path(self.file_name).name)).write_bytes(self.file)
            yield [str(path), *self.overrides]

    def _encoded(self) -> str:
        return base64.b64encode(self.model_dump_json().encode()).decode()
