"""What the viewer is given, and `replays export`."""

import copy
import math
import tracemalloc

import pytest

from balatro_engine import Game
from balatro_envs import encoding_named, settings_class
from balatro_envs.design import DESIGNS
from balatro_envs.replays import format as run_format
from balatro_envs.replays import scenes
from balatro_envs.replays.format import read_run, run_from_bytes, write_run
from balatro_envs.replays.record import record
from balatro_envs.replays.scenes import advice, story
from balatro_envs.replays.words import moves_in_words
from balatro_policies import load
from balatro_policies.network import Network
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.play import play
from balatro_policies.saved import SavedPolicy


def test_every_score_is_the_product_of_its_last_step(won_run):
    run = won_run[1]
    told = story(run, "run")
    assert (told["playable"], told["difference"]) == (len(run.steps), None)
    plays = [(scene, run.steps[n + 1]) for n, scene in enumerate(told["scenes"]) if "scoring" in scene]
    assert len(plays) >= 8
    for scene, step in plays:
        last = scene["scoring"][-1]
        assert math.floor(last["chips"] * last["mult"]) == step.after["last_hand"]["score"]
        assert scene["options"][0]["moves"][0] == step.action


def test_every_payout_is_explained_by_parts_that_were_there(won_run):
    paid = [scene for scene in story(won_run[1], "run")["scenes"] if scene["state"]["phase"] == "round_eval"]
    assert len(paid) >= 8
    for scene in paid:
        assert sum(part["dollars"] for part in scene["payout"]) == scene["state"]["payout"]
        assert all(part["dollars"] > 0 for part in scene["payout"])
        assert all(
            part["dollars"] % 25 == 0 for part in scene["payout"] if part["source"] == "tag_investment"
        )


def test_a_replay_from_another_engine_shows_its_own_states(won_run):
    run = copy.deepcopy(won_run[1])
    for step in run.steps[10:]:
        step.after["money"] += 1000
        step.after["a_retired_field"] = 1
    told = story(run, "run")
    assert told["playable"] == 10
    assert "(step 10)" in told["difference"]
    assert [scene["state"]["money"] for scene in told["scenes"]] == [s.after["money"] for s in run.steps]


def test_the_result_of_a_replay_that_cannot_be_followed_is_that_of_its_last_position(won_run):
    run = copy.deepcopy(won_run[1])
    run.steps[3].after["money"] += 1
    assert story(run, "run")["about"]["result"] == {"won": True, "ante": 8}
    del run.steps[5:]
    assert story(run, "run")["about"]["result"] == {"won": False, "ante": 1}


def test_a_long_replay_takes_far_less_memory_than_its_text(monkeypatch):
    monkeypatch.setattr(run_format, "_PARSED_BYTES", 10_000)
    monkeypatch.setattr(run_format, "_STEPS_A_BLOCK", 16)
    monkeypatch.setattr(scenes, "PLAIN_SCENES", 2)
    moves = [{"type": "select_blind"}, *[{"type": "sort", "by": by} for by in ("suit", "rank") * 250]]
    whole = record(Game("A").config(), moves, goal="run", agent="me")
    data = whole.to_bytes()
    story(
        record(Game("A").config(), moves[:3], goal="run", agent="me"), "run"
    )  # It loads what is loaded once.
    tracemalloc.start()
    try:
        run = run_from_bytes(data)
        told = story(run, "run")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(whole.to_bytes(compress=False))
    assert (told["playable"], told["difference"]) == (502, None)
    assert list(run.steps) == whole.steps and run.steps[-40:-1] == whole.steps[-40:-1]


def test_each_field_of_a_view_is_drawn_or_follows_from_one_that_is():
    view = Game.from_view(
        {"pack": "p_arcana_normal", "pack_cards": ["c_sun"], "last_consumable": "c_sun"}
    ).view()
    settings = {"deck", "stake", "ante_start", "ante_end", "endless", "hand_order", "profile"}
    following = {"boss_took", "round_hand_size", "consumable_count", "rerolls_paid", "rerolls_from_zero"}
    assert view.keys() - scenes.scene(view)["state"].keys() == {
        *settings,
        *following,
        "shop_seen",
        "after_pack",
    }


