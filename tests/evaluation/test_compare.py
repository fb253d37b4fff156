"""`compare`, and like against like."""

import json
import shutil
from itertools import cycle
from pathlib import Path

import pytest

from balatro_cluster.evaluation.contest import Terms
from balatro_cluster.evaluation.evaluate import compare, evaluate
from balatro_cluster.evaluation.jobs import play_job
from balatro_cluster.evaluation.match import Match
from balatro_cluster.evaluation.runners import agent_at
from balatro_cluster.nodes import tasks
from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_envs.replays.format import read_run
from balatro_envs.seeds import seed_list
from balatro_policies import load
from balatro_policies.results import wilson_interval
from tests.evaluation.test_eval import without_times
from tests.support import ROOT

QUICK = ("--goal", "first_blind", "--workers", 1)
LIGHT_POLICY = ROOT / "tests/samples/policy-1-afterstate.safetensors"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "verdict", "words"),
    [
        (["greedy", "random"], "first", "greedy is stronger"),
        (["random", "greedy"], "second", "greedy is stronger"),
        (["random", "random", "--margin", 20], "equal", "within 20 points"),
        (["greedy", "random", "--games", 3], "undecided", "Undecided"),
    ],
)
def test_it_stops_at_its_verdict(cli, arguments, verdict, words):
    result = json.loads(cli("compare", *arguments, *QUICK, "--json").out)
    low, high = result["interval"]
    assert result["verdict"] == verdict and result["games"] < 100 and low < result["difference"] <= high
    assert result["difference"] == pytest.approx(result["first"]["win_rate"] - result["second"]["win_rate"])
    assert words in cli("compare", *arguments, *QUICK).out


def test_the_function_gives_what_the_command_does(cli):
    printed = json.loads(cli("compare", "greedy", "random", *QUICK, "--json").out)
    assert without_times(compare("greedy", "random", goal="first_blind", workers=1)) == without_times(printed)


def test_every_pair_has_a_seed_of_its_own_and_the_decks_take_turns(tmp_path):
    compare("greedy", "random", goal="first_blind", deck="red,blue", games=5, save="games", workers=1)
    expected = sorted(zip(seed_list("evaluation", 5), cycle(["b_red", "b_blue"])))
    for agent in "12":
        headers = [read_run(path).header for path in tmp_path.glob(f"games/{agent}-*")]
        assert sorted((header.seed, header.deck) for header in headers) == expected


def test_the_order_in_which_games_end_changes_nothing(tmp_path):
    def result(order):
        match = Match("greedy", "random", "tuning", Terms("first_blind", "red,blue,black"), games=90)
        match.run(lambda jobs: match.play_here(order(jobs)), Leaderboard(open_store(tmp_path)))
        return without_times(match.as_dict())

    backwards = result(lambda jobs: jobs[::-1])
    assert backwards == result(list) and backwards["games"] < 90 and backwards["games"] % 3 == 0


def test_jobs_and_their_luck_survive_the_journey_to_a_cluster(tmp_path):
    def result(runner):
        match = Match("greedy", "random", "tuning", Terms(stake="gold"), games=2)
        match.run(runner or match.play_here, Leaderboard(open_store(tmp_path)))
        return without_times(match.as_dict())

    def as_json(jobs):
        job_model, games_model = tasks._models(play_job)
        for job in jobs:
            line = tasks._run(f"{play_job.__module__}:play_job", 0, job_model(value=job).model_dump_json())
            yield job, games_model.model_validate_json(line.partition(" ")[2]).value

    here = result(None)
    assert result(as_json) == here and here["difference"] != 0


def test_a_policy_is_found_in_the_folder_that_travels_to_a_cluster(tmp_path, monkeypatch):
    def on_another_machine(work, jobs, head, name, files):
        monkeypatch.chdir(shutil.move(files, tmp_path / "received"))
        yield from ((job, work(job)) for job in jobs)

    monkeypatch.setattr("balatro_cluster.evaluation.runners.head_at", lambda *_: None)
    monkeypatch.setattr("balatro_cluster.evaluation.runners.on_cluster", on_another_machine)
    options = {"goal": "first_blind", "games": 1, "out": tmp_path}
    here = evaluate(LIGHT_POLICY, workers=1, **options)
    assert without_times(evaluate(LIGHT_POLICY, address="head", **options)) == without_times(here)


