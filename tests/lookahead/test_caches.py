"""What look-ahead keeps from earlier positions never changes its candidates."""

import pytest

from balatro_engine import Game, catalogue
from balatro_engine.game import state_of
from balatro_engine.lookahead.frozen.search.afterstate_planner import AfterstateLookahead
from balatro_engine.lookahead.frozen.weights import shipped_weights
from tests.lookahead.support import FACES, described, lookahead

PLANNERS = [lambda: lookahead(0), lambda: AfterstateLookahead(shipped_weights("v1"), 0, 0)]
VARIED = [{"key": key, "enhancement": [None, "m_lucky", "m_steel"][at % 3]} for at, key in enumerate(FACES)]
HISTORY = {
    "hands_played": 4,
    "skips": 3,
    "tarots_used": 9,
    "money": 60,
    "idol_rank": 13,
    "ancient_suit": 2,
    "starting_deck_size": 60,
}


def shop(**fields):
    return Game.from_view({"shop": ["j_joker"], "money": 20} | fields)


def assert_no_trace(make_planner, games, label=""):
    used = make_planner()
    for game in games:
        assert described(used.candidates(game)) == described(make_planner().candidates(game)), label


@pytest.mark.parametrize("make_planner", PLANNERS)
def test_the_history_that_any_joker_reads(make_planner):
    for joker in catalogue.keys("joker"):
        games = [shop(jokers=[joker])]
        for field, value in HISTORY.items():
            games.append(games[-1].clone())
            setattr(state_of(games[-1]), field, value)
        games.append(games[-1].clone())
        plays = state_of(games[-1]).plays[:]
        plays[1] = 7
        state_of(games[-1]).plays = plays
        assert_no_trace(make_planner, games, joker)


@pytest.mark.parametrize("make_planner", PLANNERS)
def test_any_joker_beside_others_that_score_nothing(make_planner):
    for joker in catalogue.keys("joker"):
        rows = [[], [joker], [joker, "j_egg"], [joker, "j_egg", "j_cloud_9"], [joker, "j_golden"]]
        assert_no_trace(make_planner, [shop(jokers=[*row, "j_smiley"], unseen=VARIED) for row in rows], joker)


@pytest.mark.parametrize("joker", ["j_blue_joker", "j_erosion", "j_stone"])
def test_a_new_card_changes_the_forecast_of_a_joker_that_counts_cards(joker):
    stone = {"key": "S_A", "enhancement": "m_stone"}
    game = shop(jokers=[joker], shop=[stone], unseen=FACES[:40], starting_deck_size=52)
    assert PLANNERS[1]().candidates(game)[1].now != 0


@pytest.mark.parametrize("make_planner", PLANNERS)
def test_a_deck_that_scores_the_same_cards_differently(make_planner):
    assert_no_trace(make_planner, [shop(deck="b_red"), shop(deck="b_plasma")])


@pytest.mark.parametrize("make_planner", PLANNERS)
def test_other_cards_in_a_deck_of_the_same_size(make_planner):
    assert_no_trace(make_planner, [shop(unseen=FACES[:30]), shop(unseen=FACES[:21:-1])])
