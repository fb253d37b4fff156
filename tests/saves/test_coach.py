"""Advice and reviews."""

import itertools
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from balatro_engine import Action, Game, IllegalAction
from balatro_engine.lookahead.frozen.tools.candidates import Candidate
from balatro_envs.assisted import AssistedSettings
from balatro_envs.replays.format import read_run
from balatro_envs.replays.record import record
from balatro_envs.replays.words import plan_in_words
from balatro_policies import load
from balatro_policies.afterstate_policy import AfterstatePolicy
from balatro_policies.coach import advise, review, review_run, totals, worst_moves
from balatro_policies.coach.advice import in_words
from balatro_policies.coach.expert import Shortlist
from balatro_policies.coach.futures import Futures
from balatro_policies.coach.positions import follow
from balatro_policies.coach.prices import Price
from balatro_policies.evaluator import Evaluator
from balatro_policies.features import Features
from balatro_policies.network_settings import NetworkSettings
from balatro_policies.networks.sets import SetNetwork
from tests.engine.table import cards, item
from tests.saves.writer import readable_real_saves, real_save

# Only the Flush beats the blind.
LAST_HAND = {"hand": cards("SA SK S9 S7 S4 H3 D2 C5"), "hands_left": 1, "discards_left": 0, "target": 300}
FLUSH = {"type": "play", "cards": [0, 1, 2, 3, 4]}


SELECT, LEAVE = {"type": "select_blind"}, {"type": "next_round"}


@pytest.fixture(scope="module")
def v1():
    """Particular figures are those of these weights."""
    return load("trained-v1")


@pytest.fixture(scope="module")
def own_choices(v1):
    """Its moves in shops and packs, in ante 3 and 4 of a run that it loses."""
    game, made = Game("51GYP7PA", stake=8), []
    v1.reset(0)
    while not game.over and game.view()["ante"] < 5:
        move = v1.act(game)
        if game.phase in ("shop", "pack") and game.view()["ante"] > 2:
            made.append((game.clone(), move))
        game.step(move)
    return made


@pytest.mark.parametrize("name", readable_real_saves())
def test_a_real_save_gets_legal_advice_with_reasons_and_plays_on_to_the_end(name):
    game = Game.from_save(real_save(name))
    before, options = game.hash(), advise(game, load("trained", effort=1)).options
    assert game.hash() == before
    assert bool(options) != game.over
    for option in options:
        assert 0 <= option.win_chance <= 1 and option.why and (option.clear_chance or 0) <= 1
        assert (
            option.win_chance <= options[0].win_chance + 0.01
            or option.too_close_to_call
            or option.furthest_ante
        )
        tried = game.clone()
        for move in option.moves:
            tried.step(move)
    assert len(options) < 2 or len({(option.win_chance, option.worth, option.why) for option in options}) > 1
    agent = load("search", effort=0)
    while not game.over:
        game.step(agent.act(game))


def test_advice_is_the_same_whatever_is_hidden_and_whoever_else_asks():
    game, agent, phases = Game("FAIR"), load("search", effort=0), set()
    ask = partial(advise, agent=load("trained", effort=1))
    with ThreadPoolExecutor(2) as pool:
        while len(phases) < 5:
            if game.phase not in phases:
                phases.add(game.phase)
                ours, theirs = pool.map(ask, [game, game.redeal(99)])
                assert ours == theirs
            game.step(agent.act(game))


def test_advice_and_reviews_are_the_same_on_a_slow_machine(monkeypatch):
    agent = load("trained", effort=2)

    def figures(seconds_a_search):
        clock = SimpleNamespace(thread_time=itertools.count(0, seconds_a_search).__next__)
        monkeypatch.setattr("balatro_policies.coach.futures.time", clock)
        return advise(Game("A"), agent), list(review(Game("A"), [{"type": "skip_blind"}], agent))

    assert figures(0) == figures(0.15)


