"""The EnvRunner. It keeps a batch of games going, and hands over those that have ended as Parquet files."""

import math
import queue
import secrets
import threading
import traceback
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
from gymnasium.spaces import Discrete
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.env.env_runner import EnvRunner

from balatro_cluster.experiments.schema import Experiment, Rollout
from balatro_cluster.runtime.machine import collect_garbage_less_often
from balatro_cluster.training.selfplay.learner import ValueModule, encoder_for
from balatro_cluster.training.selfplay.sources import Batch, LocalGames, ReadGames, Source
from balatro_cluster.training.selfplay.stage import stage_named
from balatro_cluster.training.selfplay.workers_games import WorkersGames
from balatro_cluster.training.stats import EpisodeStats
from balatro_cluster.training.validation import Validated, validate
from balatro_policies.evaluator import Evaluator

_RUNNERS_A_SIZE = 100


class Orders(NamedTuple):
    stage: str
    policy: bytes
    stream: int | None = None
    """Of the experiment's seeds. With None, the games are seeded at random."""
    files: Sequence[Path] = ()
    """To read, in place of playing. They are on the driver's machine."""
    runners: int = 0
    """How many are at work."""

    def batch_steps(self, rollout: Rollout) -> int:
        """The learner's process spends some time on every batch, so more runners make larger ones."""
        return rollout.envs * rollout.steps * max(1, math.ceil(self.runners / _RUNNERS_A_SIZE))


class SelfPlayRunner(EnvRunner):
    """As an actor, it plays without pause in a thread of its own, and `sample` collects what that has made.

    The algorithm's own process has one too, and calls `follow` and `advance` itself.
    """

    def __init__(self, *, config: Any, **options: Any) -> None:
        self._source = Source()
        super().__init__(config=config, **options)
        self.experiment: Experiment = config.env_config["experiment"]
        self.module = ValueModule(model_config={"experiment": self.experiment})
        self.encoder = encoder_for(self.module.network, self.experiment)
        self._followed: Orders | None = None
        self._ready: queue.SimpleQueue[Batch] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._play_on, daemon=True)
        self._turn, self._may_play = threading.Lock(), threading.Event()
        self._top = EpisodeStats()
        collect_garbage_less_often()

    def sample(self, *, orders: Orders) -> list[Batch]:
        """Waits until there is a batch."""
        self._orders = orders
        if self._thread.ident is None:
            self._may_play.set()
            self._thread.start()
        return [self._ready.get(), *(self._ready.get() for _ in range(self._ready.qsize()))]

    def follow(self, orders: Orders) -> None:
        if orders is self._followed:
            return
        self.module.network.load_state_dict(safetensors.torch.load(orders.policy))
        if self._followed is None or orders.stage != self._followed.stage:
            self._source.close()
            self._source, self._batch = self._new_source(orders), Batch(orders.stage)
        self._followed = orders

    def advance(self) -> Batch | None:
        """Makes a move in every game. Returns the batch if that has completed one."""
        batch, rollout = self._batch, self.experiment.rollout
        self._source.advance(batch)
        assert self._followed is not None
        if batch.steps < self._followed.batch_steps(rollout):
            return None
        self._source.complete(batch)
        self._batch = Batch(batch.stage)
        batch.stats.keep_records(self._top)
        if self.experiment.stages[batch.stage].teacher:
            batch.stats, batch.forecasts = EpisodeStats(), []  # Its wins are not the run's.
        return batch

    def validate(self, policy: bytes, numbers: Sequence[int]) -> Validated:
        self._may_play.clear()
        try:
            with self._turn:
                self.module.network.load_state_dict(safetensors.torch.load(policy))
                return validate(self.module.network, self.experiment, numbers)
        finally:
            self._may_play.set()

    def stop(self) -> None:
        self._source.close()

    def _new_source(self, orders: Orders) -> Source:
        experiment, network, stream = self.experiment, self.module.network, orders.stream
        purpose = f"games {orders.stage}"
        seed = secrets.randbits(63) if stream is None else experiment.seed_for(purpose, stream)
        if orders.files:
            read = partial(self.config.env_config["place"].on_driver, Path.read_bytes)
            return ReadGames(orders.files, read, self.encoder, seed)
        stage = stage_named(experiment, orders.stage)
        evaluator = Evaluator(network, endless=experiment.env.endless)
        if experiment.backend == "workers":
            return WorkersGames(stage, evaluator, seed, self.worker_index)
        return LocalGames(stage, evaluator, seed)

    def _play_on(self) -> None:
        try:
            while self._may_play.wait():
                with self._turn:
                    self.follow(self._orders)
                    if batch := self.advance():
                        self._ready.put(batch)
        except Exception:  # Such as in a user's class, which a new runner would only meet again.
            self._ready.put(Batch(self._orders.stage, failure=traceback.format_exc()))

    # RLlib asks for these. Search needs no Gymnasium env, and the weights come with the orders.

    def get_spaces(self) -> dict[str, Any]:
        return {DEFAULT_MODULE_ID: (Discrete(1), Discrete(1))}

    def get_state(self, *_: Any, **__: Any) -> dict[str, Any]:
        return {}

    def set_state(self, state: dict[str, Any]) -> None:
        pass

    def assert_healthy(self) -> None:
        pass