def test_it_shows_the_estimate_as_it_goes(cli, monkeypatch):
    monkeypatch.setattr("balatro_rl.commands.evaluate._SECONDS_BETWEEN_LINES", 0)
    lines = cli("compare", "greedy", "random", *QUICK, "--games", 4).err.splitlines()
    assert len(lines) == 4 and lines[3].startswith("4 games: +") and "95% interval" in lines[3]


@pytest.mark.parametrize("margin", ["-1", "nan", "101"])
def test_a_wrong_margin_is_refused(cli, margin):
    status, _, err = cli("compare", "greedy", "random", "--margin", margin)
    assert status == 2 and "from 0 to 100 points" in err


def test_eval_can_give_each_deck_seeds_of_its_own():
    options = {"goal": "first_blind", "deck": "red,yellow", "games": 12, "workers": 1}
    split, seeds = evaluate("greedy", split_seeds=True, **options), seed_list("evaluation", 24)
    assert [list(cell["results"]) for cell in split["cells"]] == [seeds[::2], seeds[1::2]]
    wins = sum(cell["wins"] for cell in split["cells"])
    assert split["means"][0]["interval"] == pytest.approx(wilson_interval(wins, 24))
    # These two decks play the first blind alike, so on shared seeds the second adds nothing.
    shared = evaluate("greedy", **options)
    assert shared["means"][0]["interval"] == pytest.approx(shared["cells"][0]["interval"])
    with pytest.raises(ValueError, match="cannot be split"):
        evaluate("greedy", seeds="A,", deck="all", split_seeds=True)


def test_agents_meet_at_one_effort_and_show_it_with_their_weights(cli, tmp_path):
    def played(*agents):
        report = json.loads(cli("eval", *agents, *QUICK, "--games", 1, "--json").out)
        everyone = [report, *filter(None, [report.get("rival")]), *report["baselines"]]
        return [(each["effort"], each["weights_hash"]) for each in everyone[: len(agents)]]

    copy = shutil.copy(LIGHT_POLICY, tmp_path / "copy.safetensors")
    ((own, weights),) = played(LIGHT_POLICY)
    mine, same, shipped, search, greedy = played(LIGHT_POLICY, copy, "trained-v1", "search", "greedy")
    assert own < 16 and mine == same == (16, weights) and search == (16, None) and greedy == (None, None)
    assert shipped[0] == 16 and shipped[1] not in (weights, None)
    for command in "eval", "compare":
        table = cli(command, LIGHT_POLICY, "search", *QUICK, "--games", 1).out
        assert [str(LIGHT_POLICY), "16", weights] in [line.split()[:3] for line in table.splitlines()]


def test_a_run_plays_with_search_by_its_name(tmp_path):
    (tmp_path / "runs/mine").mkdir(parents=True)
    shutil.copy(LIGHT_POLICY, tmp_path / "runs/mine/best.safetensors")
    match = Match(agent_at("mine+search", Path("runs"), None), "runs/mine", "A,", Terms("first_blind"))
    names = []

    def as_workers_do(jobs):
        names.extend(job.load_agent().name for job in jobs)
        return match.play_here(jobs)

    match.run(as_workers_do, Leaderboard(open_store(tmp_path)))
    assert names == ["mine+search", "mine"] and match.as_dict()["first"]["agent"] == "runs/mine+search"


def test_a_typed_zero_is_read_as_the_game_reads_it(cli):
    assert list(json.loads(cli("eval", "random", *QUICK, "--seeds", "A0,AO", "--json").out)["results"]) == [
        "AO"
    ]


def test_an_agent_that_is_already_made_sets_the_effort():
    result = compare(load(LIGHT_POLICY, 2), "search", goal="first_blind", games=1)
    assert result["first"]["effort"] == result["second"]["effort"] == 2
