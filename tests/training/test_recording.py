"""What the driver keeps of a run, without Ray."""

import json
import resource
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import safetensors.numpy

from balatro_cluster.experiments.schema import Checkpoint, Experiment
from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_cluster.training.checkpoint import write_checkpoint
from balatro_cluster.training.launch import interruption
from balatro_cluster.training.launch.launch import new_launch, resumed_launch
from balatro_cluster.training.launch.sites import ThisMachine
from balatro_cluster.training.reports import IterationReport
from balatro_cluster.training.runs.folder import RunFolder, Strength
from balatro_cluster.training.runs.recorder import Recorder
from balatro_cluster.training.runs.replays import WinKeeper, keep_loss
from balatro_cluster.training.runs.run import Run
from balatro_cluster.training.runs.storage import Storage
from balatro_cluster.training.schedule import RunPosition
from balatro_cluster.training.stats import EpisodeStats
from tests.envs.support import first_blinds

EXPERIMENT = Experiment(name="test", stop={"steps": 1000, "seconds": 100})


@pytest.fixture
def folder(tmp_path):
    return RunFolder.create(tmp_path, "test")


def iteration(number, wins, games=1000):
    """A report, and the result that goes with it."""
    position, stats = RunPosition(100 * number, float(number)), EpisodeStats(games, wins)
    return IterationReport(
        position.steps - 100, position, stats, policy=b"policy %d" % number
    ), stats.figures()


def checkpoint_at(folder, position):
    write_checkpoint(folder, safetensors.numpy.save({"a": np.ones(1000)}, {"version": "1"}), position)
    return folder


def keep_checkpoints(folder, *steps):
    for step in steps:
        position = RunPosition(step, 1.0)
        folder.keep_checkpoint(checkpoint_at(folder.out, position), position, Checkpoint())


def test_a_new_run_never_takes_an_old_ones_folder(tmp_path):
    (tmp_path / "mine-7").mkdir()
    assert [RunFolder.create(tmp_path, "mine").name for _ in range(2)] == ["mine-8", "mine-9"]


@pytest.mark.parametrize(("name", "expected"), [("../../up", "up-1"), ("..", "run-1"), ("é a/b", "é-a-b-1")])
def test_a_name_stays_inside_the_runs_folder(tmp_path, name, expected):
    assert RunFolder.create(tmp_path, name).path == tmp_path / expected


def test_a_long_name_keeps_its_swept_values_and_fits_the_file_system(tmp_path):
    name = "first-blind,lr=3e-4,entropy=0.003,gae_lambda=0.95,hand_quality=0.05,seed=2"
    assert RunFolder.create(tmp_path, name).name == f"{name}-1"
    assert RunFolder.create(tmp_path, "札" * 100).name == "札" * 66 + "-1"


def test_in_endless_games_the_best_policy_is_the_one_that_went_furthest(folder):
    recorder = Recorder(folder, EXPERIMENT, open_store(folder.out))
    for number, (wins, ante) in enumerate([(1000, 9), (1000, 10), (950, 12), (1000, 11)], 1):
        report, figures = iteration(number, wins)
        report.stats.sums["goals"]["endless"], report.stats.sums["episode"]["ante"] = 1000, 1000 * ante
        recorder.add(report, figures)
    assert folder.best_policy.read_bytes() == b"policy 2"
    assert str(folder.state.best) == "95.0% of 1,000 training games (mean ante 12.0)"


def test_the_best_policy_is_the_one_that_won_most_over_enough_games(folder):
    recorder = Recorder(folder, EXPERIMENT, open_store(folder.out))
    for number, (wins, games) in enumerate([(10, 10), (290, 990), (800, 1000), (500, 1000), (10, 10)], 1):
        progress = recorder.add(*iteration(number, wins, games))
    assert folder.best_policy.read_bytes() == b"policy 2"  # It played the third iteration.
    assert folder.state.best.win_rate == 0.8
    assert (progress.steps_per_s, progress.seconds_left) == (100, 5)
    assert str(progress.training) == "50.5% of 1,010 training games"


def test_curves_go_back_to_the_checkpoint_even_after_a_cut_line(folder):
    recorder = Recorder(folder, EXPERIMENT, open_store(folder.out))
    recorder.add(*iteration(1, 0))
    recorder.keep_checkpoint(checkpoint_at(folder.out, RunPosition(100, 1.0)))
    recorder.add(*iteration(2, 0))
    with folder.metrics.open("a") as file:
        file.write('{"steps": 30')
    recorder.add(*iteration(2, 500))
    rows = map(json.loads, folder.metrics.read_text().splitlines())
    assert [(row["steps"], row["episodes/win_rate"]) for row in rows] == [(100, 0), (200, 0.5)]


