"""Reviewing a game and solving its seed. Both take a while, so they answer a line at a time."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from balatro_cluster.dashboard.overview import Overview
from balatro_rl.web.replies import StreamedReply

Text = Annotated[str, Body(embed=True)]


def analysis_routes(overview: Overview) -> APIRouter:
    router = APIRouter(prefix="/page")

    @router.post("/review")
    def review_replay(file: Text) -> Response:
        return StreamedReply(overview.reviews.lines(lambda: overview.replay(file)))

    @router.post("/solve")
    def solve(seed: Text, deck: Text, stake: Text, goal: Text) -> Response:
        return StreamedReply(overview.solver.lines(seed, deck, stake, goal))

    return router
