import json
import shutil
import signal
import stat
import threading
import urllib.request

import pytest
import redis
import zmq

from balatro_cluster.keys import Keys
from balatro_cluster.sessions.cache import session_keys
from balatro_cluster.sessions.protocol import MAX_MESSAGE_BYTES, Code
from balatro_cluster.workers import Client, SessionError
from balatro_cluster.workers.registry import live_workers
from balatro_cluster.workers.sockets import Listener
from balatro_engine import Game
from tests.support import ROOT, free_port
from tests.workers.support import SEED, SELECT, code, shuffle

CREATE = {"v": 1, "op": "create", "session": "s1", "config": {"seed": SEED, "deck": "b_red", "stake": 1}}


@pytest.fixture
def dial():
    context = zmq.Context()
    sockets = []

    def connect(address, kind=zmq.REQ):
        sockets.append(socket := context.socket(kind))
        socket.rcvtimeo = 60_000
        socket.connect(address)
        return socket

    yield connect
    context.destroy(linger=0)


def exchange(socket, *frames):
    socket.send_multipart([f if isinstance(f, bytes) else json.dumps(f).encode() for f in frames])
    return json.loads(socket.recv_multipart()[-1])


@pytest.mark.parametrize("kind, envelope", [(zmq.REQ, []), (zmq.DEALER, []), (zmq.DEALER, [b""])])
def test_req_and_dealer_sockets_get_one_frame_back(serve, dial, kind, envelope):
    socket, game = dial(serve().address, kind), Game(SEED)
    assert exchange(socket, *envelope, CREATE)["at"] == 0
    game.step(SELECT)
    step = {"v": 1, "op": "step", "session": "s1", "at": 0, "action": SELECT, "id": ["any", 7]}
    assert exchange(socket, *envelope, step) == {
        "ok": True,
        "session": "s1",
        "at": 1,
        "state": game.view(),
        "hash": game.hash(),
        "retry_count": 0,
        "id": ["any", 7],
    }


def test_bad_messages_get_their_code_and_the_worker_carries_on(serve, dial):
    socket = dial(serve().address)
    state = {"v": 1, "op": "state", "session": "s1"}
    batch = {"v": 1, "op": "batch_open", "session": "b", "engine": "?", "env": "", "settings": {}}
    for expected, *frames in [
        ("bad_request", b""),
        ("bad_request", b"\xff\x00"),
        ("bad_request", b'{"v": 1, "op": "sta'),
        ("bad_request", b"[" * 100_000),
        ("bad_request", b'{"v": 1, "op": "state", "session": "\\ud800"}'),
        ("bad_request", b'{"v": 1, "op": "state", "session": "s", "id": NaN}'),
        ("bad_request", [CREATE]),
        ("bad_request", {"op": "state", "session": "s1"}),
        ("bad_request", state | {"op": ["state"]}),
        ("bad_request", state | {"session": "s" * 129}),
        ("bad_request", state | {"reveal": True}),
        ("bad_request", state | {"op": "step", "action": SELECT}),
        ("bad_request", state | {"op": "step", "at": True, "action": SELECT}),
        ("bad_request", state, b"more"),
        ("unsupported_version", state | {"v": 2}),
        ("unsupported_version", state | {"v": True}),
        ("unsupported_version", batch | {"size": 1, "first": 0, "total": 1}),
        ("unknown_session", state),
        ("unknown_session", state | {"op": "batch_step", "at": 0, "actions": [0]}),
        ("message_too_large", state | {"id": "x" * MAX_MESSAGE_BYTES}),
        ("message_too_large", state, b"x" * 5 * MAX_MESSAGE_BYTES),
    ]:
        reply = exchange(socket, *frames)
        assert code(reply) == expected and 0 < len(reply["error"]["message"]) < 300, frames[0][:80]
    assert exchange(socket, state | {"id": 5})["id"] == 5
    assert exchange(socket, CREATE)["ok"]


def test_the_protocol_page_lists_every_code_and_its_example_runs(serve):
    page = (ROOT / "docs/protocol.md").read_text()
    assert [name for name in Code if f"| `{name}` |" not in page] == []
    example = page.split("```python\n")[1].split("```")[0]
    exec(example.replace("tcp://127.0.0.1:5555", serve().address))


def test_metrics_are_served(serve, redis_url):
    worker = serve(redis=redis_url, metrics="0")
    with Client(worker.address) as client:
        session = client.create(seed=SEED)
        session.step(SELECT)
        session.refresh()
        with pytest.raises(SessionError):
            client.attach("nobody")
    assert worker.metrics.startswith("http://127.0.0.1:")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(worker.metrics) as page:
        lines = page.read().decode().splitlines()
    assert {
        'game_engine_action_duration_ms_bucket{le="+Inf"} 1.0',
        "session_sync_duration_ms_count 2.0",
        "session_cache_hits_total 2.0",
        "sessions_live 1.0",
        'request_errors_total{code="unknown_session"} 1.0',
    } <= set(lines)