def test_advice_in_a_round_knows_what_beats_the_blind():
    best = advise(Game.from_view(LAST_HAND)).options[0]
    assert (best.moves, best.words, best.clear_chance) == ([FLUSH], "play A♠ K♠ 9♠ 7♠ 4♠", 1.0)
    assert 0.05 < best.win_chance <= 1
    assert advise(Game.from_view(LAST_HAND | {"target": 10**6})).win_chance == 0
    assert advise(Game.from_view(LAST_HAND | {"ante": 8, "blind": "Boss", "boss": "bl_wall"})).win_chance == 1


def test_a_play_that_wins_only_with_luck_is_priced_at_its_odds():
    """The Lucky Ace scores 16, or one time in five 336. On average that is 80, which would be enough."""
    gamble = LAST_HAND | {"hand": cards("SA:lucky"), "target": 70}
    assert advise(Game.from_view(gamble)).options[0].clear_chance == pytest.approx(0.2, abs=0.12)


def test_a_move_that_is_better_beyond_doubt_comes_before_the_agents_choice(monkeypatch):
    listed = [Candidate(Action.from_dict(move)) for move in ({"type": "play", "cards": [5]}, FLUSH)]
    monkeypatch.setattr("balatro_policies.coach.advice.shortlist", lambda *_: Shortlist(listed, [0, -1]))
    best, own = advise(Game.from_view(LAST_HAND)).options
    assert (best.moves, best.clear_chance, own.win_chance, own.too_close_to_call) == ([FLUSH], 1, 0, False)


def test_a_rival_keeps_its_own_estimate_and_is_too_close_to_call_if_that_is_a_little_higher(v1, own_choices):
    advised = (advise(game, v1).options for game, _ in own_choices)
    higher = (
        rival for first, *rivals in advised for rival in rivals if rival.win_chance > first.win_chance + 0.01
    )
    assert next(higher).too_close_to_call


def test_the_chance_to_beat_a_blind_is_that_of_the_agent_named():
    game, shares = Game.from_view({"ante": 2, "blind": "Big", "phase": "blind_select"}), []
    for agent in load("trained-v1", effort=0), load("trained-v1", effort=1):
        cleared = []
        for luck in range(64):
            future = game.redeal(0).redeal(luck)
            future.step(SELECT)
            agent.reset(0)
            while future.phase == "selecting_hand":
                future.step(agent.act(future))
            cleared.append(not future.over)
        (told,) = (option.clear_chance for option in advise(game, agent).options if option.moves == [SELECT])
        assert told == round(fmean(cleared), 3)
        shares.append(told)
    assert shares[0] != shares[1]


def test_a_purchase_is_explained_by_its_score_its_interest_and_its_partners(v1):
    shop = {"jokers": ["j_crafty"], "shop": ["j_tribe"], "money": 20, "boss": "bl_wall"}
    game = Game.from_view(shop | {"hand_plays": {"Flush": 3}})
    why = next(option.why for option in advise(game, v1).options if option.words == "buy The Tribe")
    scores = re.fullmatch(
        r"A round scores about ([\d,]+), up from ([\d,]+)\. Against The Wall: \1 of 1,200\. "
        r"It leaves \$12, so interest falls from \$4 to \$2\. "
        r"The Tribe works with Flush \(3 of 3 hands played\), Crafty Joker\.",
        why,
    )
    after, before = (int(score.replace(",", "")) for score in scores.groups())
    assert 1.7 < after / before < 2.05  # It doubles a Flush.


class Miser(Evaluator):
    """It is sure to win and loves to spend, but expects an ante more for every $10 that it keeps."""

    def __call__(self, afterstates):
        values, savings = super().__call__(afterstates), afterstates.fact("savings")
        moves_on = afterstates.fact("ends_visit")
        return values._replace(value=moves_on * 200, win=np.full_like(savings, 9), furthest_ante=9 + savings)


