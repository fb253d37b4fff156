"""balatrobot's API on our engine."""

import json
import shutil
import subprocess
import sys

import httpx2
import pytest
from starlette.testclient import TestClient

from balatro_cluster.bots import seat as seat_module
from balatro_cluster.bots.balatrobot.methods import Port
from balatro_cluster.bots.balatrobot.notes import Saves
from balatro_cluster.bots.seat import Seat
from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard, NotEligible
from balatro_engine import HAND_NAMES, Game
from balatro_envs.replays.format import read_run
from balatro_envs.replays.scenes import story
from balatro_envs.replays.verify import verify
from balatro_rl.web.balatrobot import create_app
from tests.saves.writer import save_of
from tests.support import ROOT

SEED = "OOOO155"  # It deals four Jacks.
URL = "http://127.0.0.1:12346"
RENAMED = {"select_blind": "select", "skip_blind": "skip"}


class Bot:
    """Calls a method by its name, and gives the result. A refusal gives its name and message."""

    def __init__(self, client):
        self.client = client

    def __getattr__(self, method):
        def call(**params):
            request = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
            reply = self.client.post("/", json=request).json()
            assert reply["id"] == 7
            return reply.get("result") or f"{reply['error']['data']['name']}: {reply['error']['message']}"

        return call

    def deal(self, seed=SEED):
        self.start(deck="RED", stake="WHITE", seed=seed)
        return self.select()

    def go_shopping(self):
        self.deal()
        self.play(cards=[0, 1, 2, 3])
        return self.cash_out()


@pytest.fixture
def leaderboard(tmp_path):
    return Leaderboard(open_store(tmp_path))


@pytest.fixture
def bot(tmp_path, leaderboard):
    port = Port(Seat(tmp_path, "a bot", leaderboard), Saves(tmp_path / "saves"))
    with TestClient(create_app({12346: port}), base_url=URL) as client:
        yield Bot(client)


def keys(area):
    return [card["key"] for card in area["cards"]]


def replays(out):
    return [read_run(path) for path in (out / "bots").glob("*.gz")]


def load(bot, tmp_path, **view):
    (tmp_path / "saves").mkdir(exist_ok=True)
    (tmp_path / "saves/save.jkr").write_bytes(save_of(Game.from_view(view)))
    assert bot.load(path="save.jkr")["success"]
    return bot.gamestate()


def test_the_gamestate_is_the_engines_game_with_nothing_hidden(bot):
    assert bot.gamestate()["state"] == "MENU"
    game, state = Game(SEED), bot.deal()
    game.step({"type": "select_blind"})
    view = game.view(reveal=True)
    assert keys(state["hand"]) == [card["key"] for card in view["hand"]]
    assert keys(state["cards"]) == [card["key"] for card in view["draw_pile"]]
    assert (state["state"], state["seed"], state["hand"]["cards"][0]["modifier"]) == (
        "SELECTING_HAND",
        SEED,
        [],
    )
    ids = [card["id"] for card in state["hand"]["cards"]]
    assert [card["id"] for card in bot.rearrange(hand=[7, *range(7)])["hand"]["cards"]] == [ids[7], *ids[:7]]
    state = bot.play(cards=[1, 2, 3, 4.0, None], reasoning="ignored")
    assert (state["state"], state["round"]["chips"]) == ("ROUND_EVAL", (60 + 40) * 7)
    assert state["hands"]["Four of a Kind"]["played_this_round"] == 1
    assert "shop" not in state and keys(bot.cash_out()["packs"])[0] == "p_buffoon_normal_1"


def test_each_hand_types_example_is_such_a_hand(bot):
    hands = bot.deal()["hands"]
    for name in HAND_NAMES:
        game, log = Game.from_view({"hand": [key for key, _ in hands[name]["example"]]}), []
        game.step({"type": "play", "cards": [0, 1, 2, 3, 4]}, log)
        assert log[0]["source"] == name
        assert [entry["source"] for entry in log[1:]] == [
            key for key, scores in hands[name]["example"] if scores
        ]


def test_blinds_tell_skipped_from_defeated_also_after_a_load(bot):
    def statuses():
        return [blind["status"] for blind in bot.gamestate()["blinds"].values()]

    bot.go_shopping()
    assert statuses() == ["DEFEATED", "UPCOMING", "UPCOMING"]
    bot.next_round()
    if "pack" in bot.skip():
        bot.pack(skip=True)
    bot.save(path="a/b")
    bot.menu()
    bot.load(path="a/b")
    assert statuses() == ["DEFEATED", "SKIPPED", "SELECT"]
    assert bot.skip().startswith("NOT_ALLOWED")
    for step in bot.select, lambda: bot.set(chips=9999), lambda: bot.play(cards=[0]), bot.cash_out:
        step()
    bot.next_round()
    assert statuses() == ["SELECT", "UPCOMING", "UPCOMING"]


