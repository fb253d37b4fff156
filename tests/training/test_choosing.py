"""How policies and runs are compared, and what trackers may not do to a run. No Ray."""

import itertools
import math
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock

import pytest
import torch
from safetensors.torch import load_file

from balatro_cluster.experiments.files import load_experiment, shipped_experiments
from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.experiments.spaces import Range
from balatro_cluster.training.launch.launch import new_launch
from balatro_cluster.training.launch.sites import ThisMachine
from balatro_cluster.training.launch.trackers import check_trackers, trackers
from balatro_cluster.training.launch.tuning import OBJECTIVE, Objective, Population, mutations, tuning_of
from balatro_cluster.training.runs.folder import RunFolder, Strength
from balatro_cluster.training.runs.playoff import MOST_GAMES, Candidate, play_off, settle_best
from balatro_cluster.training.stats import EpisodeStats
from balatro_cluster.training.validation import Outcome, Validated
from balatro_envs import encoding_named
from balatro_policies.evaluator import build_value_network
from balatro_policies.network import build_network
from balatro_policies.saved import policy_bytes
from balatro_policies.trained import named


def test_a_start_that_is_the_best_only_for_want_of_a_test_gives_way_to_the_latest(tmp_path):
    experiment = load_experiment(
        shipped_experiments()["full-run"], ["env.goal=ante:2", "env.effort=0", "stages=null"]
    )
    untrained = build_network(encoding_named(experiment.env_id), experiment.network).requires_grad_(False)
    for weight in untrained.parameters():
        torch.nn.init.zeros_(weight)
    folder = RunFolder.create(tmp_path, "run")
    for file, network in (folder.best_policy, untrained), (folder.latest_policy, named("trained-v0").network):
        file.write_bytes(policy_bytes(network, experiment.env, experiment="run", steps=0))
    folder.state.steps = 1
    folder.state.best = Strength(steps=0, games=100, win_rate=0, mean_return=0, validated=True)
    settle_best(folder, experiment, 10, bool)
    torch.testing.assert_close(*(load_file(file) for file in (folder.best_policy, folder.latest_policy)))
    assert (folder.state.measured.steps, folder.state.measured.games) == (1, 10)


@pytest.mark.parametrize("kind", ["ppo", "selfplay"])
def test_ctrl_c_cuts_even_the_first_round_short_and_leaves_every_policy_as_it_was(tmp_path, kind):
    (tmp_path / "a.yaml").write_text(f"stages.a.kind: {kind}")
    experiment, folder = load_experiment(tmp_path / "a.yaml"), RunFolder.create(tmp_path, "run")
    for file in folder.best_policy, folder.latest_policy:
        if kind == "selfplay":
            network = build_value_network(experiment.network)
        else:
            network = build_network(encoding_named(experiment.env_id), experiment.network)
        file.write_bytes(policy_bytes(network, experiment.env, experiment="run", steps=0))
    folder.state.steps = 1
    folder.state.best = Strength(steps=0, games=100, win_rate=0, mean_return=0, validated=True)
    state, files = folder.state.model_copy(), {file: file.read_bytes() for file in folder.path.iterdir()}
    asked = itertools.count()
    settle_best(folder, experiment, 100_000, lambda: next(asked) > 2)  # The whole round would take hours.
    assert (folder.state, {file: file.read_bytes() for file in folder.path.iterdir()}) == (state, files)


def candidate(steps, wins):
    def play(numbers):
        won = {str(number): wins(number) for number in numbers}
        outcomes = {seed: Outcome(each, each, []) for seed, each in won.items()}
        return Validated(EpisodeStats(len(numbers), sum(won.values())), outcomes)

    return Candidate(steps, play)


def test_after_ctrl_c_the_last_whole_round_decides():
    def winner(hurry):
        ahead_at_first, stronger = candidate(0, lambda n: n < 51), candidate(1, lambda n: n >= 51)
        found = play_off([ahead_at_first, stronger], 100, math.inf, hurry)
        return found.steps, found.result.stats.episodes

    assert (winner(iter([False, True]).__next__), winner(bool)) == ((0, 100), (1, 200))


