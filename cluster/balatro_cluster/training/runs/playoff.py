"""Settles a run's best policy when training stops: its candidates play the same validation games.

A win rate of training games is that of a changing policy which explores, and one validation is too few
games to tell close policies apart.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.runs.folder import RunFolder, Strength
from balatro_cluster.training.stats import EpisodeStats
from balatro_envs import Episode
from balatro_envs.files import write_atomically

MOST_GAMES = 1600
# Rounds after the first stop once the play-off has taken this share of the run's steps.
_STEP_SHARE = 0.25
_STANDARD_ERRORS = 2.5
_MARGIN = 0.02  # Win rates that are surely closer than this count as equal.


@dataclass(eq=False)
class Candidate:
    steps: int
    play: Callable[[Sequence[int]], list[Episode]]
    """Plays the validation games of these numbers."""
    stats: EpisodeStats = field(default_factory=EpisodeStats)
    seeds_won: set[str] = field(default_factory=set)


def settle_best(folder: RunFolder, experiment: Experiment, games: int, hurry: Callable[[], bool]) -> None:
    """Among the run's start, its best policy so far and its latest. The first round has `games`."""
    state, best = folder.state, folder.state.best
    if best is None or state.measured is not None:
        return
    files = {0: folder.start_policy, best.steps: folder.best_policy, state.steps: folder.latest_policy}
    files = {steps: file for steps, file in files.items() if file.is_file()}
    if not files or (len(files) == 1 and best.validated and best.games >= games):
        return
    candidates = [Candidate(steps, _player(file, experiment)) for steps, file in files.items()]
    winner = play_off(candidates, games, _STEP_SHARE * state.steps, hurry)
    state.measured = Strength.of([winner.stats], winner.steps, validated=True)
    if winner.steps != best.steps:
        write_atomically(folder.best_policy, files[winner.steps].read_bytes())
        state.best = state.measured
    folder.save_state()


def play_off(
    candidates: list[Candidate], games: int, most_steps: float, hurry: Callable[[], bool]
) -> Candidate:
    """Each round doubles the games of those candidates that may yet prove better than the leader."""
    played, steps = 0, 0
    while True:
        for candidate in candidates:
            episodes = candidate.play(range(played, games))
            candidate.stats.count(episodes)
            candidate.seeds_won |= {episode.config["seed"] for episode in episodes if episode.won}
            steps += sum(episode.steps for episode in episodes)
        leader = max(candidates, key=lambda each: (each.stats.wins, each.stats.mean_return, each.steps))
        candidates = [each for each in candidates if each is leader or _may_beat(each, leader, games)]
        played, games = games, min(2 * games, MOST_GAMES)
        if len(candidates) == 1 or games <= played or steps >= most_steps or hurry():
            return leader


def _may_beat(other: Candidate, leader: Candidate, games: int) -> bool:
    """Only the games that one won and the other lost say anything."""
    error = math.sqrt(len(other.seeds_won ^ leader.seeds_won))
    return other.stats.wins - leader.stats.wins + _STANDARD_ERRORS * error > _MARGIN * games


def _player(file: Path, experiment: Experiment) -> Callable[[Sequence[int]], list[Episode]]:
    from balatro_cluster.training.validation import validate  # These two bring torch.
    from balatro_policies.saved import load_policy

    network = load_policy(file).network
    return lambda numbers: validate(network, experiment, numbers)
