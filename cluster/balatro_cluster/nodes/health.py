"""Whether a service that has been started now serves. Each check asks it what a client would."""

from urllib.parse import quote

import psutil

from balatro_cluster.keys import Keys
from balatro_cluster.nodes.address import Address
from balatro_cluster.nodes.head import Head
from balatro_cluster.store.redis import connect, reported
from balatro_cluster.workers.sockets import ask_once

_SECONDS = 5


def redis_answers(host: str, port: int, password: str, pid: int) -> bool:
    url = f"redis://:{quote(password, safe='')}@{host}:{port}"
    with connect(url, _SECONDS) as client, reported(client):
        return bool(client.ping())  # It refuses while it still loads its data.


def ray_node_name(host: str, pid: int) -> str:
    """Ray lists a killed node as alive for a while, so each start has a name of its own."""
    return f"{host}-{pid}"


def ray_lists_node(head: Address, host: str, keys: Keys, pid: int) -> bool:
    nodes = Head(head, keys, _SECONDS).nodes()
    return any((node["node_name"], node["state"]) == (ray_node_name(host, pid), "ALIVE") for node in nodes)


def file_server_answers(head: Address, keys: Keys, pid: int) -> bool:
    return bool(Head(head, keys, _SECONDS).ask("places"))


def worker_answers(keys: Keys, metrics_port: int | None, pid: int) -> bool:
    """The worker has chosen its own port, and announces itself in Redis before it answers there."""
    return any(
        ask_once(f"tcp://{socket.laddr.ip}:{socket.laddr.port}", keys, {"op": "status"}, _SECONDS)
        for socket in psutil.Process(pid).net_connections("tcp4")
        if socket.status == psutil.CONN_LISTEN and socket.laddr.port != metrics_port
    )
