"""The network of the kind `afterstate`, which reads `BalatroAssisted-v1` and sums what a run holds."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from balatro_envs import Encoding, assisted_v1
from balatro_policies.features import OWNER, AssistedFeatures
from balatro_policies.network import BaseNetwork
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.networks import v1_columns as columns
from balatro_policies.networks.value import Prediction, Rows


class Payoff(NamedTuple):
    """One way to pay a game. A win always gets 1. The network predicts each."""

    consolation: float
    """A loss with n antes unbeaten gets this to the power of n. Counting rounds would pay for skips."""
    priority: float
    """How much it counts in the network's choices."""


# The first two lead it toward wins long before it has many. They pay more for a late ante than an early one,
# so it builds to win and not just to last. The last pays for nothing but a win.
PAYOFFS = (Payoff(0.75, 0.15), Payoff(0.45, 0.35), Payoff(0, 0.5))
TEMPERATURE = 0.015  # In log-odds, of which a dollar is about 0.01 and a good joker 0.5.
_NO_CANDIDATE = -100.0
_ITEM_PENALTY = 3.0  # Against a layer's weight. A few items are enough to tell one game from all others.
_NARROW = 64
_READOUT_SCALE = 0.3  # A kind of pack has fewer lessons than all of them, so its own weights move less.
_LEAST_CHANCE = 1e-6


class Prospects(NamedTuple):
    """Log-odds for an afterstate, were the next round to start from it."""

    clear: Tensor
    """Of beating that blind: [rows, 1]."""
    beyond: Tensor
    """Of each payoff, given that it is beaten. So the luck of one round blurs nothing that pays later."""

    def payoffs(self, rows: Tensor) -> Tensor:
        return consolations(rows).lerp(self.beyond.sigmoid(), self.clear.sigmoid())


class Prices(NamedTuple):
    """Log-odds, one for each candidate."""

    settled: Tensor
    """Of the afterstate's payoffs together."""
    opened: Tensor
    """What is added to `settled` by what the move leaves open, such as a pack's cards."""
    win: Tensor
    """Of a win, were the next round to start from the afterstate."""
    onward: Tensor
    """What is added to `win` by all that happens before that round."""


