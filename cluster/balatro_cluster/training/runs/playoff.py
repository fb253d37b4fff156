"""Settles a run's best policy when training stops: its candidates play the same validation games.

A win rate of training games is that of a changing policy which explores, and one validation is too few
games to tell close policies apart.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.runs.folder import RunFolder, Strength
from balatro_cluster.training.validation import Validated, validate
from balatro_envs.files import write_atomically

MOST_GAMES = 1600
# No round begins that would take the play-off past this share of the run's steps.
_STEP_SHARE = 0.1
_STANDARD_ERRORS = 2.5
_MARGIN = 0.02  # Win rates, or mean antes, that are surely closer than this count as equal.


@dataclass(eq=False)
class Candidate:
    steps: int
    play: Callable[[Sequence[int]], Validated]
    """Plays the validation games of these numbers."""
    result: Validated = field(default_factory=Validated)


def settle_best(folder: RunFolder, experiment: Experiment, games: int, hurry: Callable[[], bool]) -> None:
    """Among the run's start, its best policy so far and its latest. The first round has `games`.

    If `hurry` cuts that round short, every policy stays as it is, and the next play-off has them all.
    """
    state, best = folder.state, folder.state.best
    if best is None or state.measured is not None or hurry():
        return
    files = {0: folder.start_policy, best.steps: folder.best_policy, state.steps: folder.latest_policy}
    files = {steps: file for steps, file in files.items() if file.is_file()}
    if not files or (len(files) == 1 and best.validated and best.games >= games):
        return
    from balatro_policies.saved import load_policy, policy_bytes  # They bring torch.

    networks = {steps: load_policy(file).network for steps, file in files.items()}
    candidates = [
        Candidate(steps, partial(validate, networks[steps], experiment, stop=hurry)) for steps in networks
    ]
    if (winner := play_off(candidates, games, _STEP_SHARE * state.steps, hurry)) is None:
        return
    steps, calibration = winner.steps, winner.result.calibration()
    policy = policy_bytes(
        networks[steps], experiment.env, experiment=experiment.name, steps=steps, calibration=calibration
    )
    write_atomically(folder.best_policy, policy)
    state.measured = Strength.of([winner.result.stats], steps, validated=True)
    state.best = best if steps == best.steps else state.measured
    folder.save_state()


def play_off(
    candidates: list[Candidate], games: int, most_steps: float, hurry: Callable[[], bool]
) -> Candidate | None:
    """Each round doubles the games of those candidates that may yet prove better than the leader."""
    played, steps, leader = 0, 0, None
    while True:
        results = [candidate.play(range(played, games)) for candidate in candidates]
        if hurry():  # A part of a round cannot count, since the games that end first are mostly losses.
            return leader
        for candidate, result in zip(candidates, results, strict=True):
            candidate.result.merge(result)
            steps += result.stats.sums["episode"]["steps"]
        leader = max(candidates, key=lambda each: (Strength.of([each.result.stats], 0).rank, each.steps))
        candidates = [each for each in candidates if each is leader or _may_beat(each, leader, games)]
        played, games = games, min(2 * games, MOST_GAMES)
        if len(candidates) == 1 or games <= played or 2 * steps >= most_steps:
            return leader


def _may_beat(other: Candidate, leader: Candidate, games: int) -> bool:
    """Only the games in which they differ say anything."""
    leads = [game.merit - leader.result.outcomes[seed].merit for seed, game in other.result.outcomes.items()]
    return sum(leads) + _STANDARD_ERRORS * math.hypot(*leads) > _MARGIN * games
