"""Playing by hand, in headless Chromium."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from balatro_cluster.store import open_store
from balatro_cluster.store.leaderboard import Leaderboard, NotEligible
from balatro_engine import Game
from balatro_envs.replays.format import read_run
from balatro_envs.replays.verify import verify
from tests.web.browsing import FOUR_JACKS, SEED, button, cards, expect_move, names, press

IN_THE_SHOP = [*FOUR_JACKS, {"type": "cash_out"}]
JOKERS = ["j_joker", "j_sly", "j_egg", "j_duo", "j_golden"]


def first_move(run, kind, where=lambda state: True):
    steps = pairwise(run.steps)
    return next(
        n for n, (before, step) in enumerate(steps) if step.action["type"] == kind and where(before.after)
    )


def download(page):
    with page.expect_download() as download:
        press(page, "Download replay")
    run = read_run(download.value.path())
    assert verify(run) is None
    return run


def moves_of(run):
    return [step.action for step in run.steps[1:]]


def test_a_win_is_watched_taken_over_and_played_on_with_a_hint(page, site, won_run):
    run = won_run[1]
    place = first_move(run, "play", lambda state: state["ante"] == 3 and state["blind"] != "Boss")
    game = Game(run.header.seed)
    for step in run.steps[1 : place + 1]:
        game.step(step.action)
    page.goto(site)
    page.locator("#fair tr", has_text=run.header.seed).get_by_role("link", name="Watch").click()
    page.locator("#slider").fill(str(place))
    press(page, "Take over")
    page.get_by_label("Agent", exact=True).select_option("search")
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
    saved = download(page)
    assert saved.steps[-1].after == game.view(reveal=True) and saved.header.rewound
    press(page, "Back to the replay")
    expect(page.locator("#panel h3").first).to_have_text(f"Move {place + 1}")


def test_a_seed_is_played_by_hand_into_the_shop(page, site):
    page.emulate_media(reduced_motion="no-preference")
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
    button(page, "Pick").click()  # It waits until the last click has cooled down.
    expect(page.locator("#table")).to_have_attribute("data-phase", "shop")
    page.locator("[data-list=jokers] .card").click()
    press(page, "Sell")
    expect(page.locator("[data-list=jokers] .card")).to_have_count(0)
    press(page, "Next round")
    expect(page.locator(".choice.next h2")).to_have_text("Big Blind")


def test_a_sale_is_undone(page, sit_down):
    sit_down(page, jokers=JOKERS, shop=["j_half"], money=3)
    expect(button(page, "Undo")).to_be_disabled()
    cards(page, "jokers").nth(1).click()
    press(page, "Sell")
    expect(cards(page, "jokers")).to_have_count(4)
    press(page, "Undo")
    expect(cards(page, "jokers")).to_have_count(5)
    expect(page.locator(".stats .money")).to_have_text("$3")
    expect(page.locator("#about")).to_contain_text("Rewound")


def test_playing_on_from_an_earlier_move_enters_no_board_and_leaves_the_first_game_whole(
    page, sit_down, tmp_path
):
    sit_down(page, *IN_THE_SHOP, seed=SEED)
    page.locator("#slider").fill("1")
    press(page, "Play on from here")
    expect_move(page, 2)
    branch = download(page)
    assert moves_of(branch) == FOUR_JACKS[:1]
    with pytest.raises(NotEligible, match="rewound"):
        Leaderboard(open_store(tmp_path)).submit(branch)
    page.go_back()
    expect_move(page, 4)
    assert not download(page).header.rewound


@pytest.mark.parametrize(
    ("name", "before"),
    [("Cash out", FOUR_JACKS), ("Skip", []), ("Reroll", IN_THE_SHOP), ("Undo", IN_THE_SHOP)],
)
def test_a_double_click_is_one_move(page, sit_down, name, before):
    sit_down(page, *before, seed=SEED)
    page.clock.install()
    page.clock.pause_at(2**32)  # However busy the machine is, the second half comes in time.
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    box = button(page, name).bounding_box()
    page.mouse.click(box["x"] + 20, box["y"] + 20)
    expected = len(before) + (0 if name == "Undo" else 2)
    expect_move(page, expected)
    for count in 1, 2:  # A touch screen may count each tap as a first.
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
    page.reload()
    expect_move(page, expected)
    assert len(sent) == 1


def test_a_game_stays_whole_through_a_second_tab_a_lost_reply_and_back(page, site, sit_down):
    sit_down(page, *FOUR_JACKS, seed=SEED)
    other = page.context.new_page()
    other.goto(page.url)
    press(other, "Cash out")
    expect_move(page, 4)

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/page/table/move*", lose_the_reply, times=1)
    press(page, "Next round")
    expect_move(page, 5)
    expect(page.locator("#toast")).to_be_hidden()

    page.goto(site)
    expect_move(other, 5)
    press(other, "Skip")
    expect_move(other, 6)
    page.go_back()
    expect_move(page, 6)
    expect(page.locator(".earlier li").last).to_contain_text("2. Play J♠")
    assert moves_of(download(page)) == [*IN_THE_SHOP, {"type": "next_round"}, {"type": "skip_blind"}]


def test_a_move_from_a_tab_that_has_fallen_behind_is_not_made(page, sit_down):
    sit_down(page, seed=SEED)
    page.route("**/page/table?*", lambda route: route.abort())
    page.request.post(
        page.url.replace("play?session=", "api/sessions/") + "/act", data={"action": {"type": "skip_blind"}}
    )
    page.route("**/page/table/move*", lambda route: (page.unroute("**/page/table?*"), route.continue_()))
    press(page, "Skip")
    expect(page.locator("#toast")).to_contain_text("moved on elsewhere")
    expect_move(page, 2)


def test_a_page_follows_the_new_session_that_takes_its_sessions_name(page, site):
    def create(seed):
        page.request.post(f"{site}api/sessions", data={"session": "again", "config": {"seed": seed}})

    create("FIRST")
    page.goto(f"{site}play?session=again")
    expect(page.locator("body")).to_contain_text("FIRST")
    page.request.delete(f"{site}api/sessions/again")
    create("SECOND")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("body")).to_contain_text("SECOND")
    press(page, "Skip")
    expect_move(page, 2)
    page.request.delete(f"{site}api/sessions/again")


def test_a_game_outlives_the_server(page, serving, tmp_path):
    with serving("--out", tmp_path) as url:
        page.goto(f"{url}play?seed={SEED}")
        press(page, "Skip")
        expect_move(page, 2)
    press(page, "Select blind")
    expect(page.locator("#toast")).to_have_text("The server does not answer")
    with serving("--out", tmp_path, "--port", url.rpartition(":")[2].strip("/")):
        press(page, "Select blind")
        expect_move(page, 3)
        page.goto(url)
        page.get_by_role("link", name="Continue").click()
        assert [move["type"] for move in moves_of(download(page))] == ["skip_blind", "select_blind"]


def test_a_hint_names_its_agent_and_explains_its_figures(page, sit_down):
    sit_down(page, *FOUR_JACKS[:1], seed=SEED)
    page.get_by_label("Agent", exact=True).select_option("search")
    press(page, "Hint")
    expect(page.locator("#adviser")).to_have_text("Hint from search")
    expect(page.locator(".meaning")).to_contain_text("Blind: the chance to beat this blind")
    page.get_by_label("Agent", exact=True).select_option("random")
    expect(page.locator("#adviser")).to_have_text("Hint from random")
    expect(page.locator(".options")).to_have_count(0)


def test_a_plan_to_sell_and_then_buy_holds_after_the_sale(page, sit_down):
    sit_down(
        page, jokers=["j_credit_card", *JOKERS[1:]], shop=["j_cavendish", "j_gros_michel"], money=12, ante=3
    )
    page.get_by_label("Agent", exact=True).select_option("search")
    press(page, "Hint")
    sold, bought = re.fullmatch("Sell (.+), then buy (.+)", page.locator("#advice").inner_text()).groups()
    press(page, sold)
    press(page, "Sell")
    expect(page.locator("#advice")).to_have_text(f"Buy {bought}")
    page.route("**/page/table/hint*", lambda route: pytest.fail("the plan was dropped"))
    press(page, "Hint")
    press(page, "Make this move")
    expect(button(page, bought)).to_be_visible()


def test_a_plan_to_reorder_and_then_play_holds_while_it_is_followed_by_hand(page, sit_down):
    jokers = ["j_cavendish", "j_joker", "j_misprint"]
    sit_down(page, jokers=jokers, hand=["S_A", "H_A", "C_3"], target=2000, hands_left=1, discards_left=0)
    page.get_by_label("Agent", exact=True).select_option("search")
    press(page, "Hint")
    expect(page.locator("#advice")).to_contain_text(
        "Reorder the jokers: Joker, Misprint, Cavendish, then play"
    )
    press(page, "Cavendish")
    press(page, "Move right")
    expect_move(page, 2)
    expect(page.locator("#advice")).to_contain_text("Reorder the jokers")
    press(page, "Move right")
    expect(page.locator("#advice")).to_contain_text("Play A♠ A♥")
    press(page, "Play hand")
    expect(page.locator("#chips")).not_to_have_text("0")


def test_a_hand_that_is_sorted_by_suit_keeps_its_score_its_selection_and_its_button(page, sit_down):
    sit_down(page, *FOUR_JACKS[:1], seed=SEED)
    press(page, "Jack of Spades")
    press(page, "Sort by suit")
    expect_move(page, 3)
    expect(button(page, "Jack of Spades")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("[data-list=hand] [aria-pressed=true]")).to_have_count(1)
    press(page, "Play hand")
    expect_move(page, 4)
    expect(page.locator(".steps")).to_contain_text("High Card")
    expect(button(page, "Sort by rank")).to_be_visible()
    press(page, "Undo")
    expect_move(page, 3)
    expect(button(page, "Sort by rank")).to_be_visible()
    sit_down(page, hand=["S_2", "H_A"])  # As from a save, which has its own order.
    expect(button(page, "Sort by suit")).to_be_visible()


def test_losing_a_copy_of_a_secret_game_marks_both_as_having_seen_the_seed(page, site):
    page.goto(site + "play")
    press(page, "Select blind")
    expect_move(page, 2)
    first = page.url
    page.locator("#slider").fill("0")
    press(page, "Play on from here")
    expect(page).not_to_have_url(first)
    expect(page.locator("#seed")).to_have_text("secret")
    page.request.post(
        page.url.replace("play?session=", "api/sessions/") + "/act", data={"action": {"type": "restart_run"}}
    )
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#about")).to_contain_text("Seed seen")
    seed = page.locator("#seed").inner_text()
    page.go_back()
    expect_move(page, 2)
    expect(page.locator("#about")).to_contain_text("Seed seen")
    expect(page.locator("#seed")).to_have_text(seed)
    assert download(page).header.rewound


def test_the_choice_of_blinds_shows_rewards_the_orbital_hand_and_the_rerolls_price(page, sit_down):
    tags = {"skip_tags": ["tag_orbital", "tag_rare"], "orbital_hands": ["Flush", None]}
    sit_down(page, **tags, stake=2, money=25, owned_vouchers=["v_directors_cut"])
    expect(page.locator(".reward")).to_have_text(["No reward", "Reward $4", "Reward $5"])
    expect(page.locator(".choice").first).to_contain_text("Skip for Orbital Tag on Flush")
    press(page, "Reroll boss $10")
    expect(page.locator(".stats .money")).to_have_text("$15")
    expect(button(page, "Reroll boss $10")).to_be_disabled()


def test_the_payout_shows_its_parts(page, sit_down):
    boss = {"blind": "Boss", "boss": "bl_hook", "tags": ["tag_investment"], "hand_levels": {"High Card": 30}}
    sit_down(page, {"type": "play", "cards": [0]}, hand=["S_A"], jokers=["j_golden"], money=12, **boss)
    parts = ["The Hook$5", "Hands left$3", "Interest$2", "Golden Joker$4", "Investment Tag$25"]
    expect(page.locator(".payout li")).to_have_text(parts)
    expect(page.locator(".stat", has_text="Ante")).to_have_text("Ante1")


def test_the_hand_stays_sorted_by_suit_and_the_deck_shows_what_is_left(page, sit_down):
    def is_by_suit():
        suits = [name.split()[-1] for name in names(page, "hand")]
        return suits == sorted(suits, key=["Spades", "Hearts", "Clubs", "Diamonds"].index)

    sit_down(page, *FOUR_JACKS[:1], seed=SEED)
    assert not is_by_suit()
    press(page, "Sort by suit")
    expect_move(page, 3)
    first_hand = names(page, "hand")
    assert is_by_suit()
    press(page, "Jack of Spades")
    press(page, "Discard")
    expect_move(page, 4)
    assert is_by_suit()

    page.locator("#show-deck").click()
    left = page.locator("#deck .card").evaluate_all("cards => cards.map(card => card.ariaLabel)")
    assert len(set(left)) == 43 and not set(left) & {*first_hand, *names(page, "hand")}
    press(page, "Close")
    press(page, "Undo")
    expect_move(page, 3)
    assert names(page, "hand") == first_hand


def test_a_secret_seed_can_be_retried_once_the_game_is_over(page, site):
    page.goto(site + "play?deck=b_blue")
    expect(page.locator("#seed")).to_have_text("secret")
    expect(button(page, "Retry this seed")).to_have_count(0)
    page.request.post(
        page.url.replace("play?session=", "api/sessions/") + "/act", data={"action": {"type": "restart_run"}}
    )
    expect(page.locator(".banner h2")).to_have_text("Game over")
    seed = page.locator("#seed").inner_text()
    press(page, "Retry this seed")
    expect_move(page, 1)
    expect(page.locator("#about")).to_contain_text(f"{seed}CopyBlue Deck")
