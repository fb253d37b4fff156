"""A network that prices the position after each of `BalatroAssisted-v1`'s candidates."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from balatro_envs import Encoding, assisted_v1
from balatro_policies.afterstates import columns
from balatro_policies.network import BaseNetwork
from balatro_policies.network_settings import NetworkSettings


class Head(NamedTuple):
    """One way to count the cost of a loss. The network predicts each."""

    discount: float
    """For every round that comes before the loss."""
    consolation: float
    """A loss with n antes unbeaten costs 1 - consolation ** n. Counting rounds would pay for skips."""
    priority: float
    """How much avoiding this cost counts in the network's choices."""


# The first two teach it about danger, and the next two lead it toward wins long before it has many. They pay
# more for a late ante than an early one, so it builds to win and not just to last. The last is a plain loss.
HEADS = (Head(0.5, 0, 0), Head(0.8, 0, 0), Head(1, 0.75, 0.3), Head(1, 0.45, 0.4), Head(1, 0, 0.3))
TEMPERATURE = 0.015  # In log-odds, of which a dollar is about 0.01 and a good joker 0.5.
_NO_CANDIDATE = -100.0
_ITEM_PENALTY = 3.0  # Against a layer's weight. A few items are enough to tell one game from all others.


class Prices(NamedTuple):
    """Log-odds of avoiding a loss: [..., heads]. Each is meant to be added to those above it."""

    settled: Tensor
    """Of the afterstate, were the next round to start from it."""
    opened: Tensor
    """Of what the move leaves open, such as a pack's cards."""
    onward: Tensor
    """Of the choices that are still to come before that round."""


def preference(log_odds: Tensor) -> Tensor:
    """One log-odds for all the heads."""
    priorities = log_odds.new_tensor([head.priority for head in HEADS])
    log_odds = log_odds.clamp(-30, 30)
    return (log_odds.sigmoid() @ priorities).log() - ((-log_odds).sigmoid() @ priorities).log()


def reroll_last(preferences: Tensor, rows: Tensor) -> Tensor:
    """A reroll clears the shelf, so what is worth buying comes first. Row 0 moves on."""
    gains = (preferences - preferences[:, :1]).clamp(min=0)
    return preferences - 0.9 * gains * rows[:, :, columns.REROLLS]


