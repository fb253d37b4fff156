"""`insights` values offers by the agent's own chances, and `replays export` writes every move."""

import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from balatro_engine import Action, Game
from balatro_envs import EnvSettings
from balatro_envs.replays.format import read_run
from balatro_policies import load
from balatro_policies.agent import win_chance_of
from balatro_policies.baselines import GreedyAgent
from balatro_policies.insights import study, summary
from balatro_policies.insights.offers import Offer, chances_in
from balatro_policies.insights.study import GameStudy, Valued
from balatro_policies.play import play
from balatro_policies.selfplay.games import StoredGame, games_bytes
from tests.support import ROOT
from tests.test_docs import blocks
from tests.web.requesting import client_of

SAMPLES = ROOT / "tests/samples"


class Collector(GreedyAgent):
    """A joker adds 5 points, but an Egg costs 5. The Duo and Jolly Joker add 10 more together."""

    def act(self, game):
        held = [joker.get("key") for joker in game.view()["jokers"]]
        together = {"j_duo", "j_jolly"} <= set(held)
        self._chance = 0.5 + 0.05 * len(held) - 0.1 * held.count("j_egg") + 0.1 * together
        return super().act(game)

    def notes(self):
        return {"win_chance": self._chance}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def worths(view, agent):
    chances = chances_in(Game.from_view(view), agent)
    return {offer.key: round(chance - chances.moving_on, 6) for offer, chance in chances.taking.items()}


def test_an_offer_is_worth_what_taking_it_adds():
    shop = {"shop": ["j_joker", "j_egg", "j_blueprint"], "money": 6}
    assert worths(shop, Collector()) == {"j_joker": 0.05, "j_egg": -0.05}
    full = {"shop": ["j_joker"], "jokers": ["j_sly", "j_egg"], "joker_slots": 2, "money": 6}
    assert worths(full, Collector()) == {"j_joker": 0.1}
    assert worths({"pack_cards": ["j_duo", "j_sly"], "jokers": ["j_jolly"]}, Collector())["j_duo"] == 0.15
    assert worths({"skip_tags": ["tag_top_up", "tag_skip"]}, Collector()) == {"tag_top_up": 0.1}


def test_only_jokers_that_help_each_other_get_a_bonus():
    view = Game.from_view(
        {"shop": ["j_duo"], "jokers": ["j_jolly", "j_sly"], "joker_slots": 2, "money": 9}
    ).view()
    bonuses = {each.held: each.bonus for each in study._pairings(view, [Offer("shop", "j_duo")], Collector())}
    assert bonuses == pytest.approx({"j_jolly": 0.1, "j_sly": 0}, abs=0.01)


def test_an_offer_counts_once_and_is_taken_if_it_was_bought():
    played = play(Collector(), "7LB2WVPK", EnvSettings())
    found, game, taken = study.study(played, Collector()), Game("7LB2WVPK"), []
    for move in played.moves:
        row = {"shop": "shop", "voucher": "vouchers", None: "pack_cards"}.get(move.get("area"))
        if move["type"] in ("buy", "pick") and row:
            taken.append(game.view()[row][move["index"]]["key"])
        game.step(move)
    items = sorted(key for key in taken if key and key[0].islower())
    assert items and sorted(offer.key for offer in found.offers if offer.taken) == items
    rounds = sum(move["type"] == "select_blind" for move in played.moves)
    assert sum(offer.key.startswith("tag_") for offer in found.offers) == rounds - rounds // 3
    assert found.growth[1] == {"money": 4, "best_level": 1, "deck_size": 52, "improved_cards": 0}


def test_worth_ignores_who_won_and_its_interval_counts_games():
    def game(won, *worths):
        return GameStudy(won, 8, "", [Valued("j_egg", 1, worth, taken=won) for worth in worths])

    games = [game(True, -0.3), game(False, 0.1), game(False, 0.2)]
    (item,) = summary.items_of(games)
    assert (item.offered, item.taken) == (3, 1)
    assert (item.worth, item.if_always_taken) == pytest.approx((0.1, 0))
    assert item.interval == pytest.approx((0, 0.3484), abs=1e-3)  # Student's.
    (repeated,) = summary.items_of([replace(each, offers=each.offers * 9) for each in games])
    assert repeated.interval == pytest.approx(item.interval)
    assert summary.items_of(games[:1])[0].interval is None


