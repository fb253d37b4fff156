"""What Ray is asked to set aside of the GPUs. The tests need none."""

import pytest
import torch

from balatro_cluster.experiments.schema import Experiment
from balatro_cluster.runtime.gpus import gpu_trouble
from balatro_cluster.runtime.ray_internals import HEAD_RESOURCE
from balatro_cluster.training.launch.plan import Plan

HEAD, OTHER = {"GPU": 1, HEAD_RESOURCE: 1}, {"GPU": 1}


@pytest.mark.parametrize(
    ("nodes", "runs", "learner", "expected"),
    [
        ([], 1, {}, [0]),
        ([HEAD], 1, {"gpu": False}, [0]),
        ([HEAD], 1, {}, [0.001]),  # Other jobs can have it too.
        ([HEAD | {"GPU": 2}], 5, {}, [0.333]),
        ([OTHER], 1, {}, [0]),  # A single learner stays on the head, which has the run folder.
        ([HEAD, OTHER], 1, {"count": 2}, [0, 1, 1]),
        ([HEAD], 1, {"count": 2}, [0, 0, 0]),
    ],
)
def test_runs_share_a_gpu_but_a_runs_learners_do_not(nodes, runs, learner, expected):
    plan = Plan({}, Experiment(name="a", learner=learner), [], False, nodes, runs)
    assert [bundle.get("GPU", 0) for bundle in plan.bundles({})] == expected


def test_a_gpu_that_is_counted_but_cannot_compute_is_not_used(monkeypatch):
    def too_old(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nAdvice")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", too_old)
    assert gpu_trouble() == "CUDA error: no kernel image is available for execution on the device"
