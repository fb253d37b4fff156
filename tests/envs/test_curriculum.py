from collections import Counter

import numpy as np
import pytest
from pydantic import ValidationError

from balatro_engine import Game
from balatro_envs import Curriculum, EnvSettings, make_batch, settings_class
from balatro_envs.dealer import POSITIONS_A_SLOT, Deal, Dealer
from balatro_envs.games import Games
from balatro_envs.slots import DESIGN
from balatro_policies.lessons import Teacher
from tests.envs.support import ACTION, best_play_policy, same

ASSISTED = "BalatroAssisted-v0"
RESTARTS = Curriculum(goals=["ante:2", "first_blind", "ante:2"], restarts=0.5, restart_ante=2)


def searched(env, steps):
    teacher, episodes = Teacher(env, "search"), []
    for _ in range(steps):
        env.step(teacher.targets().argmax(axis=1))
        episodes += env.finished_episodes()
    return episodes


def assisted(curriculum, games=4):
    env = make_batch(ASSISTED, games, settings_class(ASSISTED)(autoplay="cards"))
    env.set_curriculum(curriculum)
    env.reset(seed=0)
    return env


def given_up(env, steps):
    episodes = []
    for _ in range(steps):
        env.step(np.full(env.num_envs, ACTION["restart_run"]))
        episodes += env.finished_episodes()
    return episodes


def test_each_game_draws_its_goal_deck_and_stake_by_weight():
    env = make_batch("Balatro-v0", 100, EnvSettings(deck="magic"))
    env.set_curriculum(Curriculum(goals=["ante:3", "endless"], stakes=[1, "white", 1, "gold"]))
    env.reset(seed=0)
    games = [
        (e.goal, *map(e.config.get, ("ante_end", "endless", "deck", "stake"))) for e in given_up(env, 20)
    ]
    assert Counter(games) == pytest.approx(
        {
            ("ante:3", 3, False, "b_magic", 1): 750,
            ("ante:3", 3, False, "b_magic", 8): 250,
            ("endless", 8, True, "b_magic", 1): 750,
            ("endless", 8, True, "b_magic", 8): 250,
        },
        abs=60,
    )


def test_a_change_holds_for_the_games_that_start_afterwards_and_keeps_the_seeds():
    plain, env = (make_batch("Balatro-v0", 2, EnvSettings()) for _ in range(2))
    plain.reset(seed=3)
    env.reset(seed=3)
    env.set_curriculum(Curriculum(decks=["blue"]))
    episodes = given_up(env, 1)
    env.set_curriculum(Curriculum())
    episodes += given_up(env, 2)
    assert [e.config["deck"] for e in episodes] == ["b_red"] * 2 + ["b_blue"] * 2 + ["b_red"] * 2
    assert [e.config["seed"] for e in episodes] == [e.config["seed"] for e in given_up(plain, 3)]


def test_first_blinds_and_longer_goals_share_a_batch():
    env = make_batch("Balatro-v0", 32, EnvSettings())
    env.set_curriculum(Curriculum(goals=["first_blind", "run"]))
    observation, _ = env.reset(seed=0)
    episodes = []
    for _ in range(80):
        observation, *_ = env.step(best_play_policy(observation))
        episodes += env.finished_episodes()
    assert {e.goal for e in episodes if e.won} == {"first_blind"}
    assert {e.goal for e in episodes if {"type": "cash_out"} in e.moves} == {"run"}


def test_restarts_begin_in_a_late_shop_with_fresh_luck_and_pay_only_for_what_is_left():
    episodes = searched(assisted(RESTARTS), 250)
    restarts = [episode for episode in episodes if episode.restart]
    assert 5 <= len(restarts) < len(episodes) * 0.6
    assert len({episode.config["seed"] for episode in episodes}) == len(episodes)
    for episode in restarts:
        assert (episode.goal, episode.config["ante_end"]) == ("ante:2", 2)
        assert episode.moves[0]["type"] not in ("select_blind", "skip_blind")
    assert max(episode.rewards["progress"] for episode in restarts) == pytest.approx(3 * 0.25)
    assert max(episode.rewards["progress"] for episode in episodes) == pytest.approx(6 * 0.25)


