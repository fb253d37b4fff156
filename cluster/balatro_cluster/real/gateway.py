"""The process side of real games: it owns the link, the launcher and the socket that clients talk to."""

import secrets
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import zmq
from filelock import FileLock, Timeout

from balatro_cluster.keys import Keys
from balatro_cluster.real import install
from balatro_cluster.real.client import RealGame
from balatro_cluster.real.driver import GameDriver
from balatro_cluster.real.launcher import Launcher, Programs
from balatro_cluster.real.link import Link
from balatro_cluster.real.sessions import RealSessions
from balatro_cluster.real.settings import GameSettings, RealGames
from balatro_cluster.real.transports import Outbox
from balatro_cluster.sessions import protocol
from balatro_cluster.workers.sockets import Listener, answer

FOLDER_NAME = "real-games"
_ANY_PORT = "tcp://127.0.0.1:*"


@contextmanager
def open_drivers(settings: GameSettings, out: Path, resume: bool = False) -> Iterator[list[GameDriver]]:
    """Launches the games, or waits for the user's own, and stops what it started at the end."""
    home = (out / FOLDER_NAME).absolute()
    if settings.attach:
        programs = None
        address, password = install.attachment(install.find_mods_folder(settings.mods))
    else:
        programs = Programs.find(settings)
        address = _ANY_PORT if settings.transport == "zmq" else str(home / "messages")
        password = secrets.token_hex()
    home.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(home / "lock", timeout=0))
        except Timeout:
            raise ValueError(
                f"another command is running the games in {home}: share them with --gateway, or choose "
                "another --out"
            ) from None
        link = stack.enter_context(closing(Link(address, password)))
        launcher = None
        if programs:
            launcher = stack.enter_context(closing(Launcher(home, programs, settings, link)))
        stack.callback(link.close)  # First, so that nobody is left waiting for a game that is being stopped.
        names = list(launcher.instances) if launcher else ["game"]
        drivers = [GameDriver(name, link, home, settings, launcher) for name in names]
        for driver in drivers:
            # Only the clients of a `game launch` can come back for their sessions.
            if not (resume and driver.journal and driver.journal.session):
                driver.end()
        if launcher:
            launcher.start()
        yield drivers


class Gateway:
    """Serves the session protocol from threads of its own."""

    def __init__(self, listener: Listener, drivers: list[GameDriver]) -> None:
        self.address = listener.address
        self._listener, self._sessions, self._outbox = listener, RealSessions(drivers), Outbox()
        # A request that is sent again waits for the first, so each game may hold several threads.
        self._pool = ThreadPoolExecutor(16 * len(drivers), "gateway")
        self._thread = threading.Thread(target=self._serve, name="gateway", daemon=True)
        self._thread.start()

    def stop_listening(self) -> None:
        self._outbox.put(None)
        self._thread.join()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._outbox.close()

    def _serve(self) -> None:
        poller = zmq.Poller()
        for source in (self._listener.socket, self._outbox.signal):
            poller.register(source, zmq.POLLIN)
        while True:
            ready = dict(poller.poll())
            if request := self._listener.receive(0):
                self._pool.submit(self._reply, *request)
            if self._outbox.signal in ready:
                if (frames := self._outbox.take()) is None:
                    return
                self._listener.socket.send_multipart(frames)

    def _reply(self, envelope: list[bytes], frames: list[bytes]) -> None:
        reply = answer(frames, lambda message, _: (self._sessions.handle(protocol.parse(message)), ()))
        self._outbox.put([*envelope, *reply])


@contextmanager
def open_gateway(
    settings: GameSettings, out: Path, bind: str | None = None, keys: Path | None = None
) -> Iterator[tuple[str, list[GameDriver]]]:
    """Yields its address and games. With `bind`, clients can come back, so earlier sessions are taken up."""
    with ExitStack() as stack:
        listener = stack.enter_context(Listener(bind or _ANY_PORT, Keys.given(keys)))
        games = stack.enter_context(ExitStack())
        drivers = games.enter_context(open_drivers(settings, out, resume=bind is not None))
        gateway = stack.enter_context(closing(Gateway(listener, drivers)))
        stack.callback(games.close)  # Ends the requests under way.
        stack.callback(gateway.stop_listening)  # Their clients hear nothing, and ask the next gateway.
        yield gateway.address, drivers


def check_real_games(settings: RealGames) -> None:
    """Refuses an experiment whose games could not be reached, before anything has started."""
    if settings.gateway:
        RealGame(settings.gateway).check_gateway()
    elif settings.attach:
        install.attachment(install.find_mods_folder(settings.mods))
    elif settings.games:
        Programs.find(settings)


@contextmanager
def served(settings: RealGames, out: Path) -> Iterator[RealGames]:
    """The settings as runners need them: with the address of a gateway, if there are any games."""
    if not settings.games:
        yield settings
        return
    with reach_games(settings, out) as address:
        yield settings.model_copy(update={"count": settings.games, "gateway": address, "attach": False})


@contextmanager
def reach_games(settings: GameSettings, out: Path) -> Iterator[str]:
    """The address of the gateway that the settings name, or else of one that lasts as long as the block."""
    if settings.gateway:
        yield settings.gateway
    else:
        with open_gateway(settings, out) as (address, _):
            yield address
