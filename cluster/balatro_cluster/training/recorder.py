"""Keeps what a run produces: curves, the best policy, wins and checkpoints. It runs in the driver."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path

from balatro_cluster.experiment import Experiment
from balatro_cluster.store import Store
from balatro_cluster.training.curves import Curves
from balatro_cluster.training.reports import Iteration, RealTally, Tally
from balatro_cluster.training.run_folder import RunFolder, Strength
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


class Recorder:
    def __init__(self, folder: RunFolder, experiment: Experiment, leaderboard: Store) -> None:
        self._folder = folder
        self._experiment = experiment
        self.wins = WinKeeper(folder, leaderboard)
        self._curves = Curves(folder, folder.state.steps)
        self._recent: deque[Tally] = deque()
        self._times = deque([(folder.state.steps, folder.state.seconds)], maxlen=20)

    def add(self, iteration: Iteration) -> Progress:
        self._times.append((iteration.steps, iteration.seconds))
        self._curves.add(iteration)
        real = iteration.tally.real or RealTally()
        alone = self._experiment.real_games.role == "alone"
        strength = self._judge(real.tally if alone else iteration.tally, iteration.steps)
        if _replaces(strength, self._folder.state.best):
            write_atomically(self._folder.best_policy, iteration.policy)
            self._folder.state.best = strength
            self._folder.save_state()
        self.wins.add(iteration.tally.top_wins)
        if real.tally.top_wins:
            self.wins.add(real.tally.top_wins, "real")

        steps, seconds = self._times[0]
        rate = (iteration.steps - steps) / (iteration.seconds - seconds)
        win_rate = strength.win_rate if strength.games else None
        left = self._time_left(rate)
        warning = self.wins.trouble or real.trouble
        return Progress(iteration.steps, iteration.seconds, rate, win_rate, left, warning)

    def checkpointed(self, checkpoint: Path | str) -> None:
        self._folder.record_checkpoint(checkpoint, *self._times[-1], self._experiment.checkpoint)

    def close(self) -> None:
        self._curves.close()
        self.wins.deliver()

    def rewind(self) -> None:
        """Goes back to the last checkpoint, from which Tune restarts a failed trial."""
        state = self._folder.state
        self._curves.close()
        self._curves = Curves(self._folder, state.steps)
        self._times.clear()
        self._times.append((state.steps, state.seconds))

    def _judge(self, latest: Tally, steps: int) -> Strength:
        if latest.episodes:
            self._recent.append(latest)
        games = sum(tally.episodes for tally in self._recent)
        while self._recent and games - self._recent[0].episodes >= JUDGED_GAMES:
            games -= self._recent.popleft().episodes
        return Strength(
            steps=steps,
            games=games,
            win_rate=sum(tally.wins for tally in self._recent) / max(games, 1),
            mean_return=sum(sum(tally.rewards.values()) for tally in self._recent) / max(games, 1),
        )

    def _time_left(self, rate: float) -> float | None:
        stop, (steps, seconds) = self._experiment.stop, self._times[-1]
        bounds = []
        if stop.steps is not None and rate > 0:
            bounds.append((stop.steps - steps) / rate)
        if stop.seconds is not None:
            bounds.append(stop.seconds - seconds)
        return max(0, min(bounds)) if bounds else None


def _replaces(new: Strength, best: Strength | None) -> bool:
    """Until one has been judged on enough games, the latest policy counts as the best."""
    if best is None or best.games < JUDGED_GAMES:
        return True
    return new.games >= JUDGED_GAMES and (new.win_rate, new.mean_return) >= (best.win_rate, best.mean_return)
