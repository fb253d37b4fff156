"""`train`: run an experiment, or resume a run."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from balatro_cluster.experiments.files import shipped_experiments
from balatro_cluster.nodes.finding import head_at
from balatro_cluster.training.launch.interruption import catching_signals
from balatro_cluster.training.launch.job_report import JobReport
from balatro_cluster.training.launch.launch import Launch, new_launch, resumed_launch
from balatro_cluster.training.launch.sites import Site, ThisCluster, ThisMachine
from balatro_cluster.training.launch.submission import Submission
from balatro_cluster.training.notices import warn
from balatro_cluster.training.runs.run import Run
from balatro_cluster.training.runs.summary import summarise
from balatro_cluster.training.schedule import Schedule
from balatro_cluster.urls import without_password
from balatro_envs.plugins import own_source
from balatro_policies.network_settings import NetworkSettings
from balatro_rl.commands.options import (
    DEFAULT_OUT,
    ClusterAddress,
    KeysFolder,
    Out,
    Redis,
    typed_redis,
)
from balatro_rl.commands.runs import print_runs
from balatro_rl.commands.train_job import AS_JOB, job_hints, pull_hint, submit_job
from balatro_rl.terminal import command_line
from balatro_rl.training_display import TrainingDisplay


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
        typer.Option(metavar="RUN", help="Continue this run or search: a folder, or a name under --out."),
    ] = None,
    out: Out = DEFAULT_OUT,
    redis: Redis = None,
    address: ClusterAddress = None,
    detach: Annotated[
        bool, typer.Option("--detach", help="With --address, return once its job has begun.")
    ] = False,
    keys: KeysFolder = None,
    as_job: Annotated[bool, typer.Option(AS_JOB, hidden=True)] = False,
) -> None:
    if as_job:
        with JobReport(sent := Submission.received()) as report:
            out = sent.out.expanduser().absolute()
            _train(sent.arguments, sent.resume, out, sent.redis or redis, ThisCluster(), report)
    elif resume is None and not arguments:
        shipped = ", ".join(shipped_experiments())
        raise ValueError(f"name an experiment file, one of {shipped}, or --resume RUN")
    elif address is not None:
        submit_job(head_at(address, keys), arguments or [], resume, out, typed_redis(redis), detach)
    elif detach:
        raise ValueError("--detach needs --address")
    else:
        _train(arguments or [], resume, out, redis, ThisMachine())


def _train(
    arguments: list[str],
    resume: Path | None,
    out: Path,
    redis: str | None,
    site: Site,
    job: JobReport | None = None,
) -> None:
    if resume is not None:
        opened = resumed_launch(resume, arguments, out, redis, site)
    else:
        opened = new_launch(arguments[0], arguments[1:], out, redis, site)
    with opened as launch, catching_signals() as interruption:
        if launch.search is not None:
            print(f"Searching in {launch.search.path}, with its runs beside it")
        for run in launch.runs:
            steps = run.folder.state.steps
            print(f"Training in {run.folder.path}" + (f", from step {steps:,}" if steps else ""))
        if job:
            job.begin(launch)
        print(f"Watch it: {pull_hint(job.submission, launch) if job else _tensorboard(launch)}", flush=True)
        from balatro_cluster.training import train as training  # It brings Ray, so bad input comes first.

        with TrainingDisplay(interruption, several=bool(launch.space)) as display:
            training.train(launch, site, display.show, interruption)
    for run in launch.runs:
        if trouble := run.recorder.wins.trouble:
            command = job.submission.command_line if job else command_line
            warn(f"{trouble}\n  {command('train', '--resume', run.folder.path)} sends them")
    if (only := launch.only_run) is None:
        print_runs(summarise(folder.path for folder in launch.folders), with_settings=False)
    elif not only.failure:
        _print_outcome(only)
    hints = job_hints(job.submission, launch) if job else _hints(launch)
    print("\nNext:", *hints, sep="\n  ", flush=True)
    if failures := [run.failure for run in launch.runs if run.failure]:
        raise typer.TyperException(failures[0])
    if interruption.signal is not None:
        raise typer.Exit(128 + interruption.signal)


def _print_outcome(run: Run) -> None:
    state = run.folder.state
    bound = Schedule(run.experiment).ending(state.position)
    where = f"{state.steps:,} steps and {state.seconds:,.0f} s of training"
    if bound:
        print(f"Reached {bound} after {where}.")
    elif state.steps:
        print(f"Interrupted. The checkpoint holds {where}.")
    else:
        print("Interrupted before it began.")
    # Training games would say little of the saved policy.
    if (best := state.measured or state.best) and best.validated:
        print(f"The best policy, that of step {best.steps:,}, won {best}.")
    if best and best.steps < state.steps and not state.measured:
        print(f"There was no time to see whether the latest policy is better: {run.folder.latest_policy}")


def _hints(launch: Launch) -> Iterator[str]:
    for path in launch.unfinished:
        yield command_line("train", "--resume", path)
    if (run := launch.only_run) is None:
        yield _tensorboard(launch)
        return
    folder, redis = run.folder, run.experiment.redis
    store = ["--out", folder.out] if folder.out != DEFAULT_OUT else []
    if redis and typed_redis(redis):
        store = ["--redis", redis if without_password(redis) == redis else "URL"]
    if folder.state.best:
        yield _module_path(run.experiment.network) + command_line("eval", folder.path, "greedy", *store)
    yield _tensorboard(launch)
    yield command_line("replays", "list", *store)
    if folder.replays.is_dir():
        yield command_line("replays", "show", folder.replays)


def _module_path(network: NetworkSettings) -> str:
    """Loading a policy does not look beside its experiment: a stranger's run could name any folder."""
    sources = filter(None, map(own_source, filter(None, [network.custom, network.features])))
    folders = dict.fromkeys(str(source.parent) for source in sources if source.parent != Path.cwd())
    return f"PYTHONPATH={shlex.quote(os.pathsep.join(folders))} " if folders else ""


def _tensorboard(launch: Launch) -> str:
    # Under ./run the virtual environment is not on the PATH.
    beside = Path(sys.executable).with_name("tensorboard")
    program = "tensorboard" if shutil.which("tensorboard") == str(beside) or not beside.exists() else beside
    if beside == program and beside.is_relative_to(Path.cwd()):
        program = beside.relative_to(Path.cwd())
    return shlex.join([str(program), "--logdir", str(launch.out)])
