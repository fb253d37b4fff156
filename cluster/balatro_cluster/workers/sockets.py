"""Both ends of a ZeroMQ connection: who may connect, and noticing that the other end has gone."""

import errno
import ipaddress
import itertools
import logging
import re
import socket
import uuid
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Self

import zmq
from pydantic_core import from_json
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils.monitor import recv_monitor_message

from balatro_cluster.keys import Keys
from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.protocol import Code, Json, SessionError

# Up to this size a frame is read, to be refused with a reply. A larger one ends its sender's connection.
_LARGEST_READ = 64 * protocol.MAX_MESSAGE_BYTES
# ZeroMQ's own thread answers pings, so a worker that is only busy is not taken for dead.
_PING_MS, _SILENCE_MS = 2_000, 10_000
_FAILURES = {
    zmq.EVENT_CONNECT_RETRIED: "nothing answers there",
    zmq.EVENT_DISCONNECTED: "the connection was closed",
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL: "it hung up on the handshake; are the keys its own?",
    zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL: "only one side uses keys, or it is not an engine worker",
    zmq.EVENT_HANDSHAKE_FAILED_AUTH: "it does not admit this client's key",
}
_log = logging.getLogger(__name__)

Frames = Sequence[Any]
"""Bytes, or arrays that are sent as their bytes."""
Handler = Callable[[Json, list[bytes]], tuple[Json, Frames]]


def host_and_port(address: str) -> tuple[str, str]:
    found = re.fullmatch(r"tcp://([\w.*-]+|\[[0-9a-fA-F:]+\]):([0-9]{1,5}|\*)", address)
    if not found or (found[2] != "*" and int(found[2]) > 65535):
        raise ValueError(f"a worker's address looks like tcp://127.0.0.1:5555 or ipc://PATH, not {address!r}")
    return found[1], found[2]


def check_address(address: str) -> None:
    """Of a worker to connect to."""
    if not address.startswith("ipc://") and "*" in host_and_port(address):
        raise ValueError(f"{address} must name one host and one port")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _is_taken(path: Path) -> bool:
    """ZeroMQ would delete whatever is there. Only the socket of a process that has ended may go."""
    if not path.is_socket():
        return path.exists()
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(str(path)) != errno.ECONNREFUSED


