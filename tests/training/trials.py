"""Runs trials by hand on one Ray, and prints what they reported as JSON. A start of Ray is what costs."""

import json
import sys
from pathlib import Path

from balatro_cluster.experiments.files import load_experiment
from balatro_cluster.runtime.local_ray import local_ray
from balatro_cluster.training.curves import figures_of
from balatro_cluster.training.schedule import Position, Schedule
from balatro_cluster.training.sources import with_sources


def train(path, *overrides, resume_at=()):
    """After each of the steps `resume_at`, a new trial takes over from a checkpoint."""
    from balatro_cluster.training.trial import ITERATION, Plan, Trial

    experiment = with_sources(load_experiment(Path(path), overrides), Position())
    config = {"plan": Plan(experiment, None, 0, learner_cpus=0, gpu=False, on_head=False)}
    trial, rows, position = Trial(config), [], Position()
    while not Schedule(experiment).ending(position):
        iteration = trial.train()[ITERATION]
        position = iteration.position
        rows.append(figures_of(iteration) | {"steps": position.steps, "stage": position.stage})
        for name, policy in (("played", iteration.policy), ("learned", iteration.learned)):
            Path(f"{experiment.name}-{name}-{position.steps}").write_bytes(policy)
        if position.steps in resume_at:
            (checkpoint := Path(f"checkpoint-{position.steps}").absolute()).mkdir()
            trial.save_checkpoint(str(checkpoint))
            trial.cleanup()
            trial = Trial(config)
            trial.load_checkpoint(str(checkpoint))
    trial.cleanup()
    return rows


if __name__ == "__main__":
    with local_ray():
        results = {name: train(*arguments, resume_at=at) for name, arguments, at in json.loads(sys.argv[1])}
    Path("results.json").write_text(json.dumps(results))
