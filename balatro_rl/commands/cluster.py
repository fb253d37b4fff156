"""`cluster ...`: Ray, Redis and engine workers on one machine or many, and the jobs on them."""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from balatro_cluster.keys import Keys
from balatro_cluster.nodes.finding import DEFAULT_FOLDER, FOLDER_VARIABLE, head_at
from balatro_cluster.nodes.head import ENDED, Head
from balatro_cluster.nodes.planning import plan_node
from balatro_cluster.nodes.services import NodePlan
from balatro_cluster.nodes.status import cluster_status
from balatro_cluster.nodes.supervisor import NodeState, shut_down, start_in_background, supervise
from balatro_cluster.urls import without_password
from balatro_cluster.workers.server import stop_on_signals
from balatro_cluster.workers.sockets import is_loopback
from balatro_envs.files import write_atomically
from balatro_rl.commands.options import INTERRUPTED, Json, KeysFolder, fail_with
from balatro_rl.terminal import command_line, note, print_table, printable, say

app = typer.Typer()

Folder = Annotated[
    Path,
    typer.Option("--dir", metavar="DIR", envvar=FOLDER_VARIABLE, help="Holds keys, logs and Redis data."),
]
HeadAddress = Annotated[
    str | None, typer.Option(metavar="HOST[:PORT]", help="Default: this machine's cluster.")
]
JobName = Annotated[str, typer.Argument(metavar="JOB", help="A job or a run, as `status` lists them.")]
OtherRedis = Annotated[str | None, typer.Option(metavar="URL", help="A Redis that runs apart from the head.")]


@app.command()
def up(
    join: Annotated[
        str | None, typer.Option(metavar="HOST[:PORT]", help="Add this machine to that head's cluster.")
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(metavar="IP", help="Where other machines reach this one. A head's default is loopback."),
    ] = None,
    port: Annotated[
        int, typer.Option(min=1, max=65532, metavar="N", help="The head takes this port and the next three.")
    ] = 8265,
    workers: Annotated[
        int | None,
        typer.Option(min=0, max=1024, metavar="N", help="Engine workers. Default: half the cores."),
    ] = None,
    cpus: Annotated[
        int | None, typer.Option(min=0, max=4096, metavar="N", help="CPUs for Ray to use. Default: all.")
    ] = None,
    metrics: Annotated[
        int | None,
        typer.Option(min=1, max=64_000, metavar="PORT", help="Workers serve metrics from this port upwards."),
    ] = None,
    redis: OtherRedis = None,
    no_ray: Annotated[bool, typer.Option("--no-ray", help="Leave Ray to KubeRay or the like.")] = False,
    autoscaling_config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For `ray up`: start the machines that this file lists."),
    ] = None,
    foreground: Annotated[bool, typer.Option("--foreground", help="Stay, as a container must.")] = False,
    keys: KeysFolder = None,
    folder: Folder = DEFAULT_FOLDER,
) -> None:
    """Start a Ray head, Redis and engine workers here, or join a head. Whatever dies is started again."""
    folder = folder.expanduser().absolute()
    plan = plan_node(
        folder,
        join=join,
        host=host,
        port=port,
        keys=Keys.given(keys),
        redis=redis,
        ray=not no_ray,
        cpus=cpus,
        workers=workers,
        metrics_port=metrics,
        autoscaling_config=autoscaling_config,
    )
    if foreground:
        supervise(plan, folder, stop_on_signals(), lambda: _print_started(plan, folder))
    else:
        start_in_background(plan, folder)
        _print_started(plan, folder)


@app.command()
def status(
    address: HeadAddress = None,
    redis: OtherRedis = None,
    keys: KeysFolder = None,
    folder: Folder = DEFAULT_FOLDER,
    as_json: Json = False,
) -> None:
    """List the nodes, engine workers and jobs. Exits 1 if the head, Redis or a service here is not up."""
    local = NodeState.read(folder.expanduser())
    if local is None and address is None:
        note(f"No cluster is up in {folder}. For another machine's, add --address.")
        raise typer.Exit(1)
    head = head_at(address, keys, folder)
    local = local if local and local.plan.head == head.address else None
    report = cluster_status(head, redis or (local.plan.redis_url if local else head.address.redis_url), local)
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        _print_status(report)
    fail_with(*report["problems"])


@app.command()
def down(folder: Folder = DEFAULT_FOLDER) -> None:
    """Stop what `up` started on this machine. A head's jobs checkpoint first. Keys and data stay."""
    local = NodeState.read(folder.expanduser())
    if local and local.plan.is_head and "ray" in local.services:
        try:
            head = head_at(None, None, folder)
            running = [job["submission_id"] for job in head.jobs() if job["status"] not in ENDED]
            for name in running:
                say(f"Stopping {name}")
                head.stop(name, wait=False)
            for name in running:
                head.stop(name)
        except (ValueError, OSError) as error:
            note(f"warning: jobs could not checkpoint: {error}")
    say("Stopped." if shut_down(folder.expanduser()) else f"No cluster is up in {folder}.")


