"""The head's file server. It gives holders of the cluster's keys its runs, job results and leaderboard."""

import hashlib
import os
import secrets
import sys
import threading
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from balatro_cluster.keys import Keys
from balatro_cluster.nodes.job_records import JobsFolder
from balatro_cluster.nodes.sent_files import module_digest
from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.protocol import At, Code, Json, Request, SessionError
from balatro_cluster.store import Store
from balatro_cluster.store.redis import REDIS_VARIABLE, RedisStore
from balatro_cluster.training.runs.copies import Source, contents, opened, stamp_of
from balatro_cluster.training.runs.lookup import HeadRuns
from balatro_cluster.workers.server import stop_on_signals
from balatro_cluster.workers.sockets import Frames, Listener, answer

_PIECE_BYTES = 2_000_000  # A slow link still carries it before the client gives up.
_TICK_SECONDS = 0.5


class _Keyed(Request):
    session: str = ""
    token: str
    """Ray's. The CURVE key alone is what a mere client of the engine workers has."""


class _Named(_Keyed):
    name: str


class _Read(_Named):
    file: str
    offset: At


class _Results(_Keyed):
    job: str = Field(pattern=r"^[\w-]{1,100}$")
    offset: At = 0


class _Module(_Keyed):
    name: str = Field(pattern=r"^\w{1,200}$")


class FileServer:
    def __init__(self, home: Path, jobs: Path, keys: Keys, store: Store) -> None:
        self._jobs, self._keys, self._store = JobsFolder(path=jobs), keys, store
        self._runs = HeadRuns(home, self._jobs)
        self._listed: dict[str, dict[str, Source]] = {}
        self._operations: dict[str, tuple[type[_Keyed], Callable[[Any], tuple[Json, Frames]]]] = {
            "places": (_Keyed, lambda _: ({"home": str(home), "jobs": str(jobs)}, [])),
            "jobs": (_Keyed, self._job_records),
            "results": (_Results, self._results),
            "forget": (_Results, self._forget),
            "module": (_Module, lambda request: ({"digest": module_digest(request.name)}, [])),
            "runs": (_Keyed, lambda _: ({"runs": self._runs.summaries()}, [])),
            "find": (_Named, lambda request: (self._runs.find(request.name), [])),
            "files": (_Named, self._files),
            "read": (_Read, self._read),
            "digest": (_Read, self._digest),
            "boards": (_Keyed, lambda _: ({"boards": store.boards()}, [])),
            "summaries": (_Named, lambda request: ({"summaries": store.summaries(request.name)}, [])),
            "items": (_Named, self._items),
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
            raise SessionError(Code.UNKNOWN_SESSION, f"gone from the head: {error}") from None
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

    def _items(self, request: _Named) -> tuple[Json, Frames]:
        return {
            "items": [[*item[:3], b64encode(item.replay)] for item in self._store.items(request.name)]
        }, []

    def _files(self, request: _Named) -> tuple[Json, Frames]:
        state_file, state, self._listed[request.name] = contents(self._runs.folder(request.name))
        stamps = {}
        for name, source in self._listed[request.name].items():
            with suppress(FileNotFoundError):
                stamps[name] = stamp_of(source)
        return {"state_file": state_file, "state": state, "files": stamps}, []

    def _read(self, request: _Read) -> tuple[Json, Frames]:
        with opened(source := self._source(request)) as file:
            size = file.seek(0, os.SEEK_END)
            start = file.seek(min(request.offset, size))
            piece = file.read(_PIECE_BYTES)
        return {"more": start + len(piece) < size, "stamp": stamp_of(source)}, [piece]

    def _digest(self, request: _Read) -> tuple[Json, Frames]:
        """Of the bytes before `offset`."""
        digest = hashlib.sha256()
        with opened(self._source(request)) as file:
            while piece := file.read(min(_PIECE_BYTES, request.offset - file.tell())):
                digest.update(piece)
        return {"digest": digest.hexdigest()}, []

    def _source(self, request: _Read) -> Source:
        """From the latest listing, since a run may have thousands of files."""
        if request.file not in self._listed.get(request.name, ()):
            self._files(request)
        if (source := self._listed[request.name].get(request.file)) is None:
            raise SessionError(Code.UNKNOWN_SESSION, f"{request.name} has no file {request.file!r}")
        return source


if __name__ == "__main__":
    _address, _jobs, _keys = sys.argv[1:]
    _store = RedisStore(os.environ[REDIS_VARIABLE])
    FileServer(Path.cwd(), Path(_jobs), Keys(Path(_keys)), _store).serve(_address, stop_on_signals())
