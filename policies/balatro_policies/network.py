"""The policy and value network. Its shape follows the env's `Encoding`, so one class serves every env."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from torch import Tensor, nn

from balatro_envs import Encoding, Table
from balatro_envs.plugins import load_class
from balatro_policies.network_settings import NetworkSettings

MASK = "action_mask"
# Finite, so that probability times log-probability is 0 for an illegal action and not NaN.
_ILLEGAL = -1e9


class BaseNetwork(nn.Module):
    """What training and saved policies need of a network. `network.custom` names a subclass."""

    def __init__(self, encoding: Encoding, settings: NetworkSettings) -> None:
        super().__init__()
        self.encoding = encoding
        self.settings = settings

    def forward(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Log-probabilities [batch, actions], with none left for illegal actions, and values [batch]."""
        raise NotImplementedError

    def masked(self, logits: Tensor, observation: Mapping[str, Tensor]) -> Tensor:
        """Log-probabilities over the legal actions."""
        return logits.add(1 - observation[MASK].float(), alpha=_ILLEGAL).log_softmax(dim=1)

    @torch.inference_mode()
    def predict(self, observation: Mapping[str, NDArray[Any]]) -> tuple[Tensor, Tensor]:
        """`forward` on an env's arrays, without gradients."""
        return self.forward({key: torch.from_numpy(array) for key, array in observation.items()})


def build_network(encoding: Encoding, settings: NetworkSettings) -> BaseNetwork:
    kind = Network if settings.custom is None else load_class(settings.custom, BaseNetwork)
    return kind(encoding, settings)


class Network(BaseNetwork):
    """Reads each table row by row, joins the rows' means with the flat features, and scores the actions.

    A row's actions are scored from that row and the whole position, by weights that all rows share.
    Empty rows cost nothing.
    """

    def __init__(self, encoding: Encoding, settings: NetworkSettings) -> None:
        super().__init__(encoding, settings)
        tables = encoding.tables
        not_flat = {MASK, *(table.key for table in tables), *(table.ids for table in tables)}
        self._flat_keys = sorted(set(encoding.observation_space) - not_flat)
        flat_size = sum(_box(encoding, key).shape[0] for key in self._flat_keys)
        self._actions = int(encoding.action_space.n)
        self._plain_actions = min(
            (t.first_action for t in tables if t.actions_per_row), default=self._actions
        )

        self.tables = nn.ModuleList(_Rows(table, encoding, settings) for table in tables)
        self.trunk = _layers(flat_size + settings.row_width * len(tables), settings.width, settings.depth)
        # The value, then the actions that no table owns.
        self.head = _quiet(nn.Linear(settings.width, 1 + self._plain_actions))

    def forward(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        tables = [table for table in self.tables if isinstance(table, _Rows)]
        read = [table.read(observation) for table in tables]
        flat = [_features(observation[key]) for key in self._flat_keys]
        position = self.trunk(torch.cat([*flat, *(mean for _, _, mean in read)], dim=1))
        head = self.head(position)

        logits = head.new_zeros(len(head), self._actions)
        logits[:, : self._plain_actions] = head[:, 1:]
        for table, (filled, hidden, _) in zip(tables, read, strict=True):
            if table.table.actions_per_row:
                logits[:, table.actions] = table.score(filled, hidden, position)
        return self.masked(logits, observation), head[:, 0]


class _Rows(nn.Module):
    def __init__(self, table: Table, encoding: Encoding, settings: NetworkSettings) -> None:
        super().__init__()
        self.table = table
        self.rows, features = _box(encoding, table.key).shape
        self.actions = slice(table.first_action, table.first_action + self.rows * table.actions_per_row)
        width = settings.row_width
        self.features = nn.Linear(features, width)
        self.items = None
        if table.ids is not None:
            self.items = nn.Embedding(int(_box(encoding, table.ids).high.max()) + 1, width)
            nn.init.normal_(self.items.weight, std=0.1)
        self.deeper = _layers(width, width, settings.row_depth - 1)
        if table.actions_per_row:
            self.context = nn.Linear(settings.width, width)
            self.head = _quiet(nn.Linear(width, table.actions_per_row))

    def read(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The filled rows' places among all the batch's rows, their hidden vectors, and each game's mean."""
        rows = observation[self.table.key]
        present = rows[:, :, 0] != 0
        filled = present.flatten().nonzero().squeeze(1)
        hidden = self.features(_features(rows.flatten(0, 1).index_select(0, filled)))
        if self.items is not None and self.table.ids is not None:
            hidden = hidden + self.items(observation[self.table.ids].flatten()[filled].long())
        hidden = self.deeper(hidden.relu())
        total = hidden.new_zeros(len(rows), hidden.shape[1]).index_add(0, filled // self.rows, hidden)
        return filled, hidden, total / present.sum(dim=1, keepdim=True).clamp(min=1)

    def score(self, filled: Tensor, hidden: Tensor, position: Tensor) -> Tensor:
        """Logits [batch, rows * actions_per_row]."""
        context = self.context(position).index_select(0, filled // self.rows)
        scores: Tensor = self.head((hidden + context).relu())
        every_row = scores.new_zeros(len(position) * self.rows, scores.shape[1])
        return every_row.index_copy(0, filled, scores).view(len(position), -1)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def draw_actions(log_probabilities: Tensor, generator: np.random.Generator) -> Tensor:
    """One action a row, several times faster than torch's `Categorical`. Never one of probability 0."""
    cumulative = _probabilities(log_probabilities).cumsum(dim=1)
    above_zero = 1 - torch.from_numpy(generator.random((len(cumulative), 1), dtype=np.float32))
    return torch.searchsorted(cumulative, above_zero * cumulative[:, -1:]).squeeze(1)


def entropy(log_probabilities: Tensor) -> Tensor:
    return -(_probabilities(log_probabilities) * log_probabilities).sum(dim=1)


def _probabilities(log_probabilities: Tensor) -> Tensor:
    # The same as `exp`, which is ten times slower where it underflows, as it does for every illegal action.
    return log_probabilities.softmax(dim=1)


def _box(encoding: Encoding, key: str) -> spaces.Box:
    space = encoding.observation_space[key]
    if not isinstance(space, spaces.Box):
        raise TypeError(f"observation {key!r} of {encoding.name} is not a Box")
    return space


def _features(values: Tensor) -> Tensor:
    return values.float().div_(255) if values.dtype == torch.uint8 else values.float()


def _layers(inputs: int, width: int, count: int) -> nn.Sequential:
    layers = nn.Sequential()
    for index in range(count):
        linear = nn.Linear(width if index else inputs, width)
        nn.init.kaiming_uniform_(linear.weight, nonlinearity="relu")
        nn.init.zeros_(linear.bias)
        layers.extend([linear, nn.ReLU()])
    return layers


def _quiet(layer: nn.Linear) -> nn.Linear:
    """Starts near zero, so that the first policy is close to uniform."""
    nn.init.normal_(layer.weight, std=0.01)
    nn.init.zeros_(layer.bias)
    return layer
