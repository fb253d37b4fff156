"""Brings run folders home from a cluster's head, and keeps the copies current."""

import hashlib
import json
import logging
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from typing import Literal, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from balatro_cluster.nodes.head import Head, NotOnHead
from balatro_cluster.sessions.protocol import Json
from balatro_envs.files import write_atomically
from balatro_envs.plugins import search_folder

RECORD_FILE = ".pulled.json"
_DRAFT_FILE = ".pulling.tmp"
_POLL_SECONDS = 2
_LOCK_SECONDS = 0.5  # The web pages take the lock for an instant.
_ATTEMPTS = 5
_log = logging.getLogger(__name__)


class _Record(BaseModel):
    version: Literal[1] = 1
    files: dict[str, str | None] = {}
    """Those that a pull has written, which alone it may delete, each with its stamp on the head and its
    SHA-256. One that has yet to arrive, or is damaged, has None."""
    history: list[object] = []
    """That of the state, in case its own file is damaged."""


class InUse(ValueError):
    """Another process is training or pulling into the folder."""


def pull(
    head: Head,
    names: Sequence[str],
    out: Path,
    follow: bool = False,
    on_copy: Callable[[Path], object] = lambda folder: None,
) -> list[Path]:
    """Copies runs, or all those of a search or a job. With `follow`, it returns when their training ends."""
    copies: dict[str, _Copy] = {}
    with ExitStack() as stack:

        def update() -> bool:
            found = [head.ask("find", name=name) for name in names]
            for name, last_part in (pair for each in found for pair in each["folders"].items()):
                if name not in copies:
                    copies[name] = stack.enter_context(_Copy(head, name, _inside(out, last_part)))
                if copies[name].update():
                    on_copy(copies[name].folder)
            return any(each["training"] for each in found)

        training, away = update(), False
        while follow and training:
            time.sleep(_POLL_SECONDS)
            try:
                training, away = update(), False
            except ConnectionError as error:
                if not away:
                    _log.warning("%s; still trying", error)
                away = True
    return [copy.folder for copy in copies.values()]


def pulled_run(head: Head, name: str, out: Path) -> Path | None:
    """An up-to-date copy of the cluster's run `name`, if it has one, with the user's modules in reach."""
    try:
        folders = head.ask("find", name=name)["folders"]
    except NotOnHead:
        return None
    if len(folders) != 1:
        raise ValueError(f"{name} has {len(folders)} runs; name one of those in `runs list --address`")
    ((run, last_part),) = folders.items()
    folder, state = _inside(out, last_part), head.ask("files", name=run)["state"]
    if (folder / "run.json").is_file() and not (folder / RECORD_FILE).is_file():
        if _history(json.loads((folder / "run.json").read_bytes())) != _history(state):
            _log.warning("%s is this machine's own run; for the cluster's, choose another --out", folder)
    else:
        with suppress(InUse):  # `runs pull --follow` keeps it current.
            pull(head, [run], out)
    if state.get("modules"):
        search_folder(Path(state["modules"]))
    return folder


def fetch(head: Head, run: str, file: str) -> bytes:
    return b"".join(piece["data"] for piece in _pieces(head, run, file, 0))


def _pieces(head: Head, run: str, file: str, offset: int) -> Iterator[Json]:
    more = True
    while more:
        yield (piece := head.ask("read", name=run, file=file, offset=offset))
        offset, more = offset + len(piece["data"]), piece["more"]


