"""Keeps what a run produces: curves, the best policy, replays and checkpoints. It runs in the driver."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from balatro_cluster.experiments.schema import Experiment, Stage
from balatro_cluster.runtime.cpu_meter import CpuMeter
from balatro_cluster.store import Store
from balatro_cluster.training.reports import IterationReport
from balatro_cluster.training.runs.curves import Curves
from balatro_cluster.training.runs.folder import RunFolder, Strength, stored
from balatro_cluster.training.runs.games import GameKeeper
from balatro_cluster.training.runs.replays import WinKeeper, keep_loss
from balatro_cluster.training.schedule import Schedule
from balatro_cluster.training.stats import JUDGED_GAMES, EpisodeStats, figures_among
from balatro_envs import Curriculum, Episode
from balatro_envs.files import write_atomically

# The status line follows the curve, so it pools only enough games for a rate to mean something.
_SHOWN_GAMES = 100


@dataclass(frozen=True)
class Progress:
    """What the display shows."""

    steps: int
    seconds: float
    steps_per_s: float
    training: Strength
    """Of the latest training games."""
    validation: Strength | None
    seconds_left: float | None
    warning: str | None = None
    stage: str | None = None


class Recorder:
    def __init__(
        self, folder: RunFolder, experiment: Experiment, leaderboard: Store, meter: CpuMeter | None = None
    ) -> None:
        self._folder, self._meter = folder, meter
        self.wins = WinKeeper(folder, leaderboard)
        self._games = GameKeeper(folder.path)
        self._positions = deque([folder.state.position], maxlen=20)
        self._curves = Curves(folder, folder.state.steps)
        self._recent: deque[EpisodeStats] = deque()
        self._policy = b""
        self._validation: Strength | None = None
        self._loss: Episode | None = None
        self.follow(experiment)

    def follow(self, experiment: Experiment) -> None:
        """Population-based training changes a run's experiment on the way."""
        self._experiment, self._schedule = experiment, Schedule(experiment)
        write_atomically(self._folder.config, stored(experiment))
        self._curves.describe(experiment, self._positions[-1].steps)

    def add(self, report: IterationReport, result: Mapping[str, object]) -> Progress:
        position, state, stages = report.position, self._folder.state, self._experiment.stages
        if report.from_steps != self._positions[-1].steps:  # Tune has restarted the trial from a checkpoint.
            self._curves = Curves(self._folder, report.from_steps)
            self._positions.clear()
            self._policy = b""
        elif _task(stages, position.stage) != _task(stages, self._positions[-1].stage):
            self._recent.clear()
        self._positions.append(position)
        state.measured = None
        figures = figures_among(result)
        if self._meter is not None:
            state.cpu_seconds = (state.cpu_seconds or 0) + self._meter.lap()
            figures["throughput/cpu_seconds"] = state.cpu_seconds
        if report.games:
            window = self._experiment.selfplay_in(self._schedule.stage(position)).window
            self._games.add(report.games, self._experiment.games.megabytes, window)
        self._curves.add(position.steps, figures)

        played = report.real.stats if self._experiment.real_games.role == "alone" else report.stats
        if played.episodes:
            self._recent = deque(_latest([*self._recent, played], JUDGED_GAMES))
        if report.validation is None:
            # The policy before this one played the iteration's games.
            steps = report.from_steps if self._policy else position.steps
            self._offer(Strength.of(self._recent, steps), self._policy or report.policy, position.stage)
        else:
            self._validation = Strength.of([report.validation], position.steps, validated=True)
            self._offer(self._validation, report.policy, position.stage)
            if not position.steps:
                write_atomically(self._folder.start_policy, report.policy)
        self._policy, self._loss = report.policy, report.stats.latest_loss or self._loss
        self.wins.add([*report.stats.top_wins, *(report.validation.top_wins if report.validation else ())])
        self.wins.add(report.real.stats.top_wins, "real")

        first = self._positions[0]
        rate = (position.steps - first.steps) / (position.seconds - first.seconds or math.inf)
        rate = rate or figures.get("throughput/steps_per_s", 0)
        return Progress(
            position.steps,
            position.seconds,
            rate,
            Strength.of(_latest(self._recent, _SHOWN_GAMES), position.steps),
            self._validation,
            self._schedule.seconds_left(position, rate) if rate else None,
            self.wins.trouble or report.real.trouble or report.trouble,
            position.stage,
        )

    def keep_checkpoint(self, source: Path) -> None:
        """It is of the latest report."""
        if self._loss is not None:
            keep_loss(self._folder, self._loss)
            self._loss = None
        self._folder.keep_checkpoint(source, self._positions[-1], self._experiment.checkpoint)
        write_atomically(self._folder.latest_policy, self._policy)

    def _offer(self, strength: Strength, policy: bytes, stage: str | None) -> None:
        state, stages = self._folder.state, self._experiment.stages
        validating, best = self._experiment.validation.games is not None, state.best
        other_task = _task(stages, state.best_stage) != _task(stages, stage)
        if best and not validating and (best.validated or other_task):
            best = None  # Its win rate is of other games than these.
        if _replaces(strength, best, validating):
            write_atomically(self._folder.best_policy, policy)
            state.best, state.best_stage = strength, stage
            self._folder.save_state()


def _task(stages: Mapping[str, Stage], name: str | None) -> Curriculum:
    return stages.get(name or "", Stage()).curriculum


def _latest(iterations: Sequence[EpisodeStats], games: int) -> list[EpisodeStats]:
    """The fewest of the last iterations that have this many games, or all."""
    latest: list[EpisodeStats] = []
    for stats in reversed(iterations):
        latest.append(stats)
        if (games := games - stats.episodes) <= 0:
            break
    return latest[::-1]


def _replaces(new: Strength, best: Strength | None, validating: bool) -> bool:
    """Until one has been validated, or judged on enough games, the latest policy counts as the best."""
    if best is None or not (best.validated or (not validating and best.games >= JUDGED_GAMES)):
        return True
    judged = new.validated if validating else new.games >= JUDGED_GAMES
    first = best.mean_ante is None  # A run folder from 0.2.0 has none, even for endless games.
    return judged and new.rank[first:] >= best.rank[first:]
