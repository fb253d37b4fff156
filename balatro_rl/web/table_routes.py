"""The requests of a game that is played by hand. `id` and `at` are the session's, as the page saw them."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Response

from balatro_cluster.dashboard.overview import Overview
from balatro_cluster.dashboard.tables import HandSort
from balatro_cluster.sessions.protocol import Json
from balatro_rl.web.replies import StreamedReply, reply

LISTED_GAMES = 8
At = Annotated[int, Body(embed=True)]


def table_routes(overview: Overview) -> APIRouter:
    router, tables, hints = APIRouter(prefix="/page"), overview.tables, overview.hints

    @router.get("/tables")
    def listing() -> Response:
        return reply(tables.listing(LISTED_GAMES))

    @router.post("/tables")
    def open_table(config: Annotated[Json, Body()], moves: Annotated[list[Json], Body()]) -> Response:
        return reply(tables.open(config, moves))

    @router.get("/table")
    def look(session: str, id: str = "", known: int | None = None) -> Response:
        return reply(tables.look(session, None if known is None else (id, known)))

    def same_session(session: str, id: str | None = None) -> None:
        if id is not None:
            tables.check_id(session, id)

    table = APIRouter(prefix="/table", dependencies=[Depends(same_session)])

    @table.post("/move")
    def move(
        session: str, at: At, action: Annotated[Json, Body()], sort: Annotated[HandSort | None, Body()] = None
    ) -> Response:
        return reply(tables.move(session, at, action, sort))

    @table.post("/undo")
    def undo(session: str, at: At) -> Response:
        return reply(tables.undo(session, at))

    @table.post("/branch")
    def branch(session: str, at: At, kept: Annotated[int, Body(ge=0)]) -> Response:
        return reply(tables.branch(session, at, kept))

    @table.post("/hand")
    def hand_type(session: str, at: At, cards: Annotated[list[int], Body()]) -> Response:
        return reply(tables.hand_type(session, at, cards))

    @table.post("/hint")
    def hint(session: str, at: At, agent: Annotated[str, Body()]) -> Response:
        return reply(hints.hint(tables.game_at(session, at), agent, seed=at))

    @table.post("/review")
    def review(session: str, at: At) -> Response:
        return StreamedReply(overview.reviews.lines(lambda: tables.history(session, at)))

    @table.get("/replay")
    def replay(session: str) -> Response:
        return Response(tables.replay(session).to_bytes(), media_type="application/gzip")

    router.include_router(table)
    return router
