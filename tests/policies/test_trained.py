"""The shipped agents. Their win rates are measured by `eval`, not here."""

import json
import subprocess
import sys

import pytest
import safetensors

from balatro_cluster.experiments.files import load_experiment, shipped_experiments
from balatro_cluster.training.launch.sources import with_sources
from balatro_cluster.training.schedule import RunPosition
from balatro_engine import Game
from balatro_envs import EnvSettings
from balatro_policies import load
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.play import play
from balatro_policies.trained import WEIGHTS, TrainedSearch


@pytest.mark.parametrize(
    ("name", "experiment", "encoding"),
    [
        ("trained-v0", "full-run", "BalatroAssisted-v0"),
        ("trained-v2", "gold", "cards"),
        ("trained-endless", "endless", "cards"),
    ],
)
def test_the_weights_are_small_and_name_the_recipe_that_made_them(name, experiment, encoding):
    file = WEIGHTS / f"{name}.safetensors"
    with safetensors.safe_open(file, "pt") as saved:
        header = json.loads(saved.metadata()["balatro-rl"])
    recipe = load_experiment(shipped_experiments()[experiment])
    assert file.stat().st_size < 8e6
    assert (header["experiment"], header["encoding"]) == (experiment, encoding)
    assert (header["env"], NetworkSettings(**header["network"])) == (recipe.env.model_dump(), recipe.network)


@pytest.mark.parametrize(("experiment", "name"), [("full-run", "trained-v0"), ("gold", "trained-v1")])
def test_in_an_experiment_trained_is_the_network_of_its_env(experiment, name):
    changes = ["start_from=trained", "stages.more.kind=imitate", "stages.more.teacher=trained"]
    checked = with_sources(load_experiment(shipped_experiments()[experiment], changes), RunPosition())
    assert (checked.start_from, checked.stages["more"].teacher) == (name, name)


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ([], "trained-v2"),
        (["network.kind=afterstate"], "trained-v1"),
        (["stages.more.kind=td"], "trained-v1"),
    ],
)
def test_self_play_starts_from_the_strongest_network_that_its_keys_allow(changes, name):
    experiment = load_experiment(shipped_experiments()["gold"], ["start_from=trained", *changes])
    assert with_sources(experiment, RunPosition()).start_from == name


@pytest.mark.parametrize("name", ["trained", "trained-v0", "trained-v1", "trained+search"])
def test_it_plays_a_whole_run_by_the_rules(name):
    agent = load(name, effort=1)
    played = play(agent, "7LB2WVPK", EnvSettings())
    assert (agent.name, played.failure) == (name, None)
    assert played.ante >= 3


def test_trained_endless_plays_on_past_the_win_and_does_so_unless_told_otherwise():
    agent = load("trained-endless", effort=1)
    assert agent.evaluator.endless and (agent.settings.goal, agent.settings.stake) == ("endless", 1)
    played = [play(agent, seed, agent.settings) for seed in ("7LB2WVPK", "A")]
    assert [each.failure for each in played] == [None, None] and max(each.ante for each in played) >= 10


def test_loading_them_does_not_import_the_compiler_of_torch():
    """That import would add seconds to the first hint."""
    script = "import sys, balatro_policies as p; p.load('trained'); p.load('trained-v0'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "torch" in modules and "torch._dynamo" not in modules


def test_it_plays_at_the_effort_of_search_unless_told_otherwise():
    assert (load("trained").settings.effort, load("trained", effort=2).settings.effort) == (16, 2)
    with pytest.raises(ValueError, match="effort"):
        load("trained", effort=65)


@pytest.mark.parametrize("name", ["trained", "trained-v0", "trained-v1", "trained+search"])
def test_eval_plays_it_at_white_stake_unless_told_otherwise(name):
    assert load(name).settings.stake == 1


def test_its_value_is_a_chance_to_win():
    def value(jokers):
        agent = load("trained", effort=1)
        agent.act(Game.from_view({"shop": ["j_joker"], "jokers": jokers, "ante": 5, "money": 30}))
        return agent.notes()["value"]

    assert value([]) < 0.4 < value(["j_stuntman", "j_gros_michel", "j_abstract", "j_cavendish", "j_duo"])


@pytest.mark.parametrize("budget", ["seconds", "simulations"])
def test_a_negative_budget_is_refused(budget):
    with pytest.raises(ValueError, match=f"{budget} must be at least 0"):
        TrainedSearch(**{budget: -1})
