"""What each kind of stage does to a network. RLlib's learner runs in this process, without starting Ray."""

import os
from unittest.mock import patch

import numpy as np
import pytest
import safetensors.torch
import torch

from balatro_cluster.experiments.schema import Experiment, Ppo, Stage
from balatro_cluster.runtime.local_ray import QUIET_RAY
from balatro_cluster.training.losses import CLONE, TARGETS, stage_loss
from balatro_cluster.training.rollout import Collector, make_env
from balatro_cluster.training.schedule import Lesson
from balatro_envs.assisted import AssistedSettings
from balatro_policies.lessons import Teacher

IMITATE = Stage(kind="imitate", teacher="search")
CRITIC = Stage(kind="critic")


class School:
    """A learner, and one fragment to learn from."""

    def __init__(self, towers=False):
        with patch.dict(os.environ, QUIET_RAY):
            from balatro_cluster.training.algorithm import ppo_config
        experiment = Experiment(
            name="test",
            env_id="BalatroAssisted-v0",
            env=AssistedSettings(allow_restart=False),
            network={"width": 32, "separate_value": towers},
            rollout={"envs": 16, "steps": 8},
            ppo={"minibatch": 64},
        )
        env = make_env(experiment)
        torch.manual_seed(0)
        spaces = {"default_policy": (env.single_observation_space, env.single_action_space)}
        self.learner = ppo_config(experiment, 0, False).build_learner(spaces=spaces)
        collector = Collector(env, self.learner.network, experiment, stream=0)
        self.fragment, _ = collector.collect(8, teacher=Teacher(env, "search"))

    def learn(self, stage, pull=0.0, updates=1, **ppo):
        lesson = Lesson(stage, Ppo(**{"minibatch": 64, "epochs": 5, "lr": 3e-3} | ppo), pull)
        for _ in range(updates):
            np.random.seed(0)
            batch = self.learner.prepare(lesson, [self.fragment])
            self.learner.update(batch=batch, num_epochs=lesson.ppo.epochs, minibatch_size=64)
        return self.learner.figures()

    def outputs(self):
        return self.learner.network.predict(self.fragment.observations)


def test_the_losses_are_those_worked_out_by_hand():
    policy = torch.tensor([[0.75, 0.25], [0.5, 0.5]]).log()
    batch = {
        TARGETS: torch.tensor([[0.0, 1.0], [0.0, 0.0]]),
        CLONE: torch.tensor([[0.5, 0.5], [0.5, 0.5]]).log(),
        "actions": torch.tensor([0, 1]),
        "action_logp": torch.tensor([0.5, 0.5]).log(),
        "advantages": torch.tensor([1.0, -2.0]),
        "value_targets": torch.tensor([1.0, 3.0]),
    }

    def loss(stage, pull=0.0):
        lesson = Lesson(stage, Ppo(entropy=0, value_weight=0.5), pull)
        total, figures = stage_loss(lesson, batch, policy, torch.zeros(2))
        return float(total) - 0.5 * (1 + 9) / 2, {name: float(value) for name, value in figures.items()}

    total, figures = loss(IMITATE)  # The second row has no label.
    assert total == pytest.approx(np.log(4))
    assert (figures["imitation/agreement"], figures["imitation/labelled"]) == (0, 0.5)
    total, figures = loss(Stage(), pull=3)  # The first row's ratio of 1.5 is clipped to 1.2.
    assert total == pytest.approx(-(1.2 - 2) / 2 + 3 * np.log(4 / 3) / 4, abs=1e-5)
    assert figures["learner/clip_fraction"] == 0.5


def test_imitation_learns_the_teachers_choices_and_the_returns():
    school = School()
    first, last = school.learn(IMITATE), school.learn(IMITATE, updates=5)
    assert last["imitation/agreement"] > 0.95
    assert last["loss/imitation"] < first["loss/imitation"] / 2
    assert last["loss/value"] < first["loss/value"] / 2


def test_the_pull_holds_the_policy_near_the_clone():
    def drift(pull):
        school = School()
        school.learner.freeze_clone()
        return school.learn(Stage(), pull, updates=3)["learner/kl_to_clone"]

    assert 0 < drift(10) < drift(0) / 5


@pytest.mark.parametrize(("towers", "most"), [(False, 0.002), (True, 0)])
def test_a_critic_stage_teaches_the_value_and_leaves_the_policy(towers, most):
    school = School(towers)
    school.learn(Stage(), epochs=1)  # Adam now has momentum.
    school.learner.freeze_clone()
    first, last = school.learn(CRITIC, weight_decay=0.1), school.learn(CRITIC, updates=3, weight_decay=0.1)
    assert last["loss/value"] < first["loss/value"] / 2
    assert last["learner/kl_to_clone"] <= most


def test_a_huge_value_loss_does_not_starve_a_policy_that_has_its_own_tower():
    calm, wild = School(towers=True), School(towers=True)
    calm.learn(Stage())
    wild.learn(Stage(), value_weight=1e9)
    torch.testing.assert_close(calm.outputs()[0], wild.outputs()[0])


def test_weight_decay_shrinks_the_weights():
    def size(weight_decay):
        school = School()
        school.learn(Stage(), weight_decay=weight_decay)
        return torch.nn.utils.parameters_to_vector(school.learner.network.parameters()).norm().item()

    assert size(1) / size(0) == pytest.approx((1 - 3e-3) ** 10, abs=0.005)


def test_the_saved_state_holds_the_clone_and_the_optimiser(tmp_path):
    first, second = School(), School()
    first.learn(IMITATE)
    first.learner.freeze_clone()
    first.learn(Stage(), 0.1)
    first.learner.save_to(tmp_path)
    second.learner.restore_from(tmp_path)
    figures = first.learn(Stage(), 0.1)
    assert figures == second.learn(Stage(), 0.1)
    assert figures["learner/kl_to_clone"] > 0


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "is damaged"), (safetensors.torch.save({"a": torch.ones(1)}, {"version": "2"}), "has version 2")],
    ids=["empty", "newer"],
)
def test_a_checkpoint_that_cannot_be_read_says_why(tmp_path, content, message):
    (tmp_path / "learner.safetensors").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        School().learner.restore_from(tmp_path)


def test_gradients_that_are_not_finite_leave_the_weights_alone():
    school = School()
    network = school.learner.network
    before = {name: weight.clone() for name, weight in network.state_dict().items()}
    network.value_head.bias.register_hook(lambda gradient: gradient * float("nan"))
    school.learn(IMITATE)
    torch.testing.assert_close(network.state_dict(), before)
