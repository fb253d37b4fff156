"""One session as a worker holds it, and the way back to it from what Redis has."""

import base64
import hashlib
import json
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import BaseModel
from pydantic_core import from_json, to_json

from balatro_cluster.sessions.api_names import Position
from balatro_cluster.sessions.cache import Record
from balatro_cluster.sessions.protocol import Code, Create, Json, Reset, SessionError, Step, refusing, stale
from balatro_engine import Game, InvalidGame
from balatro_engine.core.settings import FINAL_ANTE
from balatro_envs.seeds import TrainingSeeds

# The JSON types that each of `Game`'s arguments takes.
_CONFIG_TYPES: dict[str, tuple[type, ...]] = {
    "seed": (str,),
    "deck": (str,),
    "stake": (int, str),
    "hand_sort": (str,),
    "ante_start": (int,),
    "ante_end": (int,),
    "endless": (bool,),
    "hand_order": (list,),
    "profile": (str, list),
}
_TYPE_NAMES = {str: "text", int: "a whole number", bool: "true or false", list: "a list of texts"}


class Header(BaseModel):
    """What a session is, apart from its game's state."""

    created_with: Json
    """The config of its `create`, by which a resent one is known."""
    config: Json
    """That config with the changes of later resets. It has a seed only if the client chose one."""
    seed: str
    at: int = 0
    first_at: int = 0
    """`at` when this game began."""
    retry_count: int = 0
    latest: str = ""
    """A digest of the step or reset that led here, by which a resent one is known."""
    moves: list[Json] | None = None
    """What that step's reply listed."""
    start: str | None = None
    """For a game that began from a save, not from its seed: that position's bytes, in base 64."""
    rewound: bool = False
    """Whether a move was taken back, or the game was taken over from another."""
    id: str = ""
    """Tells the session from an earlier or later one of the same name."""
    kept: bool = False
    """Whether a web server also has it on disk, because a person has played it on the page."""

    @classmethod
    def of(cls, config: Json, game: Game, **more: Any) -> Self:
        seed = game.config()["seed"]
        return cls(created_with=config, config=config, seed=seed, id=secrets.token_hex(8), **more)

    @classmethod
    def starting_at(cls, game: Game) -> Self:
        config = {name: value for name, value in game.config().items() if value is not None}
        return cls.of(config, game, start=base64.b64encode(game.to_bytes()).decode())

    def check_resent(self, request: Create) -> None:
        if request.config != self.created_with:
            problem = f"the session {request.session!r} exists, with another config"
            raise SessionError(Code.SESSION_EXISTS, problem)

    def after(self, request: Step | Reset) -> Self | None:
        """The header once the request is carried out, or None if it has been and was only sent again."""
        gist = digest(json.dumps(vars(request), sort_keys=True).encode())[:16]
        if request.at in (None, self.at):
            changes = {"at": self.at + 1, "retry_count": 0, "latest": gist, "moves": None}
            return self.model_copy(update=changes)
        if gist != self.latest:
            raise stale(request.at, self.at)
        return None

    def restarted(self, changes: Json) -> tuple[Self, Game]:
        """For a new game in the same session, with these changes to the config."""
        game = new_game(config := self.config | changes)
        fresh = {"config": config, "seed": game.config()["seed"], "first_at": self.at}
        return self.model_copy(update=fresh | {"start": None, "rewound": False}), game

    def game_after(self, moves: Iterable[Json] = ()) -> Game:
        if self.start is None:
            game = new_game(self.config | {"seed": self.seed})
        else:
            game = Game.from_bytes(base64.b64decode(self.start))
        for move in moves:
            game.step(move)
        return game

    def hides_seed(self, game: Game) -> bool:
        """A seed that the client did not choose stays secret until the game is over."""
        return "seed" not in self.config and not game.over


@dataclass(slots=True)
class Session:
    header: Header
    game: Game
    position: Position
    view: bytes
    hash: str = ""
    stamp: bytes = b""
    used_at: float = 0.0
    log: list[bytes] = field(default_factory=list)
    """The log that Redis would keep, where there is no Redis."""
    warning: str = ""
    """Why it could not be written to disk."""

    @classmethod
    def of(cls, header: Header, game: Game, view: Json | None = None) -> Self:
        view = view or game.view()
        return cls(header, game, Position.of(view), to_json(view))

    def seal(self) -> Record:
        """Gives the session its hash and a new stamp, and returns it as Redis keeps it."""
        state = self.game.to_bytes()
        self.hash, self.stamp = digest(state), secrets.token_hex(8).encode()
        return Record(self.stamp, to_json(self.header), state, self.hash.encode())


def digest(data: bytes) -> str:
    """Of a saved game this is `Game.hash()`, without serialising it a second time."""
    return hashlib.sha256(data).hexdigest()


def new_game(config: Json) -> Game:
    """The game that a client's config asks for. Without a seed, one is drawn."""
    for key, value in config.items():
        if key not in _CONFIG_TYPES:
            raise SessionError(
                Code.INVALID_CONFIG, f"unknown config key {key!r:.60}; use {', '.join(_CONFIG_TYPES)}"
            )
        if type(value) not in _CONFIG_TYPES[key] or (
            isinstance(value, list) and not all(isinstance(each, str) for each in value)
        ):
            expected = " or ".join(_TYPE_NAMES[kind] for kind in _CONFIG_TYPES[key])
            raise SessionError(Code.INVALID_CONFIG, f"`{key}` must be {expected}, not {value!r:.60}")
    arguments: Json = {"seed": next(TrainingSeeds())}
    with refusing(Code.INVALID_CONFIG, InvalidGame):
        return Game(**arguments | config)


def goal_of(config: Json) -> str:
    if config["endless"]:
        return "endless"
    return "run" if config["ante_end"] == FINAL_ANTE else f"ante:{config['ante_end']}"


def stored_game(record: Record) -> Game | None:
    """The record's game, unless it fails its hash."""
    try:
        return Game.from_bytes(record.state) if digest(record.state).encode() == record.hash else None
    except InvalidGame:
        return None


def logged_moves(log: list[Any]) -> list[Json]:
    return [move for entry in log for move in from_json(entry)]


def replayed_game(header: Header, log: list[Any], record: Record) -> Game | None:
    """The game played again from its seed, if what is left of the record vouches for the result."""
    try:
        game = header.game_after(logged_moves(log))
    except (ValueError, TypeError):
        return None
    state = game.to_bytes()
    return game if state == record.state or digest(state).encode() == record.hash else None
