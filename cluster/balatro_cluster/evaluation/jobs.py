"""An evaluation's games, in pieces that any process or machine can play."""

import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache

from balatro_policies import Agent, load
from balatro_policies.arena import Deal, play_deals
from balatro_policies.play import PlayedGame


@dataclass(frozen=True)
class Job:
    """A few games for one agent, as plain data."""

    entrant: int  # The agent's place in the evaluation.
    agent: str  # Its name, or the path of its policy's copy.
    effort: int | None
    goal: str
    deals: tuple[Deal, ...]
    with_replays: bool
    with_luck: bool

    def load_agent(self) -> Agent:
        return load(self.agent, self.effort)

    def play(self, agent: Agent) -> list[PlayedGame]:
        games = list(play_deals(agent, self.deals, self.goal, with_replays=self.with_replays))
        if self.with_luck:
            from balatro_policies.luck import luck_of  # It needs torch, which takes seconds to load.

            for game in games:
                game.luck = luck_of(game.config, game.moves)
        return games


PlayedJobs = Generator[tuple[Job, list[PlayedGame]], None, None]
# Plays each job wherever it likes, and yields the results in any order.
Runner = Callable[[Sequence[Job]], PlayedJobs]


def play_job(job: Job) -> list[PlayedGame]:
    """For a worker process, which keeps the agent from one job to the next."""
    with redirect_stdout(sys.stderr):  # What a user's agent prints must not spoil `--json`.
        return job.play(_loaded(job.agent, job.effort))


_loaded = cache(load)
