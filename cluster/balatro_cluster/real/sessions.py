"""Answers the session protocol with real games, one session to a game."""

import json
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from balatro_cluster.real.driver import GameDriver
from balatro_cluster.real.link import GameUnavailable
from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.api_names import Position, spell, to_engine
from balatro_cluster.sessions.protocol import Code, Create, Json, Request, Reset, SessionError, Step
from balatro_cluster.sessions.session import Header, digest, new_game
from balatro_engine import Action, Game, IllegalAction

GAME_FAILED = "game_failed"
# Games are few, so one whose client has vanished goes to the next client that asks.
IDLE_SECONDS = 120.0
_RUN_SETTINGS = ("seed", "deck", "stake", "hand_sort", "ante_start", "ante_end", "endless")


class _Account(Header):
    name: str


@dataclass
class _Seat:
    driver: GameDriver
    holder: str | None
    used_at: float = field(default_factory=time.monotonic)
    retry_count: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def account(self) -> _Account | None:
        return _Account.model_validate(self.driver.journal.session) if self.driver.journal else None


class RealSessions:
    """Thread-safe. A request takes as long as the game does, and holds up only its own session."""

    def __init__(self, drivers: Sequence[GameDriver]) -> None:
        self._seats = [
            _Seat(driver, driver.journal.session["name"] if driver.journal else None) for driver in drivers
        ]
        self._lock = threading.Lock()

    def handle(self, request: Request) -> Json:
        seat = self._seat_for(request)
        with seat.lock:
            try:
                if seat.holder != request.session:
                    raise protocol.unknown_session(request.session)
                return self._answer(seat, request)
            except GameUnavailable as error:
                raise SessionError(GAME_FAILED, str(error)) from None
            finally:
                seat.used_at = time.monotonic()
                if seat.holder == request.session and seat.driver.journal is None:
                    seat.holder = None

    def _seat_for(self, request: Request) -> _Seat:
        with self._lock:
            for seat in self._seats:
                if seat.holder == request.session:
                    seat.used_at = time.monotonic()
                    return seat
            if not isinstance(request, Create):
                raise protocol.unknown_session(request.session)
            new_game(request.config)
            horizon = time.monotonic() - IDLE_SECONDS
            free = [
                s for s in self._seats if s.holder is None or (s.used_at < horizon and not s.lock.locked())
            ]
            if not free:
                raise SessionError(Code.TOO_MANY_SESSIONS, f"all {len(self._seats)} real games are in use")
            seat = min(free, key=lambda seat: (seat.holder is not None, not seat.driver.is_ready))
            seat.driver.end()
            seat.holder, seat.used_at, seat.retry_count = request.session, time.monotonic(), 0
            return seat

    def _answer(self, seat: _Seat, request: Request) -> Json:
        name, account = request.session, seat.account
        if isinstance(request, Create) and account is None:
            _begin(seat, _Account(name=name, created_with=request.config, config={}, seed=""), request.config)
        elif account is None:
            raise protocol.unknown_session(name)
        elif isinstance(request, Create):
            account.check_resent(request)
        elif isinstance(request, Step | Reset):
            return self._advance(seat, account, request)
        elif isinstance(request, protocol.LegalActions):
            moves = _spelled(Game.from_view(seat.driver.state).legal_actions(), seat, request)
            return {"ok": True, "session": name, "at": account.at, "actions": moves}
        elif isinstance(request, protocol.Destroy):
            seat.driver.end()
            return {"ok": True, "session": name}
        return _state_reply(seat)

    def _advance(self, seat: _Seat, account: _Account, request: Step | Reset) -> Json:
        if following := account.after(request):
            changes = request.config if isinstance(request, Reset) else _new_run_in(request.action)
            if isinstance(request, Step) and not changes:
                self._step(seat, following, request)
            else:
                _begin(seat, following, changes)
            seat.retry_count, account = 0, following
        return _state_reply(seat) | ({} if account.moves is None else {"moves": account.moves})

    def _step(self, seat: _Seat, account: _Account, request: Step) -> None:
        try:
            moves = to_engine(request.action, Position.of(seat.driver.state))
            account.moves = _spelled(moves, seat, request) if request.names else None
            seat.driver.step(*(move.to_dict() for move in moves), session=account.model_dump())
        except (IllegalAction, SessionError) as error:
            if isinstance(error, SessionError) and error.code != Code.ILLEGAL_ACTION:
                raise
            seat.retry_count += 1
            raise SessionError(
                Code.ILLEGAL_ACTION, str(error), at=account.at - 1, retry_count=seat.retry_count
            ) from None


def _begin(seat: _Seat, account: _Account, changes: Json) -> None:
    account, game = account.restarted(changes)
    seat.driver.begin({key: game.config()[key] for key in _RUN_SETTINGS}, account.model_dump())


def _new_run_in(action: Json) -> Json:
    """`restart_run` may name the next run's seed, deck and stake."""
    return {k: v for k, v in action.items() if k != "type"} if action.get("type") == "restart_run" else {}


def _spelled(moves: list[Action], seat: _Seat, request: Request) -> list[Json]:
    try:
        return spell(moves, Position.of(seat.driver.state), request.names)
    except IndexError:
        raise IllegalAction("nothing is on sale at that index") from None


def _state_reply(seat: _Seat) -> Json:
    account, driver = seat.account, seat.driver
    assert account
    return {
        "ok": True,
        "session": account.name,
        "at": account.at,
        "state": driver.state,
        "hash": digest(json.dumps(driver.state, sort_keys=True).encode()),
        "retry_count": seat.retry_count,
        # Only that they differ: how they do could give hidden cards away.
        "diverged": bool(driver.shadow and driver.shadow.difference),
    }
