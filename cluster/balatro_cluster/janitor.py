"""Clears up after a local Ray, even when the process that started it was killed.

Ray's agents outlive their node by minutes. So its owner starts this process and writes it one line for each
of Ray's sessions. When that pipe closes, for any reason, the sessions are ended and Ray's folder removed.
"""

import os
import shutil
import sys
import time
from contextlib import suppress

import psutil

_PATIENCE_SECONDS = 10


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
    sessions = {leader.pid for leader in leaders if leader.is_running() or not psutil.pid_exists(leader.pid)}
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while os.name == "posix" and (members := _members(sessions)) and time.monotonic() < deadline:
        for process in members:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.05)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
