import json
import os
import re
import shutil
import signal
import subprocess
import sys
from itertools import product

import psutil
import pytest

from balatro_cluster.evaluation.contest import Terms
from balatro_cluster.evaluation.evaluation import Evaluation
from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_engine import Game
from balatro_envs import EnvSettings
from balatro_envs.replays.format import read_run
from balatro_envs.replays.words import blind_name
from balatro_envs.seeds import list_of, seed_list
from balatro_policies import load, loading, play
from balatro_policies.baselines import SearchAgent
from balatro_policies.results import Comparison, wilson_interval
from tests.envs.support import BestPlayAgent
from tests.support import ROOT, free_port, is_alive, wait_until


class Trained(BestPlayAgent):
    settings = EnvSettings(goal="first_blind", deck="blue")


class Stalling(BestPlayAgent):
    def act(self, game):
        return next(action for action in game.legal_actions() if action.type in ("select_blind", "move"))


class Raising(BestPlayAgent):
    def act(self, game):
        raise RuntimeError("out of ideas")


@pytest.fixture
def evaluate(cli, tmp_path, monkeypatch):
    for name, agent in {
        "best": BestPlayAgent,
        "mine": Trained,
        "stalls": Stalling,
        "raises": Raising,
    }.items():
        monkeypatch.setitem(loading.AGENTS, name, f"tests.evaluation.test_eval:{agent.__name__}")
    return lambda *arguments: cli("eval", "--workers", 1, "--out", tmp_path / "runs", *arguments)


def without_times(report):
    return json.loads(re.sub(r'(?<="cpu_seconds_per_game": )[^,]+', "0", json.dumps(report)))


def test_intervals_and_the_paired_test_match_known_values():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe (1998).
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    comparison = Comparison.of([True] * 12 + [False] * 8, [False] * 9 + [True] * 4 + [False] * 7)
    assert (comparison.only_first, comparison.only_second, comparison.difference) == (9, 1, 0.4)
    assert comparison.p_value == pytest.approx(2 * 11 / 1024)
    assert comparison.interval == pytest.approx((8 / 22 - 0.2534, 8 / 22 + 0.2534), abs=1e-4)


def test_wins_are_counted_saved_and_put_on_the_leaderboard(evaluate, cli, tmp_path):
    status, out, _ = evaluate(
        "best", "--goal", "first_blind", "--games", 20, "--save", tmp_path / "games", "--json"
    )
    report = json.loads(out)
    headers = [read_run(path).header for path in (tmp_path / "games").iterdir()]
    wins = sum(header.result.won for header in headers)
    assert sorted(header.seed for header in headers) == sorted(seed_list("evaluation", 20))
    assert status == 0 and 5 <= wins < 20
    assert (report["games"], report["wins"], report["win_rate"]) == (20, wins, wins / 20)
    assert (report["antes"], report["losses"]) == ({"1": 20}, {"Small Blind": 20 - wins})
    assert cli("replays", "verify", tmp_path / "games").status == 0
    listed = json.loads(cli("replays", "list", "--json", "--out", tmp_path / "runs").out)
    assert [entry["agent"] for entry in listed] == ["best play"] * 5


def test_two_agents_meet_the_same_seeds(evaluate):
    arguments = ("best", "random", "--goal", "first_blind", "--games", 20)
    report = json.loads(evaluate(*arguments, "--json").out)
    comparison = report["comparison"]
    assert (
        comparison["only_first"] - comparison["only_second"] == report["wins"] - report["rival"]["wins"] > 0
    )
    assert f"Seeds won only by best: {comparison['only_first']}" in evaluate(*arguments).out


def test_separate_evaluations_pair_up_as_a_joint_one_does(evaluate):
    def report(*agents):
        return json.loads(evaluate(*agents, "--goal", "first_blind", "--games", 20, "--json").out)

    first, second = report("best")["results"], report("random")["results"]
    assert list(first) == list(second) == seed_list("evaluation", 20)
    paired = Comparison.of(*([game["won"] for game in each.values()] for each in (first, second)))
    low, high = report("best", "random")["comparison"]["interval"]
    assert paired.interval == (low, high) and 0 < low < paired.difference < high


@pytest.mark.parametrize("name", ["validation", "tuning", "training"])
def test_the_other_seed_lists_go_by_name(evaluate, name):
    played = json.loads(evaluate("random", "--seeds", name, "--games", 3, "--json").out)["results"]
    assert [list_of(seed) or "training" for seed in played] == [name] * 3


def test_effort_reaches_the_agent_in_every_process(evaluate, tmp_path):
    def moves(*options):
        folder = tmp_path / "-".join(map(str, ("games", *options)))
        assert evaluate("search", "--goal", "ante:1", "--games", 2, "--save", folder, *options).status == 0
        runs = map(read_run, folder.iterdir())
        return {run.header.seed: [step.action for step in run.steps[1:]] for run in runs}

    settings = EnvSettings(goal="ante:1")
    light = {seed: play.play(SearchAgent(1), seed, settings).moves for seed in seed_list("evaluation", 2)}
    assert moves("--effort", 1) == moves("--effort", 1, "--workers", 2) == light != moves()


