"""Where checkpoints are kept: a folder, or any URI that pyarrow opens, such as s3:// or gs://."""

import secrets
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Storage:
    location: str
    """An absolute path or a URI. The methods' paths are relative to it."""

    def opened(self) -> tuple[Any, str]:
        """The pyarrow file system, and the location's path in it."""
        from pyarrow import ArrowException, fs

        if "://" not in self.location:
            return fs.LocalFileSystem(), self.location
        try:
            system, root = fs.FileSystem.from_uri(self.location)
        except (ArrowException, OSError, ValueError, ImportError) as error:
            raise ValueError(f"checkpoint.storage {self.location} cannot be opened: {error}") from None
        return system, root.rstrip("/")

    def check_writable(self) -> None:
        system, root = self.opened()
        probe = f"{root}/.probe-{secrets.token_hex(4)}"
        try:
            system.create_dir(probe)
            system.delete_dir(probe)
        except OSError as error:
            raise ValueError(f"checkpoint.storage {self.location} cannot be written: {error}") from None

    def relative(self, path: str) -> str:
        return path.removeprefix(self.opened()[1]).lstrip("/")

    def has_folder(self, path: str) -> bool:
        from pyarrow import fs

        system, root = self.opened()
        return bool(system.get_file_info(f"{root}/{path}").type == fs.FileType.Directory)

    def delete(self, path: str) -> None:
        system, root = self.opened()
        with suppress(FileNotFoundError):
            system.delete_dir(f"{root}/{path}")

    def fetched(self, path: str) -> AbstractContextManager[str]:
        """A checkpoint as a local folder, for the length of the block."""
        from ray.tune import Checkpoint

        system, root = self.opened()
        fetched: AbstractContextManager[str] = Checkpoint(f"{root}/{path}", system).as_directory()
        return fetched
