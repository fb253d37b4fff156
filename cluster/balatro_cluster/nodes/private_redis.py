"""A short-lived Redis on loopback, set up as a cluster's is."""

import secrets
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from balatro_cluster.nodes.services import redis_service
from balatro_cluster.nodes.supervisor import Running
from balatro_cluster.runtime.janitor import janitor


@contextmanager
def private_redis() -> Iterator[str]:
    """Gives its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    password = secrets.token_hex(16)
    with tempfile.TemporaryDirectory() as folder, janitor() as (_, on_launch):
        service = redis_service(Path(folder), "127.0.0.1", port, password)
        server = Running(service, Path(folder), None, on_launch)
        try:
            server.wait_until_ready(threading.Event())
            yield f"redis://:{password}@127.0.0.1:{port}/0"
        finally:
            server.ask_to_end()
            server.wait()
