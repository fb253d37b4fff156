"""Runs trials by hand on one Ray, since a start of Ray is what costs. Then the manual's stock RLlib."""

import json
import runpy
import sys
from pathlib import Path

from balatro_cluster.experiments.files import load_experiment
from balatro_cluster.runtime.local_ray import local_ray
from balatro_cluster.training.launch.plan import Plan
from balatro_cluster.training.launch.sources import with_sources
from balatro_cluster.training.reports import REPORT
from balatro_cluster.training.runs.games import GameKeeper
from balatro_cluster.training.schedule import RunPosition
from balatro_cluster.training.train import Trial


def train(path, *overrides, resume_at=()):
    """On passing each of the steps `resume_at`, a new trial takes over from a checkpoint.

    A checkpoint that has the file's name is where it begins.
    """
    experiment = with_sources(load_experiment(Path(path), overrides), RunPosition())
    Trial.plan = Plan(
        {}, experiment, [], one_machine=True, gpus=[], runs_at_once=1, out=Path(experiment.name)
    )
    trial, rows = Trial({}), []
    if (checkpoint := Path(Path(path).stem)).is_dir():
        trial.load_checkpoint(str(checkpoint))
    while not (rows and rows[-1]["done"]):
        result = trial.train()
        report = result.pop(REPORT)
        steps = report.position.steps
        rows.append(
            result | {"stage": report.position.stage, "failure": report.failure, "trouble": report.trouble}
        )
        Path(f"{experiment.name}-learned-{steps}").write_bytes(report.policy)
        GameKeeper(Trial.plan.place(trial.trial_name).folder).add(report.games, None, 0)
        if any(report.from_steps < each <= steps for each in resume_at):
            (checkpoint := Path(f"{experiment.name}-checkpoint-{steps}").absolute()).mkdir()
            trial.save_checkpoint(str(checkpoint))
            trial.reset_config({})
            trial.load_checkpoint(str(checkpoint))
    trial.cleanup()
    return rows


if __name__ == "__main__":
    with local_ray():
        results = {name: train(*arguments, resume_at=at) for name, arguments, at in json.loads(sys.argv[1])}
    runpy.run_path("stock.py")
    Path("results.json").write_text(json.dumps(results))
