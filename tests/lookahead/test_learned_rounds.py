"""How self-play's agents play and forecast a round. A stand-in network agrees with look-ahead's guesses."""

import math
from itertools import combinations

import pytest

from balatro_engine import Game, catalogue
from balatro_engine.core.cards import FACES, rank_set
from balatro_engine.core.poker import SHORTCUT
from balatro_engine.lookahead.frozen.tools.candidates import best_of
from balatro_engine.lookahead.frozen.weights import shipped_weights
from balatro_engine.lookahead.learned.planner import LearnedLookahead
from balatro_engine.lookahead.learned.rounds.odds import straight_draw, unseen_of
from tests.lookahead.support import described, rich_game
from tests.lookahead.test_building_rounds import FLUSH_AND_JUNK, JUNK, WON_AT_WILL


def lookahead(effort=4):
    return LearnedLookahead(shipped_weights("v1"), effort, 0)


def candidates(planner, game, logit=0.7, slope=1):
    """`slope` is how the network values what look-ahead would."""
    listed = planner.afterstates(game)
    if game.phase != "selecting_hand":
        return listed
    if listed:
        planner.price(logit, [logit * slope * each.value for each in listed])
    return planner.candidates(game)


def played_out(view, effort=4, seed="A", **network):
    game, planner, kinds = Game.from_view(view, seed), lookahead(effort), []
    while game.phase == "selecting_hand":
        for move in best_of(candidates(planner, game, **network)).moves:
            game.step(move)
        kinds.append(move.type)
    assert game.won or not game.over
    return game.view(), kinds


def first_move(view, effort=4):
    game = Game.from_view(view)
    *before, move = best_of(candidates(lookahead(effort), game)).moves
    for each in before:
        game.step(each)
    return move.type, {game.view()["hand"][at]["key"] for at in move.cards}


def forecast(view):
    return lookahead(8).afterstates(Game.from_view({"phase": "blind_select"} | view))[0].forecast.now


def test_the_odds_of_a_draw_are_those_of_counting_every_one():
    draws = list(combinations(range(10), 4))
    for hits in 1, 2, 3:
        counted = sum(sum(card < 3 for card in draw) >= hits for draw in draws) / len(draws)
        assert unseen_of(FACES[:10], 0).at_least(hits, 3, 4) == pytest.approx(counted)


@pytest.mark.parametrize(
    ("ranks", "bent", "kept", "helping"),
    [
        ((2, 6, 7, 8, 9, 13), 0, (6, 7, 8, 9), (5, 10)),
        ((2, 3, 4, 9, 14), 0, (2, 3, 4, 14), (5,)),
        ((2, 7, 8, 9), 0, (7, 8, 9), (5, 6, 10, 11)),
        ((4, 6, 8, 10), SHORTCUT, (4, 6, 8, 10), (2, 3, 5, 7, 9, 11, 12)),
    ],
)
def test_it_finds_the_best_draw_for_a_straight(ranks, bent, kept, helping):
    assert straight_draw(rank_set(*ranks), bent)[:2] == (rank_set(*kept), rank_set(*helping))


@pytest.mark.parametrize("effort", [0, 1, 16])
def test_it_spends_spare_hands_only_on_growth_that_the_network_values(effort):
    growing = WON_AT_WILL | {"jokers": ["j_green_joker"], "money": 60}
    assert played_out(WON_AT_WILL, effort)[1] == ["play"]
    assert played_out(growing, effort)[1] == ["play"] * 4
    assert played_out(growing, effort, slope=-1)[1] == ["play"]


def test_it_digs_for_blue_seals_and_ends_on_the_hand_that_it_levels():
    unseen = [{"key": key, "seal": "Blue" if at % 5 == 0 else None} for at, key in enumerate(JUNK)]
    deck = {"unseen": unseen + FLUSH_AND_JUNK[:5] * 6, "hand_levels": {"Flush": 4}, "target": 600}
    view, kinds = played_out(WON_AT_WILL | deck)
    assert "discard" in kinds
    assert {item["key"] for item in view["consumables"]} == {"c_jupiter"}