def test_close_policies_play_on_until_the_stronger_is_known():
    def winner(seed, first, second, most_steps=math.inf):
        luck = random.Random(seed)
        pair = [candidate(0, lambda _: luck.random() < first), candidate(1, lambda _: luck.random() < second)]
        return play_off(pair, 100, most_steps, bool)

    assert {winner(seed, 0.3, 0.25).steps for seed in range(8)} == {0}
    assert {winner(seed, 0.3, 0.25, most_steps=0).steps for seed in range(8)} == {0, 1}
    assert winner(0, 0.3, 0.3).result.stats.episodes <= MOST_GAMES
    assert winner(0, 0, 0).result.stats.episodes == winner(0, 0.1, 0.9).result.stats.episodes == 100


def test_a_search_compares_win_rates_over_enough_games_and_other_curves_by_their_latest_point():
    wins, loss = Objective("episodes/win_rate"), Objective("loss/total")
    assert math.isnan(wins.after({"episodes/count": 0}))
    for rate, games in (0.9, 500), (0.1, 990), (1, 10):
        figures = {"episodes/win_rate": rate, "episodes/count": games, "loss/total": rate}
        values = wins.after(figures), loss.after(figures)
    assert values == pytest.approx((0.109, 1))


@pytest.mark.parametrize(
    ("starts", "batch", "ends"),
    [
        ([0, 0], 512, [9000, 9000]),
        ([1536, 1536, 1024], 512, [9000] * 3),
        ([0, 0], 2000, [9000, 9000]),
        ([0, 0], 100, [9000, 300]),
    ],
    ids=["uneven interval", "resumed", "long batches", "one ends early"],
)
def test_a_population_always_has_a_run_to_advance(starts, batch, ends):
    states = {name: name for name in ("PENDING", "PAUSED")}
    trials = [
        Mock(steps=start, end=end, status="PENDING", config={"a": 1}, **states)
        for start, end in zip(starts, ends, strict=True)
    ]
    tune = Mock(get_trials=lambda: trials, get_live_trials=lambda: [t for t in trials if t.steps < t.end])
    population = Population(600, max(starts), mode="max", hyperparam_mutations={"a": [1, 2]})
    for trial in trials:
        trial.run_metadata.checkpoint_manager.checkpoint_config.num_to_keep = None
        population.on_trial_add(tune, trial)
    while live := tune.get_live_trials():
        assert max(each.steps for each in live) - min(each.steps for each in live) <= 600 + batch
        trial = population.choose_trial_to_run(tune)
        trial.status = decision = "CONTINUE"
        while decision == "CONTINUE" and trial.steps < trial.end:
            trial.steps += batch
            if trial.steps < trial.end:
                decision = population.on_trial_result(
                    tune, trial, {"steps": trial.steps, OBJECTIVE: math.nan}
                )
        trial.status = "PAUSED" if trial.steps < trial.end else "TERMINATED"


def test_a_population_steps_through_small_whole_numbers():
    assert mutations({"ppo.epochs": Range("randint", 1, 4)}) == {"ppo.epochs": [1, 2, 3]}


def test_optuna_learns_from_the_first_runs_of_the_shipped_search(tmp_path):
    def last_draw(best):
        with new_launch("tune", ["search.searcher=optuna"], tmp_path, None, ThisMachine()) as launch:
            optuna = tuning_of(launch)[1]["search_alg"]
        for number in map(str, range(launch.template.search.samples)):
            rate = optuna.suggest(number)["ppo.lr"]
            optuna.on_trial_complete(number, {OBJECTIVE: -abs(math.log(rate / best))})
        return rate

    assert last_draw(1e-4) < last_draw(1e-2)


@pytest.fixture
def refusing_server(monkeypatch, tmp_path):
    class Refuse(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_error(401)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_key_that_wandb_does_not_accept_is_refused(refusing_server, monkeypatch):
    monkeypatch.setenv("WANDB_BASE_URL", refusing_server)
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    with pytest.raises(ValueError, match="tracking: "):
        check_trackers(Experiment(name="a", tracking={"wandb": "mine"}))


def test_a_tracker_that_fails_in_mid_run_is_one_warning(tmp_path, capsys):
    (mlflow,) = trackers(Experiment(name="a", tracking={"mlflow": str(tmp_path / "mlruns")}))
    mlflow.setup()
    mlflow.on_trial_start(0, [], trial := Mock(config={}))
    (tmp_path / "mlruns").rename(tmp_path / "gone")
    for number in 1, 2:
        mlflow.on_trial_result(0, [], trial, {"training_iteration": number, "loss/total": 1.0})
    assert capsys.readouterr().err.count("warning: tracking.mlflow is missing data") == 1
