"""Training with real games, which here are launched stand-ins."""

import json
import subprocess
import sys
import time
from functools import partial

import pytest
import torch

import balatro_envs
from balatro_cluster.experiments.files import find_experiment, load_experiment
from balatro_cluster.real.gateway import served
from balatro_cluster.training.ppo.real_games import RealFeed
from balatro_engine import HAND_NAMES
from balatro_envs.seeds import list_of
from balatro_policies.network import Network
from tests.real_game.dealer import Dealer, EngineRules, GenerousRules
from tests.support import free_port, wait_until


@pytest.fixture
def start_feed(steam, tmp_path, cleanup):
    def start(*overrides):
        overrides = ["count=1", "steps=4", *overrides]
        experiment = load_experiment(
            find_experiment("real-game"), ["ppo.minibatch=4", *(f"real_games.{each}" for each in overrides)]
        )
        real_games = cleanup.enter_context(served(experiment.real_games, tmp_path))
        network = Network(balatro_envs.encoding_named(experiment.env_id), experiment.network)
        feed = RealFeed(experiment.model_copy(update={"real_games": real_games}), network, 0)
        cleanup.callback(feed.close)
        return feed, network

    return start


def test_a_slow_game_never_holds_up_its_runner_and_its_old_steps_are_dropped(start_feed, serve):
    dealer = serve(Dealer())
    dealer.faults[1] = ["hold"]
    feed, _ = start_feed("max_staleness=3")
    assert dealer.holding.wait(120)
    assert [feed.gather()[0] for _ in range(4)] == [[]] * 4
    dealer.released.set()

    first = wait_until(lambda: (real := feed.gather()[1]).stale_steps + real.trained_steps and real, "steps")
    assert first.stale_steps == 4


def test_real_games_play_with_the_newest_weights(start_feed, serve):
    serve(Dealer(GenerousRules))
    feed, network = start_feed("role=alone", "max_staleness=1")
    feed.gather()
    with torch.no_grad():
        for weights in network.parameters():
            weights.zero_()
    feed.gather()

    fragments, _ = feed.gather()
    for fragment in fragments:
        choices = torch.from_numpy(fragment.observations["action_mask"].sum(axis=1))
        assert fragment.columns["action_logp"] == pytest.approx(-choices.log().numpy(), abs=1e-5)
    wait_until(lambda: feed.gather()[1].diverged, "the shadow engine to notice the extra dollar")


def test_live_evaluation_plays_validation_seeds_and_trains_on_nothing(start_feed, serve):
    serve(
        Dealer(
            partial(
                EngineRules,
                scenario={"hand": ["S_A"], "hand_levels": dict.fromkeys(HAND_NAMES, 50), "discards_left": 0},
            )
        )
    )
    feed, _ = start_feed("role=evaluate")
    fragments, real = wait_until(lambda: (got := feed.gather())[1].stats.episodes and got, "a game")
    assert fragments == [] and real.trained_steps == 0
    assert {list_of(win.config["seed"]) for win in real.stats.top_wins} == {"validation"}


@pytest.mark.parametrize("role", ["train", "alone"])
def test_games_that_cannot_start_are_a_warning_unless_they_are_all_there_is(start_feed, steam, role):
    (steam / "common/Proton 9.0 (Beta)/proton").write_text("#!/bin/sh\nexit 3\n")
    feed, _ = start_feed(f"role={role}")
    if role == "alone":
        with pytest.raises(ConnectionError, match="failed to start"):
            feed.gather()
    else:
        assert "failed to start" in wait_until(lambda: feed.gather()[1].trouble, "a warning")


@pytest.mark.parametrize(
    "override, message",
    [
        ("real_games.count=2", "Balatro was not found"),
        ("real_games.role=alone", "real_games.count times real_games.steps"),
        ("real_games.role=watch", "real_games.role is 'watch'"),
        ("real_games.attach=true", "neither gateway nor count"),
        (f"real_games.gateway=tcp://127.0.0.1:{free_port()}", "no gateway answers"),
        ("sweep.seed=[1, 2]", "a sweep's runs cannot share real games"),
    ],
    ids=range(6),
)
def test_unreachable_games_are_refused_before_anything_starts(cli, tmp_path, monkeypatch, override, message):
    monkeypatch.setattr("balatro_cluster.real.client._FIRST_CONTACT_SECONDS", 0.2)
    status, _, err = cli("train", "real-game", override, "--out", tmp_path / "out")
    assert status == 2 and message in err
    assert not (tmp_path / "out").exists()


def train(out, *overrides):
    command = [sys.executable, "-m", "balatro_rl", "train", "real-game", "--out", out, *overrides]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def rows(out):
    texts = [path.read_text() for path in out.glob("*/metrics.jsonl")]
    return [
        json.loads(line) for text in texts for line in text.splitlines(keepends=True) if line.endswith("\n")
    ]


def total(out, name):
    return sum(row.get(name, 0) for row in rows(out))


@pytest.mark.ray(lane="cluster")
def test_training_on_real_games_alone_over_files(steam, serve, tmp_path):
    dealer = serve(Dealer())
    options = ["real_games.role=alone", "real_games.transport=files", "ppo.minibatch=16", "stop.steps=160"]
    with train(tmp_path, *options) as process:
        output, _ = process.communicate(timeout=600)
    assert process.returncode == 0, output

    assert total(tmp_path, "real_games/trained_steps") == rows(tmp_path)[-1]["steps"] >= 160
    assert total(tmp_path, "episodes/count") == 0 < total(tmp_path, "real_episodes/count") <= len(dealer.runs)
    assert total(tmp_path, "real_games/diverged_runs") == 0
    assert all("loss/total" in row for row in rows(tmp_path))


@pytest.mark.ray
def test_training_beside_the_engine_over_zmq_keeps_curves_and_wins_apart(
    steam, serve, tmp_path, cli, cleanup
):
    serve(Dealer())
    process = cleanup.enter_context(
        train(
            tmp_path,
            "real_games.count=1",
            "rollout.envs=128",
            "rollout.steps=16",
            "ppo.minibatch=256",
            "env.deck=checkered",
        )
    )
    cleanup.callback(process.terminate)

    def real_win():
        assert process.poll() is None, process.stdout.read()
        time.sleep(1)
        return total(tmp_path, "real_episodes/win_rate") and total(tmp_path, "real_games/trained_steps")

    wait_until(real_win, "a win in the real game", seconds=600)
    process.terminate()
    process.communicate(timeout=600)

    engine_steps = rows(tmp_path)[-1]["steps"] - total(tmp_path, "real_games/trained_steps")
    assert engine_steps == 128 * 16 * len(rows(tmp_path))
    assert total(tmp_path, "episodes/count") > total(tmp_path, "real_episodes/count")
    entries = json.loads(cli("replays", "list", "--json", "--out", tmp_path).out)
    assert {entry["origin"] for entry in entries} == {"engine", "real"}
