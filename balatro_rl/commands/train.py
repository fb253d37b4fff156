"""`train`: run an experiment, or resume a run."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from balatro_rl.commands.cluster import follow, head_at, job_command
from balatro_rl.commands.options import DEFAULT_OUT, KeysFolder, Out, Redis
from balatro_rl.terminal import command_line, print_table

if TYPE_CHECKING:
    from balatro_cluster.training.launch import Launch
    from balatro_cluster.training.sites import Site

_AS_JOB = "--as-job"


def train(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[EXPERIMENT] [KEY=VALUE]...",
            help="A YAML file or a shipped name such as quickstart, then overrides such as stop.steps=1e6.",
        ),
    ] = None,
    resume: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="Continue this run: a folder, or a name under --out."),
    ] = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    address: Annotated[
        str | None, typer.Option(metavar="HOST[:PORT]", help="Send it to this cluster, as a job.")
    ] = None,
    detach: Annotated[bool, typer.Option("--detach", help="With --address, do not follow the log.")] = False,
    keys: KeysFolder = None,
    as_job: Annotated[bool, typer.Option(_AS_JOB, hidden=True)] = False,
) -> None:
    """Train a policy."""
    from balatro_cluster.experiments.files import shipped_experiments
    from balatro_cluster.training.sites import ThisCluster, ThisMachine
    from balatro_cluster.training.submission import Submission

    if as_job:
        sent = Submission.received()
        with sent.arguments() as arguments:
            _train(
                arguments, sent.resume, sent.out.expanduser().absolute(), sent.redis or redis, ThisCluster()
            )
    elif resume is None and not arguments:
        raise ValueError(
            f"name an experiment file, one of {', '.join(shipped_experiments())}, or --resume RUN"
        )
    elif address is not None:
        # The variable says how this machine reaches a Redis. The cluster has its own way there.
        asked = None if redis == os.environ.get("BALATRO_RL_REDIS") else redis
        submission, head = Submission.of(arguments or [], resume, out, asked), head_at(address, keys)
        job = submission.send(head, f"python -P -m balatro_rl train {_AS_JOB}")
        print(f"Submitted {job}. It goes on without this terminal.")
        print(f"  {job_command('logs', head, job)}\n  {job_command('stop', head, job)}", flush=True)
        if not detach:
            follow(head, job)
    elif detach:
        raise ValueError("--detach needs --address")
    else:
        _train(arguments or [], resume, out, redis, ThisMachine())


def _train(arguments: list[str], resume: Path | None, out: Path, redis: str | None, site: "Site") -> None:
    from balatro_cluster.training import driver
    from balatro_cluster.training.interruption import catching_signals
    from balatro_cluster.training.launch import new_runs, resumed_run
    from balatro_rl.training_display import TrainingDisplay

    if resume is not None:
        opened = resumed_run(resume, arguments, out, redis, site)
    else:
        opened = new_runs(arguments[0], arguments[1:], out, redis, site)
    with opened as launches, catching_signals() as interruption:
        for launch in launches:
            steps = launch.folder.state.steps
            print(f"Training in {launch.folder.path}" + (f", from step {steps:,}" if steps else ""))
        print(f"Watch it: {_tensorboard(launches[0])}", flush=True)
        with TrainingDisplay(interruption, sweep=len(launches) > 1) as display:
            runs = driver.train(launches, site, display.show, interruption)
    for run in runs:
        if run.recorder.wins.trouble:
            print(f"warning: {run.recorder.wins.trouble}", file=sys.stderr)
            print(
                f"  {command_line('train', '--resume', run.launch.folder.path)} sends them", file=sys.stderr
            )
    if len(runs) > 1:
        _print_sweep(launches)
    if failures := [run.failure for run in runs if run.failure]:
        raise typer.TyperException(failures[0])
    if len(runs) == 1:
        _print_outcome(launches[0])
    if interruption.signal is not None:
        raise typer.Exit(128 + interruption.signal)


def _print_sweep(launches: list["Launch"]) -> None:
    rows = []
    for folder in (launch.folder for launch in launches):
        best = folder.state.best
        win_rate = f"{best.win_rate:.1%}" if best and best.games else "-"
        rows.append([folder.path, folder.state.status, f"{folder.state.steps:,}", win_rate])
    print_table(["run", "status", "steps", "best win rate"], rows, left=("run", "status"))
    print(f"\nNext:\n  {_tensorboard(launches[0])}")
    if any(launch.folder.state.status != "finished" for launch in launches):
        print(f"  {command_line('train', '--resume', 'RUN')}")


def _print_outcome(launch: "Launch") -> None:
    from balatro_cluster.training.runs.folder import without_password
    from balatro_cluster.training.schedule import Schedule

    folder, state, redis = launch.folder, launch.folder.state, launch.experiment.redis
    bound = Schedule(launch.experiment).ending(state.position)
    where = f"{state.steps:,} steps and {state.seconds:,.0f} s of training"
    if bound:
        print(f"Reached {bound} after {where}.")
    else:
        print(
            f"Interrupted. The checkpoint holds {where}." if state.steps else "Interrupted before it began."
        )
    if state.best and state.best.games:
        kind = "validation" if state.best.validated else "training"
        print(f"The best policy won {state.best.win_rate:.1%} of {state.best.games:,} {kind} games.")

    store = ["--out", folder.out] if folder.out != DEFAULT_OUT else []
    if redis and redis != os.environ.get("BALATRO_RL_REDIS"):
        store = ["--redis", redis if without_password(redis) == redis else "URL"]
    print("\nNext:")
    if not bound:
        print(f"  {command_line('train', '--resume', folder.path)}")
    if state.best:
        print(f"  {command_line('eval', folder.path, 'greedy', *store)}")
    print(f"  {_tensorboard(launch)}")
    print(f"  {command_line('replays', 'list', *store)}")
    if folder.replays.is_dir():
        print(f"  {command_line('replays', 'show', folder.replays)}")


def _tensorboard(launch: "Launch") -> str:
    # Under ./run the virtual environment is not on the PATH.
    beside = Path(sys.executable).with_name("tensorboard")
    program = "tensorboard" if shutil.which("tensorboard") == str(beside) or not beside.exists() else beside
    if beside == program and beside.is_relative_to(Path.cwd()):
        program = beside.relative_to(Path.cwd())
    return shlex.join([str(program), "--logdir", str(launch.folder.out)])
