"""Serves balatrobot's API over HTTP, with one game on each port."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from balatro_cluster.bots.balatrobot.methods import Port
from balatro_cluster.bots.balatrobot.notes import Saves
from balatro_cluster.bots.balatrobot.rpc import Refusal, answer
from balatro_cluster.bots.seat import Seat
from balatro_cluster.sessions.protocol import SessionError
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_rl.web.guard import check_origin, check_size
from balatro_rl.web.listening import listen

MAX_BODY_BYTES = 65_536


def create_app(ports: Mapping[int, Port]) -> Starlette:
    async def call(request: Request) -> Response:
        """It runs in the event loop, so requests are answered one at a time."""
        check_origin(request, has_token=False)
        check_size(request, MAX_BODY_BYTES)
        return _reply(answer(await request.body(), ports[request.scope["server"][1]].call))

    async def refuse(_: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return _reply(Refusal(f"{error.detail}: send a POST to /").reply(), error.status_code)
        forbidden = isinstance(error, SessionError) and error.code == "forbidden"
        return _reply(Refusal(str(error)).reply(), 403 if forbidden else 400)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        for port in ports.values():
            port.seat.leave()

    handlers = {HTTPException: refuse, SessionError: refuse}
    routes = [Route("/", call, methods=["POST"])]
    return Starlette(routes=routes, exception_handlers=handlers, lifespan=lifespan)


def _reply(body: bytes, status: int = 200) -> Response:
    return Response(body, status, {"Connection": "close"}, "application/json")


def serve(
    numbers: Sequence[int], out: Path, saves: Path, redis: str | None, ready: Callable[[str], None]
) -> None:
    leaderboard = Leaderboard.open(out, redis)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        listeners, urls, ports = [], [], {}
        for number in numbers:
            listener, url = listen("127.0.0.1", number)
            listeners.append(stack.enter_context(listener))
            urls.append(url)
            seat = Seat(out, "a balatrobot client", leaderboard)
            ports[listener.getsockname()[1]] = Port(seat, Saves(saves))
        for url in urls:
            ready(url)
        config = uvicorn.Config(create_app(ports), log_level="warning", timeout_graceful_shutdown=3)
        uvicorn.Server(config).run(listeners)
