"""The checks behind `doctor`."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from balatro_cluster.runtime.gpus import gpu_trouble
from balatro_cluster.runtime.machine import usable_cpus
from balatro_cluster.store import StoreError, open_store
from balatro_engine import COMPILED


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    detail: str
    remedy: str = ""
    required: bool = True
    """Whether training on this machine needs it. Only these make `doctor` fail."""


def check_training() -> Iterator[Finding]:
    for package in ("ray", "torch", "tensorboard"):
        try:
            yield Finding(package, True, metadata.version(package))
        except metadata.PackageNotFoundError:
            remedy = "Reinstall balatro-rl (in a checkout, ./run does)."
            yield Finding(package, False, "not installed", remedy)
    yield Finding(
        "engine",
        COMPILED,
        "compiled" if COMPILED else "interpreted, which is about 100 times slower",
        "Install a C compiler and Python's headers (`apt install gcc python3-dev`), then reinstall.",
    )
    yield Finding("CPUs", True, str(usable_cpus()))
    yield _gpu()


def _gpu() -> Finding:
    try:
        import torch
    except ImportError:
        return Finding("GPU", False, "none can be used without torch", required=False)
    if (trouble := gpu_trouble()) is None:
        return Finding("GPU", True, torch.cuda.get_device_name())
    return Finding(
        "GPU",
        False,
        f"none that torch can use ({trouble}), so the learner uses the CPU",
        "If there is an NVIDIA GPU, install its driver and a CUDA build of torch. A driver before 580, "
        "or a GPU such as a V100 or a GTX 1080, needs the build for CUDA 12.6.",
        required=False,
    )


def check_storage(runs: Path, redis: str | None) -> Iterator[Finding]:
    out = runs.absolute()
    existing = next(folder for folder in (out, *out.parents) if folder.exists())
    writable = existing.is_dir() and os.access(existing, os.W_OK)
    free = shutil.disk_usage(existing).free / 1e9
    detail = f"{out} ({free:.0f} GB free)" if writable else f"cannot write to {out}"
    yield Finding("runs folder", writable, detail, "Choose another folder with --out.")
    store = open_store(runs, redis)
    try:
        store.boards()
        yield Finding("leaderboard", True, store.location)
        if policy := store.eviction_policy():
            detail = f"Redis has maxmemory-policy {policy}, so it may drop wins and sessions"
            yield Finding("eviction", False, detail, "Set maxmemory-policy noeviction.", required=False)
    except StoreError as error:
        yield Finding("leaderboard", False, str(error), "Check --redis, BALATRO_RL_REDIS and --out.")
    server = shutil.which("redis-server")
    detail = server or "not found; clusters need it, a local run does not"
    remedy = "Install it with `apt install redis-server` or `brew install redis`."
    yield Finding("redis-server", server is not None, detail, remedy, required=False)
