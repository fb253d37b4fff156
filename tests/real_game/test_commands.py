import json
from functools import partial

import pytest

from balatro_cluster.real.gateway import open_drivers
from balatro_cluster.real.settings import GameSettings
from balatro_engine import HAND_NAMES
from balatro_envs.replays.format import find_runs, read_run, write_run
from balatro_envs.replays.record import record
from balatro_envs.replays.verify import verify
from balatro_policies.loading import AGENTS
from tests.real_game import shapes
from tests.real_game.dealer import Dealer, EngineRules, GenerousRules
from tests.support import free_port

ONWARD = ("select_blind", "play", "cash_out", "next_round", "skip_pack")
STRONG = dict.fromkeys(HAND_NAMES, 50)
MOVES = [{"type": "select_blind"}, {"type": "discard", "cards": [0]}, {"type": "play", "cards": [0, 1]}]


class Eager:
    """Plays the hand that scores most, and otherwise moves on."""

    name = "eager"

    def reset(self, seed):
        pass

    def act(self, game):
        def score(move):
            trial = game.clone()
            trial.step(move)
            return trial.view()["chips"]

        moves = [move for move in game.legal_actions() if move.type in ONWARD]
        if game.phase == "selecting_hand":
            return max((move for move in moves if len(move.to_dict()["cards"]) == 5), key=score)
        return moves[0].to_dict()  # An agent may spell its moves so.


@pytest.fixture
def run(cli, steam, tmp_path, monkeypatch):
    monkeypatch.setitem(AGENTS, "eager", "tests.real_game.test_commands:Eager")
    return lambda *arguments: cli(*arguments, "--out", tmp_path / "my runs")


@pytest.fixture
def selftest(run, tmp_path):
    """Returns the status, the failed checks and the report."""

    def start(agent="random"):
        status, out, _ = run("game", "selftest", "--agent", agent, "--seed", "2JW2IH4X")
        report = json.loads((tmp_path / "my runs/real-games/selftest.json").read_text())
        failed = {check["name"]: check["detail"] for check in report["checks"] if not check["ok"]}
        assert all(f"FAIL  {name}" in out for name in failed)
        return status, failed, report

    return start


def test_selftest_passes_on_a_faithful_game(selftest, serve):
    dealer = serve(Dealer())
    status, failed, report = selftest("eager")
    assert (status, failed) == (0, {})
    assert report["game"]["game"] == "1.0.1o-STANDIN" and len(report["checks"]) == 7
    assert "buy pack" not in report["untried"] and "reroll_boss" in report["untried"]
    assert len(dealer.performed) > 20


def test_selftest_names_a_missing_function(selftest, serve):
    serve(Dealer(missing=["reroll_boss"]))
    status, failed, _ = selftest()
    assert (status, failed) == (1, {"functions and fields": "G.FUNCS.reroll_boss is nil, not function"})


def test_selftest_names_a_rule_that_differs(selftest, serve):
    serve(Dealer(GenerousRules))
    status, failed, _ = selftest()
    assert status == 1 and "money is" in failed["lockstep"] and "saved as" in failed["lockstep"]


def test_selftest_names_a_field_that_the_mod_misreads(selftest, serve, monkeypatch):
    table = shapes.table
    monkeypatch.setattr(shapes, "table", lambda view, modded: table(view | {"unused_discards": 7}, modded))
    serve(Dealer())
    status, failed, _ = selftest()
    assert (status, failed) == (
        1,
        {"whole view": "move 0: unused_discards is 7 in the real game but 0 in the engine"},
    )


def test_selftest_names_a_missing_field_that_breaks_the_export(selftest, serve, monkeypatch):
    def table(*arguments, whole=shapes.table):
        dealt = whole(*arguments)
        del dealt["GAME"]["pool_flags"]
        return dealt

    monkeypatch.setattr(shapes, "table", table)
    serve(Dealer())
    status, failed, _ = selftest()
    assert status == 1 and "rlbridge/view.lua" in failed["lockstep"]
    assert failed["functions and fields"] == "G.GAME.pool_flags is nil, not table"


def test_selftest_reports_a_game_that_does_not_start(selftest, steam):
    (steam / "common/Proton 9.0 (Beta)/proton").write_text("#!/bin/sh\nexit 3\n")
    status, failed, _ = selftest()
    assert status == 1 and list(failed) == ["connect"] and "game.log" in failed["connect"]


@pytest.fixture
def replay(tmp_path):
    write_run(record({"seed": "AAAAAAAA"}, MOVES, goal="run", agent="me"), tmp_path / "a run.jsonl.gz")
    return tmp_path / "a run.jsonl.gz"


def test_replays_play_makes_every_move(run, serve, replay):
    dealer = serve(Dealer())
    status, out, _ = run("replays", "play", replay, "--fast")
    assert status == 0 and "2. discard " in out and "followed all 3 moves" in out
    assert dealer.runs == [MOVES]


def test_replays_play_stops_where_the_game_differs(run, serve, replay):
    dealer = serve(Dealer(GenerousRules))
    status, out, _ = run("replays", "play", replay, "--fast")
    assert status == 1 and "line 4 (move 2): money is 4 in the file but 5 in the real game" in out
    assert dealer.runs == [MOVES[:2]]


def test_a_recording_played_on_the_engines_stand_in_is_recorded_again(
    cli, serve, short_run, shared_game, start_game, mods, tmp_path
):
    serve(Dealer())
    cli("game", "install", "--mods", mods, "--connect", "files", "--record", tmp_path / "recorded")
    start_game()
    file = shared_game / "runs/zhzhang-M3F6LPGY-3.jsonl.gz"
    assert (
        cli("replays", "play", file, "--attach", "--mods", mods, "--pause", 0, "--out", tmp_path).status == 0
    )

    (again,) = map(read_run, find_runs([tmp_path / "recorded"]))
    assert [step.action for step in again.steps] == [step.action for step in short_run.steps]
    assert verify(again) is None


@pytest.mark.parametrize("faithful", [True, False])
def test_real_wins_have_a_leaderboard_of_their_own(run, serve, faithful):
    serve(Dealer() if faithful else Dealer(partial(EngineRules, scenario={"hand_levels": STRONG})))
    status, out, _ = run("game", "eval", "eager", "--games", 3, "-n", 2, "--goal", "first_blind", "--json")
    assert (status, json.loads(out)["wins"]) == (0, 3)
    entries = json.loads(run("replays", "list", "--json").out)
    assert [entry["origin"] for entry in entries] == ["real"] * (3 if faithful else 0)


def test_a_second_launcher_in_one_folder_is_refused(run, serve, tmp_path):
    serve(Dealer())
    with open_drivers(GameSettings(), tmp_path / "my runs"):
        status, _, err = run("game", "selftest", "--agent", "random")
    assert status == 2 and "another command is running the games" in err


def test_a_wrong_gateway_address_is_named(run, replay, monkeypatch):
    monkeypatch.setattr("balatro_cluster.real.client._FIRST_CONTACT_SECONDS", 0.2)
    address = f"tcp://127.0.0.1:{free_port()}"
    status, _, err = run("replays", "play", replay, "--gateway", address)
    assert status == 2 and f"no gateway answers at {address}" in err
