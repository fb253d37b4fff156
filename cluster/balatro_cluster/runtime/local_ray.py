"""Connects to Ray: a private one on this machine, which keeps to loopback, or that of a cluster's job."""

import functools
import logging
import os
import secrets
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import psutil

from balatro_cluster.runtime.janitor import janitor
from balatro_cluster.runtime.machine import usable_cpus, usable_memory
from balatro_cluster.runtime.ray_internals import init_on_loopback, settings_read_again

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
    # Ray would start a spare worker for each CPU. Ours need a runtime environment, so none would be used.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
}
_WORKER_SETUP = {"worker_process_setup_hook": "balatro_cluster.runtime.machine.collect_garbage_less_often"}
# A node gives up if its agents take 15 seconds to start, as they can on a busy machine. That limit is fixed.
START_ATTEMPTS = 3
_SHARED_MEMORY = Path("/dev/shm")
_SMALLEST_STORE_BYTES = 10**9
_RAYS_SHARE = 0.3


@contextmanager
def local_ray() -> Iterator[str]:
    """Runs Ray for the block, and leaves none of its processes or files behind. Gives a scratch folder."""
    with janitor() as (folder, on_launch), patch.dict(os.environ, QUIET_RAY, RAY_AUTH_TOKEN=_token()):
        import ray

        if ray.is_initialized():
            raise ValueError("this process is already connected to a Ray; call ray.shutdown() first")
        with settings_read_again():
            try:
                _start(folder, on_launch)
                yield folder
            finally:
                ray.shutdown()


def join_the_jobs_ray() -> None:
    """In a job on a cluster. Its workers' own output stays out of the job's log."""
    import ray

    address = os.environ["RAY_ADDRESS"]
    ray.init(address, log_to_driver=False, logging_level=logging.ERROR, runtime_env=dict(_WORKER_SETUP))


def object_store_bytes() -> int | None:
    """A size that fits into shared memory, where Ray's own would not. Ray would then use a file on disk."""
    room = int(0.9 * shutil.disk_usage(_SHARED_MEMORY).free) if _SHARED_MEMORY.is_dir() else 0
    rays = _RAYS_SHARE * min(usable_memory(), psutil.virtual_memory().available)
    return room if _SMALLEST_STORE_BYTES <= room < rays else None


@functools.cache
def _token() -> str:
    """One for the process, because Ray remembers the first that it reads."""
    return secrets.token_hex(32)


def _start(folder: str, on_launch: Callable[[int], None]) -> None:
    import ray

    for attempts_left in reversed(range(START_ATTEMPTS)):
        try:
            return init_on_loopback(
                folder,
                on_launch,
                num_cpus=usable_cpus(),
                object_store_memory=object_store_bytes(),
                include_dashboard=False,
                log_to_driver=False,
                logging_level=logging.ERROR,
                # Ray starts workers through a shell, and does not quote this path itself.
                runtime_env={"py_executable": shlex.quote(sys.executable), **_WORKER_SETUP},
            )
        except Exception as error:
            if not attempts_left or "timed out" not in str(error):
                raise
            ray.shutdown()