def test_the_status_line_follows_the_latest_games(folder):
    recorder = Recorder(folder, EXPERIMENT, open_store(folder.out))
    recorder.add(*iteration(1, 0, games=800))
    assert recorder.add(*iteration(2, 190, games=200)).training.win_rate == 0.95


def test_only_files_that_the_run_wrote_are_deleted(folder):
    episodes = sorted(first_blinds(60), key=lambda episode: episode.score)
    wins, losses = ([each for each in episodes if each.won == won] for won in (True, False))
    WinKeeper(folder, open_store(folder.out)).add(wins[:5])
    keep_checkpoints(folder, 100)
    edited, *ours = folder.replays.iterdir()
    notes = folder.path / folder.state.checkpoint / "notes.txt"
    theirs = [
        edited,
        notes,
        folder.error,
        folder.replays / "greedy-won.jsonl.gz",
        folder.losses / "a.jsonl.gz",
    ]
    folder.losses.mkdir()
    for path in theirs:
        path.write_text("mine")

    folder.begin(EXPERIMENT, [])
    WinKeeper(folder, open_store(folder.out)).add(wins[5:])
    keep_checkpoints(folder, 200, 300)
    for loss in losses[:7]:
        keep_loss(folder, loss)
    assert [path.read_text() for path in theirs] == ["mine"] * 5
    assert not any(path.exists() for path in ours) and list(notes.parent.iterdir()) == [notes]
    assert len(list(folder.losses.iterdir())) == 5 + 1


@pytest.mark.parametrize("name", ["learner.safetensors", "position.json"])
def test_a_checkpoint_cut_short_gives_way_to_the_older_one(folder, capsys, cli, name):
    folder.begin(EXPERIMENT, [])
    keep_checkpoints(folder, 900, 1000)
    older, newest = sorted(folder.path.glob(f"checkpoints/*/{name}"))
    newest.write_bytes(newest.read_bytes()[:-9])
    folder.state.status = "finished"
    folder.save_state()
    with resumed_launch(folder.path, [], folder.out, None, ThisMachine()) as launch:
        state = launch.runs[0].folder.state
    assert (state.steps, folder.path / state.checkpoint) == (900, older.parent)
    assert "going on from the older one, at step 900" in capsys.readouterr().err

    older.unlink()
    status, _, err = cli("train", "--resume", folder.path)
    assert (status, "no whole one" in err) == (2, True)
    assert json.loads((folder.path / "run.json").read_text())["status"] == "finished"


def test_a_checkpoint_that_cannot_be_deleted_now_goes_with_the_next(folder, monkeypatch, capsys):
    def away(storage):
        raise OSError("the bucket does not answer")

    with monkeypatch.context() as patch:
        patch.setattr(Storage, "delete", away)
        keep_checkpoints(folder, 1, 2, 3)
    assert "the bucket does not answer" in capsys.readouterr().err
    keep_checkpoints(folder, 4)
    assert len(list(folder.path.glob("checkpoints/*"))) == 2


def test_a_bucket_is_asked_only_about_the_storages_own_prefix(monkeypatch):
    class Refuse(BaseHTTPRequestHandler):
        def do_PUT(self):
            asked.append(self.path)
            self.send_error(403)

        do_HEAD = do_POST = do_PUT

    for name in "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED":
        monkeypatch.setenv(name, "true")
    asked = []
    with HTTPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        options = f"region=any&scheme=http&endpoint_override=127.0.0.1:{server.server_port}"
        with (
            pytest.raises(ValueError, match="cannot be written"),
            Storage(f"s3://b/mine?{options}").scratch(),
        ):
            pass
        server.shutdown()
    assert asked and all(path.startswith("/b/mine/") for path in asked)


def test_a_write_that_fails_is_named_and_leaves_no_part_of_a_checkpoint(folder):
    run = Run(folder, EXPERIMENT, {})
    run.begin([], open_store(folder.out))
    keep_checkpoints(folder, 100)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))  # As on a full disk, every write fails.
    try:
        with run.noting_errors():
            run.recorder.keep_checkpoint(folder.out)
        run.conclude()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert run.failure.startswith(f"training failed: cannot write {folder.path}/checkpoints/step-")
    assert run.failure.endswith("File too large (the checkpoint of step 100 is kept)")
    assert list(folder.path.glob("checkpoints/*")) == [folder.path / folder.state.checkpoint]


def test_wins_wait_on_disk_while_redis_is_away(folder, redis_server):
    wins = [episode for episode in first_blinds(60) if episode.won]
    store = open_store(folder.out, redis_server.url)
    keeper = WinKeeper(folder, store)
    keeper.add(sorted(wins, key=lambda win: win.score)[:3])
    redis_server.kill()
    keeper.add(wins)
    assert "wins are waiting" in keeper.trouble
    assert len(list(folder.replays.iterdir())) == 5

    redis_server.start()
    WinKeeper(folder, store).deliver()
    best = sorted((win.score for win in wins), reverse=True)[:5]
    assert [entry.score for entry in Leaderboard(store).entries()] == best


