"""What `cluster status` reports."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import redis

from balatro_cluster.keys import Keys
from balatro_cluster.nodes.head import ENDED, Head, last_words
from balatro_cluster.nodes.job_records import JobRecord
from balatro_cluster.nodes.supervisor import NodeState
from balatro_cluster.sessions.cache import REDIS_SECONDS
from balatro_cluster.store.redis import connect, location_of
from balatro_cluster.workers import SessionError
from balatro_cluster.workers.registry import live_workers
from balatro_cluster.workers.sockets import WorkerLost, ask_once

_WORKER_SECONDS = 3


def cluster_status(head: Head, redis_url: str, local: NodeState | None) -> dict[str, Any]:
    """`problems` is empty if the head, Redis and this machine's own services are well."""
    report: dict[str, Any] = {"address": str(head.address), "services": {}, "nodes": [], "jobs": []}
    problems = ["this machine's services are still starting"] if local and local.starting else []
    for name, service in local.services.items() if local else ():
        report["services"][name] = service.model_dump()
        if not service.ready:
            problems.append(f"{name} is not running on this machine")
    try:
        alive = [node for node in head.nodes() if node["state"] == "ALIVE"]
        for node in sorted(alive, key=lambda node: (not node["is_head_node"], node["node_ip"])):
            cpus, gpus = (int(node["resources_total"].get(kind, 0)) for kind in ("CPU", "GPU"))
            report["nodes"].append(
                {"host": node["node_ip"], "head": node["is_head_node"], "cpus": cpus, "gpus": gpus}
            )
        jobs = head.jobs()
        report["jobs"] = [_job_status(job, JobRecord()) for job in jobs]  # In case the file server is down.
        records = head.ask("jobs")["jobs"]
        report["jobs"] = [
            _job_status(job, JobRecord(**records.get(job["submission_id"], {}))) for job in jobs
        ]
    except (OSError, ValueError) as error:
        problems.append(str(error))
    client, addresses = connect(redis_url, REDIS_SECONDS, head.keys), []
    try:
        addresses = live_workers(client)
    except redis.RedisError as error:
        problems.append(f"cannot use {location_of(client)}: {error}")
    workers = worker_statuses(addresses, head.keys)
    return report | {"redis": location_of(client), "workers": workers, "problems": problems}


def _job_status(job: dict[str, Any], record: JobRecord) -> dict[str, Any]:
    ended = job["status"] in ENDED
    for run in record.runs:
        if ended or record.waiting:
            run.steps_per_s = None
        if ended and run.status == "running":
            run.status = "killed"
    causes = [record.failure, *(run.failure for run in record.runs), last_words(job)]
    return {
        "name": job["submission_id"],
        "status": job["status"].lower(),
        "waiting": record.waiting and not ended,
        "failure": next(filter(None, causes), None) if job["status"] == "FAILED" else None,
        "runs": [run.model_dump() for run in record.runs],
    }


def worker_statuses(addresses: list[str], keys: Keys | None) -> list[dict[str, Any]]:
    with ThreadPoolExecutor(32) as threads:
        return list(threads.map(lambda address: _worker_status(address, keys), addresses))


def _worker_status(address: str, keys: Keys | None) -> dict[str, Any]:
    try:
        reply, _ = ask_once(address, keys, {"op": "status"}, _WORKER_SECONDS)
    except (WorkerLost, SessionError):
        return {"address": address, "answers": False, "sessions": None, "batch_games": None}
    return {"address": address, "answers": True} | {key: reply[key] for key in ("sessions", "batch_games")}
