"""A `train` command on its way to a cluster, where it runs as a Ray job."""

import os
import re
import shlex
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

import balatro_policies
from balatro_cluster.experiments.files import find_experiment, load_study
from balatro_cluster.experiments.schema import flattened, split_list
from balatro_cluster.nodes.head import ENDED, Head, NotOnHead, job_name, last_words
from balatro_cluster.nodes.job_records import JobRecord, JobsFolder
from balatro_cluster.nodes.pull import fetch
from balatro_cluster.nodes.sent_files import Parcel, classes_of, module_digest, user_module
from balatro_envs.plugins import FOLDERS_VARIABLE, is_class_name, search_folder
from balatro_envs.replays.format import find_runs
from balatro_policies.lessons import check_replays
from balatro_policies.loading import AGENTS, without_search

_FILE = "submission.json"
_POLL_SECONDS = 0.5
_SOURCE = re.compile(r"start_from|stages\.[\w-]+\.(teacher|replays|games)")

Settings = dict[str, Any]
"""An experiment's values by their dotted keys."""


class Submission(BaseModel):
    """Its paths are the head's."""

    model_config = ConfigDict(extra="forbid")

    version: Literal[2] = 2
    job: str
    home: Path
    """The folder in which `cluster up` was run."""
    jobs: JobsFolder
    arguments: list[str]
    resume: Path | None
    out: Path
    redis: str | None
    program: str
    options: list[str]
    """How the user calls balatro-rl, and the options with which they reach this cluster."""

    def command_line(self, *words: object) -> str:
        """A command for this cluster, as the user would type it on their own machine."""
        return shlex.join([self.program, *map(str, words), *self.options])

    @classmethod
    def received(cls) -> Self:
        """In the job, which then goes on in the head's own folder."""
        try:
            sent = cls.model_validate_json(Path(_FILE).read_bytes())
        except (FileNotFoundError, ValidationError):
            raise ValueError(
                "this job was sent by another release of balatro-rl than the cluster's"
            ) from None
        os.chdir(sent.home)
        return sent


def submit(
    head: Head, entrypoint: str, arguments: Sequence[str], resume: Path | None, out: Path, **fields: Any
) -> str:
    """Sends the experiment with what it needs, and returns the job's name. Bad input is refused first."""
    with tempfile.TemporaryDirectory() as folder:
        parcel = Parcel(Path(folder))
        if resume is None:
            path = find_experiment(arguments[0])
            experiments, arguments = list(_new(path, arguments[1:])), [str(path), *arguments[1:]]
            parcel.add_path(str(path), [path])
        else:
            experiments = list(_resumed(head, [out / resume, resume], arguments))
        for key, value in dict.fromkeys(pair for settings in experiments for pair in _texts(settings)):
            _pack(parcel, key, value)
        for settings in experiments:
            _check_reward_is_on_workers(head, settings)
        places, job = head.ask("places"), job_name(resume.name if resume else path.stem)
        submission = Submission(
            job=job,
            home=places["home"],
            jobs=JobsFolder(path=places["jobs"]),
            arguments=list(arguments),
            resume=resume,
            out=out,
            **fields,
        )
        (parcel.folder / _FILE).write_text(submission.model_dump_json(), encoding="utf-8")
        # A module that was not sent may be in the head's own folder.
        head.submit(job, entrypoint, {FOLDERS_VARIABLE: places["home"]}, parcel.folder)
    return job


def wait_until_begun(head: Head, job: str) -> None:
    """Only the job can check its experiment against the cluster. Raises its refusal, if it has one."""
    while True:
        status = head.job(job)  # Asked first: a job that has ended has its last record.
        record = JobRecord(**head.ask("jobs")["jobs"].get(job, {}))
        if record.folders:
            return
        if status["status"] in ENDED:
            raise ValueError(record.failure or f"the job {job} ended before it began: {last_words(status)}")
        time.sleep(_POLL_SECONDS)


def _new(path: Path, overrides: Sequence[str]) -> Iterator[Settings]:
    study = load_study(path, overrides)
    for _, experiment in study.points:
        yield flattened(experiment.model_dump(mode="json")) | (study.space if study.is_search else {})


def _resumed(head: Head, paths: Sequence[Path], overrides: Sequence[str]) -> Iterator[Settings]:
    """What the run has still to use. It is not checked here, where its classes may be unknown."""
    changes = {key.strip(): value.strip() for key, _, value in (each.partition("=") for each in overrides)}
    for path in paths:
        with suppress(NotOnHead):
            state = head.ask("files", name=str(path))["state"]
            tree = yaml.safe_load(fetch(head, str(path), "experiment.yaml"))
            if state.get("modules"):
                search_folder(Path(state["modules"]))
            if state.get("steps"):
                tree.pop("start_from", None)
                stages = list(tree.get("stages") or ())
                for name in stages[: stages.index(state["stage"]) if state.get("stage") in stages else 0]:
                    del tree["stages"][name]
            yield flattened(tree) | state.get("space", {}) | changes
            return


def _texts(settings: Settings) -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        values = split_list(value) if key == "callbacks" and isinstance(value, str) else value
        yield from ((key, str(each)) for each in (values if isinstance(values, list) else [values]) if each)


def _pack(parcel: Parcel, key: str, text: str) -> None:
    """A path that this machine does not have is left for the cluster to find."""
    if key.endswith(".teacher"):
        text = without_search(text)
    if not (_SOURCE.fullmatch(key) and Path(text).expanduser().exists()):
        parcel.add_classes([text] if is_class_name(text) else [])
        return
    path = Path(text).expanduser()
    try:
        if key.endswith(".replays"):
            parcel.add_path(text, find_runs([path]))
            check_replays(path)
        elif key.endswith(".games"):
            from balatro_policies.selfplay.sources import source_files  # It brings pyarrow.

            parcel.add_path(text, source_files(path))
        elif text not in AGENTS:
            from balatro_policies.saved import policy_file  # It brings torch.

            parcel.add_path(text, [policy_file(path)])
            parcel.add_classes(classes_of(balatro_policies.load(path)))
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from error


def _check_reward_is_on_workers(head: Head, settings: Settings) -> None:
    """Engine workers serve every job and client alike, so they run no code that one of them sends."""
    texts = list(_texts(settings))
    if ("backend", "workers") not in texts or settings.get("workers.addresses"):
        return
    for reward in (text for key, text in texts if key == "env.custom_reward" and is_class_name(text)):
        top = re.split(r"[.:]", reward)[0]
        theirs = head.ask("module", module=top)["digest"]
        if theirs is None or (user_module(top) and theirs != module_digest(top)):
            raise ValueError(
                f"env.custom_reward: engine workers run no code that is sent to them, and the cluster has "
                f"{'no' if theirs is None else 'another'} {top}; add backend=local, or install {top} on "
                "each machine and start the cluster again"
            )
