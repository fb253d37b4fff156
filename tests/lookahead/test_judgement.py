"""What look-ahead proposes, and what `search` makes of it, in positions with one sensible answer."""

import pytest

from balatro_engine import Game, catalogue
from balatro_engine.lookahead.frozen.tools.candidates import best_of
from balatro_engine.lookahead.frozen.weights import shipped_values
from balatro_policies import load
from benchmarks.search_priors import prior_values
from tests.lookahead.support import best_move, lookahead, moves_until, rich_game

JUNK = ["S_A", "H_Q", "C_9", "D_7", "S_6", "H_4", "C_3", "D_2"]
BUILD = ["j_joker", "j_sly", "j_jolly", "j_abstract", "j_blue_joker"]


def boss_round(boss, **fields):
    return Game.from_view({"phase": "selecting_hand", "blind": "Boss", "boss": boss} | fields)


def joker_keys(game):
    return [joker["key"] for joker in game.view()["jokers"]]


@pytest.mark.parametrize("number", range(120))
def test_every_candidate_is_legal_and_no_game_stalls(number):
    """The numbers cover each pair of a deck and a stake."""
    game, planner = rich_game(number, ante_end=3 + number % 2), lookahead(number // 60)
    for _ in range(400):
        if game.over:
            return
        candidates = planner.candidates(game)
        for candidate in candidates:
            trial = game.clone()
            for move in candidate.moves:
                trial.step(move)
        game.step(best_of(candidates).moves[0])
    pytest.fail("the game did not end")


@pytest.mark.parametrize(
    "fields",
    [
        {"hand_size": 40},
        {"hand_size": 1},
        {"unseen": ["S_A", "H_2"]},
        {"unseen": [{"enhancement": "m_stone"}] * 20},
        {"hands_per_round": 30, "discards_per_round": 30},
        {"money": -50},
        {"ante": 38, "ante_end": 8, "endless": True},
        {"ante": 39, "ante_end": 8, "endless": True},
        {"jokers": [{"key": "j_hologram", "counters": {"xmult": 1e12}}] * 30, "joker_slots": 30},
    ],
    ids=lambda fields: str(fields)[:40],
)
@pytest.mark.parametrize("effort", [0, 1])
def test_extreme_positions_are_played_to_the_end(fields, effort):
    game = rich_game(0, **fields)
    planner = lookahead(effort)
    for _ in range(600):
        if not game.over:
            game.step(best_move(planner, game))
    assert game.over


def test_a_play_that_wins_is_made():
    game = Game.from_view({"hand": ["S_A", "S_K", "H_K", "S_T", "S_9", "C_5", "S_4", "D_2"]})
    assert moves_until(game, "play", "discard") == [{"type": "play", "cards": [0, 1, 3, 4, 6]}]


def test_four_of_a_suit_are_kept_for_the_flush():
    game = Game.from_view({"hand": ["S_A", "S_K", "S_Q", "S_9", "H_7", "C_5", "D_3", "H_2"], "hands_left": 1})
    assert moves_until(game, "play", "discard") == [{"type": "discard", "cards": [4, 5, 6, 7]}]


def test_the_psychic_gets_five_cards():
    game = boss_round("bl_psychic", hand=["S_A", "H_A", *JUNK[2:]], discards_left=0)
    assert len(moves_until(game, "play")[-1]["cards"]) == 5


def test_the_eye_gets_a_new_hand_type():
    game = boss_round(
        "bl_eye", hand=["S_A", "H_A", *JUNK[2:]], round_hands=["Pair"], discards_left=0, hands_left=1
    )
    moves_until(game, "play")
    assert game.view()["last_hand"] == {"type": "High Card", "score": 5 + 11}


def test_a_joker_is_sold_to_lift_verdant_leaf():
    game = boss_round(
        "bl_final_leaf", jokers=["j_triboulet", "j_egg"], ante=2, hand=["S_K", "H_K", "C_K", *JUNK[3:]]
    )
    moves_until(game, "play")
    assert joker_keys(game) == ["j_triboulet"]


def test_jokers_that_add_go_before_those_that_multiply():
    game = Game.from_view(
        {"hand": JUNK, "jokers": ["j_cavendish", "j_joker"], "hands_left": 1, "discards_left": 0}
    )
    moves_until(game, "play")
    assert game.view()["last_hand"]["score"] == (5 + 11) * (1 + 4) * 3


def test_blueprint_is_put_beside_the_best_joker():
    jokers = ["j_gros_michel", "j_cavendish", "j_egg", "j_blueprint"]
    game = Game.from_view(
        {"hand": JUNK, "jokers": jokers, "hands_left": 1, "discards_left": 0, "target": 1e6}
    )
    moves_until(game, "play")
    assert game.view()["last_hand"]["score"] == (5 + 11) * (1 + 15) * 3 * 3


def test_a_glass_card_scores_after_a_mult_card():
    hand = [{"key": "S_A", "enhancement": "m_glass"}, {"key": "H_A", "enhancement": "m_mult"}]
    game = Game.from_view({"hand": hand, "hands_left": 1, "discards_left": 0})
    moves_until(game, "play")
    assert game.view()["last_hand"]["score"] == (10 + 22) * (2 + 4) * 2


def test_death_copies_the_good_card_even_from_the_left():
    hand = [{"key": "S_A", "edition": "polychrome", "seal": "Red"}, *JUNK[1:]]
    game = Game.from_view({"phase": "pack", "hand": hand, "pack_cards": ["c_death"]})
    moves_until(game, "pick", "skip_pack")
    assert sum(card.get("edition") == "polychrome" for card in game.view()["unseen"]) == 2


def test_the_idle_joker_is_swapped_for_a_strong_one():
    jokers = [*BUILD[:2], "j_credit_card", *BUILD[3:]]
    game = Game.from_view({"shop": ["j_cavendish"], "jokers": jokers, "money": 10, "ante": 3})
    moves_until(game, "buy", "next_round", "reroll")
    assert joker_keys(game) == [*BUILD[:2], *BUILD[3:], "j_cavendish"]


def test_a_planet_is_picked_for_the_hand_that_the_build_plays():
    view = {"pack_cards": ["c_mars", "c_saturn", "c_jupiter"], "jokers": ["j_tribe", "j_droll", "j_crafty"]}
    assert moves_until(Game.from_view(view), "pick", "skip_pack")[-1]["index"] == 2


def test_the_shop_offers_each_kind_of_move():
    view = {"shop": ["j_duo", "c_mercury"], "vouchers": ["v_grabber"], "packs": ["p_arcana_mega"]}
    game = Game.from_view(view | {"jokers": BUILD, "consumables": ["c_hermit"], "money": 30})
    offered = {tuple((m.type, m.area) for m in c.moves) for c in lookahead().candidates(game)}
    assert offered == {
        (("next_round", ""),), (("reroll", ""),), (("use", ""),), (("sell", "joker"),),
        (("sell", "consumable"),), (("buy", "shop"),), (("buy", "voucher"),), (("buy", "pack"),),
        (("sell", "joker"), ("buy", "shop")),
    }  # fmt: skip


def test_a_hopeless_boss_is_rerolled():
    view = {
        "blind": "Boss",
        "boss": "bl_final_vessel",
        "ante": 8,
        "money": 10,
        "owned_vouchers": ["v_directors_cut"],
    }
    game = Game.from_view(view | {"jokers": [*BUILD[:4], "j_cavendish"], "hand_levels": {"Pair": 12}})
    assert moves_until(game, "select_blind", "reroll_boss")[-1] == {"type": "reroll_boss"}


def test_greedy_plays_the_highest_score_at_once():
    game = Game.from_view({"hand": ["S_A", "S_K", "S_Q", "S_9", "H_9", "C_5", "D_3", "H_2"]})
    assert load("greedy").act(game).to_dict() == {"type": "play", "cards": [3, 4]}


@pytest.mark.parametrize("name", ["greedy", "search"])
def test_an_agent_refuses_a_finished_game(name):
    with pytest.raises(ValueError, match="the game is over"):
        load(name).act(Game.from_view({"phase": "game_over"}))


def test_every_weight_names_something_real():
    items = {
        name.split(".")[1]
        for name in shipped_values("v0")
        if name.startswith(("worth.", "income.", "growth."))
    }
    assert [key for key in items if catalogue.name_of(key) == key] == []
    assert {name for name in shipped_values("v0") if not name.startswith(("worth.j_", "worth.bl_"))} <= set(
        prior_values()
    )
