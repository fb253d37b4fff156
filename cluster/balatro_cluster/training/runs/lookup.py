"""The runs on a cluster's head, by the names that users give them."""

import json
from pathlib import Path

from balatro_cluster.nodes.job_records import JobsFolder
from balatro_cluster.sessions.protocol import Code, Json, SessionError
from balatro_cluster.training.runs.folder import RUN_FILE, SEARCH_FILE, is_run_or_search, is_training
from balatro_cluster.training.runs.summary import as_text, summarise


class HeadRuns:
    """A name is only ever looked up in a listing, and never joined to a path."""

    def __init__(self, home: Path, jobs: JobsFolder) -> None:
        self._home, self._jobs = home, jobs

    def summaries(self) -> list[Json]:
        folders = {name: path for name, path in self.folders().items() if (path / RUN_FILE).is_file()}
        return [
            run.as_dict() | {"name": name, "path": as_text(run.path)}
            for name, run in zip(folders, summarise(folders.values()), strict=True)
        ]

    def find(self, name: str) -> Json:
        """A run stands for itself, and a job or a search for all its runs."""
        folders, record = self.folders(), self._jobs.records().get(name)
        paths = [*map(Path, record.folders)] if record else [self.folder(name)]
        # Asked first: a search that has ended adds no more runs.
        training = any(map(is_training, paths))
        for search in [path for path in paths if (path / SEARCH_FILE).is_file()]:
            paths += [search.parent / run for run in json.loads((search / SEARCH_FILE).read_bytes())["runs"]]
        found = {name: as_text(path.name) for name, path in folders.items() if path in paths}
        return {"folders": found, "training": training}

    def folders(self) -> dict[str, Path]:
        """Those in `runs` by name, and by their whole path those that jobs have put elsewhere."""
        runs = self._home / "runs"
        elsewhere = [Path(path) for record in self._jobs.records().values() for path in record.folders]
        return {
            as_text(path.name if path.parent == runs else path): path
            for path in [*sorted(runs.glob("*")), *elsewhere]
            if is_run_or_search(path)
        }

    def folder(self, name: str) -> Path:
        folders, name = self.folders(), name.rstrip("/")
        if name in folders:
            return folders[name]
        found = [path for path in folders.values() if name == path.name or self._home / name == path]
        if len(found) > 1:
            raise SessionError(
                Code.BAD_REQUEST, f"{name} may be {' or '.join(map(as_text, found))}; say which"
            )
        if not found:
            raise SessionError(
                Code.UNKNOWN_SESSION, f"the cluster has no run {name!r}; `runs list --address` lists them"
            )
        return found[0]
