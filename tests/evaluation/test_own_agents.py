"""A user's own agent, as docs/eval.md writes it, and `evaluate` from Python."""

import json
import os
import subprocess
import sys

import pytest

from balatro_cluster.evaluation.evaluate import evaluate
from balatro_envs import plugins
from balatro_policies import load
from tests.evaluation.test_eval import without_times
from tests.own_modules import working_in
from tests.support import ROOT
from tests.test_docs import example_files

ODD_AGENTS = """
from my_agent import Mine

class Meddling(Mine):
    name, settings, notes = "meddling", {"depth": 2}, []
    def __init__(self, effort=0):
        print("hello")
    def act(self, game):
        print("thinking")
        move = super().act(game)
        game.step(move)
        return move.to_dict()

class Nameless:
    act = reset = print

class Idle:
    def __init__(self):
        raise SystemExit("called")

class Needy(Mine):
    def __init__(self, model):
        pass

class Broken(Mine):
    def act(self, game):
        return game.view()["hnad"]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path):
    with working_in(tmp_path, example_files(ROOT / "docs/eval.md") | {"odd.py": ODD_AGENTS}):
        yield tmp_path


def run(folder, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [sys.executable, "-P", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True)


def test_the_command_its_workers_and_the_function_agree(folder):
    options = ["--goal", "first_blind", "--games", 8, "--workers", 2, "--json"]
    printed = json.loads(run(folder, "-m", "balatro_rl", "eval", "odd:Meddling", "random", *options).stdout)
    returned = evaluate(["odd:Meddling", "random"], goal="first_blind", games=8, workers=1)
    assert without_times(printed) == without_times(returned)
    plain = evaluate(load("my_agent:Mine"), goal="first_blind", games=8)
    assert plain["results"] == returned["results"] and plain["wins"] and not returned["failures"]


def test_a_script_needs_no_main_guard(folder):
    (folder / "script.py").write_text(
        "from balatro_cluster.evaluation.evaluate import evaluate\n"
        "print(len(evaluate('my_agent:Mine', games=2, deck=['red'], workers=2)['cells']))"
    )
    assert run(folder, "script.py").stdout == "1\n"


def test_an_added_folder_is_searched_by_child_processes_too(folder):
    (folder / "elsewhere").mkdir()
    os.chdir(folder / "elsewhere")
    with pytest.raises(ValueError, match=r"there is no my_agent\.py in the working folder"):
        load("my_agent:Mine")
    plugins.search_folder(folder)
    code = "from balatro_policies import load; print(load('odd:Broken').name)"
    assert run(folder / "elsewhere", "-c", code).stdout == "mine\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["my_agent.py"], "name the agent in it as my_agent:CLASS"),
        (["./my_agent.py:Mine"], "name the agent in it as my_agent:Mine"),
        (["my_agent:Mien"], "has no attribute 'Mien'"),
        (["my_agent:Mine", "--effort", 2], "has no effort to set"),
        (["odd:Nameless"], "needs a name"),
        (["odd:Idle"], "no method act(game)"),
        (["odd:Needy"], "cannot make odd:Needy: TypeError"),
        (["os:getcwd"], "must be a class"),
        (["json:Mine"], "rename json.py"),
        (["exits:Mine"], "cannot load exits:Mine: SystemExit"),
    ],
)
def test_a_wrong_agent_is_one_line(cli, folder, arguments, message):
    (folder / "json.py").write_text("class Mine: pass")
    (folder / "exits.py").write_text("raise SystemExit(3)")
    status, out, err = cli("eval", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err


def test_a_broken_game_is_a_warning_that_names_the_agents_line():
    with pytest.warns(RuntimeWarning, match=r"on seed ABC: KeyError: 'hnad' \(odd\.py, line 27\)"):
        assert evaluate("odd:Broken", seeds=["abc"])["losses"] == {"failed": 1}


def test_an_agent_that_tries_moves_out_learns_nothing_hidden():
    class Peeking(type(load("my_agent:Mine"))):
        def act(self, game):
            if game.phase == "blind_select":
                trial = game.clone()
                trial.step({"type": "select_blind"})
                self.foreseen, self.seed = trial.view()["hand"], game.config()["seed"]
            elif game.view()["hands_used"] == 0:
                peeks.append((self.foreseen == game.view()["hand"], self.seed))
            return super().act(game)

    peeks = []
    seeds = evaluate(Peeking, goal="first_blind", games=5)["results"]
    assert len(set(peeks)) == 5 and not any(right or seed in seeds for right, seed in peeks)


def test_an_object_cannot_go_to_other_processes():
    with pytest.raises(ValueError, match="name it as module:Class"):
        evaluate(load("my_agent:Mine"), workers=2)
