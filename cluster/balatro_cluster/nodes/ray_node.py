"""Runs one Ray node until it is signalled or a part of it dies. The supervisor sets its environment.

This is `ray start --block` without its outside contacts: that command aims a socket at a public address
to learn its own, and its dashboard asks cloud metadata services who we are and reports home.
"""

import json
import sys
from typing import Any
from unittest.mock import patch

from balatro_cluster.nodes.address import Address
from balatro_cluster.workers.server import stop_on_signals

READY = "Ray is ready"
_DASHBOARD_MODULES = "JobHead,NodeHead,StateHead"


def main(host: str, head: str, is_head: bool, cpus: int, folder: str) -> int:
    from ray._private import ray_constants, services
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    address, start = Address.parse(head), services.start_ray_process

    def start_quietly(command: list[str], kind: str, *arguments: Any, **options: Any) -> Any:
        if kind == ray_constants.PROCESS_TYPE_DASHBOARD:
            command = [*command, f"--modules-to-load={_DASHBOARD_MODULES}"]
        return start(command, kind, *arguments, **options)

    place: dict[str, Any] = {"gcs_address": f"{address.host}:{address.ray_port}"}
    if is_head:
        place = {"gcs_server_port": address.ray_port, "dashboard_host": host, "dashboard_port": address.port}
    parameters = RayParams(
        node_ip_address=host,
        num_cpus=cpus,
        temp_dir=folder,
        include_dashboard=is_head,
        no_monitor=True,  # There is no autoscaling.
        # Free ports, so that two nodes can share a machine.
        dashboard_agent_listen_port=0,
        min_worker_port=0,
        max_worker_port=0,
        **place,
    )
    with patch.object(services, "start_ray_process", start_quietly):
        node = Node(parameters, head=is_head, shutdown_at_exit=False, spawn_reaper=False)
    try:
        node.check_version_info()
        stop = stop_on_signals()
        print(READY, flush=True)
        while not stop.wait(1):
            if dead := node.dead_processes():
                print(f"Ray's {dead[0][0]} has ended; its log is under {folder}", flush=True)
                return 1
        return 0
    finally:
        node.kill_all_processes(check_alive=False, allow_graceful=True)


if __name__ == "__main__":
    sys.exit(main(**json.loads(sys.argv[1])))
