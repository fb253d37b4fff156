"""Two ways to carry the same JSON messages between Python and the mods: ZeroMQ, and files in a folder.

Each has the `address` that a mod is given as RLBRIDGE_CONNECT. Its `send` never waits, and may lose data.
"""

import contextlib
import hmac
import queue
import re
import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

import zmq
from watchdog.events import FileCreatedEvent, FileMovedEvent, FileSystemEvent, FileSystemEventHandler
from watchdog.observers.polling import PollingObserver

from balatro_envs.files import write_atomically

MAX_MESSAGE_BYTES = 4 * 2**20
GAME_NAME = r"[A-Za-z0-9_-]{1,64}"
# The mod answers a ping only between frames, and a loading screen can be one long frame.
_PING_MS, _SILENCE_MS = 2_000, 60_000
_POLL_SECONDS = 0.01

Socket = zmq.Socket[bytes]


class Receiver(Protocol):
    """Called from the transport's own thread."""

    def on_message(self, game: str, data: bytes, source: str) -> None: ...

    def on_problem(self, game: str, problem: str) -> None: ...


class Pump(threading.Thread):
    """A ZeroMQ socket is for one thread. This one calls the sockets' `readers`, and sends for the others."""

    def __init__(self, sender: Socket, readers: Mapping[Socket, Callable[[], None]]) -> None:
        super().__init__(daemon=True)
        self._sender, self._readers = sender, readers
        self._outbox: queue.SimpleQueue[Sequence[bytes] | None] = queue.SimpleQueue()
        self._bell, self._ear = socket.socketpair()

    def send(self, frames: Sequence[bytes] | None) -> None:
        """None stops the thread. After `close` it raises OSError."""
        self._outbox.put(frames)
        self._bell.send(b".")

    def close(self) -> None:
        self.send(None)
        self.join()
        self._bell.close()
        self._ear.close()

    def run(self) -> None:
        poller = zmq.Poller()
        for source in (*self._readers, self._ear.fileno()):
            poller.register(source, zmq.POLLIN)
        while True:
            for ready, _ in poller.poll():
                if ready in self._readers:
                    self._readers[ready]()
                    continue
                self._ear.recv(1)
                if (frames := self._outbox.get()) is None:
                    return
                self._sender.send_multipart(frames)


class ZmqTransport:
    """A ROUTER to which each mod connects under its own name. The port `*` takes a free one."""

    def __init__(self, address: str, password: str, receiver: Receiver) -> None:
        if not re.fullmatch(r"tcp://127\.0\.0\.1:(\d+|\*)", address):
            raise ValueError(
                f"the link to the games is not encrypted, so it must be tcp://127.0.0.1:PORT, not {address}"
            )
        self._password, self._receiver = password.encode(), receiver
        self._context = zmq.Context()
        self._context.linger = 0
        self._doorman = self._context.socket(zmq.REP)
        self._doorman.bind("inproc://zeromq.zap.01")
        self._router = self._context.socket(zmq.ROUTER)
        self._router.plain_server = True
        self._router.router_handover = True  # A relaunched game comes back under the same name.
        self._router.maxmsgsize = MAX_MESSAGE_BYTES
        self._router.heartbeat_ivl, self._router.heartbeat_timeout = _PING_MS, _SILENCE_MS
        try:
            self._router.bind(address)
        except zmq.ZMQError as error:
            self._context.destroy()
            raise OSError(f"cannot listen for games on {address}: {error.strerror}") from None
        self.address = self._router.getsockopt_string(zmq.LAST_ENDPOINT)
        self._pump = Pump(self._router, {self._router: self._read, self._doorman: self._check_password})
        self._pump.start()

    def send(self, game: str, data: bytes) -> None:
        self._pump.send([game.encode(), data])

    def close(self) -> None:
        self._pump.close()
        self._context.destroy()

    def _read(self) -> None:
        name, *body = self._router.recv_multipart()
        if re.fullmatch(GAME_NAME.encode(), name):
            self._receiver.on_message(name.decode(), body[-1], "a message")

    def _check_password(self) -> None:
        version, sequence, *_, name, password = self._doorman.recv_multipart()
        accepted = hmac.compare_digest(password, self._password)
        self._doorman.send_multipart([version, sequence, b"200" if accepted else b"400", b"", b"", b""])
        if not accepted and re.fullmatch(GAME_NAME.encode(), name):
            remedy = "restart it after `balatro-rl game install --connect`"
            self._receiver.on_problem(name.decode(), f"it gave the wrong password; {remedy}")


class FileTransport(FileSystemEventHandler):
    """Python leaves a request in NAME.request; a mod renames its messages to NAME.BOOT.NUMBER.json."""

    def __init__(self, folder: Path, receiver: Receiver) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder, self._receiver = folder.resolve(), receiver
        self.address = str(self._folder)
        # It polls, since under WSL a Windows game's writes raise no event.
        self._observer = PollingObserver(timeout=_POLL_SECONDS)
        self._observer.schedule(self, self.address, event_filter=[FileCreatedEvent, FileMovedEvent])
        self._observer.start()
        # What is left from before may be a dead game's. A live one says hello again, and repeats its reply.
        for path in self._folder.iterdir():
            if self._sender(path) or re.fullmatch(rf"{GAME_NAME}\.request", path.name):
                path.unlink(missing_ok=True)

    def send(self, game: str, data: bytes) -> None:
        with contextlib.suppress(PermissionError):  # On Windows, while the mod is renaming the last one.
            write_atomically(self._folder / f"{game}.request", data)

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def on_any_event(self, event: FileSystemEvent) -> None:
        path = Path(str(event.dest_path or event.src_path))
        if not (game := self._sender(path)):
            return
        try:
            with path.open("rb") as file:
                data = file.read(MAX_MESSAGE_BYTES)
            path.unlink()
        except FileNotFoundError:
            return
        except OSError as error:
            self._receiver.on_problem(game, f"{path} cannot be read: {error.strerror}")
            return
        self._receiver.on_message(game, data, str(path))

    @staticmethod
    def _sender(path: Path) -> str | None:
        found = re.fullmatch(rf"({GAME_NAME})\.\w+\.\d+\.json", path.name)
        return found[1] if found else None
