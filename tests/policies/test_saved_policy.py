import json
import subprocess
import sys

import pytest
import safetensors.torch
import torch

import balatro_envs
import balatro_policies
from balatro_engine import Game
from balatro_envs import EnvSettings
from balatro_policies.lessons import Teacher
from balatro_policies.network import Network
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.saved import policy_bytes

SETTINGS = EnvSettings(goal="ante:2", allow_restart=False, max_free_moves=3)


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = Network(balatro_envs.encoding_named("Balatro-v0"), NetworkSettings(width=16, row_depth=2))
    # Decided preferences, so that rounding cannot flip a choice.
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return network


@pytest.fixture
def file(network, tmp_path):
    path = tmp_path / "best.safetensors"
    path.write_bytes(policy_bytes(network, SETTINGS, experiment="test", steps=0))
    return path


def test_a_saved_policy_teaches_its_own_probabilities_and_on_the_other_env_its_moves(network, file):
    env = balatro_envs.make_batch("Balatro-v0", 4, SETTINGS)
    observation, _ = env.reset(seed=1)
    chances = network.predict(observation)[0].exp().numpy()
    assert Teacher(env, file, temperature=1).targets() == pytest.approx(chances, abs=1e-5)
    assert Teacher(env, file).targets().argmax(axis=1).tolist() == chances.argmax(axis=1).tolist()

    other = balatro_envs.make_batch(
        "BalatroAssisted-v0", 1, balatro_envs.settings_class("BalatroAssisted-v0")()
    )
    other.reset(seed=1)
    (action,) = Teacher(other, file).targets()[0].nonzero()[0]
    assert other.seats()[0][1].press(action) == balatro_policies.load(file).act(other.games[0])


def test_a_saved_policy_makes_the_moves_that_its_network_makes_in_the_batched_env(network, file):
    env = balatro_envs.make_batch("Balatro-v0", 4, SETTINGS)
    observation, _ = env.reset(seed=1)
    episodes = []
    while len(episodes) < 8:
        observation, *_ = env.step(network.predict(observation)[0].argmax(dim=1).numpy())
        episodes += env.finished_episodes()

    agent = balatro_policies.load(str(file.parent))
    assert agent.settings == SETTINGS
    for episode in episodes:
        game = Game(**episode.config)
        agent.reset(0)
        for move in episode.moves:
            assert agent.act(game).to_dict() == move
            game.step(move)
        assert game.over


def test_playing_a_saved_policy_does_not_load_ray(file):
    script = (
        "import sys, balatro_policies; balatro_policies.load(sys.argv[1]); assert 'ray' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script, file]).returncode == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "format version 3"),
        ({"encoding": "Balatro-v9"}, "Balatro-v9"),
        ({"layout": "0"}, "other observations or actions"),
        ({"network": {"width": 4096, "depth": 16}}, "do not fit"),
    ],
)
def test_a_policy_that_we_cannot_play_is_refused_with_the_reason(file, change, message):
    with safetensors.safe_open(file, "pt") as saved:
        header = json.loads(saved.metadata()["balatro-rl"]) | change
    weights = safetensors.torch.load(file.read_bytes())
    file.write_bytes(safetensors.torch.save(weights, {"balatro-rl": json.dumps(header)}))
    with pytest.raises(ValueError, match=message):
        balatro_policies.load(str(file))


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda _: b"", lambda _: safetensors.torch.save({})]
)
def test_a_damaged_or_foreign_file_is_refused_by_name(file, damage):
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(ValueError, match=r"best\.safetensors is not a usable policy"):
        balatro_policies.load(str(file))