def test_a_file_cut_off_between_lines_says_so(won_run):
    run = copy.deepcopy(won_run[1])
    del run.steps[5:]
    assert "cut off after line 6" in story(run, "run")["difference"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda step: step.after.update(jokers=7), "line 5: `after.jokers`"),
        (lambda step: step.action.update(type="play", cards=[99]), "line 5: the move does not fit"),
    ],
)
def test_an_edit_that_cannot_be_shown_names_its_line(won_run, cli, tmp_path, change, message):
    run = copy.deepcopy(won_run[1])
    change(run.steps[3])
    write_run(run, tmp_path / "edited.jsonl")
    refused = cli("replays", "export", tmp_path / "edited.jsonl", "--html", tmp_path / "page.html")
    assert (refused.status, (tmp_path / "page.html").exists()) == (2, False)
    assert message in refused.err


def test_export_takes_a_folder_or_a_seed_and_spares_its_input(won_run, cli, tmp_path):
    out, run = won_run
    for name in "a.jsonl", "a.jsonl.gz":
        write_run(run, tmp_path / "files" / name)
    assert cli("replays", "export", tmp_path / "files", "--html", tmp_path / "pages").status == 0
    assert cli("replays", "export", run.header.seed, "--out", out, "--html", tmp_path / "pages").status == 0
    assert len(list((tmp_path / "pages").glob("*.html"))) == 3
    file = tmp_path / "files/a.jsonl"
    assert cli("replays", "export", file, "--html", file).status == 2
    assert read_run(file) == run


def test_a_recording_of_each_source_can_be_shown(shared_game):
    sources = {
        path.name.partition("-")[0]: path for path in sorted((shared_game / "runs").glob("*.jsonl.gz"))
    }
    assert len(sources) > 1
    for path in sources.values():
        run = read_run(path)
        assert len(story(run, path.name)["scenes"]) == len(run.steps)


def test_an_option_of_several_moves_names_the_cards_where_they_then_are():
    state = {"hand": [{"key": "S_A"}, {"key": "H_2"}]}
    moves = [{"type": "move", "area": "hand", "order": [1, 0]}, {"type": "play", "cards": [0]}]
    assert moves_in_words(moves, state) == "reorder the hand, then play 2♥"


@pytest.mark.parametrize("name", ["trained-v0", "trained-v1"])
def test_in_a_round_the_trained_agent_notes_its_chance_to_beat_the_blind(name):
    agent = load(name, effort=1)
    last_hand = {"hand": ["S_A", "S_K", "S_9", "S_7", "S_4", "H_3"], "hands_left": 1, "discards_left": 0}
    for target, chance in (300, 1), (10**6, 0):
        move = agent.act(Game.from_view(last_hand | {"target": target}))
        assert agent.notes()["value"] == chance
        assert agent.notes()["options"][0] == {"moves": [move.to_dict()], "clear": chance}
    agent.act(Game("A"))
    assert "probability" in agent.notes()["options"][0]


def test_every_figure_that_the_trained_agent_notes_reaches_the_page():
    agent, game = load("trained", effort=0), Game("A")
    agent.act(game)
    noted, shown = agent.notes()["options"], advice(agent.notes(), game.view())["options"]
    assert "win_chance" in noted[0]
    assert all(option.items() <= drawn.items() for option, drawn in zip(noted, shown, strict=True))


@pytest.mark.parametrize("env_id", DESIGNS)
def test_a_saved_policys_replay_has_its_value_and_options(env_id):
    settings = settings_class(env_id)(goal="first_blind", allow_restart=False, max_free_moves=0)
    agent = SavedPolicy("mine", Network(encoding_named(env_id), NetworkSettings(width=8)), settings)
    played = play(agent, "7LB2WVPK", settings, with_replay=True)
    first = story(run_from_bytes(played.replay), "run")["scenes"][0]
    assert played.failure is None
    assert math.isfinite(first["value"])
    assert first["options"][0]["label"].split()[0] == first["words"].split()[0]
    assert sum(option["probability"] for option in first["options"]) == pytest.approx(1, abs=0.01)
