"""Files of each stored format, which every later version must open. State bytes are in tests/engine."""

import json
import shutil
from pathlib import Path

import pytest

from balatro_cluster.experiment_file import load_experiment
from balatro_cluster.leaderboard import Leaderboard
from balatro_cluster.overview import Overview
from balatro_cluster.real.install import read_settings
from balatro_cluster.store import open_store
from balatro_engine import Game
from balatro_envs.replays.format import read_run
from balatro_envs.replays.scenes import story
from balatro_envs.replays.verify import verify
from balatro_policies import load

HERE = Path(__file__).parent


def test_the_replay_verifies_and_shows():
    run = read_run(HERE / "replay-1.jsonl.gz")
    assert verify(run) is None
    assert story(run, "the sample")["scenes"][1]["options"][0]["label"] == "play J♠ J♥ J♣ J♦"


def test_the_policy_judges_a_position_as_it_did():
    agent, game = load(HERE / "policy-1.safetensors"), Game("OOOO155")
    game.step({"type": "select_blind"})
    assert agent.act(game).to_dict() == {"type": "play", "cards": [3, 4, 5, 6, 7]}
    assert agent.notes()["value"] == pytest.approx(-0.046, abs=0.002)


def test_the_experiment_means_what_it_did():
    experiment = load_experiment(HERE / "experiment-1.yaml")
    assert (experiment.env.goal, experiment.ppo.lr, experiment.stop.steps) == ("ante:2", 3e-4, 2_000_000)
    clone, warm, improve = experiment.stages.values()
    assert (clone.teacher, experiment.ppo_in(clone).lr, warm.kind) == ("search", 3e-3, "critic")
    assert (improve.pull, improve.curriculum.stakes, experiment.validation.games) == (0.1, (1, 8), 500)


def test_the_recording_verifies():
    run = read_run(HERE / "recording-1.jsonl.gz")
    assert verify(run) is None and run.steps[-1].after["phase"] == "game_over"


def test_the_run_is_listed(tmp_path):
    (tmp_path / "mine-1").mkdir()
    shutil.copy(HERE / "run-1.json", tmp_path / "mine-1/run.json")
    (run,) = Overview(tmp_path).runs()
    assert (run["status"], run["steps"], run["best_win_rate"]) == ("finished", 22528, 0.75)


def test_the_mods_settings_are_read(tmp_path):
    shutil.copy(HERE / "rlbridge-1.settings", tmp_path / "rlbridge.settings")
    assert read_settings(tmp_path).connect == "tcp://127.0.0.1:5571"


def test_an_evaluation_still_has_every_field(cli, tmp_path):
    def fields(value, path=""):
        yield path
        if isinstance(value, dict) and not path.endswith(("antes", "losses")):
            for key, inner in value.items():
                yield from fields(inner, f"{path}/{key}")

    arguments = ("greedy", "random", "--goal", "first_blind", "--games", 2, "--workers", 1, "--json")
    report = json.loads(cli("eval", *arguments, "--out", tmp_path).out)
    assert set(fields(json.loads((HERE / "eval-1.json").read_text()))) <= set(fields(report))


def test_the_store_gives_its_win(tmp_path):
    shutil.copy(HERE / "store-1.sqlite", tmp_path / "leaderboard.sqlite")
    leaderboard = Leaderboard(open_store(tmp_path))
    (entry,) = leaderboard.entries()
    assert (entry.goal, entry.seed, entry.place) == ("ante:1", "OOOO155", 1)
    assert leaderboard.replay(entry) == read_run(HERE / "replay-1.jsonl.gz")
