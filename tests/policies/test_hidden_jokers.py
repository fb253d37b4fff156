"""Under Amber Acorn, the agents work out the jokers' order from what their hands scored."""

import pytest

from balatro_engine import Action, Game
from balatro_engine.actions import NO_AREA, PLAY
from balatro_policies import load
from balatro_policies.hidden_jokers import HiddenJokers

ACE = [Action(PLAY, NO_AREA, 0, 1)]
BEST_SCORE = 16 * (1 + 4 + 15) * 3  # With Cavendish after both of the others.
SEEDS = "ABCDEFGH"


def acorn(seed, boss="bl_final_acorn", **view):
    build = {"jokers": ["j_cavendish", "j_joker", "j_gros_michel"], "unseen": ["S_A"] * 40}
    game = Game.from_view(
        {"phase": "blind_select", "ante": 8, "blind": "Boss", "boss": boss} | build | view, seed
    )
    game.step({"type": "select_blind"})
    return game


def three_aces(game, seen=lambda game: game):
    """The moves made, and what each Ace scored."""
    hidden, moves, scores = HiddenJokers(), [], []
    for _ in range(3):
        before = game.view()["chips"]
        for move in hidden.before(seen(game), ACE) + ACE:
            game.step(move)
            moves.append(move.to_dict())
        scores.append(game.view()["chips"] - before)
    return moves, scores


def test_one_score_is_enough_to_put_a_multiplier_last():
    first, *later = zip(*(three_aces(acorn(seed))[1] for seed in SEEDS), strict=True)
    assert min(first) < BEST_SCORE
    assert later == [(BEST_SCORE,) * len(SEEDS)] * 2


@pytest.mark.parametrize("seed", SEEDS)
def test_it_reads_the_scores_and_not_the_jokers(seed):
    assert three_aces(acorn(seed), lambda game: game.redeal(7)) == three_aces(acorn(seed))


@pytest.mark.parametrize(
    "change", [{"boss": "bl_wall"}, {"jokers": ["j_cavendish", *["j_joker"] * 7], "joker_slots": 8}]
)
def test_it_leaves_jokers_that_are_face_up_or_too_many(change):
    assert [move["type"] for move in three_aces(acorn("A", **change))[0]] == ["play"] * 3


def test_trained_reorders_them_in_its_rounds():
    agent, gains = load("trained"), []
    for seed in SEEDS:
        game, scores = acorn(seed, ante=16, endless=True, discards_left=0), [0]
        agent.reset(0)
        while not game.over:
            game.step(move := agent.act(game))
            if move.type == "play":
                scores.append(game.view()["chips"])
        gains.append((scores[1], scores[-1] - scores[-2]))
    firsts, lasts = zip(*gains, strict=True)
    assert len(set(firsts)) > 1
    assert set(lasts) == {max(firsts)}
