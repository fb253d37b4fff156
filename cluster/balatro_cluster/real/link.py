"""Requests and replies between Python and the mods, over either transport."""

import itertools
import json
import logging
import secrets
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from balatro_cluster.real.transports import FileTransport, ZmqTransport

PROTOCOL = 1
Message = dict[str, Any]
_RESEND_SECONDS = 1.0
_log = logging.getLogger(__name__)


class GameUnavailable(ConnectionError):
    """A real game cannot be reached, or cannot go on. The message says why."""


class Hello(BaseModel):
    """What a mod says about itself, once a second."""

    boot: str
    ready: bool
    mod: str
    game: str | None = None
    lua: str
    system: str | None = None
    lovely: str | None = None
    steamodded: str | None = None
    locked: list[str]
    heap_mb: float
    moveables: int


@dataclass
class Presence:
    hello: Hello | None = None
    heard_at: float = float("-inf")
    ready_at: float = float("-inf")
    problem: str | None = None
    stopped_boot: str | None = None
    last_crash: str | None = None
    given_up: bool = False
    replies: dict[str, Message | None] = field(default_factory=dict)

    @property
    def is_ready(self) -> bool:
        return self.hello is not None and self.hello.ready


class Link:
    """Knows which games are there. Any thread may use it, with one request to a game at a time."""

    def __init__(self, address: str, password: str = "") -> None:
        self.password = password
        self._games: dict[str, Presence] = {}
        self._changed = threading.Condition()
        self._closed = False
        prefix = secrets.token_hex(4)
        self._ids = (f"{prefix}-{number}" for number in itertools.count())
        self._transport = (
            ZmqTransport(address, password, self) if "://" in address else FileTransport(Path(address), self)
        )
        self.address = self._transport.address

    def close(self) -> None:
        with self._changed:
            if self._closed:
                return
            self._closed = True
            self._changed.notify_all()
        self._transport.close()

    def presence(self, game: str) -> Presence:
        with self._changed:
            return self._games.setdefault(game, Presence())

    def wait_until_ready(self, game: str, seconds: float) -> Hello:
        presence = self.presence(game)
        with self._changed:
            self._changed.wait_for(lambda: self._is_hopeless(presence) or presence.is_ready, seconds)
            if presence.hello and presence.is_ready:
                return presence.hello
        raise self._unavailable(game, seconds)

    def forget(self, game: str) -> None:
        """For a game that has been stopped: it counts as absent until it says hello again."""
        with self._changed:
            presence = self.presence(game)
            if presence.hello:
                presence.stopped_boot, presence.hello = presence.hello.boot, None

    def give_up(self, game: str, problem: str) -> None:
        """For a game that will not come back: whoever waits for it is told why."""
        with self._changed:
            self.on_problem(game, problem)
            self.presence(game).given_up = True
            self._changed.notify_all()

    def request(self, game: str, message: Message, seconds: float) -> Message:
        """Sends until the mod answers, which is safe because it performs a step at most once."""
        presence, deadline = self.presence(game), time.monotonic() + seconds
        with self._changed:
            request_id = next(self._ids)
            data = json.dumps({"v": PROTOCOL, "id": request_id, **message}).encode()
            presence.replies[request_id] = None
            try:
                while not self._is_hopeless(presence) and (left := deadline - time.monotonic()) > 0:
                    self._transport.send(game, data)
                    self._changed.wait_for(
                        lambda: self._is_hopeless(presence) or presence.replies[request_id],
                        min(left, _RESEND_SECONDS),
                    )
                    if reply := presence.replies[request_id]:
                        return reply
            finally:
                del presence.replies[request_id]
        raise self._unavailable(game, seconds)

    def on_message(self, game: str, data: bytes, source: str) -> None:
        try:
            message = json.loads(data.decode(errors="replace"))
        except (ValueError, RecursionError) as error:
            return self.on_problem(game, f"{source} is half-written or is not JSON ({error})")
        if not isinstance(message, dict) or message.get("v") != PROTOCOL:
            version = message.get("v") if isinstance(message, dict) else None
            problem = f"its mod speaks protocol {version!r:.20}, and this release speaks {PROTOCOL}"
            return self.on_problem(game, f"{problem}; run `balatro-rl game install` and restart the game")
        presence = self.presence(game)
        with self._changed:
            presence.heard_at = time.monotonic()
            if message.get("op") == "hello":
                self._on_hello(game, message)
            elif message.get("op") == "crash":
                presence.hello, presence.last_crash = None, f"it crashed: {message.get('message')}"
                self.on_problem(game, presence.last_crash)
            elif "id" not in message:
                self.on_problem(game, f"its mod could not read a request: {message.get('error')}")
            elif str(message["id"]) in presence.replies:
                presence.replies[str(message["id"])], presence.problem = message, None
            self._changed.notify_all()

    def on_problem(self, game: str, problem: str) -> None:
        presence = self.presence(game)
        if problem != presence.problem:
            _log.warning("real game %s: %s", game, problem)
        presence.problem = problem

    def _on_hello(self, game: str, message: Message) -> None:
        presence = self.presence(game)
        if presence.stopped_boot and message.get("boot") == presence.stopped_boot:
            return  # It was on its way when the game was stopped.
        try:
            presence.hello = Hello.model_validate(message)
        except ValidationError as error:
            self.on_problem(game, f"its hello has no valid `{error.errors()[0]['loc'][0]}`")
        if presence.is_ready:
            presence.ready_at = presence.heard_at

    def _is_hopeless(self, presence: Presence) -> bool:
        return self._closed or presence.given_up

    def _unavailable(self, game: str, seconds: float) -> GameUnavailable:
        presence = self.presence(game)
        if self._is_hopeless(presence):
            problem = "it is closed" if self._closed else presence.problem
            return GameUnavailable(f"real game {game}: {problem}")
        if presence.problem:
            cause = presence.problem
        elif presence.hello is None:
            cause = f"no mod has connected to {self.address}; `balatro-rl doctor` may say why"
        else:
            silence = f"it was last heard {time.monotonic() - presence.heard_at:.0f} s ago"
            cause = silence if presence.hello.ready else "its main menu has not appeared"
        return GameUnavailable(f"real game {game} did not answer in {seconds:g} s: {cause}")
