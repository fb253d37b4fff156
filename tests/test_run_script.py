"""What `./run` installs. Its functions run here with stand-ins for pip, Python and NVIDIA's driver."""

import shlex
import subprocess
import sys
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

from tests.support import ROOT

FUNCTIONS = (ROOT / "run").read_text().partition("\nif [[ ${1:-} == test ]]")[0]


def calling(commands):
    script = f"{FUNCTIONS}\n{commands}"
    return subprocess.run(
        ["bash", "-s"], input=script, cwd=ROOT, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize(
    "gpus, build",
    [
        ("return 1", "+cpu"),
        ("echo 9.0, 580.65.06", None),
        ("echo 7.5, 590.1; echo 12.0, 590.1", None),
        ("echo 8.6, 580.65.06; echo 7.0, 580.65.06", "+cu126"),
        ("echo 8.6, 550.54.15", "+cu126"),
        ("[[ $1 == -L ]]", "+cu126"),
    ],
)
def test_torch_is_the_build_that_the_gpus_and_their_driver_take(gpus, build):
    stand_ins = f'uname() {{ echo Linux; }}; nvidia-smi() {{ {gpus}; }}; pip_install() {{ echo "$@"; }}'
    installed = calling(f"{stand_ins}; install_torch").strip()
    assert installed.endswith(build) if build else not installed


@pytest.mark.parametrize("minor, supported", [(10, False), (11, True), (14, True), (15, False)])
def test_a_venv_whose_python_ray_has_no_wheel_for_is_made_again(minor, supported):
    version = f"import sys; sys.version_info = (3, {minor}, 0); "
    made = calling(
        f'old() {{ [[ $1 != -c ]] || {shlex.quote(sys.executable)} -S -c "{version}$2"; }}; python=old\n'
        "make_venv() { echo again; }; install_listed() { exit; }; install_packages"
    )
    assert ("again" not in made) == supported
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    assert (f"3.{minor}.0" in SpecifierSet(required)) == supported
