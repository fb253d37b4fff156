"""The pages in headless Chromium. Any console error fails a test."""

import copy
from itertools import pairwise

import pytest
from playwright.sync_api import expect, sync_playwright

from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard
from balatro_engine import Game, catalogue
from balatro_envs.replays.format import read_run, write_run
from balatro_envs.replays.record import record
from balatro_envs.replays.verify import verify
from tests.support import require_program

# This seed deals J♠ J♥ J♣ J♦ 10♥ 10♣ 9♣ 7♦.
FOUR_JACKS = [{"type": "select_blind"}, {"type": "play", "cards": [0, 1, 2, 3]}]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = require_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.errors = []
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(error.stack))
        yield page
    assert page.errors == []


@pytest.fixture(scope="module")
def site(serving, won_run):
    with serving("--out", won_run[0]) as url:
        yield url


@pytest.fixture
def export(cli, page, tmp_path):
    def open_offline(run):
        write_run(run, tmp_path / "run.jsonl")
        assert cli("replays", "export", tmp_path / "run.jsonl", "--html", tmp_path / "run.html").status == 0
        page.context.set_offline(True)
        page.goto((tmp_path / "run.html").as_uri())

    return open_offline


def first_move(run, kind, where=lambda state: True):
    steps = pairwise(run.steps)
    return next(
        n for n, (before, step) in enumerate(steps) if step.action["type"] == kind and where(before.after)
    )


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_an_exported_run_is_stepped_through_to_its_win_on_a_phone(page, export, won_run):
    run = won_run[1]
    page.set_viewport_size({"width": 360, "height": 780})
    page.emulate_media(reduced_motion="reduce")
    export(run)
    seen = page.evaluate(
        """(count) => Array.from({length: count}, () => {
            const shown = [
                document.querySelector("#table").dataset.phase,
                document.querySelector(".stats .money").textContent,
                document.querySelectorAll("[data-list=jokers] .card").length,
                document.querySelector(".total").textContent.trim(),
                document.documentElement.scrollWidth <= innerWidth,
            ];
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", bubbles: true}));
            return shown;
        })""",
        len(run.steps),
    )
    for shown, step, following in zip(seen, run.steps, [*run.steps[1:], None], strict=True):
        state, plays = step.after, following and following.action["type"] == "play"
        money = f"${state['money']:,}".replace("$-", "-$")
        total = f"= {following.after['last_hand']['score']:,}" if plays else ""
        assert shown == [state["phase"], money, len(state["jokers"]), total, True]
    assert len({shown[0] for shown in seen}) == 6
    expect(page.locator(".banner h2")).to_have_text("Run won")


def test_keys_timeline_charts_and_tips(page, export, won_run):
    run, last = won_run[1], len(won_run[1].steps) - 1
    export(run)
    counter = page.locator("#counter")
    for key, place in ("End", last), ("ArrowLeft", last - 1), ("Home", 0):
        page.keyboard.press(key)
        expect(counter).to_have_text(f"{place} / {last}")
    page.keyboard.press("Space")
    expect(counter).not_to_have_text(f"0 / {last}")
    page.locator(".ante", has_text="Ante 5").first.get_by_role("button").first.click()
    state = run.steps[int(page.input_value("#slider"))].after
    assert (state["ante"], state["blind"]) == (5, "Small")
    page.locator("[data-list=jokers] .card").first.hover()
    expect(page.locator("#tip")).to_contain_text(catalogue.describe(state["jokers"][0]["key"]))

    values = [(n, step.value) for n, step in enumerate(run.steps[1:]) if "value" in step.model_extra]
    (start, _), (end, _) = max(pairwise(values), key=lambda two: two[0][1] - two[1][1])
    page.locator(".drops button").first.click()
    expect(counter).to_have_text(f"{start if end == start + 1 else end} / {last}")
    assert page.locator(".options li").count() > 0
    assert page.locator("#scores .column").count() == run.steps[-1].after["round"]
    press(page, "Copy")
    assert page.evaluate("navigator.clipboard.readText()") == run.header.seed