@pytest.mark.parametrize("won", [{}, {"won": True, "endless": True, "ante": 9}])
def test_a_win_that_is_sure_or_made_is_ranked_by_the_furthest_ante(won):
    torch.manual_seed(0)
    network = SetNetwork(Features(), NetworkSettings(kind="sets", width=8, row_width=4))
    game = Game.from_view({"jokers": ["j_duo"], "shop": ["j_joker"], "money": 4} | won)
    miser = AfterstatePolicy("miser", Miser(network), AssistedSettings(effort=0))
    assert advise(Game.from_view(LAST_HAND | won), miser).options[0].furthest_ante >= 9
    advice = advise(game, miser)
    assert advice.ranked_by == "furthest_ante"
    ranked = [(option.words, option.furthest_ante) for option in advice.options]
    assert ranked == [("sell The Duo", 9.8), ("leave the shop", 9.4), ("buy Joker", 9.2)]


def test_a_hundredth_of_an_ante_does_not_outrank_the_agents_choice():
    class Indifferent(Miser):
        def __call__(self, afterstates):
            values = super().__call__(afterstates)
            return values._replace(furthest_ante=9 + afterstates.fact("savings") / 20)

    agent = AfterstatePolicy("test", Indifferent(load("trained").network), AssistedSettings(effort=0))
    first, *others = advise(Game.from_view({"phase": "shop", "jokers": ["j_duo"], "money": 4}), agent).options
    assert [(each.words, each.too_close_to_call) for each in others] == [("sell The Duo", False)]
    assert first.furthest_ante < others[0].furthest_ante


@pytest.mark.parametrize("name", ["hand-round-2", "plain/hand-ante-2-small"])
def test_in_a_safe_round_a_move_that_wastes_a_hand_is_told_from_the_best(name):
    best, twin, *_, worst = advise(Game.from_save(real_save(name))).options
    assert twin.too_close_to_call and not worst.too_close_to_call
    assert best.why.endswith("leaves 3.0 hands.") and worst.why.endswith("leaves 2.0 hands.")


def test_a_target_that_a_save_has_already_met_is_not_said_to_need_chips():
    assert "the target is already met" in advise(Game.from_save(real_save("hand-boss-ante-8"))).options[0].why


def test_a_network_that_predicts_no_ante_ranks_a_won_run_by_its_own_score(v1):
    won = {"won": True, "endless": True, "ante": 9, "jokers": ["j_duo"], "shop": ["j_joker"], "money": 4}
    advice = advise(Game.from_view(won), v1)
    worths = [option.worth for option in advice.options]
    assert advice.ranked_by == "worth" and worths == sorted(set(worths), reverse=True)
    assert {option.furthest_ante for option in advice.options} == {None}


@pytest.mark.parametrize(
    ("row", "key", "count"), [("jokers", "j_joker", 50), ("consumables", "c_pluto", 100)]
)
def test_a_build_unlike_any_in_training_gets_advice_but_no_chance_to_win(row, key, count):
    game = Game.from_view({"phase": "shop", row: [{"key": key, "edition": "negative"}] * count})
    advice = advise(game)
    assert advice.win_chance is None and {option.win_chance for option in advice.options} == {None}
    assert len({option.words.partition(" #")[0] for option in advice.options}) == len(advice.options) > 1
    left, gave_up = review(game, [LEAVE, {"type": "restart_run"}])
    assert (left.win_chance, gave_up.cost, totals([left, gave_up])) == (None, 0, None)


def test_playouts_of_a_huge_build_stop_when_the_time_is_up(monkeypatch):
    """A clock that counts searches stands for the time that they take."""
    ticks = itertools.count()
    monkeypatch.setattr(
        "balatro_policies.coach.futures.time", SimpleNamespace(thread_time=lambda: next(ticks))
    )
    tray = [{"key": "c_strength", "edition": "negative"}] * 145
    best = advise(Game.from_view(LAST_HAND | {"consumables": tray, "target": 10**9})).options[0]
    assert (best.clear_chance, best.win_chance) == (None, None) and next(ticks) < 5


def test_the_calibration_belongs_to_the_shipped_weights(v1):
    chances = [v1.options(Game("A", stake=stake))[0].win_chance for stake in (1, 8)]
    assert chances == pytest.approx([0.968, 0.304], abs=0.003)


def test_a_reordering_is_spelled_out():
    jokers = ["j_cavendish", "j_joker"]
    words = advise(Game.from_view(LAST_HAND | {"jokers": jokers, "target": 1500})).options[0].words
    assert words == "reorder the jokers: Joker, Cavendish; then play A♠ K♠ 9♠ 7♠ 4♠"


