"""The deployment files. With no container engine at hand, Compose's commands run as plain processes."""

import os
import re
import shlex
import subprocess
import sys
import time
from importlib import metadata

import pytest
import yaml
from jsonschema import ValidationError
from ray.autoscaler._private.util import prepare_config, validate_config

from balatro_envs.files import write_atomically
from tests.support import ROOT, require_program, wait_until
from tests.training.test_runs import state

DEPLOY = ROOT / "cluster/deploy"
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
DEFAULT_SERVICES = {name: service for name, service in SERVICES.items() if "profiles" not in service}


def composed(*options):
    plugin = ["docker", "compose"]
    has_plugin = subprocess.run("docker compose version", shell=True, capture_output=True).returncode == 0
    compose = plugin if has_plugin else [require_program("docker-compose")]
    done = subprocess.run([*compose, *options, "config"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


def test_compose_takes_the_file():
    assert composed().keys() >= DEFAULT_SERVICES.keys()


def test_services_are_checked_published_on_loopback_and_not_root():
    for name, service in DEFAULT_SERVICES.items():
        assert ("healthcheck" in service) == (name not in ("keys", "trainer"))
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
        assert "user" not in service
    for scalable in SERVICES["ray-worker"], SERVICES["engine-worker"]:
        assert not scalable.keys() & {"ports", "container_name"}
    assert re.findall(r"(?m)^USER (.*)", (DEPLOY / "Dockerfile").read_text())[-1] == "1000:1000"


def test_the_ray_up_file_fits_rays_schema():
    """As `ray up` checks it: first filled with the provider's defaults."""
    text = (DEPLOY / "ray-up.yaml").read_text()
    validate_config(config := prepare_config(yaml.safe_load(text)))
    assert "ray stop" not in str(config)
    with pytest.raises(ValidationError):
        validate_config(prepare_config(yaml.safe_load(text.replace("file_mounts", "file_mount"))))


def test_ray_up_installs_only_the_newest_of_the_wheels_on_a_machine(tmp_path):
    home = tmp_path / "balatro-rl"
    write_atomically(home / "venv/bin/pip", '#!/bin/sh\necho "$@"\n')
    (home / "venv/bin/pip").chmod(0o755)
    for age, version in enumerate(["0.10.0", "0.9.0", "0.1.0"]):
        write_atomically(wheel := home / f"dist/balatro_rl-{version}-any.whl", "")
        os.utime(wheel, (0, 1000 - age))
    commands = yaml.safe_load((DEPLOY / "ray-up.yaml").read_text())["setup_commands"]
    script = "\n".join(command for command in commands if "pip install" in command)
    said = subprocess.check_output(
        ["bash", "-c", script], env=os.environ | {"HOME": str(tmp_path)}, text=True
    )
    assert re.findall(r"balatro_rl-([\d.]+)", said) == ["0.10.0"] * 2


def test_the_gpu_override_builds_a_cuda_torch_and_gives_the_head_a_device():
    merged = composed("-f", "docker-compose.yml", "-f", DEPLOY / "compose-gpu.yaml")
    assert merged["keys"]["build"]["args"]["TORCH_INDEX"] == "https://pypi.org/simple"
    assert merged["ray-head"]["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]


def test_the_kuberay_manifest_names_our_ray_and_only_volumes_that_exist():
    documents = list(yaml.safe_load_all((DEPLOY / "kuberay.yaml").read_text()))
    (ray,) = (document["spec"] for document in documents if document["kind"] == "RayCluster")
    assert (ray["rayVersion"], ray["authOptions"]["mode"]) == (metadata.version("ray"), "token")
    owners = [ray["headGroupSpec"], *ray["workerGroupSpecs"]]
    owners += [document["spec"] for document in documents if "template" in document.get("spec", {})]
    assert len(owners) == 4
    for owner in owners:
        pod = owner["template"]["spec"]
        volumes = [*pod["volumes"], *(claim["metadata"] for claim in owner.get("volumeClaimTemplates", []))]
        mounted = {mount["name"] for container in pod["containers"] for mount in container["volumeMounts"]}
        assert mounted == {volume["name"] for volume in volumes}


class Container:
    """A service's commands on a machine of its own, with folders of the test's in place of its volumes."""

    def __init__(self, network, name, root, variables):
        self.service, self._root, self._variables = SERVICES[name], root, variables
        self.machine = network.add(name, shared=[root])
        environment = self.service.get("environment", {})
        self.machine.environment |= {key: self._filled(value) for key, value in environment.items()}
        self.machine.home = root / "data"  # The image's working directory.
        self.log = root / f"{name}.log"
        with self.log.open("w") as log:
            self.process = self.machine.start(*self._words(self.service["command"]), stdout=log, stderr=log)

    def has_failed(self):
        return self.process.poll() not in (None, 0)

    def meets(self, condition):
        if condition == "service_completed_successfully":
            return self.process.poll() == 0
        kind, *check = self.service["healthcheck"]["test"]
        command = ["sh", "-c", *check] if kind == "CMD-SHELL" else check
        return self.machine.run(*self._words(command), status=None)[0] == 0

    def _words(self, command):
        return shlex.split(self._filled(command)) if isinstance(command, str) else map(self._filled, command)

    def _filled(self, text):
        text = re.sub(r"(?<![\w/])/(keys|data)\b", rf"{self._root}/\1", text)
        text = re.sub(r"\$\{(\w+):-(.*?)\}", lambda found: self._variables.get(found[1], found[2]), text)
        return text.replace("$$", "$")


@pytest.mark.ray(lane="cluster")
def test_the_compose_services_train_the_cluster_experiment(network, tmp_path):
    for folder in "data/runs", "data/redis":
        (tmp_path / folder).mkdir(parents=True)
    storage, run = tmp_path / "bucket", tmp_path / "data/runs/cluster-1"
    small = "rollout.envs=32 rollout.steps=8 ppo.minibatch=128 stop.steps=768 checkpoint.seconds=0"
    variables = {"EXPERIMENT": f"cluster {small} checkpoint.storage={storage.as_uri()}"}
    containers, met_before = {}, set()

    def wait_for(name, condition):
        def met():
            assert not [each.log.read_text() for each in containers.values() if each.has_failed()]
            # A health check starts a Python, which takes the CPU from the service that it waits for.
            return containers[name].meets(condition) or time.sleep(3 if "healthy" in condition else 0.2)

        if (name, condition) not in met_before:
            wait_until(met, f"{name}: {condition}", 600)
            met_before.add((name, condition))

    for name, service in DEFAULT_SERVICES.items():
        for other, need in service.get("depends_on", {}).items():
            wait_for(other, need["condition"])
        containers[name] = Container(network, name, tmp_path, variables)
    wait_for("trainer", "service_completed_successfully")
    wait_for("tensorboard", "service_healthy")

    assert "Reached stop.steps after 768 steps" in containers["trainer"].log.read_text()
    assert len(list(storage.glob("cluster-1/step-*"))) == 2 and not (run / "checkpoints").exists()
    assert (storage / state(run)["checkpoint"]).is_dir()

    def page(url):
        fetch = "import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1]).read().decode())"
        return containers["trainer"].machine.run(sys.executable, "-c", fetch, url)

    assert "batch_env_steps_total 768.0" in page("http://engine-worker:9100/metrics")
    wait_until(lambda: "loss/total" in page("http://tensorboard:6006/data/plugin/scalars/tags"), "the curves")
    assert {name: each.machine.attempts_to_leave() for name, each in containers.items()} == dict.fromkeys(
        containers, 0
    )
