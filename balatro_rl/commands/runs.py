"""`runs`: what has been trained."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import TypeAdapter

from balatro_cluster.nodes.finding import head_at
from balatro_cluster.nodes.pull import pull
from balatro_cluster.training.runs.summary import RunSummary, runs_under
from balatro_rl.commands.cluster import HeadAddress
from balatro_rl.commands.options import DEFAULT_OUT, ClusterAddress, Json, KeysFolder, Out
from balatro_rl.terminal import print_table, say

app = typer.Typer()


@app.command("list")
def list_runs(
    out: Out = DEFAULT_OUT,
    address: ClusterAddress = None,
    keys: KeysFolder = None,
    as_json: Json = False,
) -> None:
    """List the runs with their status, steps, best result and the settings in which they differ."""
    if address is None:
        runs = runs_under(out)
    else:
        runs = TypeAdapter(list[RunSummary]).validate_python(head_at(address, keys).ask("runs")["runs"])
    if as_json:
        print(json.dumps([run.as_dict() for run in runs], indent=2, default=str))
    elif runs:
        named = [replace(run, path=Path(run.name)) if address else run for run in runs]
        print_runs(named, with_settings=True)
    else:
        print(f"There is no run under {out}." if address is None else "The cluster has no run.")


@app.command("pull")
def pull_runs(
    names: Annotated[
        list[str], typer.Argument(metavar="NAME...", help="A run, or a search or a job for all its runs.")
    ],
    address: HeadAddress = None,
    out: Out = DEFAULT_OUT,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep the copies current until their training ends.")
    ] = False,
    keys: KeysFolder = None,
) -> None:
    """Copy run folders from a cluster into --out. A second pull brings only what has changed."""

    if not pull(head_at(address, keys), names, out.expanduser(), follow, lambda copy: say(f"Pulled {copy}")):
        raise ValueError(f"{names[0]} has made no run; `cluster status` tells why")


def print_runs(runs: Sequence[RunSummary], with_settings: bool) -> None:
    heading = ["run", "status", "steps", "its best policy won", "differs in"][: 4 + with_settings]
    rows = [
        [run.path, run.status, f"{run.steps:,}", run.best or "-", _as_overrides(run.settings)][: len(heading)]
        for run in runs
    ]
    print_table(heading, rows, left=("run", "status", "differs in"))


def _as_overrides(settings: dict[str, Any]) -> str:
    def spelled(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), default=str)

    return " ".join(f"{key}={spelled(value)}" for key, value in settings.items())