def test_a_score_is_built_up_and_text_from_a_file_stays_text(page, export):
    markup = "</script><!--<img src=x onerror=alert(1)> $body"
    run = record(Game("OOOO155").config(), FOUR_JACKS, goal="first_blind", agent=markup)
    run.steps[2].after["jokers"] = [{"key": markup, "counters": {markup: 1}, "edition": markup}]
    export(run)
    page.locator("#slider").fill("1")
    for chips in 100, 90, 80, 70, 60:
        page.keyboard.press(",")
        expect(page.locator(".product")).to_have_text(f"{chips}×7")
    page.keyboard.press("End")
    expect(page.locator("#about")).to_contain_text(markup)
    expect(page.locator("[data-list=jokers] .name")).to_have_text(markup)
    expect(page.locator("#difference")).to_contain_text("line 4 (step 2)")
    assert page.locator("img").count() == 0


def test_a_win_is_watched_taken_over_and_played_on_with_a_hint(page, site, won_run):
    run = won_run[1]
    place = first_move(run, "play", lambda state: state["ante"] == 3 and state["blind"] != "Boss")
    game = Game(run.header.seed)
    for step in run.steps[1 : place + 1]:
        game.step(step.action)
    page.goto(site)
    page.get_by_role("link", name="Watch").last.click()
    page.locator("#slider").fill(str(place))
    press(page, "Take over")
    press(page, "Hint")
    expect(page.locator("#advice")).not_to_be_empty()
    chosen = page.locator("[data-list=hand] [aria-pressed=true]")
    for _ in range(chosen.count()):
        chosen.first.click()
    for index in 0, 2:
        page.locator("[data-list=hand] .card").nth(index).click()
    press(page, "Play hand")
    game.step({"type": "play", "cards": [0, 2]})
    expect(page.locator("#chips")).to_have_text(f"{game.view()['chips']:,}")
    page.reload()
    expect(page.locator("#chips")).to_have_text(f"{game.view()['chips']:,}")
    with page.expect_download() as download:
        press(page, "Download replay")
    saved = read_run(download.value.path())
    assert verify(saved) is None and saved.steps[-1].after == game.view(reveal=True)


def test_a_seed_is_played_by_hand_into_the_shop(page, site):
    page.goto(site)
    page.get_by_label("Seed").fill("oooo155")
    page.get_by_label("Deck").select_option("b_yellow")
    press(page, "Deal")
    press(page, "Select blind")
    for suit in "Spades", "Hearts", "Clubs", "Diamonds":
        press(page, f"Jack of {suit}")
    expect(page.locator(".tally h2")).to_have_text("Four of a Kind level 1")
    expect(page.locator(".product")).to_have_text("60×7")
    press(page, "Play hand")
    press(page, "Cash out")
    page.locator("[data-list=packs]").get_by_role("button", name="Buy").first.click()
    press(page, "Pick")
    expect(page.locator("#table")).to_have_attribute("data-phase", "shop")
    page.locator("[data-list=jokers] .card").click()
    press(page, "Sell")
    expect(page.locator("[data-list=jokers] .card")).to_have_count(0)
    press(page, "Next round")
    expect(page.locator(".choice.next h2")).to_have_text("Big Blind")


def test_the_front_page_is_live_and_opens_files(page, site, won_run, tmp_path):
    page.goto(site)
    expect(page.locator("#boards")).to_contain_text(won_run[1].header.seed)
    run = record(Game("OOOO155").config(), FOUR_JACKS, goal="first_blind", agent="<b>me</b>")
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


def test_the_api_documentation_needs_no_other_host(page, site):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(site + "docs")
    expect(page.get_by_text("Legal Actions").first).to_be_visible()
    assert all(url.startswith((site, "data:")) for url in asked)
