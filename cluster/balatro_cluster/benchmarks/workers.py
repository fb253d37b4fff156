"""Batched stepping on an engine worker against the same steps in this process, in CPU time."""

import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import torch

from balatro_cluster.keys import Keys
from balatro_cluster.nodes.private_redis import private_redis
from balatro_cluster.nodes.services import redis_program
from balatro_cluster.workers.pool import Pool
from balatro_cluster.workers.processes import child_workers
from balatro_cluster.workers.remote_batch import RemoteBatch
from balatro_envs import BatchedEnv, Encoding, make_batch, settings_class
from balatro_envs.batched import Observation
from balatro_envs.benchmark import random_legal
from balatro_envs.design import DESIGNS
from balatro_policies.benchmark import rate
from balatro_policies.network import Network, entropy, torch_threads
from balatro_policies.network_settings import NetworkSettings

GAMES = 256
_TURNS = 10


def measure(seconds: float) -> dict[str, object]:
    try:
        redis_program()
    except FileNotFoundError as error:
        return {"remote": f"not measured: {error}"}
    figures: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as folder, private_redis() as url:
        (keys := Keys(Path(folder))).generate()
        with child_workers(1, url, keys) as (worker,):
            for env_id in DESIGNS:
                measured = _compare(env_id, Pool([worker.address], keys=keys), seconds)
                figures |= {f"{_prefix(env_id)}_{key}": value for key, value in measured.items()}
    return figures


def _prefix(env_id: str) -> str:
    """`remote_env` for Balatro-v0, `remote_assisted` for BalatroAssisted-v0, then `remote_assisted_v1`."""
    kind, _, version = env_id.removeprefix("Balatro").lower().rpartition("-")
    return f"remote_{kind or 'env'}" + ("" if version == "v0" else f"_{version}")


def _compare(env_id: str, pool: Pool, seconds: float) -> dict[str, float]:
    """Both play the same games, in alternating turns, so that the machine's moods hit them alike."""
    settings = settings_class(env_id).of({"allow_restart": False})
    local, remote = make_batch(env_id, GAMES, settings), RemoteBatch(env_id, GAMES, settings, pool)
    observation, _ = local.reset(seed=0)
    remote.reset(seed=0)
    luck, others = np.random.default_rng(0), psutil.Process().children()
    at_reset = remote.bytes_received
    steps, here, client, started = 0, 0.0, 0.0, _cpu_seconds(others)
    for _ in range(_TURNS):
        turn, deadline = [], here + seconds / _TURNS
        while here < deadline:
            turn.append(random_legal(observation, luck))
            began = time.process_time()
            observation = _step(local, turn[-1])
            here += time.process_time() - began
        began = time.process_time()
        for actions in turn:
            seen = _step(remote, actions)
        client += time.process_time() - began
        steps += len(turn) * GAMES
        if not all(np.array_equal(seen[key], observation[key]) for key in seen):
            raise RuntimeError(f"{env_id} played differently on an engine worker")
    elsewhere = _cpu_seconds(others) - started
    received = remote.bytes_received - at_reset
    remote.close()
    return {
        "steps_per_cpu_s": steps / (client + elsewhere),
        "share_of_local": here / (client + elsewhere),
        "local_us": here / steps * 1e6,
        "client_us": client / steps * 1e6,
        "worker_us": elsewhere / steps * 1e6,
        "bytes_a_step": received / steps,
        "observation_bytes": sum(array.nbytes for array in observation.values()) / GAMES,
    } | _network_costs(local.encoding, observation, seconds / 10)


def _network_costs(encoding: Encoding, observation: Observation, seconds: float) -> dict[str, float]:
    """The rest of the sizing model: what the default network costs a runner, and a learner for one epoch."""
    network = Network(encoding, NetworkSettings())
    tensors = {key: torch.from_numpy(array) for key, array in observation.items()}

    def learn() -> None:
        log_probabilities, values = network(tensors)
        (entropy(log_probabilities) + values).mean().backward()

    figures = {}
    with torch_threads(1):
        for name, work in ("inference_us", lambda: network.predict(observation)), ("epoch_us", learn):
            work()
            figures[name] = 1e6 / rate(seconds, GAMES, work)
    return figures


def _step(env: BatchedEnv, actions: np.ndarray) -> Observation:
    observation, *_ = env.step(actions)
    env.finished_episodes()
    return observation


def _cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(times.user + times.system for times in (process.cpu_times() for process in processes))
