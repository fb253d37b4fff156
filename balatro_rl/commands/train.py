"""`train`: run an experiment, or resume a run."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from balatro_rl.commands.options import DEFAULT_OUT, Out, Redis

if TYPE_CHECKING:
    from balatro_cluster.training.launch import Launch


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
) -> None:
    """Train a policy with PPO."""
    from balatro_cluster.experiment_file import shipped_experiments
    from balatro_cluster.training import driver
    from balatro_cluster.training.interruption import catching_signals
    from balatro_cluster.training.launch import new_run, resumed_run
    from balatro_rl.training_display import TrainingDisplay

    if resume is not None:
        run = resumed_run(resume, arguments or [], out, redis)
    elif arguments:
        run = new_run(arguments[0], arguments[1:], out, redis)
    else:
        raise ValueError(
            f"name an experiment file, one of {', '.join(shipped_experiments())}, or --resume RUN"
        )

    with run as launch, catching_signals() as interruption:
        state = launch.folder.state
        print(f"Training in {launch.folder.path}" + (f", from step {state.steps:,}" if state.steps else ""))
        print(f"Watch it: {_tensorboard(launch)}", flush=True)
        try:
            with TrainingDisplay(interruption) as display:
                warning = driver.train(launch, display.show, interruption)
        except driver.TrainingFailed as error:
            raise typer.TyperException(str(error)) from error
    if warning:
        print(f"warning: {warning}", file=sys.stderr)
    _print_outcome(launch)
    if interruption.signal is not None:
        raise typer.Exit(128 + interruption.signal)


def _print_outcome(launch: "Launch") -> None:
    from balatro_cluster.training.run_folder import without_password

    folder, state, redis = launch.folder, launch.folder.state, launch.experiment.redis
    bound = launch.experiment.stop.reached(state.steps, state.seconds)
    where = f"{state.steps:,} steps and {state.seconds:,.0f} s of training"
    if bound:
        print(f"Reached {bound} after {where}.")
    else:
        print(
            f"Interrupted. The checkpoint holds {where}." if state.steps else "Interrupted before it began."
        )
    if state.best and state.best.games:
        print(f"The best policy won {state.best.win_rate:.1%} of {state.best.games:,} training games.")

    store = ["--out", folder.out] if folder.out != DEFAULT_OUT else []
    if redis and redis != os.environ.get("BALATRO_RL_REDIS"):
        store = ["--redis", without_password(redis)]
    print("\nNext:")
    if not bound:
        print(f"  {_command('train', '--resume', folder.path)}")
    if state.best:
        print(f"  {_command('eval', folder.path, 'greedy', *store)}")
    print(f"  {_tensorboard(launch)}")
    print(f"  {_command('replays', 'list', *store)}")
    if folder.replays.is_dir():
        print(f"  {_command('replays', 'show', folder.replays)}")


def _command(*words: object) -> str:
    return shlex.join([os.environ.get("BALATRO_RL_COMMAND", "balatro-rl"), *map(str, words)])


def _tensorboard(launch: "Launch") -> str:
    # Under ./run the virtual environment is not on the PATH.
    beside = Path(sys.executable).with_name("tensorboard")
    program = "tensorboard" if shutil.which("tensorboard") == str(beside) or not beside.exists() else beside
    if beside == program and beside.is_relative_to(Path.cwd()):
        program = beside.relative_to(Path.cwd())
    return shlex.join([str(program), "--logdir", str(launch.folder.out)])
