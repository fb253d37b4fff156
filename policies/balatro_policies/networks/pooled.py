"""The network of the kind `afterstate`, which reads `BalatroAssisted-v1` and sums what a run holds."""

import torch
from torch import Tensor, nn

from balatro_envs import Encoding, assisted_v1
from balatro_policies.features import OWNER, AssistedFeatures
from balatro_policies.network import BaseNetwork
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.networks.value import (
    EMBEDDING_PENALTY,
    LEAST_CHANCE,
    NARROW,
    READOUT_SCALE,
    REROLL_PATIENCE,
    TEMPERATURE,
    WIN,
    WIN_WEIGHTS,
    Prediction,
    Rows,
    expected_payoffs,
    shaped_losses,
    shrunk,
)

_COLUMNS, _STATE = assisted_v1.FEATURE_NAMES["candidates"], assisted_v1.FEATURE_NAMES["state"]
_NO_CANDIDATE = -100.0


def _span(prefix: str) -> slice:
    places = [place for place, name in enumerate(_COLUMNS) if name.startswith(prefix)]
    return slice(places[0], places[-1] + 1)


_GAINED, _LOST, _AFTER, _LEAVES_OPEN = map(_span, ("gained.", "lost.", "after.", "leaves_"))
_MOVE = slice(0, _GAINED.start)


