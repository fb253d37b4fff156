"""What the API tells and the engine has no need of, and the save file that holds it beside a game."""

import base64
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from balatro_cluster.bots.balatrobot.rpc import Fault, Refusal, require, require_allowed
from balatro_cluster.real.saves import read_save
from balatro_cluster.sessions.protocol import Json
from balatro_engine import Game
from balatro_envs.files import write_atomically


class Notes(BaseModel):
    skipped: list[str] = []
    """The blinds of this ante that were skipped."""
    round_plays: dict[str, int] = {}
    artwork: dict[int, str] = {}
    """The last part of the key of each pack that `add` made, by the pack's id."""

    @classmethod
    def guessed(cls, game: Game) -> Self:
        return cls(round_plays=dict.fromkeys(game.view()["round_hands"], 1))

    def follow(self, move: str, after: Json) -> None:
        if move == "skip_blind":
            self.skipped.append("Small" if after["blind"] == "Big" else "Big")
        elif move == "cash_out" and after["blind"] == "Small":
            self.skipped = []
        elif move == "select_blind":
            self.round_plays, self.artwork = {}, {}
        elif move == "play":
            hand = after["last_hand"]["type"]
            self.round_plays[hand] = self.round_plays.get(hand, 0) + 1


class _Save(BaseModel):
    version: Literal[1] = 1
    game: str
    """Its bytes, in base 64."""
    notes: Notes


class Saves:
    """Paths are read from `folder`, and none leads out of it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    def save(self, path: str, game: Game, notes: Notes) -> None:
        save = _Save(game=base64.b64encode(game.to_bytes()).decode(), notes=notes)
        try:
            write_atomically(self._file(path), save.model_dump_json())
        except OSError as error:
            raise Refusal(f"Cannot write {path!r:.200}: {error.strerror}", Fault.INTERNAL_ERROR) from None

    def load(self, path: str) -> tuple[Game, Notes]:
        """One of ours, or the real game's `save.jkr`."""
        file = self._file(path)
        try:
            require(file.is_file(), f"File not found: {path!r:.200}", Fault.INTERNAL_ERROR)
            data = read_save(file)
            if not data.startswith(b'{"version":'):
                game = Game.from_save(data)
                return game, Notes.guessed(game)
            save = _Save.model_validate_json(data)
            return Game.from_bytes(base64.b64decode(save.game)), save.notes
        except ValidationError:
            problem = "it is damaged, or is from a later release of balatro-rl"
        except (ValueError, OSError) as error:
            problem = str(error)
        raise Refusal(f"Cannot load {path!r:.200}: {problem}", Fault.INTERNAL_ERROR)

    def _file(self, path: str) -> Path:
        require("\0" not in path, "A path cannot hold a null character")
        file = (self._folder / path).resolve()
        outside = f"{path!r:.200} is not inside {self._folder}; give a relative path, or see --saves"
        require_allowed(self._folder in file.parents, outside)
        return file
