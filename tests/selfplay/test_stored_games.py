"""Games that self-play stores, and the other games that it can learn from."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import torch

from balatro_engine import Game
from balatro_envs import Curriculum
from balatro_envs.assisted import AssistedSettings
from balatro_envs.replays.format import write_run
from balatro_envs.replays.record import record
from balatro_envs.seeds import TrainingSeeds, seed_list
from balatro_policies import load
from balatro_policies.features import FACT, Features
from balatro_policies.selfplay.examples import BLIND_WON, CLEARED, CUT_SHORT, LOST, WON, Encoder, ending
from balatro_policies.selfplay.games import StoredGame, games_bytes, read_examples, read_games
from balatro_policies.selfplay.player import Player
from balatro_policies.selfplay.settings import SelfPlay
from balatro_policies.selfplay.sources import examples_from, source_files
from balatro_policies.selfplay.window import Window
from tests.support import ROOT

ENV = AssistedSettings(stake=8, effort=0)


class Rich(Features):
    own = ("money",)

    def describe(self, position):
        return [position.view()["money"]]


def player(games=6, env=ENV, **options):
    torch.manual_seed(0)
    seeds = iter([next(stream) for stream in [TrainingSeeds(1)] for _ in range(games)])
    settings = SelfPlay(search_share=0.05, simulations=8)
    return Player(load("trained-v1").evaluator, env, seeds, 3, settings, seed=0, **options)


@pytest.fixture(scope="module")
def played():
    playing = player()
    return playing.encoder, [each.game for each in playing.play(np.inf)]


def rows(encoder, packed):
    return np.frombuffer(packed, encoder.dtype)


def test_a_stored_game_replays_to_its_result(played):
    games = list(read_games(games_bytes(played[1])))
    for game in games:
        position = game.first_position()
        for move in game.moves:
            position.step(move)
        assert (position.over, position.won) == (True, game.won)
    assert len(games) == 6 and any(len(target.options) > 1 for game in games for target in game.targets)


def test_encoding_a_stored_game_gives_the_examples_that_its_player_made(played):
    encoder, games = played
    data = games_bytes(games, encoder.key)
    assert read_examples(data, encoder.key) == [game.examples for game in games]
    for stored, game in zip(read_games(data), games, strict=True):
        assert encoder.stored(stored) == game.examples
        *earlier, last = rows(encoder, game.examples.rounds)["labels"][:, 0]
        assert (set(earlier) <= {CLEARED}, last) == (True, WON if game.won else LOST)


def test_other_features_learn_from_the_same_games(played):
    encoder, games = played
    window = Window(Encoder(Rich(), 0), 1000)
    (first, *_) = window.examples_in(games_bytes(games[:2], encoder.key))
    rounds = rows(window.encoder, first.rounds)
    assert len(rounds) == len(rows(encoder, games[0].examples.rounds))
    assert rounds["position"][0, -1] >= 4 and first.moves


def test_a_teacher_stores_its_value_of_every_candidate():
    student = Encoder(Features(), 0)
    (finished,) = player(1, student=student).play(np.inf)
    labels = rows(student, finished.game.examples.options)["labels"]
    stored = sum(len(target.options) for target in finished.game.targets)
    # The two forecast differently, so a few of the teacher's aims are none of the student's.
    assert stored >= len(labels) > max(0.95 * stored, 3 * finished.episode.steps)


def test_a_game_that_restarts_late_is_stored_with_its_start():
    curriculum = Curriculum(restarts=0.9, restart_ante=2)
    playing = player(8, curriculum=curriculum)
    late = [each.game for each in playing.play(np.inf) if each.episode.restart]
    (stored, *_) = read_games(games_bytes(late))
    assert stored.first_position().view()["ante"] >= 2
    assert playing.encoder.stored(stored) == late[0].examples


def test_the_window_keeps_the_latest_rounds_in_whole_games(played):
    encoder, games = played
    capacity = sum(len(rows(encoder, game.examples.rounds)) for game in games[-2:])
    full, latest = Window(encoder, capacity, 0), Window(encoder, capacity, 0)
    full.add(game.examples for game in games)
    latest.add(game.examples for game in games[-2:])
    assert (full.games, full.rounds) == (2, capacity)
    assert torch.equal(full.draw(50).moves["facts"], latest.draw(50).moves["facts"])


def test_a_selection_that_pandas_saved_is_read(played, tmp_path):
    (tmp_path / "all.parquet").write_bytes(games_bytes(played[1], played[0].key))
    table = pd.read_parquet(tmp_path / "all.parquet")
    table[2:4].drop(columns="examples").to_parquet(tmp_path / "some.parquet")
    assert Window(played[0], 1000).examples_in(tmp_path / "some.parquet") == [
        g.examples for g in played[1][2:4]
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(version=2), "version 2"),
        (lambda table: table[["seed"]], "no column `version`"),
    ],
)
def test_a_file_that_we_cannot_read_is_refused_with_the_reason(played, tmp_path, change, message):
    (file := tmp_path / "games.parquet").write_bytes(games_bytes(played[1][:1]))
    change(pd.read_parquet(file)).to_parquet(file)
    with pytest.raises(ValueError, match=message):
        list(read_games(file))
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(ValueError, match=r"games\.parquet is not a file of stored games"):
        list(read_games(file))


def test_the_sample_of_version_1_opens():
    (game,) = read_games(ROOT / "tests/samples/games-1.parquet")
    encoder = Encoder(Features(), 0)
    assert (
        len(rows(encoder, encoder.stored(game).rounds))
        == sum(m.type == "select_blind" for m in game.moves)
        > 1
    )


def test_a_replay_gives_its_rounds_and_an_unfinished_one_claims_no_loss(played, tmp_path):
    encoder, (game, *_) = played
    moves = [move.to_dict() for move in game.moves]
    write_run(record(game.config, moves, goal=game.goal, agent="me"), tmp_path / "1.jsonl.gz")
    write_run(record(game.config, moves[:-1], goal=game.goal, agent="me"), tmp_path / "2.jsonl.gz")
    whole, unfinished = examples_from(tmp_path, Window(encoder, 1000))
    assert whole.rounds == game.examples.rounds
    assert rows(encoder, unfinished.rounds)["labels"][-1, 0] == CUT_SHORT


def test_a_real_recording_gives_its_rounds():
    window = Window(Encoder(Features(), 0), 1000)
    assert window.add(examples_from(ROOT / "tests/samples/recording-1.jsonl.gz", window)) > 0


def test_foresight_and_evaluation_seeds_are_refused(played, tmp_path):
    (seed,) = seed_list("evaluation", 1)
    (tmp_path / "held.parquet").write_bytes(games_bytes([StoredGame(seed, "b_red", 1, "run", False, 1, [])]))
    with pytest.raises(ValueError, match=f"its seed {seed} is kept for evaluation"):
        source_files(tmp_path)
    line = record(played[1][0].config, [], goal="run", agent="solver", foresight=True)
    write_run(line, tmp_path / "line.jsonl.gz")
    with pytest.raises(ValueError, match="foresight"):
        source_files(tmp_path / "line.jsonl.gz")


def test_a_replay_with_an_undone_move_is_refused(played, tmp_path):
    run = record(played[1][0].config, [], goal="run", agent="me")
    write_run(replace(run, header=run.header.model_copy(update={"rewound": True})), tmp_path / "undone.jsonl")
    with pytest.raises(ValueError, match="undone"):
        source_files(tmp_path)


def test_a_recording_that_is_left_after_its_win_was_won_and_a_first_blind_is_no_run():
    assert ending(Game.from_view({"phase": "shop", "ante": 9, "won": True, "endless": True}), True, []) == WON
    assert ending(Game.from_view({"phase": "round_eval"}), True, []) == BLIND_WON


def test_after_the_win_a_teacher_still_labels_options_and_the_rounds_are_marked_as_endless():
    endless = AssistedSettings(goal="endless", effort=0)
    playing = player(3, endless, student=(student := Encoder(Features(), 0)))
    finished = next(each for each in playing.play(np.inf) if each.game.won)
    won = FACT["won"]
    rounds, _, options = (rows(student, table) for table in finished.game.examples)
    assert rounds["facts"][:, won].any() and options["facts"][:, won].any() and rounds["labels"][:, 1].all()


def test_a_game_that_breaks_the_rules_is_named_by_its_seed(played, tmp_path):
    encoder, (game, *_) = played
    (file := tmp_path / "games.parquet").write_bytes(
        games_bytes([replace(game, moves=game.moves[1:])], encoder.key)
    )
    pq.write_table(pq.read_table(file).drop_columns("examples"), file)
    with pytest.raises(ValueError, match=f"the stored game on seed {game.seed} breaks"):
        Window(encoder, 1000).examples_in(file)
