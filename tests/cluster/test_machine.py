"""Our share of a machine, with files in place of the kernel's."""

from types import SimpleNamespace

import psutil
import pytest

from balatro_cluster.runtime import local_ray, machine
from balatro_cluster.runtime.cores import on_cores
from balatro_cluster.runtime.janitor import janitor
from balatro_envs.files import write_atomically

ALL = psutil.virtual_memory().total
V1 = "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/"


@pytest.mark.parametrize(
    ("own", "files", "cpus", "memory"),
    [
        ("0::/", {"cpu.max": "400000 100000", "memory.max": "1000"}, 4, 1000),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 64, ALL),
        ("0::/", {"cpu.max": "50000 100000"}, 1, ALL),
        ("0::/", {"cpu.max": "9900000 100000"}, 64, ALL),
        ("0::/job/step", {"job/cpu.max": "250 100", "job/step/cpu.max": "8 1", "job/memory.max": "7"}, 2, 7),
        (V1, {"cpu/cpu.cfs_quota_us": "300", "cpu/cpu.cfs_period_us": "100"}, 3, ALL),
        (V1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 64, ALL),
        (V1, {"memory/memory.limit_in_bytes": "1000"}, 64, 1000),
        (None, {}, 64, ALL),
    ],
)
def test_a_containers_limits_count(tmp_path, monkeypatch, own, files, cpus, memory):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    for name, text in (files | ({"own": own} if own else {})).items():
        write_atomically(tmp_path / name, text + "\n")
    assert (machine.usable_cpus(), machine.usable_memory()) == (cpus, memory)


@pytest.mark.parametrize(("shared", "store"), [(2e9, 1.8e9), (32e9, None), (64e6, None)])
def test_rays_object_store_is_made_to_fit_into_shared_memory(tmp_path, monkeypatch, shared, store):
    monkeypatch.setattr(local_ray, "_SHARED_MEMORY", tmp_path)
    monkeypatch.setattr(local_ray, "usable_memory", lambda: 64e9)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=60e9))
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=shared))
    assert local_ray.object_store_bytes() == store


def test_windows_is_refused_in_one_line(monkeypatch):
    monkeypatch.setattr(machine, "os", SimpleNamespace(name="nt"))
    with pytest.raises(ValueError, match="on Windows, use WSL"):
        next(on_cores(abs, [1], 2))
    with pytest.raises(ValueError, match="on Windows, use WSL"), janitor():
        pass
