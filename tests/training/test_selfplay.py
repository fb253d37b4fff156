"""Self-play without Ray: its experiments, its files of games, and its games on engine workers."""

import pytest

from balatro_cluster.experiments.files import dump_experiment, load_experiment
from balatro_cluster.training.launch.plan import Plan
from balatro_cluster.training.launch.sites import ThisMachine
from balatro_cluster.training.launch.sources import with_sources
from balatro_cluster.training.reports import GameFile
from balatro_cluster.training.runs.games import GameKeeper, latest_files
from balatro_cluster.training.schedule import RunPosition
from balatro_cluster.training.selfplay.runner import Orders
from balatro_cluster.training.selfplay.sources import Batch, LocalGames
from balatro_cluster.training.selfplay.stage import stage_named
from balatro_cluster.training.selfplay.workers_games import WorkersGames
from balatro_policies.evaluator import Evaluator, build_value_network
from balatro_policies.selfplay.games import read_games
from tests.support import ROOT
from tests.workers.support import WorkerThread


@pytest.fixture
def load(tmp_path):
    def write_and_load(*overrides, text="stages.a.kind: selfplay"):
        (tmp_path / "mine.yaml").write_text(text)
        return load_experiment(tmp_path / "mine.yaml", overrides)

    return write_and_load


def test_a_stage_of_selfplay_brings_its_env_and_network_and_reserves_no_runner(load):
    experiment = load("rollout.runners=1000")
    assert (experiment.env_id, experiment.env.autoplay, experiment.network.kind) == (
        "BalatroAssisted-v1",
        "cards",
        "sets",
    )
    assert load(text=dump_experiment(experiment)) == experiment
    ThisMachine().check(experiment)
    assert [bundle["CPU"] for bundle in Plan({}, experiment, [], True, [], 1).bundles({})] == [1]
    assert with_sources(load("start_from=trained-v1"), RunPosition()).network.kind == "afterstate"


def test_a_td_stage_is_selfplay_without_search():
    experiment = load_experiment(ROOT / "tests/samples/experiment-1-td.yaml")
    settings = experiment.selfplay_in(experiment.stages["learn"])
    assert (settings.search_share, settings.window, settings.td_lambda, settings.prior) == (
        0,
        50_000,
        0.95,
        3,
    )


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("network.kind=tables", "network.kind: sets"),
        ("env.autoplay=none", "env.autoplay: cards"),
        ("algorithm=appo", "leave `algorithm` out"),
        ("env_id=BalatroAssisted-v0", "plays BalatroAssisted-v1"),
        ("stages.a.td.prior=3", "`td` needs `kind: td`"),
        ("stages.a.steps=1 stages.b.kind=ppo", "learns only by `kind: selfplay`"),
        ("stages.a.teacher=search", "must value afterstates"),
        ("stages.a.replays=.", "as `games`"),
        ("stages.a.games=nowhere", "no such file or folder of games"),
        ("stages.a.kind=builtins:dict", "must be a subclass of .*SelfPlayStage"),
        ("stages.a.selfplay.loss=builtins:dict", "must be a subclass of .*Loss"),
        ("network.custom=builtins:dict", "must be a subclass of .*ValueNetwork"),
        ("backend=workers network.features=a:B", "set `backend: local`"),
    ],
)
def test_what_selfplay_cannot_use_is_refused(load, overrides, cause):
    with pytest.raises(ValueError, match=cause):
        with_sources(load(*overrides.split()), RunPosition())


def test_a_window_that_the_memory_cannot_hold_is_refused(load, monkeypatch):
    monkeypatch.setattr("balatro_cluster.training.launch.sites.usable_memory", lambda: 2e9)
    with pytest.raises(ValueError, match=r"stages\.a\.selfplay\.window needs 2\.4 GB"):
        ThisMachine().check(load("stages.a.selfplay.window=2e6"))
    with pytest.raises(ValueError, match=r"needs 3\.0 GB"):
        ThisMachine().check(load("stages.a.teacher=trained", "stages.a.steps=3e5"))


def test_the_oldest_games_go_at_the_bound_but_by_default_never_those_of_the_window(tmp_path, monkeypatch):
    monkeypatch.setattr("balatro_cluster.training.runs.games._DEFAULT_BYTES", 100)
    (tmp_path / "games").mkdir()
    (theirs := tmp_path / "games/mine.parquet").write_bytes(bytes(999))
    GameKeeper(tmp_path).add([GameFile(bytes(100), 10)] * 5, None, window=25)
    assert [path.name[7] for path in latest_files(tmp_path, 1000)] == ["3", "4", "5"]
    GameKeeper(tmp_path).add([GameFile(bytes(100), 10)], 250e-6, window=25)
    assert [path.name[7] for path in latest_files(tmp_path, 1000)] == ["5", "6"] and theirs.exists()
    assert list(latest_files(tmp_path, 10).values()) == [10]


@pytest.fixture
def workers():
    started = [WorkerThread("tcp://127.0.0.1:*") for _ in range(2)]
    yield started
    for worker in started:
        worker.end()


def play(source, games):
    """The first to end."""
    played = []
    while len(played) < games:
        source.advance(batch := Batch("a"))
        source.complete(batch)
        played += [game for file in batch.files for game in read_games(file.data)]
    return played[:games]


@pytest.mark.parametrize("setting", ["stages.a.selfplay.search_share=0.3", "stages.a.teacher=trained-v1"])
def test_engine_workers_play_the_games_that_a_runner_would_and_one_may_die(
    load, workers, setting, monkeypatch
):
    monkeypatch.setattr("balatro_cluster.training.selfplay.workers_games._PAUSE_SECONDS", 0)
    addresses = ",".join(worker.address for worker in workers)
    small = ["env.goal=ante:1", "rollout.envs=3", "rollout.steps=1", "stages.a.selfplay.simulations=4"]
    experiment = load(*small, setting, f"workers.addresses={addresses}")
    stage, evaluator = stage_named(experiment, "a"), Evaluator(build_value_network(experiment.network))
    remote = WorkersGames(stage, evaluator, 7, 0)
    first = play(remote, 4)
    assert first == play(LocalGames(stage, evaluator, 7), 4) and any(game.targets for game in first)
    workers[0].end()
    assert {game.seed for game in play(remote, 3)}.isdisjoint(game.seed for game in first)
    remote.close()


def test_hundreds_of_runners_make_larger_batches(load):
    rollout = load("rollout.envs=10", "rollout.steps=10").rollout
    sizes = [Orders("a", b"", runners=runners).batch_steps(rollout) for runners in (0, 100, 101, 755)]
    assert sizes == [100, 100, 200, 800]


def test_a_teacher_that_values_only_a_win_cannot_teach_endless_play(load):
    with pytest.raises(ValueError, match="trained-v1 values only a win"):
        with_sources(load("env.goal=endless", "stages.a.teacher=trained-v1"), RunPosition())
