"""`runs`: what has been trained."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from balatro_rl.commands.options import DEFAULT_OUT, Out
from balatro_rl.terminal import print_table

if TYPE_CHECKING:
    from balatro_cluster.training.runs.summary import RunSummary

app = typer.Typer(help="See what has been trained.", no_args_is_help=True, rich_markup_mode=None)


@app.command("list")
def list_runs(
    out: Out = DEFAULT_OUT, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
) -> None:
    """List the runs with their status, steps, best result and the settings in which they differ."""
    from balatro_cluster.training.runs.summary import runs_under

    runs = runs_under(out)
    if as_json:
        print(json.dumps([_as_json(run) for run in runs], indent=2, default=str))
    elif runs:
        print_runs(runs, with_settings=True)
    else:
        print(f"There is no run under {out}.")


def print_runs(runs: Sequence["RunSummary"], with_settings: bool) -> None:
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


def _as_json(run: "RunSummary") -> dict[str, Any]:
    return vars(run) | {"best": run.best and run.best.model_dump()}
