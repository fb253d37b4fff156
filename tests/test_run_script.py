"""What `./run` installs. Its functions run here with stand-ins for pip, Python and NVIDIA's driver."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

from tests.support import ROOT

FUNCTIONS, *MAIN = (ROOT / "run").read_text().partition("\nif [[ ${1:-} == test ]]")
TORCH = re.search(r"(?m)^torch==(.*)", (ROOT / "constraints.txt").read_text())[1]
NO_GPU, NEW_GPU, OLD_GPU = "return 1", "echo 9.0, 580.65.06", "echo 8.6, 550.54.15"


@pytest.fixture
def calling(tmp_path):
    """Runs commands after the script's functions, in a checkout of the test's own. Gives their output."""
    for name in "pyproject.toml", "constraints.txt", "setup.py":
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".venv/lib/python/site-packages").mkdir(parents=True)

    def run(commands, status=0):
        (tmp_path / "run").write_text(f"{FUNCTIONS}\n{commands}")
        done = subprocess.run(["bash", "run"], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return (done.stderr if status else done.stdout).strip()

    return run


def on_linux_with(gpus, pip=""):
    return (
        f'uname() {{ echo Linux; }}; nvidia-smi() {{ {gpus}; }}; pip_install() {{ echo "${{@: -1}}"; {pip} }}'
    )


@pytest.mark.parametrize(
    "gpus, build",
    [
        (NO_GPU, "+cpu"),
        (NEW_GPU, ""),
        ("echo 7.5, 590.1; echo 12.0, 590.1", ""),
        ("echo 8.6, 580.65.06; echo 7.0, 580.65.06", "+cu126"),
        (OLD_GPU, "+cu126"),
        ("[[ $1 == -L ]]", "+cu126"),
    ],
)
def test_torch_is_the_build_that_the_gpus_and_their_driver_take(calling, gpus, build):
    assert calling(f"{on_linux_with(gpus)}; install_torch").rpartition("=")[2] == TORCH + build


@pytest.mark.parametrize(
    "installed, gpus, asked",
    [
        ("+cpu", NEW_GPU, f"torch==={TORCH}"),
        ("+cpu", OLD_GPU, f"torch=={TORCH}+cu126"),
        ("", OLD_GPU, f"torch=={TORCH}+cu126"),
        ("+cpu", NO_GPU, ""),
        ("", NO_GPU, ""),
        ("", NEW_GPU, ""),
        ("+cu126", NEW_GPU, ""),
    ],
)
def test_a_gpu_node_replaces_the_login_nodes_torch_and_never_the_reverse(
    calling, tmp_path, installed, gpus, asked
):
    (tmp_path / f".venv/lib/python/site-packages/torch-{TORCH}{installed}.dist-info").mkdir()
    first = "is_supported() { :; }; install_listed() { :; }; together() { :; }; check_platform() { :; }"
    calling(f"python=/usr/bin/true; {first}; install_packages")
    assert calling(f"python=/usr/bin/true; {on_linux_with(gpus)}; install_packages") == asked


def test_a_build_that_is_out_of_reach_is_tried_once_and_can_be_asked_for_elsewhere(calling):
    offline = f"{on_linux_with(NEW_GPU, pip='false;')}; install_torch"
    assert [calling(offline), calling(offline)] == [f"torch==={TORCH}", ""]
    assert calling(f"{on_linux_with(NO_GPU)}; TORCH_BUILD=cu130 install_torch") == f"torch==={TORCH}"


@pytest.mark.parametrize(
    "system, version, status",
    [
        ("Linux x86_64", "glibc 2.28", 0),
        ("Linux aarch64", "glibc 2.41", 0),
        ("Darwin arm64", "14.0", 0),
        ("Linux x86_64", "glibc 2.9", 1),
        ("Linux x86_64", "", 1),
        ("Darwin arm64", "13.7.1", 1),
        ("Darwin x86_64", "15.1", 1),
        ("MINGW64_NT-10.0 x86_64", "", 1),
    ],
)
def test_a_platform_without_wheels_is_refused_in_one_line(calling, system, version, status):
    stand_ins = f"uname() {{ echo {system}; }}; getconf() {{ echo {version}; }}; sw_vers() {{ getconf; }}"
    said = calling(f"{stand_ins}; make_venv() {{ exit 0; }}; install_packages", status)
    assert ("or macOS 14" in said, said.count("\n")) == (bool(status), 0)


def test_arguments_leave_the_tests_parallel(calling, tmp_path):
    (tmp_path / "python").write_text('#!/bin/sh\necho "$PYTEST_XDIST_AUTO_NUM_WORKERS" "$@"')
    (tmp_path / "python").chmod(0o755)
    stand_ins = (
        "unset PYTEST_XDIST_AUTO_NUM_WORKERS; together() { :; }; python=./python; set -- test -k joker"
    )
    assert calling(stand_ins + "".join(MAIN)) == "3 -m pytest --numprocesses auto -k joker"


def test_the_lock_is_on_a_file_that_is_open_for_writing_as_nfs_demands(calling):
    stand_ins = "flock() { echo >&$1 && echo locked; }; install_packages() { :; }; compile_engine() { :; }"
    assert calling(f"{stand_ins}; set_up") == "locked"


@pytest.mark.parametrize("minor, supported", [(10, False), (11, True), (14, True), (15, False)])
def test_a_venv_whose_python_ray_has_no_wheel_for_is_made_again(calling, minor, supported):
    version = f"import sys; sys.version_info = (3, {minor}, 0); "
    made = calling(
        f'old() {{ [[ $1 != -c ]] || {shlex.quote(sys.executable)} -S -c "{version}$2"; }}; python=old\n'
        "make_venv() { echo again; }; install_listed() { exit; }; install_packages"
    )
    assert ("again" not in made) == supported
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    assert (f"3.{minor}.0" in SpecifierSet(required)) == supported
