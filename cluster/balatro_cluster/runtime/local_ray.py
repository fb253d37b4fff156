"""A private Ray on this machine, which listens on and contacts loopback only.

Enter `local_ray()` before importing `ray`, which reads some of its settings once, at import.
"""

import functools
import logging
import os
import secrets
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from unittest.mock import patch

from balatro_cluster.runtime.janitor import janitor
from balatro_cluster.runtime.machine import usable_cpus

QUIET_RAY = {
    # Despite its name, this keeps Ray on loopback on Linux too. Otherwise it aims a socket at 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # At Ray's own niceness of 15, workers starve on a busy machine.
    "RAY_worker_niceness": "0",
    # Ray's crash handler takes SIGTERM for a crash, and aborts 3 seconds later.
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
}
_START_ATTEMPTS = 3


@contextmanager
def local_ray() -> Iterator[None]:
    """Runs Ray for the length of the block, and leaves none of its processes or files behind."""
    if "ray" in sys.modules and sys.modules["ray._private.ray_constants"].ENABLE_RAY_CLUSTER:
        raise RuntimeError("Ray was imported before local_ray(), and would not stay on loopback")
    with janitor() as (folder, on_launch), patch.dict(os.environ, QUIET_RAY, RAY_AUTH_TOKEN=_token()):
        import ray

        try:
            _start(folder, on_launch)
            yield
        finally:
            ray.shutdown()


@functools.cache
def _token() -> str:
    """One for the process, because Ray remembers the first that it reads."""
    return secrets.token_hex(32)


def _start(folder: str, on_launch: Callable[[int], None]) -> None:
    import ray
    from ray._private import services

    launch = services.ConsolePopen

    def launch_apart(*arguments: object, **options: object) -> object:
        # Out of our process group, Ray outlives a signal to the group for long enough to checkpoint.
        process = launch(*arguments, **options, start_new_session=True)
        on_launch(process.pid)
        return process

    for attempts_left in reversed(range(_START_ATTEMPTS)):
        try:
            with (
                # Even without a dashboard, this server would ask cloud metadata addresses who we are.
                patch("ray._private.node.Node.start_api_server"),
                patch("ray._private.utils.set_sigterm_handler"),
                patch.object(services, "ConsolePopen", launch_apart),
            ):
                ray.init(
                    address="local",
                    num_cpus=usable_cpus(),
                    include_dashboard=False,
                    log_to_driver=False,
                    logging_level=logging.ERROR,
                    # Ray starts workers through a shell, and does not quote this path itself.
                    runtime_env={"py_executable": shlex.quote(sys.executable)},
                    _node_ip_address="127.0.0.1",
                    _temp_dir=folder,
                )
            return
        except Exception as error:
            # Ray gives its node a fixed 30 seconds, which a loaded machine can miss.
            if not attempts_left or "timed out" not in str(error):
                raise
            ray.shutdown()
