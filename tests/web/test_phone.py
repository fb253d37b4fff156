"""The pages on a touch screen of 390 by 720."""

import pytest
from playwright.sync_api import expect

from balatro_engine import Game, catalogue
from balatro_envs.replays.record import record
from tests.web.browsing import FOUR_JACKS, SEED, button, cards, drop, expect_move, names

OWNED = {"jokers": ["j_joker", "j_sly", "j_egg", "j_duo", "j_golden"], "consumables": ["c_death", "c_pluto"]}
HAND = ["S_A", {"key": "H_K", "enhancement": "m_glass"}, "C_K", "D_9", "S_7", "H_5", "C_3", "D_2"]
SCREENS = {
    "blinds": {"owned_vouchers": ["v_directors_cut"]},
    "round": {"hand": HAND, "blind": "Boss", "boss": "bl_pillar"},
    "shop": {
        "shop": ["j_hack", "c_mars", "j_half", "c_fool"],
        "vouchers": ["v_hone"],
        "packs": ["p_arcana_normal", "p_buffoon_mega"],
    },
    "pack": {
        "pack": "p_arcana_mega",
        "pack_cards": ["c_sun", "c_moon", "c_fool", "c_star", "c_tower"],
        "hand": HAND,
    },
}
FINGER = 44


def out_of_reach(page, selector):
    """The elements that are off the first screen, covered, or are controls smaller than a finger."""
    assert page.locator(selector).count() > 5
    return page.locator(selector).evaluate_all(
        """(elements, finger) => elements.filter(element => {
            const box = element.getBoundingClientRect();
            const onTop = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
            const isControl = element.matches("button, select, input, .card");
            const outside = box.left < 0 || box.right > 390 || box.top < 0 || box.bottom > 720;
            const small = isControl && Math.min(box.width, box.height) < finger;
            return outside || small || !element.contains(onTop);
        }).map(element => element.outerHTML.slice(0, 100))""",
        FINGER,
    )


@pytest.mark.parametrize("screen", SCREENS)
def test_all_that_a_player_needs_is_on_the_first_screen(phone, sit_down, screen):
    sit_down(phone, **OWNED, **SCREENS[screen])
    assert (
        out_of_reach(phone, "#chips, .product, .card, #table button, #offers button, #show-deck, #hint") == []
    )
    expect(phone.locator("#autoplay")).to_be_hidden()


def test_all_that_a_watcher_needs_is_on_the_first_screen(phone, site, won_run):
    run = won_run[1]
    phone.goto(site)
    phone.locator("#fair tr", has_text=run.header.seed).get_by_role("link", name="Watch").tap()
    for place in {step.after["phase"]: place for place, step in enumerate(run.steps)}.values():
        phone.locator("#slider").fill(str(place))
        assert out_of_reach(phone, "#chips, .product, .card, #transport > *, #offers button") == []


def test_a_joker_moves_twice_for_two_taps(phone, sit_down):
    sit_down(phone, **OWNED, hand=HAND)
    cards(phone, "jokers").first.tap()
    box = button(phone, "Move right").bounding_box()
    for _ in range(2):
        phone.touchscreen.tap(box["x"] + 20, box["y"] + 20)
    expect_move(phone, 3)
    assert names(phone, "jokers") == ["Sly Joker", "Egg", "Joker", "The Duo", "Golden Joker"]


def test_a_tap_on_a_card_that_is_owned_shows_its_rule(phone, sit_down):
    sit_down(phone, **OWNED, hand=HAND)
    for area, key, price in ("jokers", "j_golden", 3), ("consumables", "c_pluto", 1):
        cards(phone, area).last.tap()
        expect(phone.locator(".card-bar")).to_contain_text(f"{catalogue.describe(key)}Sells for ${price}")
    cards(phone, "hand").nth(1).tap()
    expect(phone.locator("#tip")).to_be_visible()
    expect(phone.locator("#tip")).to_contain_text(catalogue.describe("m_glass"))


def expect_readable(locator):
    """All of it is on the screen, uncovered, and a line of text high."""
    expect(locator).to_be_in_viewport(ratio=0.99)
    assert locator.evaluate(
        """element => {
            const box = element.getBoundingClientRect();
            const onTop = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
            return box.height >= 12 && element.contains(onTop);
        }"""
    )


def test_a_hint_and_a_jokers_name_are_in_view(phone, sit_down):
    sit_down(phone, **OWNED, **SCREENS["shop"])
    phone.get_by_label("Agent", exact=True).select_option("search")
    button(phone, "Hint").tap()
    expect_readable(phone.locator("#advice"))
    cards(phone, "jokers").nth(3).tap()
    expect_readable(phone.locator(".card-bar .rule > b"))


def test_a_solved_lines_label_and_a_reviews_verdict_are_in_view(phone, site):
    run = record(Game(SEED).config(), [FOUR_JACKS[0], {"type": "restart_run"}], goal="run", agent="solver")
    run.header.foresight = True
    phone.goto(site)
    drop(phone, "solved", run.to_bytes())
    expect_readable(phone.locator(".foresight"))
    button(phone, "Review").tap()
    phone.locator("#costliest").get_by_role("button", name="Move 2").tap()
    expect_readable(phone.locator("#words"))
    expect_readable(phone.locator(".verdict"))


def test_a_long_name_is_large_enough_to_read_and_stays_on_its_card(phone, sit_down):
    sit_down(phone, jokers=["j_constellation", "j_gluttenous_joker", "j_superposition", "j_oops", "j_mail"])
    readable = phone.locator("[data-list=jokers] .name").evaluate_all(
        """names => names.map(name => parseFloat(getComputedStyle(name).fontSize) >= 9
            && name.scrollWidth <= name.clientWidth
            && name.offsetHeight < name.closest(".card").offsetHeight)"""
    )
    assert readable == [True] * 5
