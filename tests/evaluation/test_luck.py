"""The sequential test keeps its promise, and removing luck takes away noise and nothing else."""

import random
from statistics import correlation, fmean, stdev, variance

import pytest

from balatro_cluster.evaluation.evaluate import compare
from balatro_engine import Game
from balatro_envs.seeds import seed_list
from balatro_policies import load, luck
from balatro_policies.arena import play_deals, split_deals
from balatro_policies.sequential import LuckRemover
from tests.evaluation.verdicts import Case, false_share, simulated


@pytest.mark.parametrize(
    ("case", "runs"),
    [
        (Case(0.1, 0.1, 0.2, 20_000), 1000),
        (Case(0.25, 0.05, 0.2, 20_000), 500),
        (Case(0.1, 0, 0.1, 20_000), 500),
        (Case(0.5, 0.5, 0.02, 8), 1000),
        (Case(0.2, 0.2, 0.02, 30, with_luck=True), 500),
    ],
)
def test_at_most_one_verdict_in_twenty_is_false(case, runs):
    assert false_share(case, runs)[0] <= 0.05


def test_it_decides_soon_after_it_could():
    dice = random.Random(0)
    clear = [simulated(Case(0.3, 0.05, 0.02, 20_000), dice) for _ in range(20)]
    assert {test.verdict for test in clear} == {"first"} and fmean(test.games for test in clear) < 100
    close = [simulated(Case(0.1, 0.1, 0.1, 20_000), dice) for _ in range(20)]
    assert all(test.verdict != "undecided" and test.games < 500 for test in close)


@pytest.mark.parametrize(("told", "left"), [(1, 0.1), (0, 1.25)])
def test_luck_counts_as_far_as_it_tells_the_result(told, left):
    dice, remover, plain, corrected = random.Random(0), LuckRemover(), [], []
    for _ in range(2000):
        first, second = dice.gauss(0, 0.3), dice.gauss(0, 0.3)
        plain.append(0.2 + told * (first - second) + dice.gauss(0, 0.1))
        corrected.append(remover.corrected(plain[-1], first, second))
    assert fmean(corrected) == pytest.approx(0.2, abs=0.01) and variance(corrected) < left * variance(plain)


def test_the_same_moves_have_no_luck_on_average():
    """On each seed it plays a risky round and opens the shop, so both kinds of luck are measured."""
    agent, lucks = load("greedy"), []
    for seed in seed_list("tuning", 150):
        game, moves = Game(seed, stake=8), []
        while not game.over and game.phase != "shop":
            moves.append(agent.act(game).to_dict())
            game.step(moves[-1])
        lucks.append(luck.luck_of(game.config(), moves))
    assert stdev(lucks) > 0.02 and abs(fmean(lucks)) < 3 * stdev(lucks) / len(lucks) ** 0.5


def test_lucky_games_are_won():
    games = list(play_deals(load("trained-v1", 0), split_deals(seed_list("tuning", 12), [("b_blue", 8)])))
    lucks = [luck.luck_of(game.config, game.moves) for game in games]
    assert correlation(lucks, [game.won for game in games]) > 0.5
    assert luck.luck_of(games[0].config, games[0].moves) == lucks[0]


def test_compare_removes_luck_and_finds_none_between_twins(tmp_path):
    options = {"stake": "gold", "games": 3, "workers": 1, "out": tmp_path}
    apart = compare("greedy", "random", **options)
    assert apart["first"]["wins"] == apart["second"]["wins"] and apart["difference"] != 0
    assert compare("greedy", "greedy", **options)["difference"] == pytest.approx(0, abs=1e-9)
