"""Stages in an experiment file, their schedule, and what the driver makes of them. No Ray."""

import re

import pytest
import torch

import balatro_envs
from balatro_cluster.experiments.files import (
    dump_experiment,
    load_experiment,
    load_study,
    shipped_experiments,
)
from balatro_cluster.store import open_store
from balatro_cluster.training.launch.sources import with_sources
from balatro_cluster.training.reports import IterationReport
from balatro_cluster.training.runs.folder import RunFolder
from balatro_cluster.training.runs.recorder import Recorder
from balatro_cluster.training.schedule import RunPosition, Schedule
from balatro_cluster.training.stats import EpisodeStats
from balatro_cluster.training.validation import validate
from balatro_engine import Game
from balatro_envs.replays.format import write_run
from balatro_envs.replays.record import record
from balatro_envs.seeds import seed_list
from balatro_policies.evaluator import build_value_network
from balatro_policies.network import build_network
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.saved import SavedPolicy, policy_bytes
from tests.training.test_recording import checkpoint_at

GOLD = shipped_experiments()["gold"]
STAGED = """
ppo: {lr: 0.5, epochs: 3}
stages:
  clone: {kind: imitate, teacher: search, steps: 1e2, ppo: {lr: 0.1}}
  warm: {kind: critic, steps: 100, seconds: 5}
  improve: {steps: 400, pull: 2, final_lr: 0.1, curriculum: {stakes: [1, gold]}}
validation: {games: 10, steps: 250}
"""


@pytest.fixture
def load(tmp_path):
    def write_and_load(*overrides, text=STAGED):
        (tmp_path / "mine.yaml").write_text(text)
        return load_experiment(tmp_path / "mine.yaml", overrides)

    return write_and_load


def walk(schedule, position, seconds=1):
    """The positions before and after each iteration of 50 steps."""
    while not schedule.ending(position):
        before = schedule.next_start(position)
        position = before.after(50, seconds)
        yield before, position


def test_overrides_change_add_and_remove_stages_and_keep_their_order(load, tmp_path):
    found = load("stages.clone.steps=7", "stages.warm=null", "stages.gold.curriculum.stakes=7,8")
    assert list(found.stages) == ["clone", "improve", "gold"]
    assert (found.stages["clone"].steps, found.stages["gold"].curriculum.stakes) == (7, (7, 8))
    assert list(load("stages.b.steps=5", text="stages.b.steps: 1\nstages.a.steps: 2").stages) == ["b", "a"]
    assert load(text=dump_experiment(found)) == found
    trials = load_study(tmp_path / "mine.yaml", ["sweep.stages.improve.pull=1,3"]).points
    assert [trial.stages["improve"].pull for _, trial in trials] == [1, 3]


def test_each_stage_has_its_own_settings_and_the_last_fades_them(load):
    schedule = Schedule(load())
    iterations = [schedule.hyperparameters(before) for before, _ in walk(schedule, RunPosition())]
    fading = [0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15]
    assert [now.ppo.lr for now in iterations] == pytest.approx([0.1, 0.1, 0.5, 0.5, *fading])
    assert [now.kl_coeff for now in iterations] == [0, 0, 0, 0, 2, 1.75, 1.5, 1.25, 1, 0.75, 0.5, 0.25]
    assert {now.ppo.epochs for now in iterations} == {3}


@pytest.mark.parametrize(
    ("overrides", "seconds", "validated", "ending"),
    [
        ([], 1, [100, 200, 250, 500, 600], "stages.improve.steps"),
        ([], 5, [100, 150, 250, 500, 550], "stages.improve.steps"),
        (["network.separate_value=true"], 1, [100, 250, 500, 600], "stages.improve.steps"),
        (["stop.seconds=7"], 1, [100, 200, 250, 350], "stop.seconds"),
        (["stages=null", "stop.steps=300"], 1, [250, 300], "stop.steps"),
        (["stages=null", "stop.steps=400", "validation.steps=null"], 1, [400], "stop.steps"),
        (
            ["stages=null", "stop.steps=400", "validation.steps=null", "start_from=trained"],
            1,
            [50, 100, 150, 300, 400],
            "stop.steps",
        ),
    ],
)
def test_validation_comes_at_intervals_and_at_each_end(load, overrides, seconds, validated, ending):
    schedule = Schedule(load(*overrides))
    iterations = list(walk(schedule, RunPosition(), seconds))
    assert [after.steps for before, after in iterations if schedule.validates(before, after)] == validated
    assert schedule.ending(iterations[-1][1]) == ending


def test_time_left_counts_each_later_stage_by_its_nearer_bound(load):
    assert Schedule(load()).seconds_left(RunPosition(50, 5, "clone", 50, 5), 10) == 5 + 5 + 40
    assert Schedule(load("stages.more.kind=ppo")).seconds_left(RunPosition(50, 5, "clone", 50, 5), 10) is None


