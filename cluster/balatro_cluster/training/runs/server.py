"""The head's file server. It gives holders of the cluster's keys the runs, and what jobs have left for them.

A name from a client is only ever looked up in a listing, and never joined to a path.
"""

import hashlib
import io
import json
import os
import secrets
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import yaml
from filelock import FileLock, Timeout
from pydantic import Field

from balatro_cluster.keys import Keys
from balatro_cluster.nodes.job_records import JobsFolder
from balatro_cluster.nodes.sent_files import module_digest
from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.protocol import At, Code, Json, Request, SessionError
from balatro_cluster.training.checkpoint import FILES
from balatro_cluster.training.runs.search_folder import STATE_FILE as SEARCH_FILE
from balatro_cluster.training.runs.storage import Storage
from balatro_cluster.training.runs.summary import summarise
from balatro_cluster.workers.server import stop_on_signals
from balatro_cluster.workers.sockets import Frames, Listener, answer

_RUN_FILE, _EXPERIMENT_FILE = "run.json", "experiment.yaml"
_PIECE_BYTES = 2_000_000  # A slow link still carries it before the client gives up.
_TICK_SECONDS = 0.5

_Source = Path | bytes | tuple[Storage, str, str]
"""A file, the content that a copy should have, or a storage with a checkpoint in it and the file's name."""


class _Keyed(Request):
    session: str = ""
    token: str
    """Ray's. The CURVE key alone is what a mere client of the engine workers has."""


class _Named(_Keyed):
    name: str


class _Read(_Named):
    file: str
    offset: At
    digest: str
    """The SHA-256 of the `offset` bytes that the client has. If ours differ, the reply starts from 0."""


class _Results(_Keyed):
    job: str = Field(pattern=r"^[\w-]{1,100}$")
    offset: At = 0


class _Module(_Keyed):
    name: str = Field(pattern=r"^\w{1,200}$")


class FileServer:
    def __init__(self, home: Path, jobs: Path, keys: Keys) -> None:
        self._home, self._jobs, self._keys = home, JobsFolder(path=jobs), keys
        self._operations: dict[str, tuple[type[_Keyed], Callable[[Any], tuple[Json, Frames]]]] = {
            "places": (_Keyed, lambda _: ({"home": str(home), "jobs": str(jobs)}, [])),
            "jobs": (_Keyed, self._job_records),
            "results": (_Results, self._results),
            "forget": (_Results, self._forget),
            "module": (_Module, lambda request: ({"digest": module_digest(request.name)}, [])),
            "runs": (_Keyed, self._runs),
            "find": (_Named, self._find),
            "files": (_Named, self._files),
            "read": (_Read, self._read),
        }
        jobs.mkdir(parents=True, exist_ok=True)

    def serve(self, address: str, stop: threading.Event) -> None:
        with Listener(address, self._keys) as listener:
            while not stop.is_set():
                if received := listener.receive(_TICK_SECONDS):
                    envelope, frames = received
                    listener.socket.send_multipart([*envelope, *answer(frames, self._handle)])

    def _handle(self, message: Json, binary: list[bytes]) -> tuple[Json, Frames]:
        request: Any = protocol.parse(message, {op: kind for op, (kind, _) in self._operations.items()})
        if not secrets.compare_digest(request.token.encode(), self._keys.ray_token.encode()):
            raise SessionError(Code.BAD_REQUEST, "the cluster has another ray.token")
        try:
            reply, frames = self._operations[message["op"]][1](request)
        except FileNotFoundError as error:
            raise SessionError(Code.UNKNOWN_SESSION, f"{error.filename} is gone from the head") from None
        except SessionError:
            raise
        except (OSError, ValueError) as error:
            raise SessionError(Code.UNAVAILABLE, f"on the head: {error}") from None
        return {"ok": True, **reply}, frames

    def _job_records(self, _: _Keyed) -> tuple[Json, Frames]:
        return {"jobs": {job: record.model_dump() for job, record in self._jobs.records().items()}}, []

    def _results(self, request: _Results) -> tuple[Json, Frames]:
        with suppress(FileNotFoundError), self._jobs.results(request.job).open("rb") as file:
            file.seek(request.offset)
            return {}, [file.read(_PIECE_BYTES)]
        return {}, [b""]

    def _forget(self, request: _Results) -> tuple[Json, Frames]:
        self._jobs.results(request.job).unlink(missing_ok=True)
        return {}, []

    def _runs(self, _: _Keyed) -> tuple[Json, Frames]:
        folders = {name: path for name, path in self._folders().items() if (path / _RUN_FILE).is_file()}
        runs = [
            vars(run) | {"name": name, "path": _text(run.path), "best": run.best and run.best.model_dump()}
            for name, run in zip(folders, summarise(folders.values()), strict=True)
        ]
        return {"runs": runs}, []

    def _find(self, request: _Named) -> tuple[Json, Frames]:
        """A run stands for itself, and a job or a search for all its runs."""
        folders, record = self._folders(), self._jobs.records().get(request.name)
        paths = [*map(Path, record.folders)] if record else [self._folder(request.name)]
        # Asked first: a search that has ended adds no more runs.
        training = any(map(_is_training, paths))
        for search in [path for path in paths if (path / SEARCH_FILE).is_file()]:
            paths += [search.parent / run for run in json.loads((search / SEARCH_FILE).read_bytes())["runs"]]
        found = {name: _text(path.name) for name, path in folders.items() if path in paths}
        return {"folders": found, "training": training}, []

    def _files(self, request: _Named) -> tuple[Json, Frames]:
        state_file, state, files = _contents(self._folder(request.name))
        stamps = {}
        for name, source in files.items():
            with suppress(FileNotFoundError):
                stamps[name] = _stamp(source)
        return {"state_file": state_file, "state": state, "files": stamps}, []

    def _read(self, request: _Read) -> tuple[Json, Frames]:
        source = _contents(self._folder(request.name))[2].get(request.file)
        if source is None:
            raise SessionError(Code.UNKNOWN_SESSION, f"{request.name} has no file {request.file!r}")
        if isinstance(source, Path | bytes):
            return _piece(source.open("rb") if isinstance(source, Path) else io.BytesIO(source), request)
        storage, checkpoint, name = source
        with storage.fetched(checkpoint) as fetched:
            return _piece((fetched / name).open("rb"), request)

    def _folders(self) -> dict[str, Path]:
        """Those in `runs` by name, and by their whole path those that jobs have put elsewhere."""
        runs = self._home / "runs"
        elsewhere = [Path(path) for record in self._jobs.records().values() for path in record.folders]
        return {
            _text(path.name if path.parent == runs else path): path
            for path in [*sorted(runs.glob("*")), *elsewhere]
            if (path / _RUN_FILE).is_file() or (path / SEARCH_FILE).is_file()
        }

    def _folder(self, name: str) -> Path:
        folders, name = self._folders(), name.rstrip("/")
        if name in folders:
            return folders[name]
        found = [path for path in folders.values() if name == path.name or self._home / name == path]
        if len(found) > 1:
            raise SessionError(Code.BAD_REQUEST, f"{name} may be {' or '.join(map(_text, found))}; say which")
        if not found:
            raise SessionError(
                Code.UNKNOWN_SESSION, f"the cluster has no run {name!r}; `runs list --address` lists them"
            )
        return found[0]


