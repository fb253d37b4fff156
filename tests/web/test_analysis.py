"""Reviewing a game and solving its seed, in headless Chromium."""

from playwright.sync_api import expect

from balatro_engine import Game
from balatro_envs.replays.record import record
from tests.web.browsing import FOUR_JACKS, SEED, button, drop, press

# A hand that beats the blind at once is dealt, but one card is played at a time.
ONE_CARD = {"type": "play", "cards": [7]}
THROWN_AWAY = [FOUR_JACKS[0], *[ONE_CARD] * 4]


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


def test_a_review_of_a_game_in_hand_forgets_a_move_that_is_undone(page, sit_down):
    sit_down(page, *THROWN_AWAY, seed=SEED)
    press(page, "Review")
    expect(page.locator("#costliest")).to_contain_text("Move 5")
    press(page, "Undo")
    expect(page.locator("#costliest")).not_to_contain_text("Move 5")
    page.get_by_label("Previous move").click()
    expect(page.locator(".verdict")).to_contain_text("Chance to win before it")
