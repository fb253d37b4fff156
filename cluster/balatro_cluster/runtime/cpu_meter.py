"""The CPU time of this process and of all below it, Ray's included."""

from contextlib import suppress

import psutil


class CpuMeter:
    """A process that has ended counts for as much as it had used at the last reading."""

    def __init__(self) -> None:
        self._used: dict[psutil.Process, float] = {}

    def lap(self) -> float:
        """The CPU seconds since the last call, or since the processes began."""
        before = sum(self._used.values())
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            with suppress(psutil.Error):
                self._used[process] = sum(process.cpu_times()[:2])
        return sum(self._used.values()) - before