def test_a_cards_text_has_its_value_as_it_stands(bot):
    bot.deal()
    bot.add(key="j_green_joker", edition="FOIL", perishable=2)
    (joker,) = bot.play(cards=[7])["jokers"]["cards"]
    assert "Now +1 Mult. Foil: +50 Chips." in joker["value"]["effect"]
    assert joker["modifier"] == {"edition": "FOIL", "perishable": 2}


def test_the_shop_packs_and_consumables(bot):
    bot.go_shopping()
    bot.set(money=50)
    assert bot.buy(pack=0)["state"] == "SMODS_BOOSTER_OPENED"
    assert bot.pack(card=0)["jokers"]["count"] == 1
    assert keys(bot.add(key="p_arcana_mega_2")["packs"])[1] == "p_arcana_mega_2"
    assert bot.add(key="v_grabber")["vouchers"]["count"] == 2
    assert list(bot.buy(voucher=1)["used_vouchers"]) == ["v_grabber"]
    assert bot.reroll()["money"] == 50 - 4 - 10 - 5
    assert bot.sell(joker=0)["jokers"]["count"] == 0
    bot.add(key="c_chariot")
    assert bot.use(consumable=0, cards=[0]).startswith("INVALID_STATE")
    bot.next_round()
    bot.select()
    assert bot.use(consumable=0, cards=[0])["hand"]["cards"][0]["label"] == "Steel Card"


def test_a_refusal_has_its_kind_and_changes_nothing(bot):
    bot.deal()
    before = bot.add(key="j_joker", eternal=True)
    for refused, kind, reason in (
        (bot.fly(), "BAD_REQUEST", "fly"),
        (bot.buy(card="first"), "BAD_REQUEST", "'card'"),
        (bot.buy(card=0), "INVALID_STATE", "SHOP"),
        (bot.play(cards=[0, 0]), "BAD_REQUEST", "Duplicate"),
        (bot.discard(cards=[-1]), "BAD_REQUEST", "-1"),
        (bot.sell(joker=0), "NOT_ALLOWED", "Eternal"),
        (bot.set(money=9, ante=10**30), "BAD_REQUEST", "at most 39"),
        (bot.add(key="c_fool", seal="RED"), "BAD_REQUEST", "playing cards"),
        (bot.add(key="c_base"), "BAD_REQUEST", "c_base"),
        (bot.screenshot(path="a.png"), "INTERNAL_ERROR", "no screen"),
    ):
        assert refused.startswith(kind) and reason in refused
    assert bot.gamestate() == before


def test_cerulean_bells_card_joins_a_discard_that_leaves_it_out(bot, tmp_path):
    hand = ["S_A", "S_K", "S_Q", "S_J", "S_9", "S_2"]
    state = load(bot, tmp_path, blind="Boss", boss="bl_final_bell", hand=hand, forced_card=5)
    assert state["hand"]["cards"][5]["state"] == {"highlight": True}
    assert set(keys(bot.discard(cards=[0, 1, 2, 3, 4])["hand"])) & set(hand) == {"S_9"}


def test_set_and_add_leave_the_luck_to_come_as_it_was(bot):
    shop = keys(bot.go_shopping()["shop"])
    bot.menu()
    bot.deal()
    bot.set(hands=9)
    bot.add(key="H_2", seal="GOLD")
    bot.play(cards=[0, 1, 2, 3])
    assert keys(bot.cash_out()["shop"]) == shop


def test_saves_stay_inside_their_folder(bot, tmp_path):
    bot.deal()
    assert bot.save(path=str(tmp_path / "saves/mine"))["success"]
    shutil.copy(tmp_path / "saves/mine", tmp_path / "outside")
    (tmp_path / "saves/link").symlink_to(tmp_path)
    bot.discard(cards=[0])
    for path in "../outside", str(tmp_path / "outside"), "link/outside", "":
        assert bot.save(path=path).startswith("NOT_ALLOWED") and bot.load(path=path).startswith("NOT_ALLOWED")
    assert (tmp_path / "outside").read_bytes() == (tmp_path / "saves/mine").read_bytes()
    (tmp_path / "saves/mine").write_text('{"version":2}')
    assert "later release" in bot.load(path="mine") and "not found" in bot.load(path="none")
    assert bot.gamestate()["round"]["discards_used"] == 1


