"""Facts about this machine and this installation, and what our own processes do to spare its CPUs."""

import gc
import os
import platform
import subprocess
from importlib import metadata
from pathlib import Path

_PACKAGES = ("balatro-rl", "ray", "torch", "gymnasium", "numpy")
# On a busy machine, torch's threads would spend most of their time spinning for one another.
BRIEF_SPINNING = {"GOMP_SPINCOUNT": "2000"}


def collect_garbage_less_often() -> None:
    """At Python's own threshold, collecting takes a quarter of the time of importing torch and RLlib."""
    gc.set_threshold(20_000)


def usable_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def describe_machine() -> dict[str, object]:
    return {
        "platform": platform.platform(),
        "cpu": _cpu_name(),
        "cpus": usable_cpus(),
        "python": platform.python_version(),
        "commit": _commit(),
        "packages": {package.name: package.version for package in _installed()},
    }


def _installed() -> list[metadata.Distribution]:
    return [found for name in _PACKAGES for found in list(metadata.distributions(name=name))[:1]]


def _cpu_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor())


def _commit() -> str | None:
    """The checkout's commit, with `-dirty` after uncommitted edits. None when installed from a wheel."""
    checkout = Path(__file__).resolve().parents[3]
    if not (checkout / ".git").exists():
        return None
    command = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--abbrev=12"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
