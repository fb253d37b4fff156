"""Plays an evaluation's games on real games."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue

from balatro_cluster.evaluation.jobs import Job, PlayedJobs
from balatro_cluster.real.client import RealGame
from balatro_policies.arena import play_deals
from balatro_policies.play import PlayedGame


def on_real_games(gateway: str, count: int, jobs: Sequence[Job]) -> PlayedJobs:
    """Each of `count` games takes the next job as it comes free."""
    free = SimpleQueue[RealGame]()

    def play(job: Job) -> tuple[Job, list[PlayedGame]]:
        game = free.get()
        try:
            games = play_deals(job.load_agent(), job.deals, job.goal, table=game)
            return job, [replace(played, config=game.as_played(played.config)) for played in games]
        finally:
            free.put(game)

    with ExitStack() as stack:
        for _ in range(count):
            free.put(stack.enter_context(RealGame(gateway)))
        # Unlike an executor, this pool does not make Ctrl-C wait for the games under way.
        yield from stack.enter_context(ThreadPool(count)).imap_unordered(play, jobs)
