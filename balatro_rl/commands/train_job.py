"""`train --address`: sending the job, and the hints that it prints for the machine that sent it."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from balatro_cluster.nodes.head import Head
from balatro_cluster.training.launch.launch import Launch
from balatro_cluster.training.launch.submission import Submission, submit, wait_until_begun
from balatro_rl.commands.cluster import follow, job_command, leaving_running
from balatro_rl.commands.options import DEFAULT_OUT
from balatro_rl.terminal import command_line

AS_JOB = "--as-job"


def submit_job(
    head: Head, arguments: list[str], resume: Path | None, out: Path, redis: str | None, detach: bool
) -> None:
    """The job is `train` again, with `AS_JOB`."""
    (program,) = shlex.split(command_line())
    options = ["--address", str(head.address), "--keys", str(head.keys.folder)]
    entrypoint = f"python -P -m balatro_rl train {AS_JOB}"
    job = submit(head, entrypoint, arguments, resume, out, redis=redis, program=program, options=options)
    if detach:
        with leaving_running(head, job):
            wait_until_begun(head, job)
    print(f"Submitted {job}. It goes on without this terminal.")
    print(f"  {job_command('logs', head, job)}\n  {job_command('stop', head, job)}", flush=True)
    if not detach:
        follow(head, job)


def pull_hint(sent: Submission, launch: Launch) -> str:
    pull = sent.command_line("runs", "pull", _all_runs(sent, launch), "--follow")
    return f"{pull}\n  and beside that: tensorboard --logdir {DEFAULT_OUT}"


def job_hints(sent: Submission, launch: Launch) -> Iterator[str]:
    for path in launch.unfinished:
        yield sent.command_line("train", "--resume", _name(sent, path))
    yield sent.command_line("runs", "pull", _all_runs(sent, launch))
    if sent.redis is None:
        yield sent.command_line("replays", "pull", "best")
    if (run := launch.only_run) and run.folder.state.best:
        yield sent.command_line("eval", _name(sent, run.folder.path), "greedy")


def _all_runs(sent: Submission, launch: Launch) -> str:
    if launch.search is None and len(launch.runs) > 1:
        return sent.job
    return _name(sent, (launch.search or launch.runs[0].folder).path)


def _name(sent: Submission, folder: Path) -> str:
    folder = folder.absolute()
    return folder.name if folder.parent == sent.home / DEFAULT_OUT else str(folder)
