"""JSON replies, and the HTTP status of each error."""

from typing import Any

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from pydantic_core import to_json

from balatro_cluster.sessions.protocol import Code, SessionError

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


def error_reply(error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        error = SessionError(Code.BAD_REQUEST, f"`{'.'.join(map(str, first['loc'])):.60}`: {first['msg']}")
    elif isinstance(error, OSError):
        code = "not_found" if isinstance(error, FileNotFoundError) else Code.UNAVAILABLE
        error = SessionError(code, str(error))
    elif not isinstance(error, SessionError):
        error = SessionError(Code.BAD_REQUEST, str(error))
    return reply(error.reply(), _STATUSES.get(error.code, 400))
