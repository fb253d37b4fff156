"""Keeps one machine's services running, and leaves none of their processes behind."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from balatro_cluster.nodes.services import NodePlan, Service, environment_of, stages_of
from balatro_cluster.runtime.janitor import end_sessions, janitor
from balatro_cluster.workers.server import stop_on_signals
from balatro_envs.files import write_atomically

UP = "up"
_TICK_SECONDS = 0.2
_START_SECONDS, _STOP_SECONDS = 300, 20
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 30.0


class ServiceState(BaseModel):
    pid: int
    ready: bool = False
    restarts: int = 0


class NodeState(BaseModel):
    """`node.json`, which is there while the supervisor runs."""

    plan: NodePlan
    pid: int
    starting: bool = False
    services: dict[str, ServiceState] = {}

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None unless a supervisor holds the folder, so `pid` is never a stranger's."""
        path = folder / "node.json"
        if not path.exists():
            return None
        with suppress(Timeout), _lock(folder):
            return None
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            raise ValueError(f"{path} is damaged, or another release of balatro-rl wrote it") from None


def _lock(folder: Path, seconds: float = 0) -> FileLock:
    return FileLock(folder / "node.lock", timeout=seconds)


class Running:
    """A service's process, in a session of its own, so that all that it has started can be ended with it."""

    def __init__(
        self,
        service: Service,
        logs: Path,
        environment: dict[str, str] | None,
        on_launch: Callable[[int], None],
    ) -> None:
        self.service, self._environment, self._on_launch = service, environment, on_launch
        self._log = logs / f"{service.name}.log"
        self._pause, self._restart_at = _FIRST_PAUSE, 0.0
        self._launch(restarts=0)

    def wait_until_ready(self, stop: threading.Event) -> None:
        while not self._is_ready() and not stop.wait(_TICK_SECONDS):
            ended, attempts = self._process.poll() is not None, self.state.restarts + 1
            if ended and attempts < self.service.start_attempts:
                self._clear_up()
                self._launch(restarts=attempts)
            elif ended or time.monotonic() > self._launched_at + _START_SECONDS:
                said = self._said().strip().rpartition("\n")[2].removeprefix("error: ")
                raise ChildProcessError(f"{self.service.name} did not start: {said} (see {self._log})")

    def tend(self) -> None:
        """Starts it again if it has ended: the sooner after it last started, the longer the pause."""
        now = time.monotonic()
        if self._restart_at:
            if now >= self._restart_at:
                self._launch(self.state.restarts + 1)
        elif self._process.poll() is None:
            self._is_ready()
        else:
            self._clear_up()
            lasted = self.state.ready and now - self._launched_at > _LONGEST_PAUSE
            self._pause = _FIRST_PAUSE if lasted else min(2 * self._pause, _LONGEST_PAUSE)
            self.state.ready, self._restart_at = False, now + self._pause

    def ask_to_end(self) -> None:
        self._process.terminate()

    def wait(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOP_SECONDS)

    def _launch(self, restarts: int) -> None:
        self._log.parent.mkdir(parents=True, exist_ok=True)
        with self._log.open("ab") as log:
            self._log_start = log.tell()
            self._process = subprocess.Popen(
                self.service.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self._environment,
                start_new_session=True,
            )
        self._on_launch(self._process.pid)
        self._launched_at, self._restart_at = time.monotonic(), 0.0
        self.state = ServiceState(pid=self._process.pid, restarts=restarts)

    def _clear_up(self) -> None:
        """After its process has ended, which may have left others that hold its ports."""
        status = self._process.returncode
        print(f"{self.service.name} ended with status {status}; see {self._log}", flush=True)
        end_sessions({self._process.pid})

    def _is_ready(self) -> bool:
        with suppress(OSError, psutil.Error):
            self.state.ready = self.state.ready or self.service.serves(self._process.pid)
        return self.state.ready

    def _said(self) -> str:
        with self._log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")


def supervise(plan: NodePlan, folder: Path, stop: threading.Event, on_up: Callable[[], None]) -> None:
    state, written = NodeState(plan=plan, pid=psutil.Process().pid, starting=True), ""
    stages: list[list[Running]] = []

    def publish() -> None:
        nonlocal written
        state.services = {each.service.name: each.state for stage in stages for each in stage}
        if (text := state.model_dump_json(indent=2)) != written:
            write_atomically(folder / "node.json", written := text, private=True)

    try:
        lock = _lock(folder, seconds=1).acquire()  # A `status` holds it for a moment.
    except Timeout:
        raise ValueError(f"a cluster is already up in {folder}; `cluster down` stops it") from None
    with lock, janitor() as (scratch, on_launch):
        try:
            publish()
            environment = environment_of(plan)
            for services in stages_of(plan, folder, scratch):
                stages.append([Running(each, folder / "logs", environment, on_launch) for each in services])
                for each in stages[-1]:
                    each.wait_until_ready(stop)
            state.starting = False
            publish()
            if not stop.is_set():
                on_up()
            while not stop.wait(_TICK_SECONDS):
                for each in (each for stage in stages for each in stage):
                    each.tend()
                with suppress(OSError):  # A full disk must not take the services down.
                    publish()
        finally:
            for stage in reversed(stages):
                for each in stage:
                    each.ask_to_end()
                for each in stage:
                    each.wait()
            (folder / "node.json").unlink(missing_ok=True)


def start_in_background(plan: NodePlan, folder: Path) -> None:
    """Returns when every service is ready. The supervisor then outlives this process and its terminal."""
    (folder / "logs").mkdir(parents=True, exist_ok=True)
    log_path = folder / "logs" / "supervisor.log"
    with log_path.open("ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,
        )
    assert process.stdin and process.stdout
    try:
        with process.stdin:
            process.stdin.write(plan.model_dump_json())
        with process.stdout:
            outcome = process.stdout.readline().strip()
    except KeyboardInterrupt:
        process.terminate()
        raise
    if outcome != UP:
        process.wait()
        raise ChildProcessError(outcome or f"the cluster ended as it started; see {log_path}")


def shut_down(folder: Path) -> bool:
    """Returns whether anything was running."""
    state = NodeState.read(folder)
    if state is None:
        return False
    with suppress(psutil.NoSuchProcess):
        psutil.Process(state.pid).terminate()
    try:
        with _lock(folder, seconds=6 * _STOP_SECONDS):
            return True
    except Timeout:
        raise TimeoutError(f"the supervisor, process {state.pid}, has not ended") from None


def _main(folder: Path) -> None:
    # Only the outcome goes to the command that started this, which is gone soon after.
    report, sys.stdout = sys.stdout, sys.stderr
    try:
        plan = NodePlan.model_validate_json(sys.stdin.read())
        supervise(plan, folder, stop_on_signals(), lambda: print(UP, file=report, flush=True))
    except (ValueError, OSError) as error:
        print(error)
        print(error, file=report, flush=True)


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
