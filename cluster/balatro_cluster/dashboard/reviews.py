"""The coach's review of a game, move by move, so that a page can draw it as it comes."""

from collections.abc import Generator
from dataclasses import asdict

from balatro_cluster.sessions.protocol import Json
from balatro_cluster.sessions.session import Header
from balatro_envs.replays.format import Run


def review_lines(played: Run | tuple[Header, list[Json]]) -> Generator[Json, None, None]:
    """Of a replay, or of a table's history. Each line also has the numbers of the `worst` moves so far."""
    from balatro_policies import coach  # It needs torch, which takes seconds to load.

    reviews = (
        coach.review_run(played)
        if isinstance(played, Run)
        else coach.review(played[0].game_after(), played[1])
    )
    so_far = []
    for judged in reviews:
        so_far.append(judged)
        yield asdict(judged) | {"worst": [each.number for each in coach.worst_moves(so_far)]}
