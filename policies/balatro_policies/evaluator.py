"""The evaluator: afterstates in, values out, in batches."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from balatro_envs import assisted_v1
from balatro_envs.plugins import load_class
from balatro_policies.calibration import Calibration
from balatro_policies.features import FACT, OWNER, Afterstates, Arrays, Features
from balatro_policies.network import torch_threads
from balatro_policies.network_settings import NETWORKS, NetworkSettings
from balatro_policies.networks.pooled import AfterstateNetwork
from balatro_policies.networks.value import (
    FURTHEST_ANTE,
    LEAST_CHANCE,
    MOST_ANTES,
    WIN,
    ValueNetwork,
    expected_payoffs,
    payoffs_if_lost,
    utility,
)

AfterstateValue = ValueNetwork | AfterstateNetwork
Floats = NDArray[np.float32]


class Values(NamedTuple):
    """One number for each afterstate. The first four are logits."""

    value: Floats
    """Of what the agent plays for, were the next round to begin from the afterstate."""
    win: Floats
    """Of a win, likewise."""
    chance_gain: Floats
    visit_gain: Floats
    if_cleared: Floats
    """What the agent expects if it beats the next blind."""
    if_lost: Floats
    furthest_ante: Floats
    """It is NaN for a network that does not predict it."""
    scale: Floats
    """`value` is this times the logit of what the agent expects."""


class Evaluator:
    """A network on the CPU, with the features that it reads. With `endless` it plays to go far."""

    def __init__(
        self, network: AfterstateValue, calibration: Calibration | None = None, endless: bool = False
    ) -> None:
        self.network, self.features, self.endless = network, network.features, endless
        self.calibration = calibration or Calibration()

    @property
    def guidance(self) -> float:
        return float(self.network.guidance)

    @torch.inference_mode()
    def __call__(self, afterstates: Afterstates) -> Values:
        if not len(afterstates.owners):
            return Values(*np.empty((len(Values._fields), 0), np.float32))
        rows = tensors(afterstates.rows | afterstates.shared | {OWNER: afterstates.owners})
        with torch_threads(1):  # On batches this small, more threads only spin.
            prediction, facts = self.network.predict_afterstates(rows), rows["facts"]
            if_lost = payoffs_if_lost(facts, count := prediction.payoffs.shape[1])
            expected = expected_payoffs(prediction, if_lost)
            every, scale = utility(torch.cat([expected, prediction.payoffs.sigmoid(), if_lost]), self.endless)
            value, if_cleared, lost = every.view(3, -1)
            far = expected[:, FURTHEST_ANTE] * MOST_ANTES if count > FURTHEST_ANTE else value * torch.nan
            win = expected[:, WIN].maximum(facts[:, FACT["won"]])
            logits = scale * value.logit(LEAST_CHANCE), win.logit(LEAST_CHANCE)
            gains, scales = (prediction.chance_gain, prediction.visit_gain), torch.full_like(value, scale)
            columns = [*logits, *gains, if_cleared, lost, far, scales]
            return Values(*torch.stack(columns).numpy())


def build_value_network(settings: NetworkSettings) -> AfterstateValue:
    if not settings.values_afterstates:
        raise ValueError("search and self-play need `network.kind: sets`, or else `afterstate` as shipped")
    if settings.kind == "afterstate":
        return AfterstateNetwork(assisted_v1.ENCODING, settings)
    features = Features if settings.features is None else load_class(settings.features, Features)
    return load_class(settings.custom or NETWORKS[settings.kind], ValueNetwork)(features(), settings)


def tensors(arrays: Arrays, device: torch.device | None = None) -> dict[str, Tensor]:
    return {key: torch.as_tensor(array, device=device) for key, array in arrays.items()}
