import signal
from contextlib import closing

import numpy as np
import pytest
import redis
from gymnasium.error import ResetNeeded

from balatro_cluster.workers import Client, SessionError, pool, shard
from balatro_cluster.workers.arrays import packed, unpacked
from balatro_cluster.workers.pool import Pool
from balatro_cluster.workers.remote_batch import RemoteBatch
from balatro_cluster.workers.sockets import Connection, WorkerLost
from balatro_engine import ENGINE_VERSION, IllegalAction
from balatro_envs import Curriculum, EnvSettings, make_batch, settings_class
from balatro_envs.design import DESIGNS
from balatro_policies.lessons import Teacher
from tests.envs.support import ACTION, random_legal
from tests.support import free_port, wait_until

GAMES = 50


class Twins:
    """A remote batch and a local one, held to the same results."""

    def __init__(self, workers, env_id="Balatro-v0", **settings):
        settings = settings_class(env_id).of({"max_retries": 2} | settings)
        self.remote = RemoteBatch(env_id, GAMES, settings, workers)
        self.local = make_batch(env_id, GAMES, settings)
        self.generator = np.random.default_rng(0)
        self.episodes = []
        self.reset(seed=5, options={"stream": 3})

    def reset(self, **arguments):
        self.observation, _ = expected = self.local.reset(**arguments)
        assert_same(self.remote.reset(**arguments), expected)

    def play(self, steps):
        for _ in range(steps):
            actions = random_legal(self.observation, self.generator)
            wild = self.generator.choice([-1, 2**32, 2**32 + 1], GAMES)
            actions = np.where(self.generator.random(GAMES) < 0.1, wild, actions)
            self.observation, *_ = expected = self.local.step(actions)
            assert_same(self.remote.step(actions), expected)
            assert self.remote.finished_episodes() == self.local.finished_episodes()
            self.episodes += self.local.finished_episodes()


def workers_of(batch):
    return [shard.line.connection.address for shard in batch._shards]


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        found, expected = [found[key] for key in expected], list(expected.values())
    if isinstance(expected, np.ndarray) and expected.dtype != object:
        assert found.dtype == expected.dtype and np.array_equal(found, expected) and found.flags.writeable
    elif isinstance(expected, tuple | list | np.ndarray):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    else:
        assert found == expected


def games_held(address):
    with Client(address) as client:
        return client.request({"op": "status"})["batch_games"]


@pytest.mark.parametrize("env_id", DESIGNS)
def test_a_batch_spread_over_workers_plays_as_the_local_one(serve, keys, redis_url, env_id):
    addresses = [serve(redis=redis_url, keys=keys).address for _ in range(3)]
    twins = Twins(Pool(redis_url=redis_url, keys=keys), env_id, goal="ante:1", deck="magic")
    twins.play(60)
    assert workers_of(twins.remote) == sorted(addresses)
    assert {episode.truncation is None for episode in twins.episodes} == {True, False}
    twins.reset()
    twins.play(3)


def test_a_curriculum_outlives_snapshots_and_a_worker_that_forgets_the_batch(serve):
    workers = Pool([serve().address for _ in range(2)], snapshot_seconds=0)
    twins = Twins(workers, "BalatroAssisted-v0", autoplay="cards")
    teacher, batches = Teacher(twins.local, "search"), (twins.local, twins.remote)

    def play(steps):
        for _ in range(steps):
            actions = teacher.targets().argmax(axis=1)
            if twins.local.games[0].view()["ante"] == 2:
                actions[:] = 0  # Giving up is the quickest loss.
            assert_same(twins.remote.step(actions), twins.local.step(actions))
            assert twins.remote.finished_episodes() == twins.local.finished_episodes()
            twins.episodes += twins.local.finished_episodes()

    for batch in batches:
        batch.set_curriculum(Curriculum(stakes=[1, 2], restarts=0.9, restart_ante=2))
    for _before_and_after_a_snapshot_has_it in range(2):
        play(1)
        moved = twins.remote._shards[0].line
        with Client(moved.connection.address) as client:
            client.request({"op": "batch_close", "session": moved.name})
    workers.snapshot_seconds = 3600
    play(23)
    assert {episode.config["stake"] for episode in twins.episodes} == {1, 2}
    assert any(episode.restart for episode in twins.episodes)


