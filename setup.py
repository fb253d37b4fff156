"""Maps the five packages and compiles `balatro_engine` with mypyc. Metadata is in pyproject.toml."""

import os
import runpy
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.errors import BaseError, CCompilerError

PACKAGE_DIRS = {
    "balatro_engine": "envs/balatro_engine",
    "balatro_envs": "envs/balatro_envs",
    "balatro_policies": "policies/balatro_policies",
    "balatro_cluster": "cluster/balatro_cluster",
    "balatro_rl": "balatro_rl",
}
SHIPPED_FOLDERS = ("experiments", "RLBridge")
ENGINE = Path(PACKAGE_DIRS["balatro_engine"])
NATIVE = runpy.run_path(str(ENGINE / "_native.py"))
SOURCE_HASH = NATIVE["source_hash"](ENGINE)
CPUS = runpy.run_path("cluster/balatro_cluster/runtime/machine.py")["usable_cpus"]()
BUILD_COMMANDS = {"build", "build_ext", "bdist_wheel", "editable_wheel", "install", "develop"}
C_FLAGS = [
    "-ffp-contract=off",  # A fused multiply-add changes most of the game's random draws.
    "-flto=auto",  # Inlines the small functions that one module calls in another.
    # mypyc's checks for errors make even a tiny function look too large to inline.
    "--param=max-inline-insns-auto=80",
    "--param=max-inline-insns-single=200",
    "--param=early-inlining-insns=14",
    "-fno-plt",
]
# Every path that raises calls this. Once the compiler knows that, it moves them out of the way.
COLD_PATHS = """struct _object;
__attribute__((cold)) void CPy_AddTraceback(const char *, const char *, int, struct _object *);
"""


def engine_extensions():
    from mypyc.build import mypycify

    os.environ["MYPYPATH"] = "envs"
    # In one library mypyc can prove that attributes are set, and need not check each read.
    extensions = mypycify(
        ["--config-file=", "--cache-dir=build/mypy_cache", *map(str, NATIVE["compiled_sources"](ENGINE))],
        opt_level="2",
        debug_level="0",
        multi_file=True,
        group_name="balatro_engine.native",
    )
    header = Path("build/cold_paths.h")
    header.write_text(COLD_PATHS)
    for extension in extensions:
        extension.include_dirs.append("build/balatro_engine")
        if sys.platform != "win32":
            extension.extra_compile_args = [*extension.extra_compile_args, *C_FLAGS, "-include", str(header)]
            extension.extra_link_args = [*extension.extra_link_args, *C_FLAGS]
    return extensions


class BuildEngine(build_ext):
    """Compiles on all cores, stamps the result, and leaves the engine interpreted if there is no compiler."""

    def run(self):
        if "CC" not in os.environ and shutil.which("ccache") and shutil.which("cc"):
            os.environ["CC"] = "ccache cc"
        try:
            super().run()
        except (BaseError, CCompilerError, OSError) as error:
            if os.environ.get("BALATRO_RL_REQUIRE_COMPILED"):
                raise
            print(f"warning: the engine was not compiled and will run slowly: {error}", file=sys.stderr)
            self.extensions = []
            return
        folder = ENGINE if self.inplace else Path(self.build_lib, "balatro_engine")
        (folder / NATIVE["STAMP"]).write_text(SOURCE_HASH)

    def build_extensions(self):
        compile_serially = self.compiler.compile

        def compile_in_parallel(sources, **options):
            with ThreadPoolExecutor(CPUS) as pool:
                batches = pool.map(lambda source: compile_serially([source], **options), sources)
                return [path for batch in batches for path in batch]

        if sys.platform != "win32":
            self.compiler.compile = compile_in_parallel
        super().build_extensions()


class BuildWithShippedFolders(build_py):
    """Copies the experiments and the mod to where `balatro_envs.files.shipped_folder` looks."""

    def run(self):
        super().run()
        if self.editable_mode:
            return
        shipped = Path(self.build_lib, "balatro_envs", "_shipped")
        shutil.rmtree(shipped, ignore_errors=True)
        for name in filter(os.path.isdir, SHIPPED_FOLDERS):
            shutil.copytree(name, shipped / name)


# Translating the engine to C takes half a minute, and these commands have no use for it.
ONLY_DESCRIBING = {"egg_info", "dist_info", "sdist"} & set(sys.argv) and not BUILD_COMMANDS & set(sys.argv)

packages = []
for name, folder in PACKAGE_DIRS.items():
    packages += [name, *(f"{name}.{inner}" for inner in find_packages(folder))]

setup(
    packages=packages,
    package_dir=PACKAGE_DIRS,
    package_data={"": ["py.typed", "*.json", "*.html", "*.css", "*.js", "*.safetensors"]},
    ext_modules=[] if ONLY_DESCRIBING else engine_extensions(),
    cmdclass={"build_ext": BuildEngine, "build_py": BuildWithShippedFolders},
)
