"""The recorder, watching a person who clicks the stand-in's buttons."""

import pytest

from balatro_envs.replays.format import read_run
from balatro_envs.replays.verify import verify
from tests.real_game.dealer import Dealer
from tests.real_game.luajit import LuaGame

SELECT = 'G.FUNCS.select_blind(G.blind_select_opts.small:get_UIE_by_ID("select_blind_button"))'
DISCARD = (
    "G.hand.cards[2]:click() G.hand.cards[1]:click() G.FUNCS.discard_cards_from_highlighted({ discards = 1 })"
)
PLAY = "G.hand.cards[1]:click() G.FUNCS.play_cards_from_highlighted({ plays = 1 })"
DRAG = "G.hand.cards[1].x = 3.5"


@pytest.fixture
def person(mods, tmp_path):
    """`person(*clicks)` does each and waits; `person.recordings()` reads what was written."""
    game = LuaGame(Dealer(), mods, tmp_path / "my runs", record=tmp_path / "my runs")

    def click(*clicks, wait=40):
        for source in clicks:
            game.lua.execute(source)
            game.frames(wait)

    click("", 'G.FUNCS.start_run(nil, { seed = "AAAAAAAA", stake = 1 })')
    click.game, click.recordings = game, lambda: [read_run(path) for path in sorted(game.folder.iterdir())]
    return click


def moves(run):
    return [step.action for step in run.steps[1:]]


def test_clicks_and_drags_become_a_run_that_verifies(person):
    person(SELECT, DISCARD, DRAG, PLAY, PLAY, PLAY, PLAY)
    (run,) = person.recordings()

    assert moves(run)[1:4] == [
        {"type": "discard", "cards": [0, 1]},
        {"type": "move", "area": "hand", "order": [1, 2, 0, 3, 4, 5, 6, 7]},
        {"type": "play", "cards": [0]},
    ]
    assert moves(run) == person.game.dealer.performed
    assert run.steps[-1].after["phase"] == "game_over" and len(run.steps[2].after["draw_pile"]) == 42
    assert verify(run) is None


def test_switching_the_sort_order_mid_run_still_verifies(person):
    person(SELECT, 'G.hand:sort("suit desc")', DISCARD, PLAY, DISCARD)
    (run,) = person.recordings()
    assert [move["type"] for move in moves(run)] == ["select_blind", "sort", "discard", "play", "discard"]
    assert run.header.hand_sort == "rank" and verify(run) is None


def test_a_sort_during_a_draw_and_a_drag_after_it_verify(person):
    person(SELECT, DISCARD + ' G.hand:sort("suit desc")', DRAG, PLAY)
    (run,) = person.recordings()
    assert [move["type"] for move in moves(run)] == ["select_blind", "discard", "sort", "move", "play"]
    assert verify(run) is None


def test_a_quick_players_step_is_kept_without_its_state(person):
    person(SELECT, wait=0)
    while person.game.lua.eval("G.acting"):
        person.game.frames(1)
    person(DISCARD)
    (run,) = person.recordings()
    assert [bool(step.after) for step in run.steps] == [True, False, True]
    assert verify(run) is None


def test_the_games_own_calls_are_not_recorded(person):
    person("G.from_boss_tag = true G.FUNCS.reroll_boss() G.from_boss_tag = nil", SELECT)
    person("G.FUNCS.discard_cards_from_highlighted(nil, true)")
    assert moves(person.recordings()[0]) == [{"type": "select_blind"}]


def test_each_run_gets_its_own_file(person):
    person(SELECT, 'G.FUNCS.start_run(nil, { seed = "AAAAAAAA", stake = 2 })', SELECT, DISCARD)
    assert [(run.header.stake, len(run.steps)) for run in person.recordings()] == [(1, 2), (2, 3)]


def test_a_folder_that_vanishes_costs_only_the_recording(person):
    person.game.folder.rmdir()
    person(SELECT, DISCARD)
    assert "recording stopped" in person.game.printed[-1]
    assert len(person.game.dealer.performed) == 2