def test_a_move_that_is_no_candidate_is_priced():
    (judged,) = review(Game.from_view(LAST_HAND), [{"type": "play", "cards": [5]}])
    assert (judged.number, judged.words, judged.choice, judged.luck) == (1, "play 3♥", [FLUSH], 0)
    assert judged.cost == judged.win_chance > 0


def test_the_same_gamble_costs_the_same_whether_it_comes_off_or_not():
    """Discarding the 3♥ draws one of two cards, and only the 2♠ makes the Flush."""
    gamble = LAST_HAND | {"hand": cards("SA SK S9 S7 H3"), "hand_size": 5, "discards_left": 1, "target": 250}
    lucky, unlucky = (
        next(review(Game.from_view(gamble | {"draw_pile": pile}), [{"type": "discard", "cards": [4]}]))
        for pile in (["D_2", "S_2"], ["S_2", "D_2"])
    )
    assert replace(lucky, luck=0) == replace(unlucky, luck=0) and lucky.remainder == 0
    assert unlucky.luck == pytest.approx(unlucky.cost - unlucky.win_chance, abs=2e-3)
    assert unlucky.luck < 0 <= lucky.luck


def test_selling_a_face_down_joker_is_priced_on_the_copies_where_it_is_not_eternal():
    jokers = [item("j_joker", face_down=True), item("j_egg", face_down=True, eternal=True)]
    game = Game.from_view(LAST_HAND | {"jokers": jokers, "target": 500})
    (judged,) = review(game, [{"type": "sell", "area": "joker", "index": 0}])
    assert judged.cost == judged.win_chance > 0


def test_the_cash_out_after_a_boss_belongs_to_its_ante_as_in_the_viewer():
    game = Game.from_view(LAST_HAND | {"blind": "Boss", "boss": "bl_wall"})
    assert [judged.ante for judged in review(game, [FLUSH, {"type": "cash_out"}])] == [1, 1]


def test_an_illegal_move_is_refused_before_any_work():
    with pytest.raises(IllegalAction):
        review(Game("A"), [{"type": "cash_out"}])


def test_errors_luck_and_the_remainder_lead_from_each_chance_to_the_next_and_to_the_result():
    agent, game, moves = load("trained-v1", effort=0), Game("SUM", stake=8), []
    while len(moves) < 12:
        moves.append(agent.act(game))
        game.step(moves[-1])
    reviews = list(review(Game("SUM", stake=8), [*moves, {"type": "restart_run"}], agent))
    for judged, chance in zip(reviews, [*(judged.win_chance for judged in reviews[1:]), 0], strict=True):
        assert judged.win_chance - judged.cost + judged.luck + judged.remainder == pytest.approx(chance)
        assert bool(judged.remainder) == bool(judged.remainder_why)
    total = totals(reviews)
    assert (total.first_chance, total.last_chance) == (reviews[0].win_chance, 0)
    assert total.cost and total.luck and total.remainder


def test_a_danger_that_shows_only_when_the_round_is_played_out_is_named():
    jokers = [item(key, eternal=True) for key in ("j_tribe", "j_droll")]
    game = Game.from_view(
        {"phase": "shop", "ante": 3, "blind": "Boss", "boss": "bl_mark", "money": 0, "jokers": jokers}
    )
    (judged,) = review(game, [LEAVE], load("trained-v1", effort=1))
    assert judged.remainder < -0.01 and (judged.cost, judged.luck) == (0, 0)
    assert re.match(
        r"Played out, the next blind is beaten in \d\d?% of deals.*Against The ", judged.remainder_why
    )


def test_a_review_finds_an_error_in_the_agents_own_game(v1, own_choices):
    error = next(judged for game, move in own_choices for judged in review(game, [move], v1) if judged.cost)
    assert error.choice[0] != error.move