def test_a_policy_that_is_replaced_meanwhile_plays_on_as_it_was(tmp_path):
    policy = tmp_path / "mine-1" / "best.safetensors"
    policy.parent.mkdir()
    shutil.copy(ROOT / "tests/samples/policy-1.safetensors", policy)
    names = []

    def loading_for_each_job(jobs):
        for job in jobs:
            names.append((agent := job.load_agent()).name)
            yield job, job.play(agent)

    seeds = seed_list("evaluation", 3)
    evaluation = Evaluation([str(policy.parent)], seeds, Terms("first_blind"), with_baselines=False)
    leaderboard = Leaderboard(open_store(tmp_path))
    evaluation.run(loading_for_each_job, leaderboard, lambda games: policy.write_text("replaced"))
    (summary,) = evaluation.results[0].agents
    assert (summary.agent, summary.failures) == (str(policy.parent), {})
    assert names == ["mine-1"] * 3


def test_a_trained_policy_plays_its_own_goal_beside_the_baselines(evaluate):
    report = json.loads(evaluate("mine", "--games", 3, "--json").out)
    assert (report["goal"], report["deck"], report["baselines"][0]["agent"]) == (
        "first_blind",
        "b_blue",
        "random",
    )
    report = json.loads(evaluate("mine", "--games", 3, "--goal", "ante:1", "--json").out)
    assert (report["goal"], report["deck"], report["baselines"]) == ("ante:1", "b_blue", [])


def test_any_number_of_agents_stand_side_by_side(evaluate):
    arguments = ("mine", "random", "best", "greedy", "--games", 2)
    report = json.loads(evaluate(*arguments, "--json").out)
    assert [each["agent"] for each in (report, report["rival"], *report["baselines"])] == list(arguments[:4])
    assert "Seeds won only by random" in evaluate(*arguments).out
    assert "'random' is named twice" in evaluate("best", "random", "random").err


def test_a_run_goes_by_its_name_under_out(evaluate, tmp_path):
    folder = tmp_path / "runs" / "mine-1"
    folder.mkdir(parents=True)
    (folder / "best.safetensors").write_text("not weights")
    assert str(folder / "best.safetensors") in evaluate("mine-1").err


def test_several_processes_play_the_same_games_as_one(evaluate, tmp_path):
    for workers in (1, 2):
        assert (
            evaluate("random", "--games", 6, "--workers", workers, "--save", tmp_path / str(workers)).status
            == 0
        )
    alone, together = ({path.name: path.read_bytes() for path in (tmp_path / n).iterdir()} for n in "12")
    assert len(alone) == 6 and alone == together


@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9", "a worker dies"])
def test_stopping_leaves_no_process(tmp_path, how):
    command = [sys.executable, "-m", "balatro_rl", "eval", "random", "--games", "20000", "--workers", "2"]
    process = subprocess.Popen(
        [*command, "--save", "games"], cwd=tmp_path, stderr=subprocess.DEVNULL, start_new_session=True
    )
    try:
        wait_until(lambda: any(tmp_path.glob("games/*.gz")), "the first game")
        children = psutil.Process(process.pid).children(recursive=True)
        if how == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
            assert process.wait(120) == 130
        elif how == "a worker dies":
            next(child for child in children if "spawn_main" in " ".join(child.cmdline())).kill()
            assert process.wait(120) == 2
    finally:
        process.kill()
        process.wait()
    assert len(children) >= 2
    wait_until(lambda: not any(map(is_alive, children)), "the workers to end")


def test_ctrl_c_while_the_workers_start_prints_no_traceback(tmp_path):
    command = [sys.executable, "-m", "balatro_rl", "eval", "random", "--games", "20000", "--workers", "2"]
    process = subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True
    )

    def importing():
        workers = [c for c in psutil.Process(process.pid).children() if "spawn_main" in " ".join(c.cmdline())]
        return workers if len(workers) == 2 and all(w.cpu_times().user > 0.05 for w in workers) else None

    try:
        wait_until(importing, "the workers to start")
        # The workers hear of it first, so that the parent cannot end them before they would complain.
        for worker in importing():
            worker.send_signal(signal.SIGINT)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)
        os.killpg(process.pid, signal.SIGINT)
        _, err = process.communicate(timeout=120)
    finally:
        process.kill()
        process.wait()
    assert process.returncode == 130 and "Traceback" not in err


@pytest.mark.usefixtures("evaluate")
def test_the_results_outlive_the_store(redis_server, tmp_path):
    evaluation = Evaluation(["best"], seed_list("evaluation", 10), Terms("first_blind"))
    leaderboard = Leaderboard(open_store(tmp_path, redis_server.url))
    evaluation.run(evaluation.play_here, leaderboard, lambda games: redis_server.kill())
    assert evaluation.results[0].agents[0].games == 10 and "cannot use Redis" in evaluation.store_failure


