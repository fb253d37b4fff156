import json
import random
import threading
import time

import pytest
import redis

from balatro_cluster.sessions import service as service_module
from balatro_cluster.sessions.cache import session_keys
from balatro_cluster.sessions.service import SessionService
from balatro_cluster.store.redis import connect
from balatro_engine import Game
from tests.support import wait_until
from tests.workers.support import SEED, SELECT, ask, code, shuffle

CONFIG = {"seed": SEED}
STATE_KEY, LOG_KEY = session_keys("s")


@pytest.fixture
def client(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        yield client


@pytest.fixture(params=["memory", "redis"])
def make(request, client):
    return lambda **limits: SessionService(client if request.param == "redis" else None, **limits)


def in_round(service, steps=3):
    ask(service, "create", config=CONFIG)
    for at, action in enumerate([SELECT, *map(shuffle, range(steps - 1))]):
        reply = ask(service, "step", at=at, action=action)
    return reply


def count(service, name):
    return service.metrics.registry.get_sample_value(name)


def test_a_session_plays_as_the_engine_does(make):
    config = {"seed": "abc", "deck": "Magic Deck", "stake": "gold", "ante_start": 2, "ante_end": 3}
    service, game, luck = make(), Game(**config), random.Random(1)
    reply = ask(service, "create", config=config)
    while not game.over:
        assert (reply["state"], reply["hash"]) == (game.view(), game.hash())
        actions = ask(service, "legal_actions")["actions"]
        assert actions == [action.to_dict() for action in game.legal_actions()]
        action = luck.choice([action for action in actions if action["type"] != "restart_run"])
        game.step(action)
        reply = ask(service, "step", at=reply["at"], action=action)
    assert reply["at"] > 4 and reply == ask(service, "state")
    assert code(ask(service, "step", at=reply["at"], action=SELECT)) == "illegal_action"
    assert "ABC" not in json.dumps(reply)


def test_only_the_latest_step_may_be_sent_again(make):
    service = make()
    reply = in_round(service)
    assert code(ask(service, "step", at=3, action=SELECT)) == "illegal_action"
    assert ask(service, "step", at=2, action=dict(reversed(shuffle(1).items()))) == reply
    for at, action in (2, shuffle(2)), (1, shuffle(0)), (4, shuffle(1)):
        refusal = ask(service, "step", at=at, action=action)
        assert (code(refusal), refusal["at"]) == ("stale", 3)


def test_illegal_actions_change_nothing_and_are_counted_until_a_legal_one(make):
    service = make()
    first = ask(service, "create", config=CONFIG)
    for retries, action in enumerate([{"type": "cash_out"}, {"type": "fly"}, {}], 1):
        reply = ask(service, "step", at=0, action=action)
        assert (code(reply), reply["retry_count"]) == ("illegal_action", retries)
    assert ask(service, "state") == first | {"retry_count": 3}
    assert ask(service, "step", at=0, action=SELECT)["retry_count"] == 0


def test_a_resent_create_is_harmless_and_another_config_is_refused(make):
    service = make()
    reply = in_round(service)
    assert ask(service, "create", config=CONFIG) == reply
    assert code(ask(service, "create", config={"seed": "OTHER"})) == "session_exists"
    assert ask(service, "create", "drawn") == ask(service, "create", "drawn")


def test_a_reset_counts_as_a_step_and_keeps_what_it_does_not_change(make):
    service = make()
    in_round(service)
    reply = ask(service, "reset", at=3, config={"deck": "blue"})
    assert (reply["at"], reply["hash"]) == (4, Game(SEED, "blue").hash())
    assert ask(service, "reset", at=3, config={"deck": "blue"}) == reply
    assert code(ask(service, "reset", at=3)) == "stale"
    assert code(ask(service, "reset", at=4, config={"deck": "nope"})) == "invalid_config"
    assert ask(service, "reset") == reply | {"at": 5}
    assert ask(service, "create", "drawn")["hash"] != ask(service, "reset", "drawn")["hash"]


@pytest.mark.parametrize(
    "config, culprit",
    [
        ({"seed": "far too long"}, "seed"),
        ({"seed": 12}, "seed"),
        ({"stake": True}, "stake"),
        ({"stake": 9}, "stake"),
        ({"ante_start": 10**30}, "ante_start"),
        ({"ante_start": 5, "ante_end": 2}, "ante_end"),
        ({"hand_order": [1]}, "hand_order"),
        ({"profile": ["j_nope"]}, "j_nope"),
        ({"_state": None}, "_state"),
    ],
)
def test_a_bad_config_names_its_culprit(config, culprit):
    reply = ask(SessionService(), "create", config=config)
    assert code(reply) == "invalid_config" and culprit in reply["error"]["message"]


def test_a_destroyed_session_is_unknown_and_makes_room(make, client):
    service = make(max_sessions=1)
    in_round(service)
    assert code(ask(service, "create", "second")) == "too_many_sessions"
    assert code(ask(service, "create", config=CONFIG)) == code(ask(service, "destroy")) == "ok"
    assert client.keys() == []
    for op in "state", "legal_actions", "reset", "destroy":
        assert code(ask(service, op)) == "unknown_session"
    assert code(ask(service, "create", "second")) == "ok"


def test_an_idle_session_expires_and_one_in_use_does_not(make, client):
    service = make(idle_seconds=1.5)
    in_round(service)
    ask(service, "create", "busy")

    def only_the_busy_one_is_left():
        assert code(ask(service, "state", "busy")) == "ok"
        return service.live == 1 and not client.exists(STATE_KEY, LOG_KEY)

    wait_until(only_the_busy_one_is_left, "expiry")
    time.sleep(0.3)
    assert only_the_busy_one_is_left() and code(ask(service, "state")) == "unknown_session"


def test_a_game_cannot_grow_its_log_for_ever(make, monkeypatch):
    monkeypatch.setattr(service_module, "MAX_STEPS_A_GAME", 3)
    service = make()
    in_round(service)
    assert code(ask(service, "step", at=3, action=shuffle(0))) == "too_many_moves"
    ask(service, "reset")
    assert code(ask(service, "step", at=4, action=SELECT)) == "ok"


def test_redis_has_the_state_hash_time_and_log_before_the_reply(client):
    before = time.time()
    reply = in_round(SessionService(client))
    stored = client.hgetall(STATE_KEY)
    assert Game.from_bytes(stored[b"state"]).hash() == stored[b"hash"].decode() == reply["hash"]
    assert before <= float(stored[b"time"]) <= time.time()
    assert [json.loads(step) for step in client.lrange(LOG_KEY, 0, -1)] == [
        [SELECT],
        [shuffle(0)],
        [shuffle(1)],
    ]


def test_any_worker_takes_over_and_none_answers_from_an_old_copy(client):
    first, second = SessionService(client), SessionService(client)
    reply = in_round(first)
    assert ask(second, "step", at=2, action=shuffle(1)) == reply
    later = ask(second, "step", at=3, action=shuffle(2))
    assert code(ask(first, "step", at=3, action=shuffle(3))) == "stale"
    assert ask(first, "state") == later
    assert (count(first, "session_cache_hits_total"), count(first, "session_cache_misses_total")) == (4, 1)

    # Another game under the same name, at the same step.
    ask(second, "destroy")
    ask(second, "create", config={"seed": "OTHER"})
    for at, action in enumerate([SELECT, *map(shuffle, range(3))]):
        ask(second, "step", at=at, action=action)
    assert ask(first, "step", at=4, action=shuffle(0))["state"] == ask(second, "state")["state"]
    ask(second, "destroy")
    assert code(ask(first, "step", at=5, action=SELECT)) == "unknown_session"


def test_workers_that_race_never_both_advance(client):
    services = [SessionService(client) for _ in range(4)]
    in_round(services[0], 1)
    accepted, barrier = [], threading.Barrier(len(services))

    def race(number):
        for at in range(1, 60):
            barrier.wait(60)
            if ask(services[number], "step", at=at, action=shuffle(number))["ok"]:
                accepted.append((at, number))

    threads = [threading.Thread(target=race, args=(number,)) for number in range(len(services))]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert [at for at, _ in accepted] == list(range(1, 60))
    game = Game(SEED)
    for action in SELECT, *(shuffle(number) for _, number in accepted):
        game.step(action)
    assert ask(services[0], "state")["hash"] == game.hash() and client.llen(LOG_KEY) == 60


def test_a_full_worker_still_takes_sessions_over(client):
    roomy, full = SessionService(client), SessionService(client, max_sessions=1)
    replies = {name: ask(roomy, "create", name) for name in "abc"}
    assert [ask(full, "state", name) for name in "abca"] == [replies[name] for name in "abca"]
    assert full.live == 1


@pytest.mark.parametrize("field, damage", [("state", b"x"), ("state", Game("B").to_bytes()), ("hash", b"0")])
def test_a_state_that_fails_its_hash_is_rebuilt_from_the_seed_and_the_log(client, field, damage):
    first, second = SessionService(client), SessionService(client)
    ask(first, "create")
    ask(first, "step", at=0, action=SELECT)
    ask(first, "reset")
    reply = ask(first, "step", at=2, action={"type": "SelectBlind"})
    client.hset(STATE_KEY, field, damage)
    assert ask(second, "state") == reply and count(second, "session_rebuilds_total") == 1
    assert Game.from_bytes(client.hget(STATE_KEY, "state")).hash() == reply["hash"]


def test_a_session_beyond_repair_says_so_and_can_be_destroyed(client):
    in_round(SessionService(client))
    client.hset(STATE_KEY, "state", b"x")
    client.rpop(LOG_KEY)
    service = SessionService(client)
    assert code(ask(service, "state")) == "damaged_session"
    client.hset(STATE_KEY, "header", b"{")
    assert [code(ask(service, op)) for op in ("state", "destroy", "create")] == [
        "damaged_session",
        "ok",
        "ok",
    ]


def test_nothing_is_acknowledged_while_redis_is_down(redis_server):
    service = SessionService(connect(redis_server.url))
    reply = in_round(service)
    redis_server.kill()
    assert code(ask(service, "step", at=3, action=shuffle(2))) == "unavailable"
    redis_server.start()
    assert ask(service, "state") == reply
    assert ask(service, "step", at=3, action=shuffle(2))["at"] == 4


def test_names_are_only_text(client):
    service, names = SessionService(client), ["a", "a:log", "*", "{a}", "♠ \n\0'", "A"]
    hashes = [ask(service, "create", name)["hash"] for name in names]
    assert [ask(SessionService(client), "state", name)["hash"] for name in names] == hashes
    assert len(set(hashes)) == len(names)
