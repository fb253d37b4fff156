"""Files of each stored format, which every later version must open. State bytes are in tests/engine."""

import base64
import json
import shutil
from pathlib import Path

import pytest
import redis
import torch

from balatro_cluster.dashboard.overview import Overview
from balatro_cluster.experiments.files import load_experiment
from balatro_cluster.real.install import read_settings
from balatro_cluster.sessions.service import SessionService
from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_cluster.training.checkpoint import load_parts, read_checkpoint, restore_adam
from balatro_cluster.training.launch.launch import resumed_launch
from balatro_cluster.training.launch.sites import ThisMachine
from balatro_cluster.training.runs.folder import RunFolder
from balatro_engine import Game
from balatro_envs.design import encoding_named
from balatro_envs.replays.format import read_run
from balatro_envs.replays.scenes import story
from balatro_envs.replays.verify import verify
from balatro_policies import load
from balatro_policies.network import build_network
from tests.workers.support import ask

HERE = Path(__file__).parent


def test_the_replay_verifies_and_shows():
    run = read_run(HERE / "replay-1.jsonl.gz")
    assert verify(run) is None
    assert story(run, "the sample")["scenes"][1]["options"][0]["label"] == "play J♠ J♥ J♣ J♦"


def test_the_save_that_the_manual_shows_opens_in_a_shop():
    view = Game.from_save((HERE / "save.jkr").read_bytes()).view()
    assert (view["phase"], view["ante"], view["stake"]) == ("shop", 3, 8)


def test_the_policy_judges_a_position_as_it_did():
    agent, game = load(HERE / "policy-1.safetensors"), Game("OOOO155")
    game.step({"type": "select_blind"})
    assert agent.act(game).to_dict() == {"type": "play", "cards": [3, 4, 5, 6, 7]}
    assert agent.notes()["value"] == pytest.approx(-0.046, abs=0.002)


def test_the_afterstate_policy_judges_a_shop_as_it_did():
    agent = load(HERE / "policy-1-afterstate.safetensors")
    shop = {"shop": ["j_duo", "c_mercury"], "packs": ["p_celestial_normal"], "jokers": ["j_joker"]}
    agent.act(Game.from_view(shop | {"money": 14, "ante": 3}))
    assert agent.notes()["value"] == pytest.approx(0.362, abs=0.002)
    assert agent.notes()["options"][0]["moves"] == [{"type": "buy", "area": "shop", "index": 0}]


def test_the_experiment_with_a_td_stage_means_what_it_did():
    experiment = load_experiment(HERE / "experiment-1-td.yaml")
    learn = experiment.stages["learn"]
    assert (experiment.network.kind, learn.kind, learn.final_lr) == ("afterstate", "td", 1e-4)
    assert (learn.td.replay, learn.td.exploration, learn.td.guidance, learn.td.prior) == (
        50_000,
        0.02,
        0.05,
        3,
    )


def test_the_experiment_means_what_it_did():
    experiment = load_experiment(HERE / "experiment-1.yaml")
    assert (experiment.env.goal, experiment.ppo.lr, experiment.stop.steps) == ("ante:2", 3e-4, 2_000_000)
    clone, warm, improve = experiment.stages.values()
    assert (clone.teacher, experiment.ppo_in(clone).lr, warm.kind) == ("search", 3e-3, "critic")
    assert (improve.pull, improve.curriculum.stakes, experiment.validation.games) == (0.1, (1, 8), 500)


def test_the_recording_verifies():
    run = read_run(HERE / "recording-1.jsonl.gz")
    assert verify(run) is None and run.steps[-1].after["phase"] == "game_over"


def test_the_run_is_listed_and_has_all_that_resuming_needs(tmp_path):
    shutil.copytree(HERE / "run-1", tmp_path / "mine-1")
    (run,) = Overview(tmp_path).runs()
    assert (run["status"], run["steps"]) == ("finished", 192)
    assert load(tmp_path / "mine-1").act(Game("OOOO155")) in Game("OOOO155").legal_actions()

    with RunFolder(tmp_path / "mine-1") as folder:
        experiment = folder.continuation(["stages.improve.steps=1000"])
        checkpoint = folder.path / folder.state.checkpoint
    network = build_network(encoding_named(experiment.env_id), experiment.network)
    adam = torch.optim.AdamW(network.parameters())
    saved, position = read_checkpoint(checkpoint)
    parts = load_parts(saved)
    network.load_state_dict(parts["network"])
    restore_adam(parts, {"network": network}, adam)
    torch.testing.assert_close(
        network.state_dict(), load(folder.path / "latest.safetensors").network.state_dict()
    )
    assert parts["clone"].keys() == network.state_dict().keys()
    assert adam.state[network.value_head.weight]["step"] == 8
    assert (position.stage, position.stage_steps) == ("improve", 128)


def test_the_search_can_be_resumed(tmp_path):
    shutil.copytree(HERE / "search-1", tmp_path / "tune-1")
    with resumed_launch(tmp_path / "tune-1", [], tmp_path, None, ThisMachine()) as launch:
        assert (launch.template.search.samples, launch.template.search.scheduler) == (8, "asha")
        assert (launch.space["ppo.lr"].ends, launch.space["ppo.epochs"]) == ([1e-4, 1e-2], ["1", "2", "4"])


@pytest.mark.parametrize("with_state", [True, False])
def test_the_session_plays_on_from_its_state_or_from_its_log(redis_url, with_state):
    stored = json.loads((HERE / "session-1.json").read_text())
    fields = {name: base64.b64decode(value) for name, value in stored["hash"].items()}
    with redis.Redis.from_url(redis_url) as client:
        client.hset("balatro-rl:v1:session:s", mapping=fields if with_state else fields | {"state": b""})
        client.rpush("balatro-rl:v1:log:s", *stored["log"])
        reply = ask(SessionService(client), "step", at=2, action={"type": "play", "cards": [0]})
    assert (reply["at"], reply["state"]["discards_left"], reply["state"]["hands_left"]) == (3, 3, 3)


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
