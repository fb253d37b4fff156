"""Advice and reviews."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from balatro_engine import Game, IllegalAction
from balatro_envs.replays.format import read_run
from balatro_envs.replays.record import record
from balatro_policies import load
from balatro_policies.coach import advice, advise, review, review_run, worst_moves
from balatro_policies.coach.expert import win_chance_between_rounds
from balatro_policies.coach.positions import follow
from tests.engine.table import cards, item
from tests.saves.writer import readable_real_saves, real_save

# Only the Flush beats the blind.
LAST_HAND = {"hand": cards("SA SK S9 S7 S4 H3 D2 C5"), "hands_left": 1, "discards_left": 0, "target": 300}
FLUSH = {"type": "play", "cards": [0, 1, 2, 3, 4]}


@pytest.mark.parametrize("name", readable_real_saves())
def test_a_real_save_gets_legal_advice_and_plays_on_to_the_end(name):
    game = Game.from_save(real_save(name))
    before, options = game.hash(), advise(game).options
    chances = [option.win_chance for option in options]
    assert game.hash() == before
    assert bool(chances) != game.over
    assert chances == sorted(chances, reverse=True) and all(0 <= chance <= 1 for chance in chances)
    for option in options:
        tried = game.clone()
        for move in option.moves:
            tried.step(move)
    agent = load("search", effort=0)
    while not game.over:
        game.step(agent.act(game))


def test_advice_is_the_same_whatever_is_hidden_and_whoever_else_asks():
    game, agent, phases = Game("FAIR"), load("search", effort=0), set()
    with ThreadPoolExecutor(2) as pool:
        while len(phases) < 5:
            if game.phase not in phases:
                phases.add(game.phase)
                ours, theirs = pool.map(advise, [game, game.redeal(99)])
                assert ours == theirs
            game.step(agent.act(game))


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
    monkeypatch.setattr(advice, "leading_options", lambda _: [[{"type": "play", "cards": [5]}], [FLUSH]])
    best, own = advise(Game.from_view(LAST_HAND)).options
    assert (best.moves, best.clear_chance, own.win_chance) == ([FLUSH], 1, 0)


def test_the_calibration_belongs_to_the_shipped_weights():
    """With new weights, run benchmarks/calibrate.py, and renew trained.py and docs/agents.md."""
    chances = [win_chance_between_rounds(Game("A", stake=stake)) for stake in (1, 8)]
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
    assert replace(lucky, luck=0) == replace(unlucky, luck=0)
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


def test_three_bad_moves_in_the_agents_game_are_named_first():
    """The player spends the last $10 on a useless voucher, sells the best joker, and gives up."""
    start = Game.from_view(
        {"ante": 2, "money": 10, "jokers": ["j_cavendish", "j_joker"], "vouchers": ["v_blank"]}, "BAD"
    )
    game, moves, blunders = start.clone(), [], []
    agent = load("trained")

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
    assert sorted(judged.number for judged in worst_moves(review(start, moves))) == blunders


def test_a_replay_that_the_engine_cannot_repeat_is_reviewed_from_its_own_states():
    game, agent, moves = Game("OTHER"), load("search", effort=0), []
    for _ in range(8):
        moves.append(agent.act(game).to_dict())
        game.step(moves[-1])
    run = record(Game("OTHER").config(), moves, goal="run", agent="search")
    reviews = list(review_run(run))
    assert [judged.move for judged in reviews] == moves
    run.header.seed = "WRONG"
    assert list(review_run(run)) == reviews
    run.steps[3].action = {"type": "reroll_boss"}
    with pytest.raises(ValueError, match=r"past move 2: line 5 \(step 3\): cannot reroll_boss"):
        list(review_run(run))


@pytest.mark.parametrize("name", ["linguo-AGENT1-1", "linguo-AGENT1-3", "zhzhang-5U4K91D8-3"])
def test_a_recording_is_followed_without_its_profile_hand_order_or_pile_count(shared_game, name):
    run = read_run(shared_game / "runs" / f"{name}.jsonl.gz")
    followed = follow(run)
    assert (followed.problem, len(followed.positions)) == (None, len(run.steps))
