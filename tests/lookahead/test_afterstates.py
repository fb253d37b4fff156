"""`BalatroAssisted-v1`: its candidates are fair and legal, and their afterstates are what really follows."""

import numpy as np
import pytest

from balatro_engine import Game
from balatro_engine.game import state_of
from balatro_engine.lookahead.frozen.search.afterstate_planner import AfterstateLookahead
from balatro_engine.lookahead.frozen.search.afterstates import SETTLED, Afterstate
from balatro_engine.lookahead.frozen.tools.candidates import best_of
from balatro_engine.lookahead.frozen.weights import shipped_weights
from balatro_envs.assisted_v1 import ENCODING, FEATURE_NAMES
from balatro_envs.local import BalatroEnv
from balatro_envs.seeds import seed_list
from tests.lookahead.support import rich_game

COLUMNS = FEATURE_NAMES["candidates"]


def planner(effort=1):
    return AfterstateLookahead(shipped_weights("v1"), effort, 0)


def observed(game, env=None):
    return (env or BalatroEnv(ENCODING.name, effort=1)).reset(options={"game": game})[0]


def build(state):
    return [joker.kind.key for joker in state.jokers], list(state.levels), state.money


def assert_sound(game, steps):
    """One env keeps its caches while each redeal gets a new one, so caching is checked too."""
    env, luck = BalatroEnv(ENCODING.name, effort=1), np.random.default_rng(0)
    looking = planner()
    for step in range(steps):
        if game.over:
            break
        if game.phase == "round_eval":  # The env would cash out, into a shop that is still hidden.
            game.step({"type": "cash_out"})
        seen, redealt = observed(game, env), observed(game.redeal(step))
        assert seen in ENCODING.observation_space
        assert [key for key in seen if not np.array_equal(seen[key], redealt[key])] == []
        candidates = looking.candidates(game)
        for candidate in candidates:
            trial = game.clone()
            for move in candidate.moves:
                trial.step(move)
        chosen = candidates[luck.integers(len(candidates))] if luck.random() < 0.2 else best_of(candidates)
        for move in chosen.moves:
            game.step(move)


@pytest.mark.parametrize("number", range(38))
def test_with_every_joker_consumable_and_boss_it_is_fair_and_legal(number):
    assert_sound(rich_game(number), 25)


@pytest.mark.parametrize("boss", ["bl_house", "bl_wheel", "bl_fish", "bl_mark", "bl_final_acorn"])
def test_under_face_down_bosses_it_is_fair_and_legal(boss):
    assert_sound(rich_game(1, boss=boss, hand_levels={}), 8)


@pytest.mark.parametrize("slot", range(3))
def test_it_never_sells_a_face_down_joker(slot):
    """The fair copy does not know which of them is Luchador, and the others cannot be sold."""
    jokers = [{"key": key, "eternal": True} for key in ("j_joker", "j_duo")]
    jokers.insert(slot, "j_luchador")
    view = {"phase": "blind_select", "ante": 8, "blind": "Boss", "boss": "bl_final_acorn", "jokers": jokers}
    game = Game.from_view(view)
    game.step({"type": "select_blind"})
    assert {each.move().type for each in planner().candidates(game)} == {"play", "discard"}


@pytest.mark.parametrize(
    ("seed", "deck"), list(zip(seed_list("tuning", 2), ("anaglyph", "zodiac"), strict=True))
)
def test_whole_gold_runs_are_fair_and_legal(seed, deck):
    assert_sound(Game(seed, deck, 8), 400)


def test_a_settled_afterstate_is_what_the_move_really_leads_to():
    game = Game.from_view(
        {"shop": ["j_duo", "c_mercury"], "jokers": ["j_joker"] * 5, "consumables": ["c_hermit"], "money": 12}
    )
    settled = [each for each in planner().candidates(game)[1:] if each.open == SETTLED]
    assert all(isinstance(each, Afterstate) for each in settled)
    assert sum(each.sold is not None for each in settled) == 5  # No swap is hidden.
    for candidate in settled:
        trial = game.clone()
        for move in candidate.moves:
            trial.step(move)
        assert build(candidate.state) == build(state_of(trial))


def test_at_effort_0_a_joker_replaces_only_the_two_that_are_needed_least():
    jokers = ["j_stuntman", "j_credit_card", "j_gros_michel", "j_splash", "j_cavendish"]
    listed = planner(0).candidates(Game.from_view({"shop": ["j_duo"], "jokers": jokers, "money": 20}))
    assert {each.sold.key for each in listed if each.sold} == {"j_credit_card", "j_splash"}


def test_a_row_shows_stickers_and_rent():
    offer = {"key": "j_joker", "eternal": True, "rental": True}
    row = observed(Game.from_view({"shop": [offer], "money": 4, "stake": 8}))["candidates"][1]
    shown = [row[COLUMNS.index(name)] for name in ("gained.eternal", "gained.rental", "after.rent")]
    assert shown == [1, 1, 3 / 4]


@pytest.mark.parametrize("boss", ["bl_needle", "bl_water"])
def test_the_coming_boss_shows_from_the_first_shop_of_its_ante(boss):
    def against(boss):
        game = Game.from_view({"shop": ["j_joker"], "jokers": ["j_droll"], "ante": 2, "boss": boss})
        return planner(4).candidates(game)[0].forecast.against_boss

    assert against(boss) < against("bl_wall") - 0.2


@pytest.mark.parametrize("joker", ["j_turtle_bean", "j_burglar", "j_four_fingers"])
def test_a_joker_that_changes_how_rounds_go_is_forecast_before_it_is_bought_as_after(joker):
    game = Game.from_view({"shop": [joker], "jokers": ["j_jolly"], "money": 10, "ante": 2})
    purchase = planner(4).candidates(game)[1]
    game.step(purchase.move())
    before, after = purchase.forecast, planner(4).candidates(game)[0].forecast
    assert (before.now, before.later) == (after.now, after.later)


@pytest.mark.parametrize("spectral", ["c_ectoplasm", "c_ouija"])
def test_a_spectral_shows_the_hand_size_that_it_costs(spectral):
    view = {"pack": "p_spectral_normal", "pack_cards": [spectral], "jokers": ["j_joker"]}
    game = Game.from_view(view | {"hand": ["S_A", "H_K", "D_2"]})
    pick = planner().candidates(game)[1]
    game.step(pick.move())
    assert pick.state.hand_size() == state_of(game).hand_size() == 7
