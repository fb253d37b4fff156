"""Kept sessions on disk, where they outlive the server and any time of idleness."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError, model_validator

from balatro_cluster.sessions.protocol import Code, Json, SessionError
from balatro_cluster.sessions.session import Header, digest
from balatro_envs.files import write_atomically


class KeptGame(BaseModel):
    version: Literal[1] = 1
    session: str
    header: Header
    moves: list[Json]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        """Files from release 0.2.0 have neither field."""
        self.header = self.header.model_copy(update={"kept": True, "id": self.header.id or self.session})
        return self


class KeptGames:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, game: KeptGame) -> None:
        write_atomically(self._file(game.session), game.model_dump_json())

    def find(self, session: str) -> KeptGame | None:
        file = self._file(session)
        try:
            return KeptGame.model_validate_json(file.read_bytes()) if file.is_file() else None
        except ValidationError:
            problem = f"{file} is damaged, or is from a later release of balatro-rl"
            raise SessionError(Code.DAMAGED_SESSION, problem) from None

    def delete(self, session: str) -> bool:
        file = self._file(session)
        if found := file.is_file():
            file.unlink()
        return found

    def latest(self, most: int) -> list[KeptGame]:
        games = []
        for file in sorted(self._folder.glob("*.json"), key=lambda file: -file.stat().st_mtime)[:most]:
            with suppress(ValidationError):
                games.append(KeptGame.model_validate_json(file.read_bytes()))
        return games

    def _file(self, session: str) -> Path:
        # A session's name is any text, so it cannot be a file's.
        return self._folder / f"{digest(session.encode())[:32]}.json"