@pytest.mark.parametrize(
    "arguments, culprit",
    [
        (["--bind", "tcp://0.0.0.0:5555"], "CURVE"),
        (["--bind", "tcp://*:5555"], "CURVE"),
        (["--bind", "tcp://[::]:5555"], "CURVE"),
        (["--bind", "5555"], "tcp://127.0.0.1:5555"),
        (["--bind", "tcp://127.0.0.1:99999"], "99999"),
        (["--keys", "nowhere"], "server.key_secret"),
        (["--metrics", "soon"], "--metrics"),
        (["--redis", "redis://:secret@127.0.0.1:{port}"], "cannot use Redis at 127.0.0.1"),
    ],
)
def test_a_worker_refuses_to_start_wrongly(cli, arguments, culprit):
    arguments = [argument.format(port=free_port()) for argument in arguments]
    status, _, err = cli("worker", "--bind", "tcp://127.0.0.1:*", *arguments)
    assert status == 2 and culprit in err and "secret@" not in err


def test_a_port_in_use_is_named(cli, serve):
    address = serve().address
    status, _, err = cli("worker", "--bind", address)
    assert status == 2 and f"cannot listen on {address}" in err


def test_keys_are_private_and_never_replaced(cli, tmp_path):
    assert cli("keys", tmp_path / "k").status == 0
    made = {path: path.read_bytes() for path in (tmp_path / "k").iterdir()}
    assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o600}
    assert "Kept" in cli("keys", tmp_path / "k").out
    assert made == {path: path.read_bytes() for path in (tmp_path / "k").iterdir()}


def test_only_holders_of_the_keys_are_served(serve, keys, tmp_path):
    address = serve(keys=keys).address
    stranger = Keys(tmp_path / "stranger")
    stranger.generate()

    def refusal(folder):
        with Client(address, keys=folder, timeout=1, patience=1) as client, pytest.raises(SessionError) as e:
            client.create("intruder")
        return e.value.code

    assert refusal(None) == refusal(stranger.folder) == "timeout"
    shutil.copy(keys.folder / "server.key", stranger.folder)
    assert refusal(stranger.folder) == "timeout"
    shutil.copy(keys.folder / "client.key_secret", stranger.folder)
    with Client(address, keys=stranger.folder) as client:
        assert client.request({"op": "status"})["sessions"] == 0


def test_a_step_whose_reply_is_lost_is_made_once(serve, dial):
    worker, relayed = dial(serve().address), []

    def lose_every_other_reply(listener):
        while len(relayed) < 8 and (received := listener.receive(60)):
            envelope, frames = received
            worker.send_multipart(frames)
            relayed.append(worker.recv())
            if len(relayed) % 2 == 0:
                listener.socket.send_multipart([*envelope, relayed[-1]])

    with Listener("tcp://127.0.0.1:*") as listener, Client(listener.address, timeout=0.5) as client:
        relay = threading.Thread(target=lose_every_other_reply, args=(listener,))
        relay.start()
        session = client.create(seed=SEED)
        assert session.step(SELECT)["phase"] == "selecting_hand" and session.at == 1
        assert session.reset()["phase"] == "blind_select" and session.at == 2
        session.destroy()
        relay.join()
    assert relayed[0:6:2] == relayed[1:6:2]


def test_a_client_gives_up_with_the_cause():
    address = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(SessionError, match=f"{address}: nothing answers") as error:
        Client(address, timeout=1, patience=1).create()
    assert error.value.code == "timeout"


def test_no_acknowledged_step_is_lost_or_doubled_when_a_worker_and_redis_are_killed(spawn, redis_server):
    first, second = (spawn("--redis", redis_server.url) for _ in range(2))
    store, game = redis.Redis.from_url(redis_server.url), Game(SEED)

    def havoc():
        first.kill()
        redis_server.kill()
        redis_server.start()

    with Client([first.address, second.address], patience=120) as client:
        assert live_workers(store) == sorted([first.address, second.address])
        session, killer = client.create("s", seed=SEED), threading.Thread(target=havoc)
        for number, action in enumerate([SELECT, *map(shuffle, range(399))]):
            if number == 100:
                killer.start()
            session.step(action)
            game.step(action)
            assert (session.at, session.hash) == (number + 1, game.hash())
        killer.join()
    assert store.llen(session_keys("s")[1]) == 400
    second.process.send_signal(signal.SIGTERM)
    assert second.process.wait(60) == 0 and second.address not in live_workers(store)
