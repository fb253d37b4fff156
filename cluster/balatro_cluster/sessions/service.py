"""Hosts many game sessions, and answers the protocol's requests about them."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TypeVar

import redis
from pydantic import ValidationError
from pydantic_core import to_json

from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.api_names import spell, to_engine
from balatro_cluster.sessions.cache import Record, SessionCache
from balatro_cluster.sessions.kept_games import KeptGame, KeptGames
from balatro_cluster.sessions.metrics import Metrics
from balatro_cluster.sessions.protocol import Code, Create, Json, Request, Reset, SessionError, Step
from balatro_cluster.sessions.session import (
    Header,
    Session,
    logged_moves,
    new_game,
    replayed_game,
    stored_game,
)
from balatro_engine import IllegalAction

MAX_SESSIONS = 20_000
IDLE_SECONDS = 3600.0
MAX_STEPS_A_GAME = 100_000
_ATTEMPTS = 10
_Result = TypeVar("_Result")


class _Overtaken(Exception):
    """Another worker has changed the session since this one last looked."""


class SessionService:
    """With Redis, memory holds only copies, and several services share the sessions. Thread-safe.

    Every change to a kept session is also written to `disk`, from which it comes back when it is asked for.
    """

    def __init__(
        self,
        client: redis.Redis | None = None,
        *,
        max_sessions: int = MAX_SESSIONS,
        idle_seconds: float = IDLE_SECONDS,
        metrics: Metrics | None = None,
        disk: KeptGames | None = None,
    ) -> None:
        self._disk = disk
        self.metrics = metrics or Metrics()
        self._cache = None if client is None else SessionCache(client, idle_seconds)
        self._max_sessions = max_sessions
        self._idle_seconds = idle_seconds
        self._sessions: OrderedDict[str, Session] = OrderedDict()  # The longest idle comes first.
        self._lock = threading.RLock()
        self._loaded = False
        self.metrics.sessions.set_function(lambda: self.live)

    @property
    def live(self) -> int:
        """How many sessions are in memory."""
        return len(self._sessions)

    def handle(self, request: Request) -> Json:
        """The reply, for `protocol.encode`: its `state` is JSON already. Raises `SessionError`."""
        with self._lock:
            self._loaded = False
            try:
                return self._atomically(lambda: self._answer(request))
            finally:
                if request.session in self._sessions and not isinstance(request, Create):
                    (self.metrics.misses if self._loaded else self.metrics.hits).inc()

    def header(self, name: str) -> Header:
        """For use in this process only: it holds what a player may not see."""
        return self._atomically(lambda: self._existing(name).header)

    def history(self, name: str) -> tuple[Header, list[Json]]:
        """The header, and the moves of the session's game."""
        with self._lock:
            return self.header(name), self._moves(name, self._sessions[name])

    def keep(self, name: str) -> str:
        """Makes it a kept session. Returns a warning if it could not be written."""

        def mark() -> Session:
            session = self._existing(name)
            return session if session.header.kept else self._amend(name, session, kept=True)

        return self._atomically(mark).warning

    def kept_games(self, most: int) -> list[KeptGame]:
        """The latest first."""
        games = self._disk.latest(most) if self._disk else []
        return [game for game in games if not self._was_destroyed(game)]

    def restore(self, name: str, header: Header, moves: list[Json], replaces: int | None = None) -> None:
        """Makes a session with a past, in place of the one at `replaces` or of none."""
        header = header.model_copy(update={"retry_count": 0, "latest": "", "moves": None})

        def rewrite() -> Session:
            current = self._current(name)
            if current is None:
                self._check_room()
            elif current.header.at != replaces:
                raise protocol.stale(replaces, current.header.at)
            return self._commit_past(name, current.stamp if current else b"", header, moves)

        self._atomically(rewrite)

    def listing(self, most: int) -> list[Json]:
        """Up to `most` sessions, each with its `at` and the config that its client gave."""
        headers: dict[str, Header] = {}
        if self._cache:
            for name, stored in self._cache.headers(most).items():
                with suppress(ValidationError):
                    headers[name] = Header.model_validate_json(stored)
        else:
            with self._lock:
                self.expire()
                headers = {name: held.header for name, held in islice(reversed(self._sessions.items()), most)}
        return [{"session": name, "at": h.at, "config": h.config} for name, h in sorted(headers.items())]

    def expire(self) -> None:
        """Forgets idle sessions. Redis expires its own."""
        with self._lock:
            horizon = time.monotonic() - self._idle_seconds
            while self._sessions and next(iter(self._sessions.values())).used_at < horizon:
                self._sessions.popitem(last=False)

    def _atomically(self, work: Callable[[], _Result]) -> _Result:
        """Does the work again whenever another worker has got in its way."""
        with self._lock:
            self.expire()
            for _ in range(_ATTEMPTS):
                with suppress(_Overtaken):
                    return work()
        raise SessionError(Code.UNAVAILABLE, "other workers keep changing this session; try again")

    def _answer(self, request: Request) -> Json:
        name = request.session
        match request:
            case Step() | Reset():
                return self._advance(request)
            case Create():
                return _state_reply(name, self._create(request))
            case protocol.GetState():
                return _state_reply(name, self._existing(name))
            case protocol.LegalActions():
                session = self._existing(name)
                actions = spell(session.game.legal_actions(), session.position, request.names)
                return {"ok": True, "session": name, "at": session.header.at, "actions": actions}
            case protocol.Destroy():
                on_disk = self._disk is not None and self._disk.delete(name)
                held = self._sessions.pop(name, None) is not None
                if not (self._cache.delete(name) if self._cache else held) and not on_disk:
                    raise protocol.unknown_session(name)
                return {"ok": True, "session": name}
        raise TypeError(f"{type(request).__name__} is not a request about a session")

    def _create(self, request: Create) -> Session:
        name, config = request.session, request.config
        game = new_game(config)
        if existing := self._current(name):
            existing.header.check_resent(request)
            return existing
        self._check_room()
        return self._commit(name, b"", Session.of(Header.of(config, game), game), new_game=True)

    def _check_room(self) -> None:
        if len(self._sessions) >= self._max_sessions:
            raise SessionError(
                Code.TOO_MANY_SESSIONS, f"this worker holds its limit of {self._max_sessions:,} sessions"
            )

    def _advance(self, request: Step | Reset) -> Json:
        name = request.session
        # A step's write checks that the copy was current, which saves asking Redis first.
        session = self._sessions.get(name)
        if session is None or isinstance(request, Reset) or session.header.at != request.at:
            session = self._existing(name)
        if following := session.header.after(request):
            if isinstance(request, Step):
                session = self._step(request, session, following)
            else:
                restarted = Session.of(*following.restarted(request.config))
                session = self._commit(name, session.stamp, restarted, new_game=True)
        reply = _state_reply(name, session) | {"retry_count": 0}
        return reply if session.header.moves is None else reply | {"moves": session.header.moves}

    def _step(self, request: Step, session: Session, following: Header) -> Session:
        name, header = request.session, session.header
        if header.at - header.first_at >= MAX_STEPS_A_GAME:
            raise SessionError(
                Code.TOO_MANY_MOVES, f"a game takes at most {MAX_STEPS_A_GAME:,} steps; reset the session"
            )
        try:
            began = time.perf_counter()
            moves = to_engine(request.action, session.position)
            translated = time.perf_counter()
            # On a copy, so that nothing has changed if a later move or the write fails.
            game = session.game.clone()
            for move in moves:
                game.step(move)
            view = game.view()
            played = time.perf_counter()
        except IllegalAction as error:
            retries = header.retry_count + 1
            self._amend(name, session, retry_count=retries)
            raise SessionError(Code.ILLEGAL_ACTION, str(error), at=header.at, retry_count=retries) from None
        self.metrics.translation_us.observe((translated - began) * 1e6)
        self.metrics.action_ms.observe((played - translated) * 1e3)
        following.moves = spell(moves, session.position, request.names) if request.names else None
        after = Session.of(following, game, view)
        return self._commit(name, session.stamp, after, moves=to_json([move.to_dict() for move in moves]))

    def _amend(self, name: str, session: Session, **changes: object) -> Session:
        """Changes only the header."""
        amended = replace(session, header=session.header.model_copy(update=changes))
        return self._commit(name, session.stamp, amended)

    def _commit_past(self, name: str, expected: bytes, header: Header, moves: list[Json]) -> Session:
        """The moves go into the log as one step."""
        game = header.game_after(moves)
        session = Session.of(header.model_copy(update={"first_at": header.at - bool(moves)}), game)
        return self._commit(name, expected, session, to_json(moves) if moves else b"", new_game=True)

    def _commit(
        self, name: str, expected: bytes, session: Session, moves: bytes = b"", new_game: bool = False
    ) -> Session:
        began = time.perf_counter()
        record = session.seal()
        # A worker cannot write to the web server's disk, so its moves wait in Redis for as long as it takes.
        expires = self._disk is not None or not session.header.kept
        if self._cache is None:
            session.log = [] if new_game else self._sessions[name].log
            session.log += [moves] if moves else []
        elif not self._cache.save(name, expected, record, moves, new_game, expires):
            self._sessions.pop(name, None)  # It is out of date.
            raise _Overtaken
        self.metrics.sync_ms.observe((time.perf_counter() - began) * 1e3)
        return self._hold(name, self._written(name, session))

    def _written(self, name: str, session: Session) -> Session:
        if self._disk and session.header.kept:
            try:
                moves = self._moves(name, session)
                self._disk.keep(KeptGame(session=name, header=session.header, moves=moves))
                session.warning = ""
            except OSError as error:
                cause = error.strerror
                session.warning = f"this game will not outlive the server, since it cannot be saved: {cause}"
        return session

    def _moves(self, name: str, session: Session) -> list[Json]:
        steps = session.header.at - session.header.first_at
        return logged_moves(self._cache.log(name, steps) if self._cache else session.log)

    def _existing(self, name: str) -> Session:
        session = self._current(name)
        if session is None:
            raise protocol.unknown_session(name)
        return session

    def _current(self, name: str) -> Session | None:
        session = self._sessions.get(name)
        found = self._cache.read(name, session.stamp if session else b"") if self._cache else True
        if found is not True:
            self._sessions.pop(name, None)
            session = self._load(name, found) if found else None
        return self._hold(name, session) if session else self._from_disk(name)

    def _from_disk(self, name: str) -> Session | None:
        if self._disk is None or (kept := self._disk.find(name)) is None:
            return None
        if self._was_destroyed(kept):
            self._disk.delete(name)
            return None
        self._check_room()
        return self._commit_past(name, b"", kept.header, kept.moves)

    def _was_destroyed(self, kept: KeptGame) -> bool:
        return self._cache is not None and self._cache.was_destroyed(kept.header.id)

    def _load(self, name: str, record: Record) -> Session:
        assert self._cache
        self._loaded = True
        damaged = f"the session {name!r} is damaged in Redis, and its log does not restore it; destroy it"
        try:
            header = Header.model_validate_json(record.header)
        except ValidationError:
            raise SessionError(Code.DAMAGED_SESSION, damaged) from None
        if game := stored_game(record):
            session = replace(Session.of(header, game), hash=record.hash.decode(), stamp=record.stamp)
            return self._written(name, session)
        game = replayed_game(header, self._cache.log(name, header.at - header.first_at), record)
        if game is None:
            if self._cache.read(name, record.stamp) is not True:
                raise _Overtaken  # The log was that of a later game.
            raise SessionError(Code.DAMAGED_SESSION, damaged)
        self.metrics.rebuilds.inc()
        return self._commit(name, record.stamp, Session.of(header, game))

    def _hold(self, name: str, session: Session) -> Session:
        session.used_at = time.monotonic()
        self._sessions[name] = session
        self._sessions.move_to_end(name)
        if len(self._sessions) > self._max_sessions:
            # Only taking a session over goes past the limit, so there is a Redis, and it has this one too.
            self._sessions.popitem(last=False)
        return session


def _state_reply(name: str, session: Session) -> Json:
    return {
        "ok": True,
        "session": name,
        "at": session.header.at,
        "state": session.view,
        "hash": session.hash,
        "retry_count": session.header.retry_count,
    } | ({"warning": session.warning} if session.warning else {})
