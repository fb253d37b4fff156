"""Every use of a name that Ray keeps private. tests/cluster/test_ray_internals.py checks each."""

import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil

# Ray gives this resource to the head alone, which has the run folders.
HEAD_RESOURCE = "node:__internal_head__"
# Where IMPALA and APPO look for new weights in a learner's results.
WEIGHTS_AFTER_UPDATE = "_rl_module_state_after_update"
LOOPBACK = "127.0.0.1"
# How long learners wait for one whose machine has vanished. Ray's own limit is half an hour.
_LEARNER_SECONDS = 300
_DASHBOARD_MODULES = "JobHead,NodeHead,StateHead"


def without_tracker_imports() -> AbstractContextManager[object]:
    """Around `Tuner.fit`, which would import MLflow and W&B for a usage report that is never sent.

    That takes seconds, and starts MLflow's telemetry in a run that has not asked for MLflow.
    """
    return patch("ray.air._internal.usage.tag_callbacks")


def forgetting_results() -> AbstractContextManager[object]:
    """Around `Tuner.fit`, which would keep all of a trial's results in the object store until it ends."""
    from ray.air.execution._internal.actor_manager import RayActorManager

    advance = RayActorManager.next

    def advance_and_forget(manager: Any, timeout: float | None = None) -> bool:
        for futures in manager._tracked_actors_to_task_futures.values():
            futures &= manager._actor_task_events.get_futures()
        return bool(advance(manager, timeout))

    return patch.object(RayActorManager, "next", advance_and_forget)


def saving_once() -> AbstractContextManager[object]:
    """Around `Tuner.fit`, whose populations would have a trial that is saving for its pause save again.

    Tune loses count of that checkpoint, and writes the next over it while a weaker trial has yet to load it.
    """
    from ray.tune.execution.tune_controller import TuneController

    save = TuneController._schedule_trial_save

    def save_unless_saving(controller: Any, trial: Any, result: Any = None) -> Any:
        return trial.temporary_state.saving_to or save(controller, trial, result)

    return patch.object(TuneController, "_schedule_trial_save", save_unless_saving)


def raise_wandb_error(logger: Any, trial: Any) -> None:
    """Ray's W&B logger never reads how a trial's logging actor has ended, so data would be lost unnoticed."""
    import ray

    if (work := logger._trial_logging_futures.get(trial)) is not None:
        ray.get(ray.wait([work], timeout=0)[0])


@contextmanager
def settings_read_again() -> Iterator[None]:
    """Keeps to loopback, and to our token, a Ray that a user's module or notebook has imported already.

    Ray reads those variables only once, at import.
    """
    from ray._private import ray_constants
    from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]

    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()
    with patch.multiple(
        ray_constants,
        ENABLE_RAY_CLUSTER=False,
        RAY_ENABLE_UV_RUN_RUNTIME_ENV=False,
        RAY_DISABLE_FAILURE_SIGNAL_HANDLER=True,
    ):
        yield


def init_on_loopback(folder: str, on_launch: Callable[[int], None], **options: Any) -> None:
    """`ray.init` with its files in `folder`. `on_launch` gets each process, which leads its own session."""
    import ray
    from ray._private import services
    from ray.job_config import JobConfig

    # Workers find modules where this process does. Ray puts each folder in front of the one before.
    job = JobConfig(_py_driver_sys_path=[str(Path(entry).absolute()) for entry in reversed(sys.path)])
    launch = services.ConsolePopen

    def launch_apart(*arguments: object, **settings: object) -> object:
        # Out of our process group, Ray outlives a signal to the group for long enough to checkpoint.
        process = launch(*arguments, **settings, start_new_session=True)
        on_launch(process.pid)
        return process

    with (
        # Even without a dashboard, this server would ask cloud metadata addresses who we are.
        patch("ray._private.node.Node.start_api_server"),
        # The autoscaler has nothing to scale here, and would take the fixed port that a cluster's needs.
        patch("ray._private.node.Node.start_monitor"),
        patch.object(services, "ConsolePopen", launch_apart),
        # Otherwise the working folder comes first, where a user's tree.py would hide a package of RLlib's.
        patch.object(JobConfig, "_runtime_env_has_working_dir", return_value=True),
        # Ray's own handler would exit without a checkpoint.
        patch("ray._private.utils.set_sigterm_handler"),
    ):
        ray.init(address="local", job_config=job, _node_ip_address=LOOPBACK, _temp_dir=folder, **options)


def point_jobs_at(address: str, folder: str) -> None:
    """As `ray start` does. Otherwise a job on this node would dial any Ray that it finds on the machine."""
    from ray._private.utils import write_ray_address

    Path(folder).mkdir(parents=True, exist_ok=True)
    write_ray_address(address, folder)


def waits_for_resources() -> bool:
    """Whether this job has asked for room for a trial, and has none. A group's id ends with its job's."""
    import ray

    job = ray.get_runtime_context().get_job_id()
    states = {each["state"] for name, each in ray.util.placement_group_table().items() if name.endswith(job)}
    return states - {"REMOVED"} == {"PENDING"}


def start_node(is_head: bool, **parameters: Any) -> Any:
    """A node of a cluster, whose dashboard leaves out the modules that contact the outside."""
    from ray._private import ray_constants, services
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    start = services.start_ray_process

    def start_quietly(command: list[str], kind: str, *arguments: Any, **options: Any) -> Any:
        if kind == ray_constants.PROCESS_TYPE_DASHBOARD:
            command = [*command, f"--modules-to-load={_DASHBOARD_MODULES}"]
        return start(command, kind, *arguments, **options)

    with patch.object(services, "start_ray_process", start_quietly):
        return Node(RayParams(**parameters), head=is_head, shutdown_at_exit=False, spawn_reaper=False)


@contextmanager
def learners_on_rays_network(rendezvous: Path) -> Iterator[None]:
    """Around the start of several learners, which then talk only over the interface that Ray uses.

    On loopback they meet through the new file `rendezvous`: torch's TCP store listens on every interface.
    """
    import ray

    local = ray.util.get_node_ip_address() == LOOPBACK

    def join(init_method: str, **options: Any) -> None:
        _join_learners(rendezvous.as_uri() if local else init_method, **options)

    with ExitStack() as stack:
        stack.enter_context(patch("ray.train.torch.config._setup_torch_process_group", join))
        if local:  # Ray would bind every interface to find a free port.
            stack.enter_context(patch("ray.train.torch.config.get_address_and_port", lambda: (LOOPBACK, 0)))
        yield


def _join_learners(rendezvous: str, backend: str, world_rank: int, world_size: int, timeout_s: int) -> None:
    import ray
    import torch.distributed

    own = ray.util.get_node_ip_address()
    for interface, addresses in psutil.net_if_addrs().items():
        if any(each.family == socket.AF_INET and each.address == own for each in addresses):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
            os.environ.setdefault("NCCL_SOCKET_IFNAME", interface)
    torch.distributed.init_process_group(
        backend, rendezvous, timedelta(seconds=min(timeout_s, _LEARNER_SECONDS)), world_size, world_rank
    )
