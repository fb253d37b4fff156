"""One real game, playing one run. The run outlives a crash of the game, and of this process."""

import logging
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from balatro_cluster.real.launcher import Instance
from balatro_cluster.real.link import GameUnavailable, Hello, Link, Message
from balatro_cluster.real.settings import GameSettings
from balatro_cluster.real.shadow import Shadow
from balatro_cluster.sessions.protocol import SessionError
from balatro_envs.files import write_atomically
from balatro_envs.replays.compare import exact_differences

_ATTEMPTS = 3
_Result = TypeVar("_Result")
_log = logging.getLogger(__name__)


class _RunLost(Exception):
    """The game no longer holds the run as the journal has it."""


class Journal(BaseModel):
    """All that it takes to bring a run back. It is on disk before a step is acknowledged."""

    v: Literal[1] = 1
    session: dict[str, Any]
    """The gateway's own account of the session, kept here so that the two are written together."""
    config: dict[str, Any]
    run: str
    """The mod's name for this playing of the run."""
    actions: list[dict[str, Any]] = []
    state: dict[str, Any]


class GameDriver:
    """The journal has what a player sees. Hidden cards reach only the shadow engine."""

    def __init__(
        self, name: str, link: Link, home: Path, settings: GameSettings, instance: Instance | None = None
    ) -> None:
        self.name = name
        self._link, self._settings, self._instance = link, settings, instance
        self._path = home / f"{name}.session.json"
        self._differences = home / "differences"
        self.journal = self._read_journal()
        self.shadow: Shadow | None = None

    def hello(self) -> Hello:
        return self._link.wait_until_ready(self.name, self._patience)

    def probe(self, jokers: bool) -> list[dict[str, str]]:
        checks: list[dict[str, str]] = self._ask({"op": "probe", "jokers": jokers})["checks"]
        return checks

    @property
    def state(self) -> dict[str, Any]:
        assert self.journal
        return self.journal.state

    def begin(self, config: dict[str, Any], session: dict[str, Any] | None = None) -> None:
        if self._instance:
            self._instance.restart_if_bloated()
        reply = self._persist(lambda _: self._create(config))
        self._keep(Journal(session=session or {}, config=config, run=reply["session"], state=reply["state"]))
        self.shadow = Shadow(config["seed"], reply, self._differences)

    def step(self, *moves: dict[str, Any], session: dict[str, Any] | None = None) -> None:
        """Makes all the moves or, as far as the journal is concerned, none."""

        def attempt(lost: bool) -> list[Message]:
            assert self.journal
            journal = self._rebuild(self.journal) if lost else self.journal
            return [self._step(journal.run, at, move) for at, move in enumerate(moves, len(journal.actions))]

        replies = self._persist(attempt)
        assert self.journal
        changes = {"actions": [*self.journal.actions, *moves], "state": replies[-1]["state"]}
        self._keep(self.journal.model_copy(update=changes | {"session": session or {}}))
        for move, reply in zip(moves, replies, strict=True):
            if self.shadow:
                self.shadow.follow(move, reply["revealed"])

    def end(self) -> None:
        self._path.unlink(missing_ok=True)
        self.journal = self.shadow = None

    @property
    def is_ready(self) -> bool:
        return self._link.presence(self.name).is_ready

    @property
    def is_given_up(self) -> bool:
        return self._link.presence(self.name).given_up

    @property
    def _patience(self) -> float:
        """Long enough for a hung game to be noticed and started again."""
        return self._settings.settle_seconds + self._settings.hang_seconds + self._settings.start_seconds

    def _rebuild(self, journal: Journal) -> Journal:
        """Plays the run again from its seed."""
        reply = self._create(journal.config)
        try:
            for at, action in enumerate(journal.actions):
                reply = self._step(reply["session"], at, action)
            # The order of the game's table of hands can change with each launch. It matters only if it shows.
            expected = journal.state | {"hand_order": reply["state"]["hand_order"]}
            difference = next((found.field for found in exact_differences(expected, reply["state"])), None)
        except SessionError as refusal:
            difference = str(refusal)
        if difference:
            raise GameUnavailable(
                f"real game {self.name} lost its run, and the same moves now play differently ({difference})"
            )
        if reply["state"] != journal.state:
            self.shadow = None
        rebuilt = journal.model_copy(update={"run": reply["session"], "state": reply["state"]})
        self._keep(rebuilt)
        return rebuilt

    def _create(self, config: dict[str, Any]) -> Message:
        self.hello()
        return self._ask({"op": "create", "session": secrets.token_hex(8), "config": config, "reveal": True})

    def _step(self, run: str, at: int, action: dict[str, Any]) -> Message:
        return self._ask({"op": "step", "session": run, "at": at, "action": action, "reveal": True})

    def _ask(self, request: Message) -> Message:
        reply = self._link.request(self.name, request, self._patience)
        if reply.get("ok"):
            return reply
        code, message = reply["error"]["code"], reply["error"]["message"]
        if code == "timeout" and not self._instance:
            # Its owner may only have opened a menu. The run stays, and the step can be sent again.
            raise GameUnavailable(f"real game {self.name} has not settled: {message}")
        if code == "timeout" and self._instance:
            self._instance.restart(message)
        lost = code in ("timeout", "stale", "unknown_session")
        raise _RunLost(message) if lost else SessionError(code, message)

    def _persist(self, attempt: Callable[[bool], _Result]) -> _Result:
        """`attempt` is told whether the game has lost the run."""
        for number in range(_ATTEMPTS):
            try:
                return attempt(number > 0)
            except _RunLost as loss:
                cause = self._link.presence(self.name).last_crash or str(loss)
                _log.warning("real game %s lost its run, which is played again from its seed", self.name)
        raise GameUnavailable(f"real game {self.name} failed {_ATTEMPTS} times at the same move: {cause}")

    def _keep(self, journal: Journal) -> None:
        write_atomically(self._path, journal.model_dump_json())
        self.journal = journal

    def _read_journal(self) -> Journal | None:
        try:
            return Journal.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            raise ValueError(f"{self._path} is damaged or from a later release: delete it") from None