@pytest.mark.parametrize(
    ("agent", "message"), [("stalls", "no end after 50 moves"), ("raises", "out of ideas")]
)
def test_a_broken_game_is_a_loss_and_fails_the_command(evaluate, monkeypatch, agent, message):
    monkeypatch.setattr(play, "MOST_MOVES", 50)
    status, out, err = evaluate(agent, "--games", 2, "--json")
    assert (status, json.loads(out)["losses"]) == (1, {"failed": 2})
    assert "on seed EXSQAC76" in err and message in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["randon"], "did you mean random?"),
        (["random", "random"], "named twice"),
        (["random", "--goal", "fame"], "unknown goal 'fame'"),
        (["random", "--deck", "mauve"], "mauve"),
        (["random", "--stake", "9"], "stake"),
        (["random", "--games", "0"], "--games"),
        (["random", "--games", "2000000"], "1,000,000 seeds"),
        (["random", "--seeds", "training", "--games", "2000000"], "1,000,000 seeds"),
        (["search", "random", "--effort", "2"], "effort"),
        (["search", "--effort", "-1"], "--effort"),
        (["search", "--effort", "1000000000"], "effort"),
        (["random", "--seeds", "nowhere.txt"], "nowhere.txt"),
        (["random", "--seeds", "tunning"], "write it in capitals"),
        (["random", "--deck", "red,mauve"], "mauve"),
        (["random", "--stake", ","], "name a stake"),
        (["random", "--redis", f"redis://127.0.0.1:{free_port()}"], "cannot use Redis"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_one_line(evaluate, arguments, message):
    status, out, err = evaluate(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err


def test_a_seed_file_is_played_and_its_mistakes_are_named(evaluate, tmp_path):
    path = tmp_path / "seeds.txt"
    path.write_text("AAA BBB")
    assert json.loads(evaluate("random", "--seeds", path, "--json").out)["games"] == 2
    assert "holds only 2" in evaluate("random", "--seeds", path, "--games", 3).err
    path.write_text("AAA\nWAYTOOLONG")
    assert "seeds.txt, line 2" in evaluate("random", "--seeds", path).err


@pytest.mark.parametrize(
    ("given", "seeds"),
    [("7LB2WVPK", ["7LB2WVPK"]), ("7lb2wvpk", ["7LB2WVPK"]), ("ALEEB, 1E5,ALEEB", ["ALEEB", "1E5"])],
)
def test_seeds_may_be_given_on_the_command_line(evaluate, given, seeds):
    assert list(json.loads(evaluate("random", "--seeds", given, "--json").out)["results"]) == seeds


def test_a_table_has_a_cell_for_each_deck_and_stake(evaluate):
    common = ("best", "random", "--goal", "first_blind", "--games", 10)
    several = ("--deck", "red", "--deck", "Plasma Deck,b_red", "--stake", "white, 8")
    cells = json.loads(evaluate(*common, *several, "--json").out)["cells"]
    assert [(cell["deck"], cell["stake"]) for cell in cells] == list(product(("b_red", "b_plasma"), (1, 8)))
    for cell in cells:
        alone = json.loads(evaluate(*common, "--deck", cell["deck"], "--stake", cell["stake"], "--json").out)
        assert without_times(cell) == without_times(alone)
    rates = [cell["win_rate"] for cell in cells]
    lines = [line.split() for line in evaluate(*common, *several).out.splitlines()]
    assert lines[3] == ["deck", "White", "Gold", "mean"] and rates[:2] != rates[2:]
    assert lines[5] == ["Plasma", "Deck", *(f"{rate:.1%}" for rate in (*rates[2:], sum(rates[2:]) / 2))]


def test_all_is_every_deck_and_stake(evaluate):
    report = json.loads(evaluate("random", "--deck", "all", "--stake", "ALL", "--games", 1, "--json").out)
    assert len({(cell["deck"], cell["stake"]) for cell in report["cells"]}) == 15 * 8


def test_an_endless_game_has_its_score_and_the_blind_that_ended_it(evaluate, tmp_path):
    arguments = ("search", "--effort", 0, "--goal", "endless", "--games", 3)
    report = json.loads(evaluate(*arguments, "--save", tmp_path / "games", "--json").out)
    text = [" ".join(line.split()) for line in evaluate(*arguments).out.splitlines()]
    for run in map(read_run, (tmp_path / "games").iterdir()):
        game, last = report["results"][run.header.seed], run.steps[-1].after
        assert (game["score"], game["ended_by"]) == (last["chips"], blind_name(last))
        assert f"{run.header.seed} {game['ante']} {game['score']:,} {game['ended_by']}" in text
    scores = sorted(game["score"] for game in report["results"].values())
    assert report["wins"] and [report["median_score"], report["best_score"]] == scores[1:]


def test_random_sees_nothing_hidden_and_never_gives_up():
    agent, game = load("random"), Game("A")
    for move in range(1000):
        if game.over:
            break
        agent.reset(move)
        action = agent.act(game)
        agent.reset(move)
        assert action == agent.act(game.redeal(move)) and action.type not in ("move", "restart_run")
        game.step(action)
    assert game.over