@app.command()
def logs(
    job: JobName, address: HeadAddress = None, keys: KeysFolder = None, folder: Folder = DEFAULT_FOLDER
) -> None:
    """Print a job's log, and follow it until the job ends. Ctrl-C leaves the job running."""
    head = head_at(address, keys, folder)
    follow(head, head.job_for(job))


@app.command()
def stop(
    job: JobName, address: HeadAddress = None, keys: KeysFolder = None, folder: Folder = DEFAULT_FOLDER
) -> None:
    """Stop a job. Training finishes its iteration and checkpoints, so that it can be resumed."""
    head = head_at(address, keys, folder)
    head.stop(job := head.job_for(job))
    say(f"{job}: {head.job(job)['status'].lower()}")


@contextmanager
def leaving_running(head: Head, job: str) -> Iterator[None]:
    """Ctrl-C in the block ends this command, and not the job."""
    try:
        yield
    except KeyboardInterrupt:
        print(f"\nThe job goes on. To end it: {job_command('stop', head, job)}")
        raise typer.Exit(INTERRUPTED) from None


def follow(head: Head, job: str) -> None:
    """Prints a job's log to its end, and exits as the job did."""
    with leaving_running(head, job):
        for line in head.follow(job):
            say(line)
    ended = head.job(job)
    if ended["status"] == "FAILED":
        code = ended["driver_exit_code"]
        if code is None:
            raise typer.TyperException(f"the job {job} failed: {ended['message']}")
        raise typer.Exit(2 if code == 2 else 1)


def job_command(verb: str, head: Head, job: str) -> str:
    options = "--address", head.address, "--keys", head.keys.folder
    return printable(command_line("cluster", verb, job, *options))


def _print_started(plan: NodePlan, folder: Path) -> None:
    lines = [f"{'Started' if plan.is_head else 'Joined'} the cluster at {plan.head}. Logs: {folder / 'logs'}"]
    if plan.is_head:
        redis = _for_a_shell(plan.redis_url, folder)
        lines += [
            f"Runs go to {Path.cwd() / 'runs'}\n\nNext:",
            f"  export BALATRO_RL_KEYS={shlex.quote(str(plan.keys))} BALATRO_RL_REDIS={redis}",
            f"  {command_line('train', 'cluster', '--address', plan.head)}",
            f"  {command_line('replays', 'pull', 'best', '--address', plan.head)}\n",
            "It listens on loopback only. For other machines to join, start it with --host IP."
            if is_loopback(plan.host)
            else f"To add a machine, copy {plan.keys} to it and run there:\n"
            f"  {command_line('cluster', 'up', '--join', plan.head, '--keys', 'KEYS')}",
        ]
    print("\n".join(map(printable, "\n".join(lines).split("\n"))), flush=True)


def _for_a_shell(redis_url: str, folder: Path) -> str:
    """What is printed ends up in logs, so the shell reads a URL with a password from a private file."""
    if without_password(redis_url) == redis_url:
        return shlex.quote(redis_url)
    write_atomically(file := folder / "redis.url", redis_url, private=True)
    return f'"$(cat {shlex.quote(str(file))})"'


def _print_status(report: dict[str, Any]) -> None:
    say(f"Cluster at {report['address']}, with {report['redis']}")
    tables: dict[tuple[str, ...], list[list[object]]] = {
        ("on this machine", "state", "pid", "restarts"): [
            [name, "up" if service["ready"] else "down", service["pid"], service["restarts"]]
            for name, service in report["services"].items()
        ],
        ("Ray node", "role", "CPUs", "GPUs"): [
            [node["host"], "head" if node["head"] else "worker", node["cpus"], node["gpus"]]
            for node in report["nodes"]
        ],
        ("engine worker", "state", "sessions", "batched games"): [
            [each["address"], "up", each["sessions"], each["batch_games"]]
            if each["answers"]
            else [each["address"], "silent", "", ""]
            for each in report["workers"]
        ],
        ("job", "state", "run", "stage", "steps", "steps/s", "its best policy won"): [
            row for job in report["jobs"] for row in _job_rows(job)
        ],
    }
    for headings, rows in tables.items():
        if rows:
            print()
            print_table(list(headings), rows, left=(*headings[:2], "run", "stage"))
    for job in report["jobs"]:
        if job["failure"]:
            say(f"{job['name']} failed: {job['failure']}")


def _job_rows(job: dict[str, Any]) -> list[list[object]]:
    state = "waiting for CPUs" if job["waiting"] else job["status"]
    return [
        [
            job["name"],
            state if run["status"] == "running" or len(job["runs"]) == 1 else run["status"],
            run["name"],
            run["stage"] or "",
            f"{run['steps']:,}",
            "" if run["steps_per_s"] is None else f"{run['steps_per_s']:,.0f}",
            run["best"] or "",
        ]
        for run in job["runs"]
    ] or [[job["name"], state, "", "", "", "", ""]]
