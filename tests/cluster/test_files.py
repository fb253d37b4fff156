"""What goes out to a cluster and what comes home, against a real file server on loopback. No Ray."""

import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from unittest.mock import Mock

import pytest

from balatro_cluster.evaluation.runners import agent_at
from balatro_cluster.experiments.files import (
    dump_experiment,
    load_experiment,
)
from balatro_cluster.keys import Keys
from balatro_cluster.nodes import pull as pulling
from balatro_cluster.nodes import sent_files
from balatro_cluster.nodes.address import Address
from balatro_cluster.nodes.head import Head, NotOnHead
from balatro_cluster.nodes.health import file_server_answers
from balatro_cluster.nodes.job_records import JobRecord, JobsFolder
from balatro_cluster.nodes.pull import fetch, pull
from balatro_cluster.store import open_store
from balatro_cluster.training.launch import submission
from balatro_cluster.training.launch.submission import submit
from balatro_cluster.training.runs import server
from balatro_cluster.training.runs.folder import RunFolder
from balatro_envs.files import write_atomically
from tests.own_modules import working_in
from tests.support import ROOT, free_port, wait_until
from tests.training.test_runs import state

REWARD = """
from balatro_envs import RewardTerm
class Thrift(RewardTerm):
    def amount(self, before, after):
        return 1
"""


class FileHead(Head):
    """A head with no Ray. What would have been submitted is kept in `sent`."""

    def __init__(self, folder, keys):
        super().__init__(Address("127.0.0.1", free_port() - 3), keys)
        self.home, self.sent = folder / "head", folder / "sent"
        self.run = shutil.copytree(ROOT / "tests/samples/run-1", self.home / "runs/run-1")
        self.records, self.store = JobsFolder(path=folder / "jobs"), open_store(self.home)
        self.start()

    def start(self):
        self._stop, files = (
            threading.Event(),
            server.FileServer(self.home, self.records.path, self.keys, self.store),
        )
        self._thread = threading.Thread(target=files.serve, args=(self.address.files_url, self._stop))
        self._thread.start()
        wait_until(self._answers, "the file server")

    def _answers(self):
        with suppress(ConnectionError):
            return file_server_answers(self.address, self.keys, 0)

    def end(self):
        self._stop.set()
        self._thread.join()

    def submit(self, name, entrypoint, variables, files):
        shutil.copytree(files, self.sent)

    def change_state(self, **changes):
        write_atomically(self.run / "run.json", json.dumps(state(self.run) | changes))

    def add_checkpoint(self, name):
        old = state(self.run)["checkpoint"]
        (self.run / old).rename(self.run / "checkpoints" / name)
        self.change_state(checkpoint=f"checkpoints/{name}")


@pytest.fixture
def head(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "_TICK_SECONDS", 0.02)
    monkeypatch.setattr(pulling, "_POLL_SECONDS", 0.02)
    (keys := Keys(tmp_path / "keys")).generate()
    yield (made := FileHead(tmp_path, keys))
    made.end()


@pytest.fixture
def copy(tmp_path):
    return tmp_path / "laptop/run-1"


@pytest.fixture
def remote(cli, head, copy):
    return lambda *words: cli(
        *words, "--address", head.address, "--keys", head.keys.folder, "--out", copy.parent
    )


def files_of(run):
    found = (path for path in run.rglob("[!.]*") if path.is_file() and path.name != "run.json")
    return {str(path.relative_to(run)): path.read_bytes() for path in found}


def assert_resumable(run):
    with RunFolder(run) as folder:
        folder.continuation(["stages.improve.steps=1e6"])


def test_a_pulled_run_is_whole_and_resumable(remote, head, copy, monkeypatch):
    monkeypatch.setattr(server, "_PIECE_BYTES", 5000)
    (head.run / "checkpoints/half-written").mkdir()
    (head.run / "checkpoints/half-written/position.json").write_text("{")
    assert remote("runs", "pull", "run-1") == (0, f"Pulled {copy}\n", "")
    shutil.rmtree(head.run / "checkpoints/half-written")
    assert files_of(copy) == files_of(head.run) and state(copy) == state(head.run)
    assert_resumable(copy)


def test_a_copy_with_a_record_of_version_1_is_brought_up_to_date(head, copy):
    copy.mkdir(parents=True)
    shutil.copy(ROOT / "tests/samples/pulled-1.json", copy / ".pulled.json")
    (copy / "gone.txt").touch()
    pull(head, ["run-1"], copy.parent)
    assert files_of(copy) == files_of(head.run)


