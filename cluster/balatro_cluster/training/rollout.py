"""Turning a batched env and a network into training data. Nothing here knows Ray."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

import balatro_envs
from balatro_cluster.experiments.schema import Experiment, Ppo
from balatro_cluster.keys import Keys
from balatro_cluster.store.redis import REDIS_VARIABLE
from balatro_cluster.training.losses import TARGETS
from balatro_cluster.training.reports import Tally
from balatro_cluster.workers.pool import Pool
from balatro_cluster.workers.remote_batch import RemoteBatch
from balatro_envs import BatchedEnv
from balatro_envs.batched import Observation
from balatro_policies.lessons import Teacher
from balatro_policies.network import MASK, BaseNetwork, draw_actions

Floats = NDArray[np.float32]


class Trail(NamedTuple):
    """What it takes to work out a fragment's advantages again. The arrays are [time, game]."""

    rewards: Floats
    ended: NDArray[np.bool_]
    last_observation: Observation


@dataclass(eq=False)
class Fragment:
    """Steps of many games, one a row."""

    observations: Observation
    columns: dict[str, NDArray[Any]]
    """`actions`, `action_logp`, `advantages`, `value_targets` and a teacher's `targets`, or only those."""
    source: int = 0
    """The runner that made it."""
    trail: Trail | None = None

    def __len__(self) -> int:
        return len(self.observations[MASK])


def make_env(experiment: Experiment, runner: int = 0) -> BatchedEnv:
    """The one place that decides where a runner's games are played. Runners count from 0 here."""
    env_id, rollout, workers = experiment.env_id, experiment.rollout, experiment.workers
    if experiment.backend == "local":
        return balatro_envs.make_batch(env_id, rollout.envs, experiment.env)
    redis_url = os.environ.get(REDIS_VARIABLE)
    pool = Pool(workers.addresses or (), redis_url, Keys.given(), snapshot_seconds=workers.snapshot_seconds)
    return RemoteBatch(env_id, rollout.envs, experiment.env, pool, runner, max(rollout.runners, 1))


class Collector:
    """Plays on from where its last fragment ended.

    Collectors of one experiment with different `stream`s share no game seed. With None, the games and
    the actions are seeded at random.
    """

    def __init__(
        self, env: BatchedEnv, network: BaseNetwork, experiment: Experiment, stream: int | None
    ) -> None:
        self._env = env
        self._network = network
        self._ppo = experiment.ppo
        self._keeps_trail = experiment.algorithm == "appo"
        if stream is None:
            self._generator = np.random.default_rng()
            self._observation, _ = env.reset()
        else:
            self._generator = np.random.default_rng(experiment.seed_for("actions", stream))
            self._observation, _ = env.reset(seed=experiment.seed_for("games"), options={"stream": stream})

    def collect(
        self, steps: int, ppo: Ppo | None = None, teacher: Teacher | None = None
    ) -> tuple[Fragment, Tally]:
        """Takes `steps` steps in every game. A teacher only labels them: the network plays."""
        ppo = ppo or self._ppo
        shape = (steps, self._env.num_envs)
        seen, targets = [], []
        actions = np.empty(shape, np.int64)
        action_logp, rewards = np.empty(shape, np.float32), np.empty(shape, np.float32)
        values = np.empty((steps + 1, self._env.num_envs), np.float32)
        ended = np.empty(shape, np.bool_)
        tally = Tally()
        for step in range(steps):
            seen.append(self._observation)
            if teacher is not None:
                targets.append(teacher.targets())
            log_probabilities, value = self._network.predict(self._observation)
            chosen = draw_actions(log_probabilities, self._generator)
            values[step], actions[step] = value.numpy(), chosen.numpy()
            action_logp[step] = log_probabilities.gather(1, chosen[:, None])[:, 0].numpy()
            self._observation, rewards[step], terminated, truncated, info = self._env.step(actions[step])
            ended[step] = terminated | truncated
            cut_short = np.flatnonzero(truncated & ~terminated)
            if len(cut_short):
                # The game would have gone on, so what it was worth stands in for its later rewards.
                last = {key: np.stack([info["final_obs"][i][key] for i in cut_short]) for key in seen[0]}
                rewards[step, cut_short] += ppo.gamma * self._network.predict(last)[1].numpy()
            tally.count(self._env.finished_episodes())
        values[steps] = self._network.predict(self._observation)[1].numpy()

        trail = Trail(rewards, ended, self._observation)
        columns: dict[str, NDArray[Any]] = {
            "actions": actions.ravel(),
            "action_logp": action_logp.ravel(),
            **_gains(trail, values, ppo),
        }
        if targets:
            columns[TARGETS] = np.concatenate(targets)
        return Fragment(_concatenate(seen), columns, trail=trail if self._keeps_trail else None), tally


