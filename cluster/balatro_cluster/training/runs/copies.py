"""A run's folder as a copy on another machine should have it."""

import hashlib
import io
import json
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, cast

import yaml

from balatro_cluster.sessions.protocol import Json
from balatro_cluster.training.checkpoint import FILES
from balatro_cluster.training.runs.folder import RUN_FILE, SEARCH_FILE
from balatro_cluster.training.runs.storage import Storage
from balatro_cluster.training.runs.summary import as_text

_EXPERIMENT_FILE = "experiment.yaml"

Source = Path | bytes | Storage
"""A file, the content that a copy should have, or a checkpoint's file in a storage."""


def contents(folder: Path) -> tuple[str, Json, dict[str, Source]]:
    """The name of the state's file, the state as a copy should have it, and every other file by its name.

    A copy holds its checkpoints itself, so that it needs no storage, and can delete nothing from one.
    """
    state_file = RUN_FILE if (folder / RUN_FILE).is_file() else SEARCH_FILE
    state = json.loads((folder / state_file).read_bytes())
    files: dict[str, Source] = {}
    kept = []
    if state.get("checkpoint"):
        listed = [*state.get("older_checkpoints", ()), (state.get("storage"), state["checkpoint"])]
        for location, path in listed:
            kept.append(f"checkpoints/{path}" if location else path)
            if location:
                files |= {f"{kept[-1]}/{name}": Storage(location, f"{path}/{name}") for name in FILES}
        older = [[None, path] for path in kept[:-1]]
        state |= {"storage": None, "checkpoint": kept[-1], "older_checkpoints": older}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for file in (Path(parent, name) for name in names if not name.startswith(".")):
            name = as_text(file.relative_to(folder).as_posix())
            # A checkpoint that the state does not name may be half written.
            whole = not name.startswith("checkpoints/") or name.rpartition("/")[0] in kept
            if whole and name != state_file and file.is_file() and not file.is_symlink():
                files[name] = file
    if isinstance(config := files.get(_EXPERIMENT_FILE), Path):
        files[_EXPERIMENT_FILE] = _without_the_clusters_places(config.read_bytes())
    return state_file, state, files


@lru_cache(maxsize=256)
def _without_the_clusters_places(experiment: bytes) -> bytes:
    """Elsewhere its Redis and its storage are out of reach, or their addresses are something else's."""
    with suppress(yaml.YAMLError, TypeError, KeyError):  # A damaged file is copied as it is.
        tree = yaml.safe_load(experiment)
        if tree["redis"] or tree["checkpoint"]["storage"]:
            tree["redis"] = tree["checkpoint"]["storage"] = None
            return yaml.safe_dump(tree, sort_keys=False, allow_unicode=True).encode()
    return experiment


def stamp_of(source: Source) -> str:
    """It changes with the content. A checkpoint's never does."""
    if isinstance(source, Path):
        found = source.stat()
        return f"{found.st_size} {found.st_mtime_ns}"
    return hashlib.sha256(source).hexdigest() if isinstance(source, bytes) else "stored"


def opened(source: Source) -> IO[bytes]:
    if isinstance(source, Path | bytes):
        return source.open("rb") if isinstance(source, Path) else io.BytesIO(source)
    system, path = source.opened()
    return cast(IO[bytes], system.open_input_file(path))
