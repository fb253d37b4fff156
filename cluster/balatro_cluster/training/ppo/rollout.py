"""Playing a batched env with a network, and laying out the steps as rows to learn from. No Ray."""

import os
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import lz4.frame
import numpy as np
from numpy.typing import NDArray

import balatro_envs
from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.keys import Keys
from balatro_cluster.store.redis import REDIS_VARIABLE
from balatro_cluster.training.stats import EpisodeStats
from balatro_cluster.workers.pool import Pool
from balatro_cluster.workers.remote_batch import RemoteBatch
from balatro_envs import BatchedEnv
from balatro_envs.batched import Observation
from balatro_policies.network import BaseNetwork

Floats = NDArray[np.float32]
Arrays = dict[str, NDArray[Any]]


@dataclass
class Rollout:
    """Consecutive steps of a batch of games. The arrays are [time, game]."""

    observations: list[Observation]
    """One more than there are steps: the last is where the games now stand."""
    choices: Arrays
    """What the stage's `act` returned at each step, `actions` included."""
    rewards: Floats
    ended: NDArray[np.bool_]


@dataclass(eq=False)
class Fragment:
    """Rows to learn from. RLlib carries it from a runner to a learner where it would carry an episode."""

    observations: Observation
    columns: Arrays
    shuffled: bool = True
    """Otherwise each game's steps follow one another, and must stay so."""
    runner: int = 0
    stage: str | None = None

    def __len__(self) -> int:
        return len(next(iter(self.observations.values()), ()))

    def __getitem__(self, rows: slice) -> "Fragment":
        observations = {key: array[rows] for key, array in self.observations.items()}
        columns = {key: array[rows] for key, array in self.columns.items()}
        return replace(self, observations=observations, columns=columns)

    # RLlib calls these two of an episode.
    env_steps = __len__

    def slice(self, rows: slice, **_: object) -> "Fragment":
        return self[rows]

    def unpacked(self) -> "Fragment":
        return self


class PackedFragment:
    """A fragment on its way between machines, which crosses the algorithm's process as one small object."""

    def __init__(self, fragment: Fragment) -> None:
        self.stage, self._rows = fragment.stage, len(fragment)
        self._bytes = lz4.frame.compress(pickle.dumps(fragment, pickle.HIGHEST_PROTOCOL))

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, rows: slice) -> "PackedFragment":
        return PackedFragment(self.unpacked()[rows])

    env_steps = __len__

    def slice(self, rows: slice, **_: object) -> "PackedFragment":
        return self[rows]

    def unpacked(self) -> Fragment:
        fragment: Fragment = pickle.loads(lz4.frame.decompress(self._bytes))
        return fragment


def make_env(experiment: Experiment, runner: int = 0) -> BatchedEnv:
    """The one place that decides where a runner's games are played. Runners count from 0 here."""
    env_id, rollout, workers = experiment.env_id, experiment.rollout, experiment.workers
    if experiment.backend == "local":
        return balatro_envs.make_batch(env_id, rollout.envs, experiment.env)
    redis_url = os.environ.get(REDIS_VARIABLE)
    pool = Pool(workers.addresses or (), redis_url, Keys.given(), snapshot_seconds=workers.snapshot_seconds)
    return RemoteBatch(env_id, rollout.envs, experiment.env, pool, runner, max(rollout.runners, 1))


class Collector:
    """Plays on from where its last rollout ended.

    Collectors of one experiment with different `stream`s share no game seed. With None, the games and
    the actions are seeded at random.
    """

    def __init__(
        self, env: BatchedEnv, network: BaseNetwork, experiment: Experiment, stream: int | None
    ) -> None:
        self.env, self.network = env, network
        self._stats = EpisodeStats()
        if stream is None:
            self.generator = np.random.default_rng()
            self.observation, _ = env.reset()
        else:
            self.generator = np.random.default_rng(experiment.seed_for("actions", stream))
            self.observation, _ = env.reset(seed=experiment.seed_for("games"), options={"stream": stream})

    def play(self, steps: int, act: Callable[["Collector"], Arrays], gamma: float) -> Rollout:
        """Takes `steps` steps in every game, with the `actions` that `act` returns."""
        observations, choices, finished = [self.observation], [], []
        rewards = np.empty((steps, self.env.num_envs), np.float32)
        ended = np.empty(rewards.shape, np.bool_)
        for step in range(steps):
            choices.append(choice := act(self))
            self.observation, rewards[step], terminated, truncated, info = self.env.step(choice["actions"])
            observations.append(self.observation)
            ended[step] = terminated | truncated
            if len(cut_short := np.flatnonzero(truncated & ~terminated)):
                # The game would have gone on, so what it was worth stands in for its later rewards.
                finals = info["final_obs"][cut_short]
                last = {key: np.stack([final[key] for final in finals]) for key in self.observation}
                rewards[step, cut_short] += gamma * self.values(last)
            finished += self.env.finished_episodes()
        self._stats.count(finished)
        stacked = {key: np.stack([choice[key] for choice in choices]) for key in choices[0]}
        return Rollout(observations, stacked, rewards, ended)

    def values(self, observation: Observation) -> Floats:
        return self.network.predict(observation)[1].numpy()

    def take_stats(self) -> EpisodeStats:
        """Of the episodes that have ended since the last call."""
        stats, self._stats = self._stats, EpisodeStats()
        return stats


def estimate_advantages(
    rewards: Floats, values: Floats, ended: NDArray[np.bool_], gamma: float, gae_lambda: float
) -> Floats:
    """Generalised advantage estimation over [time, game]. `values` has one more row than the rest.

    Added to the values, these are the targets of TD(lambda).
    """
    discounts = np.float32(gamma) * ~ended
    advantages: Floats = rewards + discounts * values[1:] - values[:-1]
    for step in reversed(range(len(rewards) - 1)):
        advantages[step] += discounts[step] * np.float32(gae_lambda) * advantages[step + 1]
    return advantages


def arrange(
    observations: Sequence[Observation], columns: Arrays, rows: NDArray[np.int64]
) -> tuple[Arrays, Arrays]:
    """Copies each step of each game, once, into the row that `rows[time, game]` names."""

    def laid_out(steps: Any) -> NDArray[Any]:
        array = np.empty((rows.size, *steps[0].shape[1:]), steps[0].dtype)
        for places, step in zip(rows, steps, strict=False):
            array[places] = step
        return array

    seen = {key: laid_out([observation[key] for observation in observations]) for key in observations[0]}
    return seen, {key: laid_out(column) for key, column in columns.items()}


def joined(fragments: Sequence[Fragment]) -> Fragment:
    """Shuffled fragments are interleaved, so that every minibatch has its share of each."""
    if len(fragments) == 1:
        return fragments[0]
    # Fragments arrive in any order, which must not change the run.
    fragments = sorted(fragments, key=lambda fragment: fragment.runner)
    sizes = list(map(len, fragments))
    rows = np.arange(sum(sizes))
    if fragments[0].shuffled:
        rows = np.concatenate([np.arange(size) / size for size in sizes]).argsort(kind="stable").argsort()
    places = np.split(rows, np.cumsum(sizes)[:-1])

    def join(parts: list[Arrays]) -> Arrays:
        whole = {key: np.empty((len(rows), *each.shape[1:]), each.dtype) for key, each in parts[0].items()}
        for place, part in zip(places, parts, strict=True):
            for key, array in part.items():
                whole[key][place] = array
        return whole

    observations = join([each.observations for each in fragments])
    return Fragment(observations, join([each.columns for each in fragments]))
