"""Reviewing a game and solving its seed. Both take a while, so they answer a line at a time."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from balatro_cluster.dashboard.overview import Overview
from balatro_cluster.dashboard.reviews import review_lines
from balatro_rl.web.replies import streamed_reply

Text = Annotated[str, Body(embed=True)]


def analysis_routes(overview: Overview) -> APIRouter:
    router = APIRouter(prefix="/page")

    @router.post("/review")
    def review_replay(file: Text) -> Response:
        return streamed_reply(review_lines(overview.replay(file)))

    @router.post("/table/review")
    def review_table(session: str, at: Annotated[int, Body(embed=True)]) -> Response:
        return streamed_reply(review_lines(overview.tables.history(session, at)))

    return router
