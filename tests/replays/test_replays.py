"""Recording, verifying and telling replays."""

import gzip
import json
import tracemalloc

import pytest

from balatro_engine import HAND_NAMES, Game
from balatro_envs.replays.format import read_run, write_run
from balatro_envs.replays.record import record
from balatro_envs.replays.verify import parse_hand_order
from balatro_envs.replays.words import move_in_words
from balatro_policies import load

# This seed deals J♠ J♥ J♣ J♦ 10♥ 10♣ 9♣ 7♦.
MOVES = [
    {"type": "select_blind"},
    {"type": "move", "area": "hand", "order": [1, 0, 2, 3, 4, 5, 6, 7]},
    {"type": "play", "cards": [0, 1, 2, 3]},
]


@pytest.fixture
def path(tmp_path):
    notes = [{}, {}, {"value": 0.5}]
    replay = record(Game("OOOO155").config(), MOVES, goal="first_blind", agent="me\x07", notes=notes)
    write_run(replay, tmp_path / "win.jsonl")
    return tmp_path / "win.jsonl"


def edit(path, change):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    change(lines)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def test_a_replay_holds_its_game_result_and_notes(path, cli):
    replay = read_run(path)
    assert Game("OOOO155").config().items() <= replay.header.model_dump().items()
    assert replay.header.result.model_dump() == {"won": True, "ante": 1, "score": (60 + 40) * 7, "moves": 3}
    assert replay.steps[3].value == 0.5
    assert cli("replays", "verify", path)[:2] == (0, f"ok    {path}: 3 moves\n")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines[3]["after"].update(money=99), "line 4 (step 2): after {"),
        (
            lambda lines: lines[3]["after"].update(money=99, resync=[]),
            "money is 99 in the file but 4 in the engine",
        ),
        (lambda lines: lines[2]["after"].pop("draw_pile"), "draw_pile is absent in the file"),
        (lambda lines: lines[2].update(resync=["money"]), "line 3 (step 1): a replay may not use `resync`"),
        (
            lambda lines: lines[4]["action"].update(cards=[9]),
            'line 5 (step 3): {"type": "play", "cards": [9]} is illegal',
        ),
        (lambda lines: lines[4].update(action={"kind": 1}), "is illegal: unknown action type"),
        (lambda lines: lines.pop(), "line 4 (step 2): the file is cut off"),
        (lambda lines: lines.append({"action": {"type": "cash_out"}, "after": {}}), "the game is over"),
        (lambda lines: lines[0]["result"].update(score=701), "result.score is 701 in the file but 700"),
        (lambda lines: lines[0].update(goal="run"), "result.won is true in the file but false"),
        (lambda lines: lines[0].update(goal="ante:3"), "do not fit the goal ante:3"),
        (lambda lines: lines[0].update(goal="fame"), "unknown goal 'fame'"),
        (lambda lines: lines[0].update(seed="OTHER"), "line 2 (step 0)"),
        (lambda lines: lines[0].update(deck="b_mauve"), "line 1 (step 0): the header is not a game"),
        (lambda lines: lines[0].update(ante_start=[]), "the header is not a game"),
    ],
)
def test_any_edit_fails_and_is_named(path, cli, change, message):
    edit(path, change)
    status, out, _ = cli("replays", "verify", path)
    assert status == 1 and message in out


def test_an_unreadable_file_does_not_stop_the_rest(path, cli):
    path.with_name("bad.jsonl").write_text(path.read_text()[:-30])
    status, out, err = cli("replays", "verify", path.parent)
    assert (status, out.splitlines()[-1]) == (2, "1 of 2 files verified")
    assert "bad.jsonl, line 5" in err


def test_show_tells_each_move_even_from_another_engine(path, cli):
    edit(path, lambda lines: lines[0].update(engine_version="0"))
    assert cli("replays", "show", path).out.splitlines() == [
        "Seed OOOO155, Red Deck, White Stake",
        "Goal first_blind, played by me\\x07: won, ante 1, 700 chips in the last round",
        "Start with the hand sorted by rank. #n is a card's place from the left.",
        "",
        "Ante 1",
        "   1. select the blind  -> Small Blind, 300 to beat",
        "   2. reorder the hand: J♥, J♠, J♣, J♦, 10♥, 10♣, 9♣, 7♦",
        "   3. play J♥ J♠ J♣ J♦  -> Four of a Kind for 700, 700 in all",
    ]
    edit(path, lambda lines: lines[3]["after"].update(hand=[]))
    assert "win.jsonl, line 5: the move does not fit" in cli("replays", "show", path).err


