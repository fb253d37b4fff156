"""One real game, playing one run. The run outlives a crash of the game, and of this process."""

import logging
import secrets
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from balatro_cluster.real.launcher import Launcher
from balatro_cluster.real.link import GameUnavailable, Hello, Link, Message
from balatro_cluster.real.settings import GameSettings
from balatro_cluster.real.shadow import Shadow
from balatro_envs.files import write_atomically
from balatro_envs.replays.compare import exact_differences

_ATTEMPTS = 3
_log = logging.getLogger(__name__)


class Refused(ValueError):
    """The mod turned a request down, and nothing has changed."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class _RunLost(Exception):
    """The game no longer holds the run as the journal has it."""


class Journal(BaseModel):
    """All that it takes to bring a run back. It is on disk before a step is acknowledged."""

    v: Literal[1] = 1
    session: str
    first_at: int
    """The session's `at` when this run began."""
    config: dict[str, Any]
    run: str
    """The mod's name for this playing of the run."""
    actions: list[dict[str, Any]] = []
    state: dict[str, Any]

    @property
    def at(self) -> int:
        return self.first_at + len(self.actions)


class Table:
    """The journal has what a player sees. Hidden cards reach only the shadow engine."""

    def __init__(
        self, name: str, link: Link, home: Path, settings: GameSettings, launcher: Launcher | None = None
    ) -> None:
        self.name = name
        self._link, self._settings, self._launcher = link, settings, launcher
        self._path = home / f"{name}.session.json"
        self._differences = home / "differences"
        self.journal = self._read_journal()
        self.shadow: Shadow | None = None

    def hello(self) -> Hello:
        return self._link.wait_until_ready(self.name, self._patience)

    def probe(self, jokers: bool) -> list[dict[str, str]]:
        checks: list[dict[str, str]] = self._ask({"op": "probe", "jokers": jokers})["checks"]
        return checks

    def begin(self, session: str, config: dict[str, Any], at: int = 0) -> None:
        if self._launcher:
            self._launcher.restart_if_bloated(self.name)
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                reply = self._create(config)
                break
            except _RunLost as loss:
                self._note(loss, attempts_left)
        known = {"run": reply["session"], "state": reply["state"]}
        self._keep(Journal(session=session, first_at=at, config=config, **known))
        self.shadow = Shadow(config["seed"], reply, self._differences)

    def step(self, action: dict[str, Any]) -> None:
        assert self.journal
        journal, lost = self.journal, False
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                if lost:
                    journal = self._rebuild(journal)
                reply = self._step(journal.run, len(journal.actions), action)
                break
            except _RunLost as loss:
                lost = True
                self._note(loss, attempts_left)
        self._keep(
            journal.model_copy(update={"actions": [*journal.actions, action], "state": reply["state"]})
        )
        if self.shadow:
            self.shadow.follow(action, reply["revealed"])

    def end(self) -> None:
        self._path.unlink(missing_ok=True)
        self.journal = self.shadow = None

    @property
    def _patience(self) -> float:
        """Long enough for a hung game to be noticed and started again."""
        return 2 * self._settings.hang_seconds + self._settings.start_seconds

    def _rebuild(self, journal: Journal) -> Journal:
        """Plays the run again from its seed."""
        reply = self._create(journal.config)
        try:
            for at, action in enumerate(journal.actions):
                reply = self._step(reply["session"], at, action)
            # The order of the game's table of hands can change with each launch. It matters only if it shows.
            expected = journal.state | {"hand_order": reply["state"]["hand_order"]}
            difference = next((found.field for found in exact_differences(expected, reply["state"])), None)
        except Refused as refusal:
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
        if code == "timeout" and not self._launcher:
            # Its owner may only have opened a menu. The run stays, and the step can be sent again.
            raise GameUnavailable(f"real game {self.name} has not settled: {message}")
        if code == "timeout" and self._launcher:
            self._launcher.restart(self.name, message)
        raise _RunLost(message) if code in ("timeout", "stale", "unknown_session") else Refused(code, message)

    def _note(self, loss: _RunLost, attempts_left: int) -> None:
        if not attempts_left:
            cause = self._link.presence(self.name).last_crash or loss
            raise GameUnavailable(f"real game {self.name} failed {_ATTEMPTS} times at the same move: {cause}")
        _log.warning("real game %s lost its run, which is played again from its seed", self.name)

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
