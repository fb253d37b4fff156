"""The engine against people's Gold Stake runs, and against hands that the real game scored."""

import math

import pytest

from balatro_engine import Game
from balatro_envs.replays.format import read_run
from balatro_envs.replays.verify import verify
from tests.engine.recordings import UNEXPLAINED_HANDS, scored_hands

# The source rounds a multiplier that the game reaches in steps: (the joker, its start, step and count).
ROUNDED = {
    **{f"astra-black-gold-PI4T2AH8 01:{move}": ("j_ramen", 2, -0.01, 23) for move in (754, 758, 762)},
    "astra-low-QD3F4XVW 01:46": ("j_constellation", 1, 0.1, 31),
}


@pytest.fixture(scope="module")
def runs(shared_game):
    return [read_run(path) for path in sorted((shared_game / "gold/runs").iterdir())]


def test_every_move_of_the_gold_stake_runs_is_legal_and_every_round_ends_on_time(runs):
    assert (len(runs), sum(len(run.steps) - 1 for run in runs)) == (24, 9529)
    assert {run.header.stake for run in runs} == {8} and len({run.header.deck for run in runs}) == 13
    assert [str(mismatch) for mismatch in map(verify, runs) if mismatch] == []


@pytest.mark.parametrize(("stake", "failures"), [(4, 23), (7, 14)])
def test_the_runs_tell_gold_stake_from_a_lower_one(runs, stake, failures):
    lowered = [type(run)(run.header.model_copy(update={"stake": stake}), run.steps) for run in runs]
    assert sum(verify(run) is not None for run in lowered) == failures


def played(hand, seed="A"):
    """Its score, and the chips and mult that it ended with."""
    game, log = Game.from_view(hand["view"], seed), []
    game.step({"type": "play", "cards": hand["cards"]}, log)
    return game.view()["last_hand"]["score"], log[-1]["chips"], log[-1]["mult"]


def test_the_real_games_scores_are_the_engines():
    hands, exact, by_luck = scored_hands(), 0, 0
    for name in hands.keys() - {*ROUNDED, *UNEXPLAINED_HANDS}:
        hand, view = hands[name], hands[name]["view"]
        if view.get("boss") == "bl_hook" or "m_lucky" in str([view["hand"][card] for card in hand["cards"]]):
            assert any(played(hand, f"S{luck}")[0] == hand["score"] for luck in range(50)), name
            by_luck += 1
        else:
            assert played(hand)[0] == hand["score"], name
            exact += 1
    assert (len(hands), exact, by_luck) == (247, 224, 13)


@pytest.mark.parametrize("name", ROUNDED)
def test_a_score_that_is_one_chip_off_is_exact_with_the_unrounded_multiplier(name):
    hand, (key, xmult, step, count) = scored_hands()[name], ROUNDED[name]
    assert abs(played(hand)[0] - hand["score"]) == 1
    for _ in range(count):
        xmult += step
    (joker,) = (joker for joker in hand["view"]["jokers"] if key in str(joker))
    assert joker["counters"]["xmult"] == pytest.approx(xmult)
    joker["counters"]["xmult"] = xmult
    assert played(hand)[0] == hand["score"]


@pytest.mark.parametrize("name", UNEXPLAINED_HANDS)
def test_an_unexplained_score_has_20_more_mult(name):
    hand = scored_hands()[name]
    _, chips, mult = played(hand)
    assert math.floor(chips * (mult + 20)) == hand["score"]