@pytest.mark.parametrize("env_id", [name for name in DESIGNS if "Assisted" in name])
def test_workers_give_a_teachers_targets_even_after_one_has_died(serve, env_id):
    first, second = serve(), serve()
    twins = Twins(Pool([first.address, second.address]), env_id)
    for step in range(4):
        twins.play(1)
        if step == 1:
            first.end()
        expected = Teacher(twins.local, "search", 0.02 * step).targets()
        assert_same(twins.remote.targets("search", 0.02 * step), expected)
    assert expected.sum() == pytest.approx(GAMES)


@pytest.mark.parametrize("teacher", ["my_agent:Mine", "runs/mine-1"])
def test_a_worker_loads_no_teacher_that_a_client_names_by_class_or_path(serve, teacher):
    with pytest.raises(SessionError, match="teachers are random, greedy"):
        Twins(Pool([serve().address])).remote.targets(teacher)


def test_frames_are_compressed(serve):
    local = make_batch("Balatro-v0", 4, EnvSettings())
    plain, _ = local.reset(seed=1)
    batch = {"engine": ENGINE_VERSION, "env": "Balatro-v0", "settings": {}, "size": 4, "first": 0, "total": 4}
    with closing(Connection(serve().address)) as connection:
        for request in {"op": "batch_open", **batch}, {"op": "batch_reset", "at": 0, "seed": 1}:
            connection.send(request | {"session": "b"})
            reply = unpacked(*connection.receive(60))
        assert_same(reply["observation"], plain)
        assert connection.bytes_received < sum(array.nbytes for array in plain.values())


@pytest.mark.parametrize(
    "fields, reason",
    [
        ({"op": "batch_step", "at": 1, "actions": [0]}, "takes 50 actions, not 1"),
        ({"op": "selfplay_values"}, "not self-play's"),
    ],
)
def test_a_worker_drops_a_batch_whose_request_fails_and_its_client_brings_it_back(serve, fields, reason):
    twins = Twins(Pool([address := serve().address]))
    with Client(address) as client, pytest.raises(SessionError, match=reason):
        client.request(fields | {"session": twins.remote._shards[0].line.name})
    assert games_held(address) == 0
    twins.play(2)


def test_arrays_of_any_layout_arrive_whole():
    grid, frames = np.arange(12, dtype=np.int16).reshape(3, 4), []
    reply = {"at": 1, "rows": {"turned": grid.T, "none": grid[:0], "mask": grid > 5}}
    assert_same(unpacked(packed(reply, frames), frames), reply)


