"""A search's folder: its experiment, its space and the names of its runs, which lie beside it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from balatro_cluster.experiments.files import load_experiment
from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.experiments.spaces import Space
from balatro_cluster.training.runs.folder import stored
from balatro_envs.files import write_atomically
from balatro_envs.plugins import search_folder

STATE_FILE = "search.json"


class SearchState(BaseModel):
    version: Literal[1] = 1
    space: Space = {}
    runs: list[str] = []
    modules: str | None = None


class SearchFolder:
    """Use it as a context manager, which keeps other processes from going on with the same search."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.state = SearchState()
        self._config = path / "experiment.yaml"
        self._lock = FileLock(path / ".lock", blocking=False)

    def __enter__(self) -> Self:
        try:
            self._lock.acquire()
            if (self.path / STATE_FILE).exists():
                self.state = SearchState.model_validate_json((self.path / STATE_FILE).read_bytes())
        except Timeout:
            raise ValueError(f"{self.path} is being trained by another process") from None
        except ValidationError as error:
            self._lock.release()
            raise ValueError(
                f"{self.path / STATE_FILE} is damaged, or a newer balatro-rl wrote it"
            ) from error
        if self.state.modules is not None:
            search_folder(Path(self.state.modules))
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def template(self, overrides: Sequence[str]) -> Experiment:
        return load_experiment(self._config, overrides)

    def save(self, template: Experiment) -> None:
        write_atomically(self._config, stored(template))
        write_atomically(self.path / STATE_FILE, self.state.model_dump_json(indent=2))
