"""One contract for both stores."""

import multiprocessing
import random
import sqlite3
import subprocess

import pytest
import redis

from balatro_cluster.store import Item, StoreError, open_store
from tests.support import free_port, require_program, wait_until


def item(seed, place, note=""):
    return Item(seed, f"{place:06d}{seed}", f"{seed} {place}{note}", b"\x00\xff" + f"{seed}{place}".encode())


def test_a_new_store_is_empty_and_reading_it_writes_nothing(store, tmp_path):
    assert (store.boards(), store.summaries("a"), store.items("a")) == ([], [], [])
    assert list(tmp_path.iterdir()) == []


def test_the_best_few_are_kept_in_order(store):
    offers = [item("A", 5), item("B", 2), item("C", 9), item("D", 1), item("E", 7)]
    assert [store.offer("a", offer, 3) for offer in offers] == [True, True, True, True, False]
    assert store.items("a") == [item("D", 1), item("B", 2), item("A", 5)]
    assert store.summaries("a") == ["D 1", "B 2", "A 5"]


@pytest.mark.parametrize("options", ["decode_responses=True", "encoding=utf-16", "protocol=2", "protocol=3"])
def test_a_urls_options_do_not_change_what_is_stored_or_read(redis_url, tmp_path, options):
    store = open_store(tmp_path, f"{redis_url}?{options}")
    assert store.offer("a", item("A", 5), 5)
    for reader in store, open_store(tmp_path, redis_url):
        assert (reader.boards(), reader.summaries("a"), reader.items("a")) == (["a"], ["A 5"], [item("A", 5)])


def test_a_seed_keeps_only_its_best(store):
    offers = [item("A", 5), item("B", 6), item("A", 7), item("A", 3)]
    assert [store.offer("a", offer, 2) for offer in offers] == [True, True, False, True]
    assert store.items("a") == [item("A", 3), item("B", 6)]


def test_an_equal_offer_changes_nothing(store):
    assert store.offer("a", item("A", 5), 5)
    assert not store.offer("a", item("A", 5, " again"), 5)
    assert store.items("a") == [item("A", 5)]


def test_boards_are_apart_whatever_their_names(store):
    names = sorted(["a", "a:b", "ranks:a", "*", "'; DROP TABLE items; --", "♠ {x}"])
    for place, name in enumerate(names):
        store.offer(name, item("A", place), 1)
    assert store.boards() == names
    assert [store.items(name) for name in names] == [[item("A", place)] for place in range(len(names))]


def offers_of(writer):
    generator = random.Random(writer)
    # Later offers tend to be better, so that the writers keep displacing one another.
    return [item(f"S{generator.randrange(12)}", 1000 - 10 * n + generator.randrange(60)) for n in range(25)]


def write(where, writer, barrier):
    store = open_store(*where)
    barrier.wait()
    for offer in offers_of(writer):
        store.offer("a", offer, 5)


def test_eight_processes_at_once_leave_exactly_the_true_top_five(store_address):
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(8)
    writers = [context.Process(target=write, args=(store_address, n, barrier)) for n in range(8)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 8
    best = {}
    for offer in sorted((offer for n in range(8) for offer in offers_of(n)), key=lambda offer: offer.rank):
        best.setdefault(offer.seed, offer)
    assert open_store(*store_address).items("a") == list(best.values())[:5]


def test_an_absent_redis_is_named_without_its_password(tmp_path):
    port = free_port()
    with pytest.raises(StoreError, match=f"127.0.0.1:{port}") as refusal:
        open_store(tmp_path, f"redis://:hunter2@127.0.0.1:{port}").boards()
    assert "hunter2" not in str(refusal.value)


def test_a_malformed_url_shows_the_right_form(tmp_path):
    with pytest.raises(ValueError, match="must look like redis://"):
        open_store(tmp_path, "localhost:6379")


def test_the_store_carries_on_after_redis_restarts(redis_server, tmp_path):
    store = open_store(tmp_path, redis_server.url)
    store.offer("a", item("A", 2), 5)
    redis_server.kill()
    redis_server.start()
    assert store.offer("a", item("B", 1), 5)
    assert store.summaries("a") == ["B 1", "A 2"]


def test_a_seed_keeps_only_its_best_after_redis_has_evicted_the_seeds(redis_url, tmp_path):
    store = open_store(tmp_path, redis_url)
    store.offer("a", Item("A", "5A", '{"seed": "A"}', b"worse"), 5)
    with redis.Redis.from_url(redis_url) as client:
        client.delete(*client.keys("*:seeds:a"))
    assert store.offer("a", item("A", 3), 5)
    assert store.items("a") == [item("A", 3)]


def test_a_redis_that_evicts_says_so(redis_server, tmp_path):
    store = open_store(tmp_path, redis_server.url)
    assert store.eviction_policy() is None
    with redis.Redis.from_url(redis_server.url) as client:
        client.config_set("maxmemory", "1gb")
        client.config_set("maxmemory-policy", "allkeys-lru")
    assert store.eviction_policy() == "allkeys-lru"


def test_redis_cluster_is_refused(tmp_path):
    port, bus = free_port(), free_port()
    command = [require_program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    command += ["--cluster-enabled", "yes", "--cluster-port", str(bus), "--logfile", "log"]
    log = tmp_path / "log"
    with subprocess.Popen(command, cwd=tmp_path) as server:
        try:
            wait_until(lambda: log.exists() and "Ready to accept" in log.read_text(), "redis-server", 30)
            with pytest.raises(StoreError, match=f"127.0.0.1:{port}: it runs in cluster mode"):
                open_store(tmp_path, f"redis://127.0.0.1:{port}").boards()
        finally:
            server.kill()


def test_a_damaged_sqlite_file_is_named_and_left_alone(tmp_path):
    path = tmp_path / "leaderboard.sqlite"
    path.write_text("my notes " * 100)
    with pytest.raises(StoreError, match=r"leaderboard\.sqlite"):
        open_store(tmp_path).offer("a", item("A", 1), 5)
    assert path.read_text() == "my notes " * 100


def test_a_newer_sqlite_store_is_refused(tmp_path):
    database = sqlite3.connect(tmp_path / "leaderboard.sqlite")
    database.execute("PRAGMA user_version = 2")
    database.close()
    with pytest.raises(StoreError, match=r"store version 2.*upgrade"):
        open_store(tmp_path).boards()


@pytest.mark.parametrize("ending", ["/one", "/0?pasword=hunter2", "/0#1"])
def test_a_url_that_is_only_partly_understood_is_refused(tmp_path, redis_url, ending):
    with pytest.raises(ValueError, match="must look like redis://"):
        open_store(tmp_path, redis_url.removesuffix("/0") + ending).boards()
