"""An engine worker: sessions and batches behind one socket."""

import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from prometheus_client import start_http_server

from balatro_cluster.keys import Keys
from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.cache import REDIS_SECONDS
from balatro_cluster.sessions.metrics import Metrics
from balatro_cluster.sessions.protocol import Code, Json, Request, SessionError
from balatro_cluster.sessions.service import IDLE_SECONDS, MAX_SESSIONS, SessionService
from balatro_cluster.store.redis import connect, reported
from balatro_cluster.workers.host import TRAINING_OPERATIONS, Host
from balatro_cluster.workers.registry import announced, own_address_towards
from balatro_cluster.workers.sockets import Frames, Listener, answer, host_and_port
from balatro_engine import ENGINE_VERSION

_CHORE_SECONDS = 0.5


class _Status(Request):
    session: str = ""


_OPERATIONS = protocol.OPERATIONS | {"status": _Status} | TRAINING_OPERATIONS


@dataclass(frozen=True)
class WorkerSettings:
    bind: str
    redis: str | None = None
    keys: Keys | None = None
    advertise: str | None = None
    metrics: str | None = None
    max_sessions: int = MAX_SESSIONS
    idle_seconds: float = IDLE_SECONDS
    announce: bool = True


class Worker:
    def __init__(self, settings: WorkerSettings) -> None:
        self._settings = settings
        self._redis = connect(settings.redis, REDIS_SECONDS, settings.keys) if settings.redis else None
        self._metrics = Metrics()
        self._sessions = SessionService(
            self._redis,
            max_sessions=settings.max_sessions,
            idle_seconds=settings.idle_seconds,
            metrics=self._metrics,
        )
        self._host = Host(self._redis, settings.max_sessions, self._metrics)

    def serve(self, stop: threading.Event, on_ready: Callable[[Json], object]) -> None:
        """Answers requests until `stop` is set. `on_ready` gets the addresses that it listens on."""
        with ExitStack() as stack:
            listener = stack.enter_context(Listener(self._settings.bind, self._settings.keys))
            addresses = {"address": listener.address}
            if self._settings.metrics:
                addresses["metrics"] = self._serve_metrics(self._settings.metrics, stack)
            if self._redis and self._settings.announce:
                with reported(self._redis):
                    stack.enter_context(announced(self._redis, self._advertised(listener.address)))
            on_ready(addresses)
            chores_at = 0.0
            while not stop.is_set():
                if received := listener.receive(_CHORE_SECONDS):
                    envelope, frames = received
                    handle = partial(self._handle, connection=listener.sender)
                    reply = answer(frames, handle, lambda code: self._metrics.errors.labels(code).inc())
                    listener.socket.send_multipart([*envelope, *reply], copy=False)
                if time.monotonic() > chores_at:
                    chores_at = time.monotonic() + _CHORE_SECONDS
                    self._sessions.expire()
                    self._host.expire(listener.connections)

    def _handle(self, message: Json, binary: list[bytes], connection: int | None) -> tuple[Json, Frames]:
        request = protocol.parse(message, _OPERATIONS)
        if message["op"] in TRAINING_OPERATIONS:
            return self._host.handle(request, b"".join(binary), connection)
        if binary:
            raise SessionError(Code.BAD_REQUEST, f"a request is one frame, not {1 + len(binary)}")
        if isinstance(request, _Status):
            held = {"sessions": self._sessions.live, "batch_games": self._host.games}
            return {"ok": True, "engine": ENGINE_VERSION, **held}, []
        return self._sessions.handle(request), []

    def _advertised(self, bound: str) -> str:
        assert self._redis
        if bound.startswith("ipc://"):
            return bound
        host, port = host_and_port(bound)
        if self._settings.advertise:
            host = self._settings.advertise
        elif host in ("0.0.0.0", "[::]"):
            host = own_address_towards(self._redis.get_connection_kwargs().get("host", "localhost"))
        host_and_port(address := f"tcp://{host}:{port}")
        return address

    def _serve_metrics(self, address: str, stack: ExitStack) -> str:
        host, _, port = address.rpartition(":")
        if not port.isdecimal() or int(port) > 65535:
            raise ValueError(f"--metrics takes PORT or HOST:PORT, not {address!r}")
        host = host or "127.0.0.1"
        try:
            server, _ = start_http_server(int(port), host, self._metrics.registry)
        except OSError as error:
            raise OSError(f"cannot serve metrics on {address}: {error.strerror}") from None
        stack.callback(server.server_close)
        stack.callback(server.shutdown)
        return f"http://{host}:{server.server_port}/metrics"


def stop_on_signals() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop
