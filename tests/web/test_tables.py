"""Games played by hand, as the pages ask for them."""

import json
import shutil

import pytest

from balatro_cluster.dashboard import files
from balatro_cluster.dashboard.overview import Overview
from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.cache import session_keys
from balatro_cluster.sessions.service import SessionService
from balatro_cluster.sessions.session import Header
from balatro_cluster.store.redis import connect
from balatro_engine import Game
from tests.saves.writer import readable_real_saves, real_save
from tests.support import ROOT
from tests.web.requesting import SELECT, client_of, refusal
from tests.workers.support import ask

DISCARD = {"type": "discard", "cards": [0]}


@pytest.fixture
def tables(tmp_path):
    return Overview(tmp_path).tables


def moves_shown(table):
    return [scene["action"] for scene in table["scenes"][:-1]]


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
    assert hint("random").json()["plan"][0]["words"]
    assert refusal(hint(str(tmp_path / "mine-1"))) == (400, "bad_request")
    assert refusal(api.post("/page/tables", json={"config": {}, "moves": [SELECT] * 2}))[0] == 422
    assert len(api.get("/api/sessions").json()) == 1


def test_a_replay_of_a_secret_seed_waits_for_the_end(tables):
    name = tables.open({}, [SELECT])["session"]
    with pytest.raises(ValueError, match="secret seed"):
        tables.replay(name)
    ended = tables.move(name, 1, {"type": "restart_run"})
    assert tables.replay(name).header.seed == ended["about"]["seed"]


def test_a_secret_seed_that_an_undo_takes_back_stays_seen(tables, tmp_path):
    name = tables.open({}, [])["session"]
    ended = tables.move(name, 0, {"type": "restart_run"})["about"]
    assert not ended["seed_seen"] and not tables.replay(name).header.rewound
    tables.undo(name, 1)
    about = Overview(tmp_path).tables.look(name)["about"]
    assert (about["seed"], about["seed_seen"]) == (ended["seed"], True)


def test_a_run_that_values_afterstates_gives_hints_with_search_too(tmp_path):
    for run, sample in ("plain", "policy-1"), ("values", "policy-1-afterstate"), ("damaged", "eval-1"):
        (tmp_path / run).mkdir()
        shutil.copy(next(ROOT.glob(f"tests/samples/{sample}.*")), tmp_path / run / "best.safetensors")
    hints = Overview(tmp_path).hints
    runs = [name.removeprefix("runs/") for name in hints.agents() if name.startswith("runs/")]
    assert runs == ["damaged", "plain", "values", "values+search"]
    hint = hints.hint(Game.from_view({"shop": ["j_joker"], "money": 2}), "runs/values+search", 0)
    assert len(hint["options"]) == 2 and all(option["why"] for option in hint["options"])


def test_nothing_that_is_sent_of_a_game_tells_its_secrets(tables):
    name = tables.open({}, [SELECT])["session"]
    header, _ = tables.history(name)
    assert header.seed not in json.dumps([tables.look(name), tables.listing(9), tables.undo(name, 1)])

    hand = ["D_2", {"key": "S_A", "face_down": True}, {"key": "H_A", "face_down": True}, "C_3"]
    name = tables.open_save(Game.from_view({"hand": hand}))["session"]
    _, after = tables.move(name, 0, {"type": "sort", "by": "suit"})["scenes"]
    assert after["state"]["hand"][:2] == [{"face_down": True}] * 2


def test_a_new_hand_is_sorted_as_the_player_likes_it_and_undone_with_its_deal(tables):
    name = tables.open({"seed": "A"})["session"]
    assert moves_shown(tables.move(name, 0, SELECT, "suit")) == [SELECT, {"type": "sort", "by": "suit"}]
    assert moves_shown(tables.move(name, 2, DISCARD, "suit")) == [DISCARD]
    tables.undo(name, 3)
    tables.undo(name, 4)
    assert moves_shown(tables.look(name)) == []


def test_a_selection_with_a_face_down_card_has_no_hand_type(tables):
    hand = ["S_A", "H_A", {"key": "C_A", "face_down": True}]
    name = tables.open_save(Game.from_view({"hand": hand}))["session"]
    assert [tables.hand_type(name, 0, cards)["type"] for cards in ([0, 1], [0, 2])] == ["Pair", None]
    with pytest.raises(ValueError, match="past the end"):
        tables.hand_type(name, 0, [7])


@pytest.mark.parametrize("with_redis", [False, True])
def test_the_history_has_a_programs_moves_too_and_begins_again_at_a_reset(tmp_path, redis_url, with_redis):
    overview = Overview(tmp_path, redis_url if with_redis else None)
    tables, handle = overview.tables, overview.sessions.handle
    handle(protocol.Create(session="s", config={"seed": "A"}))
    handle(protocol.Step(session="s", at=0, action={"type": "SelectBlind"}))
    tables.move("s", 1, DISCARD)
    with pytest.raises(ValueError, match="cannot"):
        tables.move("s", 2, SELECT)
    assert moves_shown(tables.look("s")) == [SELECT, DISCARD]
    tables.undo("s", 2)
    with pytest.raises(ValueError, match="is at 3, not 2"):
        tables.undo("s", 2)
    assert moves_shown(tables.look("s")) == [SELECT]
    handle(protocol.Reset(session="s"))
    table = tables.look("s")
    assert (moves_shown(table), table["about"]["rewound"]) == ([], False)


def deal_on_the_page(api):
    return api.post("/page/tables", json={"config": {"seed": "A"}, "moves": []}).json()["session"]


def test_a_programs_moves_and_resets_in_a_game_from_the_page_outlive_the_server(api, tmp_path):
    path = f"/api/sessions/{deal_on_the_page(api)}"
    moved = api.post(f"{path}/act", json={"action": SELECT, "at": 0}).json()
    assert client_of(tmp_path).post(f"{path}/act", json={"action": SELECT, "at": 0}).json() == moved
    reset = api.post(f"{path}/reset", json={"config": {"seed": "B"}}).json()
    assert client_of(tmp_path).get(path).json()["hash"] == reset["hash"] == Game("B").hash()


@pytest.mark.parametrize("restarted", [False, True])
def test_a_deleted_session_stays_deleted_and_frees_its_name(api, tmp_path, restarted):
    api.post("/api/sessions", json={"session": "s", "config": {"seed": "A"}})
    api.post("/page/table/move?session=s", json={"at": 0, "action": SELECT})
    assert len(api.get("/page/tables").json()) == 1
    api = client_of(tmp_path) if restarted else api
    assert api.delete("/api/sessions/s").json()["ok"]
    assert refusal(api.get("/page/table?session=s&known=1")) == (404, "unknown_session")
    assert api.get("/page/tables").json() == []
    assert api.post("/api/sessions", json={"session": "s", "config": {"seed": "B"}}).json()["at"] == 0


def test_a_page_does_not_take_a_new_session_for_the_one_that_had_its_name(api):
    api.post("/api/sessions", json={"session": "s", "config": {"seed": "A"}})
    seen = {"session": "s", "id": api.get("/page/table?session=s").json()["id"]}
    assert api.get("/page/table", params=seen | {"known": 0}).json() == {"at": 0}
    api.delete("/api/sessions/s")
    api.post("/api/sessions", json={"session": "s", "config": {"seed": "B"}})
    assert refusal(api.post("/page/table/move", params=seen, json={"at": 0, "action": SELECT})) == (
        409,
        "stale",
    )
    assert api.get("/page/table", params=seen | {"known": 0}).json()["about"]["seed"] == "B"


def test_what_a_worker_does_to_a_game_from_the_page_lasts_too(tmp_path, redis_url):
    api, redis = client_of(tmp_path, redis_url), connect(redis_url)
    worker, name = SessionService(redis), deal_on_the_page(api)
    assert redis.ttl(session_keys(name)[0]) > 0
    moved = ask(worker, "step", name, at=0, action=SELECT)
    ask(worker, "state", name)
    assert [redis.ttl(key) for key in session_keys(name)] == [-1, -1]
    api.get(f"/api/sessions/{name}")
    redis.flushall()
    assert api.get(f"/api/sessions/{name}").json()["hash"] == moved["hash"]
    ask(worker, "destroy", name)
    assert api.get("/page/tables").json() == []
    assert refusal(api.get("/page/table", params={"session": name})) == (404, "unknown_session")


def test_a_damaged_session_that_began_from_a_save_is_played_again_from_there(tmp_path, redis_url):
    game, tables = Game.from_view({"hand": ["S_A", "H_2"], "money": 77}), Overview(tmp_path, redis_url).tables
    name = tables.open_save(game)["session"]
    tables.move(name, 0, DISCARD)
    game.step(DISCARD)
    with connect(redis_url) as redis:
        redis.hset(session_keys(name)[0], "state", "damaged")
    assert ask(Overview(tmp_path / "elsewhere", redis_url).sessions, "state", name)["hash"] == game.hash()


def test_every_real_save_opens_as_a_table_that_takes_a_move(tables):
    for name in readable_real_saves():
        game = Game.from_save(real_save(name))
        table = tables.open_save(game)
        for move in game.legal_actions()[:1]:  # One of them is of a lost game.
            game.step(move)
            tables.move(table["session"], 0, move.to_dict())
        assert Header.game_after(*tables.history(table["session"])).hash() == game.hash()


def test_a_game_goes_on_with_a_warning_where_it_cannot_be_kept(tables, tmp_path):
    (tmp_path / "web").write_text("in the way")
    table = tables.open({"seed": "A"})
    assert "cannot be saved" in table["warning"]
    assert moves_shown(tables.move(table["session"], 0, SELECT)) == [SELECT]


def test_a_kept_game_of_the_first_format_opens_and_a_damaged_one_is_named(tables, tmp_path):
    shutil.copytree(ROOT / "tests/web/samples/games-1", tmp_path / "web/games")
    (game,) = tables.listing(9)
    assert moves_shown(tables.look(game["session"])) == [SELECT, DISCARD]
    (file,) = (tmp_path / "web/games").iterdir()
    file.write_text(file.read_text()[:-9])
    assert tables.listing(9) == []
    with pytest.raises(ValueError, match=f"{file.name} is damaged"):
        Overview(tmp_path).tables.look(game["session"])


def test_only_the_oldest_of_our_own_opened_files_make_way(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MOST_KEPT", 2)
    (tmp_path / "notes.txt").write_text("mine")
    opened = files.OpenedReplays(tmp_path)
    kept = [opened.keep(data) for data in (b"a", b"b", b"c")]
    assert {file.name for file in tmp_path.iterdir()} == {"notes.txt", *kept[1:]}
    with pytest.raises(FileNotFoundError, match="open its file again"):
        opened.find(kept[0])
