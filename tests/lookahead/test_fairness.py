"""Look-ahead gives the same answer on a game and on any redeal of it."""

import pytest

from balatro_engine import Game
from balatro_envs.seeds import seed_list
from balatro_policies import load
from tests.lookahead.support import best_move, described, lookahead, rich_game


def assert_fair_to_the_end(game, most_moves=2000):
    """The player keeps its caches while each redeal gets a new look-ahead, so caching is checked too."""
    player, hidden = lookahead(seed=5), 0
    for step in range(most_moves):
        if game.over:
            break
        before = game.hash()
        candidates = player.candidates(game)
        assert game.hash() == before
        assert described(candidates) == described(lookahead(seed=5).candidates(game.redeal(step)))
        view = game.view()
        hidden += any(card.get("face_down") for card in view["hand"] + view["jokers"])
        game.step(best_move(player, game))
    return hidden


@pytest.mark.parametrize(
    ("seed", "deck", "stake"),
    list(zip(seed_list("tuning", 3), ("red", "erratic", "checkered"), (1, 4, 8), strict=True)),
)
def test_whole_runs(seed, deck, stake):
    game = Game(seed, deck=deck, stake=stake)
    assert_fair_to_the_end(game)
    assert game.over


@pytest.mark.parametrize("boss", ["bl_house", "bl_wheel", "bl_fish", "bl_mark", "bl_final_acorn"])
def test_face_down_bosses(boss):
    games = [rich_game(number, boss=boss, hand_levels={}, blind="Boss") for number in range(4)]
    assert sum(assert_fair_to_the_end(game, 12) for game in games) > 0


@pytest.mark.parametrize("number", range(38))
def test_every_joker_consumable_and_boss(number):
    assert_fair_to_the_end(rich_game(number), 30)


def test_luck_counts_at_its_expected_value():
    view = {"hand": [{"key": "S_A", "enhancement": "m_lucky"}], "jokers": ["j_misprint"], "hands_left": 1}
    for seed in "ABC":
        (play,) = [
            c for c in lookahead().candidates(Game.from_view(view, seed)) if c.moves[-1].type == "play"
        ]
        assert play.score == int((5 + 11) * (1 + 20 / 5 + 23 / 2))


@pytest.mark.parametrize("name", ["greedy", "search"])
def test_the_agents_pick_the_same_move_on_a_redeal(name):
    agent, game = load(name), rich_game(2)
    for step in range(25):
        if not game.over:
            move = agent.act(game)
            assert move == agent.act(game.redeal(step)) == load(name).act(game)
            game.step(move)
