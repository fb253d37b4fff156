"""Facts about this machine and this installation, and what our own processes do to spare its CPUs."""

import gc
import os
import platform
import subprocess
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

_PACKAGES = ("balatro-rl", "ray", "torch", "gymnasium", "numpy")
_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# On a busy machine, torch's threads would spend most of their time spinning for one another.
BRIEF_SPINNING = {"GOMP_SPINCOUNT": "2000"}


def collect_garbage_less_often() -> None:
    """At Python's own threshold, collecting takes a quarter of torch's import and a tenth of look-ahead."""
    gc.set_threshold(100_000)


def require_unix(task: str) -> None:
    if os.name != "posix":
        raise ValueError(f"{task} needs Linux or macOS; on Windows, use WSL")


def usable_cpus() -> int:
    """Those that this process may run on, or fewer if a container or a scheduler gives it a quota."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _cgroups("cpu"):
        match _numbers(group / "cpu.max", group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"):
            case [quota, period]:
                cpus = min(cpus, max(quota // period, 1))
    return cpus


def usable_memory() -> int:
    """In bytes: the machine's, or less if a container or a scheduler gives this process a limit."""
    files = [group / name for group in _cgroups("memory") for name in ("memory.max", "memory.limit_in_bytes")]
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *_numbers(*files)])


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's control groups of versions 1 and 2, and those above them, whose limits hold too."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (_CGROUPS / (controllers and controller) / each for each in (own, *own.parents))


def _numbers(*files: Path) -> list[int]:
    """Where there is no limit, a file is missing, or has `max` or -1."""
    words = [word for file in files if os.access(file, os.R_OK) for word in file.read_text().split()]
    return [int(word) for word in words if word.isdecimal()]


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
