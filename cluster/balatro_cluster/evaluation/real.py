"""Plays an evaluation's games on real games."""

import queue
import threading
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

from balatro_cluster.evaluation.jobs import Job
from balatro_cluster.real.client import RealGame
from balatro_policies.arena import play_deals
from balatro_policies.play import PlayedGame

_Result = tuple[Job, list[PlayedGame]] | Exception


@dataclass(frozen=True)
class RealRunner:
    """Each of `count` games takes the next job as it comes free."""

    gateway: str
    count: int

    def __call__(self, jobs: Sequence[Job]) -> Generator[tuple[Job, list[PlayedGame]], None, None]:
        waiting, results = list(reversed(jobs)), queue.SimpleQueue[_Result]()
        sessions = [RealGame(self.gateway) for _ in range(min(self.count, len(jobs)))]
        threads = [threading.Thread(target=_work, args=(s, waiting, results), daemon=True) for s in sessions]
        for thread in threads:
            thread.start()
        try:
            for _ in jobs:
                if isinstance(result := results.get(), Exception):
                    raise result
                yield result
        finally:
            waiting.clear()
            for session in sessions:
                session.release()


def _work(game: RealGame, waiting: list[Job], results: "queue.SimpleQueue[_Result]") -> None:
    try:
        with game:
            while True:
                try:
                    job = waiting.pop()
                except IndexError:
                    return
                results.put((job, _play(job, game)))
    except Exception as error:
        results.put(error)


def _play(job: Job, game: RealGame) -> list[PlayedGame]:
    games = play_deals(job.load_agent(), job.deals, job.goal, table=game)
    return [replace(played, config=game.as_played(played.config)) for played in games]
