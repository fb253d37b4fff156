"""Somebody else's Ray, on a machine of ours."""

import signal
import subprocess
import sys
from contextlib import suppress

import psutil

from tests.support import wait_until

OTHER_RAY = """
import sys
from balatro_cluster.runtime.local_ray import local_ray
with local_ray():
    print(flush=True)
    sys.stdin.read()
"""


class OtherRay:
    """It is frozen once it is up. So it costs nothing, and a connection to it stays queued, to be counted."""

    def __init__(self, machine):
        self._machine = machine
        owner = machine.start(sys.executable, "-c", OTHER_RAY, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert owner.stdout.readline()
        self._owner = owner
        self.processes = wait_until(self._freeze, "the other Ray to freeze")
        self._ports = self._queues().keys()
        self._at_first = self._queued()
        assert machine.processes("--gcs-address") and self._ports

    def new_connections(self):
        return self._queued() - self._at_first

    def kill(self):
        assert {process.status() for process in self.processes} == {psutil.STATUS_STOPPED}, "it was ended"
        for process in self.processes:
            process.kill()
        self._owner.send_signal(signal.SIGCONT)  # nsenter has stopped along with its command.
        self._owner.communicate()

    def _freeze(self):
        """Its processes, once all have stopped. One that is starting or ending would change its ports."""
        frozen, moving = [], False
        for process in self._machine.processes():
            with suppress(psutil.NoSuchProcess):
                if process.status() == psutil.STATUS_STOPPED:
                    frozen.append(process)
                elif process.status() != psutil.STATUS_ZOMBIE:
                    moving = True
                    process.suspend()
        return None if moving else frozen

    def _queued(self):
        queues = self._queues()
        return sum(queues[port] for port in self._ports)

    def _queues(self):
        sockets = map(str.split, self._machine.run("ss", "-Hltn").splitlines())
        return {address: int(queued) for _, queued, _, address, *_ in sockets}
