"""The API's dialect of JSON-RPC. A method's parameters, and their checks, come from its signature."""

import inspect
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from types import UnionType
from typing import Any, get_args

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from balatro_cluster.sessions.protocol import Json

API_VERSION = "1.5.2"
_EXPECTED = {int: "an integer", str: "of type string", bool: "of type boolean", list[int]: "an array"}
_log = logging.getLogger(__name__)


class Fault(IntEnum):
    INTERNAL_ERROR = -32000
    BAD_REQUEST = -32001
    INVALID_STATE = -32002
    NOT_ALLOWED = -32003


class Refusal(Exception):
    def __init__(self, message: str, fault: Fault = Fault.BAD_REQUEST) -> None:
        super().__init__(message)
        self.fault = fault

    def reply(self, id: object = None) -> bytes:
        error = {"code": self.fault.value, "message": str(self), "data": {"name": self.fault.name}}
        return to_json({"jsonrpc": "2.0", "error": error, "id": id})


def require(holds: object, message: str, fault: Fault = Fault.BAD_REQUEST) -> None:
    if not holds:
        raise Refusal(message, fault)


require_allowed = partial(require, fault=Fault.NOT_ALLOWED)
require_state = partial(require, fault=Fault.INVALID_STATE)


@dataclass
class Method:
    function: Callable[..., Json | None]
    states: tuple[str, ...]
    """Those in which it may be called. None are listed if it may in all."""

    def __post_init__(self) -> None:
        self._parameters = []
        for each in list(inspect.signature(self.function).parameters.values())[1:]:
            kind = get_args(each.annotation)[0] if isinstance(each.annotation, UnionType) else each.annotation
            self._parameters.append((each.name, kind, each.default is each.empty))

    def arguments(self, params: Json) -> Json:
        """Unknown parameters are ignored, and a null counts as absent."""
        arguments = {}
        for name, kind, required in self._parameters:
            if params.get(name) is not None:
                arguments[name] = _checked(name, params[name], kind)
            require(name in arguments or not required, f"Missing required field '{name}'")
        return arguments

    def described(self, name: str) -> Json:
        params = [
            {"name": parameter, "required": required, "schema": TypeAdapter(kind).json_schema()}
            for parameter, kind, required in self._parameters
        ]
        result = {"name": "result", "schema": {"type": "object"}}
        return {"name": name, "summary": self.function.__doc__, "params": params, "result": result}


def _checked(name: str, value: Any, kind: Any) -> Any:
    if kind == list[int] and isinstance(value, list):
        items = [_whole(item) for item in value if item is not None]
        for index, item in enumerate(items):
            require(type(item) is int, f"Field '{name}' array item at index {index} must be of type integer")
        return items
    require(type(_whole(value)) is kind, f"Field '{name}' must be {_EXPECTED[kind]}")
    return _whole(value)


def _whole(value: Any) -> Any:
    """The API was written in Lua, where 2.0 is 2."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def openrpc(methods: Mapping[str, Method]) -> Json:
    return {
        "openrpc": "1.3.2",
        "info": {"title": "The balatrobot API, served by balatro-rl", "version": API_VERSION},
        "methods": [method.described(name) for name, method in methods.items()],
    }


def answer(body: bytes, call: Callable[[str, Json], Json]) -> bytes:
    id = None
    try:
        request = _request(body)
        id = request["id"]
        require(request.get("jsonrpc") == "2.0", "`jsonrpc` must be '2.0'")
        require(isinstance(request.get("method"), str), "`method` must be a method's name")
        params = request.get("params") or {}
        require(isinstance(params, dict), "`params` must be an object")
        return to_json({"jsonrpc": "2.0", "result": call(request["method"], params), "id": id})
    except Refusal as refusal:
        return refusal.reply(id)
    except Exception as error:  # One game's bug must not end the other ports' games.
        _log.exception("a request failed")
        return Refusal(f"{error!r:.200}", Fault.INTERNAL_ERROR).reply(id)


def _request(body: bytes) -> Json:
    try:
        request = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise Refusal(f"Invalid JSON: {error}") from None
    if not isinstance(request, dict):
        raise Refusal("A request must be one JSON object")
    require(type(request.get("id")) in (int, str), "`id` must be an integer or a string")
    return request
