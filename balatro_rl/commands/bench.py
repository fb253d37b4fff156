"""`bench`: speed figures."""

import json
import pkgutil
from typing import Annotated

import typer

from balatro_cluster.runtime.machine import describe_machine
from balatro_rl.commands.options import Json
from balatro_rl.terminal import note

# Name -> "module:function". The function takes about how many seconds to spend on each figure,
# and returns its figures by key.
BENCHMARKS: dict[str, str] = {
    "engine": "balatro_policies.benchmark:measure_engine",
    "env": "balatro_envs.benchmark:measure",
    "sessions": "balatro_cluster.benchmarks.sessions:measure",
    "remote": "balatro_cluster.benchmarks.workers:measure",
    "assisted": "balatro_policies.benchmark:measure_assisted",
    "train": "balatro_cluster.benchmarks.training:measure",
}


def bench(
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"Any of {', '.join(BENCHMARKS)}, with commas.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=0.01, max=3600, help="Time to spend on each figure.")] = 3.0,
    as_json: Json = False,
) -> None:
    names = [name.strip() for entry in only for name in entry.split(",")] if only else list(BENCHMARKS)
    for name in names:
        if name not in BENCHMARKS:
            raise ValueError(f"--only {name!r} is not a benchmark; choose from {', '.join(BENCHMARKS)}")

    report: dict[str, object] = {}
    for name in dict.fromkeys(names):
        note(f"measuring {name} ...")
        figures = pkgutil.resolve_name(BENCHMARKS[name])(seconds)
        report |= figures
        if not as_json:
            for key, value in figures.items():
                print(f"{key:<36}{_readable(value):>16}")
    if as_json:
        print(json.dumps(report | {"machine": describe_machine()}, indent=2))


def _readable(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return str(value)
