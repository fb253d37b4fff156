"""Puts the pages and the API together, and serves them."""

import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import uvicorn
from fastapi import APIRouter, Body, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi_offline import FastAPIOffline

from balatro_cluster.dashboard.overview import Overview
from balatro_cluster.dashboard.tables import Tables
from balatro_cluster.sessions.protocol import VERSION, Json
from balatro_envs.replays.format import run_from_bytes
from balatro_envs.replays.scenes import story
from balatro_rl.web import api, pages
from balatro_rl.web.guard import UPLOAD_PATH, Guard, check_exposure
from balatro_rl.web.replies import error_reply, reply


def create_app(overview: Overview, token: str | None = None) -> FastAPI:
    # This kind of app serves its documentation page's scripts itself.
    app: FastAPI = FastAPIOffline(
        title="balatro-rl", version=str(VERSION), description=api.__doc__, redoc_url=None
    )
    app.include_router(api.session_routes(overview.sessions))
    app.include_router(api.overview_routes(overview))
    app.include_router(_page_routes(overview), include_in_schema=False)
    for kind in (ValueError, OSError, RequestValidationError):
        app.add_exception_handler(kind, lambda _, error: error_reply(error))
    app.add_middleware(Guard, token=token)
    return app


def serve(
    host: str, port: int, token: str | None, out: Path, redis: str | None, ready: Callable[[str], None]
) -> None:
    host = host.strip("[]")
    check_exposure(host, token)
    app = create_app(Overview(out, redis), token)
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise OSError(f"cannot listen on {shown}:{port}: {error.strerror}; see --host and --port") from None
    with listener, suppress(KeyboardInterrupt):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        ready(f"http://{shown}:{listener.getsockname()[1]}/")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3)).run([listener])


def _page_routes(overview: Overview) -> APIRouter:
    """The pages, and the requests that only they make."""
    router, tables = APIRouter(), Tables(overview.sessions, overview.out)

    def viewer(title: str, shown: Json | None) -> Response:
        return HTMLResponse(pages.viewer_page(title, shown, list(tables.agents())))

    @router.get("/")
    def home() -> Response:
        return HTMLResponse(pages.home_page(list(tables.agents())))

    @router.get("/watch/{file}")
    def watch(file: str) -> Response:
        try:
            run = overview.replay(file)
        except FileNotFoundError as error:
            return HTMLResponse(pages.notice_page(str(error)), 404)
        return viewer(run.header.seed, story(run, file))

    @router.get("/play")
    def play() -> Response:
        return viewer("Play", None)

    @router.post(UPLOAD_PATH)
    async def upload(request: Request, name: str) -> Response:
        data = await request.body()
        return await run_in_threadpool(lambda: reply(story(run_from_bytes(data, name), name)))

    @router.post("/page/tables")
    def open_table(config: Annotated[Json, Body()], moves: Annotated[list[Json], Body()]) -> Response:
        return reply(tables.open(config, moves))

    @router.get("/page/table")
    def look(session: str) -> Response:
        return reply(tables.look(session))

    @router.post("/page/table/move")
    def move(session: str, at: Annotated[int, Body()], action: Annotated[Json, Body()]) -> Response:
        return reply(tables.move(session, at, action))

    @router.post("/page/table/hand")
    def hand_type(session: str, at: Annotated[int, Body()], cards: Annotated[list[int], Body()]) -> Response:
        return reply(tables.hand_type(session, at, cards))

    @router.post("/page/table/replay")
    def replay(session: str, moves: Annotated[list[Json], Body(embed=True)]) -> Response:
        return Response(tables.replay(session, moves).to_bytes(), media_type="application/gzip")

    @router.post("/page/table/hint")
    def hint(session: str, at: Annotated[int, Body()], agent: Annotated[str, Body()]) -> Response:
        return reply(tables.hint(session, at, agent))

    return router