def consolations(rows: Tensor) -> Tensor:
    """What each payoff gives for a loss of the next round."""
    later_rounds = (12 + 8 * rows[:, columns.ROUNDS_LEFT, None].float()).round()  # The env scaled it.
    return later_rounds.new_tensor([payoff.consolation for payoff in PAYOFFS]) ** (1 + later_rounds // 3)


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
        self.features = AssistedFeatures()
        facts, items, width = len(columns.CANDIDATE[columns.AFTER]), settings.row_width, settings.width
        self.register_buffer("guidance", torch.ones(()))
        self.register_buffer("experience", torch.zeros(()))
        self.item_ids = nn.Embedding(assisted_v1.IDS, items, padding_idx=0)
        self.item_features = nn.Linear(len(columns.CANDIDATE[columns.GAINED]), 2 * items, bias=False)
        self.item_gate = nn.Linear(facts, items)
        self.layers, hidden = nn.Sequential(nn.Linear(facts + items, width), nn.SiLU()), width
        for _ in range(settings.depth - 1):
            self.layers.extend([nn.Linear(hidden, hidden := (width + 1) // 2), nn.SiLU()])
        self.build = nn.Linear(hidden + facts + items, 1 + len(PAYOFFS))
        self.danger = nn.Linear(facts + 1, _NARROW)
        self.clear = nn.Linear(_NARROW + facts, 1)
        self.open_ids = nn.Embedding(assisted_v1.IDS, _NARROW, padding_idx=0)
        self.open_readouts = nn.Embedding(assisted_v1.IDS, _NARROW, padding_idx=0)
        self.visit = nn.Linear(hidden + facts + columns.MOVE.stop + len(columns.STATE) + items, _NARROW)
        self.unsettled = nn.Linear(_NARROW, 2)
        with torch.no_grad():
            for layer in (
                self.item_ids,
                self.open_ids,
                self.open_readouts,
                self.item_features,
                self.item_gate,
            ):
                layer.weight.mul_(0.05)
            for head in (self.build, self.clear, self.unsettled):
                head.weight.mul_(0.05)
                head.bias.zero_()

    def forward(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        preferences, prices = self.judge(observation)
        preferences = reroll_last(preferences, observation["candidates"])
        log_odds = (prices.win + prices.onward).gather(1, preferences.argmax(dim=1, keepdim=True))
        restart = torch.full_like(preferences[:, :1], _NO_CANDIDATE)
        logits = torch.cat([restart, preferences], dim=1) / TEMPERATURE
        return self.masked(logits, observation), log_odds[:, 0].sigmoid()

    def judge(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Prices]:
        """How much it likes each row, in log-odds, and the rows' prices, as [games, rows]."""
        games, count = observation["candidates"].shape[:2]
        rows = observation["candidates"].flatten(0, 1)
        places = rows[:, 0].nonzero()[:, 0]
        rows, owners = rows.index_select(0, places), places // count
        ids = observation["candidate_ids"].flatten(0, 1).index_select(0, places)
        state = observation["state"].index_select(0, owners)
        prices = self.price(rows, ids, self.held(observation).index_select(0, owners), state)
        guess = rows[:, columns.FIRST_GUESS]
        nats = guess.sign() * (2 * guess.abs()).expm1() / 10  # As they were before the env softened them.
        liked = prices.settled + prices.opened + self.guidance * nats
        liked = torch.where(state[:, columns.IN_ROUND] != 0, -rows[:, columns.REGRET], liked)
        table = liked.new_full((1 + len(prices), games * count), _NO_CANDIDATE)
        table = table.index_copy(1, places, torch.stack([liked, *prices])).view(-1, games, count)
        return table[0], Prices(*table[1:])

    def held(self, observation: Mapping[str, Tensor]) -> Tensor:
        """The sum of each game's holdings."""
        rows, ids = observation["holdings"], observation["holding_ids"].flatten()
        places = ids.nonzero()[:, 0]
        items = self._items(ids.index_select(0, places), rows.flatten(0, 1).index_select(0, places).float())
        return items.new_zeros(len(rows), items.shape[1]).index_add(0, places // rows.shape[1], items)

    def prospects(self, rows: Tensor, held: Tensor) -> tuple[Prospects, Tensor]:
        """Of afterstates, each with what it holds. The last hidden layer comes with them."""
        facts = rows[:, columns.AFTER]
        inputs = torch.cat([facts, held * (1 + self.item_gate(facts))], dim=1)
        hidden = self.layers(inputs)
        # Losses are rare, so the items get just one number in which to correct the forecast of a round.
        correction, beyond = self.build(torch.cat([hidden, inputs], dim=1)).tensor_split([1], dim=1)
        danger = nn.functional.silu(self.danger(torch.cat([facts, correction], dim=1)))
        return Prospects(self.clear(torch.cat([danger, facts], dim=1)), beyond), hidden

    def price(self, rows: Tensor, ids: Tensor, held: Tensor, state: Tensor) -> Prices:
        """Of candidates, each with its game's `held` and `state`."""
        clear, beyond, opened, onward = self._predict(rows, ids, held, state)
        payoffs = Prospects(clear[:, None], beyond).payoffs(rows)
        settled = payoffs @ payoffs.new_tensor([payoff.priority for payoff in PAYOFFS])
        return Prices(settled.logit(_LEAST_CHANCE), opened, payoffs[:, -1].logit(_LEAST_CHANCE), onward)

    def predict_afterstates(self, rows: Rows) -> Prediction:
        held = self.held(rows)
        held = held.index_select(0, rows[OWNER]) if OWNER in rows else held
        return self._predict(rows["candidate"], rows["candidate_ids"], held, rows["state"])

    def _predict(self, rows: Tensor, ids: Tensor, held: Tensor, state: Tensor) -> Prediction:
        held = held + self._items(ids[:, 0], rows[:, columns.GAINED])
        held = held - self._items(ids[:, 1], rows[:, columns.LOST])
        prospects, hidden = self.prospects(rows, held)
        # Only how rounds really end may shape the value, since every choice rests on its differences.
        seen = torch.cat([hidden, rows[:, columns.AFTER], rows[:, columns.MOVE], state, held], dim=1).detach()
        left_open = ids[:, 2].long()
        visit = nn.functional.silu(self.visit(seen) + self.open_ids(left_open))
        opened, onward = self.unsettled(visit).unbind(1)
        opened = opened + _READOUT_SCALE * (visit * self.open_readouts(left_open)).sum(dim=1)
        opened = opened * rows[:, columns.LEAVES_OPEN].sum(dim=1)
        return Prediction(prospects.clear[:, 0], prospects.beyond, opened, onward)

    def penalty(self) -> Tensor:
        """The sum of the squares of the weights behind `prospects`."""
        layers = [self.item_features, self.item_gate, self.build, self.danger, self.clear]
        layers += [layer for layer in self.layers if isinstance(layer, nn.Linear)]
        squares = torch.stack([layer.weight.square().sum() for layer in layers]).sum()
        return squares + _ITEM_PENALTY * self.item_ids.weight.square().sum()

    def _items(self, ids: Tensor, features: Tensor) -> Tensor:
        """Stickers and wear scale what an item is worth, and add a worth of their own."""
        scale, shift = self.item_features(features).chunk(2, dim=1)
        items: Tensor = self.item_ids(ids.long()) * (1 + scale) + shift
        return items
