"""Chooses between the compiled engine and its sources. setup.py reads it too, so it stands alone."""

import hashlib
import os
import sys
import warnings
from importlib.machinery import FileFinder, SourceFileLoader
from pathlib import Path

STAMP = "_built_from.txt"
INTERPRET_SWITCH = "BALATRO_RL_INTERPRETED"
# Cold code that relies on reflection, which compiled modules cannot do.
_INTERPRETED_FOLDERS = ("storage",)


def compiled_sources(package: Path) -> list[Path]:
    return [
        path
        for path in sorted(package.rglob("*.py"))
        if not path.name.startswith("_") and path.relative_to(package).parts[0] not in _INTERPRETED_FOLDERS
    ]


def source_hash(package: Path) -> str:
    digest = hashlib.sha256()
    for path in compiled_sources(package):
        digest.update(path.relative_to(package).as_posix().encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()


def select_build(package: Path) -> bool:
    """Returns whether the compiled modules will be imported. A stale binary never is."""
    if os.environ.get(INTERPRET_SWITCH, "0") in ("", "0"):
        stamp = package / STAMP
        if stamp.exists() and stamp.read_text() == source_hash(package):
            return True
        reason = "its sources changed since it was compiled" if stamp.exists() else "it was not compiled"
        warnings.warn(
            f"balatro_engine runs interpreted, about 100 times slower, because {reason}. "
            "Reinstall it with a C compiler present (in a checkout, ./run does).",
            RuntimeWarning,
            stacklevel=3,
        )
    # An extension module wins over its source, so these folders get a finder that knows only sources.
    for init in package.rglob("__init__.py"):
        folder = str(init.parent)
        sys.path_importer_cache[folder] = FileFinder(folder, (SourceFileLoader, [".py"]))
    return False