@pytest.mark.parametrize(
    ("command", "action", "message"),
    [
        ("replays verify", {}, "line 3"),
        ("replays verify", {"type": "reroll"}, "line 3"),
        ("replays show", {}, "line 3"),
        ("replays export", {}, "line 3"),
        ("replays export", {"type": "play", "cards": [9]}, "line 3: the move does not fit"),
        ("replays export", {"type": "reroll"}, "line 6: this is move 4, but the header has 3"),
        ("review", {"type": "sell", "area": "nowhere"}, "line 3: the move does not fit"),
    ],
)
def test_a_long_file_that_is_bad_from_line_3_is_read_no_further(path, cli, command, action, message):
    start = "".join(path.read_text().splitlines(keepends=True)[:2])
    junk = json.dumps({"action": action, "after": {}}) + "\n"
    options = ["--html", path.with_suffix(".html")] if "export" in command else []
    path.write_text(start + "[]")
    cli(*command.split(), path, *options)  # Its imports are not counted.
    path.write_bytes(gzip.compress(start.encode()) + gzip.compress(junk.encode() * 1000) * 200)
    tracemalloc.start()
    status, out, err = cli(*command.split(), path, *options)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert status != 0 and message in out + err
    assert peak < 2**21


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines[0]["result"].update(score=10**400), "line 1: `result.score`"),
        (lambda lines: lines[2]["after"].update(target=10**400), "line 3: `after.target`"),
        (lambda lines: lines[4]["after"].update(chips=[]), "line 5: `after.chips`"),
        (lambda lines: lines[4]["after"]["last_hand"].update(score=-(10**400)), "`after.last_hand.score`"),
    ],
)
def test_show_names_an_impossible_score(path, cli, change, message):
    edit(path, change)
    status, _, err = cli("replays", "show", path)
    assert status == 2 and message in err


STATE = {
    "hand": [
        {"key": "C_4"},
        {"key": "D_7", "seal": "Red", "enhancement": "m_glass"},
        {"key": "S_A"},
        {"key": "S_A"},
    ],
    "consumables": [{"key": "c_death"}, {"key": "c_fool"}],
    "shop": [{"key": "c_mars"}, {"key": "j_duo", "edition": "foil"}],
    "pack_cards": [{"key": None, "enhancement": "m_stone"}],
}


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ({"type": "discard", "cards": [0, 3]}, "discard 4♣ A♠ #4"),
        ({"type": "use", "index": 0, "cards": [0, 1]}, "use Death on 4♣ 7♦ (glass, red seal)"),
        ({"type": "use", "index": 1, "cards": [0, 7]}, "use The Fool"),
        ({"type": "buy", "area": "shop", "index": 0, "use": True}, "buy and use Mars"),
        ({"type": "buy", "area": "shop", "index": 1}, "buy The Duo (foil)"),
        ({"type": "pick", "index": 0, "cards": []}, "pick Stone"),
        ({"type": "sell", "area": "joker", "index": 1}, "sell #2"),
    ],
)
def test_moves_in_words(action, words):
    assert move_in_words(action, STATE) == words


def test_a_recording_may_resync_money_and_be_given_its_hand_order(tmp_path, cli):
    order = parse_hand_order("straight-flush")
    assert order[:2] + order[-1:] == ["Straight Flush", "Four of a Kind", "Five of a Kind"]
    assert parse_hand_order(", ".join(HAND_NAMES).upper()) == list(HAND_NAMES)
    lines = [
        {"seed": "OOOO155", "deck": "b_red", "stake": 1, "profile": "unknown"},
        {"action": None, "after": {"money": 9}, "resync": ["money"]},
        {"action": MOVES[0], "after": {"money": 9}},
    ]
    path = tmp_path / "recording.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)))
    assert cli("replays", "verify", path, "--hand-order", "Pair").status == 0
    assert cli("replays", "verify", path, "--hand-order", "Pair, Flush").status == 2


def test_a_recording_may_have_cards_selected_while_the_fool_is_used(tmp_path, cli):
    """The Magic Deck starts with two of them. A Tarot or a Planet must have been used before."""
    game, agent = Game("OOOO155", "magic"), load("greedy")
    lines = [{"seed": "OOOO155", "deck": "b_magic", "stake": 1}, {"action": None, "after": {}}]
    while not (game.phase == "selecting_hand" and game.view()["last_consumable"]):
        onward = {"shop": "next_round", "blind_select": "select_blind"}.get(game.phase)
        move = {"type": onward} if onward and game.view()["last_consumable"] else agent.act(game).to_dict()
        lines.append({"action": move, "after": {}})
        game.step(move)
    copied = [{"key": "c_fool"}, {"key": game.view()["last_consumable"]}]
    lines.append({"action": {"type": "use", "index": 0, "cards": [0, 1]}, "after": {"consumables": copied}})
    (tmp_path / "fool.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert cli("replays", "verify", tmp_path / "fool.jsonl").status == 0


def test_the_first_blind_recordings_verify_and_every_recording_can_be_told(shared_game, cli):
    status, out, _ = cli("replays", "verify", *sorted((shared_game / "runs").glob("angel-*")))
    assert (status, out.splitlines()[-1]) == (0, "20 of 20 files verified")
    status, out, _ = cli("replays", "show", shared_game / "runs")
    assert (status, sum(line[4:6] == ". " for line in out.splitlines())) == (0, 9212)
