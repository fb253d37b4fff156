"""Steps a network on minibatches from the window."""

import copy
import math
from collections import defaultdict
from statistics import fmean

import torch
from torch import Tensor, distributed
from torch.nn.utils import clip_grad_norm_, parameters_to_vector

from balatro_envs.plugins import load_class
from balatro_policies.evaluator import AfterstateValue
from balatro_policies.selfplay.loss import Loss
from balatro_policies.selfplay.settings import SelfPlay
from balatro_policies.selfplay.window import Window

_FEWEST_ROUNDS = 10_000  # The prior is no stronger than it is against this many.
_MOST_GRADIENT = 1.0


class Diverged(ArithmeticError):
    pass


class Trainer:
    """`average` is the network that plays. The best of many noisy values is an overrated one, and the mean
    of recent weights has less noise.
    """

    def __init__(self, network: AfterstateValue, settings: SelfPlay, endless: bool = False) -> None:
        self.network, self.settings = network, settings
        self.device = next(network.parameters()).device
        network.guidance.fill_(settings.guidance)
        # Features hold compiled objects, which cannot be copied, and need not be.
        self.average = copy.deepcopy(network, {id(network.features): network.features}).requires_grad_(False)
        kind = Loss if settings.loss is None else load_class(settings.loss, Loss)
        self.loss = kind(settings, endless).to(self.device)
        self._weights = [*network.parameters(), *self.loss.parameters()]
        self.optimizer = torch.optim.AdamW(self._weights, fused=True, weight_decay=0)

    def learn(self, window: Window, updates: int, minibatch: int, lr: float) -> dict[str, float]:
        """Returns the means of the loss's terms. Several learners must each ask for as many updates."""
        self.optimizer.param_groups[0]["lr"] = lr
        learners = distributed.get_world_size() if distributed.is_initialized() else 1
        figures = defaultdict(list)
        for _ in range(updates):
            terms = self.loss(self.network, window.draw(minibatch, self.device))
            prior = self.settings.prior / max(_FEWEST_ROUNDS, learners * window.rounds)
            terms["penalty"] = prior * self.network.penalty()
            terms["total"] = torch.stack(list(terms.values())).sum()
            self.optimizer.zero_grad()
            terms["total"].backward()
            if learners > 1:
                self._share_gradients(learners)
            norm = float(clip_grad_norm_(self._weights, _MOST_GRADIENT, foreach=True))
            if not math.isfinite(norm):
                raise Diverged(f"it diverged, with a loss of {float(terms['total'].detach()):.3g}")
            self.optimizer.step()
            self._update_average()
            figures["learner/grad_norm"].append(norm)
            for name, term in terms.items():
                figures[f"loss/{name}"].append(float(term.detach()))
        return {name: fmean(each) for name, each in figures.items()}

    def _share_gradients(self, learners: int) -> None:
        gradients = [torch.zeros_like(each) if each.grad is None else each.grad for each in self._weights]
        mean = parameters_to_vector(gradients) / learners
        distributed.all_reduce(mean)
        sizes = [each.numel() for each in gradients]
        for weight, part in zip(self._weights, torch.split(mean, sizes), strict=True):
            weight.grad = part.view_as(weight)

    @torch.no_grad()
    def _update_average(self) -> None:
        updates = float(max(each["step"] for each in self.optimizer.state.values()))
        share = max(1 - self.settings.averaging, 1 / updates)
        averaged: dict[str, Tensor] = self.average.state_dict()
        for name, latest in self.network.state_dict().items():
            mean = averaged[name]
            mean.copy_(mean.lerp(latest, share) if latest.is_floating_point() else latest)
