"""A real game as agents and envs see it."""

import secrets
from contextlib import suppress
from typing import Any, Self

from balatro_cluster.sessions.protocol import Code, Json, SessionError
from balatro_cluster.workers.client import Client
from balatro_engine import Action, Game, IllegalAction

DEFAULT_GATEWAY = "tcp://127.0.0.1:5570"
_GAMES_OWN = ("hand_order", "profile")
_FIRST_CONTACT_SECONDS = 5
# One step can include relaunching a crashed game and playing its run again.
_RESEND_SECONDS, _PATIENCE_SECONDS = 60, 900


class RealGame:
    """One of a gateway's games. Each position is a `Game.from_view`, which holds nothing that is hidden.

    Pass it to an env as `table=`. With the `session` of a client that died, it takes over that one's game.
    """

    def __init__(self, gateway: str = DEFAULT_GATEWAY, session: str | None = None) -> None:
        self._gateway, self._session = gateway, session or secrets.token_hex(16)
        self._client = Client(gateway, timeout=_RESEND_SECONDS, patience=_PATIENCE_SECONDS)
        self.state: Json = {}
        """The latest view."""
        self.diverged = False
        """Whether the engine, on the same seed, has played this run differently."""
        self.diverged_runs = 0
        self._at: int | None = None

    def start(self, config: dict[str, Any]) -> Game:
        """Starts a run, at any time. `config` holds arguments of `Game`."""
        config = Game(**config).config()  # In full, or the last run's settings would carry over.
        config = {key: value for key, value in config.items() if key not in _GAMES_OWN}
        with suppress(_NoSession):
            return self._take({"op": "reset", "at": self._briefly("state")["at"], "config": config})
        return self._take({"op": "create", "config": config})

    def step(self, action: Action | Json) -> Game:
        move = action.to_dict() if isinstance(action, Action) else action
        return self._take({"op": "step", "at": self._at, "action": move})

    def check_gateway(self) -> None:
        with suppress(_NoSession):
            self._briefly("state")

    def as_played(self, config: Json) -> Json:
        """`config` with the settings that the real game decides, so that the engine can replay the run."""
        return config | {key: self.state[key] for key in _GAMES_OWN}

    def release(self) -> None:
        """Frees the game for other clients. Any thread may call it."""
        with suppress(_NoSession, SessionError):
            if self._at is not None:
                self._at = None
                self._briefly("destroy")

    def close(self) -> None:
        self.release()
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _briefly(self, op: str) -> Json:
        """A wrong address should be refused at once, and not after the patience that a slow game needs."""
        known = op == "state" and self._at is not None
        with Client(self._gateway, timeout=_FIRST_CONTACT_SECONDS, patience=_FIRST_CONTACT_SECONDS) as quick:
            return self._request(self._client if known else quick, {"op": op})

    def _take(self, request: Json) -> Game:
        reply = self._request(self._client, request)
        diverged = reply.get("diverged", False)
        self.diverged_runs += diverged and not (self.diverged and request["op"] == "step")
        self._at, self.state, self.diverged = reply["at"], reply["state"], diverged
        return Game.from_view(self.state)

    def _request(self, client: Client, request: Json) -> Json:
        try:
            return client.request(request | {"session": self._session})
        except SessionError as error:
            if error.code == Code.ILLEGAL_ACTION:
                raise IllegalAction(str(error)) from None
            if error.code == Code.UNKNOWN_SESSION:
                raise _NoSession(str(error)) from None
            if error.code == Code.TIMEOUT:
                raise SessionError(error.code, f"no gateway answers at {self._gateway}") from error
            raise


class _NoSession(ConnectionError):
    pass
