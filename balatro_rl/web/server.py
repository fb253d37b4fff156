"""Puts the pages and the API together, and serves them."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from balatro_cluster.dashboard.overview import Overview
from balatro_cluster.sessions.protocol import VERSION
from balatro_rl.web import api
from balatro_rl.web.guard import Guard, check_exposure
from balatro_rl.web.listening import listen
from balatro_rl.web.page_routes import page_routes
from balatro_rl.web.replies import error_reply
from balatro_rl.web.table_routes import table_routes


def create_app(overview: Overview, token: str | None = None) -> FastAPI:
    # This kind of app serves its documentation page's scripts itself.
    app: FastAPI = FastAPIOffline(
        title="balatro-rl", version=str(VERSION), description=api.__doc__, redoc_url=None
    )
    app.include_router(api.session_routes(overview.sessions))
    app.include_router(api.overview_routes(overview))
    for routes in page_routes, table_routes:
        app.include_router(routes(overview), include_in_schema=False)
    for kind in (ValueError, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, lambda _, error: error_reply(error))
    app.state.is_stopping = lambda: False
    app.add_middleware(Guard, token=token)
    return app


def serve(
    host: str, port: int, token: str | None, out: Path, redis: str | None, ready: Callable[[str], None]
) -> None:
    host = host.strip("[]")
    check_exposure(host, token)
    app = create_app(Overview(out, redis), token)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3))
    app.state.is_stopping = lambda: server.should_exit  # A review or a search then ends at its next line.
    listener, url = listen(host, port)
    with listener, suppress(KeyboardInterrupt):
        ready(url)
        server.run([listener])
