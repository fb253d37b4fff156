"""Runs one Ray node until it is signalled or a part of it dies. The supervisor sets its environment.

This is `ray start --block` without its outside contacts: that command aims a socket at a public address
to learn its own, and its dashboard asks cloud metadata services who we are and reports home.
"""

import json
import os
import sys
from typing import Any

from balatro_cluster.nodes.address import Address
from balatro_cluster.nodes.health import ray_node_name
from balatro_cluster.runtime.local_ray import object_store_bytes
from balatro_cluster.runtime.ray_internals import point_jobs_at, start_node
from balatro_cluster.workers.server import stop_on_signals


def main(
    host: str, head: str, is_head: bool, ray_cpus: int, folder: str, autoscaling_config: str | None
) -> int:
    address = Address.parse(head)
    place: dict[str, Any] = {"gcs_address": f"{address.host}:{address.ray_port}"}
    if is_head:
        place = {"gcs_server_port": address.ray_port, "dashboard_host": host, "dashboard_port": address.port}
    point_jobs_at(f"{address.host}:{address.ray_port}", folder)
    node = start_node(
        is_head,
        node_ip_address=host,
        node_name=ray_node_name(host, os.getpid()),
        num_cpus=ray_cpus,
        object_store_memory=object_store_bytes(),
        temp_dir=folder,
        include_dashboard=is_head,
        include_log_monitor=False,  # It streams workers' output to jobs, which do not listen.
        no_monitor=autoscaling_config is None,
        autoscaling_config=autoscaling_config,
        # Free ports, so that two nodes can share a machine.
        dashboard_agent_listen_port=0,
        min_worker_port=0,
        max_worker_port=0,
        **place,
    )
    try:
        node.check_version_info()
        stop = stop_on_signals()
        while not stop.wait(1):
            if dead := node.dead_processes():
                print(f"Ray's {dead[0][0]} has ended; its log is under {folder}", flush=True)
                return 1
        return 0
    finally:
        node.kill_all_processes(check_alive=False, allow_graceful=True)


if __name__ == "__main__":
    sys.exit(main(**json.loads(sys.argv[1])))