def test_batches_that_share_a_pool_take_different_workers_and_leave_nothing(serve, redis_url):
    addresses = [serve(redis=redis_url).address for _ in range(4)]
    workers, store = Pool(addresses, snapshot_seconds=0), redis.Redis.from_url(redis_url)
    batches = [RemoteBatch("Balatro-v0", GAMES, EnvSettings(), workers, rank, 2) for rank in range(2)]
    for batch in batches:
        batch.reset()
        batch.step(np.full(GAMES, ACTION["restart_run"]))
    assert [workers_of(batch) for batch in batches] == [addresses[:2], addresses[2:]]
    assert len({episode.config["seed"] for b in batches for episode in b.finished_episodes()}) == 2 * GAMES
    assert [games_held(address) for address in addresses] == [GAMES // 2] * 4
    assert len(store.keys("*:batch:*")) == 4
    for batch in batches:
        batch.close()
    assert store.keys("*:batch:*") == [] and not any(map(games_held, addresses))


def test_a_batch_goes_on_exactly_when_workers_are_killed_or_hang_and_redis_is_down(spawn, redis_server):
    processes = [spawn("--redis", redis_server.url) for _ in range(4)]
    workers = Pool([process.address for process in processes], snapshot_seconds=0)
    twins, store = Twins(workers), redis.Redis.from_url(redis_server.url)
    twins.play(5)
    workers.snapshot_seconds = 3600
    twins.play(15)
    assert [store.hget(key, "at") for key in store.keys("*:batch:*")] == [b"6"] * 3

    processes[0].kill()
    twins.play(5)
    workers.timeout = 3
    processes[1].process.send_signal(signal.SIGSTOP)
    twins.play(5)
    workers.timeout = 120
    # It wakes to a request for a batch that has moved on, and lets that batch go.
    processes[1].process.send_signal(signal.SIGCONT)
    wait_until(lambda: games_held(processes[1].address) == 0, "the abandoned batch to expire", 30)
    assert sum(games_held(process.address) for process in processes[2:]) == GAMES

    redis_server.kill()
    workers.snapshot_seconds = 0
    twins.reset()
    twins.play(5)
    processes[1].kill()
    processes[2].kill()
    twins.play(5)
    assert workers_of(twins.remote) == [processes[3].address] * 3


def test_a_shard_returns_to_its_worker_and_travels_in_pieces_without_redis(serve, monkeypatch):
    monkeypatch.setattr(shard, "_PIECE_BYTES", 1000)
    first, second = serve(), serve()
    twins = Twins(Pool([first.address, second.address], snapshot_seconds=0))
    twins.play(3)
    first.end()
    twins.play(3)
    assert workers_of(twins.remote) == [second.address] * 2
    serve(first.address)
    monkeypatch.setattr(pool, "_SHUNNED_SECONDS", 0)
    twins.play(3)
    assert [games_held(first.address), games_held(second.address)] == [GAMES // 2] * 2


def test_a_snapshot_that_redis_has_lost_is_an_error_and_never_a_wrong_game(serve, redis_url):
    first, second = serve(redis=redis_url), serve(redis=redis_url)
    twins = Twins(workers := Pool([first.address, second.address], snapshot_seconds=0))
    twins.play(2)
    workers.snapshot_seconds = 3600
    twins.play(1)
    redis.Redis.from_url(redis_url).flushall()
    first.end()
    with pytest.raises(SessionError, match="lost the batch's latest snapshot"):
        twins.play(1)


def test_a_refused_call_changes_no_shard(serve):
    twins = Twins(Pool([serve().address, serve().address]), strict=True)
    actions = np.full(GAMES, ACTION["select_blind"])
    with pytest.raises(IllegalAction, match=f"in env {GAMES - 1}"):
        twins.remote.step(np.append(actions[1:], ACTION["play"]))
    with pytest.raises(ValueError, match="`seed` needs a local env"):
        twins.remote.reset(options={"seed": ["A"] * (GAMES - 1) + ["?"]})
    with pytest.raises(ValueError, match="unknown reset option"):
        twins.remote.reset(options={"sed": "A"})
    assert_same(twins.remote.step(actions), twins.local.step(actions))


def test_a_batch_that_finds_no_worker_says_why(serve, redis_url):
    for workers, cause in [
        (Pool([f"tcp://127.0.0.1:{free_port()}"], patience=0), "nothing answers"),
        (Pool(redis_url=redis_url, patience=0), "none has announced"),
        (Pool([serve(max_sessions=10).address], patience=0), "its limit of 10"),
    ]:
        batch = RemoteBatch("Balatro-v0", GAMES, EnvSettings(), workers)
        with pytest.raises(WorkerLost, match=cause):
            batch.reset()
        with pytest.raises(ResetNeeded):
            batch.step(np.zeros(GAMES, int))
