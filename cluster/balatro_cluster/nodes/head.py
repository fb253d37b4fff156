"""A cluster as its users reach it: through Ray's job server on the head, and our file server beside it."""

import asyncio
import logging
import os
import re
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import requests

from balatro_cluster.keys import Keys
from balatro_cluster.nodes.address import Address
from balatro_cluster.runtime.local_ray import QUIET_RAY
from balatro_cluster.sessions.protocol import Code, Json, SessionError
from balatro_cluster.workers.sockets import WorkerLost, ask_once

ENDED = ("SUCCEEDED", "FAILED", "STOPPED")
# How long a stopped job has to finish its iteration and checkpoint.
STOP_SECONDS = 300
_REPLY_SECONDS = 30
_POLL_SECONDS = 0.3


class NotOnHead(ValueError):
    """The head has no such run or file."""


def job_name(stem: str) -> str:
    safe = re.sub(r"[^A-Za-z0-9]+", "-", stem).strip("-")[:40]
    return f"{safe or 'job'}-{secrets.token_hex(3)}"


def last_words(job: dict[str, Any]) -> str:
    """Why a job has ended, as Ray has it: its own reason, and then the end of the job's log."""
    return str(job["message"] or "").strip().rpartition("\n")[2].removeprefix("error: ")


class Head:
    def __init__(self, address: Address, keys: Keys, seconds: float = _REPLY_SECONDS) -> None:
        self.address, self.keys, self._seconds = address, keys, seconds
        self._headers = {"Authorization": f"Bearer {keys.ray_token}"}

    def nodes(self) -> list[dict[str, Any]]:
        return list(self._call("/api/v0/nodes?limit=10000")["data"]["result"]["result"])

    def jobs(self) -> list[dict[str, Any]]:
        """Oldest first."""
        submitted = [job for job in self._call("/api/jobs/") if job["submission_id"]]
        return sorted(submitted, key=lambda job: job["start_time"] or 0)

    def job_for(self, name: str) -> str:
        """The job of that name, or else the latest that has trained the run or the search of that name."""
        jobs = [job["submission_id"] for job in self.jobs()]
        if name in jobs:
            return name
        records = self.ask("jobs")["jobs"]
        for job in reversed(jobs):
            if any(name in (path, Path(path).name) for path in records.get(job, {}).get("folders", ())):
                return str(job)
        raise ValueError(
            f"the cluster at {self.address} has no job or run {name!r}; `cluster status` lists them"
        )

    def ask(self, op: str, **fields: object) -> Json:
        """A request to the file server. Any bytes of the reply are under `data`."""
        request = {"op": op, "token": self.keys.ray_token, **fields}
        try:
            reply, binary = ask_once(self.address.files_url, self.keys, request, self._seconds)
        except WorkerLost as error:
            raise ConnectionError(f"cannot reach the cluster's file server at {error}") from None
        except SessionError as error:
            raise (NotOnHead if error.code == Code.UNKNOWN_SESSION else ValueError)(str(error)) from None
        return reply | {"data": b"".join(binary)}

    def job(self, name: str) -> dict[str, Any]:
        for job in self.jobs():
            if job["submission_id"] == name:
                return job
        raise ValueError(f"the cluster at {self.address} has no job {name!r}; `cluster status` lists them")

    def submit(self, name: str, entrypoint: str, variables: Mapping[str, str], files: Path) -> None:
        """`files` become the job's working directory, on every node."""
        self.jobs()
        environment: dict[str, Any] = {
            # From each node's PATH. Ray would not quote its own full path, which may have spaces.
            "py_executable": "python",
            "env_vars": {"RAY_JOB_STOP_WAIT_TIME_S": str(STOP_SECONDS), **variables},
            "working_dir": str(files),
        }
        with self._sdk() as client:
            client.submit_job(entrypoint=entrypoint, submission_id=name, runtime_env=environment)

    def follow(self, name: str) -> Iterator[str]:
        """The lines of a job's log, from its start until the job ends."""
        self.job(name)
        with self._sdk() as client, asyncio.Runner() as runner:
            pieces, rest = client.tail_job_logs(name), ""

            async def next_piece() -> Any:
                return await anext(pieces, None)

            while (piece := runner.run(next_piece())) is not None:
                *lines, rest = (rest + piece).split("\n")
                yield from lines
        if rest:
            yield rest

    def stop(self, name: str, wait: bool = True) -> None:
        if self.job(name)["status"] not in ENDED:
            self._call(f"/api/jobs/{name}/stop", requests.Session.post)
        deadline = time.monotonic() + STOP_SECONDS + _REPLY_SECONDS
        while wait and self.job(name)["status"] not in ENDED:
            if time.monotonic() > deadline:
                raise TimeoutError(f"the job {name} has not stopped")
            time.sleep(_POLL_SECONDS)

    def _call(self, path: str, method: Callable[..., requests.Response] = requests.Session.get) -> Any:
        try:
            with requests.Session() as session:
                session.trust_env = False  # The token is not for a proxy.
                url = self.address.jobs_url + path
                reply = method(session, url, headers=self._headers, timeout=self._seconds)
            if reply.status_code in (401, 403):
                raise PermissionError(f"the cluster at {self.address} has other keys than {self.keys.folder}")
            reply.raise_for_status()
            return reply.json()
        except (requests.ConnectionError, requests.Timeout):
            raise ConnectionError(f"no cluster answers at {self.address.jobs_url}") from None
        except requests.RequestException as error:
            raise ConnectionError(f"{self.address.jobs_url} is not a working Ray head: {error}") from None

    @contextmanager
    def _sdk(self) -> Iterator[Any]:
        import aiohttp

        # Ray lets its own variables win over the address that it is given.
        ours = {"RAY_API_SERVER_ADDRESS": self.address.jobs_url, "no_proxy": self.address.host}
        with patch.dict(os.environ, QUIET_RAY | ours, RAY_AUTH_TOKEN=self.keys.ray_token):
            from ray.job_submission import JobSubmissionClient

            for name in "ray.dashboard.modules.dashboard_sdk", "ray.dashboard.modules.job.sdk", "ray":
                logging.getLogger(name).setLevel(logging.ERROR)
            try:
                yield JobSubmissionClient(self.address.jobs_url, headers=dict(self._headers))
            except (requests.RequestException, aiohttp.ClientConnectionError) as error:
                raise ConnectionError(f"the cluster at {self.address} has stopped answering") from error
            except (RuntimeError, aiohttp.ClientError) as error:
                cause = str(error).strip().rpartition("\n")[2]
                raise ConnectionError(f"the cluster at {self.address} failed: {cause}") from error
