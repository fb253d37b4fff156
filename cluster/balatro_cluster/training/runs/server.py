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


class _Request(Request):
    """Each operation reads the fields that it needs."""

    session: str = ""
    token: str
    """Ray's. The CURVE key alone is what a mere client of the engine workers has."""
    name: str = ""
    """Of a run or a board."""
    file: str = ""
    offset: At = 0
    job: str = Field(default="", pattern=r"^[\w-]{1,100}$")
    module: str = Field(default="", pattern=r"^\w{1,200}$")


class FileServer:
    def __init__(self, home: Path, jobs: Path, keys: Keys, store: Store) -> None:
        self._jobs, self._keys, self._store = JobsFolder(path=jobs), keys, store
        self._runs = HeadRuns(home, self._jobs)
        self._listed: dict[str, dict[str, Source]] = {}
        # A reply's `data` travels as a frame of its own.
        self._operations: dict[str, Callable[[_Request], Json]] = {
            "places": lambda _: {"home": str(home), "jobs": str(jobs)},
            "jobs": lambda _: {"jobs": self._jobs.records()},
            "results": self._results,
            "forget": self._forget,
            "module": lambda request: {"digest": module_digest(request.module)},
            "runs": lambda _: {"runs": self._runs.summaries()},
            "find": lambda request: self._runs.find(request.name),
            "files": self._files,
            "read": self._read,
            "digest": self._digest,
            "boards": lambda _: {"boards": store.boards()},
            "summaries": lambda request: {"summaries": store.summaries(request.name)},
            "items": self._items,
        }
        jobs.mkdir(parents=True, exist_ok=True)

    def serve(self, address: str, stop: threading.Event) -> None:
        with Listener(address, self._keys) as listener:
            while not stop.is_set():
                if received := listener.receive(_TICK_SECONDS):
                    envelope, frames = received
                    listener.socket.send_multipart([*envelope, *answer(frames, self._handle)])

    def _handle(self, message: Json, binary: list[bytes]) -> tuple[Json, Frames]:
        request: Any = protocol.parse(message, dict.fromkeys(self._operations, _Request))
        if not secrets.compare_digest(request.token.encode(), self._keys.ray_token.encode()):
            raise SessionError(Code.BAD_REQUEST, "the cluster has another ray.token")
        try:
            reply = self._operations[message["op"]](request)
        except FileNotFoundError as error:
            raise SessionError(Code.UNKNOWN_SESSION, f"gone from the head: {error}") from None
        except SessionError:
            raise
        except (OSError, ValueError) as error:
            raise SessionError(Code.UNAVAILABLE, f"on the head: {error}") from None
        data = reply.pop("data", b"")
        return {"ok": True, **reply}, [data]

    def _results(self, request: _Request) -> Json:
        with suppress(FileNotFoundError), self._jobs.results(request.job).open("rb") as file:
            file.seek(request.offset)
            return {"data": file.read(_PIECE_BYTES)}
        return {}

    def _forget(self, request: _Request) -> Json:
        self._jobs.results(request.job).unlink(missing_ok=True)
        return {}

    def _items(self, request: _Request) -> Json:
        return {"items": [[*item[:3], b64encode(item.replay)] for item in self._store.items(request.name)]}

    def _files(self, request: _Request) -> Json:
        state_file, state, self._listed[request.name] = contents(self._runs.folder(request.name))
        stamps = {}
        for name, source in self._listed[request.name].items():
            with suppress(FileNotFoundError):
                stamps[name] = stamp_of(source)
        return {"state_file": state_file, "state": state, "files": stamps}

    def _read(self, request: _Request) -> Json:
        with opened(source := self._source(request)) as file:
            size = file.seek(0, os.SEEK_END)
            start = file.seek(min(request.offset, size))
            piece = file.read(_PIECE_BYTES)
        return {"more": start + len(piece) < size, "stamp": stamp_of(source), "data": piece}

    def _digest(self, request: _Request) -> Json:
        """Of the bytes before `offset`."""
        digest = hashlib.sha256()
        with opened(self._source(request)) as file:
            while piece := file.read(min(_PIECE_BYTES, request.offset - file.tell())):
                digest.update(piece)
        return {"digest": digest.hexdigest()}

    def _source(self, request: _Request) -> Source:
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
