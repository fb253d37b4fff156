"""The REST API, and who may use it."""

import json
import shutil

import httpx2
import pytest
from fastapi.testclient import TestClient

from balatro_cluster.dashboard.overview import Overview
from balatro_cluster.dashboard.tables import Tables
from balatro_cluster.store.redis import connect
from balatro_cluster.training.runs.folder import RunFolder
from balatro_cluster.workers import Client
from balatro_cluster.workers.processes import child_workers
from balatro_cluster.workers.registry import announced
from balatro_engine import Game
from balatro_envs.replays.format import run_from_bytes
from balatro_rl.web.server import create_app
from tests.support import ROOT

SELECT = {"type": "select_blind"}


def client_of(out, redis_url=None):
    return TestClient(create_app(Overview(out, redis_url)), base_url="http://127.0.0.1:8000")


@pytest.fixture
def api(tmp_path):
    return client_of(tmp_path)


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def test_a_session_from_creation_to_its_end(api):
    game, path = Game("7LB2WVPK"), "/api/sessions/a/b"
    created = api.post("/api/sessions", json={"session": "a/b", "config": {"seed": "7LB2WVPK"}}).json()
    assert created["state"] == game.view()
    assert api.get(f"{path}/legal_actions").json()["actions"] == [a.to_dict() for a in game.legal_actions()]
    game.step(SELECT)
    for _resent in range(2):
        assert api.post(f"{path}/act", json={"action": SELECT, "at": 0}).json()["hash"] == game.hash()
    game.step({"type": "play", "cards": [0]})
    api.post(f"{path}/act", json={"action": {"type": "PlayHand", "cards": [0]}})
    assert api.get(path).json()["state"] == game.view()
    assert refusal(api.post(f"{path}/act", json={"action": SELECT})) == (422, "illegal_action")
    assert refusal(api.post(f"{path}/act", json={"action": SELECT, "at": 0})) == (409, "stale")
    assert api.post(f"{path}/reset").json()["state"] == created["state"]
    assert api.get("/api/sessions").json() == [{"session": "a/b", "at": 3, "config": {"seed": "7LB2WVPK"}}]
    assert api.delete(path).json()["ok"]
    assert refusal(api.get(path)) == (404, "unknown_session")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('{"config": {"deck": "pink"}}', (400, "invalid_config")),
        ('{"sesion": "s"}', (400, "bad_request")),
        ('{"session": ""}', (400, "bad_request")),
        ("{", (400, "bad_request")),
        pytest.param(" " * 1_000_001, (413, "message_too_large"), id="large"),
    ],
)
def test_a_bad_request_gets_a_code(api, body, expected):
    response = api.post("/api/sessions", content=body, headers={"Content-Type": "application/json"})
    assert refusal(response) == expected


def test_with_redis_the_sessions_are_those_of_the_workers(tmp_path, redis_url):
    api = client_of(tmp_path, redis_url)
    with child_workers(1, redis_url) as (worker,), Client(worker.address) as client:
        name = api.post("/api/sessions").json()["session"]
        state = client.attach(name).step(SELECT)
        assert api.get(f"/api/sessions/{name}").json()["state"] == state
        assert api.get("/api/sessions").json() == [{"session": name, "at": 1, "config": {}}]
        with connect(redis_url) as redis, announced(redis, worker.address):
            (listed,) = api.get("/api/workers").json()
        assert (listed["address"], listed["sessions"]) == (worker.address, 1)


def test_a_win_is_listed_and_downloaded(won_run):
    api = client_of(won_run[0])
    (win,) = (win for win in api.get("/api/leaderboard").json() if win["goal"] == "run")
    assert run_from_bytes(api.get(f"/api/leaderboard/{win['file']}").content) == won_run[1]
    assert api.get("/api/leaderboard/gone").status_code == api.get("/watch/gone").status_code == 404


