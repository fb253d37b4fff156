"""The network of the kind `sets`, in which each joker is read in the light of the deck and of the others."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from balatro_policies.features import Features
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.networks.value import Rows, ValueNetwork, shrunk


class SetNetwork(ValueNetwork):
    """A summary of the whole position is shown to each joker, and what they make of it is summed."""

    def __init__(self, features: Features, settings: NetworkSettings) -> None:
        super().__init__(features, settings)
        width, narrow = settings.width, settings.row_width
        self.holdings = shrunk(nn.Embedding(features.ids, narrow))
        self.summary = nn.Linear(self.position_width + narrow, width)
        self.joker_ids = shrunk(nn.Embedding(features.ids, 2 * narrow, padding_idx=0))
        self.joker_features = nn.Linear(self.joker_width, narrow, bias=False)
        self.joker_context = nn.Linear(width, narrow)
        self.join = nn.Linear(width + 2 * narrow, width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(settings.depth - 1))

    def forward(self, rows: Rows) -> Tensor:
        held = rows["holdings"].float() @ self.holdings.weight
        summary = silu(self.summary(torch.cat([rows["position"], held], dim=1)))
        jokers = rows["jokers"]
        shift, scale = self.joker_ids(rows["joker_ids"].long()).chunk(2, dim=2)
        each = silu(shift + self.joker_features(jokers) + self.joker_context(summary)[:, None])
        # A row's first feature is 1 if it holds a joker.
        pooled = (each * (scale + 0.2 * jokers[:, :, :1])).sum(dim=1)
        hidden: Tensor = self.join(torch.cat([summary, held, pooled], dim=1))
        for layer in self.layers:
            hidden = hidden + layer(silu(hidden))
        return hidden