class AfterstateNetwork(BaseNetwork):
    """Search reads it by `predict_afterstates`. With `forward` it is a policy for the env, as PPO needs.

    The holdings are summed once, and each candidate only adds and takes away what it changes.
    """

    guidance: Tensor
    """The weight of look-ahead's hand-made guess in its choices."""

    def __init__(self, encoding: Encoding, settings: NetworkSettings) -> None:
        """Stored policies hold the names of its layers and buffers, `experience` too."""
        super().__init__(encoding, settings)
        self.features = AssistedFeatures()
        facts, items, width = len(_COLUMNS[_AFTER]), settings.row_width, settings.width
        self.register_buffer("guidance", torch.ones(()))
        self.register_buffer("experience", torch.zeros(()))
        self.item_ids = shrunk(nn.Embedding(assisted_v1.IDS, items, padding_idx=0))
        self.item_features = shrunk(nn.Linear(len(_COLUMNS[_GAINED]), 2 * items, bias=False))
        self.item_gate = shrunk(nn.Linear(facts, items))
        self.layers, hidden = nn.Sequential(nn.Linear(facts + items, width), nn.SiLU()), width
        for _ in range(settings.depth - 1):
            self.layers.extend([nn.Linear(hidden, hidden := (width + 1) // 2), nn.SiLU()])
        self.build = shrunk(nn.Linear(hidden + facts + items, 1 + len(WIN_WEIGHTS)))
        self.danger = nn.Linear(facts + 1, NARROW)
        self.clear = shrunk(nn.Linear(NARROW + facts, 1))
        self.open_ids = shrunk(nn.Embedding(assisted_v1.IDS, NARROW, padding_idx=0))
        self.open_readouts = shrunk(nn.Embedding(assisted_v1.IDS, NARROW, padding_idx=0))
        self.visit = nn.Linear(hidden + facts + _MOVE.stop + len(_STATE) + items, NARROW)
        self.unsettled = shrunk(nn.Linear(NARROW, 2))

    def predict_afterstates(self, rows: Rows) -> Prediction:
        row, ids, held = rows["candidate"], rows["candidate_ids"], self._held(rows)
        held = held.index_select(0, rows[OWNER]) if OWNER in rows else held
        held = held + self._items(ids[:, 0], row[:, _GAINED]) - self._items(ids[:, 1], row[:, _LOST])
        facts = row[:, _AFTER]
        inputs = torch.cat([facts, held * (1 + self.item_gate(facts))], dim=1)
        hidden = self.layers(inputs)
        correction, payoffs = self.build(torch.cat([hidden, inputs], dim=1)).tensor_split([1], dim=1)
        danger = nn.functional.silu(self.danger(torch.cat([facts, correction], dim=1)))
        clear = self.clear(torch.cat([danger, facts], dim=1))[:, 0]

        seen = torch.cat([hidden, facts, row[:, _MOVE], rows["state"], held], dim=1).detach()
        left_open = ids[:, 2].long()
        visit = nn.functional.silu(self.visit(seen) + self.open_ids(left_open))
        chance_gain, visit_gain = self.unsettled(visit).unbind(1)
        chance_gain = chance_gain + READOUT_SCALE * (visit * self.open_readouts(left_open)).sum(dim=1)
        return Prediction(clear, payoffs, chance_gain * row[:, _LEAVES_OPEN].sum(dim=1), visit_gain)

    def forward(self, observation: Rows) -> tuple[Tensor, Tensor]:
        """Its value is the chance to win. In a round it follows look-ahead, and its value means nothing."""
        games, count = observation["candidates"].shape[:2]
        rows = observation["candidates"].flatten(0, 1)
        places = rows[:, 0].nonzero()[:, 0]
        rows, owners = rows.index_select(0, places), places // count
        ids = observation["candidate_ids"].flatten(0, 1).index_select(0, places)
        state = observation["state"].index_select(0, owners)
        prediction = self.predict_afterstates(
            {**observation, "candidate": rows, "candidate_ids": ids, "state": state, OWNER: owners}
        )

        def column(name: str) -> Tensor:
            return rows[:, _COLUMNS.index(name)]

        # The env scaled these two.
        rounds_left = (12 + 8 * column("after.rounds_left")).round()
        guess = column("gain").sign() * (2 * column("gain").abs()).expm1() / 10
        payoffs = expected_payoffs(prediction, shaped_losses(rounds_left))
        value = (payoffs @ payoffs.new_tensor(WIN_WEIGHTS)).logit(LEAST_CHANCE)
        scores = value + prediction.chance_gain + self.guidance * guess
        scores = scores.where(state[:, _STATE.index("in_round")] == 0, -column("value_below_best"))
        wins = payoffs[:, WIN].logit(LEAST_CHANCE) + prediction.visit_gain
        table = scores.new_full((2, games * count), _NO_CANDIDATE)
        scores, wins = table.index_copy(1, places, torch.stack([scores, wins])).view(2, games, count)
        rerolls = observation["candidates"][:, :, _COLUMNS.index("leaves_shelf_open")]
        scores = scores - REROLL_PATIENCE * (scores - scores[:, :1]).clamp(min=0) * rerolls
        logits = torch.cat([torch.full_like(scores[:, :1], _NO_CANDIDATE), scores], dim=1) / TEMPERATURE
        win = wins.gather(1, scores.argmax(dim=1, keepdim=True))[:, 0].sigmoid()
        return self.masked(logits, observation), win

    def penalty(self) -> Tensor:
        """The sum of the squares of the weights behind the value."""
        layers = [self.item_features, self.item_gate, self.build, self.danger, self.clear]
        layers += [layer for layer in self.layers if isinstance(layer, nn.Linear)]
        squares = torch.stack([layer.weight.square().sum() for layer in layers]).sum()
        return squares + EMBEDDING_PENALTY * self.item_ids.weight.square().sum()

    def _held(self, observation: Rows) -> Tensor:
        """The sum of each game's holdings."""
        rows, ids = observation["holdings"], observation["holding_ids"].flatten()
        places = ids.nonzero()[:, 0]
        items = self._items(ids.index_select(0, places), rows.flatten(0, 1).index_select(0, places).float())
        return items.new_zeros(len(rows), items.shape[1]).index_add(0, places // rows.shape[1], items)

    def _items(self, ids: Tensor, features: Tensor) -> Tensor:
        """Stickers and wear scale what an item is worth, and add a worth of their own."""
        scale, shift = self.item_features(features).chunk(2, dim=1)
        items: Tensor = self.item_ids(ids.long()) * (1 + scale) + shift
        return items
