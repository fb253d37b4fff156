"""The `td` kind of stage, which teaches an afterstate network the chance to win by TD(lambda)."""

from typing import cast

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.training.ppo.rollout import Arrays, Collector, Fragment
from balatro_cluster.training.ppo.stages import LOSS, Batch, StageKind, Tensors
from balatro_cluster.training.reports import RunFailure
from balatro_cluster.training.schedule import Hyperparameters
from balatro_policies.afterstates.explorer import Explorer
from balatro_policies.afterstates.replay import Replay
from balatro_policies.network import BaseNetwork
from balatro_policies.networks.pooled import AfterstateNetwork

_WEIGHTS = {"clear": 1.0, "beyond": 3.0, "opened": 0.3, "onward": 0.1}
_STEPS_A_ROUND = 5  # About.
_FEWEST_ROUNDS = 10_000  # The prior is no stronger than it is against this many.


class TemporalDifference(StageKind):
    """A fragment's row is one game's steps in order, since a round's target comes from the rounds after."""

    _explorer: Explorer | None = None
    _average: AveragedModel | None = None
    _gathered = 0  # The steps behind the replay, which begins empty in a resumed run too.
    _due = 0.0  # The steps that would be behind it, had it never been emptied.

    def __init__(self, experiment: Experiment, name: str | None) -> None:
        super().__init__(experiment, name)
        self._td = self.settings.td
        self._replay = Replay(self._td.replay // experiment.learner.count, self.ppo.gae_lambda)

    def sample(self, collector: Collector, steps: int) -> Fragment:
        env, played = collector.env, []
        self._explorer = self._explorer or Explorer(env.num_envs, self._td.exploration, collector.generator)
        for _ in range(steps):  # Singly, so that only the chosen rows are kept.
            step = collector.play(1, self.act, 1.0).choices
            played.append(step | {"outcome": self._explorer.outcomes(env.finished_episodes())[None]})
        return Fragment({key: np.stack([step[key][0] for step in played], axis=1) for key in played[0]}, {})

    def act(self, collector: Collector) -> Arrays:
        assert self._explorer is not None
        return self._explorer.act(self._guided(collector.network), collector.observation)

    def prepare(self, batch: Batch, network: BaseNetwork, clone: BaseNetwork | None) -> None:
        """A replay that is filling again gets fewer draws, lest the network forget all but its few rounds.

        The draws follow from the steps alone, so every learner takes as many minibatches.
        """
        steps, network = batch.pop("obs"), self._guided(network)
        self._replay.add(network, steps)
        count = steps["outcome"].numel()
        self._gathered += count * self.experiment.learner.count
        network.experience += count * self.experiment.learner.count
        self._due = min(float(network.experience), self._td.replay * _STEPS_A_ROUND)
        draws = int(count * min(1, self._gathered / self._due))
        batch["draws"] = torch.rand(max(draws, self.minibatch_rows()), device=steps["outcome"].device)

    def forward(self, network: BaseNetwork, batch: Batch) -> Tensors:
        self._average = self._average or AveragedModel(network)
        self._average.update_parameters(network)
        network = cast(AfterstateNetwork, network)
        return self._replay.losses(network, batch["draws"]) | {"penalty": network.penalty()}

    def loss(self, batch: Batch, outputs: Tensors, now: Hyperparameters) -> Tensors:
        total = self._td.prior / max(_FEWEST_ROUNDS, self._due / _STEPS_A_ROUND) * outputs["penalty"]
        for name, weight in _WEIGHTS.items():
            total = total + weight * outputs[name]
        return {f"loss/{name}": outputs[name] for name in _WEIGHTS} | {LOSS: total}

    def finish(self, network: BaseNetwork) -> None:
        """The best of many noisy prices is an overpriced one, and the mean of the weights has less noise."""
        if self._average is not None:
            network.load_state_dict(self._average.module.state_dict())
            self._average = None

    def _guided(self, network: BaseNetwork) -> AfterstateNetwork:
        if not isinstance(network, AfterstateNetwork):
            raise RunFailure("a td stage needs an afterstate network, and `start_from` has another kind")
        network.guidance.fill_(self._td.guidance)
        return network
