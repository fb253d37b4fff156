"""Ray's private names that we use are still what we take them for. An upgrade of Ray fails here first."""

import inspect
import re
import time
from pathlib import Path

import pytest
from ray import tune
from ray._common.constants import HEAD_NODE_RESOURCE_NAME
from ray._private import node, ray_constants, services, worker
from ray.air.execution._internal import actor_manager
from ray.air.integrations import wandb
from ray.rllib.algorithms.impala import impala
from ray.train.torch import config as torch_config

from balatro_cluster.runtime import ray_internals
from balatro_cluster.runtime.local_ray import local_ray
from balatro_cluster.training.launch.tuning import OBJECTIVE, Population
from tests.support import ROOT


def test_only_one_file_uses_them():
    private = re.compile(r"\bray(\.\w+)*\._[a-z]|__internal_head__")
    sources = [path for folder in ("cluster", "balatro_rl") for path in (ROOT / folder).rglob("*.py")]
    users = [path.name for path in sources if private.search(path.read_text(encoding="utf-8"))]
    assert users == ["ray_internals.py"]


@pytest.mark.parametrize(
    ("caller", "call"),
    [
        (worker, "ray._private.utils.set_sigterm_handler("),
        (worker.connect, "._runtime_env_has_working_dir()"),
        (node.Node.start_head_processes, "self.start_api_server("),
        (wandb.WandbLoggerCallback, "self._trial_logging_futures[trial] = "),
        (actor_manager.RayActorManager, "self._tracked_actors_to_task_futures[tracked_actor].add("),
        (tune.run, "air_usage.tag_callbacks("),
        (services.start_ray_process, " ConsolePopen("),
        (services.start_api_server, " start_ray_process("),
        (torch_config._TorchBackend.on_start, " _setup_torch_process_group,"),
        (torch_config._TorchBackend.on_start, " get_address_and_port"),
        (impala, f'"{ray_internals.WEIGHTS_AFTER_UPDATE}"'),
    ],
    ids=range(11),
)
def test_ray_still_goes_through_what_we_replace(caller, call):
    assert call in inspect.getsource(caller)


@pytest.mark.ray
def test_a_weaker_trial_loads_what_the_stronger_had_at_their_meeting(tmp_path):
    """They meet while the stronger is saving, and the weaker loads only once the stronger has saved again."""

    def wait_for(name):
        while not (tmp_path / name).exists():
            time.sleep(0.05)

    class Counter(tune.Trainable):
        def setup(self, config):
            self.steps, self.name = 0, self.trial_name

        def step(self):
            if self.name == "weaker":
                wait_for("stronger-saves-1")
            self.steps += 1
            return {"steps": self.steps, OBJECTIVE: float(self.name == "stronger"), "done": self.steps > 1}

        def save_checkpoint(self, folder):
            (tmp_path / f"{self.name}-saves-{self.steps}").touch()
            time.sleep(1)
            Path(folder, "steps").write_text(str(self.steps))

        def load_checkpoint(self, folder):
            if self.name == "weaker":
                wait_for("stronger-ended")
            self.steps = int(Path(folder, "steps").read_text())

        def cleanup(self):
            if self.steps > 1:
                (tmp_path / f"{self.name}-ended").touch()

    names = iter(["stronger", "weaker"])
    population = Population(1, 0, mode="max", hyperparam_mutations={"a": [1, 2]})
    with local_ray(), ray_internals.saving_once():
        results = tune.Tuner(
            tune.with_resources(Counter, {"CPU": 0.1}),
            tune_config=tune.TuneConfig(
                num_samples=2, scheduler=population, trial_name_creator=lambda _: next(names)
            ),
            run_config=tune.RunConfig(
                storage_path=tmp_path, checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=True)
            ),
        ).fit()
    assert [result.metrics["steps"] for result in results] == [2, 2]


def test_the_heads_resource_has_its_name():
    assert ray_internals.HEAD_RESOURCE == HEAD_NODE_RESOURCE_NAME


def test_a_ray_that_was_imported_earlier_is_kept_on_loopback_too(monkeypatch):
    monkeypatch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", True)
    with ray_internals.settings_read_again():
        assert ray_constants.ENABLE_RAY_CLUSTER is False
