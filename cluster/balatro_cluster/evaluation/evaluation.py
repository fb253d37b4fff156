"""Plays agents on the same seeds, and keeps their wins."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import product
from os import PathLike
from pathlib import Path

from balatro_cluster.evaluation.jobs import Job, PlayedJobs, Runner
from balatro_cluster.evaluation.report import Cell, Report
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_engine import catalogue
from balatro_engine.core.settings import STAKE_NAMES
from balatro_envs import EnvSettings
from balatro_envs.files import write_atomically
from balatro_envs.goals import Goal
from balatro_envs.replays.format import Origin, replay_file_name
from balatro_policies import Agent, load
from balatro_policies.agent import checked_agent
from balatro_policies.loading import AGENTS, agent_of_class, names_a_class
from balatro_policies.play import PlayedGame
from balatro_policies.results import Summary

AgentOrName = str | PathLike[str] | Agent | type
Choices = str | int | Iterable[str | int]

# A first blind's win rate means little alone, and these take moments to play it.
_FIRST_BLIND_BASELINES = ("random", "greedy")
_MOST_GAMES_A_JOB = 10
_FEWEST_JOBS = 100


def grid(decks: Choices, stakes: Choices) -> list[tuple[str, int]]:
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


def or_run(agent: AgentOrName, out: Path) -> AgentOrName:
    """A run may go by its name under `out`, as it does for `train --resume`."""
    if isinstance(agent, str) and agent not in AGENTS and not Path(agent).exists() and (out / agent).is_dir():
        return out / agent
    return agent


class Evaluation:
    """`goal`, `deck` and `stake` default to those of the first saved policy among `agents`."""

    def __init__(
        self,
        agents: Sequence[AgentOrName],
        seeds: Sequence[str],
        *,
        goal: str | None = None,
        deck: Choices | None = None,
        stake: Choices | None = None,
        effort: int | None = None,
        save: Path | None = None,
        with_baselines: bool = True,
    ) -> None:
        if not agents:
            raise ValueError("name at least one agent")
        self._seeds, self._save, self._effort = seeds, save, effort
        self._agents: dict[str, Agent] = {}  # As the user named them.
        self.objects: list[str] = []  # Those that no other process can load.
        self._policies: dict[str, Path] = {}
        for agent in agents:
            self._add(agent)
        settings = (getattr(agent, "settings", None) for agent in self._agents.values())
        trained = next((each for each in settings if isinstance(each, EnvSettings)), None)
        default = trained or EnvSettings()
        goal = default.goal if goal is None else goal
        cells = grid(default.deck if deck is None else deck, default.stake if stake is None else stake)
        self._cells = [EnvSettings.of({"goal": goal, "deck": key, "stake": number}) for key, number in cells]
        wanted = with_baselines and trained and Goal.parse(goal).first_blind
        self._baselines = {
            name: load(name) for name in _FIRST_BLIND_BASELINES if wanted and name not in self._agents
        }
        self.total_games = len(self._agents | self._baselines) * len(cells) * len(seeds)

    def _add(self, given: AgentOrName) -> None:
        if isinstance(given, str | PathLike):
            label, agent = str(given), load(given, self._effort)
            if not isinstance(given, str) or not (label in AGENTS or names_a_class(label)):
                self._policies[label] = Path(label).expanduser()
        else:
            if isinstance(given, type):
                agent = agent_of_class(given, given.__name__, self._effort)
            elif self._effort is None:
                agent = checked_agent(given, type(given).__name__)
            else:
                raise ValueError("an agent that is already made has no effort to set")
            self.objects.append(label := agent.name)
        if label in self._agents:
            raise ValueError(f"{label!r} is named twice; compare different agents")
        self._agents[label] = agent

    def play_here(self, jobs: Sequence[Job]) -> PlayedJobs:
        agents = self._agents | self._baselines
        return ((job, job.play(agents[job.agent])) for job in jobs)

    def run(
        self,
        runner: Runner,
        leaderboard: Leaderboard,
        on_progress: Callable[[int], None] = lambda games: None,
        origin: Origin = "engine",
    ) -> Report:
        """`on_progress` gets the number of games just finished."""
        # A wrong store or folder is refused before any game is played.
        leaderboard.store.boards()
        if self._save is not None:
            self._save.mkdir(parents=True, exist_ok=True)
        played: dict[tuple[str, EnvSettings], dict[str, PlayedGame]] = defaultdict(dict)
        store_failure = None
        with (
            tempfile.TemporaryDirectory(prefix="balatro-rl-eval-") as folder,
            closing(runner(self._jobs(Path(folder)))) as results,
        ):
            for job, games in results:
                self._save_replays(job, games)
                if job.agent in self._agents and store_failure is None:
                    try:
                        leaderboard.submit_episodes(games, self._agents[job.agent].name, origin)
                    except OSError as error:
                        store_failure = str(error)
                for seed, game in zip(job.seeds, games, strict=True):
                    played[job.agent, job.settings][seed] = game.without_moves()
                on_progress(len(games))

        def summaries(agents: Iterable[str], cell: EnvSettings) -> list[Summary]:
            return [
                Summary.of(agent, [played[agent, cell][seed] for seed in self._seeds]) for agent in agents
            ]

        cells = [
            Cell(cell, self._effort, summaries(self._agents, cell), summaries(self._baselines, cell))
            for cell in self._cells
        ]
        return Report(cells, store_failure)

    def _jobs(self, folder: Path) -> list[Job]:
        size = max(1, min(_MOST_GAMES_A_JOB, len(self._seeds) * len(self._cells) // _FEWEST_JOBS))
        pieces = [tuple(self._seeds[first : first + size]) for first in range(0, len(self._seeds), size)]
        jobs = []
        for number, agent in enumerate(self._agents | self._baselines):
            copy = _copy_policy(self._policies[agent], folder, number) if agent in self._policies else None
            with_replays = self._save is not None and agent in self._agents
            effort = self._effort if agent in self._agents else None
            for cell, seeds in product(self._cells, pieces):
                jobs.append(Job(agent, cell, seeds, with_replays, effort, folder, copy))
        return jobs

    def _save_replays(self, job: Job, games: list[PlayedGame]) -> None:
        for game in games:
            if self._save is not None and game.replay is not None:
                name = replay_file_name(game.goal, job.settings.deck, job.settings.stake, game.config["seed"])
                outcome = "won" if game.won else "lost"
                write_atomically(self._save / f"{self._file_label(job.agent)}-{outcome}-{name}", game.replay)

    def _file_label(self, agent: str) -> str:
        """Two saved policies may share a name, so rivals are numbered."""
        label = re.sub(r"[^\w+]+", "_", self._agents[agent].name)[:40]
        return label if len(self._agents) == 1 else f"{list(self._agents).index(agent) + 1}-{label}"


def _copy_policy(path: Path, folder: Path, number: int) -> Path:
    """A run that is still training replaces its policy, so workers play a copy. Returns it, from `folder`."""
    from balatro_policies.saved import policy_file

    file = policy_file(path)
    # A policy goes by the name of its file or of its folder, so the copy keeps both.
    copy = Path(str(number), file.resolve().parent.name, file.name)
    write_atomically(folder / copy, file.read_bytes())
    return copy