def test_a_new_win_costs_only_its_own_file_and_offer(folder):
    folder.begin(EXPERIMENT, [])
    *earlier, best = sorted((each for each in first_blinds(60) if each.won), key=lambda win: win.score)[-4:]
    store = open_store(folder.out)
    keeper = WinKeeper(folder, store)
    keeper.add(earlier)
    files = {path: path.stat().st_ino for path in folder.replays.iterdir()}
    offered, offer = [], store.offer
    store.offer = lambda board, item, size: offered.append(item.seed) or offer(board, item, size)
    keeper.add([best])
    assert offered == [best.config["seed"]]
    assert {path: path.stat().st_ino for path in files} == files
    assert len(list(folder.replays.iterdir())) == len(Leaderboard(store).entries()) == 4


def test_resuming_sends_the_wins_of_a_run_that_finished_while_redis_was_away(folder, redis_server, cli):
    folder.begin(EXPERIMENT, [])
    redis_server.kill()
    store = open_store(folder.out, redis_server.url)
    WinKeeper(folder, store).add([episode for episode in first_blinds(60) if episode.won])
    folder.state.status, folder.state.steps = "finished", 1000
    folder.save_state()
    redis_server.start()
    assert "has reached stop.steps" in cli("train", "--resume", folder.path, "--redis", redis_server.url).err
    assert len(Leaderboard(store).entries()) == 5


@pytest.mark.parametrize("url", ["redis://:hunter2@127.0.0.1", "redis://127.0.0.1?password=hunter2"])
def test_a_redis_password_is_not_stored_so_resuming_asks_for_it(folder, url):
    folder.begin(EXPERIMENT.model_copy(update={"redis": url}), [f"redis={url}"])
    assert not any(b"hunter2" in path.read_bytes() for path in folder.path.iterdir())
    with (
        pytest.raises(ValueError, match="--redis"),
        resumed_launch(folder.path, [], folder.out, None, ThisMachine()),
    ):
        pass


@pytest.mark.parametrize("override", ["network.width=7", "env.goal=endless", "seed=2"])
def test_a_resumed_run_keeps_its_network_env_and_seed(folder, cli, override):
    folder.begin(EXPERIMENT, [])
    before = folder.config.read_bytes()
    status, _, err = cli("train", "--resume", folder.path, override)
    assert (status, "cannot change" in err) == (2, True)
    assert folder.config.read_bytes() == before


def test_a_sweeps_runs_are_resumed_one_by_one_and_a_search_as_a_whole(tmp_path):
    with new_launch("sweep", [], tmp_path, None, ThisMachine()) as sweep:
        for folder, status in zip(
            sweep.folders, ["finished", "failed", "stopped", "interrupted"], strict=True
        ):
            folder.state.status = status
    assert (sweep.only_run, sweep.unfinished) == (None, [folder.path for folder in sweep.folders[1::2]])
    with new_launch("tune", [], tmp_path, None, ThisMachine()) as search:
        assert search.unfinished == []
        search.add_run({}).folder.state.status = "interrupted"
    assert (search.only_run, search.unfinished) == (None, [tmp_path / "tune-1"])


def test_only_a_later_second_signal_stops_at_once(monkeypatch):
    with interruption.catching_signals() as caught:
        signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGTERM)
        assert caught.signal == signal.SIGTERM
        later = time.monotonic() + 5
        monkeypatch.setattr(interruption.time, "monotonic", lambda: later)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def test_runs_are_listed_with_the_settings_in_which_they_differ(cli, tmp_path):
    for lr in 0.1, 0.2:
        folder = RunFolder.create(tmp_path, "a")
        folder.begin(Experiment(name="a", ppo={"lr": lr}), [])
    folder.state.steps = 12_000
    folder.state.best = Strength(steps=9000, games=1000, win_rate=0.1, mean_return=0)
    folder.state.measured = Strength(steps=9000, games=100, win_rate=0.75, mean_return=0, validated=True)
    folder.save_state()
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut/run.json").write_text("{")
    with folder:
        runs = json.loads(cli("runs", "list", "--out", tmp_path, "--json").out)
        line = cli("runs", "list", "--out", tmp_path).out.splitlines()[2]
    assert [(run["name"], run["status"], run["settings"]) for run in runs] == [
        ("a-1", "killed", {"ppo.lr": 0.1}),
        ("a-2", "running", {"ppo.lr": 0.2}),
        ("cut", "unreadable", {}),
    ]
    assert " ".join(line.split()).endswith("a-2 running 12,000 75.0% of 100 validation games ppo.lr=0.2")
