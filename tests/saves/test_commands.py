"""`advise` and `review`, as a player runs them."""

import json
import os
import platform
from types import SimpleNamespace

import pytest

from balatro_cluster.real import saves
from balatro_engine import Game
from balatro_envs.replays.format import write_run
from balatro_envs.replays.record import record
from tests.saves.writer import save_of
from tests.support import ROOT

SELECT = {"type": "select_blind"}
PROTON = "steamapps/compatdata/2379780/pfx/drive_c/users/steamuser/AppData/Roaming/Balatro"


def save_with(money, seed="A"):
    return save_of(Game.from_view(Game("A").view() | {"money": money}, seed))


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


@pytest.fixture(autouse=True)
def _a_machine_of_our_own(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.setenv("APPDATA", str(tmp_path / "roaming"))
    monkeypatch.setattr(saves, "WSL_DRIVES", tmp_path / "mnt")
    monkeypatch.setattr(platform, "system", lambda: "Linux")


@pytest.mark.parametrize(
    "folder",
    [
        "roaming/Balatro",
        "mnt/d/Users/Zoë K/AppData/Roaming/Balatro",
        "home/Library/Application Support/Balatro",
        f"home/.steam/steam/{PROTON}",
    ],
)
def test_advise_finds_the_newest_profiles_save_and_writes_nothing(cli, tmp_path, folder):
    os.utime(write(tmp_path / folder / "1/save.jkr", save_with(11)), (0, 0))
    newest = write(tmp_path / folder / "2/save.jkr", save_with(22))
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    status, out, err = cli("advise")
    assert (status, err) == (0, f"Reading {newest}\n")
    assert "ante 1, $22" in out and "select the blind" in out and "Small Blind needs 300" in out
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_the_json_is_the_same_whatever_the_saves_seed(cli, tmp_path):
    first, second = (cli("advise", write(tmp_path / seed, save_with(4, seed)), "--json") for seed in "BC")
    assert first == second
    advice = json.loads(first.out)
    assert (advice["view"]["phase"], advice["options"][0]["moves"]) == ("blind_select", [SELECT])
    assert advice["win_chance"] == advice["options"][0]["win_chance"]


def test_any_policy_that_values_afterstates_can_coach_with_or_without_search(cli, tmp_path):
    write(
        tmp_path / "mine/best.safetensors",
        (ROOT / "tests/samples/policy-1-afterstate.safetensors").read_bytes(),
    )
    save = write(tmp_path / "save.jkr", save_of(Game.from_view({"shop": ["j_joker"], "money": 2})))
    run = record(Game("A").config(), [{"type": "restart_run"}], goal="run", agent="a person")
    write_run(run, tmp_path / "run.jsonl")
    for command, chance_in in (
        (["advise", save], dict),
        (["review", tmp_path / "run.jsonl"], lambda it: it["moves"][0]),
    ):
        agents = f"{tmp_path / 'mine'}+search", "trained-v1"
        printed = [json.loads(cli(*command, "--json", "--agent", agent).out) for agent in agents]
        assert len({chance_in(each)["win_chance"] for each in printed}) == 2
        by_name = cli(*command, "--json", "--agent", "mine+search", "--out", tmp_path)
        assert json.loads(by_name.out) == printed[0]
        status, _, err = cli(*command, "--agent", "greedy")
        assert status == 2 and "greedy cannot coach" in err


def test_advise_reads_the_unlocks_beside_the_save(cli, shared_game, tmp_path):
    for name in "save", "meta":
        write(tmp_path / f"{name}.jkr", (shared_game / f"more-saves/partly-unlocked-{name}.jkr").read_bytes())
    assert "j_blueprint" in json.loads(cli("advise", tmp_path, "--json").out)["view"]["profile"]
    assert json.loads(cli("advise", tmp_path, "--json", "--profile", "new").out)["view"]["profile"] == "new"


def test_advise_says_why_it_has_no_advice(cli, tmp_path):
    def refusal(*arguments):
        status, out, err = cli("advise", *arguments)
        assert (status, out, err.count("\n")) == (2, "", 1)
        return err

    assert "found no Balatro folder" in refusal()
    assert "no run is saved in" in refusal(tmp_path)
    assert "No such file" in refusal(tmp_path / "save.jkr")
    assert "cut short" in refusal(write(tmp_path / "save.jkr", save_with(4)[:-10]))
    assert "j_nothing" in refusal(tmp_path, "--profile", "j_blueprint,j_nothing")


def test_watch_advises_once_on_each_save_and_outlives_bad_and_missing_ones(cli, tmp_path, monkeypatch):
    path = tmp_path / "save.jkr"

    def the_game():
        """It acts between two looks of the watcher."""
        yield write(path, save_with(11)[:100])  # Whole by the next look, so not worth a message.
        for data in (save_with(11), save_with(22)[:100], None, save_with(22)):
            path.unlink()
            if data is not None:
                write(path, data)
            yield from range(3)
            path.touch()
        raise KeyboardInterrupt

    turns = the_game()
    monkeypatch.setattr(saves, "time", SimpleNamespace(sleep=lambda _: next(turns)))
    _, out, err = cli("advise", path, "--watch", "--json")
    assert [json.loads(line)["view"]["money"] for line in out.splitlines()] == [11, 22]
    assert err.count("cut short. Waiting for the next save.") == 1


def test_review_names_the_move_that_lost_a_recorded_game(cli):
    status, out, err = cli("review", ROOT / "tests/samples/recording-1.jsonl.gz")
    assert (status, err) == (0, "")
    assert "Costliest moves:\n  Move 7, ante 1: play 8♠ cost " in out
    assert " to 0.0%: errors -" in out


def test_review_prints_what_it_could_follow_and_then_the_cause(cli, tmp_path):
    run = record(Game("A").config(), [SELECT, {"type": "restart_run"}], goal="run", agent="a person")
    write_run(run, tmp_path / "whole.jsonl")
    status, out, _ = cli("review", tmp_path / "whole.jsonl", "--json")
    review = json.loads(out)
    assert (status, review["worst"]) == (0, [2])
    assert review["moves"][1]["cost"] == review["moves"][1]["win_chance"] > 0

    run.steps[2].action = {"type": "cash_out"}
    write_run(run, tmp_path / "wrong.jsonl")
    status, out, err = cli("review", tmp_path / "wrong.jsonl", "--json")
    assert (status, json.loads(out)["moves"]) == (1, review["moves"][:1])
    assert "past move 1: line 4 (step 2): cannot cash_out" in err
