"""Self-play's training step: collect the games that have ended, learn from the window, send out weights."""

import math
import time
import traceback
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from pathlib import Path

import ray
from ray.rllib.algorithms import AlgorithmConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.launch.plan import Place, Resources
from balatro_cluster.training.launch.sources import stored_games
from balatro_cluster.training.reports import RunFailure
from balatro_cluster.training.runs.games import latest_files
from balatro_cluster.training.schedule import Hyperparameters
from balatro_cluster.training.selfplay.learner import SelfPlayLearner, ValueModule
from balatro_cluster.training.selfplay.pool import RunnerPool
from balatro_cluster.training.selfplay.runner import Orders, SelfPlayRunner
from balatro_cluster.training.selfplay.sources import Batch, ReadGames
from balatro_cluster.training.staged import StagedAlgorithm, for_run
from balatro_cluster.training.stats import EpisodeStats, Figures, figures_among
from balatro_policies.calibration import Calibration
from balatro_policies.selfplay.games import Examples

# With remote runners, an iteration waits this long for more than its first batch, and learns for no longer.
_ITERATION_SECONDS = 10
_MOST_BACKLOG = 60  # Seconds of learning.
_CALIBRATION_GAMES = 300


class SelfPlayConfig(AlgorithmConfig):
    def get_default_rl_module_spec(self) -> RLModuleSpec:
        return RLModuleSpec(ValueModule, model_config={"experiment": self.env_config["experiment"]})

    def get_default_learner_class(self) -> type:
        return SelfPlayLearner


def selfplay_config(
    experiment: Experiment, resources: Resources, place: Place, callbacks: Sequence[type] = ()
) -> AlgorithmConfig:
    return (
        for_run(SelfPlayConfig(SelfPlay), experiment, resources, callbacks)
        .environment(env_config={"place": place})
        .env_runners(env_runner_cls=SelfPlayRunner, num_env_runners=0)  # The remote ones are the pool's.
    )


