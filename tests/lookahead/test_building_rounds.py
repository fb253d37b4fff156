"""`BalatroAssisted-v1` in a round: it builds with what it can spare, and it respects luck."""

import pytest

from balatro_engine import Game
from balatro_engine.lookahead.frozen.search.afterstate_planner import AfterstateLookahead
from balatro_engine.lookahead.frozen.tools.candidates import best_of
from balatro_engine.lookahead.frozen.weights import shipped_weights

# The Flush beats the target, and no three plays of the other cards do.
FLUSH_AND_JUNK = ["S_A", "S_K", "S_J", "S_9", "S_8", "H_2", "D_3", "C_4"]
JUNK = ["H_5", "D_6", "C_7", "H_2", "D_3", "C_4"] * 5
WON_AT_WILL = {"hand": FLUSH_AND_JUNK, "unseen": JUNK, "target": 300, "stake": 8, "ante": 2}


def candidates(game, effort=4):
    return AfterstateLookahead(shipped_weights("v1"), effort, 0).candidates(game)


def played_out(view, effort=4):
    game, kinds = Game.from_view(view), []
    while game.phase == "selecting_hand":
        for move in best_of(candidates(game, effort)).moves:
            game.step(move)
        kinds.append(move.type)
    assert game.won or not game.over
    return game.view(), kinds


def test_with_nothing_to_build_it_wins_at_once():
    assert played_out(WON_AT_WILL)[1] == ["play"]


@pytest.mark.parametrize("effort", [0, 1, 16])
def test_it_spends_spare_hands_on_a_joker_that_grows(effort):
    assert played_out(WON_AT_WILL | {"jokers": ["j_green_joker"]}, effort)[1] == ["play"] * 4


def test_in_the_last_round_of_the_run_growth_is_worth_nothing():
    last = {"jokers": ["j_green_joker"], "ante": 8, "blind": "Boss", "boss": "bl_final_vessel"}
    assert played_out(WON_AT_WILL | last)[1] == ["play"]


def test_it_digs_for_blue_seals_and_ends_on_the_hand_that_it_levels():
    unseen = [{"key": key, "seal": "Blue" if at % 5 == 0 else None} for at, key in enumerate(JUNK)]
    view, kinds = played_out(WON_AT_WILL | {"unseen": unseen, "hand_levels": {"Flush": 2}})
    assert "discard" in kinds
    assert {item["key"] for item in view["consumables"]} == {"c_jupiter"}


def test_a_play_that_needs_luck_is_no_sure_win():
    """At its mean the Lucky Ace scores 16 x 5, but four times in five it scores 16."""
    hand = [{"key": "S_A", "enhancement": "m_lucky"}]
    (play,) = candidates(
        Game.from_view({"hand": hand, "hands_left": 1, "discards_left": 0, "target": 70}), 64
    )
    assert play.score == 80
    assert 0.1 < play.clear < 0.35


def test_luck_that_is_put_off_is_no_surer():
    """Misprint's mean would beat the target with a Pair of Aces, but half of its rolls do not."""
    view = {"hand": ["S_A", "H_2"], "unseen": ["S_A"] * 9, "jokers": ["j_misprint"], "hands_left": 1}
    listed = candidates(Game.from_view(view | {"target": 420, "hand_size": 2}), 16)
    assert 0.2 < max(each.clear for each in listed if each.move().type == "discard") < 0.8


@pytest.mark.parametrize("effort", [0, 1, 16])
def test_a_few_lucky_draws_do_not_talk_it_out_of_drawing_to_four_of_a_suit(effort):
    hand = ["S_A", "S_K", "S_8", "S_3", "H_2", "D_6", "C_9", "H_J"]
    game = Game.from_view({"hand": hand, "target": 300, "hands_left": 1, "discards_left": 1})
    assert best_of(candidates(game, effort)).move().to_dict() == {"type": "discard", "cards": [4, 5, 6, 7]}