class _Copy:
    """It holds the folder's lock, as a trainer would. So the web pages show a followed run as running."""

    def __init__(self, head: Head, run: str, folder: Path) -> None:
        self._head, self._run, self.folder = head, run, folder
        self._lock = FileLock(folder / ".lock", timeout=_LOCK_SECONDS)
        self._record = _Record()
        self._state: tuple[Path, Json] | None = None

    def __enter__(self) -> Self:
        path = self.folder / RECORD_FILE
        if not path.exists():
            if any(not file.name.startswith(".") for file in self.folder.glob("*")):
                raise ValueError(f"{self.folder} is not a copy of the cluster's run; choose another --out")
            self._save_record()
        try:
            self._lock.acquire()
            self._record = _Record.model_validate_json(path.read_bytes())
        except Timeout:
            raise InUse(f"another process is training or pulling {self.folder}") from None
        except ValidationError as error:
            # Without its record, a pull compares every file with the head's, and deletes none.
            if any(fault["loc"] == ("version",) for fault in error.errors()):
                self._lock.release()
                raise ValueError(f"a newer balatro-rl wrote {path}") from None
        for name, stamp in self._record.files.items():
            if stamp and not stamp.endswith(_hashed(_inside(self.folder, name))[0].hexdigest()):
                self._record.files[name] = None
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._state and self._state[1].get("status") == "running":
                self._write_state(self._state[0], self._state[1] | {"status": "interrupted"})
            (self.folder / _DRAFT_FILE).unlink(missing_ok=True)
        finally:
            self._lock.release()

    def update(self) -> bool:
        """Returns whether this was the first time. The state comes last, so it never names a missing file."""
        for _ in range(_ATTEMPTS):
            listing = self._head.ask("files", name=self._run)
            path = _inside(self.folder, listing["state_file"])
            state, files = listing["state"], listing["files"]
            self._require_same_run(path, state)
            if self._fetch_changes(files, state.get("checkpoint")):
                break
        else:
            raise ConnectionError(
                f"{self._run} lacks its checkpoint, or has files that change faster than they can be copied"
            )
        first = self._state is None
        self._write_state(path, state)
        self._delete_all_but(files)
        return first

    def _require_same_run(self, path: Path, state: Json) -> None:
        try:
            ours, trained_here = _history(json.loads(path.read_bytes())), False
        except (FileNotFoundError, ValueError, AttributeError, TypeError):
            pulled = {_inside(self.folder, name) for name in self._record.files}
            trained_here = not pulled.issuperset(self.folder.glob("checkpoints/**/*.safetensors"))
            ours = self._record.history
        if trained_here or ours != _history(state)[: len(ours)]:
            raise ValueError(
                f"{self.folder} has been trained on here, or is a copy of another run; choose another --out"
            )

    def _fetch_changes(self, files: dict[str, str], checkpoint: str | None) -> bool:
        """Returns whether the copy is whole. Training may delete a file between its listing and now."""
        stamps, newest, whole = self._record.files, f"{checkpoint}/", True
        changed = [
            name
            for name, stamp in files.items()
            if not ((stamps.get(name) or "").startswith(f"{stamp} ") and _inside(self.folder, name).exists())
        ]
        if changed:
            stamps |= dict.fromkeys(changed)
            self._save_record()
            for name in sorted(changed, key=lambda name: not name.startswith(newest)):
                with suppress(NotOnHead):
                    stamps[name] = self._fetch(name, files[name])
                    whole = whole and stamps[name] is not None
            self._save_record()
        needed = [stamps[name] for name in files if name.startswith(newest)]
        return whole and (checkpoint is None or (len(needed) > 0 and all(needed)))

    def _fetch(self, name: str, stamp: str) -> str | None:
        """Returns the file's entry in the record, or None if the head has replaced it on the way."""
        path, draft = _inside(self.folder, name), self.folder / _DRAFT_FILE

        def agrees(size: int) -> bool:
            theirs: str = self._head.ask("digest", name=self._run, file=name, offset=size)["digest"]
            return theirs == digest.hexdigest()

        digest, kept = _hashed(path)
        if kept and not agrees(kept):
            digest, kept = hashlib.sha256(), 0
        with draft.open("w+b") as new:
            for piece in _pieces(self._head, self._run, name, kept):
                new.write(piece["data"])
                digest.update(piece["data"])
            if piece["stamp"] != stamp and not agrees(kept + new.tell()):
                return None
            new.seek(0)
            if kept:
                with path.open("ab") as file:  # TensorBoard keeps its files open, and would miss a new one.
                    shutil.copyfileobj(new, file)
            else:
                new.flush()
                os.fsync(new.fileno())
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(path)
        return f"{stamp} {digest.hexdigest()}"

    def _delete_all_but(self, files: dict[str, str]) -> None:
        if gone := self._record.files.keys() - files.keys():
            for name in gone:
                (path := _inside(self.folder, name)).unlink(missing_ok=True)
                with suppress(OSError):  # It is not empty.
                    path.parent.rmdir()
                del self._record.files[name]
            self._save_record()

    def _write_state(self, path: Path, state: Json) -> None:
        if (path, state) != self._state:
            write_atomically(path, json.dumps(state, indent=2))
        if self._record.history != _history(state):
            self._record.history = _history(state)
            self._save_record()
        self._state = path, state

    def _save_record(self) -> None:
        write_atomically(self.folder / RECORD_FILE, self._record.model_dump_json())


def _hashed(path: Path) -> "tuple[hashlib._Hash, int]":
    """Its SHA-256 and its size. What cannot be read counts as empty."""
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256"), file.tell()
    return hashlib.sha256(), 0


def _history(state: Json) -> list[object]:
    """A run's starts, or a search's runs. Either only grows."""
    return list(state.get("starts") or state.get("runs") or ())


def _inside(folder: Path, name: str) -> Path:
    parts = PurePosixPath(name).parts
    if not parts or ".." in parts or PurePosixPath(name).is_absolute():
        raise ValueError(f"{name!r} would lie outside {folder}")
    return folder.joinpath(*parts)
