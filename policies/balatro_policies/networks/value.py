"""What a network predicts of an afterstate, and the base class of networks that do so."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from balatro_policies.features import FACT, Features
from balatro_policies.network_settings import NetworkSettings

Rows = Mapping[str, Tensor]
_Layer = TypeVar("_Layer", bound=nn.Module)

# A game is paid in four ways, and the network predicts each. In the first three a win gets 1, and a loss
# with n antes unbeaten gets one of these to the power of n. So the two shaped rewards lead toward wins long
# before there are many, and pay more for a late ante than for an early one. Counting rounds would pay skips.
_SHAPING = (0.75, 0.45, 0.0)
WIN, FURTHEST_ANTE = 2, 3
"""The last payoff is the furthest ante, as a share of `MOST_ANTES`."""
MOST_ANTES = 20
FAR_SCALE = 12.0
"""Times this, that share's logit is a value, in which a dollar and a joker are worth about what they are
to a win."""
WIN_WEIGHTS = (0.15, 0.35, 0.5)
"""How much each payoff counts in the choices of an agent that plays to win."""
LEAST_CHANCE = 1e-6
TEMPERATURE = 0.015
"""It turns scores into probabilities. In logits, a dollar is about 0.01 and a good joker 0.5."""
REROLL_PATIENCE = 0.9
"""A reroll clears the shelf, so it gives up this share of its gain, and what is worth buying comes first."""

NARROW = 64
_CORRECTIONS = 4
EMBEDDING_PENALTY = 3.0  # Against a layer's. A few items are enough to tell one game from all others.
READOUT_SCALE = 0.3  # One kind of pack has fewer examples than all of them, so its own weights move less.


class Prediction(NamedTuple):
    """Logits, with a row for each afterstate. The first two are as if the next round began from it."""

    clear: Tensor
    """Of beating that blind."""
    payoffs: Tensor
    """Of each payoff, given that it is beaten. So the luck of one round blurs nothing that pays later."""
    chance_gain: Tensor
    """What is added to the value by what the move leaves open, such as a pack's cards."""
    visit_gain: Tensor
    """What is added to the logit of a win by all that happens before that round."""


def shaped_losses(rounds_left: Tensor) -> Tensor:
    return rounds_left.new_tensor(_SHAPING) ** (1 + rounds_left[:, None] // 3)


def payoffs_if_lost(facts: Tensor, count: int = FURTHEST_ANTE + 1) -> Tensor:
    """What each of the first `count` payoffs gives if the next round is lost.

    A run that is won goes on as if it were not. Far more games teach how to win than how to go far.
    """
    shaped = shaped_losses(facts[:, FACT["rounds_left"]])
    furthest = (facts[:, FACT["ante"], None] / MOST_ANTES).clamp(0, 1)
    return torch.cat([shaped, furthest], dim=1)[:, :count]


def utility(payoffs: Tensor, endless: bool) -> tuple[Tensor, float]:
    """What the agent plays for, and the scale that makes a value of its logit."""
    if endless and payoffs.shape[1] > FURTHEST_ANTE:
        return payoffs[:, FURTHEST_ANTE], FAR_SCALE
    return payoffs[:, :FURTHEST_ANTE] @ payoffs.new_tensor(WIN_WEIGHTS), 1.0


def expected_payoffs(prediction: Prediction, if_lost: Tensor) -> Tensor:
    return if_lost.lerp(prediction.payoffs.sigmoid(), prediction.clear.sigmoid()[:, None])


class ValueNetwork(nn.Module):
    """A subclass gives `forward`, any function of the position after the move. This class adds the heads."""

    guidance: Tensor
    """The weight of look-ahead's hand-made guess in its choices."""

    def __init__(self, features: Features, settings: NetworkSettings) -> None:
        super().__init__()
        self.features, self.settings = features, settings
        names = features.names()
        self.position_width, self.joker_width = len(names["position"]), len(names["jokers"])
        self.register_buffer("guidance", torch.ones(()))
        self.value_head = _ValueHead(settings.width, self.position_width)
        self.move_head = _MoveHead(settings.width + self.position_width, len(names["move"]), features.ids)

    def forward(self, rows: Rows) -> Tensor:
        """[rows, settings.width], from the arrays `position`, `holdings`, `jokers` and `joker_ids`."""
        raise NotImplementedError

    def predict_afterstates(self, rows: Rows) -> Prediction:
        hidden = self(rows)
        if hidden.shape != (len(rows["facts"]), self.settings.width):
            raise ValueError(f"{type(self).__name__}.forward must give [rows, {self.settings.width}] numbers")
        seen = torch.cat([hidden, rows["position"]], dim=1)
        # Every choice rests on differences of the value, so the move's heads must not reshape it.
        return Prediction(*self.value_head(seen, rows["position"]), *self.move_head(seen.detach(), rows))

    def penalty(self) -> Tensor:
        """The sum of the squares of the weights behind the value."""
        squares = [
            weight.square().sum() * (EMBEDDING_PENALTY if isinstance(module, nn.Embedding) else 1)
            for name, module in self.named_modules()
            for weight in module.parameters(recurse=False)
            if weight.ndim > 1 and not name.startswith("move_head")
        ]
        return torch.stack(squares).sum()


class _ValueHead(nn.Module):
    def __init__(self, width: int, facts: int) -> None:
        super().__init__()
        self.payoffs = shrunk(nn.Linear(width + facts, _CORRECTIONS + FURTHEST_ANTE + 1))
        self.danger = nn.Linear(facts + _CORRECTIONS, NARROW)
        self.clear = shrunk(nn.Linear(NARROW + facts, 1))

    def forward(self, seen: Tensor, position: Tensor) -> tuple[Tensor, Tensor]:
        # Losses are rare, so the items get only a few numbers in which to correct the forecast of a round.
        corrections, payoffs = self.payoffs(seen).tensor_split([_CORRECTIONS], dim=1)
        danger = nn.functional.silu(self.danger(torch.cat([position, corrections], dim=1)))
        return self.clear(torch.cat([danger, position], dim=1))[:, 0], payoffs


class _MoveHead(nn.Module):
    def __init__(self, width: int, move: int, ids: int) -> None:
        super().__init__()
        self.items = shrunk(nn.Embedding(ids, 2 * NARROW, padding_idx=0))
        self.layer = nn.Linear(width + move, NARROW)
        self.out = shrunk(nn.Linear(NARROW, 2 + move))

    def forward(self, seen: Tensor, rows: Rows) -> tuple[Tensor, Tensor]:
        facts, move = rows["facts"], rows["move"]
        shift, readout = self.items(facts[:, FACT["open_id"]].long()).chunk(2, dim=1)
        hidden = nn.functional.silu(self.layer(torch.cat([seen, move], dim=1)) + shift)
        out = self.out(hidden)
        # The position sets a price on each change that the move makes to the deck.
        gain = out[:, 0] + READOUT_SCALE * ((hidden * readout).sum(dim=1) + (out[:, 2:] * move).sum(dim=1))
        return gain * facts[:, FACT["is_open"]], out[:, 1]


def shrunk(layer: _Layer) -> _Layer:
    """So that an untrained network has next to no opinion."""
    with torch.no_grad():
        for weight in layer.parameters():
            weight.mul_(0.05)
    return layer