def test_a_finished_run_goes_on_with_a_longer_or_a_further_stage_but_keeps_its_past(load, tmp_path):
    folder = RunFolder.create(tmp_path, "run")
    folder.begin(load(), [])
    folder.state.steps, folder.state.stage, folder.state.stage_steps = 600, "improve", 400
    with pytest.raises(ValueError, match=r"add stages\.improve\.steps=N"):
        folder.continuation([])
    for override in ("stages.improve=null", "stages.warm.kind=ppo", "stages=null"):
        with pytest.raises(ValueError, match="must keep their names and kinds"):
            folder.continuation([override])
    longer = Schedule(folder.continuation(["stages.improve.steps=800"]))
    assert longer.hyperparameters(longer.next_start(folder.state.position)).kl_coeff == 1
    further = Schedule(folder.continuation(["stages.more.steps=100"]))
    assert further.next_start(folder.state.position) == RunPosition(600, 0, "more", 0, 0)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("stages.warm.step=1", "the nearest is stages.warm.steps"),
        ("stages.warm.ppo.lr=0", "stages.warm.ppo.lr is '0'"),
        ("stages.warm.ppo.minibatch=1e6", "stages.warm.ppo.minibatch is 1000000"),
        ("stages.warm.kind=bake", "should be selfplay, imitate, critic, ppo, td, or a class"),
        ("stages.warm=fast", "stages.warm holds keys"),
        ("stages=clone", "stages holds keys"),
        ("stages.warm.pull=1", "line 5: stages.warm: `pull` needs `kind: ppo`"),
        ("stages.warm.teacher=search", "need `kind: imitate`"),
        ("stages.clone.replays=.", "either `teacher` or `replays`"),
        ("stages.clone.steps=null", "stages.clone: it needs `steps` or `seconds`"),
        ("stages.improve.steps=null", "to fade over"),
        ("stages.clone=null stages.warm=null", "stages.improve: `pull` needs a clone"),
        ("stages.improve.curriculum.stakes=1,9", "stages.improve.curriculum.stakes is '1,9'"),
        ("env.goal=ante:2 stages.improve.curriculum.restarts=0.2", "stages.improve: restarts begin"),
        ("stages.a/b.steps=1", "a stage's name"),
        ("backend=workers stages.clone.teacher=a:B", "stages.clone: only built-in teachers"),
        ("real_games.count=1", "set real_games.role to evaluate"),
        ("algorithm=sac", "should be ppo, appo, impala, or a class"),
        ("learner.count=200 ppo.minibatch=256", "too few to share among 200 learners"),
        ("validation.games=null", "set validation.games too"),
        ("validation.effort=4", "validation.effort needs a stage of self-play"),
        ("stages.clone.teacher=serch", "stages.clone: 'serch' is neither an agent"),
        ("start_from=search", "start_from: search is not a saved policy"),
    ],
)
def test_stages_that_cannot_run_are_refused(load, overrides, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        with_sources(load(*overrides.split()), RunPosition())


def test_replays_of_evaluation_seeds_are_refused_before_anything_is_made(cli, tmp_path):
    config = {"seed": seed_list("evaluation", 1)[0]}
    write_run(record(config, [{"type": "select_blind"}], goal="run", agent="me"), tmp_path / "a.jsonl")
    stage = ["stages.a.kind=imitate", f"stages.a.replays={tmp_path}"]
    status, _, err = cli("train", "first-blind", *stage, "--out", tmp_path / "out")
    assert (status, "a.jsonl" in err, "evaluation" in err) == (2, True, True)
    assert not (tmp_path / "out").exists()


def test_start_from_brings_its_network_and_must_fit_the_env(load, tmp_path, monkeypatch):
    size = NetworkSettings(width=7)
    network = build_network(balatro_envs.encoding_named("Balatro-v0"), size)
    (tmp_path / "p").write_bytes(policy_bytes(network, balatro_envs.EnvSettings(), experiment="x", steps=0))
    monkeypatch.chdir(tmp_path)
    found = with_sources(load("env_id=Balatro-v0", "start_from=p"), RunPosition())
    assert (found.network, found.start_from) == (size, str(tmp_path / "p"))
    with pytest.raises(ValueError, match="has another network"):
        with_sources(load("env_id=Balatro-v0", "start_from=p", "network.width=9"), RunPosition())
    with pytest.raises(ValueError, match="plays Balatro-v0, not BalatroAssisted-v0"):
        with_sources(load("env_id=BalatroAssisted-v0", "start_from=p"), RunPosition())


def test_start_from_names_each_setting_that_differs_and_brings_validation(load, capsys):
    found = with_sources(load("start_from=trained", "env.reward.progress=0", text="seed: 1"), RunPosition())
    warning = capsys.readouterr().err
    assert "env.autoplay=cards (here none)" in warning and "env.reward.hands_saved=0.0 (here 0.02)" in warning
    assert "progress" not in warning
    assert found.validation.games == 100


def test_the_shipped_agent_is_known_by_the_task_that_it_learned(capsys):
    with_sources(load_experiment(GOLD, ["start_from=trained"]), RunPosition())
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("override", ["env.deck=black", "sweep.env.deck=red,black", "env.stake=white"])
def test_an_override_that_the_curriculum_would_replace_is_refused_with_what_to_add(override):
    with pytest.raises(ValueError, match=r"curriculum\.(decks|stakes) would be played") as refusal:
        load_study(GOLD, [override])
    experiment = load_study(GOLD, [override, *str(refusal.value).partition("; add ")[2].split()]).points[-1][
        1
    ]
    assert (
        experiment.validation_decks == ("b_black",) or experiment.stages.popitem()[1].curriculum.stakes == ()
    )


@pytest.mark.parametrize("kind", ["ppo", "selfplay"])
def test_validation_plays_the_decks_that_the_run_is_for_each_on_its_own_seeds(load, kind):
    stage = f"stages.a: {{kind: {kind}, curriculum: {{decks: [blue, black], stakes: [1]}}}}"
    experiment = load("env.goal=first_blind", text=f"env: {{stake: gold}}\n{stage}")
    if kind == "selfplay":
        network = build_value_network(experiment.network)
    else:
        network = build_network(balatro_envs.encoding_named(experiment.env_id), experiment.network)
    sums = validate(network, experiment, range(8)).stats.sums
    assert (sums["games_by_deck"].keys(), sums["games_by_stake"]) == ({"b_blue", "b_black"}, {8: 8})


def test_self_play_is_validated_at_the_effort_that_it_will_play_at(load):
    def logits(*overrides):
        experiment = load("env.goal=first_blind", *overrides, text="stages.a: {kind: selfplay}")
        torch.manual_seed(0)
        outcomes = validate(build_value_network(experiment.network), experiment, range(2)).outcomes
        return {seed: game.win_logits for seed, game in outcomes.items()}

    assert logits("env.effort=0") != logits("env.effort=0", "validation.effort=2") == logits("env.effort=2")


def test_training_games_of_another_task_do_not_choose_the_best_policy(load, tmp_path):
    folder = RunFolder.create(tmp_path, "run")
    easy = "stages: {a: {steps: 2, curriculum: {goals: [first_blind]}}, b: {kind: ppo}}"
    recorder = Recorder(folder, load(text=easy), open_store(tmp_path))
    for number, (stage, wins) in enumerate([("a", 900), ("a", 990), ("b", 10), ("b", 50), ("b", 30)], 1):
        position, policy = RunPosition(number, number, stage), b"learned %d" % number
        recorder.add(IterationReport(number - 1, position, EpisodeStats(1000, wins), policy=policy), {})
    assert (folder.best_policy.read_bytes(), folder.state.best.win_rate) == (b"learned 3", 0.05)


def test_validation_picks_the_best_policy_whatever_training_wins(load, tmp_path):
    folder = RunFolder.create(tmp_path, "run")
    recorder = Recorder(folder, load(), open_store(tmp_path))
    for number, (trained, validated) in enumerate(
        [(900, None), (100, 3), (200, 7), (999, None), (990, 5)], 1
    ):
        validation = None if validated is None else EpisodeStats(episodes=10, wins=validated)
        position = RunPosition(number, number, "clone", number, number)
        report = IterationReport(number - 1, position, EpisodeStats(1000, trained), validation=validation)
        report.policy = b"learned %d" % number
        progress = recorder.add(report, {})
    recorder.keep_checkpoint(checkpoint_at(tmp_path, position))
    assert (folder.best_policy.read_bytes(), folder.latest_policy.read_bytes()) == (
        b"learned 3",
        b"learned 5",
    )
    assert (folder.state.best.win_rate, progress.validation.win_rate, progress.stage) == (0.7, 0.5, "clone")


def test_validation_plays_each_seed_once_and_as_a_saved_policy_does(load, monkeypatch):
    monkeypatch.setattr("balatro_cluster.training.validation._GAMES_AT_ONCE", 3)
    experiment = load("env_id=BalatroAssisted-v0", "env.allow_restart=false", "env.autoplay=cards")
    torch.manual_seed(0)
    network = build_network(balatro_envs.encoding_named(experiment.env_id), experiment.network)
    games = [Game(seed) for seed in seed_list("validation", 8)]
    agent = SavedPolicy("test", network, experiment.env)
    for game in games:
        agent.reset(0)
        while not game.over:
            game.step(agent.act(game))
    stats = validate(network, experiment, range(8)).stats
    assert (stats.episodes, stats.sums["episode"]["score"]) == (
        8,
        sum(game.view()["chips"] for game in games),
    )
