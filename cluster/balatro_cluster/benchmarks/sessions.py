"""The cost of a session's step, over many live sessions and a real Redis with a cluster's durability."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
import psutil
import redis
from pydantic_core import to_json

from balatro_cluster.nodes.private_redis import private_redis
from balatro_cluster.nodes.services import redis_program
from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.api_names import Position, to_api
from balatro_cluster.sessions.cache import SessionCache, session_keys
from balatro_cluster.sessions.metrics import Metrics
from balatro_cluster.sessions.protocol import Json
from balatro_cluster.sessions.service import IDLE_SECONDS, SessionService
from balatro_cluster.sessions.session import Header, Session
from balatro_cluster.store.redis import connect
from balatro_cluster.workers import Client
from balatro_cluster.workers.processes import child_workers
from balatro_engine import Game
from balatro_envs.seeds import seed_list
from balatro_policies import load

SESSIONS, MANY_SESSIONS = 1_000, 10_000
STRAY_SHARE = 0.05
_RUNS = 20


class _Samples(list[float]):
    """Stands in for a histogram, whose buckets are too coarse for a percentile."""

    observe = list.append


class _Run:
    """A game that `greedy` played: each position, and the move made there, in API names where it has one."""

    def __init__(self, seed: str) -> None:
        self.config, game, agent = {"seed": seed}, Game(seed), load("greedy")
        agent.reset(0)
        self.games: list[Game] = []
        self.actions: list[Json] = []
        self.log: list[bytes] = []
        while not game.over:
            move = agent.act(game)
            self.games.append(game.clone())
            self.actions.append(to_api(move, Position.of(game.view())))
            self.log.append(to_json([move.to_dict()]))
            game.step(move)


def measure(seconds: float) -> dict[str, object]:
    try:
        redis_program()
    except FileNotFoundError as error:
        return {"sessions": f"not measured: {error}"}
    runs = [_Run(seed) for seed in seed_list("tuning", _RUNS)]
    with private_redis() as url, connect(url) as client:
        figures = _in_process(client, runs, SESSIONS, seconds)
        with _unflushed(client):
            unflushed = _in_process(client, runs, SESSIONS, seconds)
        figures |= {f"{key}_no_fsync": value for key, value in unflushed.items() if "sync" in key}
        many = _in_process(client, runs, MANY_SESSIONS, seconds)
        figures |= {f"{key}_{MANY_SESSIONS}": value for key, value in many.items() if "_p" in key}
        return {f"session_{k}": v for k, v in (figures | _over_zeromq(url, client, runs, seconds)).items()}


def _in_process(client: redis.Redis, runs: list[_Run], count: int, seconds: float) -> dict[str, float]:
    """Two workers' services, with all sessions at home on the first."""
    metrics, luck = Metrics(), random.Random(0)
    home, other = (SessionService(client, metrics=metrics) for _ in range(2))
    places = _plant(client, runs, count)
    for number in range(count):
        home.handle(protocol.GetState(session=str(number)))
    samples = {name: _Samples() for name in ("action_ms", "sync_ms", "translation_us")}
    vars(metrics).update(samples)

    def counted(name: str) -> float:
        return metrics.registry.get_sample_value(f"session_cache_{name}_total") or 0

    warming, request_ms = counted("misses"), []
    for message in _traffic(runs, places, seconds):
        service, began = other if luck.random() < STRAY_SHARE else home, time.perf_counter()
        protocol.encode(service.handle(protocol.parse(message)))
        if message["op"] == "step":
            request_ms.append((time.perf_counter() - began) * 1e3)
    figures = _percentiles({**samples, "step_ms": request_ms})
    return figures | {"cache_hit_rate": counted("hits") / (counted("hits") + counted("misses") - warming)}


def _over_zeromq(url: str, client: redis.Redis, runs: list[_Run], seconds: float) -> dict[str, float]:
    """What a client waits for a step, and a session's memory in a worker and in Redis together."""

    def redis_bytes() -> int:
        return int(cast(Any, client.info("memory"))["used_memory"])

    client.flushall()
    with child_workers(1, url) as (worker,), Client(worker.address) as caller:
        caller.create().destroy()
        before = psutil.Process(worker.pid).memory_info().rss + redis_bytes()
        places = _plant(client, runs, SESSIONS)
        for number in range(SESSIONS):
            caller.attach(str(number))
        waits = []
        for message in _traffic(runs, places, seconds):
            began = time.perf_counter()
            caller.request(message)
            if message["op"] == "step":
                waits.append((time.perf_counter() - began) * 1e3)
        grown = psutil.Process(worker.pid).memory_info().rss + redis_bytes() - before
    return _percentiles({"round_trip_ms": waits}) | {"memory_kb": grown / SESSIONS / 1000}


@contextmanager
def _unflushed(client: redis.Redis) -> Iterator[None]:
    """Redis writes its file without waiting for the disk."""
    before = cast(Any, client.config_get("appendfsync"))["appendfsync"]
    client.config_set("appendfsync", "no")
    yield
    client.config_set("appendfsync", before)


def _plant(client: redis.Redis, runs: list[_Run], count: int) -> list[int]:
    """Puts sessions into Redis at all stages of their runs, and returns each one's `at`."""
    client.flushall()
    luck, places = random.Random(0), []
    with _unflushed(client):
        cache = SessionCache(client, IDLE_SECONDS)
        for number in range(count):
            run = runs[number % len(runs)]
            places.append(at := luck.randrange(len(run.games)))
            header = Header(created_with=run.config, config=run.config, seed=run.config["seed"], at=at)
            if at:
                client.rpush(session_keys(str(number))[1], *run.log[:at])
            cache.save(str(number), b"", Session.of(header, run.games[at]).seal(), b"", new_game=False)
    # Otherwise this burst has Redis compacting its file throughout the measurement.
    while cast(Any, client.info("persistence"))["aof_rewrite_in_progress"]:
        time.sleep(0.1)
    return places


def _traffic(runs: list[_Run], places: list[int], seconds: float) -> Iterator[Json]:
    """A step and a state read for one session after another, drawn at random."""
    luck, ats, deadline = random.Random(1), list(places), time.monotonic() + seconds
    while True:
        number = luck.randrange(len(places))
        actions, session = runs[number % len(runs)].actions, {"v": protocol.VERSION, "session": str(number)}
        if places[number] == len(actions):
            yield session | {"op": "reset", "at": ats[number]}
            places[number], ats[number] = 0, ats[number] + 1
        yield session | {"op": "step", "at": ats[number], "action": actions[places[number]]}
        places[number], ats[number] = places[number] + 1, ats[number] + 1
        yield session | {"op": "state"}
        if time.monotonic() > deadline:
            return


def _percentiles(samples: dict[str, list[float]]) -> dict[str, float]:
    return {
        f"{name}_p{p}": float(np.percentile(values, p)) for name, values in samples.items() for p in (50, 99)
    }
