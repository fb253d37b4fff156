"""The front page, the files that it opens and `/docs`, in headless Chromium."""

import copy
import json
import re
import shutil

from filelock import FileLock
from playwright.sync_api import expect

from balatro_cluster.sessions import protocol
from balatro_cluster.sessions.service import SessionService
from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_cluster.store.redis import connect
from balatro_cluster.workers.registry import announced
from balatro_engine import Game
from balatro_envs.replays.format import write_run
from balatro_envs.replays.record import record
from tests.saves.writer import save_of
from tests.support import ROOT
from tests.web.browsing import FOUR_JACKS, SEED, drop, press
from tests.workers.support import WorkerThread


def test_the_front_page_is_live_and_opens_files(page, site, won_run, tmp_path):
    page.goto(site)
    expect(page.locator("#boards")).to_contain_text(won_run[1].header.seed)
    run = record(Game(SEED).config(), FOUR_JACKS, goal="first_blind", agent="<b>me</b>")
    Leaderboard(open_store(won_run[0])).submit(run)
    expect(page.locator("#boards")).to_contain_text("<b>me</b>")

    older = copy.deepcopy(run)
    older.steps[2].after["chips"] = 350
    write_run(older, tmp_path / "older.jsonl.gz")
    page.set_input_files("#file", tmp_path / "older.jsonl.gz")
    expect(page.locator("#take-over")).to_be_enabled()
    page.locator("#slider").fill("2")
    expect(page.locator("#chips")).to_have_text("350")
    expect(page.locator("#take-over")).to_be_disabled()


def test_a_dropped_replay_has_an_address_of_its_own(page, site):
    run = record(Game(SEED).config(), FOUR_JACKS, goal="first_blind", agent="me")
    page.goto(site)
    expect(page.get_by_text("Drop a replay anywhere")).to_be_visible()
    drop(page, "mine", run.to_bytes())
    page.get_by_label("Next move").click()
    page.reload()
    expect(page.locator("#words")).to_have_text("Play J♠ J♥ J♣ J♦")
    page.go_back()
    expect(page.locator("#boards")).to_be_visible()


def test_a_dropped_save_is_played_on_with_hints(page, site):
    game = Game(SEED)
    game.step(FOUR_JACKS[0])
    page.goto(site)
    drop(page, "save.jkr", save_of(game)[:-50])
    expect(page.locator("#toast")).to_contain_text(re.compile("^save.jkr: .*it is cut short"))
    drop(page, "my run", save_of(game))
    expect(page.locator("#about")).to_contain_text("From a save")
    press(page, "Hint")
    expect(page.locator("#adviser")).to_have_text("Hint from coach")
    expect(page.locator(".meaning")).to_contain_text("Win: the chance to win the run after it")
    expect(page.locator(".options .why").first).to_contain_text("Four of a Kind scores about 700")
    expect(page.locator(".deed")).to_contain_text("Hint: play J")
    press(page, "Make this move")
    expect(page.locator(".banner h2")).to_have_text("Blind beaten")
    page.reload()
    press(page, "Undo")
    expect(page.locator("[data-list=hand] .card")).to_have_count(8)


def test_a_picture_or_a_folder_is_refused_until_a_good_file_comes(page, site, tmp_path):
    page.goto(site)
    drop(page, "photo.png", page.screenshot(clip={"x": 0, "y": 0, "width": 9, "height": 9}))
    expect(page.locator("#toast")).to_have_text("This is not a replay or a save: photo.png")

    (tmp_path / "replays").mkdir()
    browser = page.context.new_cdp_session(page)
    for kind in "dragEnter", "dragOver", "drop":
        dragged = {"items": [], "files": [str(tmp_path / "replays")], "dragOperationsMask": 1}
        browser.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": dragged})
    expect(page.locator("#toast")).to_have_text("This is not a replay or a save: replays")

    whole = record(Game(SEED).config(), FOUR_JACKS, goal="first_blind", agent="me").to_bytes()
    drop(page, "cut.jsonl.gz", whole[:-200])
    expect(page.locator("#toast")).to_contain_text("the gzipped file is cut off")
    drop(page, "whole.jsonl.gz", whole)
    expect(page.locator("#seed")).to_have_text(SEED)
    expect(page.locator("#toast")).to_be_hidden()


