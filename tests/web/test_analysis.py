"""Reviewing a game and solving its seed, in headless Chromium."""

import re
from contextlib import ExitStack, closing
from types import SimpleNamespace

import httpx2
import psutil
import pytest
from playwright.sync_api import expect

from balatro_cluster.dashboard import solving
from balatro_cluster.dashboard.overview import Overview
from balatro_cluster.dashboard.reviews import MOST_AT_ONCE, Reviews
from balatro_cluster.sessions.session import Header
from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_engine import Game
from balatro_envs import EnvSettings
from balatro_envs.replays.format import read_run, run_from_bytes
from balatro_envs.replays.record import record
from balatro_policies.baselines import SearchAgent
from balatro_policies.play import play
from tests.web.browsing import FOUR_JACKS, SEED, button, drop, press
from tests.web.requesting import client_of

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
    chance, error, luck, remainder = page.locator(".verdict b").all_inner_texts()
    assert float(chance.rstrip("%")) > 50 and (error, luck) == (f"\N{MINUS SIGN}{chance.rstrip('%')}", "0")
    totals = page.locator("#totals").inner_text().replace("\N{MINUS SIGN}", "-")
    first, last, *changes = map(float, re.findall(r"-?\d+(?:\.\d)?", totals))
    assert (len(changes), last) == (3, 0) and first + sum(changes) == pytest.approx(0, abs=0.01)
    expect(page.locator(".partial")).to_have_count(0)
    expect(page.locator(".verdict")).to_contain_text("The coach would play J")
    expect(page.locator("#values")).to_contain_text("if the coach played on from there")
    heights = [point.split(",")[1] for point in page.locator(".curve").get_attribute("points").split()]
    assert len(heights) == 6 and heights[-1] == page.locator("#values .grid").first.get_attribute("y1")
    expect(button(page, "Review")).to_have_count(0)
    page.reload()
    expect(page.locator(".verdict b")).to_have_text([chance, error, luck, remainder])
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


def test_a_review_that_a_reload_cuts_short_says_that_it_is_partial(page, site, won_run):
    page.goto(site)
    page.locator("#fair tr", has_text=won_run[1].header.seed).get_by_role("link", name="Watch").click()
    press(page, "Review")
    page.wait_for_selector("#totals")
    page.reload()
    expect(page.locator(".partial")).to_contain_text(f"of {len(won_run[1].steps) - 1} moves")
    expect(page.locator("#costliest")).to_contain_text("Costliest moves so far")
    expect(button(page, "Review")).to_be_visible()


def test_a_review_past_the_cap_is_refused_before_its_file_is_read():
    reviews, game = Reviews(), (Header.of({}, Game(SEED)), [{"type": "restart_run"}])
    with ExitStack() as running:
        for _ in range(MOST_AT_ONCE):
            next(running.enter_context(closing(reviews.lines(lambda: game))))
        with pytest.raises(ValueError, match="reviews are under way"):
            next(reviews.lines(lambda: pytest.fail("it was read")))
    assert next(reviews.lines(lambda: game))["cost"] > 0


def test_a_sixth_solution_and_the_one_that_it_pushes_off_the_board_are_both_kept(tmp_path, monkeypatch):
    def win_on(seed):
        game = play(SearchAgent(effort=0), seed, EnvSettings(goal="first_blind"))
        run = record(game.config, game.moves, goal="first_blind", agent="solver")
        run.header.foresight = True
        return run

    def found_at_once(puzzle, _):
        yield {}
        return SimpleNamespace(won=True, ante=1, replay=lambda: wins[puzzle.seed])

    wins = {seed: win_on(seed) for seed in "ABCDEFG"}
    worst, *middle, best = sorted(wins, key=lambda seed: (wins[seed].header.result.score, -ord(seed)))
    for seed in middle:  # As the `solve` command does.
        assert Leaderboard(open_store(tmp_path)).submit(wins[seed])
    monkeypatch.setattr(solving, "_search", found_at_once)
    for seed in best, worst:
        list(Overview(tmp_path).solver.lines(seed, "red", "white", "first_blind"))
    api = client_of(tmp_path)
    listed = api.get("/api/leaderboard").json()
    assert [(win["place"], win["seed"]) for win in listed] == [*enumerate([best, *middle[::-1], worst], 1)]
    for win in listed:
        assert (
            run_from_bytes(api.get(f"/api/leaderboard/{win['file']}").content, "").header.seed == win["seed"]
        )


def test_the_seed_of_a_lost_replay_is_solved_onto_a_board_of_its_own(page, site):
    lost = record(Game(SEED, "b_blue", 2, ante_end=1).config(), THROWN_AWAY, goal="ante:1", agent="me")
    page.goto(site)
    drop(page, "lost", lost.to_bytes())
    press(page, "Solve this seed")
    with page.expect_download() as download:
        press(page, "Download it")
    assert read_run(download.value.path()).header.foresight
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
