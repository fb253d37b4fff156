"""What `eval`, `compare` and `insights` share: agents play the same deals, and their wins are kept."""

import re
import tempfile
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import product
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from balatro_cluster.evaluation.entrants import AgentOrName, entrants
from balatro_cluster.evaluation.jobs import Job, PlayedJobs, Runner
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_engine import ENGINE_VERSION, catalogue
from balatro_engine.core.settings import STAKE_NAMES
from balatro_envs import EnvSettings
from balatro_envs.files import write_atomically
from balatro_envs.replays.format import Origin, replay_file_name
from balatro_envs.replays.words import setting_in_words
from balatro_policies.arena import Deal, DeckAndStake
from balatro_policies.play import PlayedGame
from balatro_policies.results import Summary

Choices = str | int | Iterable[str | int]
VERSIONS = {"version": 1, "engine_version": ENGINE_VERSION}
_SHOWN_FAILURES = 5


def grid(decks: Choices, stakes: Choices) -> list[DeckAndStake]:
    """Each deck with each stake. Either may be one, a list, a text with commas, or `all`."""

    def listed(what: str, choices: Choices, every: Iterable[object]) -> list[str]:
        given = [choices] if isinstance(choices, str) or not isinstance(choices, Iterable) else choices
        words = [word.strip() for choice in given for word in str(choice).split(",") if word.strip()]
        if not words:
            raise ValueError(f"name a {what}, or all")
        return [str(each) for word in words for each in (every if word.lower() == "all" else [word])]

    keys = map(catalogue.deck_key, listed("deck", decks, catalogue.keys("deck")))
    numbers = map(catalogue.stake_number, listed("stake", stakes, STAKE_NAMES))
    return list(dict.fromkeys(product(keys, numbers)))


class Terms(NamedTuple):
    """`goal`, `deck` and `stake` default to those of the first saved policy among the agents."""

    goal: str | None = None
    deck: Choices | None = None
    stake: Choices | None = None
    effort: int | None = None
    save: str | PathLike[str] | None = None


class Contest:
    """A subclass sets `deals`, and may add entrants whose games are not kept."""

    deals: list[Deal]
    folder: Path  # Holds the copies of saved policies while the jobs last.
    measures_luck = False

    def __init__(self, agents: Sequence[AgentOrName], terms: Terms) -> None:
        if not agents:
            raise ValueError("name at least one agent")
        goal, deck, stake, effort, save = terms
        self.entrants = entrants(agents, effort)
        self.named, self.save = len(agents), None if save is None else Path(save).expanduser()
        settings = (getattr(each.agent, "settings", None) for each in self.entrants)
        self.trained_for = next((each for each in settings if isinstance(each, EnvSettings)), None)
        default = self.trained_for or EnvSettings()
        self.goal = EnvSettings.of({"goal": default.goal if goal is None else goal}).goal
        self.cells = grid(default.deck if deck is None else deck, default.stake if stake is None else stake)
        self.store_failure: str | None = None  # The results stand even if the store goes away meanwhile.
        self.played: dict[tuple[int, Deal], PlayedGame] = {}  # By the entrant's place.

    @property
    def decks(self) -> list[str]:
        return list(dict.fromkeys(deck for deck, _ in self.cells))

    @property
    def stakes(self) -> list[int]:
        return list(dict.fromkeys(stake for _, stake in self.cells))

    @property
    def total_games(self) -> int:
        return len(self.entrants) * len(self.deals)

    def summaries_on(self, deals: Sequence[Deal]) -> list[Summary]:
        return [
            Summary.of(entrant.player, [self.played[place, deal] for deal in deals])
            for place, entrant in enumerate(self.entrants)
        ]

    def problems(self) -> list[str]:
        """Each agent's first few broken games, and the store's failure."""
        problems = []
        for place, entrant in enumerate(self.entrants):
            broken = [(d, g) for d in self.deals if (g := self.played.get((place, d))) and g.failure]
            for deal, game in broken[:_SHOWN_FAILURES]:
                where = f" ({setting_in_words(deal.deck, deal.stake)})" if len(self.cells) > 1 else ""
                problems.append(f"{entrant.label} on seed {deal.seed}{where}: {game.failure}")
        if self.store_failure:
            problems.append(f"some wins did not reach the leaderboard: {self.store_failure}")
        return problems

    def play_here(self, jobs: Sequence[Job]) -> PlayedJobs:
        return ((job, job.play(self.entrants[job.entrant].agent)) for job in jobs)

    def play(
        self, runner: Runner, leaderboard: Leaderboard, games_a_job: int, origin: Origin = "engine"
    ) -> Generator[int, None, None]:
        """Fills `played`, roughly in the deals' order, and yields its size. Closing it ends the play."""
        if self.save is not None:  # A wrong folder is refused before any game is played.
            self.save.mkdir(parents=True, exist_ok=True)
        with self.jobs(games_a_job) as jobs, closing(runner(jobs)) as results:
            for job, games in results:
                self._save_replays(job, games)
                if job.entrant < self.named and self.store_failure is None:
                    try:
                        leaderboard.submit_episodes(games, self.entrants[job.entrant].agent.name, origin)
                    except OSError as error:
                        self.store_failure = str(error)
                for deal, game in zip(job.deals, games, strict=True):
                    self.played[job.entrant, deal] = game.without_moves()
                yield len(self.played)

    @contextmanager
    def jobs(self, size: int) -> Iterator[list[Job]]:
        with tempfile.TemporaryDirectory(prefix="balatro-rl-eval-") as name:
            self.folder = Path(name)
            self.entrants = [each.copied(self.folder / str(n)) for n, each in enumerate(self.entrants)]
            yield [
                Job(
                    entrant=place,
                    agent=entrant.copy or entrant.label,
                    effort=entrant.effort,
                    goal=self.goal,
                    deals=tuple(self.deals[first : first + size]),
                    with_replays=self.save is not None and place < self.named,
                    with_luck=self.measures_luck,
                )
                for first in range(0, len(self.deals), size)
                for place, entrant in enumerate(self.entrants)
            ]

    def _save_replays(self, job: Job, games: list[PlayedGame]) -> None:
        label = re.sub(r"[^\w+]+", "_", self.entrants[job.entrant].agent.name)[:40]
        if self.named > 1:  # Two saved policies may share a name.
            label = f"{job.entrant + 1}-{label}"
        for deal, game in zip(job.deals, games, strict=True):
            if self.save is not None and game.replay is not None:
                name = replay_file_name(game.goal, deal.deck, deal.stake, deal.seed)
                write_atomically(self.save / f"{label}-{'won' if game.won else 'lost'}-{name}", game.replay)
