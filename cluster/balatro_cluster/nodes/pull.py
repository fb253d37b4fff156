"""Brings run folders home from a cluster's head, and keeps the copies current."""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Sequence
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
_POLL_SECONDS = 2
_LOCK_SECONDS = 0.5  # The web pages take the lock for an instant.
_ATTEMPTS = 5
_log = logging.getLogger(__name__)


class _Record(BaseModel):
    version: Literal[1] = 1
    files: dict[str, str | None] = {}
    """Those that a pull has written, which alone it may delete, with their stamps on the head."""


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


def fetch(head: Head, run: str, file: str, known: bytes = b"") -> bytes:
    """A file of a run. What `known` has right of its beginning is not sent again."""
    content, more = known, True
    while more:
        digest = hashlib.sha256(content).hexdigest()
        reply = head.ask("read", name=run, file=file, offset=len(content), digest=digest)
        content, more = content[: reply["start"]] + reply["data"], reply["more"]
    return content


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
        except ValidationError:
            self._lock.release()
            raise ValueError(f"{path} is damaged, or a newer balatro-rl wrote it") from None
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._state and self._state[1].get("status") == "running":
                self._write_state(self._state[0], self._state[1] | {"status": "interrupted"})
        finally:
            self._lock.release()

    def update(self) -> bool:
        """Returns whether this was the first time. The state comes last, so it never names a missing file."""
        for _ in range(_ATTEMPTS):
            listing = self._head.ask("files", name=self._run)
            path, state, files = (
                _inside(self.folder, listing["state_file"]),
                listing["state"],
                listing["files"],
            )
            self._require_same_run(path, state)
            if self._fetch_changes(files, state.get("checkpoint")):
                break
        else:
            raise ConnectionError(
                f"the checkpoint of {self._run} is missing, or is replaced faster than it can be copied"
            )
        first = self._state is None
        self._write_state(path, state)
        self._delete_all_but(files)
        return first

    def _require_same_run(self, path: Path, state: Json) -> None:
        ours = _history(json.loads(path.read_bytes())) if path.exists() else []
        if ours != _history(state)[: len(ours)]:
            raise ValueError(
                f"{self.folder} has been trained on here, or is a copy of another run; choose another --out"
            )

    def _fetch_changes(self, files: dict[str, str], checkpoint: str | None) -> bool:
        """Returns whether the checkpoint is here. Training may delete a file between its listing and now."""
        stamps, newest = self._record.files, f"{checkpoint}/"
        paths = {name: _inside(self.folder, name) for name in files}
        changed = [name for name in files if stamps.get(name) != files[name] or not paths[name].exists()]
        if changed:
            stamps |= dict.fromkeys(changed)
            self._save_record()
            for name in sorted(changed, key=lambda name: not name.startswith(newest)):
                with suppress(NotOnHead):
                    self._fetch(name, paths[name])
                    stamps[name] = files[name]
            self._save_record()
        needed = [stamps[name] for name in files if name.startswith(newest)]
        return checkpoint is None or (len(needed) > 0 and all(needed))

    def _fetch(self, name: str, path: Path) -> None:
        known = path.read_bytes() if path.exists() else b""
        content = fetch(self._head, self._run, name, known)
        if known and content.startswith(known):
            with path.open("ab") as file:  # TensorBoard keeps its files open, and would miss a new one.
                file.write(content[len(known) :])
        else:
            write_atomically(path, content)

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
        self._state = path, state

    def _save_record(self) -> None:
        write_atomically(self.folder / RECORD_FILE, self._record.model_dump_json())


def _history(state: Json) -> list[object]:
    """A run's starts, or a search's runs. Either only grows."""
    return list(state.get("starts") or state.get("runs") or ())


def _inside(folder: Path, name: str) -> Path:
    parts = PurePosixPath(name).parts
    if not parts or ".." in parts or PurePosixPath(name).is_absolute():
        raise ValueError(f"{name!r} would lie outside {folder}")
    return folder.joinpath(*parts)
