"""An RLlib algorithm, taken through one experiment's stages."""

import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ray.rllib.utils import force_list
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, NUM_ENV_STEPS_SAMPLED

from balatro_cluster.experiments.schema import Experiment, Stage
from balatro_cluster.training.algorithm import SAMPLE_SECONDS, StagedAPPO, StagedPPO, ppo_config
from balatro_cluster.training.reports import Tally
from balatro_cluster.training.rllib_parts import TALLIES
from balatro_cluster.training.schedule import Lesson
from balatro_cluster.training.sources import starting_network
from balatro_policies.saved import policy_bytes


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
        kind = StagedAPPO if experiment.algorithm == "appo" else StagedPPO
        self._algorithm = kind(ppo_config(experiment, first_stream, gpu), storage=storage)
        self._learner = self._algorithm.learner

    def start(self) -> None:
        """For a run that has no checkpoint."""
        if self._experiment.start_from is not None:
            self._learner.network.load_state_dict(starting_network(self._experiment).state_dict())
            self._learner.freeze_clone()

    def change_stage(self, old: Stage, new: Stage) -> None:
        if old.kind == "imitate" or new.kind == "critic":
            self._learner.freeze_clone()
        if old.kind != new.kind:
            self._learner.forget_moments()

    def iterate(self, lesson: Lesson) -> tuple[int, Tally, dict[str, float]]:
        """Samples and learns once. Returns the env steps taken, their episodes and the learner's figures."""
        self._algorithm.lesson = lesson
        deadline = time.monotonic() + SAMPLE_SECONDS
        while not (sampled := self._algorithm.train().get(ENV_RUNNER_RESULTS, {})).get(NUM_ENV_STEPS_SAMPLED):
            if time.monotonic() > deadline:
                raise TimeoutError(f"no runner has played a step for {SAMPLE_SECONDS} seconds")
            time.sleep(0.1)  # Dead runners are being replaced.
        total = Tally()
        for tally in sorted(force_list(sampled.get(TALLIES)), key=lambda tally: tally.source):
            total.merge(tally)
        return int(sampled[NUM_ENV_STEPS_SAMPLED]), total, self._learner.figures()

    def validate(self) -> Tally:
        return self._algorithm.validate_policy(self._experiment.validation.games or 0)

    def policy_bytes(self, steps: int) -> bytes:
        experiment = self._experiment
        return policy_bytes(self._learner.network, experiment.env, experiment=experiment.name, steps=steps)

    def save(self, folder: str) -> None:
        self._learner.save_to(Path(folder))

    def restore(self, folder: str) -> None:
        self._learner.restore_from(Path(folder))

    def stop(self) -> None:
        self._algorithm.stop()