class SelfPlay(StagedAlgorithm):
    def setup(self, config: AlgorithmConfig) -> None:
        super().setup(config)
        self._place: Place = config.env_config["place"]
        self._pool = RunnerPool(config, self._place.runs_at_once)
        self._forecasts: deque[tuple[list[float], bool]] = deque(maxlen=_CALIBRATION_GAMES)
        self._has_window, self._is_validated, self._dealt = False, False, 0
        self._updates_due, self._seconds_an_update, self._all_have_games = 0.0, 0.0, False

    def training_step(self) -> None:
        self._figures: Figures = {}
        self._draws = 0
        batches = self._collect()
        files = self.report.games = [file for batch in batches for file in batch.files]
        for batch in batches:
            if batch.stage == self._orders.stage:
                self.report.stats.merge(batch.stats)
                self._forecasts += batch.forecasts
        if self._forecasts and not self._is_validated:  # Training games explore, so they are second best.
            self._calibration = Calibration.fit(*map(list, zip(*self._forecasts, strict=True)))
        read = [game for batch in batches for game in batch.examples]
        new_rounds, rounds = zip(*self._deal([*(file.data for file in files), *read]), strict=True)
        self._steps = sum(batch.steps for batch in batches)
        self._updates_due += self._settings.reuse * sum(new_rounds) / self._now.ppo.minibatch
        self._all_have_games = all(rounds)
        if self._owes_updates:
            self._update(_ITERATION_SECONDS)
        self._figures |= {
            "selfplay/reuse": self._draws / max(1, sum(new_rounds)),
            "selfplay/window": sum(rounds),
            "selfplay/runners": len(self._pool.at_work),
            "throughput/playing_cpu_seconds": sum(batch.cpu_seconds for batch in batches),
        }
        self._send(self._orders.stage)

    def cleanup(self) -> None:
        self._pool.close()
        super().cleanup()

    def _collect(self) -> list[Batch]:
        """From half of the runners. Meanwhile it catches up on updates, and then plays if runners are few."""
        experiment, pool, batches = self.experiment, self._pool, list[Batch]()
        # With several learners it has no CPU of its own.
        wanted_runners = max(1, experiment.rollout.runners if experiment.learner.count == 1 else 0)
        began = time.monotonic()
        while True:
            plays = len(pool.at_work) < wanted_runners
            missing = math.ceil(len(pool.at_work) / 2) - len(batches)
            batches += pool.collect(max(1, missing), 0 if plays or self._owes_updates else 1)
            if failure := next((batch.failure for batch in batches if batch.failure), None):
                raise RunFailure(failure)
            is_late = time.monotonic() - began > _ITERATION_SECONDS
            if batches and (is_late or 2 * len(batches) >= len(pool.at_work)):
                self.report.trouble = self.report.trouble or pool.trouble
                return batches
            if self._owes_updates:
                self._update(1)
            elif plays:
                try:
                    self.env_runner.follow(self._orders)
                    batches += filter(None, [self.env_runner.advance()])
                except Exception as error:  # Such as in a user's class, which a restart would meet again.
                    raise RunFailure(traceback.format_exc()) from error

    def _deal(self, games: list[bytes | Examples]) -> list[tuple[int, int]]:
        """The learners take turns. Returns each one's new rounds, and those in its window."""
        count, first = self.experiment.learner.count, self._dealt
        self._dealt += len(games)
        if count == 1:
            return self._on_learners(lambda learner: learner.add(games))
        shares = [ray.put(games[(rank - first) % count :: count]) for rank in range(count)]
        return self._on_learners(lambda learner: learner.add(ray.get(shares[learner.rank])))

    def _update(self, seconds: float) -> None:
        """Makes the updates that are due. With remote runners, as many of them as fit into `seconds`."""
        updates, ppo = int(self._updates_due), self._now.ppo
        if self._pool.at_work and self._seconds_an_update:
            updates = min(updates, math.ceil(seconds / self._seconds_an_update))
            # Learners that cannot keep up reuse rounds less, and do not fall ever further behind.
            self._updates_due = min(self._updates_due, updates + _MOST_BACKLOG / self._seconds_an_update)
        self._updates_due -= updates
        began = time.monotonic()
        means = self._mean_of_learners(lambda learner: learner.learn(updates, ppo.lr))
        self._seconds_an_update = (time.monotonic() - began) / updates
        means |= {"learner/lr": ppo.lr, "throughput/learning_seconds": updates * self._seconds_an_update}
        times = (name for name in means if name.endswith("_seconds"))
        totals = {name: self._figures.get(name, 0) + means[name] for name in times}
        self._figures |= means | totals
        self._draws += updates * ppo.minibatch

    @property
    def _owes_updates(self) -> bool:
        return self._updates_due >= 1 and self._all_have_games

    def _send(self, stage: str) -> None:
        self._orders = Orders(stage, self._policy(), self._first_stream, self._files, len(self._pool.at_work))
        self._pool.send(self._orders._replace(stream=None))

    def _enter(self, stage: str | None) -> None:
        assert stage is not None
        self._settings = self.experiment.selfplay_in(self.experiment.stages[stage])
        source = self.experiment.stages[stage].games
        self._files = self._place.on_driver(stored_games, source) if source else []
        if not self._has_window:
            self._refill(stage)
        self._send(stage)

    def _refill(self, stage: str) -> None:
        """A resumed run's window comes back from its folder, and from what earlier stages have read."""
        self._has_window, place, room = True, self._place, self._settings.window
        read = partial(place.on_driver, Path.read_bytes)
        own = place.on_driver(latest_files, place.folder, room)
        room -= sum(own.values())
        stages = self.experiment.stages
        for earlier in (stages[name] for name in takewhile(lambda name: name != stage, stages)):
            if earlier.games and room > 0:
                with self._going_on_without(earlier.games):
                    files = place.on_driver(stored_games, earlier.games)
                    source, batch = ReadGames(files, read, self.env_runner.encoder, 0), Batch(stage)
                    for _ in files:
                        if batch.steps < min(room, earlier.steps or room):
                            source.advance(batch)
                    self._deal([*batch.examples])
        for path in own:
            with self._going_on_without(path):
                self._deal([read(path)])

    @contextmanager
    def _going_on_without(self, source: object) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.report.trouble = f"the window lacks {source}: {str(error).strip().splitlines()[-1]}"

    def _learn(self, now: Hyperparameters) -> tuple[int, Figures]:
        self._now = now
        results = super(StagedAlgorithm, self).step()  # RLlib's, which calls `training_step`.
        return self._steps, figures_among(results) | self._figures

    def _validate(self) -> EpisodeStats:
        numbers = range(self.experiment.validation.games or 0)
        result = self._pool.validate(self.env_runner, self._policy(), numbers)
        self._calibration, self._is_validated = result.calibration(), True
        return result.stats
