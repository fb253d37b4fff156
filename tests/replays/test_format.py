import gzip
import json
import re

import pytest

from balatro_envs.replays.compare import exact_differences, recorded_differences
from balatro_envs.replays.format import BadRunFile, find_runs, read_run, write_run

LINES = [
    '{"seed": "ABC", "deck": "b_red", "stake": 1, "source": "Zoë"}',
    '{"action": null, "after": {"money": 4}}',
    '{"action": {"type": "select_blind"}, "after": {"chips": 0}, "value": 0.5}',
]
TEXT = "\n".join(LINES) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "run.jsonl"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_run(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        TEXT.rstrip(),
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        "\n" + TEXT.replace("\n", "  \n \t\n"),
        gzip.compress(("\ufeff" + TEXT.replace("\n", "\r\n")).encode()),
    ],
    ids=["no last newline", "BOM", "CRLF", "CR", "blank lines", "gzipped under a plain name"],
)
def test_files_are_read_as_people_save_them(read, content):
    assert read(content) == read(TEXT)


@pytest.mark.parametrize("name", ["run.jsonl", "run.jsonl.gz"])
def test_writing_keeps_every_field(read, tmp_path, name):
    path = tmp_path / "new folder" / name
    write_run(read(TEXT), path)
    with (gzip.open if name.endswith(".gz") else open)(path, "rb") as file:
        assert [json.loads(line) for line in file] == [json.loads(line) for line in LINES]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (LINES[0], "line 1: the file is cut off"),
        (TEXT[:-10], "line 3: the line is cut off"),
        ("\n\n" + TEXT.replace('"money": 4', '"money": '), "line 4: the line is cut off or not JSON"),
        (TEXT + "[1]", "line 4: each line must be one JSON object"),
        (TEXT + "[" * 100_000, "line 4: the line is nested too deeply"),
        (TEXT + LINES[1], "line 4: only the line after the header"),
        (TEXT + '{"action": {}}', "line 4: `after`: field required"),
        (TEXT.replace(LINES[1], ""), "line 3: the state before any move"),
        (TEXT.replace('"stake": 1', '"stake": true'), "line 1: `stake`"),
        (TEXT.replace('"stake"', '"format_version": 2, "stake"'), "format version is 2, but this release"),
        (json.dumps(json.loads(LINES[0]), indent=2), "line 1: each line must be one JSON object, but"),
        (TEXT.replace('"stake"', '"format_version": "1", "stake"'), "`format_version`: input should be"),
        (TEXT.encode("utf-16"), "line 1: this is not UTF-8"),
        (TEXT.encode("latin-1"), "line 1: this is not UTF-8"),
        (gzip.compress(TEXT.encode(), 0)[:-20], "line 3: the gzipped file is cut off"),
        (gzip.compress(TEXT.encode(), 0).replace(b"ABC", b"ABD"), "the gzipped file is damaged"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_its_name_and_line(read, content, message):
    with pytest.raises(BadRunFile, match=r"run\.jsonl.*" + re.escape(message)):
        read(content)


@pytest.mark.parametrize(
    ("megabyte", "message"),
    [
        (b" " * 2**20, "line 1: a line may hold at most 4 MB"),
        (b" " * (2**20 - 1) + b"\n", "at most 8 MB"),
        (b"\n" * 2**20, "at most 250,000 lines"),
    ],
    ids=["one line", "long lines", "many lines"],
)
def test_a_file_that_unpacks_past_a_limit_is_refused(read, monkeypatch, megabyte, message):
    monkeypatch.setattr("balatro_envs.replays.format.MAX_UNPACKED_BYTES", 8 * 2**20)
    with pytest.raises(BadRunFile, match=message):
        read(gzip.compress(megabyte) * 10_000)


def test_folders_are_searched_for_run_files(tmp_path):
    for name in ["b.jsonl.gz", "deep/a.JSONL", "notes.txt", "metrics.jsonl", "._b.jsonl.gz"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_runs([tmp_path, tmp_path / "b.jsonl.gz"]) == [
        tmp_path / "b.jsonl.gz",
        tmp_path / "deep/a.JSONL",
    ]
    (tmp_path / "empty").mkdir()
    with pytest.raises(BadRunFile, match="empty: this folder holds no"):
        find_runs([tmp_path / "empty"])


VIEW = {
    "money": 4,
    "hand": [{"key": "S_A", "seal": "Red", "enhancement": "m_stone"}],
    "levels": {"a": 1, "b": 2},
}


@pytest.mark.parametrize(
    ("recorded", "attributes", "fields"),
    [
        ({}, [], []),
        ({"money": 5, "ante": 1}, [], ["money", "ante"]),
        ({"levels": {"b": 2}}, [], []),
        ({"levels": {"b": 3}}, [], ["levels.b"]),
        ({"hand": [{"key": "S_A"}]}, ["debuff"], []),
        ({"hand": [{"key": "S_A"}]}, ["seal"], ["hand[0].seal (S_A)"]),
        ({"hand": [{"key": None, "enhancement": "m_stone"}]}, ["enhancement"], []),
        ({"hand": [{"key": "S_K"}]}, [], ["hand"]),
        ({"hand": []}, [], ["hand"]),
    ],
)
def test_a_recording_is_compared_on_what_it_recorded(recorded, attributes, fields):
    assert [d.field for d in recorded_differences(recorded, VIEW, {"hand": attributes})] == fields


def test_a_replay_is_compared_on_everything():
    recorded = {"hand": [{"key": "S_A", "seal": "Red"}], "levels": {"a": 1, "b": 2}, "extra": 0}
    assert [str(difference) for difference in exact_differences(recorded, VIEW)] == [
        'hand[0].enhancement is absent in the file but "m_stone" in the engine',
        "extra is 0 in the file but absent in the engine",
        "money is absent in the file but 4 in the engine",
    ]