@pytest.mark.parametrize(
    ("joker", "spare", "move"),
    [
        ("j_faceless", ["H_K", "D_J", "C_Q"], ("discard", {"H_K", "D_J", "C_Q"})),
        ("j_sixth_sense", ["H_2", "D_6", "C_4"], ("play", {"D_6"})),
    ],
)
def test_it_makes_the_move_that_a_joker_pays_for(joker, spare, move):
    view = {"jokers": [joker], "hand": FLUSH_AND_JUNK[:5] + spare, "unseen": ["H_9", "D_8", "C_7"] * 9}
    assert first_move(WON_AT_WILL | view, effort=0) == move


def test_with_trading_card_it_first_discards_a_single_card():
    kind, cards = first_move({"hand": FLUSH_AND_JUNK, "target": 50, "jokers": ["j_trading"]}, effort=0)
    assert (kind, cards) == ("discard", {"H_2"})


@pytest.mark.parametrize("effort", [0, 1, 16])
def test_with_one_hand_left_it_draws_to_four_of_a_suit(effort):
    hand = ["S_A", "S_K", "S_8", "S_3", "H_2", "D_6", "C_9", "H_J"]
    view = {"hand": hand, "target": 280, "hands_left": 1, "discards_left": 1}
    assert first_move(view, effort) == ("discard", set(hand[4:]))


@pytest.mark.parametrize(
    ("hand", "unseen"),
    [
        ("H_4 H_8 S_8 D_9 H_A C_6 S_J", "S_7 S_6 S_3 D_T C_J"),
        ("S_K S_9 D_5 C_4 H_T H_4 S_A", "C_7 D_3 D_7 D_A C_6"),
    ],
)
def test_in_danger_it_finds_a_discard_that_the_plan_does_not_list(hand, unseen):
    """Only a Straight is enough, and a discard of five cards is sure to bring one."""
    cards = {"hand": hand.split(), "hand_size": 7, "unseen": unseen.split()}
    view = cards | {"hands_left": 1, "discards_left": 1, "target": 220}
    plain, raced = (candidates(lookahead(effort), Game.from_view(view)) for effort in (2, 16))
    assert raced[0].move().to_dict() not in [each.move().to_dict() for each in plain]
    assert raced[0].clear == 1
    assert played_out(view, 16)[1] == ["discard", "play"]


@pytest.mark.parametrize("boss", ["bl_final_bell", "bl_psychic", "bl_serpent", "bl_fish"])
def test_in_danger_it_lists_each_move_once_and_only_legal_ones(boss):
    levels = {"hand_levels": {"Pair": 4, "Two Pair": 3}, "ante": 2}
    for seed in "ABC":
        game = Game.from_view({"phase": "blind_select", "blind": "Boss", "boss": boss} | levels, seed)
        game.step({"type": "select_blind"})
        planner = lookahead(32)
        while game.phase == "selecting_hand":
            listed = candidates(planner, game)
            assert len({str([move.to_dict() for move in each.moves]) for each in listed}) == len(listed)
            for trial, each in [*((game.clone(), each) for each in listed), (game, listed[0])]:
                for move in each.moves:
                    trial.step(move)


def test_under_the_mouth_it_opens_with_a_hand_type_that_it_can_repeat():
    """The Straight scores most now, but four Pairs are needed."""
    hand = ["S_9", "H_8", "D_7", "C_6", "S_5", "H_9", "D_2", "C_K"]
    view = {"hand": hand, "blind": "Boss", "boss": "bl_mouth", "discards_left": 0, "hands_left": 6}
    levels = {"hand_levels": {"Pair": 6, "Straight": 3}, "target": 2600}
    (play, *_) = candidates(lookahead(0), Game.from_view(view | levels))
    assert catalogue.HAND_NAMES[play.hand] == "Pair"


