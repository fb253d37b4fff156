"""What each kind of stage does to a network. RLlib's learner runs in this process, without starting Ray."""

import numpy as np
import pytest
import safetensors.torch
import torch
from ray.rllib.core.learner.training_data import TrainingData

from balatro_cluster.experiments.schema import Experiment, Ppo
from balatro_cluster.training.checkpoint import read_checkpoint, write_checkpoint
from balatro_cluster.training.launch.plan import Resources
from balatro_cluster.training.ppo.algorithm import algorithm_config
from balatro_cluster.training.ppo.rollout import Collector, estimate_advantages, make_env
from balatro_cluster.training.ppo.stages import CLONE, LOSS, TARGETS, stage_kind
from balatro_cluster.training.reports import RunFailure
from balatro_cluster.training.schedule import Hyperparameters, RunPosition
from balatro_envs.assisted import AssistedSettings

IMITATE, CRITIC, PPO = "imitate", "critic", "ppo"


def experiment_of(towers=False, algorithm="ppo"):
    return Experiment(
        name="test",
        env=AssistedSettings(allow_restart=False),
        algorithm=algorithm,
        network={"width": 32, "separate_value": towers},
        rollout={"envs": 16, "steps": 8},
        ppo={"minibatch": 64, "epochs": 5, "lr": 3e-3},
        stages={
            IMITATE: {"kind": IMITATE, "teacher": "search", "steps": 1},
            CRITIC: {"kind": CRITIC, "steps": 1},
            PPO: {},
        },
    )


class School:
    """A learner, and one fragment to learn from."""

    def __init__(self, towers=False, algorithm="ppo"):
        self.experiment = experiment = experiment_of(towers, algorithm)
        env = make_env(experiment)
        spaces = {"default_policy": (env.single_observation_space, env.single_action_space)}
        self.learner = algorithm_config(experiment, Resources(1)).build_learner(spaces=spaces)
        self.collector, self.stage = Collector(env, self.learner.network, experiment, stream=0), None
        self.fragment = stage_kind(experiment, IMITATE).sample(self.collector, 8)

    def learn(self, stage, pull=0.0, updates=1, **ppo):
        self.learner.enter(stage, self.stage)
        self.stage = self.fragment.stage = stage
        for _ in range(updates):
            self.learner.begin(Hyperparameters(self.experiment.ppo.model_copy(update=ppo), pull))
            self.learner.update(training_data=TrainingData(episodes=[self.fragment]))
        return {name: value for name, value in self.learner.conclude().items() if "seconds" not in name}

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
        now = Hyperparameters(Ppo(entropy=0, value_weight=0.5), pull)
        outputs = {"log_probabilities": policy, "values": torch.zeros(2)}
        figures = stage_kind(experiment_of(), stage).loss(batch, outputs, now)
        return float(figures[LOSS]) - 0.5 * (1 + 9) / 2, {
            name: float(value) for name, value in figures.items()
        }

    total, figures = loss(IMITATE)  # The second row has no label.
    assert (2 * total, figures["loss/imitation"]) == pytest.approx((np.log(4), np.log(4)))
    assert (figures["imitation/agreement"], figures["imitation/labelled"]) == (0, 0.5)
    total, figures = loss(PPO, pull=3)  # The first row's ratio of 1.5 is clipped to 1.2.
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
        school.learner.start_from(school.learner.network.state_dict())
        return school.learn(PPO, pull, updates=3)["learner/kl_to_clone"]

    assert 0 < drift(10) < drift(0) / 5


@pytest.mark.parametrize(("towers", "most"), [(False, 0.002), (True, 0)])
def test_a_critic_stage_teaches_the_value_and_leaves_the_policy(towers, most):
    school = School(towers)
    school.learn(PPO)
    first, last = school.learn(CRITIC, weight_decay=0.1), school.learn(CRITIC, updates=3, weight_decay=0.1)
    assert last["loss/value"] < first["loss/value"] / 2
    assert last["learner/kl_to_clone"] <= most


def test_a_huge_value_loss_does_not_starve_a_policy_that_has_its_own_tower():
    calm, wild = School(towers=True), School(towers=True)
    calm.learn(PPO)
    wild.learn(PPO, value_weight=1e9)
    torch.testing.assert_close(calm.outputs()[0], wild.outputs()[0])


def test_weight_decay_shrinks_the_weights():
    def size(weight_decay):
        school = School()
        school.learn(PPO, weight_decay=weight_decay)
        return torch.nn.utils.parameters_to_vector(school.learner.network.parameters()).norm().item()

    assert size(1) / size(0) == pytest.approx((1 - 3e-3) ** 10, abs=0.005)


def test_the_saved_state_holds_the_clone_and_the_optimiser():
    first, second = School(), School()
    first.learn(IMITATE)
    first.learn(PPO, 0.1)
    second.learner.restore(first.learner.saved())
    second.stage = PPO
    figures = first.learn(PPO, 0.1)
    assert figures == second.learn(PPO, 0.1)
    assert figures["learner/kl_to_clone"] > 0


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "is damaged"), (safetensors.torch.save({"a": torch.ones(1)}, {"version": "2"}), "has version 2")],
    ids=["empty", "newer"],
)
def test_a_checkpoint_that_cannot_be_read_says_why(tmp_path, content, message):
    write_checkpoint(tmp_path, content, RunPosition())
    with pytest.raises(ValueError, match=message):
        read_checkpoint(tmp_path)


def test_gradients_that_are_not_finite_stop_the_run_and_leave_the_weights_alone():
    school = School()
    network = school.learner.network
    before = {name: weight.clone() for name, weight in network.state_dict().items()}
    network.value_head.bias.register_hook(lambda gradient: gradient * float("nan"))
    with pytest.raises(RunFailure, match="a gradient norm of nan"):
        school.learn(IMITATE)
    torch.testing.assert_close(network.state_dict(), before)


@pytest.mark.parametrize("algorithm", ["appo", "impala"])
def test_on_fresh_steps_v_trace_aims_at_the_returns_with_the_last_positions_value(algorithm):
    school = School(algorithm=algorithm)
    school.learner.network.value_head.bias.data[0] = 5
    school.fragment = rows = stage_kind(school.experiment, PPO).sample(school.collector, 8)
    values = school.outputs()[1].numpy().reshape(16, 9).T
    rewards, ended = (rows.columns[key].reshape(16, 9).T[:-1] for key in ("rewards", "terminateds"))
    errors = estimate_advantages(rewards, values, ended, school.experiment.ppo.gamma, 1)
    assert school.learn(PPO, lr=0)["loss/value"] == pytest.approx(np.square(errors).mean(), rel=1e-3)
