"""RLlib's PPO, set up for one experiment."""

import os
from typing import Any

import numpy as np
import torch
from ray.rllib.algorithms.ppo import PPO
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.utils import force_list
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, LEARNER_RESULTS, NUM_ENV_STEPS_SAMPLED

from balatro_cluster.experiment import Experiment
from balatro_cluster.training.reports import Tally
from balatro_cluster.training.rllib_parts import TALLIES, ppo_config
from balatro_policies.saved import policy_bytes

# RLlib's name -> ours.
_LEARNER_FIGURES = {
    "total_loss": "loss/total",
    "policy_loss": "loss/policy",
    "vf_loss": "loss/value",
    "entropy": "learner/entropy",
    "vf_explained_var": "learner/explained_variance",
}


def _seed_torch(experiment: Experiment, stream: int | None) -> None:
    """Seeds the first weights and the shuffling, and holds torch to the learner's CPUs."""
    torch.set_num_threads(experiment.learner.cpus)
    if stream is not None:
        torch.manual_seed(experiment.seed_for("torch", stream))
        np.random.seed(experiment.seed_for("torch", stream))


class Learning:
    def __init__(self, experiment: Experiment, first_stream: int | None, gpu: bool, storage: Any) -> None:
        """`storage` is the trial's. Without it, RLlib leaves a folder in ~/ray_results."""
        self._experiment = experiment
        # Ray counts a GPU that a CPU build of torch cannot use.
        gpu = gpu and torch.cuda.is_available()
        if gpu:
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            torch.use_deterministic_algorithms(True, warn_only=True)
        _seed_torch(experiment, first_stream)
        self._algorithm = PPO(ppo_config(experiment, first_stream, gpu), storage=storage)

    def iterate(self) -> tuple[int, Tally, dict[str, float]]:
        """Samples and learns once. Returns the env steps taken, their episodes and the learner's figures."""
        result = self._algorithm.train()
        sampled = result.get(ENV_RUNNER_RESULTS, {})
        total = Tally()
        for tally in sorted(force_list(sampled.get(TALLIES)), key=lambda tally: tally.source):
            total.merge(tally)
        learned = result.get(LEARNER_RESULTS, {}).get(DEFAULT_MODULE_ID, {})
        figures = {ours: float(learned[name]) for name, ours in _LEARNER_FIGURES.items() if name in learned}
        figures["learner/lr"] = self._optimiser().param_groups[0]["lr"]
        return int(sampled.get(NUM_ENV_STEPS_SAMPLED, 0)), total, figures

    def policy_bytes(self, steps: int) -> bytes:
        network = self._learner().module[DEFAULT_MODULE_ID].network
        return policy_bytes(network, self._experiment.env, experiment=self._experiment.name, steps=steps)

    def save(self, folder: str) -> None:
        self._algorithm.save_to_path(folder)

    def restore(self, folder: str) -> None:
        self._algorithm.restore_from_path(folder)
        # The optimiser's saved state includes the old rate, and a resumed run may have set another.
        for group in self._optimiser().param_groups:
            group["lr"] = self._experiment.ppo.lr

    def stop(self) -> None:
        self._algorithm.stop()

    def _learner(self) -> Any:
        return self._algorithm.learner_group._learner

    def _optimiser(self) -> Any:
        return self._learner().get_optimizer()