def test_a_play_that_needs_luck_is_no_sure_win():
    """At its mean the Lucky Ace scores 16 x 5, but four times in five it scores 16."""
    hand = [{"key": "S_A", "enhancement": "m_lucky"}, "H_2", "D_2"]
    view = {"hand": hand, "hands_left": 1, "discards_left": 0, "hand_levels": {"Pair": 2}, "target": 75}
    assert first_move(view, 16)[1] >= {"H_2", "D_2"}


@pytest.mark.parametrize("number", range(38))
def test_with_every_joker_consumable_and_boss_it_sees_only_what_a_player_does(number):
    game, player, twin = rich_game(number), lookahead(2), lookahead(2)
    for step in range(25):
        if game.phase == "round_eval":
            game.step({"type": "cash_out"})
        if game.over:
            break
        before, listed = game.hash(), candidates(player, game)
        assert (game.hash(), described(candidates(twin, game.redeal(step)))) == (before, described(listed))
        game.step(best_of(listed).moves[0])


@pytest.mark.parametrize(("ante", "count"), [(12, 27), (38, 25), (39, 27), (39, 0)])
def test_it_plays_a_round_whose_scores_or_target_are_past_counting(ante, count):
    jokers = [{"key": "j_hologram", "counters": {"xmult": 1e12}}] * count
    game, planner = (
        Game.from_view(
            {"phase": "blind_select", "ante": ante, "endless": True, "jokers": jokers, "joker_slots": 30}
        ),
        lookahead(),
    )
    game.step({"type": "select_blind"})
    while game.phase == "selecting_hand":
        game.step(best_of(candidates(planner, game)).moves[0])
    assert game.over == (ante == 39)


def test_a_plan_is_not_carried_back_to_an_earlier_position():
    start = Game.from_view({"hand": FLUSH_AND_JUNK, "target": 900})
    later, planner = start.clone(), lookahead()
    later.step({"type": "play", "cards": [0, 1, 2, 3, 4]})
    candidates(planner, later)
    assert described(candidates(planner, start)) == described(candidates(lookahead(), start))


@pytest.mark.parametrize(
    "change",
    [{"target": 9000}, {"hand_levels": {"Pair": 9}}, {"jokers": ["j_green_joker"]}, {"hands_left": 2}],
)
def test_a_plan_is_not_carried_over_to_another_game(change):
    view, planner = {"hand": FLUSH_AND_JUNK, "target": 900}, lookahead()
    candidates(planner, Game.from_view(view))
    other = Game.from_view(view | change)
    assert described(candidates(planner, other)) == described(candidates(lookahead(), other))


@pytest.mark.parametrize(("joker", "least"), [("j_blackboard", 1.9), ("j_baron", 1.4)])
def test_sample_rounds_hold_the_cards_that_the_build_wants(joker, least):
    build = {"jokers": ["j_joker"], "hand_levels": {"Pair": 9}}
    assert forecast(build | {"jokers": ["j_joker", joker]}) - forecast(build) > math.log(least)


def test_a_change_to_one_card_leaves_the_other_sample_draws_as_they_were():
    deck = [f"{suit}_{rank}" for suit in "SHCD" for rank in "23456789TJQKA"]
    changes = [
        forecast({"unseen": [{"key": key, "seal": "Gold"} if key == sealed else key for key in deck]})
        for sealed in ("S_2", "H_9", "D_K")
    ]
    assert changes == pytest.approx([forecast({"unseen": deck})] * 3)


def test_a_forecast_does_not_depend_on_which_build_was_tried_before():
    plain = {"phase": "blind_select", "jokers": ["j_greedy_joker"], "hand_levels": {"Pair": 9}}
    copying, planner = plain | {"jokers": ["j_greedy_joker", "j_dna"]}, lookahead(8)
    planner.afterstates(Game.from_view(plain))
    assert planner.afterstates(Game.from_view(copying))[0].forecast.now == forecast(copying)
