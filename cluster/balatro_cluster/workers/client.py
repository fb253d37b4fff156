"""A small client for engine workers and the real-game gateway."""

import secrets
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from balatro_cluster.keys import Keys
from balatro_cluster.sessions.protocol import Code, Json, Names, SessionError
from balatro_cluster.workers.sockets import Connection, WorkerLost
from balatro_engine import Action

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 1.0


class Client:
    """Sends a request again until it is answered, which the protocol makes safe. One thread at a time.

    It waits `timeout` seconds for a reply, and then turns to the next of `addresses`: workers that share
    a Redis. After `patience` seconds it raises `SessionError` with the code `timeout` or `unavailable`.
    """

    def __init__(
        self,
        addresses: str | Sequence[str] = "tcp://127.0.0.1:5555",
        *,
        keys: Path | str | None = None,
        timeout: float = 5.0,
        patience: float = 30.0,
    ) -> None:
        self._addresses = [addresses] if isinstance(addresses, str) else list(addresses)
        if not self._addresses:
            raise ValueError("a client needs the address of at least one worker")
        self._keys = Keys.given(keys)
        self._timeout, self._patience = timeout, max(patience, timeout)
        self._connection: Connection | None = None

    def create(self, session: str | None = None, **config: Any) -> "RemoteSession":
        """Starts a game. `config` takes the arguments of `Game`, and may leave out the seed."""
        name = secrets.token_hex(16) if session is None else session
        return RemoteSession(self, self.request({"op": "create", "session": name, "config": config}))

    def attach(self, session: str) -> "RemoteSession":
        return RemoteSession(self, self.request({"op": "state", "session": session}))

    def request(self, message: Json) -> Json:
        """The reply to a message, which needs no `v`. An error reply raises `SessionError`."""
        if message.get("op") == "reset" and message.get("at") is None:
            raise ValueError("a reset needs `at`, without which it could not safely be sent again")
        deadline, pause = time.monotonic() + self._patience, _FIRST_PAUSE
        failure: SessionError | None = None
        while True:
            try:
                return self._exchange(message, min(self._timeout, max(deadline - time.monotonic(), pause)))
            except WorkerLost as loss:
                failure = SessionError(Code.TIMEOUT, f"no worker answered in {self._patience:g} s ({loss})")
            except SessionError as error:
                if failure and (message.get("op"), error.code) == ("destroy", Code.UNKNOWN_SESSION):
                    return {"ok": True, "session": message["session"]}  # An earlier attempt got through.
                if error.code != Code.UNAVAILABLE:
                    raise
                failure = error
            self.close()
            self._addresses.append(self._addresses.pop(0))
            if time.monotonic() + pause >= deadline:
                raise failure
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _exchange(self, message: Json, seconds: float) -> Json:
        # Kept only once it has answered, so that a late reply is never taken for a later request's.
        connection, self._connection = self._connection or Connection(self._addresses[0], self._keys), None
        try:
            connection.send(message)
            reply, _ = connection.receive(seconds)
        except SessionError:
            self._connection = connection
            raise
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        return reply


class RemoteSession:
    """A game on a worker. `at`, `state` and `hash` are those of the latest reply."""

    def __init__(self, client: Client, reply: Json) -> None:
        self._client = client
        self.name: str = reply["session"]
        self._take(reply)

    def step(self, action: Json | Action) -> Json:
        """Makes a move, in the engine's names or the API's, and returns the new state."""
        spelled = action.to_dict() if isinstance(action, Action) else action
        return self._take(self._ask("step", at=self.at, action=spelled))

    def refresh(self) -> Json:
        """Reads the state again, which another client may have advanced."""
        return self._take(self._ask("state"))

    def legal_actions(self, names: Names = "engine") -> list[Json]:
        return list(self._ask("legal_actions", names=names)["actions"])

    def reset(self, **config: Any) -> Json:
        """Starts again, with these changes to the config."""
        return self._take(self._ask("reset", at=self.at, config=config))

    def destroy(self) -> None:
        self._ask("destroy")

    def _ask(self, op: str, **fields: Any) -> Json:
        return self._client.request({"op": op, "session": self.name, **fields})

    def _take(self, reply: Json) -> Json:
        self.at: int = reply["at"]
        self.hash: str = reply["hash"]
        state: Json = reply["state"]
        self.state = state
        return state
