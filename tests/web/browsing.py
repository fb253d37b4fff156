"""What the browser tests do again and again."""

from playwright.sync_api import expect

# This seed deals J♠ J♥ J♣ J♦ 10♥ 10♣ 9♣ 7♦.
SEED = "OOOO155"
FOUR_JACKS = [{"type": "select_blind"}, {"type": "play", "cards": [0, 1, 2, 3]}]
PATIENCE_MS = 90_000  # A first hint or review loads torch, which is slow on a busy machine.
expect.set_options(timeout=PATIENCE_MS)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).first


def press(page, name):
    """It does not wait out the half second in which the page takes a click for a double click's."""
    page.evaluate("document.body?.classList.remove('cooling')")
    button(page, name).click()


def cards(page, area):
    return page.locator(f"[data-list={area}] .card")


def names(page, area):
    return cards(page, area).evaluate_all("cards => cards.map(card => card.ariaLabel)")


def expect_move(page, number):
    """Of a game played by hand."""
    expect(page.locator("#counter")).to_have_text(f"Move {number}")


def drop(page, name, data):
    page.evaluate(
        """([name, bytes]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
            dispatchEvent(new DragEvent("drop", {dataTransfer, cancelable: true}));
        }""",
        [name, list(data)],
    )