class Listener:
    """A ROUTER that answers REQ and DEALER sockets. Beyond this machine it admits only holders of keys."""

    def __init__(self, address: str, keys: Keys | None = None) -> None:
        if not address.startswith("ipc://"):
            host, _ = host_and_port(address)
            if keys is None and not is_loopback(host):
                raise ValueError(
                    f"{address} can be reached from other machines, so it needs CURVE keys: "
                    "make them with `balatro-rl keys DIR`, and add --keys DIR"
                )
        secrets = keys and (keys.pair("server"), keys.admitted())
        self._context = zmq.Context()
        self._doorman: ThreadAuthenticator | None = None
        self.socket = self._context.socket(zmq.ROUTER)
        self.socket.linger = 0
        self.socket.maxmsgsize = _LARGEST_READ
        self.socket.ipv6 = "[" in address
        self._events = self._context.socket(zmq.PAIR)
        self._events.rcvhwm = 0  # A full queue would stall ZeroMQ's own thread.
        self.socket.monitor("inproc://events", zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self._events.connect("inproc://events")
        # Connections by file descriptor. Each gets a number of its own, since descriptors are reused.
        self._peers: dict[int, int] = {}
        self._numbers = itertools.count()
        self.sender: int | None = None
        """The connection that brought the latest request, unless it has closed since."""
        if secrets:
            (self.socket.curve_publickey, self.socket.curve_secretkey), admitted = secrets
            self.socket.curve_server = True
            self._doorman = ThreadAuthenticator(self._context)
            self._doorman.certs["*"] = dict.fromkeys(admitted, True)
            self._doorman.start()
        try:
            if address.startswith("ipc://") and _is_taken(Path(address.removeprefix("ipc://"))):
                raise zmq.ZMQError(zmq.EADDRINUSE)
            self.socket.bind(address.replace("//localhost:", "//127.0.0.1:"))
        except zmq.ZMQError as error:
            self.close()
            raise OSError(f"cannot listen on {address}: {zmq.strerror(error.errno or 0)}") from None
        self.address = self.socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def receive(self, seconds: float) -> tuple[list[bytes], list[bytes]] | None:
        """The envelope, which goes before the reply's frames, and the request's frames."""
        waiting = self.socket.poll(round(seconds * 1000))
        self._follow_connections()
        if not waiting:
            return None
        received = self.socket.recv_multipart(copy=False)
        self.sender = self._peers.get(received[-1].get(zmq.SRCFD))
        frames = [frame.bytes for frame in received]
        # A REQ socket ends the envelope with an empty frame. A DEALER need not.
        start = frames.index(b"") + 1 if b"" in frames[:-1] else 1
        return frames[:start], frames[start:]

    @property
    def connections(self) -> set[int]:
        """Those that were open at the latest `receive`."""
        return set(self._peers.values())

    def _follow_connections(self) -> None:
        while self._events.poll(0):
            event = recv_monitor_message(self._events)
            if event["event"] == zmq.EVENT_ACCEPTED:
                self._peers[int(event["value"])] = next(self._numbers)
            else:
                self._peers.pop(int(event["value"]), None)

    def close(self) -> None:
        self.socket.disable_monitor()
        self._events.close(linger=0)
        self.socket.close()
        if self._doorman:
            self._doorman.stop()
        self._context.term()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def answer(frames: list[bytes], handler: Handler, on_error: Callable[[str], object] | None = None) -> Frames:
    """The reply to a request's frames. Whatever goes wrong becomes an error reply."""
    message = None
    try:
        protocol.check_size(sum(map(len, frames)))
        message = protocol.decode(frames[0])
        reply, binary = handler(message, frames[1:])
        return [protocol.encode(reply, message), *binary]
    except SessionError as error:
        failure = error
    except Exception as error:
        _log.exception("a request failed")
        failure = SessionError(Code.INTERNAL_ERROR, f"the request met a bug: {error!r:.200}")
    if on_error:
        on_error(failure.code)
    return [protocol.encode(failure.reply(), message)]


class WorkerLost(ConnectionError):
    """No reply came. The request may or may not have been carried out."""


class Connection:
    """A client's line to one worker, for one request at a time. After `WorkerLost` it is of no more use."""

    def __init__(self, address: str, keys: Keys | None = None) -> None:
        check_address(address)
        secrets = keys and (keys.public("server"), *keys.pair("client"))
        self.address = address
        self.bytes_received = 0
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket = socket
        socket.linger = 0
        socket.ipv6 = "[" in address
        socket.heartbeat_ivl, socket.heartbeat_timeout = _PING_MS, _SILENCE_MS
        socket.connect_timeout = _SILENCE_MS
        if secrets:
            socket.curve_serverkey, socket.curve_publickey, socket.curve_secretkey = secrets
        self._monitor = socket.get_monitor_socket(sum(_FAILURES), f"inproc://monitor-{uuid.uuid4()}")
        self._poller = zmq.Poller()
        self._poller.register(socket, zmq.POLLIN)
        self._poller.register(self._monitor, zmq.POLLIN)
        try:
            socket.connect(address)
        except zmq.ZMQError as error:
            self.close()
            raise ValueError(f"cannot connect to {address}: {zmq.strerror(error.errno or 0)}") from None

    def send(self, message: Json, binary: Frames = ()) -> None:
        frames = [protocol.encode({"v": protocol.VERSION, **message}), *binary]
        protocol.check_size(sum(memoryview(frame).nbytes for frame in frames))
        try:
            self._socket.send_multipart(frames, zmq.NOBLOCK)
        except zmq.Again:
            return  # The handshake has failed for good, which `receive` reports.

    def receive(self, seconds: float) -> tuple[Json, list[memoryview]]:
        """Raises `SessionError` for an error reply."""
        ready = dict(self._poller.poll(max(0, round(seconds * 1000))))
        if self._socket not in ready:
            event = recv_monitor_message(self._monitor)["event"] if ready else None
            cause = f"no reply in {seconds:.3g} s" if event is None else _FAILURES[zmq.Event(event)]
            raise WorkerLost(f"{self.address}: {cause}")
        header, *binary = self._socket.recv_multipart(copy=False)
        self.bytes_received += len(header) + sum(map(len, binary))
        reply: Json = from_json(header.bytes)
        if not reply["ok"]:
            details = {key: value for key, value in reply.items() if key not in ("ok", "error")}
            raise SessionError(reply["error"]["code"], reply["error"]["message"], **details)
        return reply, [frame.buffer for frame in binary]

    def close(self) -> None:
        if not self._socket.closed:
            self._socket.disable_monitor()
            self._monitor.close(linger=0)
            self._socket.close()


def ask_once(address: str, keys: Keys | None, message: Json, seconds: float) -> tuple[Json, list[memoryview]]:
    with closing(Connection(address, keys)) as connection:
        connection.send(message)
        return connection.receive(seconds)
