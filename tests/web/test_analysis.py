"""Reviewing a game and solving its seed, in headless Chromium."""

from contextlib import closing

import httpx2
import psutil
import pytest
from playwright.sync_api import expect

from balatro_cluster.dashboard.overview import Overview
from balatro_engine import Game
from balatro_envs.replays.record import record
from tests.web.browsing import FOUR_JACKS, SEED, button, drop, press

# A hand that beats the blind at once is dealt, but one card is played at a time.
ONE_CARD = {"type": "play", "cards": [7]}
THROWN_AWAY = [FOUR_JACKS[0], *[ONE_CARD] * 4]


def server_of(out):
    return next(child for child in psutil.Process().children() if {"web", str(out)} <= {*child.cmdline()})


def search_of(server):
    (search,) = (child for child in server.children() if "spawn_main" in " ".join(child.cmdline()))
    return search


def test_a_review_names_the_move_that_lost_and_charts_the_losing_round(page, site):
    page.goto(site)
    drop(page, "lost", record(Game(SEED).config(), THROWN_AWAY, goal="run", agent="me").to_bytes())
    press(page, "Review")
    page.locator("#costliest").get_by_role("button", name="Move 5").click()
    expect(page.locator("#costliest button").first).to_contain_text("Move 5")
    chance, error, luck = page.locator(".verdict b").all_inner_texts()
    assert float(chance.rstrip("%")) > 50 and (error, luck) == (f"\N{MINUS SIGN}{chance.rstrip('%')}", "0")
    expect(page.locator(".verdict")).to_contain_text("The coach would play J")
    expect(page.locator("#values")).to_contain_text("if the coach played on from there")
    heights = [point.split(",")[1] for point in page.locator(".curve").get_attribute("points").split()]
    assert len(heights) == 6 and heights[-1] == page.locator("#values .grid").first.get_attribute("y1")
    expect(button(page, "Review")).to_have_count(0)
    page.reload()
    expect(page.locator(".verdict b")).to_have_text([chance, error, luck])
    expect(page.locator("#costliest button").first).to_contain_text("Move 5")


def test_a_review_of_a_game_in_hand_forgets_a_move_that_is_undone(page, sit_down):
    sit_down(page, *THROWN_AWAY, seed=SEED)
    press(page, "Review")
    expect(page.locator("#costliest")).to_contain_text("Move 5")
    page.reload()
    expect(page.locator("#costliest")).to_contain_text("Move 5")
    press(page, "Undo")
    expect(page.locator("#costliest")).not_to_contain_text("Move 5")
    page.get_by_label("Previous move").click()
    expect(page.locator(".verdict")).to_contain_text("Chance to win before it")


def test_the_seed_of_a_lost_replay_is_solved_onto_a_board_of_its_own(page, site):
    lost = record(Game(SEED, "b_blue", 2, ante_end=1).config(), THROWN_AWAY, goal="ante:1", agent="me")
    page.goto(site)
    drop(page, "lost", lost.to_bytes())
    press(page, "Solve this seed")
    page.get_by_role("link", name="Watch the solution").click()
    expect(page.locator("#about")).to_contain_text(f"{SEED}CopyBlue DeckRed StakesolverForesight")
    expect(page.locator("#about")).to_contain_text("Won: ante 1")
    page.goto(site)
    expect(page.locator("#solved .wins", has_text="ante 1 · Blue Deck · Red Stake")).to_contain_text(SEED)
    expect(page.locator("#fair")).not_to_contain_text("solver")


def test_stopping_a_search_ends_its_process(page, site, won_run):
    endless = record(Game(SEED, endless=True).config(), FOUR_JACKS, goal="endless", agent="me")
    page.goto(site)
    drop(page, "endless", endless.to_bytes())
    press(page, "Solve this seed")
    expect(page.locator("#solve")).to_contain_text("of 60 s")
    search = search_of(server_of(won_run[0]))
    page.locator("#solve").click()
    search.wait(timeout=20)
    expect(button(page, "Solve this seed")).to_be_visible()


def test_a_server_that_is_stopped_ends_its_search_and_says_so(serving, tmp_path):
    with serving("--out", tmp_path) as url:
        server = server_of(tmp_path)
        task = {"seed": SEED, "deck": "red", "stake": "white", "goal": "endless"}
        with httpx2.stream("POST", f"{url}page/solve", json=task, trust_env=False, timeout=90) as response:
            lines = response.iter_lines()
            next(lines)
            search = search_of(server)
            server.terminate()
            assert "the server has stopped" in [*lines][-1]
    assert not search.is_running()


def test_a_search_that_runs_out_of_time_gives_its_best_line_and_enters_no_board(tmp_path):
    overview = Overview(tmp_path)
    *_, last = overview.solver.lines(SEED, "black", "gold", "ante:30", seconds=0.3)
    header = overview.replay(last["file"]).header
    assert (last["won"], header.result.won, header.foresight, overview.wins()) == (False, False, True, [])


def test_there_are_no_more_searches_than_cores(tmp_path, monkeypatch):
    monkeypatch.setattr("balatro_cluster.dashboard.solving.usable_cpus", lambda: 1)
    solver, puzzle = Overview(tmp_path).solver, (SEED, "red", "white", "endless")
    for _after_the_last_was_stopped in range(2):
        with closing(solver.lines(*puzzle)) as running:
            next(running)
            with pytest.raises(ValueError, match="every core is already solving"):
                next(solver.lines(*puzzle))
