"""`replays import`: the replays.json of angelvalentin80/balatro-rl."""

import gzip
import json

import pytest

from balatro_envs.replays.format import read_run


def entry(chips, *actions):
    steps = [{"action": action, "params": params} for action, *params in actions]
    return {"seed": "OOOO155", "timestamp": "2025-08-29", "chips": chips, "score": 1.0, "actions": steps}


# OOOO155 deals four Jacks first, and 7LB2WVPK two Aces.
ACES = entry(64, (1, 1, 2), (2,)) | {"seed": "7LB2WVPK"}
TEXT = json.dumps([ACES], indent=4)


@pytest.fixture
def imported(cli, tmp_path):
    def run(content):
        (tmp_path / "replays.json").write_bytes(content)
        return cli("replays", "import", tmp_path / "replays.json", tmp_path / "out")

    return run


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_it_becomes_replays_that_verify(imported, cli, tmp_path, pack):
    turned_down = entry(700, (1, 1, 2, 3, 4, 5, 6), (1, 1, 2, 3, 4), (2,))
    text = json.dumps([turned_down, ACES], indent=4).replace("\n", "\r\n")
    assert imported(pack(text.encode("utf-8-sig"))).status == 0
    run = read_run(tmp_path / "out/01-OOOO155.jsonl.gz")
    assert (run.header.result.won, run.steps[-1].action) == (True, {"type": "play", "cards": [0, 1, 2, 3]})
    assert "2 of 2 files verified" in cli("replays", "verify", tmp_path / "out").out


def test_an_entry_that_does_not_play_out_is_named_and_the_rest_are_kept(imported, tmp_path):
    outcome = imported(json.dumps([ACES | {"chips": 65}, entry(0, (1, 9), (3,)), ACES]).encode())
    assert outcome.status == 1
    assert "entry 1, seed 7LB2WVPK: its moves score 64, not 65" in outcome.out
    assert "entry 2, seed OOOO155: action 2 is illegal" in outcome.out
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["03-7LB2WVPK.jsonl.gz"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT[:30], "line 3: cut off"),
        ("{}", "must hold a list"),
        ("[]", "holds no runs"),
        (TEXT.replace('"action": 2', '"action": 9'), "entry 1, `actions.1.action`"),
    ],
)
def test_a_bad_file_names_the_place(imported, text, message):
    refused = imported(text.encode())
    assert refused.status == 2
    assert message in refused.err


def test_real_games_spelled_that_way_score_their_recorded_chips(imported, shared_game):
    entries = []
    for path in sorted((shared_game / "runs").glob("angel-*")):
        run, actions = read_run(path), []
        for move in (step.action for step in run.steps[1:] if "cards" in step.action):
            actions += [(1, *(card + 1 for card in move["cards"])), (2 if move["type"] == "play" else 3,)]
        entries.append(entry(run.steps[-1].after["chips"], *actions) | {"seed": run.header.seed})
    assert imported(json.dumps(entries).encode()).out.count("ok ") == 20
