import socket
from pathlib import Path

import pytest

from balatro_cluster.workers.sockets import Listener


def test_an_ipc_path_is_taken_only_from_a_process_that_has_ended(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # A socket's path must be short.
    with socket.socket(socket.AF_UNIX) as killed:
        killed.bind("worker")
    Path("notes").write_text("mine")
    with Listener("ipc://worker"):
        first = Path("worker").stat()
        for name in "worker", "notes":
            with pytest.raises(OSError, match=f"cannot listen on ipc://{name}: Address already in use"):
                Listener(f"ipc://{name}")
        assert Path("worker").stat() == first and Path("notes").read_text() == "mine"
