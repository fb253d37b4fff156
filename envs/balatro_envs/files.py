"""Writing files safely, and finding the ones that ship with the project."""

import os
import secrets
from pathlib import Path
from typing import Literal


def write_atomically(path: Path, content: bytes | str, *, private: bool = False) -> None:
    """Replaces `path` in one step, so that a reader or a crash sees the old content or the new.

    Text is written as UTF-8, and missing folders are made. Only its owner can read a `private` file.
    """
    data = content.encode() if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    mode = 0o600 if private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def shipped_folder(name: Literal["experiments", "RLBridge"]) -> Path:
    """The folder's copy inside an installed wheel (setup.py puts it there), or else the checkout's own."""
    package = Path(__file__).resolve().parent
    installed = package / "_shipped" / name
    return installed if installed.is_dir() else package.parents[1] / name
