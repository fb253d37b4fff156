"""A user's modules, policies and replays, on their way to a cluster's job and once they are there.

They travel as the job's working directory, which Ray unpacks on every node and puts on Python's path.
An experiment keeps the paths that the user gave, so that its run folder also works on the user's machine.
"""

import ast
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from balatro_envs.plugins import own_source, search_folder

# Ray's job server takes an upload of 100 MiB.
MAX_SENT_BYTES = 100_000_000
# Named as a package, so that Python's path leads to it.
DATA = "balatro_rl_sent"
_INDEX = "index.json"
_OURS = ("balatro_rl", "balatro_cluster", "balatro_policies", "balatro_envs", "balatro_engine")


class Parcel:
    """Gathers in `folder` what a job needs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._bytes = sum(file.stat().st_size for file in _files_of(folder))
        self._refuse_excess("the saved policies", self._bytes)
        self._modules: set[str] = set()
        self._index: dict[str, tuple[str, str]] = {}

    def add_classes(self, names: Iterable[str]) -> None:
        """The user's modules that hold these `module:Class`es, and those of the user's that they import."""
        waiting = [name.partition(":")[0].partition(".")[0] for name in names]
        python_path = [folder for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
        for top in waiting:
            if source := _source_of(PathFinder.find_spec(top, python_path)):
                search_folder(source.parent)
        while waiting:
            if (top := waiting.pop()) not in self._modules and (source := user_module(top)):
                files = list(_files_of(source))
                self._copy(source, files, self.folder)
                waiting += [name for file in files if file.suffix == ".py" for name in _imports_of(file)]
            self._modules.add(top)

    def add_path(self, text: str, files: Iterable[Path]) -> None:
        """The file or folder that the user calls `text`. Of a folder, only `files` are sent."""
        source = Path(text).expanduser().absolute()
        if str(source) not in self._index:
            place = Path(DATA, str(len(self._index)))
            self._copy(source, [file.absolute() for file in files], self.folder / place)
            self._index[str(source)] = str(source), (place / source.resolve().name).as_posix()
        self._index[text] = self._index[str(source)]
        (self.folder / DATA / _INDEX).write_text(json.dumps(self._index))

    def _copy(self, source: Path, files: list[Path], target: Path) -> None:
        self._bytes += (size := sum(file.stat().st_size for file in files))
        self._refuse_excess(source, size)
        # A module goes by the name of its link, and a policy by that of its real folder.
        name = source.name if target == self.folder else source.resolve().name
        for file in files:
            (copy := target / name / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)

    def _refuse_excess(self, latest: object, size: int) -> None:
        if self._bytes > MAX_SENT_BYTES:
            raise ValueError(
                f"with {latest} ({size / 1e6:,.0f} MB), a job would send more than "
                f"{MAX_SENT_BYTES // 10**6} MB; put that on each of the cluster's machines, under a path "
                "that this machine does not have"
            )


def classes_of(policy: Any) -> list[str]:
    """The classes of a user's that a saved policy names."""
    network = policy.network.settings
    return [name for name in (network.custom, network.features, policy.settings.custom_reward) if name]


def located(text: str) -> str:
    """Where this process finds what the user calls `text`. Unless that was sent, it is `text` itself."""
    return _received()[text][1] if text in _received() else text


def origin(text: str) -> Path:
    """The absolute path of `text`, on the user's machine if it was sent."""
    return Path(_received()[text][0]) if text in _received() else Path(text).expanduser().absolute()


@cache
def _received() -> dict[str, tuple[str, str]]:
    data = _source_of(find_spec(DATA))
    if data is None:
        return {}
    index = json.loads((data / _INDEX).read_bytes())
    return {text: (path, str(data.parent / copy)) for text, (path, copy) in index.items()}


def user_module(top: str) -> Path | None:
    """The module's file or folder, if it is one of the user's own that nothing installed hides."""
    source = None if top in (*_OURS, "__main__") else own_source(top)
    if source is None:
        return None
    imported = find_spec(top)
    hidden = imported is not None and (_source_of(imported) or Path()).resolve() != source.resolve()
    return None if hidden else source


def module_digest(top: str) -> str | None:
    """Of the code that this process would import as `top`, if there is any. Nothing is run."""
    source = user_module(top) or _source_of(find_spec(top))
    if source is None:
        return None
    code = sorted(file.read_text(errors="replace") for file in _files_of(source) if file.suffix == ".py")
    return hashlib.sha256("\0".join(code).encode()).hexdigest()


def _source_of(spec: ModuleSpec | None) -> Path | None:
    places = [*(spec.submodule_search_locations or ()), spec.origin] if spec else [None]
    return Path(places[0]) if places[0] else None


def _files_of(source: Path) -> Iterator[Path]:
    if source.is_file():
        yield source
    for folder, folders, files in os.walk(source):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__pycache__"]
        visible = (Path(folder, name) for name in files if not name.startswith("."))
        yield from filter(Path.is_file, visible)


def _imports_of(file: Path) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # A package may hold a broken file that nothing imports.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