def test_advice_that_stands_for_several_moves_is_charged_once():
    """A Rental joker that does nothing is kept through three shops."""
    agent = load("trained-v1", effort=1)
    jokers = [{"key": "j_credit_card", "rental": True}, "j_gros_michel", "j_half"]
    start = Game.from_view({"phase": "shop", "jokers": jokers, "money": 0, "stake": 8}, "ONCE")
    game, moves = start.clone(), []
    while moves.count(LEAVE) < 3:
        plain = {"shop": LEAVE, "blind_select": SELECT}.get(game.phase)
        moves.append(plain or agent.act(game))
        game.step(moves[-1])
    disagreed = [
        judged for judged in review(start, moves, agent) if "sell Credit Card" in judged.choice_words
    ]
    assert len(disagreed) > 1 and [judged.cost > 0 for judged in disagreed].count(True) == 1
    assert disagreed[-1].remainder_why == "The same disagreement was charged at move 1."


def test_three_bad_moves_in_the_agents_game_are_named_first():
    """The player spends the last $10 on a useless voucher, sells the best joker, and gives up."""
    start = Game.from_view(
        {"ante": 2, "money": 10, "jokers": ["j_cavendish", "j_joker"], "vouchers": ["v_blank"]}, "BAD"
    )
    game, moves, blunders = start.clone(), [], []
    agent = load("trained-v1", effort=1)

    def blunder(move):
        moves.append(move)
        blunders.append(len(moves))
        game.step(move)

    def play_on_until(reached):
        agent.reset(0)
        while not reached(game.view()):
            moves.append(agent.act(game))
            game.step(moves[-1])

    blunder({"type": "buy", "area": "voucher", "index": 0})
    play_on_until(lambda view: view["phase"] == "blind_select" and view["blind"] == "Big")
    jokers = [joker["key"] for joker in game.view()["jokers"]]
    blunder({"type": "sell", "area": "joker", "index": jokers.index("j_cavendish")})
    play_on_until(lambda view: view["phase"] == "blind_select" and view["blind"] == "Boss")
    blunder({"type": "restart_run"})
    assert sorted(judged.number for judged in worst_moves(review(start, moves, agent))) == blunders


def test_a_replay_that_the_engine_cannot_repeat_is_reviewed_from_its_own_states():
    game, agent, moves = Game("OTHER"), load("search", effort=0), []
    for _ in range(8):
        moves.append(agent.act(game).to_dict())
        game.step(moves[-1])
    run = record(Game("OTHER").config(), moves, goal="run", agent="search")
    coach = load("trained", effort=0)
    reviews = list(review_run(run, coach))
    assert [judged.move for judged in reviews] == moves
    run.header.seed = "WRONG"
    assert list(review_run(run, coach)) == reviews
    run.steps[3].action = {"type": "reroll_boss"}
    with pytest.raises(ValueError, match=r"past move 2: line 5 \(step 3\): cannot reroll_boss"):
        list(review_run(run, coach))


@pytest.mark.parametrize("name", ["linguo-AGENT1-1", "linguo-AGENT1-3", "zhzhang-5U4K91D8-3"])
def test_a_recording_is_followed_without_its_profile_hand_order_or_pile_count(shared_game, name):
    run = read_run(shared_game / "runs" / f"{name}.jsonl.gz")
    followed = follow(run)
    assert (followed.problem, len(followed.positions)) == (None, len(run.steps))


def test_a_spoiled_plan_is_told_whole_and_priced_in_every_future():
    """The Invisible Joker leaves a copy behind, so its sale makes no room for the purchase."""
    jokers = [{"key": "j_invisible", "counters": {"rounds": 2}}, *["j_joker"] * 4]
    view = {"shop": ["j_cavendish"], "jokers": jokers, "money": 10}
    plan = [{"type": "sell", "area": "joker", "index": 0}, {"type": "buy", "area": "shop", "index": 0}]
    price = Price([Action.from_dict(move) for move in plan])
    assert in_words(Game.from_view(view), price.moves).endswith("buy Cavendish")
    assert [*plan_in_words(plan, Game.from_view(view))] == ["sell Invisible Joker", "buy Cavendish"]
    next(Futures(load("trained", 0), Game.from_view(view), 60, False).batches([price]))
    assert len(price.outcomes) == price.futures
