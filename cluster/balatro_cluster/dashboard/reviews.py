"""The coach's review of a game, move by move, so that a page can draw it as it comes."""

import threading
from collections.abc import Callable, Generator
from dataclasses import asdict

from balatro_cluster.sessions.protocol import Code, Json, SessionError
from balatro_cluster.sessions.session import Header
from balatro_envs.replays.format import Run

MOST_AT_ONCE = 2  # They share one core with the server, which must go on answering.


class Reviews:
    def __init__(self) -> None:
        self._places = threading.Semaphore(MOST_AT_ONCE)

    def lines(self, read: Callable[[], Run | tuple[Header, list[Json]]]) -> Generator[Json, None, None]:
        """Of a replay, or of a table's history. It is read only once there is a place for it."""
        if not self._places.acquire(blocking=False):
            raise SessionError(
                Code.UNAVAILABLE, f"{MOST_AT_ONCE} reviews are under way; try again when one ends"
            )
        try:
            played = read()
            from balatro_policies import coach  # It needs torch, which takes seconds to load.

            if isinstance(played, Run):
                yield from map(asdict, coach.review_run(played))
            else:
                yield from map(asdict, coach.review(played[0].game_after(), played[1]))
        finally:
            self._places.release()
