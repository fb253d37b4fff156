"""Clears up after a local Ray, even when the process that started it was killed.

Ray's agents outlive their node by minutes. So its owner starts this process and writes it one line for each
of Ray's sessions. When that pipe closes, for any reason, the sessions are ended and Ray's folder removed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil

from balatro_cluster.runtime.machine import require_unix

_PATIENCE_SECONDS = 10


@contextmanager
def janitor() -> Iterator[tuple[str, Callable[[int], None]]]:
    """Gives a scratch folder, and a function to call with the leader of each new session."""
    require_unix("Ray")
    # Unix sockets live here, and their paths are limited to about 100 characters.
    folder = tempfile.mkdtemp(prefix="ray-", dir="/tmp")
    command = [sys.executable, "-P", "-m", "balatro_cluster.runtime.janitor", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True, start_new_session=True) as process:
        yield folder, lambda pid: print(pid, file=process.stdin, flush=True)


def _members(sessions: set[int]) -> list[psutil.Process]:
    members = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) in sessions and process.status() != psutil.STATUS_ZOMBIE:
                members.append(process)
    return members


def main(folder: str) -> None:
    leaders = []
    for line in sys.stdin:
        with suppress(psutil.NoSuchProcess):
            leaders.append(psutil.Process(int(line)))
    # A leader that ended long ago may have passed its number on to a stranger.
    end_sessions({each.pid for each in leaders if each.is_running() or not psutil.pid_exists(each.pid)})
    shutil.rmtree(folder, ignore_errors=True)


def end_sessions(sessions: set[int]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (members := _members(sessions)) and time.monotonic() < deadline:
        for process in members:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.05)


if __name__ == "__main__":
    main(sys.argv[1])
