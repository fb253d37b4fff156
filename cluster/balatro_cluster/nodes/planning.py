"""From the options of `cluster up` to a plan. What can be refused is refused here, before anything starts."""

import os
import socket
from pathlib import Path

from balatro_cluster.keys import Keys
from balatro_cluster.nodes.address import DEFAULT_PORT, Address
from balatro_cluster.nodes.head import Head
from balatro_cluster.nodes.services import NodePlan, redis_program
from balatro_cluster.nodes.supervisor import NodeState
from balatro_cluster.runtime.machine import require_unix, usable_cpus
from balatro_cluster.store.redis import connect
from balatro_cluster.workers.registry import own_address_towards
from balatro_cluster.workers.sockets import is_loopback


def plan_node(
    folder: Path,
    *,
    join: str | None,
    host: str | None,
    port: int,
    keys: Keys | None,
    redis: str | None,
    ray: bool,
    cpus: int | None,
    workers: int | None,
    metrics_port: int | None,
    autoscaling_config: Path | None = None,
) -> NodePlan:
    require_unix("a cluster's machine")
    if join is not None and port != DEFAULT_PORT:
        raise ValueError("--port is for a head; name the head's port as --join HOST:PORT")
    if autoscaling_config is not None and (join is not None or not ray):
        raise ValueError("--autoscaling-config is for a head that runs Ray")
    if redis is not None:
        connect(redis).close()  # Only reads the URL: that Redis may start later.
    if NodeState.read(folder):
        raise ValueError(f"a cluster is already up in {folder}; `cluster down` stops it")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    keys = keys or Keys(folder / "keys")
    if join is None:
        host = _own(host or "127.0.0.1")
        head = Address(host, port)
        keys.generate()
    else:
        named = Address.parse(join)
        head = Address(_resolved(named.host), named.port)
        host = _own(host or own_address_towards(head.host))
        if is_loopback(host) and not is_loopback(head.host):
            raise ValueError(f"the head at {named} could not reach this machine at --host {host}")
        if ray:
            Head(named, keys).nodes()
    plan = NodePlan(
        host=host,
        head=head,
        is_head=join is None,
        keys=keys.folder,
        redis=redis,
        ray_cpus=(usable_cpus() if cpus is None else cpus) if ray else None,
        workers=max(1, usable_cpus() // 2) if workers is None else workers,
        metrics_port=metrics_port,
        autoscaling_config=autoscaling_config and autoscaling_config.expanduser().resolve(strict=True),
    )
    if plan.runs_redis:
        redis_program()
        _require_free(host, head.redis_port)
    if plan.is_head:
        _require_free(host, head.files_port)
    if plan.is_head and ray:
        _require_free(host, head.port)
        _require_free(host, head.ray_port)
    return plan


def _resolved(host: str) -> str:
    try:
        return socket.gethostbyname(host)
    except (OSError, UnicodeError):
        raise ValueError(f"there is no IPv4 host named {host!r}") from None


def _own(host: str) -> str:
    address = _resolved(host)
    try:
        socket.create_server((address, 0)).close()
    except OSError:
        raise ValueError(f"--host {host} is not an address of this machine") from None
    if address == "0.0.0.0":
        raise ValueError("--host must be the one address at which other machines reach this one")
    return address


def _require_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise ValueError(f"cannot listen on {host}:{port} ({cause}); choose another --port") from None