def test_a_snapshot_holds_the_curriculum_and_its_positions_and_a_reset_starts_over():
    env, copy = assisted(RESTARTS, 3), assisted(Curriculum(), 3)
    first = searched(env, 120)
    assert same(copy.restore(env.snapshot()), env.observation())
    later = searched(env, 60)
    assert searched(copy, 60) == later and any(episode.restart for episode in later)
    env.reset(seed=0)
    assert searched(env, 120) == first


def lose_from(games, **view):
    """Plays a shop of a later ante for one step, and gives up."""
    game = Game.from_view({"phase": "shop", "money": 50} | view, seed="TESTS")
    games.start(0, Deal(game, "endless" if view.get("endless") else "run"))
    games.batch.ledgers[0].furthest_blind = 3 * view["ante"] - 1
    games.batch.ledgers[0].furthest_share = 1.0
    games.step([ACTION["reroll"]])
    games.step([ACTION["restart_run"]])


def restarted(curriculum, **view):
    games = Games(DESIGN, EnvSettings(), 1, None)
    games.set_curriculum(curriculum)
    games.reset(0, None)
    lose_from(games, **view)
    games.start(0)
    return games


def test_a_restart_is_not_paid_for_blinds_that_hieroglyph_brings_back():
    games = restarted(Curriculum(restarts=0.999), ante=5, vouchers=[{"key": "v_hieroglyph"}])
    for name in ("buy vouchers[0]", "next_round", "select_blind", "select hand[0]", "play"):
        games.step([ACTION[name]])
    (ledger,) = games.batch.ledgers
    assert ledger.game.view()["ante"] == 4 and ledger.score > 0
    assert not any(ledger.rewards().values())


def test_a_restart_of_an_endless_run_is_not_paid_for_its_win_again():
    games = restarted(Curriculum(goals=["endless"], restarts=0.999), ante=9, endless=True, won=True)
    games.step([ACTION["next_round"]])
    (ledger,) = games.batch.ledgers
    assert ledger.game.view()["ante"] == 9 and ledger.won and ledger.rewards()["win"] == 0


@pytest.mark.parametrize("change", [{"stakes": [2]}, {"decks": ["blue"]}, {"restart_ante": 6}])
def test_positions_that_a_new_curriculum_rules_out_are_not_used(change):
    games = restarted(Curriculum(restarts=0.999), ante=5)
    assert games.batch.ledgers[0].game.view()["ante"] == 5
    games.set_curriculum(Curriculum(restarts=0.999, **change))
    games.start(0)
    assert games.batch.ledgers[0].game.view()["ante"] == 1


def test_a_slot_keeps_its_latest_few_losses_and_only_some_wins():
    games = Games(DESIGN, EnvSettings(), 1, None)

    def kept(won, seeds):
        dealer = Dealer(EnvSettings(), 1)
        dealer.follow(Curriculum(restarts=0.1))
        for ante, seed in enumerate(seeds, 4):
            deal = Deal(Game.from_view({"phase": "shop", "ante": ante}, seed=seed), "run")
            games.start(0, deal)
            games.batch.ledgers[0].won = won
            dealer.seat(0, deal)
            dealer.watch(games.batch.ledgers, [0])
        return [position["ante"] for position in dealer.saved()["slots"][0]["kept"]]

    assert kept(False, "ABCDE") == [4, 5, 6, 7, 8][-POSITIONS_A_SLOT:]
    assert 10 < sum(len(kept(True, [f"S{number}"])) for number in range(100)) < 40


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"goals": ["ante:99"]}, "unknown goal"),
        ({"decks": ["purple"]}, "purple"),
        ({"stakes": [9]}, "stake"),
        ({"restarts": 1}, "less than 1"),
        ({"stake": 2}, "Extra inputs"),
    ],
)
def test_a_bad_curriculum_is_refused(values, message):
    with pytest.raises(ValidationError, match=message):
        Curriculum(**values)


def test_restarts_that_cannot_happen_are_refused():
    with pytest.raises(ValueError, match="ante 4 or later, which the goal ante:3 never reaches"):
        make_batch("Balatro-v0", 1, EnvSettings(goal="ante:3")).set_curriculum(Curriculum(restarts=0.2))

    class Table:
        def step(self, action): ...

    with pytest.raises(ValueError, match="cannot play restarts"):
        make_batch("Balatro-v0", 1, EnvSettings(), Table()).set_curriculum(Curriculum(restarts=0.2))
