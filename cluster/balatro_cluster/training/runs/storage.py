"""Where checkpoints are kept: a folder, or any URI that pyarrow opens, such as s3:// or gs://."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from balatro_cluster.training.checkpoint import FILES


@dataclass(frozen=True)
class Storage:
    """One place in a storage, such as a checkpoint's folder."""

    location: str
    """An absolute path or a URI."""
    path: str = ""
    """Relative to `location`."""

    def opened(self) -> tuple[Any, str]:
        """The pyarrow file system, and this place's path in it."""
        from pyarrow import ArrowException, fs

        from balatro_cluster.training.runs.bucket import without_folders

        if "://" not in self.location:
            return fs.LocalFileSystem(), f"{self.location}/{self.path}".rstrip("/")
        try:
            system, root = fs.FileSystem.from_uri(self.location)
        except (ArrowException, OSError, ValueError, ImportError) as error:
            raise ValueError(f"checkpoint.storage {self.location} cannot be opened: {error}") from None
        system = without_folders(system) if system.type_name == "s3" else system
        return system, f"{root.rstrip('/')}/{self.path}".rstrip("/")

    @contextmanager
    def scratch(self) -> Iterator["Storage"]:
        """A new folder in it, which goes when the block ends."""
        scratch = Storage(self.location, f".balatro-rl-{secrets.token_hex(8)}")
        system, folder = scratch.opened()
        try:
            system.create_dir(folder)
            system.open_output_stream(f"{folder}/writable").close()
        except OSError as error:
            raise ValueError(f"checkpoint.storage {self.location} cannot be written: {error}") from None
        try:
            yield scratch
        finally:
            with suppress(OSError):
                system.delete_dir(folder)

    def put(self, source: Path) -> None:
        """Copies a checkpoint here. One that fails leaves nothing behind."""
        system, target = self.opened()
        try:
            system.create_dir(target)
            for name in FILES:
                with system.open_output_stream(f"{target}/{name}") as file:
                    file.write((source / name).read_bytes())
        except OSError as error:
            with suppress(OSError):
                self.delete()
            raise OSError(
                error.errno, os.strerror(error.errno) if error.errno else str(error), target
            ) from error

    def delete(self) -> None:
        """Deletes a checkpoint's own files, and its folder unless someone has put more there."""
        from pyarrow import fs

        system, folder = self.opened()
        with suppress(FileNotFoundError):
            found = system.get_file_info(fs.FileSelector(folder))
            for file in (ours := [file for file in found if file.base_name in FILES]):
                system.delete_file(file.path)
            if len(ours) == len(found):
                system.delete_dir(folder)

    @contextmanager
    def fetched(self) -> Iterator[Path]:
        """Those files of a checkpoint that exist, in a local folder."""
        system, root = self.opened()
        with tempfile.TemporaryDirectory() as folder:
            for name in FILES:
                with suppress(FileNotFoundError), system.open_input_stream(f"{root}/{name}") as file:
                    Path(folder, name).write_bytes(file.read())
            yield Path(folder)