class AfterstateNetwork(BaseNetwork):
    """Its value is the chance to win. In a round it follows look-ahead, and has no value worth reading.

    The holdings are summed once, and each candidate only adds and takes away what it changes.
    """

    guidance: Tensor
    """The weight of look-ahead's first guess in its choices."""
    experience: Tensor
    """The env steps that it has learned from by TD."""

    def __init__(self, encoding: Encoding, settings: NetworkSettings) -> None:
        super().__init__(encoding, settings)
        facts, items, width = len(columns.CANDIDATE[columns.AFTER]), settings.row_width, settings.width
        self.register_buffer("guidance", torch.ones(()))
        self.register_buffer("experience", torch.zeros(()))
        self.item_ids = nn.Embedding(assisted_v1.IDS, items, padding_idx=0)
        self.item_features = nn.Linear(len(columns.CANDIDATE[columns.GAINED]), 2 * items, bias=False)
        self.item_gate = nn.Linear(facts, items)
        self.layers, hidden = nn.Sequential(nn.Linear(facts + items, width), nn.SiLU()), width
        for _ in range(settings.depth - 1):
            self.layers.extend([nn.Linear(hidden, hidden := (width + 1) // 2), nn.SiLU()])
        self.settled = nn.Linear(hidden + facts + items, len(HEADS))
        self.open_ids = nn.Embedding(assisted_v1.IDS, hidden, padding_idx=0)
        self.visit = nn.Linear(hidden + facts + columns.MOVE.stop + len(columns.STATE), hidden)
        self.unsettled = nn.Linear(hidden, 2 * len(HEADS))
        with torch.no_grad():
            for layer in (self.item_ids, self.open_ids, self.item_features, self.item_gate):
                layer.weight.mul_(0.05)
            for head in (self.settled, self.unsettled):
                head.weight.mul_(0.05)
                head.bias.zero_()

    def forward(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        preferences, prices = self.judge(observation)
        preferences = reroll_last(preferences, observation["candidates"])
        log_odds = prices.settled[..., -1] + prices.opened[..., -1] + prices.onward[..., -1]
        chances = log_odds.gather(1, preferences.argmax(dim=1, keepdim=True))[:, 0].sigmoid()
        restart = torch.full_like(preferences[:, :1], _NO_CANDIDATE)
        return self.masked(torch.cat([restart, preferences], dim=1) / TEMPERATURE, observation), chances

    def judge(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Prices]:
        """How much it likes each row, in log-odds, and the rows' prices, as [games, rows, ...]."""
        games, count = observation["candidates"].shape[:2]
        rows = observation["candidates"].flatten(0, 1)
        places = rows[:, 0].nonzero()[:, 0]
        rows, owners = rows.index_select(0, places), places // count
        ids = observation["candidate_ids"].flatten(0, 1).index_select(0, places)
        state = observation["state"].index_select(0, owners)
        prices = self.price(rows, ids, self.held(observation).index_select(0, owners), state)
        guess = rows[:, columns.FIRST_GUESS]
        nats = guess.sign() * (2 * guess.abs()).expm1() / 10  # As they were before the env softened them.
        liked = preference(prices.settled + prices.opened) + self.guidance * nats
        liked = torch.where(state[:, columns.IN_ROUND] != 0, -rows[:, columns.REGRET], liked)
        preferences = liked.new_full((games * count,), _NO_CANDIDATE).index_copy(0, places, liked)
        table = liked.new_zeros(games * count, len(prices), len(HEADS))
        table = table.index_copy(0, places, torch.stack(list(prices), dim=1))
        return preferences.view(games, count), Prices(*table.view(games, count, len(prices), -1).unbind(2))

    def held(self, observation: Mapping[str, Tensor]) -> Tensor:
        """The sum of each game's holdings."""
        rows = observation["holdings"]
        places = rows[:, :, 0].flatten().nonzero()[:, 0]
        ids = observation["holding_ids"].flatten().index_select(0, places)
        items = self._items(ids, rows.flatten(0, 1).index_select(0, places).float())
        return items.new_zeros(len(rows), items.shape[1]).index_add(0, places // rows.shape[1], items)

    def price(self, rows: Tensor, ids: Tensor, held: Tensor, state: Tensor) -> Prices:
        """Of candidates, each with its game's `held` and `state`."""
        facts = rows[:, columns.AFTER]
        held = held + self._items(ids[:, 0], rows[:, columns.GAINED])
        held = held - self._items(ids[:, 1], rows[:, columns.LOST])
        inputs = torch.cat([facts, held * (1 + self.item_gate(facts))], dim=1)
        hidden = self.layers(inputs)
        settled = self.settled(torch.cat([hidden, inputs], dim=1))
        # Only how rounds really end may shape `settled`, since every choice rests on its differences.
        visit = self.visit(torch.cat([hidden.detach(), facts, rows[:, columns.MOVE], state], dim=1))
        visit = nn.functional.silu(visit + self.open_ids(ids[:, 2].long()))
        opened, onward = self.unsettled(visit).chunk(2, dim=1)
        return Prices(settled, opened * rows[:, columns.LEAVES_OPEN].sum(dim=1, keepdim=True), onward)

    def penalty(self) -> Tensor:
        """The sum of the squares of the weights behind `settled`."""
        layers = [self.item_features, self.item_gate, self.settled]
        layers += [layer for layer in self.layers if isinstance(layer, nn.Linear)]
        squares = torch.stack([layer.weight.square().sum() for layer in layers]).sum()
        return squares + _ITEM_PENALTY * self.item_ids.weight.square().sum()

    def _items(self, ids: Tensor, features: Tensor) -> Tensor:
        """Stickers and wear scale what an item is worth, and add a worth of their own."""
        scale, shift = self.item_features(features).chunk(2, dim=1)
        items: Tensor = self.item_ids(ids.long()) * (1 + scale) + shift
        return items
