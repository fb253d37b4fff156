"""A user's own reward term and network, as docs/extending.md writes them."""

import gymnasium
import numpy as np
import pytest

from balatro_cluster.experiments.files import load_experiment
from balatro_cluster.training.launch.extensions import check_extensions
from balatro_engine import Game
from balatro_envs import RewardTerm
from balatro_rl.commands.train import _module_path
from tests.own_modules import working_in
from tests.support import ROOT
from tests.test_docs import example_files

GUIDE = ROOT / "docs/extending.md"
ONLY_CUSTOM = dict.fromkeys(("win", "progress", "hand_quality", "hands_saved"), 0) | {"custom": 2}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my_chips.py").write_text(
        "from balatro_envs import RewardTerm\n"
        "class Chips(RewardTerm):\n"
        "    def amount(self, before, after): return after['chips'] - before['chips']\n"
        "class Nothing(RewardTerm):\n"
        "    def amount(self, before, after): pass\n"
    )
    with working_in(tmp_path, example_files(GUIDE)):
        yield tmp_path


def test_a_term_is_paid_in_a_single_env(folder):
    env = gymnasium.make("balatro_envs:Balatro-v0", custom_reward="my_chips:Chips", reward=ONLY_CUSTOM)
    env.reset(options={"game": Game.from_view({"hand": ["S_A", "H_2"]})})
    assert [env.step(action)[1] for action in (11, 3)] == [0, 2 * (5 + 11)]


def test_a_term_adds_up_in_a_batch_across_episodes_and_snapshots(folder):
    settings = {"goal": "first_blind", "custom_reward": "my_chips:Chips", "reward": ONLY_CUSTOM}
    settings |= {"max_free_moves": 0, "allow_restart": False}
    envs = gymnasium.make_vec("balatro_envs:Balatro-v0", 4, **settings)
    observation, _ = envs.reset(seed=0)
    luck, earned, episodes = np.random.default_rng(0), np.zeros(4), 0
    for step in range(200):
        if step % 50 == 25:
            snapshot, envs = envs.snapshot(), gymnasium.make_vec("balatro_envs:Balatro-v0", 4, **settings)
            envs.restore(snapshot)
        mask = observation["action_mask"]
        observation, rewards, *_ = envs.step(((luck.random(mask.shape) + 1) * mask).argmax(axis=1))
        earned += rewards
        for episode in envs.finished_episodes():
            assert earned[episode.env_index] == episode.rewards["custom"] == 2 * episode.score > 0
            earned[episode.env_index], episodes = 0, episodes + 1
    assert episodes > 4


def test_a_term_must_give_a_number(folder):
    env = gymnasium.make("balatro_envs:Balatro-v0", custom_reward="my_chips:Nothing")
    env.reset()
    with pytest.raises(ValueError, match="my_chips:Nothing gave None"):
        env.step(0)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("env.custom_reward=my_reward.Thrift", "should be a module and a class"),
        ("env.custom_reward=my_rewrad:Thrift", "put its folder on PYTHONPATH"),
        ("env.custom_reward=my_reward.py:Thrift", "without .py"),
        ("env.custom_reward=my_reward:Thirft", "has no attribute 'Thirft'"),
        ("env.custom_reward=builtins:dict", f"must be a subclass of .*{RewardTerm.__name__}"),
        ("network.custom=my_reward:Thrift", "must be a subclass of .*BaseNetwork"),
    ],
)
def test_a_wrong_name_is_refused_before_anything_starts(folder, override, message):
    with pytest.raises(ValueError, match=f"command line: {override.partition('=')[0]}.*{message}"):
        load_experiment(folder / "mine.yaml", [override])


def test_a_network_for_self_play_that_fails_is_refused_before_ray_starts(folder):
    check_extensions(load_experiment(folder / "own.yaml"))
    (folder / "my_narrow.py").write_text(
        "from my_selfplay import Attention\n"
        "class Narrow(Attention):\n"
        "    def forward(self, rows): return self.position(rows['holdings'])\n"
    )
    with pytest.raises(ValueError, match=r"(?s)fails on a new game.*my_narrow.py\", line 3"):
        check_extensions(load_experiment(folder / "own.yaml", ["network.custom=my_narrow:Narrow"]))


def test_the_hint_to_evaluate_a_network_says_where_its_module_is(folder, monkeypatch):
    network = load_experiment(folder / "own.yaml").network
    assert _module_path(network) == ""
    monkeypatch.chdir(folder.parent)
    assert _module_path(network) == f"PYTHONPATH={folder} "
