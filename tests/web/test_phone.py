"""The pages on a touch screen of 390 by 720."""

import pytest
from playwright.sync_api import expect

from balatro_engine import catalogue
from tests.web.browsing import button, cards, expect_move, names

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
