"""What the learner minimises: TD(λ) from round to round, and the targets that search stored."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, huber_loss

from balatro_policies.evaluator import AfterstateValue
from balatro_policies.features import FACT
from balatro_policies.networks.value import (
    FAR_SCALE,
    FURTHEST_ANTE,
    LEAST_CHANCE,
    Prediction,
    expected_payoffs,
    payoffs_if_lost,
    utility,
)
from balatro_policies.selfplay.examples import BLIND_WON, CLEARED, LOST, WON
from balatro_policies.selfplay.settings import SelfPlay
from balatro_policies.selfplay.window import OPTIONS_A_GAME, Minibatch

_LONGEST_TRACE = 12  # Rounds.
_PAYOFF_WEIGHT = 3.0
_AUXILIARY_FAR_WEIGHT = 16.0  # With much more, a network that plays to win gets worse at it.
_CHANCE_WEIGHT, _VISIT_WEIGHT = 0.6, 0.1
_LEVEL_WEIGHT = 0.1  # Choices rest on the differences of siblings' values, far more than on their level.
_OUTLIER = 0.1


class Loss(nn.Module):
    """A subclass may add terms, with parameters and buffers of its own, which checkpoints keep."""

    def __init__(self, settings: SelfPlay, endless: bool = False) -> None:
        super().__init__()
        self.settings, self.endless = settings, endless

    def forward(self, network: AfterstateValue, batch: Minibatch) -> dict[str, Tensor]:
        """Terms by their names. The learner minimises their sum."""
        terms = self._of_rounds(network, batch.rounds)
        if len(batch.moves["labels"]):
            terms |= self._of_moves(network, batch.moves)
        if len(batch.options["labels"]) and self.settings.search_weight:
            errors = self._of_options(network, batch.options) / (batch.games * OPTIONS_A_GAME)
            terms["search"] = self.settings.search_weight * errors
        return terms

    def _of_rounds(self, network: AfterstateValue, rounds: dict[str, Tensor]) -> dict[str, Tensor]:
        prediction, endings = network.predict_afterstates(rounds), rounds["labels"][:, 0]
        with torch.no_grad():
            targets = td_targets(prediction, rounds["facts"], endings, self.settings.td_lambda)
        errors = binary_cross_entropy_with_logits(prediction.payoffs, targets, reduction="none")
        errors[:, :FURTHEST_ANTE] *= 1 - rounds["facts"][:, FACT["won"], None]
        # In a game that stops at its win, the furthest ante would only chase its own guess, and drift off.
        far_weight = FAR_SCALE**2 if self.endless else _AUXILIARY_FAR_WEIGHT
        errors[:, FURTHEST_ANTE:] *= far_weight * rounds["labels"][:, 1, None]
        beaten = (endings == CLEARED) | (endings == WON) | (endings == BLIND_WON)
        lost = binary_cross_entropy_with_logits(prediction.clear, beaten.float(), reduction="none")
        return {
            "clear": (lost * (beaten | (endings == LOST))).mean(),
            "payoffs": _PAYOFF_WEIGHT * (errors * beaten[:, None]).sum(dim=1).mean() / FURTHEST_ANTE,
        }

    def _of_moves(self, network: AfterstateValue, moves: dict[str, Tensor]) -> dict[str, Tensor]:
        prediction, (value, outcome, visit_gain) = network.predict_afterstates(moves), moves["labels"].T
        if self.endless:  # Its value is no chance, and every ante counts alike.
            value, outcome = torch.zeros_like(value), outcome - value
        # The mean of the chances, not of their logits, so that a run that is nearly lost takes gambles.
        after, before = outcome.nan_to_num().clamp(value - 2, value + 2).sigmoid(), value.sigmoid()
        errors = binary_cross_entropy_with_logits(value + prediction.chance_gain, after, reduction="none")
        errors = errors - binary_cross_entropy_with_logits(after.logit(LEAST_CHANCE), after, reduction="none")
        errors = errors / (before * (1 - before)).clamp(min=0.01)
        visit = (prediction.visit_gain - visit_gain.nan_to_num().clamp(-3, 3)).square()
        return {
            "chance_gain": _CHANCE_WEIGHT * (errors * outcome.isfinite()).mean(),
            "visit_gain": _VISIT_WEIGHT * (visit * visit_gain.isfinite()).mean(),
        }

    def _of_options(self, network: AfterstateValue, options: dict[str, Tensor]) -> Tensor:
        prediction, facts = network.predict_afterstates(options), options["facts"]
        if_lost = payoffs_if_lost(facts, prediction.payoffs.shape[1])
        value, scale = utility(expected_payoffs(prediction, if_lost), self.endless)
        errors = scale * value.logit(LEAST_CHANCE) + prediction.chance_gain - options["labels"][:, 0]
        gaps, zeros = (errors - errors.roll(1)) * options["labels"][:, 1], torch.zeros_like(errors)
        level = huber_loss(errors, zeros, reduction="sum", delta=_OUTLIER)
        return huber_loss(gaps, zeros, reduction="sum", delta=_OUTLIER) + _LEVEL_WEIGHT * level


def td_targets(prediction: Prediction, facts: Tensor, endings: Tensor, td_lambda: float) -> Tensor:
    """For the payoffs given a beaten blind. A round that was `CLEARED` is followed by the next of its game.

    That next round counts by its chance to be beaten, and not by whether it was.
    """
    payoffs, clear = prediction.payoffs.sigmoid(), prediction.clear.sigmoid()[:, None]
    of_winning = torch.arange(payoffs.shape[1], device=payoffs.device) < FURTHEST_ANTE
    # A game that stops at its win says nothing of how far it would have gone.
    is_won = (facts[:, FACT["won"]] > 0)[:, None] & of_winning
    at_the_end = payoffs.masked_fill(is_won | (endings == WON)[:, None] & of_winning, 1.0)
    if_lost = payoffs_if_lost(facts, payoffs.shape[1]).masked_fill(is_won, 1.0)
    payoffs = payoffs.masked_fill(is_won, 1.0)
    targets, went_on = at_the_end, (endings == CLEARED)[:, None]
    for _ in range(_LONGEST_TRACE if td_lambda else 1):
        expected = if_lost.lerp(payoffs.lerp(targets, td_lambda), clear)
        targets = torch.where(went_on, expected.roll(-1, 0), at_the_end)
    return targets
