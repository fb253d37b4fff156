"""What one machine of a cluster runs."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from balatro_cluster.keys import KEYS_VARIABLE, Keys
from balatro_cluster.nodes import health
from balatro_cluster.nodes.address import Address
from balatro_cluster.runtime.local_ray import QUIET_RAY, START_ATTEMPTS
from balatro_cluster.runtime.machine import BRIEF_SPINNING
from balatro_cluster.store.redis import REDIS_VARIABLE
from balatro_envs.files import write_atomically

# With anything less, a step that a worker has acknowledged could die with Redis or its machine.
DURABLE_REDIS = {"appendonly": "yes", "appendfsync": "always", "save": ""}


class NodePlan(BaseModel):
    version: Literal[1] = 1
    host: str
    head: Address
    is_head: bool
    keys: Path
    redis: str | None
    """A Redis that runs elsewhere. Without one, it is the head's."""
    ray_cpus: int | None
    """None where something else starts Ray."""
    workers: int
    metrics_port: int | None
    autoscaling_config: Path | None = None
    """The file from which Ray's autoscaler starts the other machines, under `ray up`."""

    @property
    def redis_url(self) -> str:
        return self.redis or self.head.redis_url

    @property
    def runs_redis(self) -> bool:
        return self.is_head and self.redis is None


class Service(NamedTuple):
    name: str
    command: list[str]
    serves: Callable[[int], bool]
    """Its health check, which takes the id of its process. An OSError or an error of psutil means no."""
    start_attempts: int = 1


def redis_program() -> str:
    program = shutil.which("redis-server") or shutil.which("valkey-server")
    if program is None:
        raise FileNotFoundError(
            "redis-server is not installed; on Debian or Ubuntu: apt install redis-server"
        )
    return program


def redis_service(folder: Path, host: str, port: int, password: str) -> Service:
    settings = {"bind": host, "port": str(port), "dir": str(folder), "requirepass": password}
    # A file keeps the password out of the process list, and hex escapes keep any text whole.
    lines = [
        '{} "{}"\n'.format(name, "".join(_escaped(byte) for byte in os.fsencode(value)))
        for name, value in (settings | DURABLE_REDIS).items()
    ]
    write_atomically(folder / "redis.conf", "".join(lines), private=True)
    serves = partial(health.redis_answers, host, port, password)
    return Service("redis", [redis_program(), str(folder / "redis.conf")], serves)


def _escaped(byte: int) -> str:
    return chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\x{byte:02x}"


def stages_of(plan: NodePlan, folder: Path, scratch: str) -> list[list[Service]]:
    """The services, in groups that each need the one before."""
    python, keys, first, second = [sys.executable, "-P", "-m"], Keys(plan.keys), [], []
    if plan.runs_redis:
        first.append(redis_service(folder / "redis", plan.host, plan.head.redis_port, keys.redis_password))
    if plan.ray_cpus is not None:
        node = plan.model_dump(mode="json", include={"host", "is_head", "ray_cpus", "autoscaling_config"})
        # Ray opens its folder to every user, so it gets one inside ours.
        node |= {"head": str(plan.head), "folder": f"{scratch}/r"}
        command = [*python, "balatro_cluster.nodes.ray_node", json.dumps(node)]
        serves = partial(health.ray_lists_node, plan.head, plan.host, keys)
        second.append(Service("ray", command, serves, START_ATTEMPTS))
    if plan.is_head:
        command = [*python, "balatro_cluster.training.runs.server", plan.head.files_url]
        command += [str(folder / "jobs"), str(plan.keys)]
        second.append(Service("files", command, partial(health.file_server_answers, plan.head, keys)))
    for number in range(plan.workers):
        command = [*python, "balatro_rl", "worker", "--bind", f"tcp://{plan.host}:*"]
        metrics_port = None if plan.metrics_port is None else plan.metrics_port + number
        if metrics_port is not None:
            command += ["--metrics", f"{plan.host}:{metrics_port}"]
        serves = partial(health.worker_answers, keys, metrics_port)
        second.append(Service(f"worker-{number + 1}", command, serves))
    return [first, second]


def environment_of(plan: NodePlan) -> dict[str, str]:
    """Ray passes it on to jobs and rollout workers, which is how they find Redis and the keys."""
    inherited = {name: value for name, value in os.environ.items() if name != "RAY_ADDRESS"}
    return {
        **BRIEF_SPINNING,
        **inherited,
        **QUIET_RAY,
        "RAY_enable_metrics_collection": "0",  # Nothing reads them.
        "RAY_AUTH_TOKEN": Keys(plan.keys).ray_token,
        KEYS_VARIABLE: str(plan.keys),
        REDIS_VARIABLE: plan.redis_url,
        # A job's `python` must be this one.
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)]),
    }
