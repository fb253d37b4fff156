"""Watching a replay, in headless Chromium."""

import json

import pytest
from playwright.sync_api import expect

from balatro_engine import Game, catalogue
from balatro_envs.replays import scenes
from balatro_envs.replays.record import record
from tests.web.browsing import FOUR_JACKS, SEED, cards, press

MIDDLE_OF_DECK_BUTTON = """() => {
    const box = byId("show-deck").getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
}"""


def test_an_exported_run_is_stepped_through_to_its_win_on_a_phone(page, export, won_run):
    run = won_run[1]
    page.set_viewport_size({"width": 360, "height": 780})
    export(run)
    moves = list(zip(run.steps, [*run.steps[1:], None], strict=True))
    # Each kind of move on each screen, at its last, when the table is fullest.
    kinds = {(step.after["phase"], made and made.action["type"]): n for n, (step, made) in enumerate(moves)}
    places = sorted(kinds.values())
    seen = page.evaluate(
        """(places) => places.map((value) => {
            Object.assign(document.getElementById("slider"), {value}).dispatchEvent(new Event("input"));
            return [
                document.querySelector("#table").dataset.phase,
                document.querySelector(".stats .money").textContent,
                document.querySelectorAll("[data-list=jokers] .card").length,
                document.querySelector(".total").textContent.trim(),
                document.documentElement.scrollWidth <= innerWidth,
            ];
        })""",
        places,
    )
    for shown, (step, following) in zip(seen, (moves[place] for place in places), strict=True):
        state, plays = step.after, following and following.action["type"] == "play"
        money = f"${state['money']:,}".replace("$-", "-$")
        total = f"= {following.after['last_hand']['score']:,}" if plays else ""
        assert shown == [state["phase"], money, len(state["jokers"]), total, True]
    assert len({shown[0] for shown in seen}) == 6
    expect(page.locator(".banner h2")).to_have_text("Run won")
    expect(page.locator(".stat", has_text="Ante")).to_have_text("Ante8")


def test_keys_timeline_charts_and_tips(page, export, won_run):
    run, last = won_run[1], len(won_run[1].steps) - 1
    export(run)
    counter = page.locator("#counter")
    for key, shown in ("End", "End"), ("ArrowLeft", f"{last} / {last}"), ("Home", f"1 / {last}"):
        page.keyboard.press(key)
        expect(counter).to_have_text(shown)
    page.keyboard.press("Space")
    expect(counter).not_to_have_text(f"1 / {last}")
    page.locator(".ante", has_text="Ante 5").first.get_by_role("button").first.click()
    state = run.steps[int(page.input_value("#slider"))].after
    assert (state["ante"], state["blind"]) == (5, "Small")
    page.locator("[data-list=jokers] .card").first.hover()
    expect(page.locator("#tip")).to_contain_text(catalogue.describe(state["jokers"][0]["key"]))

    place, value = next(
        (n, step.value) for n, step in enumerate(run.steps[1:]) if 0 < step.model_extra.get("value", 1) < 1
    )
    page.locator("#slider").fill(str(place))
    expect(page.locator("#panel .value")).to_contain_text(
        f"chance to beat the blind{round(100 * value, 1):g}%"
    )
    assert page.locator(".options li").count() > 0
    assert page.locator("#scores .column").count() == run.steps[-1].after["round"]
    press(page, "Copy")
    assert page.evaluate("navigator.clipboard.readText()") == run.header.seed


def test_a_score_is_built_up_and_text_from_a_file_stays_text(page, export):
    markup = "</script><!--<img src=x onerror=alert(1)> $body"
    run = record(Game(SEED).config(), FOUR_JACKS, goal="first_blind", agent=markup)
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


def test_a_lost_round_is_charted_beside_the_networks_value(page, export):
    moves = [FOUR_JACKS[0], *[{"type": "play", "cards": [7]}] * 4]
    in_round = [
        {"value": clear, "options": [{"label": "play", "clear": clear}]} for clear in (1, 0.8, 0.4, 0)
    ]
    export(record(Game(SEED).config(), moves, goal="run", agent="me", notes=[{"value": 0.7}, *in_round]))
    heights = page.locator("#values .dot").evaluate_all("dots => dots.map(dot => dot.cy.baseVal.value)")
    assert len(heights) == 4 and heights == sorted(set(heights))
    expect(page.locator("#values")).to_contain_text("The dots are its chance to beat the blind")


def test_a_move_has_one_number_and_the_arrow_keys_work_after_picking_a_speed(page, export):
    export(record(Game(SEED).config(), FOUR_JACKS, goal="first_blind", agent="me"))
    page.locator("#speed").focus()
    page.locator("#speed").select_option("2")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#counter")).to_have_text("2 / 2")
    expect(page.locator("#panel h3").first).to_have_text("Move 2")
    assert page.url.endswith("#move=2") and page.input_value("#speed") == "2"


def test_each_step_of_a_score_shows_its_own_operator(page, sit_down):
    hand = [
        {"key": "S_K", "enhancement": "m_glass", "edition": "holo"},
        {"key": "H_2", "enhancement": "m_steel"},
    ]
    jokers = ["j_blueprint", {"key": "j_cavendish", "edition": "holo"}, "j_joker"]
    sit_down(page, {"type": "play", "cards": [0]}, hand=hand, jokers=jokers, deck="b_plasma")
    expect(page.locator(".steps li")).to_have_text(
        [
            *(
                "High Card5×1",
                "K♠\ufe0e+10×2",
                "K♠\ufe0e, Holographic+10",
                "2♥\ufe0e, held×1.5",
                "Blueprint×3",
            ),
            *("Cavendish, Holographic+10", "Cavendish×3", "Joker+4", "Plasma Deck= 105= 105"),
        ]
    )