def test_the_clusters_runs_are_listed_as_they_are_there(cli, remote, head):
    assert remote("runs", "list", "--json").out == cli("runs", "list", "--json", "--out", head.run.parent).out
    shutil.copytree(head.run, head.run.with_name(os.fsdecode(b"caf\xe9")))
    assert [line.split()[0] for line in remote("runs", "list").out.splitlines()[1:]] == ["caf\\xe9", "run-1"]
    assert remote("runs", "pull", "caf\\xe9").status == 0


def test_a_second_pull_sends_only_changes_and_deletes_only_its_own_files(head, copy, monkeypatch):
    pull(head, ["run-1"], copy.parent)
    (copy / "notes.txt").write_text("mine")
    with (head.run / "metrics.jsonl").open("a") as curves:
        curves.write('{"steps": 256}\n')
    (head.run / "latest.safetensors").unlink()
    received, ask = [], head.ask
    monkeypatch.setattr(
        head, "ask", lambda *op, **fields: received.append(ask(*op, **fields)) or received[-1]
    )
    with (copy / "metrics.jsonl").open() as reader:  # As TensorBoard holds its files.
        reader.read()
        pull(head, ["run-1"], copy.parent)
        assert reader.read() == '{"steps": 256}\n'
    assert b"".join(reply["data"] for reply in received) == b'{"steps": 256}\n'
    (head.run / "metrics.jsonl").write_text('{"steps": 64}\n')  # A restart cuts the curves back.
    head.add_checkpoint("new")
    pull(head, ["run-1"], copy.parent)
    assert files_of(copy) == files_of(head.run) | {"notes.txt": b"mine"}


def flip_a_bit(path):
    """As a failing disk would, with no change of size or time."""
    before, data = path.stat(), bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_pull_mends_whatever_is_damaged_in_the_copy(head, copy):
    pull(head, ["run-1"], copy.parent)
    for damaged in [], ["run.json"], [pulling.RECORD_FILE]:
        flip_a_bit(copy / "best.safetensors")
        os.truncate(copy / "latest.safetensors", 100)
        with (copy / "metrics.jsonl").open("a") as curves:
            curves.write("more")
        for name in damaged:
            os.truncate(copy / name, 20)
        pull(head, ["run-1"], copy.parent)
        assert files_of(copy) == files_of(head.run) and state(copy) == state(head.run)


def test_a_damaged_state_is_no_reason_to_overwrite_another_run(head, copy):
    pull(head, ["run-1"], copy.parent)
    (copy / "run.json").write_text("{")
    own = shutil.copytree(copy / state(head.run)["checkpoint"], copy / "checkpoints/trained-here")
    with pytest.raises(ValueError, match="has been trained on here"):
        pull(head, ["run-1"], copy.parent)
    shutil.rmtree(own)
    head.change_state(starts=[{"time": "another"}])
    with pytest.raises(ValueError, match="a copy of another run"):
        pull(head, ["run-1"], copy.parent)


def test_stored_games_are_sent_once_and_go_when_the_run_drops_them(head, copy, monkeypatch):
    games = [head.run / f"games/{number}.parquet" for number in range(4)]
    for file in games[:3]:
        write_atomically(file, os.urandom(1000))
    ask, read = head.ask, []

    def training_meanwhile(op, **fields):
        if op == "read":
            read.append(fields["file"])
            games[0].unlink(missing_ok=True)
        return ask(op, **fields)

    monkeypatch.setattr(head, "ask", training_meanwhile)
    pull(head, ["run-1"], copy.parent)
    assert files_of(copy) == files_of(head.run)
    read.clear()
    games[1].unlink()
    write_atomically(games[3], os.urandom(1000))
    pull(head, ["run-1"], copy.parent)
    assert files_of(copy) == files_of(head.run) and read == ["games/3.parquet"]


def test_a_file_that_grows_on_its_way_is_hashed_and_listed_once(head, copy, monkeypatch):
    (big := head.run / "big").write_bytes(bytes(2_000_000))
    monkeypatch.setattr(server, "_PIECE_BYTES", 200_000)
    monkeypatch.setattr(server, "contents", listing := Mock(wraps=server.contents))
    ask, hashed = head.ask, []

    def growing(op, **fields):
        hashed.extend([fields["offset"]] if op == "digest" else [])
        with big.open("ab") as file:
            file.write(b"+")
        return ask(op, **fields)

    monkeypatch.setattr(head, "ask", growing)
    pull(head, ["run-1"], copy.parent)
    assert big.read_bytes().startswith(pulled := (copy / "big").read_bytes()) and len(pulled) > 2_000_000
    assert (hashed, listing.call_count) == ([len(pulled)], 1)


