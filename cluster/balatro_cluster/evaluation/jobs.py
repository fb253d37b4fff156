"""An evaluation's games, in pieces that any process or machine can play."""

import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from balatro_envs import EnvSettings
from balatro_policies import Agent, load
from balatro_policies.play import PlayedGame, play


@dataclass(frozen=True)
class Job:
    """A few games for one agent, as plain data."""

    agent: str  # As the user named it.
    settings: EnvSettings
    seeds: tuple[str, ...]
    with_replays: bool
    effort: int | None
    folder: Path  # Of the whole evaluation.
    policy: Path | None  # A saved policy's copy, inside `folder`.

    def load_agent(self) -> Agent:
        return load(self.source, self.effort)

    @property
    def source(self) -> str | Path:
        return self.agent if self.policy is None else self.folder / self.policy

    def play(self, agent: Agent) -> list[PlayedGame]:
        return [play(agent, seed, self.settings, with_replay=self.with_replays) for seed in self.seeds]


PlayedJobs = Generator[tuple[Job, list[PlayedGame]], None, None]
# Plays each job wherever it likes, and yields the results in any order.
Runner = Callable[[Sequence[Job]], PlayedJobs]


def play_job(job: Job) -> list[PlayedGame]:
    """For a worker process, which keeps the agent from one job to the next."""
    with redirect_stdout(sys.stderr):  # What a user's agent prints must not spoil `--json`.
        return job.play(_loaded(job.source, job.effort))


_loaded = lru_cache(maxsize=4)(load)