def _contents(folder: Path) -> tuple[str, Json, dict[str, _Source]]:
    """The name of the state's file, the state as a copy should have it, and every other file by its name.

    A copy holds its checkpoints itself, so that it needs no storage, and can delete nothing from one.
    """
    state_file = _RUN_FILE if (folder / _RUN_FILE).is_file() else SEARCH_FILE
    state = json.loads((folder / state_file).read_bytes())
    files: dict[str, _Source] = {}
    kept = []
    if state.get("checkpoint"):
        for location, path in [
            *state.get("older_checkpoints", ()),
            (state.get("storage"), state["checkpoint"]),
        ]:
            kept.append(f"checkpoints/{path}" if location else path)
            if location:
                files |= {f"{kept[-1]}/{name}": (Storage(location), path, name) for name in FILES}
        state |= {
            "storage": None,
            "checkpoint": kept[-1],
            "older_checkpoints": [[None, p] for p in kept[:-1]],
        }
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for file in (Path(parent, name) for name in names if not name.startswith(".")):
            name = _text(file.relative_to(folder).as_posix())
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


def _stamp(source: _Source) -> str:
    """It changes with the content. A checkpoint's never does."""
    if isinstance(source, Path):
        found = source.stat()
        return f"{found.st_size} {found.st_mtime_ns}"
    return hashlib.sha256(source).hexdigest() if isinstance(source, bytes) else "stored"


def _piece(file: IO[bytes], request: _Read) -> tuple[Json, Frames]:
    with file:
        start, size = request.offset, file.seek(0, os.SEEK_END)
        file.seek(0)
        if start > size or hashlib.sha256(file.read(start)).hexdigest() != request.digest:
            start = file.seek(0)
        piece = file.read(_PIECE_BYTES)
    return {"start": start, "more": start + len(piece) < size}, [piece]


def _is_training(folder: Path) -> bool:
    if not (folder / ".lock").exists():
        return False
    try:
        with FileLock(folder / ".lock", blocking=False):
            return False
    except Timeout:
        return True


def _text(path: Path | str) -> str:
    """Bytes that are not UTF-8 are spelled out, since JSON cannot hold them."""
    return os.fsencode(path).decode(errors="backslashreplace")


if __name__ == "__main__":
    _address, _jobs, _keys = sys.argv[1:]
    FileServer(Path.cwd(), Path(_jobs), Keys(Path(_keys))).serve(_address, stop_on_signals())
