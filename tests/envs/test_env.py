"""Episodes, rewards and illegal actions."""

import warnings

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from balatro_engine import Game, IllegalAction
from balatro_engine.episodes.ledger import TERMS
from balatro_envs import RewardWeights
from balatro_envs.goals import Goal
from tests.envs.support import ACTION, in_round, legal, make, play, press, same, started

FLUSH_AND_JUNK = "S_A S_K S_Q S_J S_9 H_4 D_3 C_2"  # The flush scores (35 + 50) x 4 = 340.
ONLY = dict.fromkeys(TERMS, 0.0)


@pytest.mark.parametrize("goal", ["first_blind", "ante:2", "run", "endless"])
def test_gymnasium_accepts_the_env(goal):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(goal=goal))


def test_every_weight_is_a_term():
    assert tuple(RewardWeights.model_fields) == (*TERMS, "custom")


def test_a_given_seed_deck_and_stake_are_played():
    env = make(deck="Blue Deck", stake="gold", goal="Ante: 3")
    env.reset(options={"seed": "7lb2wvpk"})
    assert env.game.hash() == Game("7LB2WVPK", deck="b_blue", stake=8, ante_end=3).hash()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"goal": "ante:0"}, "unknown goal 'ante:0'"),
        ({"deck": "crimson"}, "crimson"),
        ({"stake": 9}, "stake"),
        ({"gaol": "run"}, "unknown setting `gaol`"),
        ({"reward": {"wins": 1}}, "unknown setting `reward.wins`; choose from win,"),
        ({"reward": {"win": float("nan")}}, "reward.win"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        make(**settings)


@pytest.mark.parametrize(
    "options", [{"sead": "A"}, {"seed": 12}, {"seed": "TOO LONG A SEED"}, {"seed": ["A", "B"]}]
)
def test_bad_reset_options_are_refused(options):
    with pytest.raises(ValueError, match=r"se[ae]d"):
        make().reset(options=options)


def test_the_cash_out_screen_wins_the_first_blind_and_pays_each_term():
    weights = {"win": 10, "progress": 2, "hand_quality": 3, "hands_saved": 0.5, "loss": -7}
    env, _ = started(in_round(FLUSH_AND_JUNK), goal="first_blind", reward=weights)
    _, reward, terminated, truncated, info = play(env, 0, 1, 2, 3, 4)
    summary = info["summary"]
    assert (reward, terminated, truncated, info["won"]) == (16.5, True, False, True)
    assert summary.rewards == ONLY | {"win": 10, "progress": 2, "hand_quality": 3, "hands_saved": 1.5}
    assert (summary.ante, summary.score, summary.steps, summary.hand_types) == (1, 340, 6, {"Flush": 1})
    assert summary.moves == [{"type": "play", "cards": [0, 1, 2, 3, 4]}]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_a_weak_hand_is_progress_but_not_quality():
    for term, expected in (("progress", 16 / 300), ("hand_quality", 0)):
        env, _ = started(in_round(FLUSH_AND_JUNK), reward=ONLY | {term: 1})
        assert play(env, 0)[1] == pytest.approx(expected)
    env, _ = started(in_round(FLUSH_AND_JUNK, target=680), reward=ONLY | {"hand_quality": 1})
    assert play(env, 0, 1, 2, 3, 4)[1] == pytest.approx((0.5 - 0.25) / 0.75)


def test_running_out_of_hands_is_a_loss():
    env, _ = started(in_round(FLUSH_AND_JUNK, hands_left=1), reward=ONLY | {"loss": -2, "hands_saved": 1})
    _, reward, terminated, _, info = play(env, 0)
    assert (reward, terminated, info["won"], info["summary"].score) == (-2, True, False, 16)


@pytest.mark.parametrize(
    ("goal", "ante", "paid", "ended"),
    [("ante:2", 1, 0, False), ("ante:2", 2, 1, True), ("run", 8, 1, True), ("endless", 8, 1, False)],
)
def test_beating_a_goals_last_boss_wins(goal, ante, paid, ended):
    view = {"ante": ante, "blind": "Boss", "boss": "bl_head", **Goal.parse(goal).game_arguments()}
    env, _ = started(in_round(FLUSH_AND_JUNK, **view), goal=goal, reward=ONLY | {"win": 1})
    _, reward, terminated, _, info = play(env, 0, 1, 2, 3, 4)
    assert (reward, terminated) == (paid, ended)
    assert not ended or info["summary"].ante == ante


def test_an_endless_run_stays_won_when_it_ends():
    view = {"ante": 8, "blind": "Boss", "boss": "bl_head", "endless": True}
    env, _ = started(in_round(FLUSH_AND_JUNK, **view), goal="endless", reward=ONLY | {"win": 1, "loss": -5})
    play(env, 0, 1, 2, 3, 4)
    press(env, "cash_out", "next_round", "select_blind")
    *_, info = [play(env, 0) for _ in range(4)][-1]
    assert (info["won"], info["summary"].ante, info["summary"].rewards) == (True, 9, ONLY | {"win": 1})


def test_skipping_is_not_progress():
    env = make(reward=ONLY | {"progress": 1})
    env.reset(options={"seed": "OOOO155"})
    assert press(env, "skip_blind", "select_blind")[1] == 0
    assert play(env, 0)[1] == pytest.approx(env.game.view()["chips"] / 450)


def test_a_blind_that_hieroglyph_brings_back_pays_nothing():
    class Scripted:
        """Beats the same blind twice."""

        def start(self, config):
            self.game = in_round(FLUSH_AND_JUNK)
            return self.game

        def step(self, action):
            self.game = in_round(FLUSH_AND_JUNK)
            if action.type == "play":
                self.game.step(action)
            return self.game

    env = make(table=Scripted(), reward={"progress": 1, "hand_quality": 1, "hands_saved": 1})
    env.reset(options={"seed": "REAL"})
    assert play(env, 0, 1, 2, 3, 4)[1] == 5
    press(env, "cash_out")
    assert play(env, 0, 1, 2, 3, 4)[1] == 0
    assert press(env, "cash_out") and env.game.view()["phase"] == "selecting_hand"


def test_restarting_is_a_loss_and_can_be_masked():
    env, _ = started(Game("A"), reward={"loss": -3})
    _, reward, terminated, _, info = press(env, "restart_run")
    assert (reward, terminated, info["won"]) == (-3, True, False)
    assert "restart_run" not in legal(started(Game("A"), allow_restart=False)[1])


def test_illegal_actions_change_nothing_cost_more_each_time_and_truncate():
    env, before = started(Game("A"), max_retries=3, reward={"retries": -2})
    state = env.game.hash()
    for action, count in ((ACTION["play"], 1), (-1, 2)):
        observation, reward, terminated, truncated, info = env.step(action)
        assert (reward, terminated, truncated, info) == (-2 * count, False, False, {"retry_count": count})
        assert same(observation, before) and env.game.hash() == state
    assert press(env, "select_blind")[4] == {"retry_count": 0}
    _, _, terminated, truncated, info = [env.step(10**30) for _ in range(3)][-1]
    assert (terminated, truncated, info["truncation"]) == (False, True, "3 illegal actions in a row")
    assert (info["summary"].illegal_actions, info["summary"].rewards["retries"]) == (5, -18)


def test_strict_raises_instead():
    env, _ = started(Game("A"), strict=True)
    with pytest.raises(IllegalAction, match="action 3 is masked out"):
        press(env, "play")


def test_free_moves_run_out_until_a_real_move_is_made():
    env, _ = started(in_round(FLUSH_AND_JUNK), max_free_moves=2)
    observation, *_ = press(
        env, "move hand[0]", "move hand[2]", "select hand[0]", "clear_selection", "select hand[7]"
    )
    assert [card["key"] for card in env.game.view()["hand"][:3]] == ["S_K", "S_Q", "S_A"]
    assert not any(name.startswith(("move", "clear")) for name in legal(observation))
    assert "move hand[0]" in legal(press(env, "discard")[0])


def test_outgrowing_the_slots_truncates_and_says_so():
    hand = [{"key": "S_2"}] * 24
    env, _ = started(in_round(hand, hand_size=24, consumables=[{"key": "c_cryptid"}]))
    _, _, terminated, truncated, info = press(env, "select hand[23]", "use consumables[0]")
    assert (terminated, truncated) == (False, True)
    assert info["truncation"] == "`hand` holds 26 cards, and the observation has room for 24"
    with pytest.raises(ValueError, match="`jokers` holds 17 cards"):
        started(in_round("S_A", jokers=[{"key": "j_joker"}] * 17, joker_slots=17))


def test_render_shows_the_table():
    env, _ = started(in_round("S_A H_T", jokers=[{"key": "j_duo", "edition": "foil"}]), render_mode="ansi")
    assert {
        "Playing: Small Blind, 0 of 300 chips. Hands left: 4. Discards left: 4.",
        "  The Duo (foil) #1, sells for $5: ×2 Mult with a Pair.",
        "Hand: A♠ #1, 10♥ #2",
    } <= set(env.render().splitlines())


def test_a_summary_says_how_things_stood_at_the_end():
    jokers = [{"key": "j_duo"}, {"key": "j_egg"}]
    view = {"phase": "shop", "money": 20, "jokers": jokers, "blind": "Big", "boss": "bl_wall"}
    env, _ = started(Game.from_view(view, seed="TESTS"))
    press(env, "reroll", "reroll", "next_round", "skip_blind", "select_blind")
    summary = [play(env, 0) for _ in range(4)][-1][4]["summary"]
    assert (summary.blind, summary.rerolls, summary.skips) == ("bl_wall", 2, 1)
    assert (summary.money, summary.jokers) == (20 - 5 - 6, ["j_duo", "j_egg"])
    assert press(started(Game("A"))[0], "restart_run")[4]["summary"].blind == ""
