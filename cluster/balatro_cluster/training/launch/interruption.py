"""Ctrl-C and SIGTERM as a request to stop after the iteration under way."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

# `timeout` and some terminals deliver one request twice.
_ECHO_SECONDS = 1.0


@dataclass
class Interruption:
    signal: int | None = None
    _at: float = 0.0

    def older_than(self, seconds: float) -> bool:
        return self.signal is not None and time.monotonic() - self._at > seconds

    def receive(self, number: int, _frame: object) -> None:
        """A second request does not wait."""
        if self.signal is None:
            self.signal, self._at = number, time.monotonic()
        elif self.older_than(_ECHO_SECONDS):
            self._at = float("inf")  # Further ones must not break off the clean-up.
            raise KeyboardInterrupt


@contextmanager
def catching_signals() -> Iterator[Interruption]:
    interruption = Interruption()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, interruption.receive) for number in numbers}
    try:
        yield interruption
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
