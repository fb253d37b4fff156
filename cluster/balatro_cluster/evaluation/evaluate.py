"""Plays agents on the same seeds, and keeps their wins."""

import re
import tempfile
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from balatro_cluster.evaluation.jobs import Job, Runner, copy_of_agent, plan
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_envs import EnvSettings
from balatro_envs.files import write_atomically
from balatro_envs.goals import Goal
from balatro_envs.replays.format import Origin, replay_file_name
from balatro_policies import load
from balatro_policies.play import PlayedGame
from balatro_policies.results import Comparison, Summary

# A first blind's win rate means little alone, and these take moments to play it.
_FIRST_BLIND_BASELINES = ("random", "greedy")


@dataclass(frozen=True)
class Report:
    settings: EnvSettings
    effort: int | None
    agents: list[Summary]
    baselines: list[Summary]
    comparison: Comparison | None  # Of the first two agents.
    store_failure: str | None  # The results stand even if the store went away meanwhile.


class Evaluation:
    """`goal`, `deck` and `stake` default to those of the first saved policy among `agents`."""

    def __init__(
        self,
        agents: Sequence[str],
        seeds: Sequence[str],
        *,
        goal: str | None = None,
        deck: str | None = None,
        stake: int | str | None = None,
        effort: int | None = None,
        save: Path | None = None,
        with_baselines: bool = True,
    ) -> None:
        if repeated := [agent for agent in agents if agents.count(agent) > 1]:
            raise ValueError(f"{repeated[0]!r} is named twice; compare different agents")
        loaded = {agent: load(agent, effort) for agent in agents}
        self._names = {agent: player.name for agent, player in loaded.items()}
        trained: list[EnvSettings] = [p.settings for p in loaded.values() if hasattr(p, "settings")]
        asked = {"goal": goal, "deck": deck, "stake": stake}
        defaults = trained[0].model_dump(include=set(asked)) if trained else {}
        self.settings = EnvSettings.of(defaults | {key: v for key, v in asked.items() if v is not None})
        wanted = with_baselines and trained and Goal.parse(self.settings.goal).first_blind
        self._baselines = [name for name in _FIRST_BLIND_BASELINES if wanted and name not in agents]
        self._save, self._effort = save, effort
        self._jobs = [
            job for agent in agents for job in plan(agent, self.settings, seeds, save is not None, effort)
        ]
        self._jobs += [job for agent in self._baselines for job in plan(agent, self.settings, seeds)]
        self.total_games = sum(len(job.seeds) for job in self._jobs)

    def run(
        self,
        runner: Runner,
        leaderboard: Leaderboard,
        on_progress: Callable[[int], None],
        origin: Origin = "engine",
    ) -> Report:
        """`on_progress` gets the number of games just finished."""
        # A wrong store or folder is refused before any game is played.
        leaderboard.store.boards()
        if self._save is not None:
            self._save.mkdir(parents=True, exist_ok=True)
        finished: dict[Job, list[PlayedGame]] = {}
        store_failure = None
        with closing(self._play(runner)) as results:
            for job, games in results:
                self._save_replays(job.agent, games)
                if job.agent in self._names and store_failure is None:
                    try:
                        leaderboard.submit_episodes(games, self._names[job.agent], origin)
                    except OSError as error:
                        store_failure = str(error)
                finished[job] = [game.without_moves() for game in games]
                on_progress(len(games))
        played: dict[str, list[PlayedGame]] = {}
        for job in self._jobs:
            played.setdefault(job.agent, []).extend(finished[job])
        outcomes = [[game.won for game in played[agent]] for agent in self._names]
        return Report(
            settings=self.settings,
            effort=self._effort,
            agents=[Summary.of(agent, played[agent]) for agent in self._names],
            baselines=[Summary.of(agent, played[agent]) for agent in self._baselines],
            comparison=Comparison.of(*outcomes[:2]) if len(outcomes) > 1 else None,
            store_failure=store_failure,
        )

    def _play(self, runner: Runner) -> Generator[tuple[Job, list[PlayedGame]], None, None]:
        """Saved policies play from copies, since a run that is still training replaces its own."""
        with tempfile.TemporaryDirectory(prefix="balatro-rl-eval-") as folder:
            copies = {agent: copy_of_agent(agent, Path(folder)) for agent in (*self._names, *self._baselines)}
            originals = {replace(job, agent=copies[job.agent]): job for job in self._jobs}
            with closing(runner(list(originals))) as results:
                yield from ((originals[job], games) for job, games in results)

    def _save_replays(self, agent: str, games: list[PlayedGame]) -> None:
        for game in games:
            if self._save is not None and game.replay is not None:
                name = replay_file_name(
                    game.goal, self.settings.deck, self.settings.stake, game.config["seed"]
                )
                outcome = "won" if game.won else "lost"
                write_atomically(self._save / f"{self._label(agent)}-{outcome}-{name}", game.replay)

    def _label(self, agent: str) -> str:
        """The agent in a file name. Two saved policies may share a name, so rivals are numbered."""
        label = re.sub(r"[^\w+]+", "_", self._names[agent])[:40]
        return label if len(self._names) == 1 else f"{list(self._names).index(agent) + 1}-{label}"
