"""Training games that begin with gifts."""

import random
from itertools import islice

import numpy as np
import pytest

from balatro_cluster.training.stats import EpisodeStats
from balatro_engine import Game, catalogue
from balatro_envs.assisted import AssistedSettings
from balatro_envs.seeds import TrainingSeeds
from balatro_policies import load
from balatro_policies.selfplay.games import games_bytes, read_games
from balatro_policies.selfplay.gifts import give_gifts
from balatro_policies.selfplay.player import Player
from balatro_policies.selfplay.settings import SelfPlay


@pytest.mark.parametrize("deck", catalogue.keys("deck"))
def test_a_game_with_gifts_is_a_sound_game(deck):
    changed = 0
    for number in range(40):
        game, plain = Game("A", deck), Game("A", deck)
        give_gifts(game, random.Random(number))
        changed += game.view() != plain.view()
        copy = Game.from_bytes(game.to_bytes())
        for each in game, copy:
            each.step({"type": "select_blind"})
        assert copy.view() == game.view() and len(game.view()["hand"]) >= 4
    assert changed > 35


def test_games_with_gifts_can_be_learned_from_again_but_count_in_no_win_rate():
    evaluator, env = load("trained").evaluator, AssistedSettings(goal="ante:1")
    settings = SelfPlay(gifts=0.5, search_share=0)
    player = Player(evaluator, env, islice(TrainingSeeds(1), 12), 12, settings, seed=0)
    finished, stats = player.play(np.inf), EpisodeStats()
    stats.count([each.episode for each in finished])
    stored = list(read_games(games_bytes([each.game for each in finished])))
    gifted = {game.seed for game in stored if game.start is not None}
    assert 0 < len(gifted) == 12 - stats.episodes < 12
    assert stats.top_wins and not gifted & {win.config["seed"] for win in stats.top_wins}
    assert [player.encoder.stored(game) for game in stored] == [each.game.examples for each in finished]