def test_a_pasted_seed_is_trimmed_or_refused_but_never_cut(page, site):
    page.goto(site)
    for pasted, problem in ("ABCDEFGH12", "at most 8 characters, and this one has 10"), ("AB-CD", 'has "-"'):
        page.get_by_label("Seed").clear()
        page.keyboard.insert_text(pasted)
        press(page, "Deal")
        expect(page.locator("#seed-problem")).to_contain_text(problem)
    page.get_by_label("Seed").fill(" 7lb2wvpk\u00a0")
    press(page, "Deal")
    expect(page.locator("#seed")).to_have_text("7LB2WVPK")


def test_a_run_shows_its_curve_and_what_its_win_rate_is_of(page, site, won_run):
    folder = won_run[0] / "curved-1"
    shutil.copytree(ROOT / "tests/samples/run-1", folder)
    rates = [*[0.1] * 20, *[0.8] * 9, 0.3]
    lines = [
        {"steps": 1000 * n, "episodes/count": 20, "episodes/win_rate": rate}
        for n, rate in enumerate(rates, 1)
    ]
    (folder / "metrics.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    page.goto(site)
    tile = page.locator(".run", has_text="curved-1")
    expect(tile).to_contain_text("75% won of the last 200 training games")
    heights = [float(point.split(",")[1]) for point in tile.locator(".curve").get_attribute("points").split()]
    assert len(heights) == 30 and heights[0] > heights[-1] > heights[-2]


def test_the_front_page_follows_a_live_run_and_what_is_in_redis(page, serving, tmp_path, redis_url, request):
    def train_on(steps, win_rate):
        line = {"steps": steps, "episodes/count": 200, "episodes/win_rate": win_rate}
        with (folder / "metrics.jsonl").open("a") as metrics:
            metrics.write(json.dumps(line) + "\n")

    folder = shutil.copytree(ROOT / "tests/samples/run-1", tmp_path / "live-1")
    state = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(state | {"status": "running"}))
    train_on(10_000, 0.25)
    tile = page.locator(".run", has_text="live-1")
    with serving("--out", tmp_path, "--redis", redis_url) as url, connect(redis_url) as redis:
        worker = WorkerThread("tcp://127.0.0.1:*")
        request.addfinalizer(worker.end)
        with FileLock(folder / ".lock"), announced(redis, worker.address):
            page.goto(url)
            expect(tile).to_contain_text(re.compile("running.*25% won of the last 200"))
            expect(page.locator("#workers tr", has_text=worker.address)).to_contain_text("running")
            train_on(20_000, 0.5)
            win = record(Game(SEED).config(), FOUR_JACKS, goal="first_blind", agent="from afar")
            Leaderboard(open_store(tmp_path / "elsewhere", redis_url)).submit(win)
            SessionService(redis).handle(protocol.Create(session="a bot's", config={"seed": "BOT"}))
            expect(tile).to_contain_text("50% won of the last 200")
            expect(page.locator("#fair")).to_contain_text("from afar")
            expect(page.locator("#sessions")).to_contain_text("a bot'sBOT")
        expect(tile).to_contain_text("killed")
        expect(page.locator("#workers")).to_contain_text("No engine workers")
        page.locator("#sessions").get_by_role("link", name="Open").click()
        expect(page.locator("#seed")).to_have_text("BOT")


def test_wins_with_foresight_have_boards_of_their_own_and_a_label(page, site, won_run):
    run = record(Game(SEED).config(), FOUR_JACKS, goal="first_blind", agent="a seer")
    run.header.foresight = True
    Leaderboard(open_store(won_run[0])).submit(run)
    page.goto(site)
    expect(page.locator("#solved")).to_contain_text("a seer")
    expect(page.locator("#fair")).not_to_contain_text("a seer")
    page.locator("#solved tr", has_text="a seer").get_by_role("link", name="Watch").click()
    expect(page.locator("#about .foresight")).to_have_text("Foresight")


def test_the_examples_of_the_api_documentation_run_as_given_and_need_no_other_host(page, site):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(site + "docs")
    for path in "/api/sessions", "/api/sessions/{session}/act", "/api/sessions/{session}/reset":
        block = page.locator(".opblock-post", has=page.locator(f'[data-path="{path}"]'))
        block.locator(".opblock-summary-control").click()
        block.locator(".try-out__btn").click()
        with page.expect_response(lambda response: response.request.method == "POST") as answered:
            block.locator(".execute").click()
        assert answered.value.status == 200
    assert all(url.startswith((site, "data:")) for url in asked)
