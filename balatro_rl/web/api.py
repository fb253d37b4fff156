"""Game sessions, with the operations and replies of the engine workers' protocol, and what is going on."""

import re
import secrets
from typing import Annotated, Any

from fastapi import APIRouter, Body, Path, Query, Response
from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from balatro_cluster.dashboard.overview import Overview
from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.action_schema import ACTION_SCHEMA, EXAMPLE_ACTIONS
from balatro_cluster.sessions.protocol import At, Json, Names
from balatro_cluster.sessions.service import SessionService
from balatro_rl.web.replies import reply

# A session's name is a part of its routes. It may hold slashes, but these would lead somewhere else.
_UNROUTABLE = re.compile(r"[\x00-\x1f\x7f]|/legal_actions$|(^|/)\.\.?(/|$)")
Name = Annotated[str, Path(openapi_examples={"the example's": {"value": "s1"}})]
Action = Annotated[Json, WithJsonSchema(ACTION_SCHEMA)]
_ACTS: dict[str, Any] = {action["type"]: {"value": {"action": action}} for action in EXAMPLE_ACTIONS}


def _example(**body: Any) -> ConfigDict:
    """Without a whole example, `/docs` would fill each optional field with a value of its own."""
    return ConfigDict(json_schema_extra={"examples": [body]})


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Create(_Body):
    model_config = _example(session="s1", config={"seed": "7LB2WVPK", "deck": "red", "stake": 1})

    session: str = Field(
        default_factory=lambda: secrets.token_hex(8),
        description="Drawn if left out. With a name of your own, a resent request is harmless.",
    )
    config: Json = Field(
        default={},
        description="Any arguments of `Game`. Without a seed, one is drawn and kept secret.",
    )


class Act(_Body):
    action: Action
    at: At | None = Field(default=None, description="The session's `at`, which makes a resent move harmless.")
    names: Names | None = None


class Reset(_Body):
    model_config = _example(config={"stake": 2})

    config: Json = Field(default={}, description="What to change.")
    at: At | None = None


class State(BaseModel):
    ok: bool
    session: str
    at: int = Field(description="The count of accepted moves and resets.")
    state: Json = Field(description="What a player sees.")
    hash: str
    retry_count: int
    warning: str = Field(default="", description="Given if a game played by hand could not be saved.")


class Actions(BaseModel):
    ok: bool
    session: str
    at: int
    actions: list[Action]


class Problem(BaseModel):
    code: str
    message: str


class Refusal(BaseModel):
    ok: bool
    error: Problem


_REFUSALS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Refusal, "description": "Refused"}}


def session_routes(service: SessionService) -> APIRouter:
    router = APIRouter(prefix="/api/sessions", tags=["sessions"], responses=_REFUSALS)

    def answer(op: str, **fields: Any) -> Response:
        request = protocol.parse({"v": protocol.VERSION, "op": op, **fields})
        return reply(protocol.encode(service.handle(request)))

    @router.get("")
    def list_sessions(limit: Annotated[int, Query(ge=1, le=10_000)] = 100) -> Response:
        return reply(service.listing(limit))

    @router.post("", response_model=State)
    def create(body: Create | None = None) -> Response:
        body = body or Create()
        if found := _UNROUTABLE.search(body.session):
            raise ValueError(f"`session` cannot be a part of a URL, since it has {found[0]!r}")
        return answer("create", **vars(body))

    @router.get("/{session:path}/legal_actions", response_model=Actions)
    def legal_actions(session: Name, names: Names | None = None) -> Response:
        return answer("legal_actions", session=session, names=names)

    @router.post("/{session:path}/act", response_model=State)
    def act(session: Name, body: Annotated[Act, Body(openapi_examples=_ACTS)]) -> Response:
        at = service.header(session).at if body.at is None else body.at
        return answer("step", session=session, **vars(body) | {"at": at})

    @router.post("/{session:path}/reset", response_model=State)
    def reset(session: Name, body: Reset | None = None) -> Response:
        return answer("reset", session=session, **vars(body or Reset()))

    @router.get("/{session:path}", response_model=State)
    def state(session: Name) -> Response:
        return answer("state", session=session)

    @router.delete("/{session:path}")
    def destroy(session: Name) -> Response:
        return answer("destroy", session=session)

    return router


def overview_routes(overview: Overview) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["overview"], responses=_REFUSALS)

    @router.get("/leaderboard")
    def leaderboard() -> Response:
        """Every board's wins, best first."""
        return reply(overview.wins())

    @router.get("/leaderboard/{file}", response_class=Response)
    def download(file: str) -> Response:
        """A win's gzipped replay, by its `file`."""
        data = overview.replay(file).to_bytes()
        disposition = {"Content-Disposition": f'attachment; filename="{file}"'}
        return Response(data, media_type="application/gzip", headers=disposition)

    @router.get("/runs")
    def runs() -> Response:
        """The training runs, the latest first."""
        return reply(overview.runs())

    @router.get("/workers")
    def workers() -> Response:
        """The engine workers that are listed in Redis."""
        return reply(overview.workers())

    return router