def test_a_save_of_the_first_format_loads(bot, tmp_path):
    shutil.copytree(ROOT / "tests/bots/samples", tmp_path / "saves")
    bot.load(path="save-1.json")
    state = bot.gamestate()
    assert (state["seed"], state["blinds"]["small"]["status"]) == (SEED, "SKIPPED")
    assert state["hands"]["High Card"]["played_this_round"] == 2


def play_as(bot, moves):
    """Makes the engine's moves through the API."""
    for move in moves:
        kind, area, index, cards = (move.get(field) for field in ("type", "area", "index", "cards"))
        method, params = {
            "buy": ("buy", {"card" if area == "shop" else area: index}),
            "sell": ("sell", {area: index}),
            "use": ("use", {"consumable": index, "cards": cards}),
            "pick": ("pack", {"card": index, "targets": cards}),
            "skip_pack": ("pack", {"skip": True}),
            "move": ("rearrange", {area if area == "hand" else f"{area}s": move.get("order")}),
        }.get(kind, (RENAMED.get(kind, kind), {"cards": cards}))
        state = getattr(bot, method)(**params)
        assert isinstance(state, dict), (move, state)
    return state


def test_a_win_enters_only_the_foresight_board_and_an_edited_one_enters_none(bot, tmp_path, leaderboard):
    win = json.loads((ROOT / "tests/bots/win.json").read_text())
    money = bot.start(deck="RED", stake="WHITE", seed=win["seed"])["money"]
    bot.set(money=money)
    play_as(bot, win["moves"])
    bot.menu()
    (edited,) = replays(tmp_path)
    assert edited.header.result.won and leaderboard.entries() == []
    with pytest.raises(NotEligible, match="edited"):
        leaderboard.submit(edited)

    bot.start(deck="RED", stake="WHITE", seed=win["seed"])
    assert play_as(bot, win["moves"])["won"]
    bot.menu()
    (entry,) = leaderboard.entries()
    assert (entry.seed, entry.foresight, entry.moves) == (win["seed"], True, len(win["moves"]))


def test_an_edited_game_is_a_replay_that_the_viewer_shows_whole(bot, tmp_path):
    bot.deal()
    bot.add(key="j_joker")
    bot.play(cards=[0, 1, 2, 3])
    bot.menu()
    (run,) = replays(tmp_path)
    _, played, _ = story(run, "it")["scenes"]
    assert played["scoring"][-1]["mult"] == 7 + 4 and run.header.result.score == 100 * 11


def test_a_slow_game_is_written_as_it_goes_and_a_long_one_is_stopped(bot, tmp_path, monkeypatch):
    monkeypatch.setattr(seat_module, "WRITE_SECONDS", 0)
    monkeypatch.setattr(seat_module, "MAX_MOVES", 1)
    bot.deal()
    assert [run.header.result.moves for run in replays(tmp_path)] == [1]
    assert "at most 1 moves" in bot.play(cards=[0])


def test_a_game_goes_on_where_its_replay_cannot_be_written(bot, tmp_path, caplog):
    (tmp_path / "bots").rmdir()
    (tmp_path / "bots").write_text("in the way")
    bot.deal()
    assert bot.menu()["state"] == "MENU" and "could not keep a game" in caplog.text


def test_only_small_posts_from_this_machines_programs_are_served(bot):
    def status(method="POST", path="/", content='{"jsonrpc": "2.0", "id": 1, "method": "menu"}', **headers):
        reply = bot.client.request(method, path, content=content, headers=headers)
        assert reply.json()["error"]["code"] == -32001
        return reply.status_code

    bot.deal()
    assert (status(Origin="http://elsewhere.invalid"), status(Host="elsewhere.invalid")) == (403, 403)
    assert (status("GET"), status(path="/menu"), status(content=" " * 65_537)) == (405, 404, 400)
    assert {status(content=body) for body in ("", "[]", '{"jsonrpc": "2.0", "method": "menu"}')} == {200}
    assert bot.gamestate()["state"] == "SELECTING_HAND"
    assert "pack" in [method["name"] for method in getattr(bot, "rpc.discover")()["methods"]]


def test_the_command_serves_a_game_on_each_port_and_keeps_them_when_it_is_stopped(tmp_path):
    command = [
        sys.executable,
        "-m",
        "balatro_rl",
        "balatrobot",
        "--port",
        "0",
        "--games",
        "2",
        "--out",
        tmp_path,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            for seed in "AB":
                url = server.stdout.readline().split()[1]
                with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
                    assert Bot(client).deal(seed)["seed"] == seed
        finally:
            server.terminate()
    kept = replays(tmp_path)
    assert sorted((run.header.seed, run.header.foresight, verify(run)) for run in kept) == [
        ("A", True, None),
        ("B", True, None),
    ]