def test_a_file_that_is_replaced_on_its_way_is_not_mixed_with_the_new_one(head, copy, monkeypatch):
    (big := head.run / "big").write_bytes(bytes(400_000))
    monkeypatch.setattr(server, "_PIECE_BYTES", 200_000)
    ask, newer = head.ask, [b"1" * 400_001]

    def replacing(op, **fields):
        if fields.get("file") == "big" and fields["offset"] and newer:
            write_atomically(big, newer.pop())
        return ask(op, **fields)

    monkeypatch.setattr(head, "ask", replacing)
    pull(head, ["run-1"], copy.parent)
    assert not newer and files_of(copy) == files_of(head.run)


def test_a_transfer_that_breaks_at_any_point_leaves_a_sound_copy(head, copy, monkeypatch):
    pull(head, ["run-1"], copy.parent)
    before = files_of(copy)
    head.add_checkpoint("new")
    (head.run / "best.safetensors").write_bytes(os.urandom(len(before["best.safetensors"])))
    monkeypatch.setattr(server, "_PIECE_BYTES", len(before["best.safetensors"]) // 2)
    after, ask, breaks = files_of(head.run), head.ask, 0

    def breaking(*op, **fields):
        if next(requests, None) is None:
            raise ConnectionError
        return ask(*op, **fields)

    monkeypatch.setattr(head, "ask", breaking)
    while files_of(copy) != after:
        requests = iter(range(breaks))
        try:
            pull(head, ["run-1"], copy.parent)
        except ConnectionError:
            breaks += 1
        assert all(data in (before.get(name), after.get(name)) for name, data in files_of(copy).items())
        assert_resumable(copy)
    assert breaks > 4


def test_a_checkpoint_that_is_replaced_during_a_pull_is_fetched_anew(head, copy, monkeypatch):
    ask, names = head.ask, ["newer"]

    def training_meanwhile(op, **fields):
        if op == "read" and names:
            head.add_checkpoint(names.pop())
        return ask(op, **fields)

    monkeypatch.setattr(head, "ask", training_meanwhile)
    pull(head, ["run-1"], copy.parent)
    assert state(copy)["checkpoint"] == "checkpoints/newer" and files_of(copy) == files_of(head.run)


def test_a_copy_needs_neither_the_clusters_storage_nor_its_redis(head, copy, tmp_path):
    theirs = [f"checkpoint.storage={tmp_path / 'bucket'}", f"redis=unix://{tmp_path / 'redis'}"]
    config = head.run / "experiment.yaml"
    plain = load_experiment(config)
    config.write_text(dump_experiment(load_experiment(config, theirs)))
    shutil.move(head.run / state(head.run)["checkpoint"], tmp_path / "bucket/run-1/step-1")
    head.change_state(storage=(tmp_path / "bucket").as_uri(), checkpoint="run-1/step-1")
    pull(head, ["run-1"], copy.parent)
    shutil.rmtree(tmp_path / "bucket")
    assert load_experiment(copy / "experiment.yaml") == plain
    assert_resumable(copy)


def test_following_outlasts_the_servers_restart_and_ends_with_the_training(head, copy, caplog):
    head.change_state(status="running")
    with ThreadPoolExecutor() as threads, RunFolder(head.run):
        pull(head, ["run-1"], copy.parent)
        assert state(copy)["status"] == "interrupted"  # Nothing keeps this copy current.
        following = threads.submit(pull, head, ["run-1"], copy.parent, follow=True)
        wait_until(lambda: state(copy)["status"] == "running", "the copy to be live")
        head.end()
        wait_until(lambda: "still trying" in caplog.text, "the warning")
        head.start()
        (head.run / "error.txt").write_text("late")
        head.change_state(status="failed")
    assert following.result() == [copy] and state(copy)["status"] == "failed"
    assert (copy / "error.txt").read_text() == "late"


def test_a_job_or_a_search_stands_for_its_runs_wherever_they_are(head, copy, tmp_path):
    elsewhere = shutil.copytree(head.run, tmp_path / "big disk/far-1")
    head.records.write("far-0a0a0a", JobRecord(folders=[str(elsewhere), str(head.run)]))
    (search := head.run.with_name("search-1")).mkdir()
    (search / "search.json").write_text(json.dumps({"version": 1, "runs": ["run-1"]}))
    for name, folders in [
        ("far-0a0a0a", {"far-1", "run-1"}),
        ("search-1", {"search-1", "run-1"}),
        ("far-1", {"far-1"}),
        (str(elsewhere), {"far-1"}),
        ("runs/run-1/", {"run-1"}),
    ]:
        assert {path.name for path in pull(head, [name], copy.parent)} == folders


def test_nothing_outside_a_run_is_served(remote, head, copy):
    shutil.copytree(head.run, head.home / "private")
    (head.run / "link").symlink_to(head.keys.folder / "ray.token")
    (head.run / "linked").symlink_to(head.keys.folder)
    for name in "../private", "private", str(head.home / "private"), "run-1/checkpoints", "..", "":
        status, _, err = remote("runs", "pull", name)
        assert status == 2 and "the cluster has no run" in err
    for file in "../../private/run.json", str(head.keys.folder / "ray.token"), "link", "linked/ray.token":
        with pytest.raises(NotOnHead):
            fetch(head, "run-1", file)
    with pytest.raises(ValueError, match="`job` of results"):
        head.ask("results", job="../keys/ray")
    assert not copy.parent.exists()


def test_an_engine_workers_client_is_not_served(head, tmp_path):
    (other := Keys(tmp_path / "other")).generate()
    with pytest.raises(ConnectionError, match="file server"):
        Head(head.address, other).ask("runs")
    for name in "server.key", "client.key_secret":
        shutil.copy(head.keys.folder / name, other.folder)
    with pytest.raises(ValueError, match=r"another ray\.token"):
        Head(head.address, other).ask("runs")


def test_a_pull_overwrites_no_run_that_was_trained_here(remote, head, copy):
    shutil.copytree(head.run, copy)
    assert "is not a copy" in remote("runs", "pull", "run-1").err
    shutil.rmtree(copy)
    remote("runs", "pull", "run-1")
    resumed = state(copy) | {"starts": [*state(copy)["starts"], {"time": "later"}]}
    (copy / "run.json").write_text(json.dumps(resumed))
    assert "has been trained on here" in remote("runs", "pull", "run-1").err and state(copy) == resumed


def test_eval_takes_the_clusters_run_unless_this_machine_has_its_own(head, copy, monkeypatch, caplog):
    monkeypatch.setenv("BALATRO_RL_KEYS", str(head.keys.folder))
    found = [agent_at(name, copy.parent, str(head.address)) for name in ("run-1", "greedy", "nobody")]
    assert found == [copy, "greedy", "nobody"] and files_of(copy) == files_of(head.run)
    (copy / pulling.RECORD_FILE).unlink()
    head.change_state(starts=[{"time": "another"}])
    assert agent_at("run-1", copy.parent, str(head.address)) == copy and "machine's own run" in caplog.text


def test_the_replays_commands_read_the_clusters_leaderboard(cli, remote, head, tmp_path, monkeypatch):
    assert f"No wins found in the cluster at {head.address}" in remote("replays", "list").out
    shutil.copy(ROOT / "tests/samples/store-1.sqlite", head.home / "leaderboard.sqlite")
    folder = tmp_path / "best"
    for command in ["list", "--json"], ["show"], ["pull", folder], ["export", "--html", folder / "pages"]:
        there, written = cli("replays", *command, "--out", head.home), files_of(folder)
        shutil.rmtree(folder, ignore_errors=True)
        with monkeypatch.context() as patch:
            patch.setenv("BALATRO_RL_REDIS", f"unix://{tmp_path}/another")
            assert remote("replays", *command) == there and there.status == 0 and "No wins" not in there.out
        assert files_of(folder) == written
        shutil.rmtree(folder, ignore_errors=True)
    assert remote("replays", "show", "--move", 1).out != remote("replays", "show", "--move", 2).out
    assert "there is no move 999" in remote("replays", "show", "--move", 999).err
    assert "give one of them" in remote("replays", "list", "--redis", f"unix://{tmp_path}/another").err


@pytest.mark.parametrize(
    ("status", "record", "refusal"),
    [
        ("RUNNING", JobRecord(folders=["runs/a-1"], waiting=True), ""),
        ("FAILED", JobRecord(failure="the cluster has 6"), "error: the cluster has 6\n"),
        ("FAILED", JobRecord(), "ended before it began: no python\n"),
    ],
)
def test_a_detached_job_is_submitted_only_once_it_has_begun(
    remote, head, monkeypatch, status, record, refusal
):
    statuses = ["PENDING", "RUNNING", status]

    def job(_, name):
        if len(statuses) == 1:
            head.records.write(name, record)
        return {"status": statuses.pop(0), "message": "no python"}

    monkeypatch.setattr(submission, "_POLL_SECONDS", 0)
    monkeypatch.setattr(Head, "submit", lambda *_: None)
    monkeypatch.setattr(Head, "job", job)
    done = remote("train", "first-blind", "--detach")
    assert (done.status, "Submitted" in done.out) == (2 if refusal else 0, not refusal)
    assert done.err.endswith(refusal) and not statuses


@pytest.fixture
def send(head, tmp_path):
    files = {
        "mine.yaml": "env: {custom_reward: 'my_reward:Thrift'}\n",
        "my_reward.py": REWARD + "def later():\n    import json, my_tables.prices\n",
        "json.py": "raise SystemExit('the real json must not be hidden')",
        "unrelated.py": "",
    }
    (folder := tmp_path / "project").mkdir()
    (folder / "my_tables/.git").mkdir(parents=True)
    for name in "prices.py", "prices.csv", ".git/config":
        (folder / "my_tables" / name).write_text("")
    shutil.copytree(head.run, folder / "old-1")
    with working_in(folder, files):
        yield lambda *arguments, resume=None: submit(
            head, "", arguments, resume, Path("runs"), redis=None, program="", options=[]
        )


def test_a_job_gets_what_its_experiment_needs_and_no_more(send, head, tmp_path):
    send("mine.yaml", "stages.a.kind=imitate", "stages.a.teacher=old-1", "start_from=/on/the/head")
    assert {path.rpartition("/")[2] for path in files_of(head.sent)} == {
        *("submission.json", "index.json", "mine.yaml", "best.safetensors"),
        *("my_reward.py", "prices.py", "prices.csv"),
    }
    assert not (head.sent / "my_tables/.git").exists()
    there = "from balatro_cluster.nodes.sent_files import located, origin\n"
    there += "print(located('old-1'), origin('old-1'), located('x'))"
    found = subprocess.check_output([sys.executable, "-c", there], cwd=head.sent, text=True).split()
    assert found == [str(next(head.sent.rglob("old-1"))), str(tmp_path / "project/old-1"), "x"]


def test_a_self_play_job_gets_its_stored_games_and_a_teacher_that_searches(send, head, tmp_path):
    samples, project = ROOT / "tests/samples", tmp_path / "project"
    write_atomically(project / "old-1/games/00000001-9.parquet", (samples / "games-1.parquet").read_bytes())
    shutil.copy(samples / "policy-1-afterstate.safetensors", project / "mine.safetensors")
    stages = [
        "stages.learn.games=old-1",
        "stages.b.kind=selfplay",
        "stages.b.teacher=mine.safetensors+search",
    ]
    send("selfplay", "stages.learn.curriculum=null", *stages)
    sent = {path.split("/", 2)[-1] for path in files_of(head.sent)}
    assert sent == {
        "submission.json",
        "index.json",
        "selfplay.yaml",
        "mine.safetensors",
        "old-1/games/00000001-9.parquet",
    }


def test_a_resumed_job_gets_the_users_modules_again(send, head):
    config = head.run / "experiment.yaml"
    config.write_text(config.read_text().replace("custom_reward: null", "custom_reward: my_reward:Thrift"))
    send(resume=Path("run-1"))
    assert (head.sent / "my_reward.py").is_file()


def test_too_much_is_refused_before_it_is_sent(send, head, tmp_path):
    (tmp_path / "project/lessons").mkdir()
    with (tmp_path / "project/lessons/big.jsonl").open("wb") as file:
        file.truncate(sent_files.MAX_SENT_BYTES + 1)
    with pytest.raises(ValueError, match=r"stages\.a\.replays: with .*lessons \(100 MB\).*more than 100 MB"):
        send("mine.yaml", "stages.a.kind=imitate", "stages.a.replays=lessons")
    assert not head.sent.exists()


def test_a_reward_goes_to_engine_workers_only_if_the_cluster_has_the_same_code(send, head, monkeypatch):
    for theirs, problem in (None, "no my_reward"), ("0" * 64, "another my_reward"):
        monkeypatch.setattr(server, "module_digest", lambda top, theirs=theirs: theirs)
        with pytest.raises(ValueError, match=f"the cluster has {problem}; add backend=local"):
            send("mine.yaml", "backend=workers")
    monkeypatch.setattr(server, "module_digest", sent_files.module_digest)
    assert not head.sent.exists() and send("mine.yaml", "backend=workers").startswith("mine-")
