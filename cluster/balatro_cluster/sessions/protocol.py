"""The messages of docs/protocol.md: requests, replies and error codes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import from_json, to_json

VERSION = 1
MAX_MESSAGE_BYTES = 1_000_000

Json = dict[str, Any]
Names = Literal["engine", "api"]


class Code(StrEnum):
    BAD_REQUEST = "bad_request"
    UNSUPPORTED_VERSION = "unsupported_version"
    MESSAGE_TOO_LARGE = "message_too_large"
    INVALID_CONFIG = "invalid_config"
    UNKNOWN_SESSION = "unknown_session"
    SESSION_EXISTS = "session_exists"
    STALE = "stale"
    ILLEGAL_ACTION = "illegal_action"
    TOO_MANY_SESSIONS = "too_many_sessions"
    TOO_MANY_MOVES = "too_many_moves"
    DAMAGED_SESSION = "damaged_session"
    UNAVAILABLE = "unavailable"
    TIMEOUT = "timeout"
    INTERNAL_ERROR = "internal_error"


class SessionError(ValueError):
    """A request has failed. `details` are further fields of the reply, such as `at`."""

    def __init__(self, code: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.details = details

    def __reduce__(self) -> tuple[Any, ...]:
        return (type(self), (self.code, str(self)), self.__dict__)

    def reply(self) -> Json:
        return {"ok": False, "error": {"code": self.code, "message": str(self)}, **self.details}


@contextmanager
def refusing(code: Code, kinds: type[Exception] | tuple[type[Exception], ...] = ValueError) -> Iterator[None]:
    """An error of these kinds in the block fails the request with this code."""
    try:
        yield
    except kinds as error:
        raise SessionError(code, str(error)) from None


At = Annotated[int, Field(ge=0, lt=2**53)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    session: str = Field(min_length=1, max_length=128)
    names: Names | None = None


class Create(Request):
    config: Json = Field(default_factory=dict)


class Step(Request):
    at: At
    action: Json


class GetState(Request):
    pass


class LegalActions(Request):
    pass


class Reset(Request):
    at: At | None = None
    config: Json = Field(default_factory=dict)


class Destroy(Request):
    pass


OPERATIONS: dict[str, type[Request]] = {
    "create": Create,
    "step": Step,
    "state": GetState,
    "legal_actions": LegalActions,
    "reset": Reset,
    "destroy": Destroy,
}
_ENVELOPE = ("v", "op", "id")


def check_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise SessionError(
            Code.MESSAGE_TOO_LARGE,
            f"a message has at most {MAX_MESSAGE_BYTES:,} bytes, and this has {size:,}",
        )


def decode(frame: bytes) -> Json:
    check_size(len(frame))
    try:
        message = from_json(frame, allow_inf_nan=False)
    except ValueError as error:
        raise SessionError(Code.BAD_REQUEST, f"the message is not JSON: {error}") from None
    if not isinstance(message, dict):
        raise SessionError(Code.BAD_REQUEST, "the message must be a JSON object")
    return message


def parse(message: Json, operations: Mapping[str, type[Request]] = OPERATIONS) -> Request:
    version, op = message.get("v"), message.get("op")
    if "v" not in message:
        raise SessionError(Code.BAD_REQUEST, f'the message has no protocol version; add "v": {VERSION}')
    if type(version) is not int or version != VERSION:
        raise SessionError(
            Code.UNSUPPORTED_VERSION, f"this release speaks protocol {VERSION}, not {version!r:.20}"
        )
    if not isinstance(op, str) or op not in operations:
        raise SessionError(Code.BAD_REQUEST, f"unknown op {op!r:.60}; use {', '.join(operations)}")
    try:
        return operations[op].model_validate({k: v for k, v in message.items() if k not in _ENVELOPE})
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        raise SessionError(Code.BAD_REQUEST, f"`{field:.60}` of {op}: {problem['msg']}") from None


def encode(reply: Json, request: Json | None = None) -> bytes:
    """Echoes the request's `id`. A `state` that is bytes is JSON already, and goes in as it is."""
    if request is not None and "id" in request:
        reply = {**reply, "id": request["id"]}
    state = reply.get("state")
    if not isinstance(state, bytes):
        return to_json(reply)
    rest = to_json({key: value for key, value in reply.items() if key != "state"})
    return b'%b,"state":%b}' % (rest[:-1], state)


def unknown_session(name: str) -> SessionError:
    problem = f"there is no session {name!r}; it may have expired or been destroyed"
    return SessionError(Code.UNKNOWN_SESSION, problem)


def stale(sent: int | None, at: int) -> SessionError:
    return SessionError(Code.STALE, f"the session is at {at}, not {sent}", at=at)
