"""The engine against recordings of the real game. Each exception has a test of its evidence."""

import json
from collections import defaultdict

import pytest

from balatro_engine import Game
from balatro_engine.game import state_of
from balatro_envs.replays.format import Run
from balatro_envs.replays.verify import compare_steps, game_of, verify
from tests.engine.recorded_items import coverage_table
from tests.engine.recordings import (
    LOCKABLE_JOKERS,
    LOST_MOVES,
    NO_PILE_COUNT,
    OTHER_HAND_ORDER,
    RELOADED,
    first_mismatch,
    keys_in,
    names,
    recorded,
    repaired,
    supplied,
)
from tests.support import ROOT

NAMES = names()
# Where each joker's tooltip shows its stored value, among its numbers.
TOOLTIP_PLACES = {
    **dict.fromkeys(("j_ceremonial", "j_selzer", "j_ice_cream", "j_turtle_bean", "j_popcorn", "j_ramen"), 0),
    **dict.fromkeys(("j_wee", "j_constellation", "j_vampire", "j_flash", "j_square", "j_red_card"), -1),
    **dict.fromkeys(("j_runner", "j_green_joker", "j_castle", "j_glass", "j_ride_the_bus"), -1),
}
RANK_LETTERS = {"10": "T", "Jack": "J", "Queen": "Q", "King": "K", "Ace": "A"}


def test_all_the_recordings_are_here():
    assert (len(NAMES), sum(len(recorded(name).steps) - 1 for name in NAMES)) == (94, 9212)


@pytest.mark.parametrize("name", NAMES)
def test_a_recording_replays_to_its_last_step(name):
    mismatch = first_mismatch(name)
    assert mismatch is None, str(mismatch)


@pytest.mark.parametrize("name", OTHER_HAND_ORDER)
def test_the_hand_order_is_needed_only_for_an_orbital_tag(name):
    run = recorded(name)
    mismatch = verify(run)
    assert run.steps[mismatch.step].action == {"type": "skip_blind"}
    assert "tag_orbital" in run.steps[mismatch.step].after["skip_tags"]
    assert {difference.field.split(".")[0] for difference in mismatch.differences} == {"hand_levels"}


def without_tooltips(state):
    return state | {"jokers": [joker | {"tooltip_numbers": None} for joker in state["jokers"]]}


def test_the_real_game_lost_two_moves_and_the_bot_sent_them_again():
    steps = recorded(RELOADED).steps
    assert verify(recorded(RELOADED)).step == LOST_MOVES[0]
    for number in LOST_MOVES:
        before, lost, again = steps[number - 1 : number + 2]
        assert before.action == {"type": "next_round"}
        assert without_tooltips(lost.after) == without_tooltips(before.after) != without_tooltips(again.after)
        assert again.action == lost.action
    # Taken at its word, the log uses two Jupiters three times and selects one blind twice.
    use, select = LOST_MOVES
    assert [card["key"] for card in steps[use - 1].after["consumables"]] == ["c_jupiter"] * 2
    assert [step.action["type"] for step in steps[use : use + 3]] == ["use"] * 3
    assert steps[select].action == {"type": "select_blind"}


def test_the_reload_shows_only_in_the_age_of_a_card_gained_after_it():
    run = repaired(RELOADED)
    mismatch = verify(run)
    [difference] = mismatch.differences
    assert (mismatch.step, difference.field) == (len(run.steps) - 2, "draw_pile")
    # These three joined the deck in the order 6, Ace, 7. The real shuffle takes the 7 for the oldest.
    swapped = {
        ours: real for real, ours in zip(difference.recorded, difference.actual, strict=True) if ours != real
    }
    assert swapped == {"C_6": "H_7", "C_A": "C_6", "H_7": "C_A"}
    assert [card["key"] for card in recorded(RELOADED).steps[303].after["pack_cards"]][2] == "H_7"


def test_the_pile_counts_left_out_are_0_throughout_even_as_cards_are_drawn():
    def counts(name):
        return {step.after.get("draw_pile_count") for step in recorded(name).steps} - {None}

    assert {name for name in NAMES if counts(name) == {0}} == NO_PILE_COUNT
    for name in NO_PILE_COUNT:
        discards = [step for step in recorded(name).steps[1:] if step.action["type"] == "discard"]
        assert len(discards[0].after["hand"]) == 8


