"""The REST API, and who may use it."""

import json
import os
import shutil
from urllib.parse import quote

import httpx2
import jsonschema
import pytest

from balatro_cluster.sessions.api_names import Position, to_api, to_engine
from balatro_cluster.store.redis import connect
from balatro_cluster.training.runs.folder import RunFolder, Strength
from balatro_cluster.workers import Client
from balatro_cluster.workers.processes import child_workers
from balatro_cluster.workers.registry import announced
from balatro_engine import Game
from balatro_engine.actions import ALL_ACTION_NAMES
from balatro_envs.replays.format import run_from_bytes
from tests.support import ROOT
from tests.web.requesting import SELECT, client_of, refusal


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
        ('{"session": "\\ud800"}', (400, "bad_request")),
        ('{"\\ud800": 1}', (400, "bad_request")),
        ('{"config": {"seed": "\\ud800"}}', (400, "invalid_config")),
        pytest.param(" " * 1_000_001, (413, "message_too_large"), id="large"),
    ],
)
def test_a_bad_request_gets_a_code(api, body, expected):
    response = api.post("/api/sessions", content=body, headers={"Content-Type": "application/json"})
    assert refusal(response) == expected


@pytest.mark.parametrize("kind", ["application/json", "application/x-www-form-urlencoded"])
@pytest.mark.parametrize(
    "body", [b"{", b"seed=A", b"[]", b"\xff\xfe\xfd", pytest.param(b"[" * 100_000, id="deep")]
)
def test_a_body_that_is_not_a_json_object_gets_the_protocols_error(api, body, kind):
    for path in "/api/sessions", "/api/sessions/s/act", "/api/sessions/s/reset":
        response = api.post(path, content=body, headers={"Content-Type": kind})
        assert refusal(response) == (400, "bad_request")
        assert "must be a JSON object" in response.json()["error"]["message"]


def test_the_documentation_has_the_schema_and_an_example_of_every_action(api):
    document = api.get("/openapi.json").json()
    schema = document["components"]["schemas"]["Act"]["properties"]["action"]
    validator, position = jsonschema.Draft202012Validator(schema), Position("Small", ("j_joker",), 2)
    body = document["paths"]["/api/sessions/{session}/act"]["post"]["requestBody"]
    examples = [each["value"]["action"] for each in body["content"]["application/json"]["examples"].values()]
    assert len(examples) == len(schema["oneOf"])
    moves = [move for example in examples for move in to_engine(example, position)]
    assert {move.type for move in moves} == set(ALL_ACTION_NAMES)
    for action in *examples, *(to_api(move, position) for move in moves):
        validator.validate(action)
    assert not validator.is_valid({"type": "buy", "area": "hand", "index": 0})


def test_a_wrong_route_or_method_gets_the_protocols_error(api):
    assert refusal(api.get("/api/nothing")) == (404, "not_found")
    assert refusal(api.put("/api/runs")) == (405, "bad_request")


@pytest.mark.parametrize("name", ["x/legal_actions", "a\nb", "a\n", "a\0", ".", "..", "a/../b"])
def test_a_session_that_no_route_could_reach_is_not_created(api, name):
    assert refusal(api.post("/api/sessions", json={"session": name})) == (400, "bad_request")
    assert api.get("/api/sessions").json() == []


@pytest.mark.parametrize("name", ["legal_actions", "x/act", "x/reset", "/", "a//b/", "a b?c#d", "...", "♠"])
def test_every_other_session_can_be_reached(api, name):
    path = f"/api/sessions/{quote(name)}"
    api.post("/api/sessions", json={"session": name})
    replies = (
        *(api.get(path), api.get(f"{path}/legal_actions"), api.post(f"{path}/act", json={"action": SELECT})),
        *(api.post(f"{path}/reset"), api.delete(path)),
    )
    assert [reply.json()["session"] for reply in replies] == [name] * 5


def test_folders_whose_names_are_not_utf_8_are_listed_and_named_in_errors(tmp_path):
    out = tmp_path / os.fsdecode(b"r\xfcns")
    run = shutil.copytree(ROOT / "tests/samples/run-1", out / os.fsdecode(b"caf\xe9-1"))
    api = client_of(out)
    assert [run["name"] for run in api.get("/api/runs").json()] == ["caf\\xe9-1"]
    assert api.get("/").status_code == api.get("/play").status_code == 200
    session = {"session": api.post("/page/tables", json={"config": {}, "moves": [SELECT]}).json()["session"]}

    def hint():
        return api.post("/page/table/hint", params=session, json={"at": 1, "agent": "runs/caf\\xe9-1"})

    (run / "best.safetensors").write_text("damaged")
    assert "not a usable policy" in hint().json()["error"]["message"]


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
        folder.metrics.write_text(
            json.dumps({"steps": 64, "episodes/count": 2, "episodes/win_rate": 0.5}) + '\n{"steps": 12'
        )
        assert listed() == ("mine-1", "running", 64, 0.5)
    assert listed() == ("mine-1", "killed", 64, 0.5)


@pytest.mark.parametrize("games", ["episodes", "real_episodes"])
def test_a_runs_best_figure_is_the_saved_policys_own_and_its_latest_is_pooled(api, tmp_path, games):
    with RunFolder.create(tmp_path, "mine") as folder:
        folder.state.best = Strength(steps=9, games=1254, win_rate=0.014, mean_return=0)
        folder.state.measured = Strength(steps=9, games=200, win_rate=0.755, mean_return=0, validated=True)
        folder.save_state()
    lines = ({"steps": 9, f"{games}/count": 19, f"{games}/win_rate": rate} for rate in (0.0, 1.0))
    folder.metrics.write_text("\n".join(map(json.dumps, lines)))
    (run,) = api.get("/api/runs").json()
    assert (run["best_win_rate"], run["best_games"], run["best_validated"]) == (0.755, 200, True)
    assert (run["win_rate"], run["win_rate_games"]) == (0.5, 38)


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
