"""What the driver keeps of a run, without Ray."""

import json
import signal
import time

import pytest

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_cluster.training import interruption
from balatro_cluster.training.launch import resumed_run
from balatro_cluster.training.recorder import Recorder
from balatro_cluster.training.reports import Iteration, Tally
from balatro_cluster.training.runs.folder import RunFolder
from balatro_cluster.training.schedule import Position
from balatro_cluster.training.sites import ThisMachine
from balatro_cluster.training.wins import WinKeeper
from tests.envs.support import first_blinds

EXPERIMENT = Experiment(name="test", stop={"steps": 1000, "seconds": 100})


@pytest.fixture
def folder(tmp_path):
    return RunFolder.create(tmp_path, "test")


def iteration(number, wins, games=1000):
    position = Position(100 * number, float(number))
    return Iteration(position, Tally(episodes=games, wins=wins), {}, f"policy {number}".encode(), b"")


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


def test_the_best_policy_is_the_one_that_won_most_over_enough_games(folder):
    recorder = Recorder(folder, EXPERIMENT, open_store(folder.out))
    for number, (wins, games) in enumerate([(10, 10), (290, 990), (800, 1000), (500, 1000), (10, 10)], 1):
        progress = recorder.add(iteration(number, wins, games))
    recorder.close()
    assert folder.best_policy.read_bytes() == b"policy 3"
    assert folder.state.best.win_rate == 0.8
    assert (progress.steps_per_s, progress.seconds_left, progress.win_rate) == (100, 5, 510 / 1010)


def test_curves_go_back_to_the_checkpoint_even_after_a_cut_line(folder):
    recorder = Recorder(folder, EXPERIMENT, open_store(folder.out))
    recorder.add(iteration(1, 0))
    recorder.checkpointed(folder.checkpoints / "here")
    recorder.add(iteration(2, 0))
    with folder.metrics.open("a") as file:
        file.write('{"steps": 30')
    recorder.rewind()
    recorder.add(iteration(2, 500))
    recorder.close()
    rows = map(json.loads, folder.metrics.read_text().splitlines())
    assert [(row["steps"], row["episodes/win_rate"]) for row in rows] == [(100, 0), (200, 0.5)]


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
        resumed_run(folder.path, [], folder.out, None, ThisMachine()),
    ):
        pass


@pytest.mark.parametrize("override", ["network.width=7", "env.goal=endless", "seed=2"])
def test_a_resumed_run_keeps_its_network_env_and_seed(folder, cli, override):
    folder.begin(EXPERIMENT, [])
    before = folder.config.read_bytes()
    status, _, err = cli("train", "--resume", folder.path, override)
    assert (status, "cannot change" in err) == (2, True)
    assert folder.config.read_bytes() == before


def test_only_a_later_second_signal_stops_at_once(monkeypatch):
    with interruption.catching_signals() as caught:
        signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGTERM)
        assert caught.signal == signal.SIGTERM
        later = time.monotonic() + 5
        monkeypatch.setattr(interruption.time, "monotonic", lambda: later)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