def test_a_profile_is_needed_only_where_a_lockable_joker_would_have_been_offered():
    needing, unlocked = 0, set()
    for name in (name for name in NAMES if "profile" in supplied(name)):
        run, locked = repaired(name), set(supplied(name)["profile"])
        assert run.header.profile == "unknown"
        unlocked |= set(LOCKABLE_JOKERS) - locked
        game = game_of(run)
        if mismatch := compare_steps(run, game):
            needing += 1
            assert keys_in(game.view()) & locked, f"{name}: {mismatch}"
    assert needing == 34
    assert unlocked == {"j_throwback", "j_hanging_chad", "j_ring_master", "j_matador"}


def spelled_target(shown):
    rank, _, suit = shown.rpartition(" of ")
    if rank:
        return f"{suit[0]}_{RANK_LETTERS.get(rank, rank)}"
    return f"{shown}s" if shown in ("Spade", "Heart", "Club", "Diamond") else RANK_LETTERS.get(shown, shown)


def test_counters_and_targets_are_those_of_the_real_tooltips():
    counters, targets = [], []
    for name in (name for name in NAMES if name.startswith("zhzhang")):
        game = game_of(repaired(name), **supplied(name))
        for number, step in enumerate(repaired(name).steps[1:], 1):
            game.step(step.action)
            for real, ours in zip(step.after.get("jokers", []), game.view(True)["jokers"], strict=False):
                if "counters" in ours and "tooltip_numbers" in real:
                    shown = real["tooltip_numbers"][TOOLTIP_PLACES[ours["key"]]]
                    counters.append((name, number, shown, pytest.approx(*ours["counters"].values())))
                if "tooltip_target" in real:
                    targets.append((name, number, spelled_target(real["tooltip_target"]), ours["target"]))
    assert [entry for entry in counters + targets if entry[2] != entry[3]] == []
    assert (len(counters), len(targets)) == (1376, 560)


def test_the_docs_list_the_items_that_no_recording_exercises():
    assert coverage_table() in (ROOT / "docs/fidelity.md").read_text(encoding="utf-8")


def test_a_changed_recording_is_caught():
    run = recorded("zhzhang-M3F6LPGY-3")
    altered = run.steps[1].model_copy(deep=True)
    altered.after["draw_pile"].reverse()
    assert verify(Run(run.header, [run.steps[0], altered])).step == 1


def offers_by_ante(game, last_ante, skipped):
    """Wins every round without buying or rerolling, and lists what each ante offers."""
    antes = defaultdict(lambda: defaultdict(list))
    while not game.over and (view := game.view())["ante"] <= last_ante:
        offers = antes[str(view["ante"])]
        offers["skip_tags"] = view["skip_tags"]
        if view["boss"] not in offers["bosses_seen"]:
            offers["bosses_seen"].append(view["boss"])
        if (view["ante"], view["blind"]) == skipped:
            game.step({"type": "skip_blind"})
            continue
        game.step({"type": "select_blind"})
        state_of(game).chips = 1e9
        game.step(next(action for action in game.legal_actions() if action.type == "play"))
        if not game.over:
            game.step({"type": "cash_out"})
            view = game.view()
            for field in ("vouchers", "shop", "packs"):
                antes[str(view["ante"])][f"{field}_seen"] += [offer["key"] for offer in view[field]]
            game.step({"type": "next_round"})
    return antes


def is_among(seen, offered):
    """In order, with gaps."""
    rest = iter(offered)
    return all(key in rest for key in seen)


# The second player's profile lacked the Rare and edition tags, and ante 2's two bosses show a Boss Tag taken.
@pytest.mark.parametrize("number, profile, skipped", [(0, "all_unlocked", None), (1, "new", (2, "Big"))])
def test_the_antes_of_a_human_run(shared_game, number, profile, skipped):
    case = json.loads((shared_game / "vectors/human_run_antes.json").read_text())["cases"][number]
    game = Game(case["seed"], case["deck"], case["stake"], profile=profile)
    ours = offers_by_ante(game, len(case["antes"]), skipped)
    for ante, seen in case["antes"].items():
        for field in ("skip_tags", "bosses_seen"):
            assert seen[field] == ours[ante][field], (ante, field)
        for field in ("vouchers_seen", "packs_seen"):
            assert is_among(seen.get(field, []), ours[ante][field]), (ante, field)
    # Later shelves depend on purchases and rerolls, which were not recorded.
    assert is_among(case["antes"]["1"]["shop_seen"], ours["1"]["shop_seen"])