def test_a_run_is_running_only_while_a_trainer_holds_it(api, tmp_path):
    def listed():
        (run,) = api.get("/api/runs").json()
        return run["name"], run["status"], run["steps"], run["win_rate"]

    with RunFolder.create(tmp_path, "mine") as folder:
        folder.save_state()
        folder.metrics.write_text(json.dumps({"steps": 64, "episodes/win_rate": 0.5}) + '\n{"steps": 12')
        assert listed() == ("mine-1", "running", 64, 0.5)
    assert listed() == ("mine-1", "killed", 64, 0.5)


def test_a_table_keeps_a_drawn_seed_secret_and_takes_hints_only_from_known_agents(api, tmp_path):
    (tmp_path / "mine-1").mkdir()
    shutil.copy(ROOT / "tests/samples/policy-1.safetensors", tmp_path / "mine-1/best.safetensors")
    table = api.post("/page/tables", json={"config": {}, "moves": [SELECT]}).json()
    assert table["about"]["seed"] is None

    def hint(agent):
        return api.post(
            "/page/table/hint", params={"session": table["session"]}, json={"at": 1, "agent": agent}
        )

    assert 0 < hint("runs/mine-1").json()["options"][0]["probability"] <= 1
    assert hint("random").json()["words"]
    assert refusal(hint(str(tmp_path / "mine-1"))) == (400, "bad_request")
    assert refusal(api.post("/page/tables", json={"config": {}, "moves": [SELECT] * 2}))[0] == 422
    assert len(api.get("/api/sessions").json()) == 1


def test_a_replay_of_a_secret_seed_waits_for_the_end_and_must_be_that_game(api):
    session = {"session": api.post("/page/tables", json={"config": {}, "moves": [SELECT]}).json()["session"]}

    def download(*moves):
        return api.post("/page/table/replay", params=session, json={"moves": moves})

    assert "secret seed" in download(SELECT).json()["error"]["message"]
    give_up = {"type": "restart_run"}
    ended = api.post("/page/table/move", params=session, json={"at": 1, "action": give_up}).json()
    assert run_from_bytes(download(SELECT, give_up).content).header.seed == ended["about"]["seed"]
    assert "do not lead" in download(give_up).json()["error"]["message"]


def test_a_selection_with_a_face_down_card_has_no_hand_type(api, monkeypatch):
    hand = ["S_A", "H_A", {"key": "C_A", "face_down": True}]
    game = Game.from_view({"phase": "selecting_hand", "hand": hand}, "A")
    monkeypatch.setattr(Tables, "_game_at", lambda *_: game)

    def hand_type(*cards):
        return api.post("/page/table/hand", params={"session": "s"}, json={"at": 0, "cards": cards})

    assert [hand_type(0, 1).json(), hand_type(0, 2).json()] == [{"type": "Pair"}, {"type": None}]
    assert hand_type(7).status_code == 400


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
        {"Host": "elsewhere.invalid:8000", "Origin": "http://elsewhere.invalid:8000"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
    ],
)
def test_other_origins_are_refused(api, headers):
    assert refusal(api.post("/api/sessions", headers=headers)) == (403, "forbidden")
    assert refusal(api.get("/api/leaderboard", headers=headers)) == (403, "forbidden")
    assert api.get("/api/sessions", headers={"Origin": "http://127.0.0.1:8000"}).json() == []


def test_an_address_beyond_loopback_needs_a_token(cli):
    refused = cli("web", "--host", "0.0.0.0")
    assert refused.status == 2
    assert "needs --token" in refused.err


def test_with_a_token_every_request_needs_it(serving, tmp_path):
    with (
        serving("--out", tmp_path, "--token", "s3+cret") as url,
        httpx2.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        for path in "/", "/docs", "/api/runs", "/?token=wrong":
            assert refusal(client.get(path)) == (401, "unauthorized")
        assert client.get("/api/runs", headers={"Authorization": "Bearer s3+cret"}).json() == []
        assert client.get("/?token=s3+cret", follow_redirects=True).url == url
        assert client.get("/api/runs").json() == []
        assert client.get("/api/runs", headers={"Origin": "http://elsewhere.invalid"}).status_code == 403
