"""The td stage, in RLlib's learner but without Ray."""

import pytest
import torch
from ray.rllib.core.learner.training_data import TrainingData

from balatro_cluster.experiments.files import load_experiment, shipped_experiments
from balatro_cluster.training.launch.plan import Resources
from balatro_cluster.training.ppo.algorithm import algorithm_config
from balatro_cluster.training.ppo.rollout import Collector, make_env
from balatro_cluster.training.ppo.stage_kinds import stage_kind
from balatro_cluster.training.schedule import Hyperparameters
from balatro_engine import Game
from balatro_envs.local import LocalBatch
from balatro_policies.network import build_network

GOLD = shipped_experiments()["gold"]


def test_it_learns_that_a_build_without_jokers_loses_later_antes():
    small = [
        "rollout.envs=8",
        "rollout.steps=128",
        "env.effort=0",
        "ppo.minibatch=128",
        "ppo.epochs=10",
    ]
    experiment = load_experiment(GOLD, small)
    env = make_env(experiment)
    spaces = {"default_policy": (env.single_observation_space, env.single_action_space)}
    learner = algorithm_config(experiment, Resources(1)).build_learner(spaces=spaces)
    learner.enter("learn", None)
    collector, stage = Collector(env, learner.network, experiment, 0), stage_kind(experiment, "learn")
    for _ in range(2):
        fragment = stage.sample(collector, 128)
        fragment.stage = "learn"
        learner.begin(Hyperparameters(stage.ppo))
        learner.update(training_data=TrainingData(episodes=[fragment]))
    assert learner.conclude()["loss/clear"] < 0.5  # An even guess costs 0.69.

    games = [Game.from_view({"shop": ["c_pluto"], "ante": ante, "stake": 8}) for ante in (1, 4)]
    seen, _ = LocalBatch(experiment.env_id, 2).reset(options={"game": games})
    seen = {key: torch.from_numpy(array) for key, array in seen.items()}
    prospects, _ = learner.network.prospects(seen["candidates"][:, 0], learner.network.held(seen))
    early, late = prospects.clear[:, 0].sigmoid().tolist()
    assert late < 0.5 < early


def test_a_resumed_run_learns_gently_until_it_has_gathered_its_rounds_again():
    experiment = load_experiment(GOLD, ["rollout.envs=4", "rollout.steps=32", "ppo.minibatch=2"])
    env = make_env(experiment)
    network = build_network(env.encoding, experiment.network)
    steps = stage_kind(experiment, "learn").sample(Collector(env, network, experiment, 0), 32).observations

    def draws():
        batch = {"obs": {key: torch.from_numpy(array) for key, array in steps.items()}}
        stage_kind(experiment, "learn").prepare(batch, network, None)
        return len(batch["draws"])

    assert [draws(), draws(), draws(), draws()] == [128, 64, 42, 32]


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("network.kind=tables", "network.kind: afterstate"),
        ("env.autoplay=none", "env.autoplay: cards"),
        ("algorithm=appo", "algorithm: ppo"),
        ("env_id=BalatroAssisted-v0", "plays BalatroAssisted-v1"),
        ("stages.more.td.prior=3", "`td` needs `kind: td`"),
        ("learner.count=100", "whole games"),
    ],
)
def test_what_it_cannot_use_is_refused(override, cause):
    with pytest.raises(ValueError, match=cause):
        load_experiment(GOLD, [override])
