"""Plays and studies an agent's games on this machine's cores, and keeps what it finds for `web`."""

import hashlib
import re
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import closing, redirect_stdout
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from balatro_cluster.evaluation.contest import Contest, Terms, grid
from balatro_cluster.evaluation.entrants import AgentOrName
from balatro_cluster.evaluation.jobs import Job
from balatro_cluster.runtime.cores import on_cores
from balatro_cluster.runtime.machine import usable_cpus
from balatro_engine import Game
from balatro_envs.files import write_atomically
from balatro_envs.seed_choice import SeedSource, chosen_seeds
from balatro_policies.arena import split_deals
from balatro_policies.insights import summary
from balatro_policies.insights.offers import chances_in
from balatro_policies.insights.study import GameStudy, study
from balatro_policies.insights.summary import Insights

DEFAULT_GAMES = 300
_GAMES_A_JOB = 3


class Inquiry(Contest):
    """Unless a saved policy has its own, it plays every deck at Gold Stake, where choices tell most."""

    def __init__(self, agent: AgentOrName, seeds: SeedSource, terms: Terms, games: int | None) -> None:
        super().__init__([agent], terms)
        (entrant,) = self.entrants
        if not entrant.is_policy:
            self.cells = grid(terms.deck or "all", terms.stake or "gold")
        self.deals = split_deals(chosen_seeds(seeds, games, DEFAULT_GAMES), self.cells)
        if chances_in(Game.from_view({"shop": ["j_joker"], "money": 10}), entrant.agent) is None:
            raise ValueError(
                f"{entrant.label} gives no chance to win, so its items cannot be valued; insights needs one "
                "that does, such as `trained` or an agent whose notes() have a `win_chance`"
            )

    def run(self, workers: int | None, on_progress: Callable[[int], None] = lambda games: None) -> Insights:
        studied: dict[Job, list[GameStudy]] = {}
        with self.jobs(_GAMES_A_JOB) as jobs:
            with closing(on_cores(_study_job, jobs, min(workers or usable_cpus(), len(jobs)))) as results:
                for job, its_games in results:
                    studied[job] = its_games
                    on_progress(min(len(self.deals), _GAMES_A_JOB * len(studied)))
            games = [game for job in jobs for game in studied[job]]
        return Insights(
            **asdict(self.entrants[0].player),
            goal=self.goal,
            decks=self.decks,
            stakes=self.stakes,
            games=len(games),
            wins=sum(game.won for game in games),
            items=summary.items_of(games),
            pairs=summary.pairs_of(games),
            growth=summary.growth_of(games),
            endings=summary.endings_of(games),
            lost_at_ante=dict(sorted(Counter(game.ante for game in games if not game.won).items())),
        )


def _study_job(job: Job) -> list[GameStudy]:
    with redirect_stdout(sys.stderr):  # What a user's agent prints must not spoil `--json`.
        games = job.play(agent := job.load_agent())
        for game in games:
            if game.failure:
                raise ValueError(f"{agent.name} on seed {game.config['seed']}: {game.failure}")
        return [study(game, agent) for game in games]


class KeptInsights:
    """The latest for each agent and task, under the root of all runs."""

    def __init__(self, out: Path) -> None:
        self._folder = out / "web" / "insights"

    def keep(self, insights: Insights) -> None:
        task = insights.model_dump_json(include={"agent", "effort", "goal", "decks", "stakes"})
        name = re.sub(r"[^A-Za-z0-9]+", "-", insights.agent)[-40:].strip("-")
        digest = hashlib.sha256(task.encode()).hexdigest()[:8]
        write_atomically(self._folder / f"{name}-{digest}.json", insights.model_dump_json())

    def names(self) -> list[str]:
        return sorted(file.stem for file in self._folder.glob("*.json"))

    def read(self, name: str) -> Insights:
        if name not in self.names():
            raise FileNotFoundError("there are no such insights; the command `insights` makes them")
        return _read(file := self._folder / f"{name}.json", file.stat().st_mtime_ns)


@lru_cache(maxsize=64)
def _read(file: Path, changed: int) -> Insights:
    """The front page asks for all of them every few seconds."""
    try:
        return Insights.model_validate_json(file.read_bytes())
    except ValidationError:
        raise ValueError(f"{file} is damaged, or from a later release; run `insights` again") from None
