"""The mod in LÖVE against real pyzmq and watchdog, when things go wrong."""

import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from balatro_cluster.real import link as link_module
from balatro_cluster.real.driver import GameDriver
from balatro_cluster.real.install import ModSettings
from balatro_cluster.real.link import GameUnavailable
from balatro_cluster.real.settings import GameSettings
from tests.real_game.conftest import PASSWORD
from tests.support import free_port, wait_until


@pytest.fixture
def said(tmp_path):
    """Waits for the game to print some words."""
    return lambda words: wait_until(
        lambda: words in (tmp_path / "game.log").read_text(), f"the game to say {words}"
    )


def test_a_message_that_raises_no_file_event_is_heard(open_link, tmp_path):
    """As under WSL. Here it arrives with a folder that takes the watched one's place."""
    link, other = open_link("files"), tmp_path / "other"
    other.mkdir()
    hello = {"boot": "1", "ready": True, "mod": "1", "lua": "1", "locked": [], "heap_mb": 1, "moveables": 0}
    (other / "game.1.1.json").write_text(json.dumps({"v": 1, "op": "hello"} | hello))
    other.rename(link.address)
    assert link.wait_until_ready("game", 30).boot == "1"


def play(table, recorded, count):
    table.begin(recorded.config)
    for move in recorded.moves[:count]:
        table.step(move)


def test_a_game_killed_mid_action_loses_no_step_and_doubles_none(
    transport, recorded, open_link, start_game, tmp_path
):
    link = open_link(transport)
    game = start_game(connect=link.address)
    table = GameDriver("game", link, tmp_path, GameSettings())
    recorded.faults[5] = ["hold"]
    play(table, recorded, 4)

    with ThreadPoolExecutor() as pool:
        reply = pool.submit(table.step, recorded.moves[4])
        assert recorded.holding.wait(120)
        game.kill()
        start_game(connect=link.address)
        reply.result()
    table.step(recorded.moves[5])

    assert recorded.runs == [recorded.moves[:5], recorded.moves[:6]]
    assert table.journal.actions == recorded.moves[:6]


@pytest.mark.parametrize("lands", ["while Python is away", "after it is back"])
def test_python_that_comes_back_mid_action_gets_the_reply(
    transport, lands, recorded, open_link, start_game, tmp_path
):
    link = open_link(transport)
    start_game(connect=link.address)
    recorded.faults[5] = ["hold"]
    table = GameDriver("game", link, tmp_path, GameSettings())
    play(table, recorded, 4)
    with ThreadPoolExecutor() as pool:
        lost = pool.submit(table.step, recorded.moves[4])
        assert recorded.holding.wait(120)
        link.close()
        assert isinstance(lost.exception(), GameUnavailable)

        if lands == "while Python is away":
            recorded.released.set()
        table = GameDriver("game", open_link(link.address), tmp_path, GameSettings())
        table.hello()
        reply = pool.submit(table.step, recorded.moves[4])
        time.sleep(0.1)
        recorded.released.set()
        reply.result()
    table.step(recorded.moves[5])

    assert recorded.runs == [recorded.moves[:6]]


def test_a_wrong_password_is_named_on_both_sides(recorded, open_link, start_game, said):
    link = open_link("zmq")
    start_game(connect=link.address, password="open barley")
    said("Python refused the password")
    with pytest.raises(GameUnavailable, match="wrong password"):
        link.wait_until_ready("game", 0.1)


def test_a_protocol_mismatch_is_named_on_both_sides(transport, recorded, open_link, start_game, monkeypatch):
    link = open_link(transport)
    start_game(connect=link.address)
    link.wait_until_ready("game", 120)
    reply = link.request("game", {"v": 2, "op": "probe"}, 120)
    assert reply["error"]["code"] == "unsupported_version"
    assert "speaks protocol 1, not 2" in reply["error"]["message"]

    monkeypatch.setattr(link_module, "PROTOCOL", 2)
    wait_until(lambda: link.presence("game").problem, "the next hello")
    with pytest.raises(GameUnavailable, match="its mod speaks protocol 1, and this release speaks 2; run"):
        link.request("game", {"op": "probe"}, 0.1)


def test_half_written_files_are_named_and_the_run_goes_on(recorded, open_link, start_game, tmp_path):
    link = open_link("files")
    start_game(connect=link.address)
    table, presence = GameDriver("game", link, tmp_path, GameSettings()), link.presence("game")
    play(table, recorded, 2)

    for name, problem in [
        ("game.cut.1.json", "game.cut.1.json is half-written"),
        ("game.request", "the request is half-written or not JSON: the text ends early"),
    ]:
        (tmp_path / "draft").write_text('{"v": 1, "op": "step", "acti')
        (tmp_path / "draft").rename(tmp_path / "mail box" / name)
        wait_until(lambda problem=problem: problem in (presence.problem or ""), problem)

    table.step(recorded.moves[2])
    assert recorded.runs == [recorded.moves[:3]]


def test_the_mod_gives_up_on_a_silent_peer_and_keeps_running(recorded, open_link, start_game, said):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        start_game(connect=address, silence_seconds=0.5)
        said("Python has gone silent")
    assert open_link(address).wait_until_ready("game", 120).game == "1.0.1o-STANDIN"


def test_heartbeats_keep_a_connection_open_through_idleness_and_a_long_frame(
    recorded, open_link, start_game, tmp_path
):
    link = open_link("zmq")
    game = start_game(connect=link.address, silence_seconds=2)
    link.wait_until_ready("game", 120)
    game.send_signal(signal.SIGSTOP)
    time.sleep(2.1)
    game.send_signal(signal.SIGCONT)
    until = time.monotonic() + 2.1
    wait_until(lambda: link.presence("game").heard_at > until, "another hello")
    assert "reconnecting" not in (tmp_path / "game.log").read_text()


def test_a_large_request_arrives_whole(recorded, open_link, start_game):
    link = open_link("zmq")
    start_game(connect=link.address)
    name = "é🂡" * 20_000
    reply = link.request("game", {"op": "step", "session": name}, 120)
    assert reply["error"]["message"] == f'this game has no session "{name}"'


def test_a_game_started_by_hand_reads_the_settings_file(recorded, open_link, start_game, mods):
    address = f"tcp://127.0.0.1:{free_port()}"
    (mods / "rlbridge.settings").write_text(
        json.dumps(ModSettings(connect=address, password=PASSWORD).model_dump())
    )
    start_game(password="")
    assert open_link(address).wait_until_ready("game", 120).lua.startswith("LuaJIT")


def test_the_link_refuses_to_leave_loopback_and_names_a_busy_port(open_link):
    with pytest.raises(ValueError, match="not encrypted"):
        open_link("tcp://0.0.0.0:5571")
    with pytest.raises(OSError, match="cannot listen for games"):
        open_link(open_link("zmq").address)
