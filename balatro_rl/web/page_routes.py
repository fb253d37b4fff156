"""The pages, opening a file on them, and reviewing or solving a game, which answer a line at a time."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from balatro_cluster.dashboard.files import read_dropped
from balatro_cluster.dashboard.overview import Overview
from balatro_cluster.evaluation.insights import KeptInsights
from balatro_engine import Game
from balatro_envs.replays.scenes import story
from balatro_rl.evaluation_display import task_in_words
from balatro_rl.web import pages
from balatro_rl.web.guard import UPLOAD_PATH
from balatro_rl.web.replies import StreamedReply, reply

Text = Annotated[str, Body(embed=True)]


def page_routes(overview: Overview) -> APIRouter:
    router, kept = APIRouter(), KeptInsights(overview.out)

    @router.get("/")
    def home() -> Response:
        return HTMLResponse(pages.home_page())

    @router.get("/watch/{file}")
    def watch(file: str) -> Response:
        try:
            run = overview.replay(file)
        except FileNotFoundError as error:
            return HTMLResponse(pages.notice_page(str(error)), 404)
        return HTMLResponse(pages.served_viewer(run.header.seed, story=story(run, file), file=file))

    @router.get("/page/insights")
    def list_insights() -> Response:
        listed = []
        for name in kept.names():
            with suppress(ValueError, OSError):  # One bad file must not hide the others.
                found = kept.read(name)
                task = task_in_words(found.goal, found.decks, found.stakes)
                listed.append({"name": name, "agent": found.agent, "task": task, "games": found.games})
        return reply(listed)

    @router.get("/insights/{name}")
    def insights(name: str) -> Response:
        try:
            return HTMLResponse(pages.insights_page(kept.read(name)))
        except (ValueError, FileNotFoundError) as error:
            return HTMLResponse(pages.notice_page(str(error)), 404)

    @router.get("/play")
    def play() -> Response:
        return HTMLResponse(pages.served_viewer("Play", agents=list(overview.hints.agents())))

    def open_file(data: bytes, name: str) -> Response:
        content = read_dropped(data, name)
        if isinstance(content, Game):
            return reply(overview.tables.open_save(content))
        story(content, name)  # What cannot be shown is refused now, under the file's own name.
        return reply({"file": overview.opened.keep(data)})

    @router.post(UPLOAD_PATH)
    async def upload(request: Request, name: str) -> Response:
        return await run_in_threadpool(open_file, await request.body(), name)

    @router.post("/page/review")
    def review_replay(file: Text) -> Response:
        return StreamedReply(overview.reviews.lines(lambda: overview.replay(file)))

    @router.post("/page/solve")
    def solve(seed: Text, deck: Text, stake: Text, goal: Text) -> Response:
        return StreamedReply(overview.solver.lines(seed, deck, stake, goal))

    return router
