"""Keeps what a run produces: curves, the best policy, wins and checkpoints. It runs in the driver."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.store import Store
from balatro_cluster.training.cpu_meter import CpuMeter
from balatro_cluster.training.curves import Curves
from balatro_cluster.training.reports import Iteration, RealTally, Tally
from balatro_cluster.training.runs.folder import RunFolder, Strength
from balatro_cluster.training.schedule import Schedule
from balatro_cluster.training.wins import WinKeeper
from balatro_envs.files import write_atomically

# A policy is judged on at least this many of the latest games, so that luck seldom makes it the best.
JUDGED_GAMES = 1000


@dataclass(frozen=True)
class Progress:
    """What the display shows."""

    steps: int
    seconds: float
    steps_per_s: float
    win_rate: float | None
    seconds_left: float | None
    warning: str | None = None
    stage: str | None = None
    validation: float | None = None
    """The latest win rate on the validation seeds."""


class Recorder:
    def __init__(
        self, folder: RunFolder, experiment: Experiment, leaderboard: Store, meter: CpuMeter | None = None
    ) -> None:
        self._folder = folder
        self._experiment = experiment
        self._schedule = Schedule(experiment)
        self._meter = meter
        self.wins = WinKeeper(folder, leaderboard)
        self._curves = Curves(folder, folder.state.steps)
        self._recent: deque[Tally] = deque()
        self._times = deque([folder.state.position], maxlen=20)
        self._learned = b""
        self._validation: float | None = None

    def add(self, iteration: Iteration) -> Progress:
        position, state = iteration.position, self._folder.state
        self._times.append(position)
        self._learned = iteration.learned
        if self._meter is not None:
            state.cpu_seconds = (state.cpu_seconds or 0) + self._meter.lap()
            iteration.scalars["throughput/cpu_seconds"] = state.cpu_seconds
        self._curves.add(iteration)

        real = iteration.tally.real or RealTally()
        alone = self._experiment.real_games.role == "alone"
        strength = self._judge(real.tally if alone else iteration.tally, position.steps)
        if (validation := iteration.validation) is None:
            self._offer(strength, iteration.policy)
        else:
            self._validation = validation.wins / validation.episodes
            self._offer(_strength([validation], position.steps, validated=True), iteration.learned)
        self.wins.add([*iteration.tally.top_wins, *(validation.top_wins if validation else ())])
        if real.tally.top_wins:
            self.wins.add(real.tally.top_wins, "real")

        first = self._times[0]
        rate = (position.steps - first.steps) / (position.seconds - first.seconds)
        return Progress(
            position.steps,
            position.seconds,
            rate,
            strength.win_rate if strength.games else None,
            self._schedule.seconds_left(position, rate),
            self.wins.trouble or real.trouble,
            position.stage,
            self._validation,
        )

    def checkpointed(self, checkpoint: Path | str) -> None:
        if self._learned:
            write_atomically(self._folder.latest_policy, self._learned)
        self._folder.record_checkpoint(checkpoint, self._times[-1], self._experiment.checkpoint)

    def close(self) -> None:
        self._curves.close()
        self.wins.deliver()

    def rewind(self) -> None:
        """Goes back to the last checkpoint, from which Tune restarts a failed trial."""
        state = self._folder.state
        self._curves.close()
        self._curves = Curves(self._folder, state.steps)
        self._times.clear()
        self._times.append(state.position)

    def _judge(self, latest: Tally, steps: int) -> Strength:
        if latest.episodes:
            self._recent.append(latest)
        games = sum(tally.episodes for tally in self._recent)
        while self._recent and games - self._recent[0].episodes >= JUDGED_GAMES:
            games -= self._recent.popleft().episodes
        return _strength(self._recent, steps, validated=False)

    def _offer(self, strength: Strength, policy: bytes) -> None:
        if _replaces(strength, self._folder.state.best, self._experiment.validation.games is not None):
            write_atomically(self._folder.best_policy, policy)
            self._folder.state.best = strength
            self._folder.save_state()


def _strength(tallies: Collection[Tally], steps: int, validated: bool) -> Strength:
    games = sum(tally.episodes for tally in tallies)
    return Strength(
        steps=steps,
        games=games,
        win_rate=sum(tally.wins for tally in tallies) / max(games, 1),
        mean_return=sum(sum(tally.rewards.values()) for tally in tallies) / max(games, 1),
        validated=validated,
    )


def _replaces(new: Strength, best: Strength | None, validating: bool) -> bool:
    """Until one has been validated, or judged on enough games, the latest policy counts as the best."""
    if best is None or not (best.validated or (not validating and best.games >= JUDGED_GAMES)):
        return True
    judged = new.validated if validating else new.games >= JUDGED_GAMES
    return judged and (new.win_rate, new.mean_return) >= (best.win_rate, best.mean_return)
