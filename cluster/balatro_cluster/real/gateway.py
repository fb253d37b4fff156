"""The process side of real games: it owns the link, the games and the socket that clients talk to."""

import secrets
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from balatro_cluster.keys import Keys
from balatro_cluster.real import install
from balatro_cluster.real.client import RealGame
from balatro_cluster.real.driver import GameDriver
from balatro_cluster.real.launcher import Instance, Programs
from balatro_cluster.real.link import Link
from balatro_cluster.real.sessions import RealSessions
from balatro_cluster.real.settings import GameSettings, RealGames
from balatro_cluster.real.transports import Pump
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
        folders = [home / f"game-{number}" for number in range(1, settings.count + 1)]
        instances = [Instance(folder, programs, settings, link) for folder in folders] if programs else []
        for instance in instances:
            stack.callback(instance.close)
        stack.callback(link.close)  # First, so that nobody is left waiting for a game that is being stopped.
        launched = [GameDriver(each.name, link, home, settings, each) for each in instances]
        drivers = launched or [GameDriver("game", link, home, settings)]
        for driver in drivers:
            # Only the clients of a `game launch` can come back for their sessions.
            if not (resume and driver.journal and driver.journal.session):
                driver.end()
        for instance in instances:
            instance.start()
        yield drivers


@contextmanager
def open_gateway(
    settings: GameSettings, out: Path, bind: str | None = None, keys: Path | None = None
) -> Iterator[tuple[str, list[GameDriver]]]:
    """Yields its address and games. With `bind`, clients can come back, so earlier sessions are taken up."""
    with ExitStack() as stack:
        listener = stack.enter_context(Listener(bind or _ANY_PORT, Keys.given(keys)))
        # A request that is sent again waits for the first, so each game may hold several threads.
        threads = ThreadPoolExecutor(16 * max(settings.count, 1), "gateway")
        stack.callback(threads.shutdown, cancel_futures=True)
        drivers = stack.enter_context(open_drivers(settings, out, resume=bind is not None))
        sessions = RealSessions(drivers)

        def read() -> None:
            if request := listener.receive(0):
                threads.submit(reply, *request)

        def reply(envelope: list[bytes], frames: list[bytes]) -> None:
            answered = answer(frames, lambda message, _: (sessions.handle(protocol.parse(message)), ()))
            pump.send([*envelope, *answered])

        pump = Pump(listener.socket, {listener.socket: read})
        pump.start()
        # Before the games, whose end fails the requests under way. Their clients then ask the next gateway.
        with closing(pump):
            yield listener.address, drivers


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