@torch.no_grad()
def brought_up_to_date(fragment: Fragment, network: BaseNetwork, ppo: Ppo) -> Fragment:
    """Corrects steps that an older policy took, by V-trace, so that PPO's loss can start from `network`."""
    if (trail := fragment.trail) is None:
        return fragment
    device, games = next(network.parameters()).device, trail.rewards.shape[1]
    seen = fragment.observations
    steps = [{key: seen[key][at : at + games] for key in seen} for at in range(0, len(fragment), games)]
    outputs = [
        network({key: torch.tensor(array, device=device) for key, array in step.items()})
        for step in (*steps, trail.last_observation)
    ]
    log_probabilities, values = (torch.cat(parts).cpu().numpy() for parts in zip(*outputs, strict=True))
    action_logp = log_probabilities[np.arange(len(fragment)), fragment.columns["actions"]]
    weights = np.exp(np.minimum(action_logp - fragment.columns["action_logp"], 0)).reshape(-1, games)
    gains = _gains(trail, values.reshape(-1, games), ppo, weights)
    return replace(fragment, columns=fragment.columns | {"action_logp": action_logp} | gains, trail=None)


def _gains(trail: Trail, values: Floats, ppo: Ppo, weights: Floats | None = None) -> dict[str, NDArray[Any]]:
    def estimate(gae_lambda: float) -> Floats:
        return estimate_advantages(trail.rewards, values, trail.ended, ppo.gamma, gae_lambda, weights)

    advantages = estimate(ppo.gae_lambda)
    surplus = advantages if ppo.value_lambda is None else estimate(ppo.value_lambda)
    return {"advantages": advantages.ravel(), "value_targets": (surplus + values[:-1]).ravel()}


def estimate_advantages(
    rewards: Floats,
    values: Floats,
    ended: NDArray[np.bool_],
    gamma: float,
    gae_lambda: float,
    weights: Floats | None = None,
) -> Floats:
    """Generalised advantage estimation over [time, game]. `values` has one more row than the rest.

    With `weights`, each action's importance ratio cut off at 1, it is V-trace.
    """
    discounts = np.float32(gamma) * ~ended
    advantages: Floats = rewards + discounts * values[1:] - values[:-1]
    if weights is not None:
        advantages, discounts = weights * advantages, weights * discounts
    for step in reversed(range(len(rewards) - 1)):
        advantages[step] += discounts[step] * np.float32(gae_lambda) * advantages[step + 1]
    return advantages


def training_batch(fragments: Sequence[Fragment], device: torch.device | None = None) -> dict[str, Any]:
    """The fragments' rows as shuffled tensors, with standardised advantages."""
    # Fragments arrive in any order, which must not change the run.
    fragments = sorted(fragments, key=lambda fragment: fragment.source)
    order = np.random.permutation(sum(map(len, fragments)))

    def shuffled(arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
        return {key: torch.from_numpy(array[order]).to(device) for key, array in arrays.items()}

    batch = shuffled(_concatenate([fragment.columns for fragment in fragments]))
    if (advantages := batch.get("advantages")) is not None:
        batch["advantages"] = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    batch["obs"] = shuffled(_concatenate([fragment.observations for fragment in fragments]))
    return batch


def _concatenate(parts: Sequence[dict[str, NDArray[Any]]]) -> dict[str, NDArray[Any]]:
    if len(parts) == 1:
        return parts[0]
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