def test_the_command_prints_keeps_and_serves_what_it_found(cli, tmp_path):
    arguments = ("insights", "trained-v1", "--effort", 0, "--games", 2, "--workers", 1)
    found = json.loads(cli(*arguments, "--json", "--html", "page.html").out)
    assert (found["games"], found["stakes"], len(found["decks"])) == (2, [8], 15)
    assert {"joker", "tarot", "voucher", "tag"} <= {item["group"] for item in found["items"]}
    assert all(item["offered"] >= item["taken"] and 0 <= item["worth"] < 1 for item in found["items"])
    gains = [(item["taken"] > 0, item["if_always_taken"]) for item in found["items"] if item["offered"] == 1]
    assert (
        max(worth for taken, worth in gains if taken) > 0 > min(worth for taken, worth in gains if not taken)
    )

    (tmp_path / "runs/web/insights/broken.json").write_text("{")
    shutil.copy(SAMPLES / "insights-1.json", tmp_path / "runs/web/insights/a-sample.json")
    web = client_of(tmp_path / "runs")
    sample, ours = web.get("/page/insights").json()
    assert (sample["name"], ours["agent"]) == ("a-sample", "trained-v1")
    assert web.get(f"/insights/{ours['name']}").text == (tmp_path / "page.html").read_text(encoding="utf-8")
    assert [web.get(f"/insights/{name}").status_code for name in ("broken", "none")] == [404, 404]


def test_an_agent_of_ones_own_gets_a_summary_in_words(cli):
    status, out, _ = cli("insights", f"{__name__}:Collector", "--games", 3, "--stake", 1, "--workers", 1)
    assert status == 0 and "won 0 of 3 games: run, 15 decks, White Stake" in out and "lost to" in out


@pytest.mark.parametrize("agent", ["search", "random", SAMPLES / "policy-1.safetensors"])
def test_an_agent_with_no_chance_to_win_is_told_so(cli, agent):
    status, out, err = cli("insights", agent)
    assert (status, out) == (2, "") and "gives no chance to win" in err


def test_the_chance_to_beat_a_blind_is_no_chance_to_win():
    agent = load("trained-v0", 0)
    agent.act(Game.from_view({"shop": ["j_joker"]}))
    assert 0 < win_chance_of(agent) <= 1
    agent.reset(0)
    agent.act(Game.from_view({"hand": ["S_A", "H_A"]}))
    assert "value" in agent.notes() and win_chance_of(agent) is None


def exported(cli, *files):
    assert cli("replays", "export", *files, "--parquet", "moves.parquet").status == 0
    return pd.read_parquet("moves.parquet")


def test_replays_and_stored_games_give_the_same_rows(cli, tmp_path, capsys):
    cli("eval", "greedy", "--goal", "ante:2", "--games", 3, "--workers", 1, "--save", "games")
    runs = [read_run(path) for path in sorted(tmp_path.glob("games/*"))]
    table = exported(cli, "games")
    assert list(table.groupby("game").size()) == [run.header.result.moves for run in runs]
    assert list(table.groupby("game").won.all()) == [run.header.result.won for run in runs]
    (code,) = blocks(ROOT / "docs/insights.md", "py")
    exec(code, {})
    assert len(code.splitlines()) <= 10 and "j_" in capsys.readouterr().out

    stored = [
        StoredGame(
            *(run.header.seed, "b_red", 1, "ante:2", run.header.result.won, run.header.result.ante),
            [Action.from_dict(step.action) for step in run.steps[1:]],
        )
        for run in runs
    ]
    (tmp_path / "run/games").mkdir(parents=True)
    (tmp_path / "run/games/1.parquet").write_bytes(games_bytes(stored))
    for source in "run", "run/games/1.parquet":
        assert (
            exported(cli, source)
            .drop(columns=["file", "agent"])
            .equals(table.drop(columns=["file", "agent"]))
        )
    assert exported(cli, ".", "games").game.nunique() == 6
    assert "left alone" in cli("replays", "export", "run", "--parquet", "run/games/1.parquet").err


def test_a_row_has_the_position_before_its_move(cli):
    table = exported(cli, SAMPLES / "replay-1.jsonl.gz", SAMPLES / "recording-1.jsonl.gz")
    first = table[table.action == "play"].iloc[0]
    assert (first.seed, first.move, first.chips, first.target, first.hands_left) == ("OOOO155", 2, 0, 300, 4)
    assert first.hand_type == "Four of a Kind" and {"S_J", "H_J", "C_J", "D_J"} <= set(first.cards)
    assert first.won and first.score > 300 and table.game.nunique() == 2


def test_a_failed_export_leaves_the_last_one(cli, tmp_path):
    before = exported(cli, SAMPLES / "replay-1.jsonl.gz")
    (tmp_path / "bad.parquet").write_text("no table")
    for files, message in (["bad.parquet"], "not a file of stored games"), (["gone.jsonl"], "gone.jsonl"):
        status, _, err = cli("replays", "export", *files, "--parquet", "moves.parquet")
        assert status == 2 and message in err
    assert pd.read_parquet("moves.parquet").equals(before) and not list(tmp_path.glob(".*"))
    assert "either --html" in cli("replays", "export", "bad.parquet").err
