"""JSON replies, and the HTTP status of each error."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from balatro_cluster.sessions.protocol import Code, SessionError

_NOT_JSON = "the body must be a JSON object, in UTF-8, with `Content-Type: application/json`"
_STATUSES: dict[str, int] = {
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    Code.UNKNOWN_SESSION: 404,
    Code.SESSION_EXISTS: 409,
    Code.STALE: 409,
    Code.TOO_MANY_MOVES: 409,
    Code.MESSAGE_TOO_LARGE: 413,
    Code.ILLEGAL_ACTION: 422,
    Code.TOO_MANY_SESSIONS: 429,
    Code.DAMAGED_SESSION: 500,
    Code.UNAVAILABLE: 503,
}


def reply(content: Any, status: int = 200) -> Response:
    """`content` that is bytes is JSON already."""
    body = content if isinstance(content, bytes) else to_json(content, inf_nan_mode="strings")
    return Response(body, status, media_type="application/json")


class StreamedReply(StreamingResponse):
    """One line of JSON for each of `contents`, and a refusal as the last."""

    def __init__(self, contents: Generator[Any, None, None]) -> None:
        super().__init__(self._lines(), media_type="application/x-ndjson")
        self._contents = contents

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._is_stopping: Callable[[], bool] = scope["app"].state.is_stopping
        # Starlette only abandons the stream of a client that has left, and its work would go on.
        with closing(self._contents):
            await super().__call__(scope, receive, send)

    def _lines(self) -> Iterator[bytes]:
        try:
            for content in self._contents:
                yield bytes(reply(content).body) + b"\n"
                if self._is_stopping():
                    raise OSError("the server has stopped")
        except (ValueError, OSError) as error:
            yield bytes(error_reply(error).body) + b"\n"


def error_reply(error: Exception) -> Response:
    """Every refusal has the protocol's shape, the framework's own too."""
    if isinstance(error, HTTPException) and error.status_code != 400:
        code = "not_found" if error.status_code == 404 else Code.BAD_REQUEST
        response = reply(SessionError(code, error.detail).reply(), error.status_code)
        response.headers.update(error.headers or {})
        return response
    refusal = _refusal(error)
    # A message may quote a path or a name that is not UTF-8.
    message = str(refusal).encode(errors="backslashreplace").decode()
    content = SessionError(refusal.code, message, **refusal.details).reply()
    return reply(content, _STATUSES.get(refusal.code, 400))


def _refusal(error: Exception) -> SessionError:
    match error:
        case SessionError():
            return error
        case HTTPException():  # The framework could not decode the body.
            return SessionError(Code.BAD_REQUEST, _NOT_JSON)
        case RequestValidationError():
            first = error.errors()[0]
            if first["type"] == "json_invalid" or first["loc"] == ("body",):
                return SessionError(Code.BAD_REQUEST, _NOT_JSON)
            return SessionError(Code.BAD_REQUEST, f"`{'.'.join(map(str, first['loc'])):.60}`: {first['msg']}")
        case OSError():
            code = "not_found" if isinstance(error, FileNotFoundError) else Code.UNAVAILABLE
            return SessionError(code, str(error))
    return SessionError(Code.BAD_REQUEST, str(error))
