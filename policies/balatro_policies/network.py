"""The policy and value network. Its shape follows the env's `Encoding`, so one class serves every env."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from torch import Tensor, nn

from balatro_envs import Encoding, Table
from balatro_envs.plugins import load_class
from balatro_policies.network_settings import NETWORKS, NetworkSettings

MASK = "action_mask"
# Finite, so that probability times log-probability is 0 for an illegal action and not NaN.
_ILLEGAL = -1e9
# A diverging network's logits are cut off here, so that none falls as low as an illegal action's.
_MOST_LOGIT = 1e6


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
        bounded = logits.nan_to_num(0.0).clamp(-_MOST_LOGIT, _MOST_LOGIT)
        return bounded.masked_fill(observation[MASK] == 0, _ILLEGAL).log_softmax(dim=1)

    @torch.inference_mode()
    def predict(self, observation: Mapping[str, NDArray[Any]]) -> tuple[Tensor, Tensor]:
        """`forward` on an env's arrays, without gradients."""
        return self.forward({key: torch.from_numpy(array) for key, array in observation.items()})


def build_network(encoding: Encoding, settings: NetworkSettings) -> BaseNetwork:
    settings.check(encoding.name)
    if settings.kind == "sets":
        raise ValueError("a network of the kind `sets` learns only in a stage of `kind: selfplay`")
    return load_class(settings.custom or NETWORKS[settings.kind], BaseNetwork)(encoding, settings)


class Network(BaseNetwork):
    """Reads each table row by row, joins the rows' means with the flat features, and scores the actions.

    A row's actions are scored from that row and the whole position, by weights that all rows share.
    Empty rows cost nothing.
    """

    def __init__(self, encoding: Encoding, settings: NetworkSettings) -> None:
        super().__init__(encoding, settings)
        self._actions = int(encoding.action_space.n)
        firsts = (table.first_action for table in encoding.tables if table.actions_per_row)
        self._plain_actions = min(firsts, default=self._actions)
        self.tower = _Tower(encoding, settings)
        self.scorers = nn.ModuleList(_Scorer(t, settings) for t in encoding.tables if t.actions_per_row)
        self.head = _quiet(nn.Linear(settings.width, self._plain_actions))
        self.value_tower = _Tower(encoding, settings) if settings.separate_value else None
        self.value_head = _quiet(nn.Linear(settings.width, 1))

    def forward(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        flat, tables = _inputs(self.encoding, observation)
        position, reads = self.tower(flat, tables)
        logits = position.new_zeros(len(position), self._actions)
        logits[:, : self._plain_actions] = self.head(position)
        scorers = iter(self.scorers)
        for table, rows, read in zip(self.encoding.tables, tables, reads, strict=True):
            if table.actions_per_row:
                scores = next(scorers)(rows, *read, position)
                logits[:, table.first_action : table.first_action + scores.shape[1]] = scores
        if self.value_tower is not None:
            position, _ = self.value_tower(flat, tables)
        return self.masked(logits, observation), self.value_head(position)[:, 0]


class _Filled(NamedTuple):
    """A table's filled rows, from all the games of a batch."""

    features: Tensor
    ids: Tensor | None
    places: Tensor  # Among all the batch's rows.
    games: Tensor
    counts: Tensor  # Of each game's rows, and at least 1.
    rows_a_game: int


def _inputs(encoding: Encoding, observation: Mapping[str, Tensor]) -> tuple[Tensor, list[_Filled]]:
    tables = []
    for table in encoding.tables:
        rows = observation[table.key]
        present = rows[:, :, 0] != 0
        places = present.flatten().nonzero().squeeze(1)
        ids = None
        if table.ids is not None:
            ids = observation[table.ids].reshape(present.numel(), -1).index_select(0, places).long()
        features = _features(rows.flatten(0, 1).index_select(0, places))
        counts = present.sum(dim=1, keepdim=True).clamp(min=1)
        tables.append(_Filled(features, ids, places, places // rows.shape[1], counts, rows.shape[1]))
    return torch.cat([_features(observation[key]) for key in _flat_keys(encoding)], dim=1), tables


def _flat_keys(encoding: Encoding) -> list[str]:
    not_flat = {MASK, *(key for table in encoding.tables for key in (table.key, table.ids))}
    return sorted(set(encoding.observation_space) - not_flat)


class _Tower(nn.Module):
    """Sums up the position. It also gives what each table's `_Reader` made of its rows."""

    def __init__(self, encoding: Encoding, settings: NetworkSettings) -> None:
        super().__init__()
        self.readers = nn.ModuleList(_Reader(table, encoding, settings) for table in encoding.tables)
        flat_size = sum(_box(encoding, key).shape[0] for key in _flat_keys(encoding))
        pooled_size = settings.row_width * len(encoding.tables)
        self.trunk = _layers(flat_size + pooled_size, settings.width, settings.depth)

    def forward(self, flat: Tensor, tables: list[_Filled]) -> tuple[Tensor, list[tuple[Tensor, Tensor]]]:
        reads = [reader(rows) for reader, rows in zip(self.readers, tables, strict=True)]
        means = [
            hidden.new_zeros(len(flat), hidden.shape[1]).index_add(0, rows.games, hidden) / rows.counts
            for rows, (_, hidden) in zip(tables, reads, strict=True)
        ]
        return self.trunk(torch.cat([flat, *means], dim=1)), reads


class _Reader(nn.Module):
    def __init__(self, table: Table, encoding: Encoding, settings: NetworkSettings) -> None:
        super().__init__()
        width = settings.row_width
        self.features = nn.Linear(_box(encoding, table.key).shape[1], width)
        self.items = nn.ModuleList()
        if table.ids is not None:
            ids = _box(encoding, table.ids)
            for _ in range(math.prod(ids.shape[1:])):
                items = nn.Embedding(int(ids.high.max()) + 1, width)
                # An item that training seldom met should count for little, and not for something random.
                nn.init.normal_(items.weight, std=0.02)
                self.items.append(items)
        self.deeper = _layers(width, width, settings.row_depth - 1)

    def forward(self, rows: _Filled) -> tuple[Tensor, Tensor]:
        """A linear view of each row, and its hidden vector."""
        linear = self.features(rows.features)
        if rows.ids is not None:
            for column, items in enumerate(self.items):
                linear = linear + items(rows.ids[:, column])
        return linear, self.deeper(linear.relu())


class _Scorer(nn.Module):
    """The position also scales the row's linear view, as it sets what a dollar or a point is worth."""

    def __init__(self, table: Table, settings: NetworkSettings) -> None:
        super().__init__()
        self.context = _quiet(nn.Linear(settings.width, 2 * settings.row_width))
        self.head = _quiet(nn.Linear(settings.row_width, table.actions_per_row))

    def forward(self, rows: _Filled, linear: Tensor, hidden: Tensor, position: Tensor) -> Tensor:
        """Logits [batch, rows * actions_per_row]."""
        shift, scale = self.context(position).index_select(0, rows.games).chunk(2, dim=1)
        scores: Tensor = self.head((hidden + shift).relu() + linear * (1 + scale))
        every_row = scores.new_zeros(len(position) * rows.rows_a_game, scores.shape[1])
        return every_row.index_copy(0, rows.places, scores).view(len(position), -1)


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
