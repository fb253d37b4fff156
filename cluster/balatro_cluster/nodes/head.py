"""A cluster as its users reach it: through Ray's job server on the head."""

import asyncio
import logging
import os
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

ENDED = ("SUCCEEDED", "FAILED", "STOPPED")
# How long a stopped job has to finish its iteration and checkpoint.
STOP_SECONDS = 300
_REPLY_SECONDS = 30
_POLL_SECONDS = 0.3


class Head:
    def __init__(self, address: Address, keys: Keys) -> None:
        self.address, self.keys = address, keys
        self._headers = {"Authorization": f"Bearer {keys.ray_token}"}

    def nodes(self) -> list[dict[str, Any]]:
        return list(self._call("/api/v0/nodes?limit=10000")["data"]["result"]["result"])

    def jobs(self) -> list[dict[str, Any]]:
        """Oldest first."""
        submitted = [job for job in self._call("/api/jobs/") if job["submission_id"]]
        return sorted(submitted, key=lambda job: job["start_time"] or 0)

    def job(self, name: str) -> dict[str, Any]:
        for job in self.jobs():
            if job["submission_id"] == name:
                return job
        raise ValueError(f"the cluster at {self.address} has no job {name!r}; `cluster status` lists them")

    def submit(
        self, stem: str, entrypoint: str, variables: Mapping[str, str], files: Path | None = None
    ) -> str:
        """Returns the job's name. `files` become its working directory."""
        self.jobs()
        name = f"{stem}-{secrets.token_hex(3)}"
        environment: dict[str, Any] = {
            # From each node's PATH. Ray would not quote its own full path, which may have spaces.
            "py_executable": "python",
            "env_vars": {"RAY_JOB_STOP_WAIT_TIME_S": str(STOP_SECONDS), **variables},
            **({"working_dir": str(files)} if files else {}),
        }
        with self._sdk() as client:
            client.submit_job(entrypoint=entrypoint, submission_id=name, runtime_env=environment)
        return name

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
                reply = method(
                    session, self.address.jobs_url + path, headers=self._headers, timeout=_REPLY_SECONDS
                )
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
            except (RuntimeError, aiohttp.ClientError) as error:
                cause = str(error).strip().rpartition("\n")[2]
                raise ConnectionError(f"the cluster at {self.address} failed: {cause}") from error