def test_a_jokers_picture_tells_what_it_gives(page, sit_down):
    pairs = {
        "chips": ("sly", "bull"),
        "mult": ("joker", "flash"),
        "xmult": ("duo", "stencil"),
        "money": ("golden", "egg"),
    }
    sit_down(page, jokers=[f"j_{key}" for pair in pairs.values() for key in pair])
    looks = cards(page, "jokers").evaluate_all(
        "cards => cards.map(card => [card.dataset.effect, card.querySelector('path').getAttribute('d')])"
    )
    assert looks[::2] == looks[1::2]
    assert [effect for effect, _ in looks[::2]] == list(pairs) and len({shape for _, shape in looks}) == 4


def test_a_header_that_claims_a_win_does_not_make_one(page, export):
    run = record(Game(SEED).config(), [FOUR_JACKS[0], {"type": "restart_run"}], goal="run", agent="me")
    run.header.result = run.header.result.model_copy(update={"won": True, "ante": 8})
    export(run)
    expect(page.locator("#about .token").last).to_have_text("Lost in ante 1")
    expect(page.locator("#difference")).to_contain_text("result.won is true in the file but false")


def test_the_compressed_scenes_of_a_long_replay_show_as_plain_ones_do(page, export, won_run, monkeypatch):
    told = scenes.story(won_run[1], "run")
    monkeypatch.setattr(scenes, "PLAIN_SCENES", 2)
    export(won_run[1])
    page.goto(f"{page.url.partition('#')[0]}?again#move=40")
    expect(page.locator("#counter")).to_have_text(f"40 / {len(told['scenes']) - 1}")
    assert len(page.evaluate("DATA.story.scenes")) == 2
    assert json.loads(page.evaluate("JSON.stringify(viewer.story.scenes)")) == told["scenes"]


def test_all_that_an_agent_sees_is_shown(page, sit_down):
    sit_down(
        page,
        shop=["j_throwback", "j_satellite"],
        jokers=["j_fortune_teller"],
        consumables=["c_fool"],
        blind="Big",
        boss="bl_ox",
        ox_hand="Two Pair",
        tarots_used=7,
        skips=2,
        planets_used=["c_mars", "c_pluto"],
        last_consumable="c_death",
        discard_pile=["C_9"],
    )
    expect(page.locator("#coming-boss")).to_have_text(
        f"Boss: The Ox. {catalogue.describe('bl_ox')} (Two Pair)"
    )
    expect(page.locator("#table .counters .badge")).to_have_text(["+7", "Death", "×1.5", "$2"])
    press(page, "Run info")
    expect(page.locator("[data-fact=planets_used]")).to_have_text("Planets usedMarsPluto")
    expect(page.locator("[data-fact=gros_michel_extinct]")).to_contain_text("No")
    expect(page.locator("#deck .card")).to_have_accessible_name("9 of Clubs")


def test_a_card_in_the_deck_dialog_has_its_tip_on_top(page, sit_down):
    sit_down(page, hand=["S_2"], unseen=[{"key": "H_K", "seal": "Red"}])
    page.locator("#show-deck").click()
    page.locator("#deck .card").first.hover()
    expect(page.locator("#tip")).to_contain_text(catalogue.describe("Red"))
    assert page.locator("#tip").evaluate(
        """(tip) => {
            tip.style.pointerEvents = "auto";
            const box = tip.getBoundingClientRect();
            const onTop = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
            tip.style.pointerEvents = "";
            return tip.contains(onTop);
        }"""
    )
    press(page, "Close")
    cards(page, "hand").first.hover()
    expect(page.locator("#tip")).to_be_visible()


@pytest.mark.parametrize(
    "held", [["c_pluto"] * 140 + ["c_mars"] * 5, catalogue.keys("tarot") + ["c_mars"] * 2]
)
def test_many_consumables_stay_in_their_tray_and_leave_the_jokers_room(page, sit_down, held):
    sit_down(page, jokers=["j_joker"] * 5, consumables=held, consumable_slots=len(held))
    for width in 1280, 390:
        page.set_viewport_size({"width": width, "height": 720})
        assert page.evaluate(
            """() => [...document.querySelectorAll(".owned .slot:not([hidden]) .card")].every((card) => {
                const [box, tray] = [card, card.closest(".tray")].map((each) => each.getBoundingClientRect());
                return box.left >= tray.left && box.right <= tray.right && tray.width > 2 * box.width;
            })"""
        )
    expect(page.locator(".stack").last).to_have_text(f"×{held.count('c_mars')}")


def test_during_autoplay_a_slow_click_lands_and_the_focus_stays(page, export):
    moves = [FOUR_JACKS[0], *[{"type": "sort", "by": by} for by in ("suit", "rank") * 100]]
    export(record(Game(SEED).config(), moves, goal="run", agent="me"))
    page.locator("#speed").focus()
    page.locator("#speed").select_option("5")
    page.keyboard.press("Space")
    expect(page.locator("#autoplay")).to_have_text("Pause")

    page.wait_for_function("() => viewer.index > 0")
    for focus in "document.querySelectorAll('.held .card')[2]", "byId('show-deck')":
        page.evaluate(f"window.earlier = {focus}, earlier.focus()")
        page.wait_for_function("() => !earlier.isConnected")
        assert page.evaluate(f"document.activeElement === {focus}")
    for click in (
        lambda: page.keyboard.press("Space", delay=500),
        lambda: page.mouse.click(*page.evaluate(MIDDLE_OF_DECK_BUTTON), delay=500),
    ):
        click()
        assert page.locator("#deck").is_visible()
        press(page, "Close")
        press(page, "Play")
