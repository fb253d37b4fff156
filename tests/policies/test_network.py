import numpy as np
import pytest
import torch
from gymnasium import spaces

from balatro_envs import Encoding, Table
from balatro_policies.network import BaseNetwork, Network, draw_actions, entropy
from balatro_policies.network_settings import NetworkSettings

# Two plain actions, a table that owns none, and four candidates with two each.
ENCODING = Encoding(
    "Candidates",
    spaces.Dict(
        position=spaces.Box(-1, 1, (3,)),
        build=spaces.Box(0, 255, (5, 2), np.uint8),
        candidates=spaces.Box(-1, 1, (4, 6)),
        ids=spaces.Box(0, 9, (4,), np.int16),
        action_mask=spaces.MultiBinary(10),
    ),
    spaces.Discrete(10),
    (Table("build", 0, 0), Table("candidates", 2, 2, ids="ids")),
)


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = Network(ENCODING, NetworkSettings())
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    return network


@pytest.fixture
def observation():
    ENCODING.observation_space.seed(0)
    games = [ENCODING.observation_space.sample() for _ in range(3)]
    batch = {key: np.stack([game[key] for game in games]) for key in games[0]}
    batch["action_mask"][:] = 1
    return batch


def test_swapping_two_rows_swaps_their_actions_and_changes_nothing_else(network, observation):
    before, value = network.predict(observation)
    for key in ("candidates", "ids"):
        observation[key] = observation[key][:, [1, 0, 2, 3]]
    after, same_value = network.predict(observation)
    assert not torch.allclose(after, before)
    torch.testing.assert_close(after[:, [0, 1, 4, 5, 2, 3, 6, 7, 8, 9]], before)
    torch.testing.assert_close(same_value, value)


def test_a_game_is_scored_alike_alone_and_in_a_batch_even_with_an_empty_table(network, observation):
    observation["build"][1] = 0
    alone = network.predict({key: array[1:2] for key, array in observation.items()})
    torch.testing.assert_close([part[1:2] for part in network.predict(observation)], list(alone))


def test_a_masked_action_has_no_probability_and_no_entropy(network, observation):
    observation["action_mask"][:, 1:] = 0
    log_probabilities, _ = network.predict(observation)
    assert log_probabilities.exp().tolist() == [[1] + [0] * 9] * 3
    assert entropy(log_probabilities).tolist() == [0, 0, 0]


class Constant:
    def __init__(self, value):
        self.value = value

    def random(self, shape, dtype):
        return np.full(shape, self.value, dtype)


def test_actions_are_drawn_by_their_probabilities_and_never_at_probability_zero():
    row = torch.tensor([[0, 0.2, 0, 0.7999, 0]]).log()
    drawn = draw_actions(row.repeat(20_000, 1), np.random.default_rng(0))
    assert (drawn.bincount(minlength=5) / 20_000).tolist() == pytest.approx([0, 0.2, 0, 0.8, 0], abs=0.01)
    assert draw_actions(row, Constant(0)).item() == 3
    assert draw_actions(row, Constant(1 - 2**-24)).item() == 1


@pytest.mark.parametrize("logit", [-1e30, 1e30, float("inf"), float("-inf"), float("nan")])
def test_no_logit_lets_an_illegal_action_through(logit):
    mask = torch.tensor([[0, 1, 0, 1]] * 2)
    logits = torch.tensor([[0.0, logit, 0.0, logit], [logit, 0.0, logit, 0.0]])
    chances = BaseNetwork(None, None).masked(logits, {"action_mask": mask}).softmax(dim=1)
    assert chances.tolist() == [[0, 0.5, 0, 0.5]] * 2
